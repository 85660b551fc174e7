// Streamlit's entry to the live part of a page: one run with its replay controls, or several side by side.

const SETTLED_MS = 2000;
const pages = new WeakMap();

function mount(root) {
  const stage = new Stage(root, (signal) => connection.send(signal));
  const look = () => connection.send(stage.transport.look);
  const connection = new Connection(stage, look);
  stage.transport = new Transport(root, look);
  return { stage, connection };
}

export default function ({ data: packed, parentElement, setTriggerValue }) {
  const data = streamlit.componentData(packed);
  const root = parentElement.querySelector(".mg-run");
  if (!pages.has(root)) pages.set(root, mount(root));
  const page = pages.get(root);
  root.querySelector(".mg-to-room").hidden = !data.shared;
  // The widgets around it depend on the status, so Streamlit is told when that changes.
  page.stage.onStatus = (status) => {
    if (status !== data.status) setTriggerValue("status", status);
  };
  // A resumed run can stop again between two looks of the socket, so that only Streamlit saw it running.
  clearTimeout(page.settling);
  if (data.status === "running") {
    page.settling = setTimeout(() => page.stage.onStatus(root.dataset.status ?? data.status), SETTLED_MS);
  }
  page.stage.onAgain = (run) => setTriggerValue("again", run);
  page.stage.onRead = (run) => setTriggerValue("read", run);
  const runs = new URLSearchParams(data.runs.map((id) => ["id", id])).toString();
  const path = `${data.route}?${runs}&theme=${themeOf(root)}`;
  if (page.path !== path) page.connection.open(path);
  if (page.runs !== runs) page.stage.transport.openFromAddress();
  // Streamlit keeps the scroll position when only the address's query changes, as it does for a follow-up.
  if (window.runsOnScreen !== runs) streamlit.scrollToTop();
  window.runsOnScreen = runs;
  Object.assign(page, { path, runs });
  return () => {
    clearTimeout(page.settling);
    page.connection.close();
    page.stage.close();
    pages.delete(root);
  };
}
