// The run page in the browser. The server renders every part; this puts each in its slot and draws the charts.

const views = new WeakMap();
let plotly;

function loadPlotly() {
  plotly ??= new Promise((resolve, reject) => {
    if (window.Plotly) return resolve(window.Plotly);
    const script = Object.assign(document.createElement("script"), { src: "/live/plotly.js", onerror: reject });
    script.onload = () => resolve(window.Plotly);
    document.head.append(script);
  });
  return plotly;
}

class RunView {
  constructor(root) {
    this.root = root;
    this.charts = {};
    this.html = {};
    this.stage = root.querySelector(".mg-frame");
    this.transport = new Transport(root, () => this.look());
    root.onmouseover = root.onfocusin = (event) => this.quote(event.target.closest(".mg-credited"));
    this.resizer = new ResizeObserver(() => this.redraw());
    this.resizer.observe(root);
    root.onclick = (event) => this.click(event.target.closest("button"));
  }

  follow(run, theme) {
    if (this.run === run && this.theme === theme) return;
    const another = this.run !== run;
    Object.assign(this, { run, theme });
    this.connect();
    if (another) this.transport.openFromAddress();
  }

  look() {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(this.transport.look));
  }

  quote(passage) {
    const line = this.root.querySelector(".mg-source");
    if (passage && line) line.textContent = passage.title;
  }

  connect() {
    this.disconnect();
    const query = new URLSearchParams({ id: this.run, theme: this.theme });
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/run?${query}`);
    this.socket.onopen = () => this.look();
    this.socket.onmessage = (message) => this.update(JSON.parse(message.data));
    this.socket.onclose = () => {
      this.warn("The dashboard cannot be reached, so this page may be out of date. Trying again…");
      this.retry = setTimeout(() => this.connect(), 1000);
    };
  }

  disconnect() {
    clearTimeout(this.retry);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }

  close() {
    this.disconnect();
    this.transport.destroy();
    this.resizer.disconnect();
    this.purge();
  }

  purge() {
    this.root.querySelectorAll(".js-plotly-plot").forEach((plot) => window.Plotly.purge(plot));
  }

  warn(text) {
    if (text) this.root.dataset.fault = text;
    else delete this.root.dataset.fault;
  }

  update({ frame, status, fault, scene, pace, at, ...parts }) {
    this.warn(fault);
    if (frame && frame !== this.frame) {
      this.purge();
      this.stage.innerHTML = this.frame = frame;
      this.html = {};
    }
    Object.assign(this.root.dataset, scene, at === undefined ? {} : { at: at ?? "now" });
    for (const [name, part] of Object.entries(parts)) {
      if (name.startsWith("chart-")) this.charts[name.slice(6)] = part;
      else this.fill(name, part.trim());
    }
    for (const name of Object.keys(this.charts)) if (scene || `chart-${name}` in parts) this.draw(name);
    this.markOverflow();
    if (pace) this.transport.setPace(pace);
    if (status) {
      this.root.dataset.status = status;
      this.onStatus(status);
    }
  }

  // Replaces a slot's content, keeping what the reader opened and where they scrolled to.
  fill(name, html) {
    const slot = this.root.querySelector(`[data-part="${name}"]`);
    if (!slot || this.html[name] === html) return;
    const opened = slot.querySelector("[data-keep][open]")?.dataset.keep;
    const before = slot.querySelector("[data-scroll]");
    const following = !before || before.scrollHeight - before.scrollTop - before.clientHeight < 30;
    const top = before?.scrollTop;
    slot.innerHTML = this.html[name] = html;
    if (opened) slot.querySelector(`[data-keep="${opened}"]`)?.setAttribute("open", "");
    const after = slot.querySelector("[data-scroll]");
    if (!after) return;
    after.scrollTop = following ? after.scrollHeight : top;
    after.classList.toggle("mg-scrolled", after.scrollTop > 0);
  }

  markOverflow() {
    for (const card of this.root.querySelectorAll(".mg-card")) {
      const text = card.querySelector("[data-shows]:not([hidden])");
      card.classList.toggle("mg-overflows", Boolean(text) && text.scrollHeight > text.clientHeight + 12);
    }
  }

  redraw() {
    Object.keys(this.charts).forEach((name) => this.draw(name));
    this.markOverflow();
  }

  async draw(name) {
    const plot = this.root.querySelector(`[data-plot="${name}"]`);
    if (!plot || plot.hidden || !this.charts[name]) return;
    plot.parentElement.querySelector(".mg-caption").textContent = this.charts[name].caption;
    const Plotly = await loadPlotly();
    const { figure } = this.charts[name];
    if (!figure) return Plotly.purge(plot);
    if (!plot.clientWidth) return;
    // Plotly writes a zoom into the layout it is given, so it gets a copy.
    const { data, layout } = structuredClone(figure);
    layout.width = plot.clientWidth;
    if (layout.width < 480) layout.font.size = 11;
    else if (this.root.dataset.mode === "present") {
      // It takes the room that is left above the controls.
      const room = innerHeight - plot.getBoundingClientRect().top - this.root.scrollTop - 80;
      layout.font.size = room > layout.height ? 19 : 15;
      layout.height = Math.max(layout.height * 0.8, Math.min(room, layout.height * 2));
    }
    Plotly.react(plot, data, layout, { displayModeBar: false, showTips: false });
  }

  click(button) {
    if (!button) return;
    const { signal, chart, view, expand, do: action } = button.dataset;
    if (action === "colours") {
      this.root.classList.toggle("mg-uncoloured");
    } else if (action) {
      this.transport.act(action, button);
    } else if (signal && this.socket.readyState === WebSocket.OPEN) {
      this.socket.send(signal);
      button.disabled = true;
    } else if (chart) {
      const panel = button.closest(".mg-chart");
      panel.querySelectorAll("[data-chart]").forEach((tab) => tab.setAttribute("aria-selected", tab === button));
      panel.querySelectorAll("[data-plot]").forEach((plot) => (plot.hidden = plot.dataset.plot !== chart));
      this.draw(chart);
    } else if (view) {
      const slot = button.closest("[data-part]");
      slot.querySelectorAll("[data-view]").forEach((other) => other.setAttribute("aria-pressed", other === button));
      slot.querySelectorAll("[data-shows]").forEach((text) => (text.hidden = text.dataset.shows !== view));
      this.markOverflow();
    } else if (expand !== undefined) {
      const expanded = this.root.classList.toggle("mg-expanded");
      this.root.querySelectorAll("[data-expand]").forEach((each) => (each.textContent = expanded ? "show less" : "show all"));
      this.markOverflow();
    }
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".mg-run");
  if (!views.has(root)) views.set(root, new RunView(root));
  const view = views.get(root);
  // The widgets under the run depend on its status, so Streamlit is told when that changes.
  view.onStatus = (status) => status !== data.status && setTriggerValue("status", status);
  view.follow(data.run, getComputedStyle(root).colorScheme === "dark" ? "dark" : "light");
  return () => {
    view.close();
    views.delete(root);
  };
}
