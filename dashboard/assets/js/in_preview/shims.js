// Runs before a previewed page. What a frame with no origin is refused gets a shim, which lives in the page's memory.

for (const name of ["localStorage", "sessionStorage"]) {
  const kept = Object.create(null);
  const methods = {
    getItem: (key) => kept[key] ?? null,
    setItem: (key, text) => void (kept[key] = String(text)),
    removeItem: (key) => void delete kept[key],
    clear: () => Object.keys(kept).forEach(methods.removeItem),
    key: (number) => Object.keys(kept)[number] ?? null,
    get length() {
      return Object.keys(kept).length;
    },
  };
  const value = new Proxy(kept, {
    get: (_, key) => (key in methods ? methods[key] : kept[key]),
    set: (_, key, text) => Reflect.set(kept, key, String(text)),
  });
  Object.defineProperty(window, name, { value });
}

const cookies = new Map();
Object.defineProperty(document, "cookie", {
  get: () => [...cookies.values()].filter(({ ends }) => ends > Date.now()).map(({ pair }) => pair).join("; "),
  set(text) {
    const pair = String(text).split(";")[0].trim();
    const seconds = /;\s*max-age=(-?\d+)/i.exec(text)?.[1];
    const date = Date.parse(/;\s*expires=([^;]*)/i.exec(text)?.[1]);
    const ends = seconds ? Date.now() + 1000 * seconds : Number.isNaN(date) ? Infinity : date;
    cookies.set(pair.split("=")[0], { pair, ends });
  },
});

// The page has a history of its own, which leaves the dashboard's Back button alone. Of an address, only the hash shows.
const entries = [{ state: null, hash: "" }];
const replaceState = history.replaceState.bind(history);
let place = 0;
const showEntry = () => replaceState(entries[place].state, "", `about:srcdoc${entries[place].hash}`);
const entryOf = (state, address) => ({ state, hash: address == null ? location.hash : new URL(address, "http://preview.invalid").hash });
Object.defineProperty(history, "length", { get: () => entries.length });
Object.assign(history, {
  pushState(state, _, address) {
    entries.splice(++place, Infinity, entryOf(state, address));
    showEntry();
  },
  replaceState(state, _, address) {
    entries[place] = entryOf(state, address);
    showEntry();
  },
  go(steps) {
    setTimeout(() => {
      if (!steps || !entries[place + steps]) return;
      const oldURL = location.href;
      place += steps;
      showEntry();
      dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
      if (oldURL !== location.href) dispatchEvent(new HashChangeEvent("hashchange", { oldURL, newURL: location.href }));
    });
  },
  back: () => history.go(-1),
  forward: () => history.go(1),
});

// A link within the page would otherwise be taken for one to the frame around it.
addEventListener("click", (event) => {
  const address = event.target.closest?.("a[href]")?.getAttribute("href");
  if (address === undefined || event.defaultPrevented || address.startsWith("javascript:")) return;
  event.preventDefault();
  if (!address.startsWith("#")) return;
  entries.splice(++place, Infinity, entryOf(null, address));
  location.replace(`about:srcdoc${address}`);
});

// For browsers in which no header can forbid it.
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;
