// The viewers' page: the slide that is being presented, laid out for a phone.

import { showFault } from "../../../../massgen_core/render/html/assets/js/faults.js";
import { showGrowing, slideFrom } from "../../../../massgen_core/reports/assets/js/slide.js";
import { takeAnswer } from "../answer_buttons.js";
import { Connection } from "../connection.js";
import { WholeText } from "./whole_text.js";

class Phone {
  constructor(root) {
    Object.assign(this, { root, place: root.querySelector(".mg-phone"), parts: { growing: [] } });
    this.wholeText = new WholeText(root.querySelector(".mg-whole"), (digest) => `/watch/answer?digest=${digest}`);
    this.connection = new Connection(this);
    this.form = root.querySelector(".mg-question-form");
    this.form.onsubmit = (event) => this.ask(event);
    root.onclick = (event) => this.click(event.target.closest("button")?.dataset ?? {});
  }

  warn(text) {
    showFault(this.root, text);
  }

  linkEnded() {
    this.root.dataset.hasEnded = "";
    this.warn("This link has ended, because the presenter's dashboard has restarted. Scan the new code to follow again.");
  }

  update(parts) {
    Object.assign(this.parts, parts);
    if (parts.slide) this.show(slideFrom(parts.slide));
    showGrowing(this.place, this.parts.growing);
    this.form.hidden = !this.parts.takesQuestions;
    Object.assign(this.root.querySelector(".mg-is-recording"), { textContent: this.parts.recording, hidden: !this.parts.recording });
    if (parts.refusal !== undefined) this.answered(parts.refusal);
    for (const button of this.place.querySelectorAll(".mg-pick")) {
      const chosen = String(Number(button.dataset.option) === this.parts.favourite);
      if (button.ariaPressed === chosen) continue;
      button.ariaPressed = chosen;
      button.textContent = chosen === "true" ? "✓ Your pick" : "Pick this one";
    }
  }

  // What has not changed stays, so that another's vote cannot take a button from under a finger.
  show(slide) {
    const old = this.place.firstElementChild;
    const fresh = [...slide.children];
    const markup = fresh.map((part) => part.outerHTML);
    if (old?.className === slide.className && markup.length === this.markup.length) {
      fresh.forEach((part, number) => markup[number] === this.markup[number] || old.children[number].replaceWith(part));
      old.ariaLabel = slide.ariaLabel;
    } else {
      this.place.replaceChildren(slide);
    }
    if (markup[0] !== this.markup?.[0] && this.parts.status !== "running") scrollTo(0, 0);
    this.markup = markup;
  }

  ask(event) {
    event.preventDefault();
    const isSent = this.connection.send({ kind: "question", text: this.form.querySelector("input").value });
    if (!isSent) this.answered("That was not sent. Try again in a moment.");
  }

  answered(refusal) {
    this.form.querySelector('[role="status"]').textContent = refusal || "✓ Sent to the presenter.";
    if (!refusal) this.form.reset();
  }

  click({ option, whole }) {
    if (option) this.connection.send({ kind: "favourite", run: this.parts.poll, option: Number(option) });
    else if (whole !== undefined) this.wholeText.open(this.place, whole);
  }
}

document.addEventListener("click", takeAnswer);
new Phone(document.querySelector(".mg-run")).connection.open("/live/watch");
