// The replay controls. They only choose a moment; the server renders the run as it stood then.

import { themeOf } from "./charts.js";

const TICK_MS = 80;
const KEYS = { ArrowLeft: "back", PageUp: "back", ArrowRight: "forward", PageDown: "forward", Escape: "close", " ": "toggle" };

function speedFor(seconds) {
  if (seconds > 80) return 4;
  if (seconds > 40) return 2;
  return 1;
}

export function clockFace(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

// The talk on whatever the page's address names, in the page's own theme.
export function talkAddress(root) {
  const query = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => name === "id" || name === "blind"));
  return `/talk?${query}&theme=${themeOf(root)}`;
}

export class Transport {
  // `changed` is called whenever the wanted view differs. An `embedded` replay leaves the page's address and keys alone.
  constructor(root, changed, { embedded = false } = {}) {
    Object.assign(this, { root, changed, embedded, pace: null, afterPace: null });
    this.page = root.closest(".stApp");
    this.slider = root.querySelector('[type="range"]');
    this.speed = root.querySelector("select");
    this.hide = root.querySelector(".mg-hide-names input");
    this.hide.parentElement.hidden = embedded;
    this.toRoom = root.querySelector(".mg-to-room input");
    root.querySelector('[data-do="link"]').hidden = !navigator.clipboard; // there is none on a shared, plain-HTTP address
    this.slider.oninput = () => this.drag();
    this.slider.onchange = this.slider.onpointerup = () => this.drop();
    this.speed.onchange = () => (this.speedChosen = true);
    this.hide.onchange = this.toRoom.onchange = ({ target }) => {
      target.blur();
      this.show();
    };
    this.onKey = (event) => this.key(event);
    (embedded ? root : document).addEventListener("keydown", this.onKey);
  }

  // A link can name a moment, and ask for playing or presenting.
  openFromAddress() {
    const query = new URLSearchParams(location.search);
    if (query.has("present")) return location.replace(talkAddress(this.root));
    const at = Number.parseInt(query.get("at"));
    this.pause();
    this.pace = null;
    this.hide.checked = query.has("blind");
    this.at = null;
    if (at > 0) this.at = at;
    else if (query.has("play")) this.at = 1;
    this.mode = this.at ? "replay" : null;
    this.afterPace = query.has("play") ? () => this.play() : null;
    this.show();
  }

  get look() {
    const paced = Boolean(this.mode);
    return { kind: "look", at: this.at, blind: paced && this.hide.checked, paced, presenting: paced && this.toRoom.checked };
  }

  setPace(pace) {
    const total = pace.times.at(-1);
    if (!this.pace && !this.speedChosen) this.speed.value = speedFor(total);
    this.pace = pace;
    this.slider.max = total;
    const waiting = this.afterPace;
    this.afterPace = null;
    if (waiting) waiting();
    else this.moveSlider();
  }

  act(action, button) {
    const atAnyTime = {
      replay: () => this.open("replay", () => this.playFromStart()),
      step: () => this.open("replay", () => this.go(this.pace.stops[button.dataset.step] ?? null)),
      close: () => this.close(),
    };
    const oncePaced = {
      toggle: () => this.toggle(),
      back: () => this.back(),
      forward: () => this.forward(),
      link: () => this.copyLink(button),
    };
    atAnyTime[action]?.();
    if (this.pace) oncePaced[action]?.();
  }

  playFromStart() {
    this.go(1);
    this.play();
  }

  toggle() {
    if (!this.timer) return this.play();
    this.pause();
    this.show();
  }

  back() {
    const now = this.at ?? this.pace.times.length;
    this.go(this.pace.stops.findLast((stop) => stop < now) ?? 1);
  }

  forward() {
    if (this.at) this.go(this.pace.stops.find((stop) => stop > this.at) ?? null);
  }

  async copyLink(button) {
    await navigator.clipboard.writeText(location.href);
    button.textContent = "Copied";
  }

  open(mode, then) {
    this.mode = mode;
    if (this.pace) return then();
    this.afterPace = then;
    this.show();
  }

  close() {
    this.pause();
    this.mode = this.at = this.pace = null;
    this.show();
  }

  key(event) {
    if (!this.mode || event.target.closest("select, textarea, input[type=text], [role=dialog]")) return;
    const action = KEYS[event.key];
    if (!action) return;
    if (action === "close" && this.embedded) return;
    if (action === "toggle" && event.target.matches("button, input")) return; // the space bar presses those
    event.preventDefault();
    this.act(action);
  }

  go(moment) {
    this.choose(moment);
    this.show();
  }

  choose(moment) {
    this.pause();
    this.at = moment && moment < this.pace.times.length ? moment : null;
  }

  // The address waits for the drop, since browsers limit how often it may change.
  drag() {
    if (!this.pace) return;
    this.dragging = true;
    this.choose(this.momentAt(this.slider.valueAsNumber));
    this.label();
    this.changed();
  }

  drop() {
    this.dragging = false;
    this.show();
  }

  momentAt(seconds) {
    return Math.max(1, this.pace.times.findLastIndex((time) => time <= seconds) + 1);
  }

  play() {
    this.pause();
    this.at ??= 1;
    this.moveSlider();
    let clock = this.slider.valueAsNumber;
    let last = performance.now();
    this.timer = setInterval(() => {
      clock += ((performance.now() - last) / 1000) * this.speed.value;
      last = performance.now();
      const moment = this.momentAt(clock);
      if (moment >= this.pace.times.length) return this.go(null);
      this.slider.value = clock;
      this.label(moment);
      if (moment === this.at) return;
      this.at = moment;
      this.changed();
    }, TICK_MS);
    this.show();
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
  }

  // A moment lasts until the next event, so a thumb that is anywhere within it stays where it was put.
  moveSlider() {
    if (!this.pace || this.timer || this.dragging) return;
    const moment = this.at ?? this.pace.times.length;
    const isWithin = this.momentAt(this.slider.valueAsNumber) === moment;
    if (!isWithin) this.slider.value = this.pace.times[moment - 1] ?? this.slider.max;
    this.label();
  }

  // It is worked out here, so it keeps up with the slider however long the moment takes to draw.
  label(moment = this.at ?? this.pace.times.length) {
    const [, title] = this.pace.titles?.findLast(([from]) => from <= moment) ?? [];
    const time = `${clockFace(this.slider.value)} / ${clockFace(this.slider.max)}`;
    const text = title ? `${time} · ${title}` : time;
    this.root.querySelector(".mg-moment").textContent = this.slider.ariaValueText = text;
  }

  show() {
    if (this.mode) this.root.dataset.mode = this.mode;
    else delete this.root.dataset.mode;
    this.tellPage(this.mode ?? "now");
    this.root.classList.toggle("mg-blind", this.look.blind && this.at !== null);
    this.root.querySelector(".mg-play").textContent = this.timer ? "Pause" : "Play";
    this.root.querySelector('[data-do="link"]').textContent = "Copy link";
    this.moveSlider();
    if (!this.embedded) this.showInAddress();
    this.changed();
  }

  // The page could see the mode with :has(), but that makes every change to a chart restyle it.
  tellPage(mode) {
    if (mode) this.page?.setAttribute("data-run-mode", mode);
    else this.page?.removeAttribute("data-run-mode");
  }

  showInAddress() {
    const address = new URL(location.href);
    const wanted = { at: this.at, blind: this.look.blind, play: false };
    for (const [name, value] of Object.entries(wanted)) {
      if (value) address.searchParams.set(name, Number(value));
      else address.searchParams.delete(name);
    }
    if (address.href !== location.href) history.replaceState(history.state, "", address);
  }

  destroy() {
    this.pause();
    this.tellPage(null);
    document.removeEventListener("keydown", this.onKey);
  }
}
