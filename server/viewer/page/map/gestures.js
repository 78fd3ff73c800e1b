// Leaflet turns drags, wheels, pinches and double clicks into movements. Its coordinates are doubles,
// so they only ever measure from an anchor: a camera, which is moved up after every zoom.
import { MAX_ZOOM, MIN_ZOOM, pointAt, usableZoom } from "../camera.js";
import { onViewChange, setView, view } from "../view.js";
import { keepInSquare } from "./grid.js";

/** @import { Camera, Offset } from "../camera.js" */

/** A click counts once it is this late to become a double click. */
const DOUBLE_CLICK_MS = 280;

export class Gestures {
  #map;
  /** The camera that Leaflet's origin and zoom 0 stand for. */
  #anchor = view.camera;
  #anchoring = false;
  #onStep;

  /**
   * @param {HTMLElement} element
   * @param {(from: Camera) => void} onStep hears of each zoom that came as one step
   */
  constructor(element, onStep) {
    this.#onStep = onStep;
    this.#map = L.map(element, {
      crs: L.CRS.Simple,
      zoomSnap: 0,
      zoomAnimation: false,
      bounceAtZoomLimits: false,
      wheelDebounceTime: 16,
      wheelPxPerZoomLevel: 70,
      keyboard: false,
      trackResize: false,
      zoomControl: false,
      attributionControl: false,
    });
    this.#reanchor();
    this.#map.on("move", (event) => this.#follow("pinch" in event));
    this.#map.on("moveend", () => {
      const { camera } = view;
      const kept = keepInSquare(camera);
      if (kept.centre.re !== camera.centre.re || kept.centre.im !== camera.centre.im)
        setView({ camera: kept }, "gesture");
      if (view.camera !== camera || this.#map.getZoom() !== 0) this.#reanchor();
    });
    addEventListener("resize", () => this.#reanchor());
    onViewChange((cause, before) => {
      if (cause !== "gesture" && before.camera !== view.camera) this.#reanchor();
    });
  }

  /** @param {Offset} offset */
  pan({ x, y }) {
    this.#step({ ...view.camera, centre: pointAt(view.camera, { x, y }) });
  }

  /** @param {number} levels */
  zoom(levels) {
    this.#step({ ...view.camera, zoom: usableZoom(view.camera.zoom + levels) });
  }

  /** @param {(offset: Offset) => void} listener */
  onClick(listener) {
    let timer = 0;
    this.#map.on("dblclick movestart", () => clearTimeout(timer));
    this.#map.on("click", ({ containerPoint }) => {
      const offset = containerPoint.subtract(this.#map.getSize().divideBy(2));
      clearTimeout(timer);
      timer = setTimeout(() => listener(offset), DOUBLE_CLICK_MS);
    });
  }

  /** @param {Camera} camera */
  #step(camera) {
    const from = view.camera;
    setView({ camera: keepInSquare(camera) }, "gesture");
    this.#onStep(from);
    this.#reanchor();
  }

  #reanchor() {
    if (this.#anchoring) return;
    this.#anchoring = true;
    this.#anchor = view.camera;
    const { zoom } = this.#anchor;
    Object.assign(this.#map.options, { minZoom: MIN_ZOOM - zoom, maxZoom: MAX_ZOOM - zoom });
    this.#map.invalidateSize({ pan: false });
    // Without `reset`, Leaflet would pan there by whole pixels and keep the remainder.
    this.#map.setView([0, 0], 0, /** @type {L.ZoomPanOptions} */ ({ reset: true }));
    this.#anchoring = false;
  }

  /** @param {boolean} pinching */
  #follow(pinching) {
    if (this.#anchoring) return;
    const from = view.camera;
    const { lng, lat } = this.#map.getCenter();
    const levels = this.#map.getZoom();
    const zoom = usableZoom(this.#anchor.zoom + levels);
    const scale = 2 ** (zoom - this.#anchor.zoom);
    const centre = pointAt({ ...this.#anchor, zoom }, { x: lng * scale, y: -lat * scale });
    setView({ camera: { ...from, centre, zoom } }, "gesture");
    if (zoom !== from.zoom && !pinching) this.#onStep(from);
  }
}
