// Shows the messages and saves the files that tray.py sends. The tray lies outside what Streamlit draws,
// so that no rerun can empty it.

import { saveAs } from "./download.js";
import { app, whenPageChanges } from "./streamlit.js";

const LEAST_SHOWN_MS = 6000;
const READING_MS_PER_CHAR = 60;

const seen = new Set();

whenPageChanges(() => document.querySelectorAll(".mg-tray .mg-ok").forEach((message) => message.remove()));

// It waits for whoever points at it, and for a tab that is out of sight.
function removeOnceRead(message) {
  const timer = setInterval(() => {
    if (document.hidden || message.matches(":hover, :focus-within")) return;
    message.remove();
    clearInterval(timer);
  }, Math.max(LEAST_SHOWN_MS, READING_MS_PER_CHAR * message.textContent.length));
}

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

// It takes the place of an earlier message that says the same.
function showMessage(tone, text) {
  const tray = document.querySelector(".mg-tray") ?? app().appendChild(element("div", "mg-tray"));
  const same = [...tray.children].find((each) => each.firstChild.textContent === text);
  same?.remove();
  const message = element("div", `mg-notice mg-${tone}`);
  const dismiss = element("button", "", "Dismiss");
  message.role = tone === "error" ? "alert" : "status";
  dismiss.onclick = () => message.remove();
  message.append(element("span", "mg-lines", text), dismiss);
  tray.append(message);
  message.scrollIntoView({ block: "nearest" });
  if (tone === "ok") removeOnceRead(message);
  return message;
}

async function saveFile(id, name) {
  const waiting = showMessage("info", `Making ${name}…`);
  try {
    const response = await fetch(`/live/file/${id}`, { method: "POST" });
    if (!response.ok) return showMessage("error", await response.text());
    saveAs(await response.blob(), name);
  } catch {
    showMessage("error", `The dashboard cannot be reached, so ${name} was not saved.`);
  } finally {
    waiting.remove();
  }
}

// Acts once on each entry, however often it is sent.
export function updateTray(entries) {
  for (const { id, tone, text, file } of entries) {
    if (seen.has(id)) continue;
    seen.add(id);
    if (file) saveFile(id, file);
    else showMessage(tone, text);
  }
}
