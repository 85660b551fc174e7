// Which key does what in each of a talk's views.

const MOVING = {
  ArrowRight: "forward", ArrowDown: "forward", PageDown: "forward", " ": "forward",
  ArrowLeft: "back", ArrowUp: "back", PageUp: "back", Home: "first", End: "last",
  w: "whole", c: "converse", r: "rehearsal",
};
const KEYS = {
  start: { ArrowRight: "start", PageDown: "start", n: "notes", f: "fill" },
  show: { ...MOVING, Escape: "leave", n: "notes", f: "fill", q: "invite" },
  notes: MOVING,
};

// Names the action that a key asks for, unless the key is meant for something in the page.
export function actionFor(event, view) {
  const { target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (document.querySelector(event.key.toLowerCase() === "r" ? "dialog[open]:not(.mg-slot-dialog)" : "dialog[open]")) return;
  if (event.key === "Escape" && document.querySelector(":popover-open")) return;
  // A presenter's clicker sends PageUp and PageDown, which no field needs.
  if (target.matches(".mg-drawer :is(input, select, summary)") && !event.key.startsWith("Page")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  if (event.key === " " && target.matches("button, input, a")) return;
  if (target.matches(".mg-notes") && ["ArrowUp", "ArrowDown"].includes(event.key)) return;
  return KEYS[view]?.[event.key.length === 1 ? event.key.toLowerCase() : event.key];
}
