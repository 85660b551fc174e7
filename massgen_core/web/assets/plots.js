// Draws the server's Plotly figures.

function loadPlotly() {
  window.loadingPlotly ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve(window.Plotly);
    const script = Object.assign(document.createElement("script"), { src: "/live/plotly.js", onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return window.loadingPlotly;
}

function themeOf(element) {
  const scheme = getComputedStyle(element).colorScheme;
  return scheme === "dark" || (scheme === "light dark" && matchMedia("(prefers-color-scheme: dark)").matches) ? "dark" : "light";
}

function narrow(layout) {
  layout.font.size = 11;
  layout.margin.r = 10;
  if (layout.xaxis.ticktext) layout.xaxis.ticktext = layout.xaxis.ticktext.map((title) => title.replaceAll(" ", "<br>"));
  for (const note of layout.annotations ?? []) note.text = note.name ?? note.text;
}

// `adjust` may change the layout once its width is known.
async function drawChart(plot, { caption, figure }, adjust) {
  plot.parentElement.querySelector(".mg-caption").textContent = caption;
  plot.wanted = figure;
  if (!figure) return window.Plotly?.purge(plot);
  const Plotly = await loadPlotly();
  if (plot.wanted !== figure || !plot.clientWidth) return; // a replay may have moved on while Plotly loaded
  // Plotly writes a zoom into the layout it is given, so it gets a copy.
  const { data, layout } = structuredClone(figure);
  layout.width = plot.clientWidth;
  if (matchMedia("print").matches) layout.height = Math.min(layout.height, 820); // it must fit on a page
  if (layout.width < 480) narrow(layout);
  else adjust?.(layout);
  const drawn = `${layout.width} ${layout.height} ${layout.font.size}`;
  if (plot.data && plot.figure === figure && plot.drawn === drawn) return;
  Object.assign(plot, { figure, drawn });
  await Plotly.react(plot, data, layout, { displayModeBar: false, showTips: false });
}

function drawCharts(root, charts) {
  const plots = [...root.querySelectorAll("[data-plot]")].filter((plot) => charts[plot.dataset.plot]);
  return Promise.all(plots.map((plot) => drawChart(plot, charts[plot.dataset.plot])));
}

function purgeCharts(root) {
  root.querySelectorAll(".js-plotly-plot").forEach((plot) => window.Plotly.purge(plot));
}
