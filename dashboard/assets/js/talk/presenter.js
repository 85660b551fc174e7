// A talk's page. It holds every slide, so that going to another waits for nothing, and then tells the server and
// any other window of the same talk.

import { themeOf } from "../../../../massgen_core/render/html/assets/js/charts.js";
import { showFault } from "../../../../massgen_core/render/html/assets/js/faults.js";
import { showGrowing, typefaceLoaded } from "../../../../massgen_core/reports/assets/js/slide.js";
import { takeAnswer } from "../answer_buttons.js";
import { Connection } from "../connection.js";
import { ConversationPanel } from "../conversation_panel.js";
import { addressOf, readAddress } from "./address.js";
import { TalkEditor } from "./editor.js";
import { TalkFiles } from "./files.js";
import { actionFor } from "./keys.js";
import { LiveSlots } from "./live_slots.js";
import { placeAfter, sectionWith } from "./place.js";
import { Prompter } from "./prompter.js";
import { Screens } from "./screens.js";
import { WholeText } from "./whole_text.js";

class Talk {
  constructor(root) {
    const { ids, theme } = readAddress();
    Object.assign(this, { root, sections: [], slides: [], about: {}, growing: [], screens: new Screens(), awaited: null });
    this.ids = new URLSearchParams(ids.map((id) => ["id", id])).toString();
    this.screen = root.querySelector(".mg-screen");
    this.hide = this.slot("hide").firstElementChild;
    this.hide.onchange = () => this.moved();
    this.connection = new Connection(this, () => this.connected());
    this.editor = new TalkEditor(root, this);
    this.files = new TalkFiles(root.querySelector(".mg-export"), (message) => this.connection.send(message));
    this.liveSlots = new LiveSlots(root, (message) => this.connection.send(message));
    this.wholeText = new WholeText(root.querySelector(".mg-whole"), (digest) => this.addressOfText(digest));
    this.windows = new BroadcastChannel(`talk ${this.ids}`);
    this.windows.onmessage = ({ data }) => this.heard(data);
    this.drawer = root.querySelector(".mg-drawer");
    if (this.drawer) {
      this.conversation = new ConversationPanel(this.drawer.lastElementChild, (id) => this.toWhatIf(id), root.querySelector(".mg-steering"));
      this.drawer.addEventListener("told", () => (this.drawer.hidden = false));
    }
    this.setTheme(theme);
    this.followAddress();
    root.onclick = (event) => this.click(event);
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("popstate", () => this.followAddress());
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    new ResizeObserver(() => this.draw()).observe(this.screen);
    typefaceLoaded().then(() => {
      this.hasTypeface = true;
      this.draw();
    });
    this.connection.open(`/live/talk?${this.ids}`);
    if (this.view === "notes") this.becomeNotes();
  }

  // The notes are for the presenter's eyes, so the room's questions are read and picked there.
  becomeNotes() {
    this.prompter = new Prompter(this);
    this.windows.postMessage({ asks: true });
    if (!this.drawer) return;
    this.drawer.hidden = false;
    this.conversation.queue.open = true;
  }

  slot(name) {
    return this.root.querySelector(`[data-slot="${name}"]`);
  }

  get place() {
    return this.slides.findIndex((slide) => slide.key === this.key);
  }

  get section() {
    return sectionWith(this.key, this.sections);
  }

  get blind() {
    return this.hide.checked && this.view !== "edit";
  }

  // Whether the slides at hand are those of this view. Until they are, none is shown, since a name could show.
  get isReady() {
    return this.about.blind === this.blind && this.about.editing === (this.view === "edit");
  }

  followAddress() {
    const { key, view, blind } = readAddress();
    Object.assign(this, { key, view });
    this.hide.checked = blind;
    this.tellServer();
    this.draw();
  }

  // The address of what this window shows, but for what is `other`.
  address(other = {}) {
    return addressOf({ ...readAddress(), key: this.key, view: this.view, blind: this.hide.checked, theme: this.theme, ...other });
  }

  writeAddress(isNewView) {
    history[isNewView ? "pushState" : "replaceState"](null, "", this.address());
  }

  // The slides and the notes go to another talk together.
  leaveFor(elsewhere) {
    this.windows.postMessage({ elsewhere, from: this.view });
    return this.address(elsewhere);
  }

  toWhatIf(id) {
    const { ids, from } = readAddress();
    return this.leaveFor({ ids: [id], key: "live", from: this.section?.key ? `${ids[0]} ${this.key}` : from });
  }

  addressOfText(digest) {
    return `/live/talk/text?${this.ids}&digest=${digest}${this.blind ? "&blind" : ""}${this.view === "edit" ? "&edit" : ""}`;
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
    const before = { slides: this.slides, section: this.section };
    for (const name of ["sections", "about", "growing"]) this[name] = parts[name] ?? this[name];
    this.slides = parts.sections?.flatMap((section) => section.slides) ?? this.slides;
    this.screens.invite = parts.invite ?? this.screens.invite;
    if (parts.status) this.root.dataset.status = parts.status;
    if (parts.export) this.files.update(parts.export);
    this.editor.update(parts);
    this.liveSlots.update(parts);
    if (!(parts.sections || parts.about || parts.slots || parts.invite !== undefined)) return showGrowing(this.current, this.growing);
    const added = this.awaited && this.slides.find((slide) => slide.key.endsWith(this.awaited));
    if (added) this.awaited = null;
    const key = added?.key ?? (this.view === "start" || !this.isReady ? this.key : placeAfter(this.key, before, this));
    if (key === this.key) return this.draw();
    if (this.view !== "notes") return this.go(key);
    // The notes move by themselves, since opening them must not start the talk.
    this.key = key;
    this.draw();
    this.tellServer();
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
  heard({ key, blind, from, asks, elsewhere }) {
    if (asks) return this.view === "notes" || this.tellWindows();
    const follows = this.view === "notes" ? from !== "notes" : from === "notes" && this.view !== "edit";
    if (!follows) return;
    if (elsewhere) return location.assign(this.address({ view: this.view === "notes" ? "notes" : "show", ...elsewhere }));
    const isStarting = this.view === "start";
    if (this.view === "notes") this.hide.checked = blind;
    if (isStarting) this.view = "show";
    this.key = key || this.key;
    this.draw();
    this.writeAddress(isStarting);
    this.tellServer();
  }

  draw() {
    const { root, slides, about, place, section, screens } = this;
    root.dataset.view = this.view;
    document.title = `${this.view === "notes" ? "Notes" : "Talk"} · ${about.title ?? "MassGen Dashboard"}`;
    this.slot("title").textContent = about.title ?? "";
    this.slot("hide").hidden = !about.canHideNames;
    this.slot("outdated").hidden = !about.isOutdated;
    this.slot("left-out").hidden = !about.leftOut;
    if (this.isReady) this.slot("length").textContent = slides.length ? `A talk of ${slides.length} slides` : "Every slide is hidden.";
    this.slot("place").textContent = place < 0 ? "" : `${place + 1} of ${slides.length}`;
    root.querySelector('[data-do="reset"]').hidden = !/(^|\/)poll/.test(this.key);
    root.querySelector('[data-do="invite"]').hidden = !screens.invite;
    root.querySelector('[data-do="return"]').hidden = !readAddress().from;
    this.liveSlots.draw(section);
    if (this.drawer) this.drawConversation(section?.run);
    screens.keepOnly(slides);
    screens.fillInvitations(root.querySelectorAll(":is(.mg-start, dialog) > .mg-invitation"));
    this.current = this.put(this.screen, this.view === "start" ? undefined : slides[place]);
    showGrowing(this.current, this.growing);
    this.editor.markSelected();
    this.prompter?.draw(slides[place], slides[place + 1]);
  }

  // The conversation is with the run on the screen, and makes way while there is none.
  drawConversation(run) {
    this.root.querySelector('[data-do="converse"]').hidden = !run;
    this.drawer.classList.toggle("mg-idle", !run);
    this.conversation.open(run ? `id=${run}&slides${this.blind ? "&blind" : ""}${this.view === "notes" ? "&notes" : ""}` : "");
  }

  put(screen, slide) {
    return this.screens.put(screen, this.isReady && this.hasTypeface ? slide : undefined);
  }

  setTheme(theme) {
    this.theme = theme === "light" || theme === "dark" ? theme : null;
    document.documentElement.style.colorScheme = this.theme ?? "";
  }

  fillScreen(isWanted) {
    if (isWanted) document.documentElement.requestFullscreen?.().catch(() => {}); // the slides work in a window too
    else if (document.fullscreenElement) document.exitFullscreen();
  }

  click(event) {
    const button = event.target.closest("button");
    if (!button) return;
    const { do: action, edit, format, whole, signal, item } = button.dataset;
    // The second click of a double click would land on whatever the first has put there.
    if (event.detail > 1 && action !== "forward" && action !== "back") return;
    if (event.detail && this.view !== "edit") button.blur(); // or the space bar would press it again
    button.closest("[popover]")?.hidePopover();
    if (action) this.act(action);
    else if (item) this.liveSlots.ask(item, button.dataset.action);
    else if (edit) this.editor.click(button);
    else if (whole !== undefined) this.wholeText.open(this.current, whole);
    else if (format) this.editor.outbox.flush().then(() => this.files.ask(format));
    else if (signal && JSON.parse(signal).kind === "go on") this.showTheTeamAtWork();
  }

  // On any other slide, the step would pass unseen.
  showTheTeamAtWork() {
    if (this.view !== "start") this.go(this.section?.resumesAt);
  }

  press(event) {
    const action = actionFor(event, this.view);
    if (!action) return;
    event.preventDefault();
    this.act(action);
  }

  act(action) {
    const { slides, place, section } = this;
    const actions = {
      start: () => {
        this.fillScreen(true);
        this.go(slides[0]?.key ?? "first", "show");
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
      converse: () => section?.run && this.drawer.toggleAttribute("hidden"),
      rehearsal: () => section?.slot && this.liveSlots.ask(section.key, "recording"),
      return: () => {
        const [id, key] = readAddress().from.split(" ");
        location.assign(this.leaveFor({ ids: [id], key, from: null }));
      },
      add: () => this.editor.add(),
      notes: () => window.open(this.address({ view: "notes", theme: themeOf(this.root) }), "notes", "width=1100,height=720"),
      fill: () => this.fillScreen(!document.fullscreenElement),
      invite: () => this.screens.invite && this.root.querySelector(".mg-inviting").showModal(),
      reset: () => confirm("Throw away the room's votes?") && this.connection.send({ kind: "reset poll" }),
      restart: () => this.prompter.restart(),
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
