// The conversation beside a run or its slides: what has been said, and the questions from the room.

import { showFault } from "../../../massgen_core/render/html/assets/js/faults.js";
import { Connection } from "./connection.js";

const FOLLOWED_WITHIN_PX = 40;

export class ConversationPanel {
  // On slides, it has its own form, and `steering` is the place for Pause. `addressOf` gives a what-if's address.
  constructor(root, addressOf, steering = null) {
    Object.assign(this, { root, addressOf, steering, connection: new Connection(this) });
    [this.queue, this.form, this.status] = [".mg-queue", "form", '[role="status"]'].map((part) => root.querySelector(part));
    for (const place of [root, steering]) place?.addEventListener("click", (event) => this.click(event));
    if (!steering) return void this.form?.remove();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.send({ kind: "say", way: this.form.querySelector("select").value, text: this.form.querySelector("input").value });
    };
  }

  // An empty query closes it.
  open(query) {
    if (this.query === query) return;
    this.query = query;
    this.update({ said: "", probes: "", ways: [], questions: [] }); // they may hold names that are now to be hidden
    if (this.steering) this.update({ steering: "", unseen: 0, outcome: { remarks: "" } });
    if (query) this.connection.open(`/live/conversation?${query}`);
    else this.connection.close();
  }

  // A run's page says itself that the dashboard is out of reach.
  warn(text) {
    const isOwn = this.connection.socket?.readyState === WebSocket.OPEN || text === this.connection.parts.fault;
    showFault(this.root, this.steering || isOwn ? text : "");
  }

  update({ said, probes, ways, questions, unseen, steering, outcome }) {
    if (said !== undefined) this.showSaid(said);
    if (probes !== undefined) this.slot("probes").innerHTML = probes.trim();
    if (steering !== undefined) this.steering.innerHTML = steering;
    if (ways) for (const select of this.root.querySelectorAll("select")) offer(select, ways);
    if (questions) this.showQuestions(questions);
    if (unseen !== undefined) this.slot("unseen").textContent = unseen ? `From the room: ${unseen} waiting, in your notes (N).` : "";
    if (outcome) this.showOutcome(outcome);
  }

  slot(name) {
    return this.root.querySelector(`[data-slot="${name}"]`);
  }

  // The latest entry is brought into view, unless the reader has scrolled up. A long one is read from its start.
  showSaid(html) {
    const log = this.slot("said");
    const { scrollTop } = log;
    const follows = startOfLatest(log) - scrollTop < FOLLOWED_WITHIN_PX;
    log.innerHTML = html.trim();
    log.scrollTop = follows ? Math.max(scrollTop, startOfLatest(log)) : scrollTop;
  }

  // Those that are there stay, so that a new one cannot take a button from under the pointer.
  showQuestions(questions) {
    const list = this.queue.querySelector("ul");
    const waiting = new Map(questions);
    for (const item of [...list.children]) if (!waiting.delete(item.dataset.id)) item.remove();
    for (const [id, text] of waiting) {
      const item = this.root.querySelector("template").content.firstElementChild.cloneNode(true);
      item.dataset.id = id;
      item.firstElementChild.textContent = text;
      list.append(item);
    }
    this.queue.hidden = !questions.length;
    this.slot("waiting").textContent = `(${questions.length})`;
  }

  showOutcome({ kind, trouble, remarks, whatIf }) {
    if (kind === "say" && !trouble) this.form.querySelector("input").value = "";
    this.tell(trouble || remarks, trouble ? "mg-error" : "mg-warning");
    if (whatIf) location.assign(this.addressOf(whatIf));
  }

  tell(text, tone) {
    Object.assign(this.status, { textContent: text, hidden: !text, className: `mg-notice mg-lines ${tone}` });
    if (text) this.root.dispatchEvent(new Event("told", { bubbles: true }));
  }

  // The second click of a double click would land on whatever has taken the button's place.
  click(event) {
    const button = event.target.closest("button");
    const { signal, pick } = button?.dataset ?? {};
    if (event.detail > 1) return;
    if (signal) this.send(JSON.parse(signal));
    if (pick) this.send({ kind: "pick", id: button.closest("li").dataset.id, way: pick === "send" ? this.queue.querySelector("select").value : "" });
  }

  send(message) {
    if (!this.connection.send(message)) this.tell("That was not sent, since the dashboard cannot be reached.", "mg-error");
  }
}

function startOfLatest(log) {
  const latest = log.querySelector(".mg-said > li:last-child");
  const top = latest ? latest.getBoundingClientRect().top - log.getBoundingClientRect().top + log.scrollTop : 0;
  return Math.min(top, log.scrollHeight - log.clientHeight);
}

function offer(select, ways) {
  const chosen = select.value;
  select.replaceChildren(...ways.map(([way, label]) => new Option(label, way, false, way === chosen)));
}
