// Runs once in each tab that shows Streamlit's pages.

import { loadPlotly } from "../../../massgen_core/render/html/assets/js/charts.js";
import { takeAnswer } from "./answer_buttons.js";
import { dropSecondClick } from "./double_clicks.js";
import { makeSwitchingOneStep, nameTheCommand, openPage, scrollToTop, setIcon, shareTheme, whenReconnected } from "./streamlit.js";
import { keepUnsavedText } from "./unsaved_text.js";

const OWN_LINKS = ["run", "study", "case", "collection", "teams", "./"].map((page) => `a[href^="${page}?"]`).join();
const WARM_UP_AFTER_MS = 3000;

// Follows links between our pages without reloading, which is quicker and keeps typed keys and the team being edited.
function followOwnLink(event) {
  const link = event.target.closest?.(OWN_LINKS);
  if (!link || link.target === "_blank" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openPage(link.href);
  scrollToTop();
}

// Plotly holds the browser up while it loads, which is better done while a prompt is typed than while text streams.
// Its first chart is slow too, so it draws one that nobody sees.
async function warmUpPlotly() {
  const Plotly = await loadPlotly();
  if (document.querySelector(".js-plotly-plot")) return;
  const unseen = document.createElement("div");
  await Plotly.newPlot(unseen, [{ type: "bar", y: [1], text: ["a"] }, { y: [1], fill: "toself" }], { width: 99, height: 99 });
  Plotly.purge(unseen);
}

addEventListener("click", dropSecondClick, { capture: true });
document.addEventListener("click", followOwnLink);
document.addEventListener("click", takeAnswer);
setTimeout(warmUpPlotly, WARM_UP_AFTER_MS);
// Streamlit keeps the old page when it reconnects, though a dashboard that has restarted knows nothing of that page.
whenReconnected(() => setTimeout(() => document.querySelector(".st-key-unseen-reconnected button").click()));
keepUnsavedText();
makeSwitchingOneStep();
nameTheCommand("massgen dashboard");
shareTheme();
setIcon("/live/icon.svg");
