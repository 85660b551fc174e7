// What the notes' window has beside the slide: the notes, the next slide and the clocks.

import { clockFace } from "../../../../massgen_core/render/html/assets/js/replay.js";

export class Prompter {
  constructor(talk) {
    this.talk = talk;
    this.restart();
    this.tick();
    setInterval(() => this.tick(), 250);
  }

  restart() {
    this.began = Date.now();
  }

  tick() {
    this.talk.slot("elapsed").textContent = clockFace((Date.now() - this.began) / 1000);
    this.talk.slot("time").textContent = new Date().toLocaleTimeString([], { hour: "2-digit", minute: "2-digit" });
  }

  draw(slide, next) {
    const { talk } = this;
    const notes = talk.root.querySelector(".mg-notes");
    const text = slide?.notes || "This slide has no notes.";
    if (notes.textContent !== text) Object.assign(notes, { textContent: text, scrollTop: 0 });
    talk.slot("next").textContent = next ? "Next" : "This is the last slide";
    talk.put(talk.root.querySelector(".mg-next"), next);
  }
}
