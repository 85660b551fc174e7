// Runs on every page.

// Follows links between our pages without reloading, which is quicker and keeps typed keys and the team being edited.
window.followOwnLinks ??= (event) => {
  const link = event.target.closest?.(["run", "study", "case", "mixes", "./"].map((page) => `a[href^="${page}?"]`).join());
  if (!link || link.target === "_blank" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  streamlit.openPage(link.href);
  streamlit.scrollToTop();
};
document.addEventListener("click", window.followOwnLinks);

// Plotly holds the browser up while it loads, which is better done while a prompt is typed than while text streams.
// Its first chart is slow too, so it draws one that nobody sees.
window.warmingPlotly ??= setTimeout(async () => {
  const Plotly = await loadPlotly();
  if (document.querySelector(".js-plotly-plot")) return;
  const unseen = document.createElement("div");
  await Plotly.newPlot(unseen, [{ type: "bar", y: [1], text: ["a"] }, { y: [1], fill: "toself" }], { width: 99, height: 99 });
  Plotly.purge(unseen);
}, 3000);

// Streamlit keeps the old page when it reconnects, though a dashboard that has restarted knows nothing of that page.
window.redrawsWhenReconnected ??= streamlit.whenReconnected(() =>
  setTimeout(() => document.querySelector(".st-key-unseen-reconnected button").click()),
);

window.switchesInOneStep ??= streamlit.makeSwitchingOneStep();
streamlit.setIcon("/live/icon.svg");
