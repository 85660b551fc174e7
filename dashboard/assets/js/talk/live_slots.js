// The buttons of a collection's live slots. The server decides what each may do, and starts a run only once.

const ASKING = { start: ["Start the live run?", "Start it"], reset: ["Reset the live slot?", "Reset it"] };

export class LiveSlots {
  // `send` takes a message for the server, and says whether it went.
  constructor(root, send) {
    Object.assign(this, { root, send, slots: {}, dialog: root.querySelector(".mg-slot-dialog") });
  }

  update({ slots, outcome }) {
    this.slots = slots ?? this.slots;
    if (outcome?.trouble) this.tell(outcome.action === "start" ? "The live run did not start" : "That did not work", outcome.trouble);
    else if (outcome?.cautions.length) this.confirm(outcome);
  }

  draw(section) {
    fill(this.root.querySelector(".mg-slot-buttons"), this.slots[section?.key]?.buttons ?? "");
    fill(this.root.querySelector(".mg-slot-lines"), Object.values(this.slots).map((slot) => slot.line).join(""));
    Object.assign(this.root.querySelector(".mg-is-recording"), { textContent: section?.recording, hidden: !section?.recording });
  }

  ask(item, action, isConfirmed = false) {
    this.dialog.close();
    const isSent = this.send({ kind: "slot", item, action, is_confirmed: isConfirmed });
    if (!isSent) this.tell("That was not sent", "The dashboard cannot be reached. Try again in a moment.");
  }

  confirm({ item, action, cautions }) {
    const [question, yes] = ASKING[action];
    this.tell(question, cautions.join("\n"), yes, () => this.ask(item, action, true));
  }

  tell(heading, text, yes = "", agreed = null) {
    const { dialog } = this;
    dialog.querySelector("h2").textContent = heading;
    dialog.querySelector("p").textContent = text;
    Object.assign(dialog.querySelector('[value="yes"]'), { textContent: yes, hidden: !yes, onclick: agreed });
    dialog.querySelector('[value="no"]').textContent = yes ? "Cancel" : "Close";
    if (!dialog.open) dialog.showModal();
  }
}

function fill(place, html) {
  if (place.html !== html) place.innerHTML = (place.html = html).trim();
}
