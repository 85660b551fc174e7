// The component for the live part of a page: one run with its replay controls, or several side by side.

import { themeOf } from "../../../massgen_core/render/html/assets/js/charts.js";
import { talkAddress, Transport } from "../../../massgen_core/render/html/assets/js/replay.js";
import { Stage } from "../../../massgen_core/render/html/assets/js/stage.js";
import { Connection } from "./connection.js";
import "./preview_frame.js";
import { Reader } from "./reader.js";
import { app, component, scrollToTop } from "./streamlit.js";

const SETTLED_MS = 2000;
const SIGNAL_AGAIN_MS = 3000;

let runsOnScreen = null;

class LiveView {
  constructor(root) {
    const look = () => this.connection.send(this.stage.transport.look);
    this.root = root;
    this.stage = new Stage(root);
    this.stage.transport = new Transport(root, look);
    this.connection = new Connection(this.stage, look);
    this.onClick = (event) => this.click(event.target.closest("button"));
    root.addEventListener("click", this.onClick);
  }

  show(data, tellStreamlit) {
    const { root, stage } = this;
    this.tellStreamlit = tellStreamlit;
    root.querySelector(".mg-to-room").hidden = !data.shared;
    // The widgets around it depend on the status, so Streamlit is told when that changes.
    stage.onStatus = (status) => {
      if (status !== data.status) tellStreamlit("status", status);
    };
    // A resumed run can stop again between two looks of the socket, so that only Streamlit saw it running.
    clearTimeout(this.settling);
    if (data.status.startsWith("running")) {
      this.settling = setTimeout(() => stage.onStatus(stage.cue ?? root.dataset.status ?? data.status), SETTLED_MS);
    }
    const runs = new URLSearchParams(data.runs.map((id) => ["id", id])).toString();
    const path = `${data.route}?${runs}&theme=${themeOf(root)}`;
    if (this.path !== path) this.connection.open(path);
    if (this.runs !== runs) stage.transport.openFromAddress();
    // Streamlit keeps the scroll position when only the address's query changes, as it does for a follow-up.
    if (runsOnScreen !== runs) {
      scrollToTop();
      app().removeAttribute("data-conversing");
    }
    runsOnScreen = runs;
    Object.assign(this, { path, runs });
  }

  // Handles the buttons that need the dashboard. The stage has those that also work in an exported file.
  click(button) {
    const { signal, talk, againRun, readRun, correctRun, share, ask, conversation, read } = button?.dataset ?? {};
    if (signal) {
      const sent = this.connection.send(JSON.parse(signal));
      button.disabled = sent && !("again" in button.dataset);
      setTimeout(() => (button.disabled = false), SIGNAL_AGAIN_MS);
    } else if (talk !== undefined) {
      location.assign(talkAddress(this.root));
    } else if (againRun) {
      this.tellStreamlit("again", againRun);
    } else if (readRun) {
      this.tellStreamlit("read", readRun);
    } else if (correctRun) {
      this.tellStreamlit("correct", correctRun);
    } else if (share !== undefined) {
      this.tellStreamlit("share", new URLSearchParams(this.runs).get("id"));
    } else if (ask) {
      app().toggleAttribute("data-conversing", true);
      this.tellStreamlit("ask", ask);
      document.querySelector('[class*="st-key-follow-"] input[type="text"]')?.focus();
    } else if (conversation !== undefined) {
      app().toggleAttribute("data-conversing");
    } else if (read !== undefined) {
      new Reader(this.root.querySelector(".mg-reader")).open(button);
    }
  }

  close() {
    clearTimeout(this.settling);
    this.root.removeEventListener("click", this.onClick);
    this.connection.close();
    this.stage.close();
  }
}

export default component(".mg-run", LiveView);
