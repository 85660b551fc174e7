// Shows a run. The server renders every part; this puts each in its slot and draws the charts.

import { drawChart, purgeCharts } from "./charts.js";
import { ownFault, showFault } from "./faults.js";
import { highlightPassage, keepingQuotes, toggleQuote } from "./quotes.js";
import { fragmentOf, growText, keepOpened } from "./updates.js";

const FOLLOWED_WITHIN_PX = 30;

export class Stage {
  constructor(root) {
    Object.assign(this, { root, charts: {}, html: {}, due: new Set(), transport: null, onStatus: null });
    this.stage = root.querySelector(".mg-frame");
    root.onmouseover = root.onfocusin = (event) => this.point(event.target);
    this.resizer = new ResizeObserver(() => this.resized());
    this.resizer.observe(root);
    root.onclick = (event) => this.click(event.target.closest("button"));
    this.drawUnfolded = ({ target }) => target.querySelectorAll("[data-plot]").forEach((plot) => this.draw(plot.dataset.plot));
    root.addEventListener("toggle", this.drawUnfolded, true);
  }

  point(target) {
    const passage = target.closest(".mg-credited");
    const line = passage?.closest(".mg-final")?.querySelector(".mg-source");
    if (line) line.textContent = passage.title;
    const credit = target.closest(".mg-credit");
    if (credit === this.credit) return;
    if (this.credit?.isConnected) highlightPassage(this.credit, false);
    if (credit) highlightPassage(credit, true);
    this.credit = credit;
  }

  close() {
    this.transport?.destroy();
    this.resizer.disconnect();
    this.root.removeEventListener("toggle", this.drawUnfolded, true);
    purgeCharts(this.root);
  }

  warn(text) {
    showFault(this.root, text);
  }

  update({ frame, status, cue, fault, scene, pace, at, ...parts }) {
    this.warn(fault);
    if (frame && frame !== this.frame) this.setFrame(frame);
    const chartsMove = scene && String(scene.unvoted) !== String(this.root.dataset.unvoted);
    Object.assign(this.root.dataset, scene);
    if (at !== undefined) this.root.dataset.at = at ?? "now";
    this.followingText(() => {
      for (const [name, part] of Object.entries(parts)) {
        if (name.startsWith("chart-")) this.charts[name.slice("chart-".length)] = part;
        else this.fill(name, part);
      }
    });
    for (const name of Object.keys(this.charts)) {
      if (chartsMove || `chart-${name}` in parts) this.drawSoon(name);
    }
    if (scene || Object.keys(parts).some((name) => /^(versions|position)-/.test(name))) this.fitCards();
    if (pace) this.transport.setPace(pace);
    if (status) this.root.dataset.status = status;
    this.cue = cue ?? this.cue;
    if (status || cue) this.onStatus?.(this.cue ?? status);
  }

  setFrame(frame) {
    purgeCharts(this.root);
    this.stage.innerHTML = frame;
    this.frame = frame;
    this.charts = {};
    this.html = {};
  }

  // A part that cannot be shown says so in its slot.
  fill(name, html) {
    const slot = this.root.querySelector(`[data-part="${name}"]`);
    if (!slot || this.html[name] === html) return;
    this.html[name] = html;
    try {
      this.replaceContent(slot, fragmentOf(html.trim()));
    } catch (error) {
      const notice = document.createElement("span");
      notice.className = "mg-notice mg-error mg-fault";
      notice.textContent = ownFault("drawing this part of the page", error);
      slot.replaceChildren(notice);
    }
  }

  replaceContent(slot, content) {
    keepOpened(slot, content);
    const typed = slot.querySelector("[data-scroll].mg-typing");
    const typedNow = content.querySelector("[data-scroll].mg-typing");
    if (typed && typedNow) growText(typed, typedNow);
    else if (slot.querySelector("[data-shows] [data-loading]")) this.completeVersions(slot, content);
    else keepingQuotes(slot, () => slot.replaceChildren(content));
  }

  // Long answers come first as their beginnings. When the rest arrives, the reader keeps their place.
  completeVersions(slot, content) {
    const { scrollTop, dataset } = slot.querySelector("[data-shows]:not([hidden])");
    slot.replaceChildren(content);
    const same = slot.querySelector(`[data-shows="${dataset.shows}"]`);
    if (!same) return;
    this.showVersion(slot, dataset.shows);
    if (scrollTop) same.scrollTop = scrollTop;
  }

  // Growing text is followed, unless the reader has scrolled up. Reading all before writing any costs one layout.
  followingText(change) {
    const texts = () => [...this.root.querySelectorAll("[data-scroll]")];
    const left = texts().filter((text) => text.scrollHeight - text.scrollTop - text.clientHeight >= FOLLOWED_WITHIN_PX);
    change();
    const followed = texts().filter((text) => !left.includes(text) && text.scrollHeight > text.clientHeight);
    for (const text of followed) text.scrollTop = text.scrollHeight;
    for (const text of followed) text.classList.add("mg-scrolled");
  }

  // A card's head follows the version that is chosen.
  fitCards() {
    for (const chosen of this.root.querySelectorAll('.mg-card [data-view][aria-pressed="true"]')) {
      const [card, version] = [chosen.closest(".mg-card"), chosen.dataset.view.replace("changes-", "")];
      for (const head of card.querySelectorAll("[data-sums-up]")) head.hidden = head.dataset.sumsUp !== version;
    }
    this.markOverflow();
  }

  markOverflow() {
    const cards = [...this.root.querySelectorAll(".mg-card")];
    const overflowing = cards.filter((card) => {
      const text = card.querySelector("[data-shows]:not([hidden])");
      return text && text.scrollHeight > text.clientHeight + 12;
    });
    const clipped = cards.filter((card) => [...card.querySelectorAll("footer p, .mg-position p")].some((words) => words.scrollHeight > words.clientHeight + 4));
    for (const card of cards) {
      card.classList.toggle("mg-overflows", overflowing.includes(card));
      card.classList.toggle("mg-clipped", clipped.includes(card));
    }
  }

  // The page grows with every line of text, which is no reason to draw the charts again.
  resized() {
    if (this.root.clientWidth === this.width) return;
    this.width = this.root.clientWidth;
    for (const name of Object.keys(this.charts)) this.drawSoon(name);
    this.markOverflow();
  }

  // After the text has been painted, and once however many versions arrive meanwhile.
  drawSoon(name) {
    if (!this.due.size) requestAnimationFrame(() => setTimeout(() => this.drawDue()));
    this.due.add(name);
  }

  drawDue() {
    const names = [...this.due];
    this.due.clear();
    for (const name of names) this.draw(name);
  }

  draw(name) {
    const plot = this.root.querySelector(`[data-plot="${name}"]`);
    if (!plot || plot.hidden || plot.closest("details:not([open])") || !this.charts[name]) return;
    drawChart(plot, this.charts[name]);
  }

  click(button) {
    if (!button) return;
    const { chart, view, expand, menu, opens, do: action } = button.dataset;
    if (action === "colours") {
      this.root.classList.toggle("mg-coloured");
    } else if (action) {
      this.transport?.act(action, button);
    } else if (opens) {
      toggleQuote(button);
    } else if (chart) {
      this.showChart(button.closest(".mg-chart"), chart);
    } else if (view) {
      this.showVersion(button.closest("[data-part]"), view);
      this.fitCards();
    } else if (menu !== undefined) {
      this.toggleMenu(button);
    } else if (expand !== undefined) {
      this.toggleExpanded();
    }
  }

  showChart(panel, chart) {
    for (const tab of panel.querySelectorAll('[role="tab"]')) tab.ariaSelected = tab.dataset.chart === chart;
    for (const plot of panel.querySelectorAll("[data-plot]")) {
      plot.hidden = !plot.dataset.plot.startsWith(chart);
      this.draw(plot.dataset.plot);
    }
  }

  showVersion(slot, view) {
    for (const button of slot.querySelectorAll("[data-view]")) button.setAttribute("aria-pressed", button.dataset.view === view);
    for (const text of slot.querySelectorAll("[data-shows]")) text.hidden = text.dataset.shows !== view;
  }

  // Closing it brings the latest version back, since nothing would say that an earlier one is shown.
  toggleMenu(button) {
    const card = button.closest(".mg-card");
    button.ariaExpanded = card.classList.toggle("mg-open");
    const latest = [...card.querySelectorAll("[data-view]")].findLast((each) => /^\d+$/.test(each.dataset.view));
    if (latest && !card.classList.contains("mg-open")) this.showVersion(latest.closest("[data-part]"), latest.dataset.view);
    this.fitCards();
  }

  toggleExpanded() {
    const expanded = this.root.classList.toggle("mg-expanded");
    for (const button of this.root.querySelectorAll("[data-expand]")) button.textContent = expanded ? "Show less" : "Show all";
    this.markOverflow();
  }
}
