// Text that is growing keeps its finished paragraphs.
function growText(text, grown) {
  const nodes = [...grown.childNodes];
  let kept = 0;
  while (kept < nodes.length - 1 && nodes[kept].isEqualNode(text.childNodes[kept])) kept++;
  while (text.childNodes.length > kept) text.lastChild.remove();
  text.append(...nodes.slice(kept));
}
