// The component for the other questions of a thread. A long answer is folded until it is asked for.

import { component } from "./streamlit.js";

function markFolds(root) {
  for (const text of root.querySelectorAll(".mg-text")) {
    const isOpen = text.classList.contains("mg-unfolded");
    const isCut = text.scrollHeight > text.clientHeight + 2;
    const button = text.closest("article").querySelector("[data-unfold]");
    text.classList.toggle("mg-cut", isCut);
    Object.assign(button, { hidden: !isCut && !isOpen, ariaExpanded: isOpen, textContent: isOpen ? "Show less" : "Show all" });
  }
}

class Thread {
  constructor(root) {
    this.root = root;
    this.resizer = new ResizeObserver(() => markFolds(root));
    this.resizer.observe(root);
    root.onclick = (event) => {
      event.target.closest("[data-unfold]")?.closest("article").querySelector(".mg-text").classList.toggle("mg-unfolded");
      markFolds(root);
    };
  }

  show({ html }) {
    if (html !== this.html) this.root.innerHTML = this.html = html;
    markFolds(this.root);
  }

  close() {
    this.resizer.disconnect();
  }
}

export default component(".mg-questions", Thread);
