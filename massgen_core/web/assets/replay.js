// The replay controls and the Present view. They only choose a moment; the server renders the run as it stood then.

const TICK_MS = 80;

class Transport {
  // `changed` is called whenever the wanted view differs. An `embedded` replay leaves the page's address and keys alone.
  constructor(root, changed, { embedded = false } = {}) {
    Object.assign(this, { root, changed, embedded, pace: null, afterPace: null });
    this.page = root.closest(".stApp");
    this.slider = root.querySelector('[type="range"]');
    this.speed = root.querySelector("select");
    this.hide = root.querySelector(".mg-hide-names input");
    root.querySelector('[data-do="link"]').hidden = !navigator.clipboard; // there is none on a shared, plain-HTTP address
    this.slider.oninput = () => this.go(this.momentAt(Number(this.slider.value)));
    this.speed.onchange = () => (this.speedChosen = true);
    this.hide.onchange = () => (this.hide.blur(), this.show());
    this.onKey = (event) => this.key(event);
    this.onFullscreen = () => !document.fullscreenElement && this.mode === "present" && this.close();
    (embedded ? root : document).addEventListener("keydown", this.onKey);
    document.addEventListener("fullscreenchange", this.onFullscreen);
  }

  // A link can name a moment, and ask for playing or presenting.
  openFromAddress() {
    const query = new URLSearchParams(location.search);
    const at = Number.parseInt(query.get("at"));
    this.pause();
    this.pace = null;
    this.hide.checked = query.has("blind");
    this.at = at > 0 ? at : query.has("play") ? 1 : null;
    this.mode = query.has("present") ? "present" : this.at ? "replay" : null;
    this.afterPace = query.has("play") ? () => this.play() : null;
    this.show();
  }

  get look() {
    const presenting = this.mode === "present";
    return { kind: "look", at: this.at, blind: presenting && this.hide.checked, paced: Boolean(this.mode), presenting };
  }

  setPace(pace) {
    const total = pace.times.at(-1);
    if (!this.pace && !this.speedChosen) this.speed.value = total > 80 ? 4 : total > 40 ? 2 : 1;
    this.pace = pace;
    this.slider.max = total;
    const waiting = this.afterPace;
    this.afterPace = null;
    if (waiting) waiting();
    else this.moveSlider();
  }

  act(action, button) {
    const actions = {
      replay: () => this.open("replay", () => (this.go(1), this.play())),
      present: () => this.present(),
      step: () => this.open("replay", () => this.go(this.pace.stops[button.dataset.step] ?? null)),
      toggle: () => (this.timer ? (this.pause(), this.show()) : this.play()),
      back: () => this.go(this.pace.stops.findLast((stop) => stop < (this.at ?? this.pace.times.length)) ?? 1),
      forward: () => this.at && this.go(this.pace.stops.find((stop) => stop > this.at) ?? null),
      link: () => navigator.clipboard.writeText(location.href).then(() => (button.textContent = "Copied")),
      close: () => this.close(),
    };
    if (this.pace || ["replay", "present", "step", "close"].includes(action)) actions[action]?.();
  }

  // A finished run is presented from its start; a live one as it goes.
  present() {
    this.root.requestFullscreen?.().catch(() => {});
    this.pause();
    this.mode = "present";
    this.at ??= this.root.dataset.status === "running" ? null : 1;
    this.show();
  }

  open(mode, then) {
    this.mode = mode;
    if (this.pace) return then();
    this.afterPace = then;
    this.show();
  }

  close() {
    this.pause();
    if (document.fullscreenElement) document.exitFullscreen();
    this.mode = this.at = this.pace = null;
    this.show();
  }

  key(event) {
    if (!this.mode || event.target.matches("select, textarea, input[type=text]")) return;
    const keys = { ArrowLeft: "back", PageUp: "back", ArrowRight: "forward", PageDown: "forward", Escape: !this.embedded && "close" };
    const action = event.key === " " && !event.target.matches("button, input") ? "toggle" : keys[event.key];
    if (!action) return;
    event.preventDefault();
    this.act(action);
  }

  go(moment) {
    this.pause();
    this.at = moment && moment < this.pace.times.length ? moment : null;
    this.show();
  }

  momentAt(seconds) {
    return Math.max(1, this.pace.times.findLastIndex((time) => time <= seconds) + 1);
  }

  play() {
    this.pause();
    this.at ??= 1;
    let clock = this.pace.times[this.at - 1] ?? 0;
    let last = performance.now();
    this.timer = setInterval(() => {
      clock += ((performance.now() - last) / 1000) * this.speed.value;
      last = performance.now();
      const moment = this.momentAt(clock);
      if (moment >= this.pace.times.length) return this.go(null);
      this.slider.value = clock;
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

  moveSlider() {
    if (this.pace && !this.timer) this.slider.value = this.pace.times.at(this.at ? this.at - 1 : -1) ?? this.slider.max;
  }

  show() {
    if (this.mode) this.root.dataset.mode = this.mode;
    else delete this.root.dataset.mode;
    this.tellPage(this.mode);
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
    const wanted = { at: this.at, present: this.mode === "present" && 1, blind: this.look.blind && 1, play: null };
    for (const [name, value] of Object.entries(wanted)) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    if (address.href !== location.href) history.replaceState(history.state, "", address);
  }

  destroy() {
    this.pause();
    this.tellPage(null);
    document.removeEventListener("keydown", this.onKey);
    document.removeEventListener("fullscreenchange", this.onFullscreen);
  }
}
