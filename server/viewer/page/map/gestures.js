// Turns gestures into changes of the camera. Leaflet reads wheels, clicks, double clicks and boxes.
// Its coordinates are doubles, so it only ever measures one step, from its origin at zoom 0.
import { MAX_ZOOM, MIDDLE, MIN_ZOOM, carry } from "../camera.js";
import { onViewChange, setView, view } from "../view.js";
import { keepInSquare } from "./grid.js";
import { Grip } from "./grip.js";

/** @import { Camera, Offset } from "../camera.js" */

/** A click counts once it is this late to become a double click. */
const DOUBLE_CLICK_MS = 280;

export class Gestures {
  #map;
  #grip;
  #onStep;
  #resetting = false;
  /** Whether the view has changed under a pointer that has yet to let go. */
  #unreleased = false;

  /**
   * @param {HTMLElement} element
   * @param {(from: Camera) => void} onStep hears of each movement that came as one step
   */
  constructor(element, onStep) {
    this.#onStep = onStep;
    this.#grip = new Grip(
      element,
      (from, to, levels) => this.#carry(from, to, levels, true),
      () => this.#release(),
    );
    this.#map = L.map(element, {
      crs: L.CRS.Simple,
      zoomSnap: 0,
      zoomAnimation: false,
      wheelDebounceTime: 16,
      wheelPxPerZoomLevel: 70,
      dragging: false,
      touchZoom: false,
      tapHold: false,
      keyboard: false,
      trackResize: false,
      zoomControl: false,
      attributionControl: false,
    });
    this.#reset();
    this.#map.on("moveend", () => this.#follow());
    addEventListener("resize", () => this.#reset());
    onViewChange((cause, before) => {
      if (cause === "choice" || cause === "history") {
        this.#unreleased = false;
        this.#grip.stopFling();
      }
      if (before.camera.zoom !== view.camera.zoom) this.#limitZoom();
    });
  }

  /** @param {Offset} offset */
  pan(offset) {
    this.#step(offset, MIDDLE, 0);
  }

  /** @param {number} levels */
  zoom(levels) {
    this.#step(this.#grip.centre, this.#grip.centre, levels);
  }

  /** @param {(offset: Offset) => void} listener */
  onClick(listener) {
    let timer = 0;
    this.#map.on("dblclick", () => clearTimeout(timer));
    onViewChange(() => clearTimeout(timer));
    this.#map.on("click", ({ containerPoint }) => {
      const offset = containerPoint.subtract(this.#map.getSize().divideBy(2));
      clearTimeout(timer);
      if (!this.#grip.dragged) timer = setTimeout(() => listener(offset), DOUBLE_CLICK_MS);
    });
  }

  /**
   * @param {Offset} from
   * @param {Offset} to
   * @param {number} levels
   * @param {boolean} held
   */
  #carry(from, to, levels, held) {
    this.#unreleased = held;
    const camera = keepInSquare(carry(view.camera, from, to, levels));
    setView({ camera }, held ? "hold" : "gesture");
  }

  #release() {
    if (this.#unreleased) setView({}, "gesture");
    this.#unreleased = false;
  }

  /**
   * @param {Offset} from
   * @param {Offset} to
   * @param {number} levels
   */
  #step(from, to, levels) {
    this.#grip.stopFling();
    const { camera } = view;
    this.#carry(from, to, levels, this.#grip.held);
    this.#onStep(camera);
  }

  #follow() {
    if (this.#resetting) return;
    const { lng, lat } = this.#map.getCenter();
    const levels = this.#map.getZoom();
    this.#reset();
    if (levels) this.#step({ x: lng, y: -lat }, MIDDLE, levels);
  }

  #limitZoom() {
    const { zoom } = view.camera;
    Object.assign(this.#map.options, { minZoom: MIN_ZOOM - zoom, maxZoom: MAX_ZOOM - zoom });
  }

  #reset() {
    this.#resetting = true;
    this.#limitZoom();
    this.#map.invalidateSize({ pan: false });
    // Without `reset`, Leaflet would pan there by whole pixels and keep the remainder.
    this.#map.setView([0, 0], 0, /** @type {L.ZoomPanOptions} */ ({ reset: true }));
    this.#resetting = false;
  }
}
