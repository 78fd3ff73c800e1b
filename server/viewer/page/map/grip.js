// Dragging and pinching, with any number of pointers. Each movement is given as a step from the one
// before, so the map may be zoomed or resized in the middle of a drag, and fingers may come and go.
// Leaflet's own handlers measure from where a gesture began, and allow neither.
import { MIDDLE } from "../camera.js";
import { windowSize } from "../view.js";

/** @import { Offset } from "../camera.js" */

/** A press that strays less than this many pixels is a click. */
const SLIP_PIXELS = { mouse: 3, other: 8 };
/** A fling has the speed of the drag's last moments. */
const FLING_WINDOW_MS = 80;
/** In this time a fling loses all but 1/e of its speed. */
const FLING_DECAY_MS = 160;
/** In pixels a millisecond. */
const LEAST_SPEED = 0.05;

/** @param {MouseEvent} event */
export function offsetOfEvent({ clientX, clientY }) {
  const { width, height } = windowSize();
  return { x: clientX - width / 2, y: clientY - height / 2 };
}

/**
 * @param {Offset} a
 * @param {Offset} b
 */
function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

export class Grip {
  /** Whether the latest press moved the map, and so was no click. */
  dragged = false;

  /** @type {Map<number, Offset>} Where each pointer last had hold of the map. */
  #pointers = new Map();
  /** @type {(Offset & {time: number})[]} A lone pointer's last moments. */
  #trail = [];
  #flingFrame = 0;
  #onMove;
  #onRelease;

  /**
   * @param {HTMLElement} element
   * @param {(from: Offset, to: Offset, levels: number) => void} onMove what was at `from` is to be
   *   at `to`, and larger by so many levels of zoom
   * @param {() => void} onRelease the last pointer has left, and any fling has ended
   */
  constructor(element, onMove, onRelease) {
    this.#onMove = onMove;
    this.#onRelease = onRelease;
    element.onpointerdown = (event) => {
      if (!this.held) this.dragged = false;
      // With Shift, Leaflet draws a box to zoom into.
      if (event.button !== 0 || event.shiftKey) return;
      this.stopFling();
      element.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, offsetOfEvent(event));
      this.#trail = [];
    };
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = element.onpointercancel = (event) => this.#lift(event);
  }

  get held() {
    return this.#pointers.size > 0;
  }

  /** The middle of the pointers, or of the window if there are none. */
  get centre() {
    const points = [...this.#pointers.values()];
    /** @param {"x" | "y"} axis */
    const mean = (axis) => points.reduce((sum, point) => sum + point[axis] / points.length, 0);
    return { x: mean("x"), y: mean("y") };
  }

  stopFling() {
    if (!this.#flingFrame) return;
    cancelAnimationFrame(this.#flingFrame);
    this.#flingFrame = 0;
    this.#onRelease();
  }

  #spread() {
    const { centre } = this;
    return [...this.#pointers.values()].reduce((sum, point) => sum + distance(point, centre), 0);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [last, next] = [this.#pointers.get(event.pointerId), offsetOfEvent(event)];
    const slip = SLIP_PIXELS[event.pointerType === "mouse" ? "mouse" : "other"];
    if (!last || (!this.dragged && distance(last, next) < slip)) return;
    this.dragged = true;
    const [from, spread] = [this.centre, this.#spread()];
    this.#pointers.set(event.pointerId, next);
    const levels = Math.log2(this.#spread() / spread);
    this.#onMove(from, this.centre, Number.isFinite(levels) ? levels : 0);
    this.#trail = [...this.#trailAt(event.timeStamp), { ...next, time: event.timeStamp }];
  }

  /** @param {number} now */
  #trailAt(now) {
    return this.#trail.filter(({ time }) => now - time < FLING_WINDOW_MS);
  }

  /** @param {PointerEvent} event */
  #lift({ pointerId, timeStamp }) {
    if (!this.#pointers.delete(pointerId)) return;
    const trail = this.#trailAt(timeStamp);
    this.#trail = [];
    if (this.held) return;
    const [first, last] = [trail[0], trail[trail.length - 1]];
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (calm || trail.length < 2 || timeStamp === first.time) return this.#onRelease();
    const ms = timeStamp - first.time;
    this.#fling({ x: (last.x - first.x) / ms, y: (last.y - first.y) / ms });
  }

  /** @param {Offset} speed */
  #fling(speed) {
    const began = performance.now();
    this.#flingFrame = requestAnimationFrame(() => {
      const left = Math.exp((began - performance.now()) / FLING_DECAY_MS);
      const ms = FLING_DECAY_MS * (1 - left);
      // Whole pixels keep a tile's pixels on the screen's.
      this.#onMove(MIDDLE, { x: Math.round(speed.x * ms), y: Math.round(speed.y * ms) }, 0);
      const next = { x: speed.x * left, y: speed.y * left };
      if (distance(next, MIDDLE) < LEAST_SPEED) this.stopFling();
      else this.#fling(next);
    });
  }
}
