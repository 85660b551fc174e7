// Runs on every page.

// Follows links between our pages without reloading, which is quicker and keeps typed keys and the team being edited.
// Streamlit changes page when it is told that the history has.

window.followOwnLinks ??= (event) => {
  const link = event.target.closest?.('a[href^="run?"], a[href^="study?"], a[href^="case?"]');
  if (!link || link.target === "_blank" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
  document.querySelector(".stMain").scrollTo(0, 0);
};
document.addEventListener("click", window.followOwnLinks);

// Plotly holds the browser up while it loads, which is better done while a prompt is typed than while text streams.
// Its first chart is slow too, so it draws one that nobody sees.
window.warmingPlotly ??= setTimeout(async () => {
  const [Plotly, unseen] = [await loadPlotly(), document.createElement("div")];
  if (document.querySelector(".js-plotly-plot")) return;
  await Plotly.newPlot(unseen, [{ type: "bar", y: [1], text: ["a"] }, { y: [1], fill: "toself" }], { width: 99, height: 99 });
  Plotly.purge(unseen);
}, 3000);

// Streamlit's own way of setting an icon imports NumPy and Pillow, which holds up the first page.
document.querySelector('link[rel~="icon"]').href = "/live/icon.svg";
