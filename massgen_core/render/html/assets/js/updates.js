// Updates HTML that someone may be reading.
//
// idiomorph 0.8 does not serve here. Our parts have no ids, so it pairs elements by position: a chart or a running
// preview is turned into its neighbour, and Copy keeps the text of an earlier answer. It also closes what was opened,
// and takes four times as long for each piece of streamed text.

export const fragmentOf = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;

// Opens each `details` in `fresh` that the reader has opened in `old`.
export function keepOpened(old, fresh) {
  for (const { dataset } of old.querySelectorAll("[data-keep][open]")) {
    fresh.querySelector(`[data-keep="${dataset.keep}"]`)?.setAttribute("open", "");
  }
}

// Updates text that is growing, and keeps its finished paragraphs.
export function growText(text, grown) {
  const nodes = [...grown.childNodes];
  let kept = 0;
  while (kept < nodes.length - 1 && nodes[kept].isEqualNode(text.childNodes[kept])) kept++;
  while (text.childNodes.length > kept) text.lastChild.remove();
  text.append(...nodes.slice(kept));
}
