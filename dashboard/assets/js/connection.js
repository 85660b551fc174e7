// Feeds a Stage from one of the dashboard's sockets, and reconnects when it drops.

import { ownFault } from "../../../massgen_core/render/html/assets/js/faults.js";
import { patched } from "../../../massgen_core/render/html/assets/js/patches.js";

// The status with which the dashboard refuses a page whose link ended when it restarted.
export const LINK_HAS_ENDED = 403;

const CLOSED_FOR_A_FAULT = 1011;
const CLOSED_AS_FULL = 1013;
const UNREACHABLE = "The dashboard cannot be reached, so this page may be out of date. Trying again…";
const RESTARTED = "The dashboard has restarted, and has a new link. Open the one that it printed, and this page will go on.";

export class Connection {
  // `opened` is called each time the socket opens, to say what is wanted.
  constructor(stage, opened) {
    Object.assign(this, { stage, opened, parts: {}, waiting: null });
    this.faults = new Map(); // by the name of a part, until a later version of it has been shown
  }

  open(path) {
    this.close();
    this.socket = new WebSocket(location.origin.replace("http", "ws") + path);
    this.socket.onopen = this.opened;
    this.socket.onmessage = (message) => this.receive(JSON.parse(message.data));
    this.socket.onclose = ({ code }) => this.closed(path, code);
  }

  // A socket is not told why it was refused, so the page asks for itself. A stage with `linkEnded` then gives up.
  async closed(path, code) {
    const { socket, stage } = this;
    if (code !== CLOSED_FOR_A_FAULT && code !== CLOSED_AS_FULL) {
      const response = await fetch(location.pathname, { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(3000) }).catch(() => null);
      if (!socket.onclose) return; // closed, or opened anew, meanwhile
      const hasEnded = response?.status === LINK_HAS_ENDED;
      if (hasEnded && stage.linkEnded) return stage.linkEnded();
      stage.warn(hasEnded ? RESTARTED : UNREACHABLE);
    }
    this.retry = setTimeout(() => this.open(path), code === CLOSED_AS_FULL ? 5000 : 1000);
  }

  // A slow screen skips what it has no time to show.
  receive(changes) {
    if (changes.frame) {
      this.show();
      this.faults.clear();
    }
    if (!this.waiting) setTimeout(() => this.show());
    this.waiting ??= {};
    for (const [name, change] of Object.entries(changes)) {
      try {
        this.waiting[name] = this.parts[name] = patched(this.parts[name], change);
      } catch (error) {
        delete this.parts[name]; // a later patch to the old version would make up a wrong one
        delete this.waiting[name];
        this.noteFault(name, error);
      }
    }
  }

  show() {
    const waiting = this.waiting;
    this.waiting = null;
    if (!waiting) return;
    for (const name of Object.keys(waiting)) this.faults.delete(name);
    try {
      this.stage.update(waiting);
    } catch {
      this.showOneByOne(waiting);
    }
    const [inBrowser] = this.faults.values();
    this.stage.warn(this.parts.fault || inBrowser);
  }

  showOneByOne(parts) {
    for (const [name, part] of Object.entries(parts)) {
      try {
        this.stage.update({ [name]: part });
      } catch (error) {
        this.noteFault(name, error);
      }
    }
  }

  noteFault(name, error) {
    this.faults.set(name, `Part of this page may be out of date. ${ownFault("updating it", error)}`);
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
