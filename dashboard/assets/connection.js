// Feeds a Stage from one of the dashboard's sockets, and reconnects when it drops.

class Connection {
  // `opened` is called each time the socket opens, to say what is wanted.
  constructor(stage, opened) {
    Object.assign(this, { stage, opened });
  }

  open(path) {
    this.close();
    this.socket = new WebSocket(location.origin.replace("http", "ws") + path);
    this.socket.onopen = this.opened;
    this.socket.onmessage = (message) => this.stage.update(JSON.parse(message.data));
    this.socket.onclose = () => {
      this.stage.warn("The dashboard cannot be reached, so this page may be out of date. Trying again…");
      this.retry = setTimeout(() => this.open(path), 1000);
    };
  }

  // Says whether it could be sent.
  send(message) {
    const ready = this.socket?.readyState === WebSocket.OPEN;
    if (ready) this.socket.send(JSON.stringify(message));
    return ready;
  }

  close() {
    clearTimeout(this.retry);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }
}
