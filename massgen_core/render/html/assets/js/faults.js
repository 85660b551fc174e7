// Tells of faults in the browser.

// Logs an exception in one part of the page, and returns the sentence that stands in for the part.
export function ownFault(doing, error) {
  console.error(error);
  return `MassGen Dashboard had a fault of its own while ${doing}. The details are in the browser's console.`;
}

// Shows a warning above all of `root` or, given none, takes it away.
export function showFault(root, text) {
  if (text) root.dataset.fault = text;
  else delete root.dataset.fault;
}
