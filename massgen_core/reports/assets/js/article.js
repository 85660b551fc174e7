// An exported page: unpacks Plotly and the data that it carries, draws the charts, and plays the replay.

import { drawCharts, themeOf } from "../../../render/html/assets/js/charts.js";
import { patched } from "../../../render/html/assets/js/patches.js";
import { Transport } from "../../../render/html/assets/js/replay.js";
import { Stage } from "../../../render/html/assets/js/stage.js";

function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// Each frame comes as its changes from the one before.
function wholeFrames(frames) {
  let parts = {};
  return frames.map((changes) => (parts = patched(parts, [0, changes])));
}

class Article {
  async open() {
    Object.assign(this, JSON.parse(await unpack("data")));
    if (this.replay) this.setUpReplay(document.querySelector(".mg-demo .mg-run"));
    // A single file carries Plotly. The pages of a site share it, and have loaded it by now.
    if (!window.Plotly) document.head.append(Object.assign(document.createElement("script"), { textContent: await unpack("plotly") }));
    await Promise.allSettled([...document.fonts].map((face) => face.load())); // Plotly measures its labels once
    await this.draw();
    addEventListener("resize", () => this.draw());
    for (const query of ["(prefers-color-scheme: dark)", "print"]) matchMedia(query).onchange = () => this.draw();
    document.body.dataset.ready = "";
  }

  draw() {
    if (matchMedia("print").matches) document.querySelectorAll(".mg-article > details").forEach((each) => (each.open = true));
    return drawCharts(document.body, this.charts[themeOf(document.body)]);
  }

  setUpReplay(root) {
    const frames = wholeFrames(this.replay.frames);
    this.stage = new Stage(root);
    const show = () => this.stage.update(frames[(this.stage.transport.at ?? frames.length) - 1]);
    this.stage.transport = new Transport(root, show, { embedded: true });
    this.stage.transport.setPace(this.replay.pace);
    this.stage.transport.open("replay", () => this.stage.transport.go(null));
  }

  // The two below pose the page for the pictures that go with the Markdown.
  film(moment) {
    document.body.classList.add("mg-filmed");
    this.stage.transport.go(moment);
  }

  spreadCharts(width) {
    document.body.classList.add("mg-filmed");
    document.querySelectorAll("[data-plot]").forEach((plot) => (plot.style.width = `${width}px`));
    return this.draw();
  }
}

window.article = new Article();
window.article.open();
