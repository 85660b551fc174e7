// The viewers' page.

class ViewersStage extends Stage {
  update({ favourite = this.favourite, ...parts }) {
    super.update(parts);
    this.favourite = favourite;
    for (const button of this.root.querySelectorAll(".mg-pick")) {
      const chosen = String(Number(button.dataset.seat) === favourite);
      if (button.ariaPressed === chosen) continue;
      button.ariaPressed = chosen;
      button.textContent = chosen === "true" ? "✓ Your favourite" : "This is my favourite";
    }
  }
}

const connection = new Connection(new ViewersStage(document.querySelector(".mg-run"), (vote) => connection.send(vote)));
connection.open("/live/watch");
