// Copy and Download, for every answer on the page. The text comes from the server, as the model wrote it.

import { saveAs } from "./download.js";

const CONFIRMED_MS = 2500;

class AnswerError extends Error {}

function addressOf(answer) {
  const { digest, run, address } = answer.dataset;
  if (address) return address;
  const runs = run ? [run] : new URLSearchParams(location.search).getAll("id");
  return `/live/answer?${new URLSearchParams([["digest", digest], ...runs.map((id) => ["id", id])])}`;
}

async function textOf(answer) {
  if (answer.writtenText !== undefined) return answer.writtenText;
  const response = await fetch(addressOf(answer)).catch(() => null);
  if (!response) throw new AnswerError("the dashboard cannot be reached");
  if (response.status === 404) throw new AnswerError("this answer is no longer there");
  if (!response.ok) throw new AnswerError("the dashboard did not send it");
  answer.writtenText = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer());
  return answer.writtenText;
}

// A plain-HTTP address has no navigator.clipboard. Safari copies only if something is selected.
function copyBySelecting(text, button) {
  const field = Object.assign(document.createElement("textarea"), { value: " ", readOnly: true });
  field.style.cssText = "position: fixed; top: 0; opacity: 0";
  let isSet = false;
  field.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    isSet = true;
  };
  button.after(field);
  field.select();
  const isCopied = document.execCommand("copy") && isSet;
  field.remove();
  button.focus({ preventScroll: true });
  return isCopied;
}

// A browser that allows copying only straight after a click allows the second try, which waits for nothing.
async function copyAnswer(answer, button) {
  const text = answer.writtenText ?? (await textOf(answer));
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    if (!copyBySelecting(text, button)) throw new AnswerError("the browser refused. Try again, or use Download");
  }
}

async function downloadAnswer(answer) {
  saveAs(new Blob([await textOf(answer)], { type: "text/markdown;charset=utf-8" }), answer.dataset.file);
}

// Handles a click anywhere on the page.
export async function takeAnswer(event) {
  const button = event.target.closest?.("[data-take]");
  if (!button || event.detail > 1) return;
  const answer = button.closest("[data-part], article, section").querySelector("[data-digest]:not([hidden])");
  const status = button.parentElement.querySelector('[role="status"]');
  const copying = button.dataset.take === "copy";
  clearTimeout(status.clearing);
  status.textContent = status.className = "";
  try {
    if (!answer) throw new AnswerError("nothing was written here");
    if (!copying) return await downloadAnswer(answer);
    await copyAnswer(answer, button);
    status.textContent = "✓ Copied";
    status.clearing = setTimeout(() => (status.textContent = ""), CONFIRMED_MS);
  } catch (error) {
    const why = error instanceof AnswerError ? error.message : "it did not arrive whole. Try again";
    status.className = "mg-error";
    status.textContent = `${copying ? "Not copied" : "Not downloaded"}: ${why}.`;
  }
}
