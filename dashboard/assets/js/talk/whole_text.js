// The dialog that shows the whole of a text that a slide quotes, for the presenter and on the phones.

import { LINK_HAS_ENDED } from "../connection.js";

export class WholeText {
  // `addressFor` gives the address of a text, by its digest.
  constructor(dialog, addressFor) {
    Object.assign(this, { dialog, addressFor, select: dialog.querySelector("select"), text: dialog.querySelector(".mg-text") });
    this.select.onchange = () => this.load();
    dialog.onkeydown = (event) => this.key(event);
  }

  open(slide, digest) {
    const options = slide?.querySelector(".mg-wholes")?.content.cloneNode(true);
    if (!options?.children.length) return;
    this.select.replaceChildren(options);
    if (digest) this.select.value = digest;
    else this.select.selectedIndex = 0;
    this.dialog.showModal();
    this.text.focus();
    this.load();
  }

  // Up and down scroll by themselves.
  key(event) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.target === this.select) return;
    const closes = event.key.toLowerCase() === "w";
    if (!this.dialog.open || !(step || closes)) return;
    event.preventDefault();
    if (closes) return this.dialog.close();
    const { length, selectedIndex } = this.select;
    this.select.selectedIndex = (selectedIndex + step + length) % length;
    this.load();
  }

  async load() {
    const [option] = this.select.selectedOptions;
    const address = this.addressFor(option.value);
    const text = this.freshText();
    Object.assign(text.dataset, { address, file: option.dataset.file });
    text.textContent = "Loading…";
    const response = await fetch(`${address}&formatted`).catch(() => null);
    const html = response?.ok ? await response.text() : null;
    if (html !== null) text.innerHTML = html;
    else text.textContent = response && response.status !== LINK_HAS_ENDED ? "That text is no longer being shown." : "The dashboard cannot be reached.";
  }

  // A scroll that a key began would go on in the next text, if that had the same element.
  freshText() {
    const old = this.text;
    const hadFocus = old.matches(":focus");
    this.text = old.cloneNode(false);
    old.replaceWith(this.text);
    if (hadFocus) this.text.focus();
    return this.text;
  }
}
