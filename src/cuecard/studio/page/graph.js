// The drawing, with a turn's path lit.
import { fill, h, iconButton } from "./dom.js";
import { Viewport } from "./viewport.js";

// The server draws it, and escapes the author's words. No caller's words are in it.
const trusted = globalThis.trustedTypes?.createPolicy("drawing", { createHTML: (svg) => svg });

export class GraphView {
  #viewport = new Viewport("The graph. The arrow keys move it, and plus and minus zoom.");
  #trail = h("ol.trail", { "aria-label": "Path" });
  #svg = null;
  #turn = { visited: [], taken: [], path: [] };

  constructor() {
    const tools = h("div.zoom", {},
      iconButton("Zoom in", "M12 6v12M6 12h12", () => this.#viewport.zoom(1.25)),
      iconButton("Zoom out", "M6 12h12", () => this.#viewport.zoom(0.8)),
      iconButton("Show the whole graph", "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5", () => this.#viewport.showAll()),
    );
    this.element = h("section.pane.graph", { "aria-label": "Graph" }, this.#viewport.element, this.#trail, tools);
  }

  draw(source) {
    this.#svg = new DOMParser().parseFromString(trusted?.createHTML(source) ?? source, "image/svg+xml").documentElement;
    this.#viewport.hold(this.#svg);
    this.light(this.#turn);
  }

  light(turn) {
    const { path, active } = (this.#turn = turn);
    fill(this.#trail, path.slice(-4).map((name) => h("li", {}, name)));
    if (!this.#svg) return;
    const visited = new Set(turn.visited);
    const taken = new Set(turn.taken.map((ends) => ends.join("\n")));
    for (const edge of this.#svg.querySelectorAll("[data-from]")) {
      edge.classList.toggle("lit", taken.has(`${edge.dataset.from}\n${edge.dataset.to}`));
    }
    const nodes = new Map([...this.#svg.querySelectorAll("[data-node]")].map((node) => [node.dataset.node, node]));
    for (const [name, node] of nodes) {
      node.classList.toggle("lit", visited.has(name));
      node.classList.toggle("current", active && name === path.at(-1));
    }
    this.#viewport.follow(path.map((name) => nodes.get(name)).filter(Boolean));
  }
}
