// Draws the server's Plotly figures.

import { fillBoxes, leastWidth, loadFonts } from "./boxes.js";
import { ownFault } from "./faults.js";

const LINE_BREAK = "<br>";
const PAGE_HEIGHT_PX = 820;

let loading = null;

// An exported file brings its own Plotly.
export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve(window.Plotly);
    const script = document.createElement("script");
    script.src = "/live/plotly.js";
    script.onerror = reject;
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return loading;
}

export function themeOf(element) {
  const scheme = getComputedStyle(element).colorScheme;
  if (scheme === "light dark") return matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  return scheme === "dark" ? "dark" : "light";
}

function narrow(layout) {
  layout.font.size = 11;
  const wordByWord = (title) => title.replace(/ (?![^<]*>)/g, LINE_BREAK); // but for the spaces inside a tag
  if (layout.xaxis.ticktext) layout.xaxis.ticktext = layout.xaxis.ticktext.map(wordByWord);
  if (layout.meta?.shortLabels) layout.yaxis.ticktext = layout.meta.shortLabels;
}

// A label's lines as they are shown: without tags, and with one character for each entity.
function linesOf(label) {
  return label.split(LINE_BREAK).map((line) => line.replace(/<[^>]*>/g, "").replace(/&\w+;/g, "&"));
}

// Plotly finds room for labels by drawing twice, so the margins of a chart with named rows and columns are set here.
function setMargins({ xaxis, yaxis, margin, font, width }) {
  if (!xaxis.ticktext || !yaxis.ticktext || !xaxis.range) return;
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${font.size}px ${font.family}`;
  const widthOf = (label) => Math.max(...linesOf(label).map((line) => ruler.measureText(line).width));
  const left = Math.ceil(Math.max(...yaxis.ticktext.map(widthOf))) + 14;
  const room = width - left - margin.r;
  const [from, to] = xaxis.range;
  const places = xaxis.tickvals.map((at) => ((at - from) * room) / (to - from));
  const widths = xaxis.ticktext.map(widthOf);
  const titlesCollide = places.some((at, n) => n > 0 && at - places[n - 1] < (widths[n] + widths[n - 1]) / 2 + 2);
  margin.l = left;
  if (titlesCollide) {
    delete xaxis.tickangle; // Plotly slants them, and finds the margins itself
    return;
  }
  const overhang = places.at(-1) + widths.at(-1) / 2 - room;
  const titleLines = Math.max(...xaxis.ticktext.map((label) => linesOf(label).length));
  margin.r = Math.max(margin.r, Math.ceil(overhang + 4));
  margin.t = Math.ceil(titleLines * font.size * 1.3) + 12;
  for (const axis of [xaxis, yaxis]) Object.assign(axis, { automargin: false, tickangle: 0 });
}

// Where the boxes are too narrow, the names give way first.
function makeRoom(layout) {
  if (leastWidth(layout) <= layout.width) return;
  if (layout.meta.shortLabels) layout.yaxis.ticktext = layout.meta.shortLabels;
  setMargins(layout);
  layout.width = Math.max(layout.width, leastWidth(layout));
  setMargins(layout);
}

// A chart that cannot be drawn says so in its caption.
export async function drawChart(plot, chart) {
  const caption = plot.parentElement.querySelector(".mg-caption");
  try {
    caption.textContent = chart.caption;
    await drawFigure(plot, chart.figure);
  } catch (error) {
    caption.textContent = ownFault("drawing this chart", error);
    plot.figure = null;
    window.Plotly?.purge(plot); // an earlier figure must not pass for this one
  }
}

async function drawFigure(plot, figure) {
  plot.wanted = figure;
  if (!figure) return window.Plotly?.purge(plot);
  const [Plotly] = await Promise.all([loadPlotly(), figure.layout?.meta?.boxes && loadFonts(figure.layout.font.family)]);
  if (plot.wanted !== figure || !plot.clientWidth) return; // a replay may have moved on while Plotly loaded
  // Plotly writes a zoom into the layout it is given, so it gets a copy.
  const { data, layout } = structuredClone(figure);
  const mostHeightPx = matchMedia("print").matches ? PAGE_HEIGHT_PX : Infinity;
  const canScroll = mostHeightPx === Infinity;
  layout.width = Math.max(plot.clientWidth, (canScroll && layout.meta?.leastWidth) || 0);
  layout.height = Math.min(layout.height, mostHeightPx);
  if (layout.width < 420) narrow(layout);
  const drawn = `${layout.width} ${mostHeightPx}`;
  if (plot.data && plot.figure === figure && plot.drawn === drawn) return;
  Object.assign(plot, { figure, drawn });
  setMargins(layout);
  if (layout.meta?.boxes) {
    if (canScroll) makeRoom(layout);
    data.push(fillBoxes(layout, mostHeightPx));
  }
  await Plotly.react(plot, data, layout, { displayModeBar: false, showTips: false });
}

export function drawCharts(root, charts) {
  const plots = [...root.querySelectorAll("[data-plot]")].filter((plot) => charts[plot.dataset.plot]);
  return Promise.all(plots.map((plot) => drawChart(plot, charts[plot.dataset.plot])));
}

export function purgeCharts(root) {
  root.querySelectorAll(".js-plotly-plot").forEach((plot) => window.Plotly.purge(plot));
}
