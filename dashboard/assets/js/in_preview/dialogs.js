// A previewed page's alert, confirm and prompt. The browser's own would hold up the whole dashboard, so these lie in
// the page, and cannot wait: confirm is answered OK, and prompt repeats the click once it has its answer.

const MOST_CONFIRMATIONS = 3;
const MOST_DIALOGS = 100;
const SHOWN_MS = 6000;
const DIALOG = `<style>
  form { position: fixed; inset: 12px 12px auto; z-index: 2147483647; display: flex; flex-wrap: wrap; gap: 8px 14px; align-items: center; max-width: 620px;
    max-height: 70vh; margin: auto; padding: 12px 16px; overflow: auto; border-radius: 10px; background: #1f2430; color: #fff; font: 20px/1.3 system-ui, sans-serif; box-shadow: 0 2px 14px #0006; }
  span { flex: 1 1 60%; white-space: pre-wrap; overflow-wrap: anywhere; } input, button { font: inherit; } input { flex: 1 1 60%; min-width: 0; }
</style><form role="status"><span></span><input aria-label="Your answer"><button>OK</button></form>`;

let dialog = null;
let asked = 0; // in this turn of the event loop
let clicked = null;
let answers = []; // to the prompts that this click has led to
let answersUsed = 0;

addEventListener("click", ({ target }) => {
  if (target === dialog) return;
  clicked = target;
  answersUsed = 0;
  setTimeout(() => ([clicked, answers] = [null, []]));
}, true);

// With `answer`, it has a field, and stays until that is sent.
function showDialog(text, suggestion, answer) {
  if (!asked) setTimeout(() => (asked = 0));
  if (++asked > MOST_DIALOGS) throw new Error("This page asks without end, and a preview cannot wait for an answer.");
  if (asked > 1 && dialog?.isConnected && dialog.isAsking) return;
  dialog?.remove();
  const host = (dialog = Object.assign(document.createElement("preview-dialog"), { isAsking: Boolean(answer) }));
  host.attachShadow({ mode: "open" }).innerHTML = DIALOG;
  const form = host.shadowRoot.querySelector("form");
  const [words, field] = form.children;
  words.textContent = text;
  Object.assign(field, { hidden: !answer, value: suggestion });
  for (const kind of ["click", "keydown", "keyup"]) host.addEventListener(kind, (event) => event.stopPropagation());
  form.onsubmit = (event) => {
    event.preventDefault();
    host.remove();
    answer?.(field.value);
  };
  document.documentElement.append(host);
  if (answer) field.focus();
  else setTimeout(() => host.remove(), SHOWN_MS);
}

window.alert = (text = "") => showDialog(text);

window.confirm = (text = "") => {
  const isAgreed = asked < MOST_CONFIRMATIONS;
  showDialog(`${text}\nThe preview answered ${isAgreed ? "OK" : "Cancel"}.`);
  return isAgreed;
};

window.prompt = (text = "", suggestion = "") => {
  if (answersUsed < answers.length) return answers[answersUsed++];
  if (!clicked) {
    showDialog(`${text}\nThe preview answered “${suggestion}”.`);
    return String(suggestion);
  }
  const [target, earlier] = [clicked, answers];
  showDialog(text, suggestion, (answer) => {
    answers = [...earlier, answer];
    target.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  });
  return null;
};
