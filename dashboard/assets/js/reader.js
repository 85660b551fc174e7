// The full-width reader. It offers the versions that the page holds, so a replay's has none from later.

export class Reader {
  constructor(dialog) {
    this.dialog = dialog;
    this.status = dialog.querySelector('header > [role="status"]');
    this.marks = dialog.querySelector(".mg-marks input");
    this.choices = { old: dialog.querySelector('select[data-side="old"]'), new: dialog.querySelector('select[data-side="new"]') };
    dialog.onchange = () => this.show();
    dialog.querySelector("[data-shut]").onclick = () => dialog.close();
  }

  // A card that shows a version's changes opens it beside the one before.
  open(button) {
    const frame = this.dialog.closest(".mg-frame");
    this.versions = [...frame.querySelectorAll("[data-title]")];
    const card = button.closest(".mg-card");
    const shown = card?.querySelector("[data-shows]:not([hidden])");
    const wanted = card ? card.querySelector(`[data-shows="${shown.dataset.shows.replace("changes-", "")}"]`) : frame.querySelector(".mg-final [data-title]");
    const at = this.versions.indexOf(wanted);
    if (at < 0) return;
    const options = () => this.versions.map((version, number) => new Option(version.dataset.title, number));
    this.choices.new.replaceChildren(...options());
    this.choices.old.replaceChildren(new Option("nothing", ""), ...options());
    this.choices.new.value = at;
    this.choices.old.value = card && shown !== wanted ? at - 1 : "";
    this.choices.old.parentElement.hidden = this.versions.length < 2;
    this.show();
    this.dialog.showModal();
    this.dialog.querySelector(".mg-sides").scrollTop = 0;
  }

  async show() {
    const asked = (this.asked = {});
    const [older, newer] = [this.choices.old, this.choices.new].map((choice) => this.versions[choice.value]);
    this.fill("old", older);
    this.fill("new", newer);
    this.marks.parentElement.hidden = !older;
    this.status.textContent = "";
    const isLoading = [older, newer].some((version) => version?.querySelector("[data-loading]"));
    const isMarked = older && this.marks.checked;
    if (!isMarked && !isLoading) return;
    if (isMarked) this.status.textContent = "Comparing…";
    const texts = await this.fetched(older, newer, isMarked);
    if (asked !== this.asked) return;
    if (!texts) {
      this.status.textContent = "Nothing is marked, because the dashboard did not send the comparison.";
      return;
    }
    for (const [side, html] of Object.entries(texts)) this.side(side).querySelector(".mg-text").innerHTML = html;
    if (!isMarked) return;
    const differs = this.dialog.querySelector("ins, del");
    this.status.textContent = differs ? "" : "They are the same, word for word.";
  }

  async fetched(older, newer, isMarked) {
    const query = new URLSearchParams({ id: new URLSearchParams(location.search).get("id"), new: newer.dataset.digest });
    if (older) query.set("old", older.dataset.digest);
    if (isMarked) query.set("marked", 1);
    try {
      const response = await fetch(`/live/versions?${query}`);
      return response.ok ? await response.json() : null;
    } catch {
      return null;
    }
  }

  side(name) {
    return this.dialog.querySelector(`article[data-side="${name}"]`);
  }

  fill(name, version) {
    const side = this.side(name);
    const text = document.createElement("div");
    text.className = "mg-text mg-marked";
    side.querySelector(".mg-text").replaceWith(text);
    side.hidden = !version;
    if (!version) return;
    const { title, digest, file } = version.dataset;
    side.querySelector("h2").textContent = title;
    side.style.cssText = version.closest(".mg-card")?.style.cssText ?? "";
    Object.assign(text.dataset, { digest, file });
    text.innerHTML = version.innerHTML;
    text.classList.toggle("mg-margined", version.classList.contains("mg-margined") && !this.choices.old.value);
    if (this.choices.old.value) text.querySelectorAll("[data-opens], [data-opened]").forEach((each) => each.remove());
  }
}
