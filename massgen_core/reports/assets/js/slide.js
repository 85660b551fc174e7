// Makes a slide fit its screen. Few words do at once, but a presenter's own text or a wide formula needs smaller type.

import { fragmentOf, growText } from "../../../render/html/assets/js/updates.js";

const LARGEST_FIT = 1.1;
const SMALLEST_FIT = 0.2;
const FITTING_STEPS = 6;
// A font's own height is often more than a line's. The browser counts that as overflow, though nothing is cut off.
// So text may overhang by this much, and boxes and marks not at all.
const FONT_OVERHANG_EM = 0.3;

// Nothing is worth measuring before this. If the typeface cannot be had, the system's is measured.
export const typefaceLoaded = () => Promise.allSettled([...document.fonts].map((face) => face.load()));

function overflows(box) {
  const overhang = FONT_OVERHANG_EM * parseFloat(getComputedStyle(box).fontSize);
  if (box.scrollHeight > box.clientHeight + overhang || box.scrollWidth > box.clientWidth + 1) return true;
  const bottom = box.getBoundingClientRect().bottom + 1;
  return [...box.querySelectorAll(":scope > *, .mg-box, figure i")].some((part) => part.getBoundingClientRect().bottom > bottom);
}

// Gives `box` the largest --fit at which none of `parts` overflows.
export function fitBox(box, largest, parts = [box], beforeMeasuring = () => {}) {
  const fits = (size) => {
    box.style.setProperty("--fit", size);
    beforeMeasuring();
    return !parts.some(overflows);
  };
  if (fits(largest)) return;
  let [low, high] = [SMALLEST_FIT, largest];
  for (let step = 0; step < FITTING_STEPS; step++) {
    const middle = (low + high) / 2;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  fits(low);
}

// A formula cannot wrap, so one that is too wide shrinks by itself, and spares the text around it.
function fitFormulas(formulas) {
  for (const formula of formulas) formula.style.fontSize = "";
  const shares = formulas.map((formula) => {
    const room = formula.closest("p, li, td, th, .mg-text").clientWidth;
    return room / Math.max(formula.scrollWidth, formula.getBoundingClientRect().width);
  });
  formulas.forEach((formula, number) => {
    if (shares[number] < 0.995) formula.style.fontSize = `${Math.floor(96 * shares[number])}%`;
  });
}

export function fitSlide(slide) {
  fitBox(slide.querySelector("header"), 1);
  const matter = slide.querySelector(".mg-matter");
  if (!matter) return;
  const formulas = [...matter.querySelectorAll("math")].filter((formula) => !formula.closest(".mg-growing"));
  const parts = [matter, ...matter.querySelectorAll(".mg-box, .mg-prose, figure")];
  fitBox(matter, LARGEST_FIT, parts, () => fitFormulas(formulas));
}

// Fills the places on a slide that are for text which is still arriving.
export function showGrowing(slide, texts) {
  for (const place of slide?.querySelectorAll("[data-grows]") ?? []) {
    const html = texts[place.dataset.grows] ?? "";
    if (place.html === html) continue;
    place.html = html;
    growText(place, fragmentOf(html));
  }
}

export const slideFrom = (html) => fragmentOf(html).firstElementChild;
