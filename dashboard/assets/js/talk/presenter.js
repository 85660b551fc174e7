// A talk's page. It holds every slide, so that going to another waits for nothing, and then tells the server and
// any other window of the same talk.

import { themeOf } from "../../../../massgen_core/render/html/assets/js/charts.js";
import { showFault } from "../../../../massgen_core/render/html/assets/js/faults.js";
import { clockFace } from "../../../../massgen_core/render/html/assets/js/replay.js";
import { fitSlide, showGrowing, slideFrom, typefaceLoaded } from "../../../../massgen_core/reports/assets/js/slide.js";
import { takeAnswer } from "../answer_buttons.js";
import { Connection } from "../connection.js";
import { ConversationPanel } from "../conversation_panel.js";
import { TalkEditor } from "./editor.js";
import { TalkFiles } from "./files.js";
import { WholeText } from "./whole_text.js";

const KEYS = {
  start: { ArrowRight: "start", PageDown: "start", n: "notes", f: "fill" },
  show: { Escape: "leave", n: "notes", f: "fill", q: "invite" },
  moving: {
    ArrowRight: "forward", ArrowDown: "forward", PageDown: "forward", " ": "forward",
    ArrowLeft: "back", ArrowUp: "back", PageUp: "back", Home: "first", End: "last", w: "whole", c: "converse",
  },
};

class Talk {
  constructor(root) {
    const query = new URLSearchParams(location.search);
    Object.assign(this, { root, slides: [], about: {}, growing: [], invite: "", drawn: new Map(), awaited: null });
    this.ids = new URLSearchParams(query.getAll("id").map((id) => ["id", id])).toString();
    this.screen = root.querySelector(".mg-screen");
    this.hide = this.slot("hide").firstElementChild;
    this.hide.onchange = () => this.moved();
    this.connection = new Connection(this, () => this.connected());
    this.editor = new TalkEditor(root, this);
    this.files = new TalkFiles(root.querySelector(".mg-export"), (message) => this.connection.send(message));
    this.wholeText = new WholeText(root.querySelector(".mg-whole"), (digest) => this.addressOfText(digest));
    this.windows = new BroadcastChannel(`talk ${this.ids}`);
    this.windows.onmessage = ({ data }) => this.heard(data);
    this.drawer = root.querySelector(".mg-drawer");
    if (this.drawer) {
      const addressOf = (id) => `?id=${id}&slide=live&theme=${themeOf(root)}${this.blind ? "&blind=1" : ""}${this.view === "notes" ? "&notes=1" : ""}`;
      this.conversation = new ConversationPanel(this.drawer.lastElementChild, addressOf, root.querySelector(".mg-steering"));
      this.drawer.addEventListener("told", () => (this.drawer.hidden = false));
    }
    this.setTheme(query.get("theme"));
    this.readAddress();
    root.onclick = (event) => this.click(event);
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("popstate", () => this.readAddress());
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    new ResizeObserver(() => this.draw()).observe(this.screen);
    typefaceLoaded().then(() => {
      this.hasTypeface = true;
      this.draw();
    });
    this.connection.open(`/live/talk?${this.ids}`);
    if (this.view === "notes") this.startClock();
    if (this.view === "notes" && this.drawer) this.openConversationInNotes();
  }

  // The notes are for the presenter's eyes, so the room's questions are read and picked there.
  openConversationInNotes() {
    this.drawer.hidden = false;
    this.conversation.queue.open = true;
  }

  slot(name) {
    return this.root.querySelector(`[data-slot="${name}"]`);
  }

  get place() {
    return this.slides.findIndex((slide) => slide.key === this.key);
  }

  get blind() {
    return this.hide.checked && this.view !== "edit";
  }

  // Whether the slides at hand are those of this view. Until they are, none is shown, since a name could show.
  get isReady() {
    return this.about.blind === this.blind && this.about.editing === (this.view === "edit");
  }

  readAddress() {
    const query = new URLSearchParams(location.search);
    this.key = query.get("slide") ?? "";
    this.view = ["edit", "notes"].find((view) => query.has(view)) ?? (this.key ? "show" : "start");
    this.hide.checked = query.has("blind");
    this.tellServer();
    this.draw();
  }

  writeAddress(isNewView) {
    const query = new URLSearchParams(this.ids);
    if (this.view === "edit" || this.view === "notes") query.set(this.view, 1);
    if (this.view !== "start" && this.key) query.set("slide", this.key);
    if (this.hide.checked) query.set("blind", 1);
    if (this.theme) query.set("theme", this.theme);
    history[isNewView ? "pushState" : "replaceState"](null, "", `?${query}`);
  }

  addressOfText(digest) {
    return `/live/talk/text?${this.ids}&digest=${digest}${this.blind ? "&blind" : ""}`;
  }

  connected() {
    this.files.abandon();
    this.tellServer();
  }

  tellServer() {
    this.connection.send({ kind: "look", view: this.view, slide: this.key, blind: this.blind });
  }

  warn(text) {
    showFault(this.root, text);
  }

  update(parts) {
    const placeBefore = this.place;
    const wasLive = this.key === "live";
    for (const name of ["slides", "about", "growing", "invite"]) this[name] = parts[name] ?? this[name];
    if (parts.status) this.root.dataset.status = parts.status;
    if (parts.export) this.files.update(parts.export);
    this.editor.update(parts);
    if (!(parts.slides || parts.about || parts.invite !== undefined)) return showGrowing(this.current, this.growing);
    const has = (key) => this.slides.some((slide) => slide.key === key);
    if (has(this.awaited)) {
      [this.key, this.awaited] = [this.awaited, null];
      return this.moved();
    }
    if (this.view === "start" || !this.isReady || has(this.key) || !this.slides.length) return this.draw();
    if (this.view === "notes") return this.key ? this.draw() : this.showFirstNotes();
    // The slide has gone. A live run that has ended goes on with its result.
    const result = wasLive && ["answer", "vote"].find(has);
    this.go(result || this.slides.at(Math.min(Math.max(placeBefore, 0), this.slides.length - 1)).key);
  }

  // Opening the notes does not start the talk.
  showFirstNotes() {
    this.key = this.slides[0].key;
    this.draw();
  }

  go(key, view = this.view) {
    if (key === undefined) return;
    const isNewView = view !== this.view;
    Object.assign(this, { key, view });
    this.moved(isNewView);
  }

  moved(isNewView = false) {
    this.draw();
    this.writeAddress(isNewView);
    this.tellServer();
    this.tellWindows();
  }

  tellWindows() {
    if (this.view !== "edit") this.windows.postMessage({ key: this.key, blind: this.hide.checked, from: this.view });
  }

  // The notes follow the slides, and can turn them. Another window with slides keeps its own place.
  heard({ key, blind, from, asks }) {
    if (asks) return this.view === "notes" || this.tellWindows();
    const follows = this.view === "notes" ? from !== "notes" : from === "notes" && this.view !== "edit";
    if (!follows) return;
    const isStarting = this.view === "start";
    if (this.view === "notes") this.hide.checked = blind;
    if (isStarting) this.view = "show";
    this.key = key || this.key;
    this.draw();
    this.writeAddress(isStarting);
    this.tellServer();
  }

  draw() {
    const { root, slides, about, place } = this;
    root.dataset.view = this.view;
    this.conversation?.open(`${this.ids}&slides${this.blind ? "&blind" : ""}${this.view === "notes" ? "&notes" : ""}`);
    document.title = `${this.view === "notes" ? "Notes" : "Talk"} · ${about.title ?? "MassGen Dashboard"}`;
    this.slot("title").textContent = about.title ?? "";
    this.slot("hide").hidden = !about.canHideNames;
    this.slot("outdated").hidden = !about.isOutdated;
    if (this.isReady) this.slot("length").textContent = slides.length ? `A talk of ${slides.length} slides` : "Every slide is hidden.";
    this.slot("place").textContent = place < 0 ? "" : `${place + 1} of ${slides.length}`;
    root.querySelector('[data-do="reset"]').hidden = !this.key.startsWith("poll");
    root.querySelector('[data-do="invite"]').hidden = !this.invite;
    for (const key of this.drawn.keys()) if (!slides.some((slide) => slide.key === key)) this.drawn.delete(key);
    this.fillInvitations(root.querySelectorAll(":is(.mg-start, dialog) > .mg-invitation"));
    this.current = this.put(this.screen, this.view === "start" ? undefined : slides[place]);
    showGrowing(this.current, this.growing);
    this.editor.markSelected();
    if (this.view === "notes") this.drawNotes(slides[place], slides[place + 1]);
  }

  drawNotes(slide, next) {
    const notes = this.root.querySelector(".mg-notes");
    const text = slide?.notes || "This slide has no notes.";
    if (notes.textContent !== text) Object.assign(notes, { textContent: text, scrollTop: 0 });
    this.slot("next").textContent = next ? "Next" : "This is the last slide";
    this.put(this.root.querySelector(".mg-next"), next);
  }

  // A slide is built once, and fitted once for each size of screen.
  put(screen, slide) {
    if (!slide || !this.isReady || !this.hasTypeface) return screen.replaceChildren();
    if (this.drawn.get(slide.key)?.html !== slide.html) this.drawn.set(slide.key, { html: slide.html, element: slideFrom(slide.html) });
    const drawn = this.drawn.get(slide.key);
    if (screen.firstElementChild !== drawn.element) screen.replaceChildren(drawn.element);
    this.fillInvitations(drawn.element.querySelectorAll(".mg-invitation"));
    const size = `${screen.clientWidth} by ${screen.clientHeight}, ${Boolean(this.invite)}`;
    if (drawn.size !== size) fitSlide(drawn.element);
    drawn.size = size;
    return drawn.element;
  }

  fillInvitations(places) {
    for (const place of places) if (place.html !== this.invite) place.innerHTML = place.html = this.invite;
  }

  setTheme(theme) {
    this.theme = theme === "light" || theme === "dark" ? theme : null;
    document.documentElement.style.colorScheme = this.theme ?? "";
  }

  fillScreen(isWanted) {
    if (isWanted) document.documentElement.requestFullscreen?.().catch(() => {}); // the slides work in a window too
    else if (document.fullscreenElement) document.exitFullscreen();
  }

  startClock() {
    this.windows.postMessage({ asks: true });
    this.began = Date.now();
    const tick = () => {
      this.slot("elapsed").textContent = clockFace((Date.now() - this.began) / 1000);
      this.slot("time").textContent = new Date().toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
    };
    tick();
    setInterval(tick, 250);
  }

  click(event) {
    const button = event.target.closest("button");
    if (!button) return;
    const { do: action, edit, format, whole, signal } = button.dataset;
    // The second click of a double click would land on whatever the first has put there.
    if (event.detail > 1 && action !== "forward" && action !== "back") return;
    if (event.detail && this.view !== "edit") button.blur(); // or the space bar would press it again
    if (action) this.act(action);
    else if (edit) this.editor.click(button);
    else if (whole !== undefined) this.wholeText.open(this.current, whole);
    else if (format) this.editor.outbox.flush().then(() => this.files.ask(format));
    else if (signal && JSON.parse(signal).kind === "go on") this.showTheTeamAtWork();
  }

  // On any other slide, the step would pass unseen.
  showTheTeamAtWork() {
    if (this.view !== "start") this.go(this.slides.find((slide) => slide.key === "live")?.key);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (this.view === "edit" || this.root.querySelector("dialog[open]")) return;
    // A presenter's clicker sends PageUp and PageDown, which no field needs.
    if (event.target.matches(".mg-drawer :is(input, select, summary)") && !event.key.startsWith("Page")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    if (event.key === " " && event.target.matches("button, input, a")) return;
    if (event.target.matches(".mg-notes") && ["ArrowUp", "ArrowDown"].includes(event.key)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = KEYS[this.view]?.[key] ?? (this.view === "start" ? undefined : KEYS.moving[key]);
    if (!action) return;
    event.preventDefault();
    this.act(action);
  }

  act(action) {
    const { slides, place } = this;
    const actions = {
      start: () => {
        this.fillScreen(true);
        this.go(slides[0]?.key ?? "question", "show");
      },
      edit: () => this.go(this.key || slides[0]?.key || "", "edit"),
      leave: () => {
        this.fillScreen(false);
        this.go("", "start");
      },
      forward: () => this.go(slides[place + 1]?.key),
      back: () => this.go(slides[place - 1]?.key),
      first: () => this.go(slides[0]?.key),
      last: () => this.go(slides.at(-1)?.key),
      whole: () => this.wholeText.open(this.current),
      converse: () => this.drawer?.toggleAttribute("hidden"),
      add: () => this.editor.add(),
      notes: () => window.open(`?${this.ids}&notes=1&theme=${themeOf(this.root)}${this.blind ? "&blind=1" : ""}`, "notes", "width=1100,height=720"),
      fill: () => this.fillScreen(!document.fullscreenElement),
      invite: () => this.invite && this.root.querySelector(".mg-inviting").showModal(),
      reset: () => confirm("Throw away the room's votes?") && this.connection.send({ kind: "reset poll" }),
      restart: () => (this.began = Date.now()),
      dismiss: () => (this.files.notice.hidden = true),
      theme: () => {
        this.setTheme(themeOf(this.root) === "dark" ? "light" : "dark");
        this.writeAddress();
      },
    };
    actions[action]();
  }
}

document.addEventListener("click", takeAnswer);
window.talk = new Talk(document.querySelector(".mg-theatre"));
