// A mark in the table of ideas, or a credit in the margin, opens its sentence in place.

const quotes = {
  scopeOf: (element) => element.closest("[data-part], .mg-reader article"),

  // One is open at a time.
  toggle(mark) {
    this.show(this.scopeOf(mark), mark.ariaExpanded === "true" ? null : mark.dataset.opens);
  },

  show(scope, key) {
    for (const mark of scope.querySelectorAll("[data-opens]")) mark.ariaExpanded = mark.dataset.opens === key;
    for (const quote of scope.querySelectorAll("[data-opened]")) quote.hidden = quote.dataset.opened !== key;
    this.light(scope, null);
  },

  // The passage that a credit is for: that of the one `pointedAt`, or else of the one that is open.
  light(scope, pointedAt) {
    const credit = pointedAt ?? scope.querySelector('.mg-credit[aria-expanded="true"]');
    for (const passage of scope.querySelectorAll("[data-passage]")) {
      passage.classList.toggle("mg-lit", passage.dataset.passage.split(" ").includes(credit?.dataset.opens));
    }
  },

  // For a part that `change` replaces while someone reads it.
  keeping(slot, change) {
    const open = slot.querySelector('[data-opens][aria-expanded="true"]')?.dataset.opens;
    const focused = slot.contains(document.activeElement) && document.activeElement.dataset.opens;
    change();
    if (open) this.show(slot, open);
    if (focused) slot.querySelector(`[data-opens="${focused}"]`)?.focus({ preventScroll: true });
  },
};
