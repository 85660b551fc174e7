// The component for a sheet: HTML with charts, which may be replaced while a study runs.
// A button, a form or a list with `data-act` sends its JSON to the server, and so does a cell of a chart with `data-opens`.

import { drawCharts, purgeCharts, themeOf } from "../../../massgen_core/render/html/assets/js/charts.js";
import { fragmentOf, keepOpened } from "../../../massgen_core/render/html/assets/js/updates.js";
import { component } from "./streamlit.js";

// A chart stays, so that it does not blank while it is drawn again. So does the keyboard's place.
function replace(root, html) {
  const fresh = fragmentOf(html);
  const plots = new Map([...root.querySelectorAll("[data-plot]")].map((plot) => [plot.dataset.plot, plot]));
  const focused = root.contains(document.activeElement) && document.activeElement.dataset.place;
  keepOpened(root, fresh);
  root.replaceChildren(fresh);
  for (const empty of root.querySelectorAll("[data-plot]")) empty.replaceWith(plots.get(empty.dataset.plot) ?? empty);
  [...root.querySelectorAll("[data-place]")].find((each) => each.dataset.place === focused)?.focus({ preventScroll: true });
  for (const box of root.querySelectorAll(".mg-reply:has(mark)")) box.scrollTop = box.querySelector("mark").offsetTop - 48;
}

class Sheet {
  constructor(root) {
    this.root = root;
    this.resizer = new ResizeObserver(() => this.draw());
    this.resizer.observe(root);
    root.onclick = ({ target }) => this.act(target.closest("button[data-act]")?.dataset.act);
    root.onchange = ({ target }) => target.matches("select[data-acts]") && this.act(target.value);
    root.onsubmit = (event) => {
      event.preventDefault();
      this.act(event.target.dataset.sends, { values: [...new FormData(event.target).values()] });
    };
  }

  show({ html, charts }, send) {
    if (html !== this.html) replace(this.root, html);
    const figures = JSON.stringify(charts);
    if (figures !== this.figures) this.charts = charts; // or the same figure would be drawn again
    Object.assign(this, { html, figures, send });
    this.draw();
  }

  act(json, more = {}) {
    if (json) this.send("act", { ...JSON.parse(json), ...more });
  }

  async draw() {
    await drawCharts(this.root, this.charts[themeOf(this.root)]);
    for (const plot of this.root.querySelectorAll(".js-plotly-plot[data-opens]")) {
      plot.removeAllListeners("plotly_click");
      plot.on("plotly_click", ({ points: [cell] }) => {
        this.send("act", { cell: cell.customdata });
        document.querySelector(plot.dataset.opens)?.scrollIntoView({ behavior: "smooth", block: "nearest" });
      });
    }
  }

  close() {
    this.resizer.disconnect();
    purgeCharts(this.root);
  }
}

export default component(".mg-sheet", Sheet);
