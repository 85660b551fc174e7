// The component for a sheet: HTML with charts, which may be replaced while a study runs.

import { drawCharts, purgeCharts, themeOf } from "../../../massgen_core/render/html/assets/js/charts.js";
import { component } from "./streamlit.js";

function replace(root, html) {
  const plots = new Map([...root.querySelectorAll("[data-plot]")].map((plot) => [plot.dataset.plot, plot]));
  const opened = [...root.querySelectorAll("[data-keep][open]")].map((details) => details.dataset.keep);
  root.innerHTML = html;
  for (const empty of root.querySelectorAll("[data-plot]")) empty.replaceWith(plots.get(empty.dataset.plot) ?? empty);
  for (const details of root.querySelectorAll("[data-keep]")) details.open = opened.includes(details.dataset.keep);
}

class Sheet {
  constructor(root) {
    this.root = root;
    this.resizer = new ResizeObserver(() => this.draw());
    this.resizer.observe(root);
  }

  show({ html, charts }) {
    if (html !== this.html) replace(this.root, html);
    Object.assign(this, { html, charts });
    this.draw();
  }

  draw() {
    drawCharts(this.root, this.charts[themeOf(this.root)]);
  }

  close() {
    this.resizer.disconnect();
    purgeCharts(this.root);
  }
}

export default component(".mg-sheet", Sheet);
