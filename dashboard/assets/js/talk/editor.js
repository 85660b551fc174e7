// A talk's editor. Each edit is sent as it is made, with the text that it replaces.

import { slideFrom } from "../../../../massgen_core/reports/assets/js/slide.js";
import { Outbox } from "./outbox.js";

const TYPING_PAUSE_MS = 300;

export class TalkEditor {
  constructor(root, talk) {
    this.talk = talk;
    this.outbox = new Outbox(talk.ids, () => this.showNews());
    this.unsaved = root.querySelector(".mg-unsaved");
    this.outline = root.querySelector(".mg-outline");
    this.form = root.querySelector(".mg-form");
    this.status = root.querySelector('[data-slot="saved"]');
    this.form.oninput = ({ target }) => (target.matches("select") ? this.requote(target) : this.reword(target));
    this.form.onsubmit = (event) => event.preventDefault();
    this.outline.ondragstart = ({ target }) => (this.dragged = target.dataset.key);
    this.outline.ondragover = (event) => event.preventDefault();
    this.outline.ondrop = ({ target }) => this.move(this.dragged, this.keys.indexOf(target.closest("li")?.dataset.key));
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
    for (const item of this.outline.querySelectorAll("li")) item.ariaCurrent = item.dataset.key === this.talk.key;
    const selected = this.outline.querySelector('[aria-current="true"]');
    if (!selected || this.talk.view !== "edit" || this.scrolledTo === this.talk.key) return;
    this.scrolledTo = this.talk.key;
    if (this.outline.scrollHeight > this.outline.clientHeight) selected.scrollIntoView({ block: "nearest" });
  }

  // A field that is being typed in, or whose text is not stored yet, stays as it is.
  setForm(html) {
    this.latestForm = html;
    const fresh = slideFrom(html);
    const old = this.form.firstElementChild;
    if (!fresh || fresh.dataset.key !== old?.dataset.key) return this.form.replaceChildren(fresh ?? "");
    const focused = old.contains(document.activeElement) ? document.activeElement : null;
    const fields = (form) => [...form.querySelectorAll("textarea, select, button")];
    const place = fields(old).indexOf(focused);
    if (focused?.matches("textarea") || this.outbox.queue.some((edit) => edit.kind === "reword")) return;
    this.form.replaceChildren(fresh);
    fields(fresh)[place]?.focus({ preventScroll: true });
  }

  click(button) {
    const slide = button.closest("[data-key]").dataset.key;
    const place = this.keys.indexOf(slide);
    const undo = () => {
      const seen = Object.fromEntries([...this.form.querySelectorAll("textarea")].map((area) => [area.name, area.value]));
      this.outbox.add({ kind: "undo", slide, seen });
    };
    const actions = {
      select: () => this.talk.go(slide),
      hide: () => this.outbox.add({ kind: "show", slide, shown: false }),
      show: () => this.outbox.add({ kind: "show", slide, shown: true }),
      up: () => this.move(slide, place - 1),
      down: () => this.move(slide, place + 1),
      undo,
      remove: () => confirm("Remove this slide, with its text and notes?") && undo(),
    };
    if (button.ariaDisabled !== "true") actions[button.dataset.edit]();
  }

  add() {
    const slide = `own-${Date.now().toString(36)}`;
    this.talk.awaited = slide;
    this.outbox.add({ kind: "add", slide, to: this.keys.indexOf(this.talk.key) + 1 });
  }

  move(slide, to) {
    if (slide && to >= 0 && to < this.keys.length) this.outbox.add({ kind: "move", slide, to });
  }

  reword(area) {
    const seen = { [area.name]: area.sent ?? area.defaultValue };
    area.sent = area.value;
    this.outbox.add({ kind: "reword", slide: area.closest("[data-key]").dataset.key, field: area.name, text: area.value, seen }, TYPING_PAUSE_MS);
  }

  requote(select) {
    const group = select.closest("fieldset");
    const [start, end] = group.querySelectorAll("select");
    if (select === start && end.selectedIndex < start.selectedIndex) end.selectedIndex = end.length - 1;
    if (select === end && end.selectedIndex < start.selectedIndex) start.selectedIndex = end.selectedIndex;
    const span = [Number(start.value), Number(end.value)];
    this.outbox.add({ kind: "quote", slide: group.closest("[data-key]").dataset.key, quotation: group.dataset.quotation, span });
  }

  showNews() {
    const { queue, obstacle, refused } = this.outbox;
    let status = queue.length ? "Saving…" : "Saved";
    if (refused.length) status = "Not saved";
    if (obstacle) status = `Not saved yet: ${obstacle}`;
    this.status.textContent = status;
    this.status.classList.toggle("mg-error", Boolean(obstacle || refused.length));
    if (this.refused !== refused) this.unsaved.replaceChildren(...refused.map((each) => this.noticeOf(each)));
    this.refused = refused;
    if (!queue.length) this.talk.tellServer();
  }

  // Says why an edit was refused. A text stays there until the presenter has saved or discarded it.
  noticeOf({ edit, why, stored }) {
    const notice = this.talk.root.querySelector("template.mg-refusal").content.firstElementChild.cloneNode(true);
    const [reason, own, other] = notice.querySelectorAll("[data-text]");
    const [save, discard] = notice.querySelectorAll("button");
    const isText = edit.kind === "reword";
    reason.textContent = why;
    own.textContent = edit.text;
    other.textContent = stored?.[edit.field];
    own.parentElement.hidden = save.hidden = !isText;
    other.parentElement.hidden = !(isText && stored);
    if (!isText) discard.textContent = "Dismiss";
    save.onclick = () => this.outbox.add({ ...edit, seen: stored ?? edit.seen });
    discard.onclick = () => {
      this.outbox.forget(edit);
      this.setForm(this.latestForm ?? "");
    };
    return notice;
  }
}
