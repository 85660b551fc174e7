// Sends a talk's edits to the server in order. One that cannot be stored is kept in the browser, so that it outlives
// the page, and the next page of that talk sends it.

import { LINK_HAS_ENDED } from "../connection.js";

const RETRY_MS = 2000;
const STALE = 409;
const KEPT = "Your edits are kept in this browser";

const isSameField = (one, other) => one.field !== undefined && one.slide === other.slide && one.field === other.field;

export class Outbox {
  // `changed` is called whenever there is news of an edit.
  constructor(ids, changed) {
    Object.assign(this, { ids, changed, queue: [], tried: new WeakSet() });
    this.obstacle = ""; // why the queue is waiting
    this.refused = []; // each with its `edit`, `why`, and the `stored` texts that it would overwrite
    this.adoptKept();
    addEventListener("pagehide", () => this.obstacle || this.queue.forEach((edit) => this.post(edit)));
    addEventListener("beforeunload", (event) => this.isOnlyCopy && event.preventDefault());
  }

  adoptKept() {
    const prefix = `talk edits ${new URLSearchParams(this.ids).getAll("id").sort()} `;
    this.storageKey = prefix + Date.now();
    try {
      for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefix)).sort()) {
        this.queue.push(...JSON.parse(localStorage.getItem(key)));
        localStorage.removeItem(key);
      }
    } catch {
      return; // storage is switched off
    }
    if (!this.queue.length) return;
    this.keep(this.queue);
    this.flushIn(0);
  }

  keep(edits) {
    try {
      if (edits.length) localStorage.setItem(this.storageKey, JSON.stringify(edits));
      else localStorage.removeItem(this.storageKey);
      this.isOnlyCopy = false;
    } catch {
      this.isOnlyCopy = edits.length > 0;
    }
  }

  report() {
    const texts = this.refused.map(({ edit }) => edit).filter((edit) => edit.kind === "reword");
    this.keep([...texts, ...(this.obstacle ? this.queue : [])]);
    this.changed();
  }

  // A rewording takes the place of one just before it, unless that may have been stored.
  add(edit, afterMs = 0) {
    const last = this.queue.at(-1);
    if (last && isSameField(last, edit) && !this.tried.has(last)) last.text = edit.text;
    else this.queue.push(edit);
    this.report();
    this.flushIn(afterMs);
  }

  forget(edit) {
    this.refused = this.refused.filter((each) => each.edit !== edit);
    this.report();
  }

  flushIn(ms) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), ms);
  }

  // The files are made from what is stored, so whoever asks for one waits for this.
  flush() {
    this.flushing ??= this.sendAll().finally(() => (this.flushing = null));
    return this.flushing;
  }

  async sendAll() {
    while (this.queue.length) {
      const [edit] = this.queue;
      this.tried.add(edit);
      const response = await this.post(edit).catch(() => null);
      const body = await response?.text().catch(() => null);
      if (typeof body !== "string" || response.status === LINK_HAS_ENDED) {
        const until = `the dashboard has restarted. ${KEPT}, and are saved once you open the new link that it printed.`;
        this.obstacle = response ? until : `the dashboard cannot be reached. ${KEPT}.`;
        this.flushIn(RETRY_MS);
        return this.report();
      }
      this.queue.shift();
      this.refused = this.refused.filter((earlier) => earlier.edit.kind === "reword" && !isSameField(earlier.edit, edit));
      const isSuperseded = this.queue.some((later) => isSameField(later, edit));
      if (!response.ok && !isSuperseded) this.refused.push({ edit, ...(response.status === STALE ? JSON.parse(body) : { why: body }) });
      if (!this.queue.length) this.obstacle = "";
      this.report();
    }
  }

  // A browser lets a request of up to 64 kB outlive its page.
  post(edit) {
    const body = JSON.stringify(edit);
    return fetch(`/live/talk/edit?${this.ids}`, { method: "POST", body, keepalive: body.length < 16_000 });
  }
}
