// Pan and zoom.

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

const SMALLEST = 0.02;
const LARGEST = 3;
/** Below this scale names cannot be read, so a large graph opens on its top and not as a whole. */
const LEGIBLE = 0.7;
const DRAG_THRESHOLD = 4;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** Until the author moves it, the camera frames the picture again whenever a size changes. */
  isAutomatic = true;
  #content = { width: 1, height: 1, entry: 0 };
  #viewport;
  #onMove;

  /**
   * @param {HTMLElement} viewport
   * @param {() => void} onMove
   */
  constructor(viewport, onMove) {
    this.#viewport = viewport;
    this.#onMove = onMove;
    viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => this.#drag(event));
    new ResizeObserver(() => this.frame(this.#content)).observe(viewport);
  }

  /** The part of the picture that is in sight. */
  get sight() {
    const { clientWidth, clientHeight } = this.#viewport;
    const { x, y, scale } = this;
    return { x: -x / scale, y: -y / scale, width: clientWidth / scale, height: clientHeight / scale };
  }

  /** @param {{ width: number, height: number, entry: number }} content Its size, and the x of its start. */
  frame(content) {
    this.#content = content;
    if (!this.isAutomatic) return this.#onMove();
    const { clientWidth } = this.#viewport;
    if (this.#wholeScale >= LEGIBLE) return this.#showWhole();
    const scale = Math.min(0.9, Math.max(LEGIBLE, clientWidth / content.width));
    const centre = content.width * scale <= clientWidth + 1 ? content.width / 2 : content.entry;
    this.#set(clientWidth / 2 - centre * scale, 0, scale);
  }

  fit() {
    this.isAutomatic = this.#wholeScale >= LEGIBLE;
    this.#showWhole();
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    this.isAutomatic = false;
    this.#set(this.x + dx, this.y + dy, this.scale);
  }

  /**
   * Zooms about a point of the viewport.
   * @param {number} factor
   */
  zoom(factor, x = this.#viewport.clientWidth / 2, y = this.#viewport.clientHeight / 2) {
    const ratio = Math.min(LARGEST, Math.max(SMALLEST, this.scale * factor)) / this.scale;
    this.isAutomatic = false;
    this.#set(x - (x - this.x) * ratio, y - (y - this.y) * ratio, this.scale * ratio);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  centre(x, y) {
    const { sight, scale } = this;
    this.pan((sight.x + sight.width / 2 - x) * scale, (sight.y + sight.height / 2 - y) * scale);
  }

  /**
   * Moves only if `box` is out of sight.
   * @param {Box} box
   */
  include({ x, y, width, height }) {
    const { sight } = this;
    const isAcross = x >= sight.x && x + width <= sight.x + sight.width;
    const isDown = y >= sight.y && y + height <= sight.y + sight.height;
    if (isAcross && isDown) return;
    this.centre(isAcross ? sight.x + sight.width / 2 : x + width / 2, isDown ? sight.y + sight.height / 2 : y);
  }

  get #wholeScale() {
    const { width, height } = this.#content;
    return Math.min(1.15, this.#viewport.clientWidth / width, this.#viewport.clientHeight / height);
  }

  #showWhole() {
    const { clientWidth, clientHeight } = this.#viewport;
    const scale = Math.max(this.#wholeScale, Number.EPSILON);
    const { width, height } = this.#content;
    this.#set((clientWidth - width * scale) / 2, (clientHeight - height * scale) / 2, scale);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   */
  #set(x, y, scale) {
    Object.assign(this, { x: Math.round(x), y: Math.round(y), scale });
    this.#onMove();
  }

  /** @param {WheelEvent} event A pinch on a touchpad comes with `ctrlKey`. */
  #wheel(event) {
    event.preventDefault();
    if (!event.ctrlKey && !event.metaKey) return this.pan(-event.deltaX, -event.deltaY);
    const { left, top } = this.#viewport.getBoundingClientRect();
    const amount = Math.max(-25, Math.min(25, -event.deltaY));
    this.zoom(Math.exp(amount / 100), event.clientX - left, event.clientY - top);
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    if (down.button !== 0) return;
    const done = new AbortController();
    const { signal } = done;
    let last = down;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (event.pointerId !== down.pointerId || (last === down && Math.hypot(dx, dy) < DRAG_THRESHOLD)) return;
      // With the pointer captured, letting go is no click on what lies under it.
      this.#viewport.setPointerCapture(down.pointerId);
      this.pan(dx, dy);
      last = event;
    };
    addEventListener("pointermove", move, { signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => done.abort(), { signal });
  }
}
