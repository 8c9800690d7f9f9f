// The engine's SVG, with a path, findings and a selection on it. It knows nothing of the page around it.

import { Camera } from "./camera.js";
import { fill, find, html, iconButton, svg } from "./dom.js";

/** @import { Finding, Footprint } from "./types.js" */

/**
 * @typedef {object} Handlers
 * @property {(vertex: number) => void} [onVertex] A click or Enter.
 * @property {(vertex: number) => void} [onOpen] A double click or Space.
 * @property {(edge: number) => void} [onLabel]
 */

const PAN_STEP = 60;
const ZOOM_STEP = 1.25;

export class Diagram {
  #root;
  #stage = html("div", { className: "stage" });
  #sight = svg("rect", { class: "sight" });
  #map = svg("svg", { class: "map", "aria-hidden": "true" });
  #camera;
  #source = "";
  /** @type {Map<number, SVGGElement>} */
  #vertices = new Map();
  /** @type {SVGGElement[]} */
  #edges = [];

  /**
   * @param {HTMLElement} root
   * @param {Handlers} handlers
   */
  constructor(root, handlers) {
    const ariaLabel = "Diagram. Arrows pan, + and - zoom, 0 fits, Tab goes to the nodes";
    const viewport = html("div", { className: "viewport", tabIndex: 0, role: "group", ariaLabel }, this.#stage);
    const camera = new Camera(viewport, () => this.#moved());
    const controls = [
      iconButton("Zoom out (-)", "M3.5 8h9", () => camera.zoom(1 / ZOOM_STEP)),
      iconButton("Fit (0)", "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10", () => camera.fit()),
      iconButton("Zoom in (+)", "M3.5 8h9M8 3.5v9", () => camera.zoom(ZOOM_STEP)),
    ];
    this.#root = root;
    this.#camera = camera;
    root.classList.add("diagram");
    fill(root, viewport, this.#map, html("div", { className: "zoom" }, ...controls));
    viewport.addEventListener("click", (event) => {
      withPart(event, "vertex", handlers.onVertex);
      withPart(event, "edge", handlers.onLabel);
    });
    viewport.addEventListener("dblclick", (event) => withPart(event, "vertex", handlers.onOpen));
    viewport.addEventListener("keydown", (event) => this.#key(event, handlers));
    viewport.addEventListener("focusin", (event) => {
      if (viewport.querySelector(":focus-visible")) withPart(event, "vertex", (vertex) => this.bringIntoSight(vertex));
    });
    for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
      this.#map.addEventListener(type, (event) => this.#steer(event));
    }
  }

  /** @param {string} source The engine has escaped all that comes from a file. */
  draw(source) {
    if (source === this.#source) return;
    this.#source = source;
    const picture = find("svg", SVGSVGElement, new DOMParser().parseFromString(source, "image/svg+xml"));
    const parts = [...picture.querySelectorAll("g")];
    this.#edges = parts.filter((part) => part.dataset.edge);
    this.#vertices = new Map(parts.flatMap((it) => (it.dataset.vertex ? [[Number(it.dataset.vertex), it]] : [])));
    for (const [id, vertex] of this.#vertices) {
      if (vertex.querySelector(".name")) Object.assign(vertex, { id: `vertex-${id}`, tabIndex: 0, role: "button" });
    }
    fill(this.#stage, picture);
    const { width, height } = picture.viewBox.baseVal;
    const specks = [...this.#vertices.keys()].map((id) => svg("rect", { ...this.#box(id), rx: 12, "data-speck": id }));
    this.#map.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#map.style.aspectRatio = `${width} / ${height}`;
    fill(this.#map, ...specks, this.#sight);
    const start = this.#box(0);
    this.#camera.frame({ width, height, entry: start.x + start.width / 2 });
  }

  /**
   * Marks the path of a run. What comes after the step `current` is marked faintly.
   * @param {Footprint[]} steps
   * @param {number} [current]
   */
  trace(steps, current = steps.length) {
    const [past, all] = [reach(steps.slice(0, current + 1)), reach(steps)];
    const leaving = new Set(steps[current]?.edges);
    /** @type {(part: Element, kind: "vertices" | "edges", id: number) => void} */
    const mark = (part, kind, id) => {
      part.classList.toggle("taken", past[kind].has(id));
      part.classList.toggle("ahead", all[kind].has(id) && !past[kind].has(id));
    };
    for (const part of this.#edges) {
      const id = Number(part.dataset.edge);
      mark(part, "edges", id);
      part.classList.toggle("current", leaving.has(id));
      if (!all.edges.has(id)) continue;
      // A start, an end or a fork is no step, and is reached with its edges.
      for (const end of [Number(part.dataset.from), Number(part.dataset.to)]) {
        if (this.#vertices.get(end)?.id) continue;
        all.vertices.add(end);
        if (past.edges.has(id)) past.vertices.add(end);
      }
    }
    for (const [id, part] of this.#vertices) mark(part, "vertices", id);
    for (const speck of this.#map.querySelectorAll("rect")) mark(speck, "vertices", Number(speck.dataset.speck));
    // Where edges share a lane, the marked one lies on top.
    for (const line of ["ahead", "taken"].flatMap((it) => [...this.#stage.querySelectorAll(`.edge.${it}`)])) {
      line.parentNode?.append(line);
    }
  }

  /** @param {Finding[]} findings */
  flag(findings) {
    for (const badge of this.#stage.querySelectorAll(".badge")) badge.remove();
    for (const [id, own] of Map.groupBy(findings, (finding) => finding.vertex ?? -1)) {
      const vertex = this.#vertices.get(id);
      const severity = ["error", "warning", "hint"].find((level) => own.some((it) => it.severity === level));
      vertex?.append(
        svg(
          "g",
          { class: `badge ${severity}`, transform: `translate(${this.#box(id).width - 3} 3)` },
          svg("title", {}, own.map((finding) => finding.message).join("\n")),
          svg("circle", { r: 9 }),
          svg("text", { y: 3.5 }, own.length > 9 ? "9+" : String(own.length)),
        ),
      );
    }
  }

  /**
   * @param {number | null} vertex
   * @param {number | null} [edge]
   */
  highlight(vertex, edge = null) {
    for (const [id, part] of this.#vertices) part.classList.toggle("selected", id === vertex);
    for (const part of this.#edges) part.classList.toggle("selected", Number(part.dataset.edge) === edge);
  }

  /** @param {number} vertex */
  bringIntoSight(vertex) {
    const box = this.#box(vertex);
    this.#camera.include({ ...box, height: Math.min(box.height, 48) });
  }

  /** @param {number} id */
  #box(id) {
    const vertex = this.#vertices.get(id);
    const [rect, shift] = [vertex?.querySelector("rect"), vertex?.transform.baseVal[0]?.matrix];
    const origin = vertex?.ownerSVGElement?.viewBox.baseVal;
    if (!rect || !shift || !origin) return { x: 0, y: 0, width: 0, height: 0 };
    const [width, height] = [rect.width.baseVal.value, rect.height.baseVal.value];
    return { x: shift.e - origin.x, y: shift.f - origin.y, width, height };
  }

  #moved() {
    const { x, y, scale, sight } = this.#camera;
    const { width, height } = this.#map.viewBox.baseVal;
    this.#stage.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    for (const [name, value] of Object.entries(sight)) this.#sight.setAttribute(name, String(value));
    this.#root.classList.toggle("large", width > sight.width * 1.3 || height > sight.height * 1.3);
  }

  /** @param {PointerEvent} event */
  #steer(event) {
    if (event.buttons !== 1) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#map.getScreenCTM()?.inverse());
    this.#camera.centre(x, y);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Handlers} handlers
   */
  #key(event, handlers) {
    const camera = this.#camera;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => camera.pan(PAN_STEP, 0),
      ArrowRight: () => camera.pan(-PAN_STEP, 0),
      ArrowUp: () => camera.pan(0, PAN_STEP),
      ArrowDown: () => camera.pan(0, -PAN_STEP),
      "+": () => camera.zoom(ZOOM_STEP),
      "=": () => camera.zoom(ZOOM_STEP),
      "-": () => camera.zoom(1 / ZOOM_STEP),
      0: () => camera.fit(),
      Enter: () => withPart(event, "vertex", handlers.onVertex),
      " ": () => withPart(event, "vertex", handlers.onOpen),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

/** @param {Footprint[]} steps */
function reach(steps) {
  return {
    vertices: new Set(steps.flatMap((step) => step.vertex ?? [])),
    edges: new Set(steps.flatMap((step) => step.edges)),
  };
}

/**
 * Calls `handler` with the vertex or edge that an event happened on, if there is one.
 * @param {Event} event
 * @param {"vertex" | "edge"} kind
 * @param {(id: number) => void} [handler]
 */
function withPart({ target }, kind, handler) {
  const id = target instanceof Element && target.closest(`[data-${kind}]`)?.getAttribute(`data-${kind}`);
  if (id) handler?.(Number(id));
}
