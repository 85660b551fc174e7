// Updates text that is growing, and keeps its finished paragraphs.
export function growText(text, grown) {
  const nodes = [...grown.childNodes];
  let kept = 0;
  while (kept < nodes.length - 1 && nodes[kept].isEqualNode(text.childNodes[kept])) kept++;
  while (text.childNodes.length > kept) text.lastChild.remove();
  text.append(...nodes.slice(kept));
}
