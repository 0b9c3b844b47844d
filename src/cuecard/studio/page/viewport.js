// A window on a drawing, which moves and zooms by pointer, wheel or keys.
import { fill, h } from "./dom.js";

const MARGIN = 32; // px
const LEGIBLE = 0.62; // the least scale at which a path is shown
const STEP = 80;

export class Viewport {
  #svg = null;
  #targets = [];
  #x = 0; #y = 0; #scale = 1;
  #pointers = new Map();

  constructor(label) {
    this.element = h("div.viewport", { tabindex: 0, role: "group", "aria-label": label,
      onkeydown: (event) => this.#key(event),
      onwheel: (event) => this.#wheel(event),
      onpointerdown: (event) => {
        this.#pointers.set(event.pointerId, event);
        this.element.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => this.#drag(event),
      onlostpointercapture: (event) => this.#pointers.delete(event.pointerId),
    });
    new ResizeObserver(() => this.#frame(false)).observe(this.element);
  }

  hold(svg) {
    [this.#svg, this.#targets] = [svg, []];
    fill(this.element, svg);
    this.#frame(false);
  }

  // It moves only when the path does, so a view that was chosen by hand stays meanwhile.
  follow(nodes) {
    if (nodes.length === this.#targets.length && nodes.at(-1) === this.#targets.at(-1)) return;
    this.#targets = nodes;
    this.#frame(true);
  }

  showAll(glide = true) {
    const box = this.#svg.viewBox.baseVal;
    this.#centre(box, this.#fit(box), glide);
  }

  zoom(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const least = Math.min(this.#fit(this.#svg.viewBox.baseVal), 0.5);
    const by = Math.min(Math.max(this.#scale * factor, least), 2.5) / this.#scale;
    this.#place(x - (x - this.#x) * by, y - (y - this.#y) * by, this.#scale * by);
  }

  // The whole drawing if it can be read, or else as much of the end of the path as can.
  #frame(glide) {
    if (!this.#svg || !this.element.clientWidth) return;
    if (!this.#targets.length || this.#fit(this.#svg.viewBox.baseVal) >= LEGIBLE) return this.showAll(glide);
    let box = boxOf(this.#targets.at(-1));
    for (const node of this.#targets.toReversed()) {
      const wider = around(box, boxOf(node));
      if (this.#fit(wider) < LEGIBLE) break;
      box = wider;
    }
    this.#centre(box, Math.min(this.#fit(box), 0.9), glide);
  }

  #fit({ width, height }) {
    const { clientWidth, clientHeight } = this.element;
    return Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height, 1.15);
  }

  #centre({ x, y, width, height }, scale, glide) {
    const { clientWidth, clientHeight } = this.element;
    const whole = this.#svg.viewBox.baseVal;
    this.#place(
      offset(clientWidth, (x + width / 2) * scale, whole.width * scale),
      offset(clientHeight, (y + height / 2) * scale, whole.height * scale),
      scale, glide,
    );
  }

  #place(x, y, scale = this.#scale, glide = false) {
    [this.#x, this.#y, this.#scale] = [x, y, scale];
    this.#svg.classList.toggle("gliding", glide);
    this.#svg.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  #key(event) {
    const move = (x, y) => () => this.#place(this.#x + x, this.#y + y);
    const action = {
      ArrowLeft: move(STEP, 0), ArrowRight: move(-STEP, 0), ArrowUp: move(0, STEP), ArrowDown: move(0, -STEP),
      "+": () => this.zoom(1.25), "=": () => this.zoom(1.25), "-": () => this.zoom(0.8), 0: () => this.showAll(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #wheel(event) {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) this.#zoomAt(Math.exp(-Math.min(Math.max(event.deltaY, -25), 25) / 100), event);
    else this.#place(this.#x - event.deltaX, this.#y - event.deltaY);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((one) => one !== event);
    const reach = (from) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
    if (other) this.#zoomAt(reach(event) / reach(last), other);
    else this.#place(this.#x + event.x - last.x, this.#y + event.y - last.y);
  }

  #zoomAt(factor, { x, y }) {
    const { left, top } = this.element.getBoundingClientRect();
    this.zoom(factor, x - left, y - top);
  }
}

// Puts `middle` in the middle of the room, but not so as to show emptiness beyond an edge of the drawing.
function offset(room, middle, length) {
  if (length <= room - 2 * MARGIN) return (room - length) / 2;
  return Math.min(Math.max(room / 2 - middle, room - length - MARGIN), MARGIN);
}

function boxOf(node) {
  const [{ width, height }, { e, f }] = [node.getBBox(), node.transform.baseVal.getItem(0).matrix];
  return { x: e, y: f, width, height };
}

function around(a, b) {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  return { x, y, width: Math.max(a.x + a.width, b.x + b.width) - x, height: Math.max(a.y + a.height, b.y + b.height) - y };
}
