// A preview's frame lies in a closed shadow tree, where no other frame on the page can find it to send it a message.

const PREVIEW_STYLE = `
  iframe { display: block; width: calc(100% / var(--zoom)); height: calc(100% / var(--zoom)); border: 0; scale: var(--zoom); transform-origin: 0 0; }`;

class Preview extends HTMLElement {
  connectedCallback() {
    if (this.isMade) return;
    this.isMade = true;
    const frame = Object.assign(document.createElement("iframe"), { title: this.title, loading: "lazy", referrerPolicy: "no-referrer" });
    frame.sandbox = "allow-scripts allow-forms";
    frame.src = this.dataset.address;
    this.attachShadow({ mode: "closed" }).append(Object.assign(document.createElement("style"), { textContent: PREVIEW_STYLE }), frame);
  }
}

if (!customElements.get("mg-preview")) customElements.define("mg-preview", Preview); // a tab can outlive an upgrade
document.addEventListener("click", ({ target }) => {
  target.closest?.("[data-enlarge]")?.closest("figure").querySelector("mg-preview").requestFullscreen();
});
