// Has a previewed page that is too large for its tile scaled to fit. It asks the frame around it for a window that is so
// many times larger, which that frame then shrinks. A long page is left to scroll.

const LONG_PAGE_PX = 1000;
const MARGINS = 1.05; // a page as tall as its window still overflows by these
const MOST_REFITS = 8;

let growth = 1;
let whenResized = null;
let fitting = Promise.resolve();
let refits = 0;

function grow(times) {
  const wanted = Math.min(times, MOST_GROWTH);
  if (Math.abs(wanted - growth) < 0.01) return;
  growth = wanted;
  parent.postMessage(growth, "*");
  // The page's own handlers of the event come first.
  return new Promise((resolve) => (whenResized = () => setTimeout(resolve)));
}

// The width and height that the page needs. What is centred sticks out above and to the left as well.
function extent() {
  const { scrollWidth, scrollHeight } = document.documentElement;
  const inFlow = [...document.body.children].filter((each) => ["static", "relative"].includes(getComputedStyle(each).position));
  const boxes = [...inFlow, ...document.querySelectorAll("canvas")].map((each) => each.getBoundingClientRect()).filter((box) => box.width);
  const beyond = (side, scrolled) => Math.max(0, ...boxes.map((box) => -box[side] - scrolled));
  const reach = (side, scrolled) => Math.max(0, ...boxes.map((box) => box[side] + scrolled));
  return [
    Math.max(scrollWidth, reach("right", scrollX)) + beyond("left", scrollX),
    Math.max(scrollHeight, reach("bottom", scrollY)) + beyond("top", scrollY),
  ];
}

// What to make room for, best first. Each gives how many times larger the window would have to be.
const NEEDS = [
  () => {
    const [width, height] = extent();
    const isLong = height > Math.max(LONG_PAGE_PX, MARGINS * innerHeight) && !document.querySelector("canvas");
    return isLong || height > 1.6 * Math.max(LONG_PAGE_PX, innerHeight) ? Infinity : Math.max(width / innerWidth, height / innerHeight);
  },
  () => Math.max(extent()[0] / innerWidth, ...[...document.querySelectorAll("canvas")].map((each) => each.offsetHeight / innerHeight)),
];

// Room that does not help, as when the page grows with its window, is given back.
async function fit() {
  if (!innerWidth || !innerHeight) return;
  const before = growth;
  for (const need of NEEDS) {
    const times = need();
    if (times <= 1.01) return;
    if (times === Infinity) continue;
    await grow(before * times * 1.02);
    if (need() <= MARGINS) return grow(growth * Math.max(need(), 1));
    await grow(before);
  }
}

addEventListener("load", () => {
  const refit = () => refits++ < MOST_REFITS && (fitting = fitting.then(fit));
  const canvases = new ResizeObserver(refit);
  const watched = new WeakSet();
  const watch = () => {
    for (const canvas of document.querySelectorAll("canvas")) {
      if (!watched.has(canvas)) canvases.observe(canvas);
      watched.add(canvas);
    }
  };
  new MutationObserver(watch).observe(document.body, { childList: true, subtree: true });
  watch();
  refit();
  addEventListener("resize", () => {
    const isOurs = whenResized;
    whenResized = null;
    if (isOurs) return isOurs();
    refits = 0;
    fitting = fitting.then(() => grow(1)).then(fit);
  });
});
