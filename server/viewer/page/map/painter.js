// Draws tiles on one canvas. Every edge falls on a whole pixel of the screen, the same one for both
// tiles that share it, so no hairline shows at any zoom.
import { offsetOf, sameOrientation } from "../camera.js";
import { contextOf } from "../dom.js";
import { view, windowSize } from "../view.js";
import { footingOn } from "./grid.js";

/** @import { Camera } from "../camera.js" */
/** @import { Sheet, Tile, Tiles } from "./tiles.js" */

/** In this time the picture covers all but 1/e of the way to a new zoom. */
const GLIDE_MS = 55;
/** A tile enlarged past this many pixels is a flat colour, and too large for a canvas to place. */
const MAX_SIDE = 2 ** 23;
const AT_REST = { scale: 1, x: 0, y: 0 };

export class Painter {
  #canvas;
  #tiles;
  #frame = 0;
  /** How the picture lags the camera: what belongs at `p` is drawn at `scale * p + (x, y)`. */
  #lag = AT_REST;
  #lagTime = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Tiles} tiles
   */
  constructor(canvas, tiles) {
    this.#canvas = canvas;
    this.#tiles = tiles;
  }

  repaint() {
    if (!this.#frame) this.#frame = requestAnimationFrame(() => this.#paint());
  }

  /**
   * Shows the camera's last step as a smooth movement.
   * @param {Camera} from
   */
  glideFrom(from) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const { scale, x, y } = this.#lag;
    const step = offsetOf(from, view.camera.centre);
    this.#lag = {
      scale: scale * 2 ** (from.zoom - view.camera.zoom),
      x: x + scale * step.x,
      y: y + scale * step.y,
    };
    this.#lagTime = performance.now();
  }

  stopGliding() {
    this.#lag = AT_REST;
  }

  /** Shrinks the lag about its fixed point, so that what is under the pointer stays there. */
  #catchUp() {
    const now = performance.now();
    const left = Math.exp((this.#lagTime - now) / GLIDE_MS);
    const { scale, x, y } = this.#lag;
    const share = Math.abs(scale - 1) < 1e-6 ? left : (1 - scale ** left) / (1 - scale);
    const lag = { scale: scale ** left, x: x * share, y: y * share };
    const pixelsLeft = Math.abs(lag.scale - 1) * this.#canvas.width + Math.hypot(lag.x, lag.y);
    this.#lag = pixelsLeft > 0.5 ? lag : AT_REST;
    this.#lagTime = now;
  }

  #paint() {
    const canvas = this.#canvas;
    const { wanted, loaded, complete } = this.#tiles;
    const size = windowSize();
    const [width, height] = [size.width, size.height].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.#frame = 0;
    this.#catchUp();
    const resting = this.#lag === AT_REST;
    if (!resting) this.repaint();

    contextOf(canvas).clearRect(0, 0, width, height);
    const current = wanted[0]?.sheet;
    if (current) {
      const sheets = complete && resting ? [] : understudies(loaded, current);
      for (const sheet of [...sheets, current]) this.#paintSheet(sheet);
    }
    canvas.ariaBusy = String(!complete || !resting);
  }

  /** @param {Sheet} sheet */
  #paintSheet(sheet) {
    const { width, height } = this.#canvas;
    const footing = footingOn(sheet.look.grid, sheet.z, view.camera);
    const side = footing.side * this.#lag.scale * devicePixelRatio;
    if (side < 1 || side > MAX_SIDE) return;
    const left = width / 2 + this.#lag.x * devicePixelRatio - footing.across * side;
    const top = height / 2 + this.#lag.y * devicePixelRatio - footing.down * side;
    const context = contextOf(this.#canvas);
    for (const tile of this.#tiles.loaded) {
      if (tile.sheet !== sheet || !tile.image) continue;
      const [column, row] = [Number(tile.x - footing.x), Number(tile.y - footing.y)];
      const [x0, x1] = [column, column + 1].map((edge) => Math.round(left + edge * side));
      const [y0, y1] = [row, row + 1].map((edge) => Math.round(top + edge * side));
      if (x1 > 0 && y1 > 0 && x0 < width && y0 < height)
        context.drawImage(tile.image, x0, y0, x1 - x0, y1 - y0);
    }
  }
}

/**
 * The sheets that can stand in for the current one, the best last.
 * @param {Tile[]} loaded
 * @param {Sheet} current
 */
function understudies(loaded, current) {
  /** @param {Sheet} sheet */
  const distance = (sheet) => Math.abs(sheet.z - current.z);
  /** @param {Sheet} sheet */
  const alike = (sheet) => Number(sheet.look.key === current.look.key);
  return [...new Set(loaded.map((tile) => tile.sheet))]
    .filter((sheet) => sheet !== current && distance(sheet) < Math.log2(MAX_SIDE))
    .filter(({ look }) => sameOrientation(look.grid, current.look.grid))
    .sort((a, b) => alike(a) - alike(b) || distance(b) - distance(a));
}
