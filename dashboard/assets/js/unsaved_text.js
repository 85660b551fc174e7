// A passage of a case study is stored when its field is left, which a reload and Back do not do.

const FIELD = ".st-key-case-article :is(textarea, input[type=text])";
const TO_BE_SENT_MS = 500;

let whenEntered = "";

function storeWhatIsTyped() {
  const field = document.activeElement;
  const isChanged = field?.matches(FIELD) && field.value !== whenEntered;
  if (isChanged) field.blur();
  return isChanged;
}

// Streamlit would drop the field with its page, so Back waits until the text has been sent.
function holdBack(event) {
  if (event.navigationType !== "traverse" || !event.cancelable || !storeWhatIsTyped()) return;
  event.preventDefault();
  setTimeout(() => navigation.traverseTo(event.destination.key), TO_BE_SENT_MS);
}

export function keepUnsavedText() {
  addEventListener("focusin", ({ target }) => (whenEntered = target.value));
  window.navigation?.addEventListener("navigate", holdBack);
  // The page could be gone before the text has been sent, so the browser is made to ask.
  addEventListener("beforeunload", (event) => storeWhatIsTyped() && event.preventDefault());
}
