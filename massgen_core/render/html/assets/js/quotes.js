// A mark in the table of ideas, or a credit in the margin, opens its sentence in place. One is open at a time.

const scopeOf = (element) => element.closest("[data-part], .mg-reader article");

export function toggleQuote(mark) {
  showQuote(scopeOf(mark), mark.ariaExpanded === "true" ? null : mark.dataset.opens);
}

// Highlights the passage that a credit is for or, if it is no longer pointed at, that of the credit that is open.
export function highlightPassage(credit, isPointedAt) {
  highlight(scopeOf(credit), isPointedAt ? credit : null);
}

// Keeps the open quotation and the focus while `change` replaces the content of `slot`.
export function keepingQuotes(slot, change) {
  const open = slot.querySelector('[data-opens][aria-expanded="true"]')?.dataset.opens;
  const focused = slot.contains(document.activeElement) && document.activeElement.dataset.opens;
  change();
  if (open) showQuote(slot, open);
  if (focused) slot.querySelector(`[data-opens="${focused}"]`)?.focus({ preventScroll: true });
}

function showQuote(scope, key) {
  for (const mark of scope.querySelectorAll("[data-opens]")) mark.ariaExpanded = mark.dataset.opens === key;
  for (const quote of scope.querySelectorAll("[data-opened]")) quote.hidden = quote.dataset.opened !== key;
  highlight(scope, null);
}

function highlight(scope, pointedAt) {
  const credit = pointedAt ?? scope.querySelector('.mg-credit[aria-expanded="true"]');
  for (const passage of scope.querySelectorAll("[data-passage]")) {
    passage.classList.toggle("mg-lit", passage.dataset.passage.split(" ").includes(credit?.dataset.opens));
  }
}
