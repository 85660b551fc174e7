// Feeds a Stage from one of the dashboard's sockets, and reconnects when it drops.

// The other half of live/patches.py. It copies what it changes, since a chart is redrawn when its object is new.
function patched(old, change) {
  if (!Array.isArray(change)) return change;
  const [kept, more] = change;
  if (more === undefined) return kept;
  if (typeof more === "string") return old.slice(0, kept) + more;
  const fresh = Array.isArray(old) ? old.slice(0, kept) : { ...old };
  for (const [key, each] of Object.entries(more)) fresh[key] = patched(old[key], each);
  return fresh;
}

class Connection {
  // `opened` is called each time the socket opens, to say what is wanted.
  constructor(stage, opened) {
    Object.assign(this, { stage, opened, parts: {}, waiting: null });
  }

  open(path) {
    this.close();
    this.socket = new WebSocket(location.origin.replace("http", "ws") + path);
    this.socket.onopen = this.opened;
    this.socket.onmessage = (message) => this.receive(JSON.parse(message.data));
    this.socket.onclose = () => {
      this.stage.warn("The dashboard cannot be reached, so this page may be out of date. Trying again…");
      this.retry = setTimeout(() => this.open(path), 1000);
    };
  }

  // A slow screen skips what it has no time to show.
  receive(changes) {
    for (const [name, part] of Object.entries(changes)) {
      this.parts[name] = changes[name] = patched(this.parts[name], part);
    }
    if (changes.frame) this.show();
    if (!this.waiting) setTimeout(() => this.show());
    this.waiting = { ...this.waiting, ...changes };
  }

  show() {
    const waiting = this.waiting;
    this.waiting = null;
    if (waiting) this.stage.update(waiting);
  }

  // Says whether it could be sent.
  send(message) {
    const ready = this.socket?.readyState === WebSocket.OPEN;
    if (ready) this.socket.send(JSON.stringify(message));
    return ready;
  }

  close() {
    clearTimeout(this.retry);
    this.waiting = null;
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }
}
