// A talk's editor. Each edit is sent as it is made, in order, and is kept until the server has stored it.

const TYPING_PAUSE_MS = 300;
const RETRY_MS = 2000;

class TalkEditor {
  constructor(root, theatre) {
    Object.assign(this, { theatre, queue: [] });
    this.outline = root.querySelector(".mg-outline");
    this.form = root.querySelector(".mg-form");
    this.status = root.querySelector('[data-slot="saved"]');
    this.form.oninput = ({ target }) => (target.matches("select") ? this.requote(target) : this.reword(target));
    this.form.onsubmit = (event) => event.preventDefault();
    this.outline.ondragstart = ({ target }) => (this.dragged = target.dataset.key);
    this.outline.ondragover = (event) => event.preventDefault();
    this.outline.ondrop = ({ target }) => this.move(this.dragged, this.keys.indexOf(target.closest("li")?.dataset.key));
    addEventListener("pagehide", () => this.queue.forEach((edit) => this.post(edit)));
    addEventListener("beforeunload", (event) => this.isCutOff && event.preventDefault());
  }

  get keys() {
    return [...this.outline.querySelectorAll("li")].map((item) => item.dataset.key);
  }

  update({ outline, form }) {
    if (outline !== undefined) this.setOutline(outline);
    if (form !== undefined) this.setForm(form);
  }

  setOutline(html) {
    const focused = this.outline.contains(document.activeElement) ? document.activeElement : null;
    const key = focused?.closest("li").dataset.key;
    const place = focused && [...focused.closest("li").querySelectorAll("button")].indexOf(focused);
    this.outline.innerHTML = html;
    if (focused) this.outline.querySelectorAll(`[data-key="${key}"] button`)[place]?.focus();
    this.markSelected();
  }

  markSelected() {
    for (const item of this.outline.querySelectorAll("li")) item.ariaCurrent = item.dataset.key === this.theatre.key;
  }

  // A field that is being typed in, or whose text is not stored yet, stays as it is.
  setForm(html) {
    const fresh = slideFrom(html);
    const old = this.form.firstElementChild;
    if (!fresh || fresh.dataset.key !== old?.dataset.key) return this.form.replaceChildren(fresh ?? "");
    const focused = old.contains(document.activeElement) ? document.activeElement : null;
    const fields = (form) => [...form.querySelectorAll("textarea, select, button")];
    const place = fields(old).indexOf(focused);
    if (focused?.matches("textarea") || this.queue.some((edit) => edit.kind === "reword")) return;
    this.form.replaceChildren(fresh);
    fields(fresh)[place]?.focus({ preventScroll: true });
  }

  click(button) {
    const slide = button.closest("[data-key]").dataset.key;
    const place = this.keys.indexOf(slide);
    const actions = {
      select: () => this.theatre.go(slide),
      hide: () => this.send({ kind: "show", slide, shown: false }),
      show: () => this.send({ kind: "show", slide, shown: true }),
      up: () => this.move(slide, place - 1),
      down: () => this.move(slide, place + 1),
      undo: () => this.send({ kind: "undo", slide }),
      remove: () => confirm("Remove this slide, with its text and notes?") && this.send({ kind: "undo", slide }),
    };
    actions[button.dataset.edit]();
  }

  add() {
    const slide = `own-${Date.now().toString(36)}`;
    this.theatre.awaited = slide;
    this.send({ kind: "add", slide, to: this.keys.indexOf(this.theatre.key) + 1 });
  }

  move(slide, to) {
    if (slide && to >= 0 && to < this.keys.length) this.send({ kind: "move", slide, to });
  }

  reword(area) {
    const edit = { kind: "reword", slide: area.closest("[data-key]").dataset.key, field: area.name, text: area.value };
    const isReplaced = (earlier) => earlier !== this.underWay && earlier.slide === edit.slide && earlier.field === edit.field;
    this.queue = this.queue.filter((earlier) => !isReplaced(earlier));
    this.send(edit, TYPING_PAUSE_MS);
  }

  requote(select) {
    const group = select.closest("fieldset");
    const [start, end] = group.querySelectorAll("select");
    if (select === start && end.selectedIndex < start.selectedIndex) end.selectedIndex = end.length - 1;
    if (select === end && end.selectedIndex < start.selectedIndex) start.selectedIndex = end.selectedIndex;
    const span = [Number(start.value), Number(end.value)];
    this.send({ kind: "quote", slide: group.closest("[data-key]").dataset.key, quotation: group.dataset.quotation, span });
  }

  send(edit, afterMs = 0) {
    this.queue.push(edit);
    if (!this.isCutOff) this.say("Saving…");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), afterMs);
  }

  // The files are made from what is stored, so whoever asks for one waits for this.
  flush() {
    this.flushing ??= this.sendAll().finally(() => (this.flushing = null));
    return this.flushing;
  }

  async sendAll() {
    let refusal = "";
    while (this.queue.length) {
      this.underWay = this.queue[0];
      const response = await this.post(this.underWay).catch(() => null);
      this.underWay = null;
      this.isCutOff = !response;
      if (!response) {
        this.timer = setTimeout(() => this.flush(), RETRY_MS);
        return this.say("Not saved yet: the dashboard cannot be reached. Keep this page open.", true);
      }
      this.queue.shift();
      if (!response.ok) refusal = await response.text();
      this.theatre.tellServer();
    }
    this.say(refusal ? `Not saved. ${refusal}` : "Saved", Boolean(refusal));
  }

  // A browser lets a request of up to 64 kB outlive its page.
  post(edit) {
    const body = JSON.stringify(edit);
    return fetch(`/live/talk/edit?${this.theatre.ids}`, { method: "POST", body, keepalive: body.length < 16_000 });
  }

  say(text, isError = false) {
    this.status.textContent = text;
    this.status.classList.toggle("mg-error", isError);
  }
}
