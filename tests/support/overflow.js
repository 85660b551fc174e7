// What is wrong with the slide on screen, found by measuring where each line of text and each mark lies.
() => {
  const slide = document.querySelector(".mg-screen > .mg-slide");
  const faults = new Set();
  const within = (inner, outer) =>
    inner.left >= outer.left - 1.5 && inner.right <= outer.right + 1.5 && inner.top >= outer.top - 8 && inner.bottom <= outer.bottom + 8;
  const check = (rect, element, what) => {
    const boxes = [element.closest(".mg-box"), element.closest(".mg-slide > *"), slide].filter(Boolean);
    if (rect.width && !boxes.every((box) => within(rect, box.getBoundingClientRect()))) faults.add(`cut off: ${what}`);
  };
  let smallest = Infinity;
  const walker = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const element = node.parentElement;
    if (!node.data.trim() || !element.checkVisibility() || element.closest(".mg-growing")) continue;
    for (const word of node.data.matchAll(/\S+/g)) {
      const range = document.createRange();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      for (const rect of range.getClientRects()) check(rect, element, node.data.slice(0, 30));
    }
    if (!element.closest("math, .mg-language")) smallest = Math.min(smallest, parseFloat(getComputedStyle(element).fontSize));
  }
  for (const mark of slide.querySelectorAll(".mg-box, figure i, svg, .mg-growing")) check(mark.getBoundingClientRect(), mark, mark.tagName);
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  for (const control of [slide, ...document.querySelectorAll("button")]) {
    if (control.checkVisibility() && !within(control.getBoundingClientRect(), screen)) faults.add(`off screen: ${control.textContent.slice(0, 30)}`);
  }
  return { faults: [...faults], smallest };
}
