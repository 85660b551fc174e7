// Every use that the dashboard's scripts make of something that Streamlit does not document. See streamlit_internals.py.

// Streamlit's outermost element holds its theme, and stays when the page changes.
export const app = () => document.querySelector(".stApp");

export const scrollToTop = () => document.querySelector(".stMain").scrollTo(0, 0);

// Streamlit changes page without reloading when it is told that the history has changed.
export function openPage(address) {
  history.pushState({}, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

// st.switch_page first changes the old page's query, once or twice, and then the page. Back must not stop in between.
export function makeSwitchingOneStep() {
  const push = history.pushState.bind(history);
  let mayBeHalfway = false;
  history.pushState = (state, title, address) => {
    const isSamePage = new URL(address, location.href).pathname === location.pathname;
    if (mayBeHalfway) history.replaceState(state, title, address);
    else push(state, title, address);
    mayBeHalfway = isSamePage;
    dispatchEvent(new Event("pushstate"));
  };
  const beginAnew = (event) => {
    const isSecondClick = event.detail > 1;
    if (!isSecondClick) mayBeHalfway = false;
  };
  for (const kind of ["click", "keydown", "popstate"]) addEventListener(kind, beginAnew, true);
}

// A page is another if its path or its ids are. It relies on the event that `makeSwitchingOneStep` adds.
export function whenPageChanges(act) {
  const page = () => `${location.pathname} ${new URLSearchParams(location.search).getAll("id")}`;
  let known = page();
  const check = () => {
    if (page() !== known) act();
    known = page();
  };
  for (const kind of ["pushstate", "popstate"]) addEventListener(kind, check);
}

// Dialogs and popovers stand beside the outermost element, so the body has to pass its theme on to them.
export function shareTheme() {
  const share = () => (document.body.style.colorScheme = getComputedStyle(app()).colorScheme);
  new MutationObserver(share).observe(app(), { attributeFilter: ["class"] });
  share();
}

const CONNECTION = "data-test-connection-state";
const isConnected = () => app().getAttribute(CONNECTION) === "CONNECTED";
const watchConnection = (act) => new MutationObserver(act).observe(app(), { attributeFilter: [CONNECTION] });

export const whenReconnected = (act) => watchConnection(() => isConnected() && act());

// When the connection is lost, Streamlit's dialog says to run a script that is not there.
export function nameTheCommand(command) {
  const correct = () => {
    const dialog = [...document.querySelectorAll('[role="dialog"]')].find((each) => each.textContent.includes("yourscript.py"));
    if (!dialog) return;
    const texts = document.createTreeWalker(dialog, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const { currentNode: text } = texts;
      text.data = text.data.replace("streamlit run yourscript.py", command).replace(/(Is|stopped) Streamlit/g, "$1 the dashboard");
    }
  };
  const watcher = new MutationObserver(correct);
  const follow = () => (isConnected() ? watcher.disconnect() : watcher.observe(document.body, { childList: true, subtree: true }));
  watchConnection(follow);
  follow(); // the connection may have gone while this script was loading
}

// Streamlit's own way imports NumPy and Pillow, which holds up the first page.
export function setIcon(address) {
  document.querySelector('link[rel~="icon"]').href = address;
}

// Makes the function that Streamlit calls for each drawing of a component. `View` is made once for the element that
// `selector` finds, is given each `component_data` to `show`, and is closed when the element goes.
export function component(selector, View) {
  const views = new WeakMap();
  return ({ data, parentElement, setTriggerValue }) => {
    const root = parentElement.querySelector(selector);
    const drawing = { view: views.get(root)?.view ?? new View(root) };
    views.set(root, drawing);
    drawing.view.show(JSON.parse(new TextDecoder().decode(data)), setTriggerValue);
    return () => {
      if (views.get(root) !== drawing) return; // Streamlit also cleans up a drawing that a later one overtook
      drawing.view.close();
      views.delete(root);
    };
  };
}
