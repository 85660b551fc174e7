// Every use that the dashboard's scripts make of something that Streamlit does not document. See streamlit_internals.py.

const streamlit = {
  // It holds our colours, and stays when the page changes.
  app: () => document.querySelector(".stApp"),

  scrollToTop: () => document.querySelector(".stMain").scrollTo(0, 0),

  // Streamlit changes page without reloading when it is told that the history has changed.
  openPage(address) {
    history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  },

  // st.switch_page first changes the old page's query, once or twice, and then the page. Back must not stop in between.
  makeSwitchingOneStep() {
    const push = history.pushState.bind(history);
    let mayBeHalfway = false;
    history.pushState = (state, title, address) => {
      const isSamePage = new URL(address, location.href).pathname === location.pathname;
      if (mayBeHalfway) history.replaceState(state, title, address);
      else push(state, title, address);
      mayBeHalfway = isSamePage;
    };
    const beginAnew = (event) => {
      const isSecondClick = event.detail > 1;
      if (!isSecondClick) mayBeHalfway = false;
    };
    for (const kind of ["click", "keydown", "popstate"]) addEventListener(kind, beginAnew, true);
    return true;
  },

  whenReconnected(act) {
    const state = "data-test-connection-state";
    const observer = new MutationObserver(() => this.app().getAttribute(state) === "CONNECTED" && act());
    observer.observe(this.app(), { attributeFilter: [state] });
    return observer;
  },

  // Streamlit's own way imports NumPy and Pillow, which holds up the first page.
  setIcon(address) {
    document.querySelector('link[rel~="icon"]').href = address;
  },

  // The other half of `component_data`.
  componentData: (bytes) => JSON.parse(new TextDecoder().decode(bytes)),
};
