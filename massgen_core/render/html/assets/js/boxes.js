// Writes words into a chart's boxes. Plotly cannot wrap text, and the server does not know how wide a box will be.
//
// `layout.meta.boxes` has each box in the axes' units, with its `parts`: plain texts that each begin a line. A box
// that `fills` has room to spare. A `note` is one line on that side of `x`, which is left out if it does not fit.

const LINE_HEIGHT = 1.3; // Plotly's
const PADDING_PX = 6;
const LEAST_TEXT_PX = 60;
const NARROW_TEXT_PX = 125;
const LEAST_PLOT_PX = 180;
const ROOMY_LANE_PX = 70;
const STYLES = { i: "italic", b: "bold" };
const UNSPACED = "\\u3000-\\u9fff\\uff00-\\uffef";
const PIECES = new RegExp(`(?:[${UNSPACED}][、。，！？”」]*|[^\\s${UNSPACED}-]+-?|-)\\s*`, "gu");
const OPENS_RIGHT_TO_LEFT = /^\P{L}*[\u0590-\u08ff]/u;

const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Words that were measured in a stand-in font would not fit the real one.
export const loadFonts = (family) => Promise.allSettled(["normal", ...Object.values(STYLES)].map((style) => document.fonts.load(`${style} 12px ${family}`)));

// Breaks between words, and inside one only if it is wider than a line.
function wrapped(text, fits) {
  const lines = [""];
  for (const word of text.match(PIECES) ?? []) {
    for (const piece of fits(word) ? [word] : word) {
      if (fits(lines.at(-1) + piece) || !lines.at(-1)) lines[lines.length - 1] += piece;
      else lines.push(piece);
    }
  }
  return lines.map((line) => line.trim());
}

function cut(lines, most, fits) {
  if (lines.length <= most) return lines;
  const kept = lines.slice(0, most);
  const last = [...`${kept.pop()} ${lines[most]}`];
  while (last.length && !fits(`${last.join("")}…`)) last.pop();
  return [...kept, `${last.join("").replace(/(?<=\S)[\s,;:]+\S{0,12}$/, "")}…`];
}

// Gives a box's lines. Each later part is left a line at least, or two if there are many.
function linesIn(box, widthPx, most, ruler, font) {
  const lines = [];
  for (const [at, { text, colour, tag }] of box.parts.entries()) {
    ruler.font = `${STYLES[tag] ?? ""} ${font}`;
    const fits = (line) => ruler.measureText(line.trimEnd()).width <= widthPx;
    const spared = at < box.parts.length - 1 ? Math.floor((most - 1) / 2) : 0;
    const isolate = OPENS_RIGHT_TO_LEFT.test(text) ? "\u2067" : "\u2066";
    for (const line of cut(wrapped(text, fits), Math.max(1, most - lines.length - spared), fits)) {
      const words = `${isolate}${escaped(line)}\u2069`;
      lines.push(`<span style="color:${colour}">${tag ? `<${tag}>${words}</${tag}>` : words}</span>`);
    }
  }
  return lines;
}

// A figure with more columns than fit is drawn wider than its place, and scrolls.
export function leastWidth({ meta, xaxis, margin }) {
  const needs = meta.boxes.filter((box) => !box.note).map((box) => (LEAST_TEXT_PX + 2 * PADDING_PX + (box.inset ?? 0)) / box.width);
  return Math.ceil(Math.max(0, ...needs) * (xaxis.range[1] - xaxis.range[0])) + margin.l + margin.r;
}

// Gives the trace with the words, and sets the height that they need.
export function fillBoxes(layout, mostHeightPx) {
  const { meta, xaxis, yaxis, margin } = layout;
  const columnPx = (layout.width - margin.l - margin.r) / (xaxis.range[1] - xaxis.range[0]);
  const size = columnPx < 180 ? 11 : 12;
  const [font, linePx] = [`${size}px ${layout.font.family}`, size * LINE_HEIGHT];
  const ruler = document.createElement("canvas").getContext("2d");
  const textPx = (box) => box.width * columnPx - 2 * PADDING_PX - (box.inset ?? 0);
  const linesOf = (box, most) => linesIn(box, textPx(box), most, ruler, font);

  const lanes = yaxis.range[0] - yaxis.range[1];
  const needs = meta.boxes.filter((box) => !box.note && !box.fills).map((box) => {
    const most = meta.mostLines + (textPx(box) < NARROW_TEXT_PX ? 3 : 0);
    return (linesOf(box, most).length * linePx + PADDING_PX) / box.height;
  });
  const roomPx = mostHeightPx - margin.t - margin.b;
  const lanePx = Math.min(Math.max(meta.leastLanePx, Math.min(LEAST_PLOT_PX / lanes, ROOMY_LANE_PX), ...needs), roomPx / lanes);
  layout.height = Math.ceil(lanePx * lanes) + margin.t + margin.b;

  const trace = { type: "scatter", mode: "text", hoverinfo: "skip", cliponaxis: false, textfont: { size } };
  Object.assign(trace, { x: [], y: [], text: [], textposition: [] });
  for (const box of meta.boxes) {
    const heightPx = box.height * lanePx;
    let [x, position] = [box.x + (PADDING_PX + (box.inset ?? 0)) / columnPx, "middle right"];
    let lines;
    if (box.note) {
      const offsetPx = 3 + (box.inset ?? 0);
      lines = linesIn(box, Infinity, 1, ruler, font);
      if (ruler.measureText(box.parts[0].text).width + offsetPx > box.width * columnPx || heightPx < size - 1) continue;
      [x, position] = [box.x + (box.note === "middle left" ? -offsetPx : offsetPx) / columnPx, box.note];
    } else {
      lines = linesOf(box, Math.max(1, Math.floor((heightPx - PADDING_PX + 0.5) / linePx)));
      if (box.parts.every(({ text }) => OPENS_RIGHT_TO_LEFT.test(text))) {
        [x, position] = [box.x + box.width - PADDING_PX / columnPx, "middle left"];
      }
    }
    trace.x.push(x);
    trace.y.push(box.y);
    trace.text.push(lines.join("<br>"));
    trace.textposition.push(position);
  }
  return trace;
}
