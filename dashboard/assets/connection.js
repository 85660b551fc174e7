// Feeds a Stage from one of the dashboard's sockets, and reconnects when it drops.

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

  // A part that has grown comes as [length to keep, what follows]. A slow screen skips what it has no time to show.
  receive(changes) {
    for (const [name, part] of Object.entries(changes)) {
      this.parts[name] = changes[name] = Array.isArray(part) ? this.parts[name].slice(0, part[0]) + part[1] : part;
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
