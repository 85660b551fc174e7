// The component for a sheet: HTML with charts, which may be replaced while a study runs.

import { drawCharts, purgeCharts, themeOf } from "../../../massgen_core/render/html/assets/js/charts.js";
import { fragmentOf, keepOpened } from "../../../massgen_core/render/html/assets/js/updates.js";
import { component } from "./streamlit.js";

// A chart stays, so that it does not blank while it is drawn again.
function replace(root, html) {
  const fresh = fragmentOf(html);
  const plots = new Map([...root.querySelectorAll("[data-plot]")].map((plot) => [plot.dataset.plot, plot]));
  keepOpened(root, fresh);
  root.replaceChildren(fresh);
  for (const empty of root.querySelectorAll("[data-plot]")) empty.replaceWith(plots.get(empty.dataset.plot) ?? empty);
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
