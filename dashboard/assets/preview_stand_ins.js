// Runs before a previewed page. Storage would raise in a frame with no origin, and so stop many a game from starting.
for (const name of ["localStorage", "sessionStorage"]) {
  const kept = new Map();
  const value = {
    getItem: (key) => kept.get(String(key)) ?? null,
    setItem: (key, text) => void kept.set(String(key), String(text)),
    removeItem: (key) => void kept.delete(String(key)),
    clear: () => kept.clear(),
  };
  Object.defineProperty(window, name, { value });
}
// For browsers in which no header can forbid it.
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;
// A link within the page would otherwise be taken for one to the frame around it.
addEventListener("click", (event) => {
  const address = event.target.closest?.("a[href]")?.getAttribute("href");
  if (address === undefined || event.defaultPrevented) return;
  event.preventDefault();
  if (address.startsWith("#")) document.getElementById(decodeURIComponent(address.slice(1)))?.scrollIntoView();
});
