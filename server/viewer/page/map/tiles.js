// The tiles that the view needs, and those that stand in for them until they come: old ones, and
// for a slow view a few coarse ones.
import { DEFAULT_STYLE, view, windowSize } from "../view.js";
import { footingOn, gridFor, levelFor, tileFields, tilesInSight } from "./grid.js";
import { Loader } from "./loader.js";

/** @import { ApiError } from "../api.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Fields, Style } from "../view.js" */
/**
 * @typedef {object} Look One grid in one style.
 * @property {Grid} grid
 * @property {Style} style
 * @property {Fields} fields
 * @property {string} key the same for looks whose tiles are the same
 */
/**
 * @typedef {object} Sheet One level of a look.
 * @property {Look} look
 * @property {number} z
 * @property {boolean} dense
 * @property {string} samples
 */
/**
 * @typedef {object} Tile
 * @property {Sheet} sheet
 * @property {bigint} x
 * @property {bigint} y
 * @property {ImageBitmap} [image]
 * @property {Headers} [headers] those that came with the image
 * @property {AbortController} [request] while one is under way
 * @property {{error: ApiError, tries: number, lasting: boolean}} [trouble] if the last one failed
 */

/** Tiles out of sight may hold this many pixels, or two windowfuls. */
const SPARE_PIXELS = 24e6;
/** A view is slow if half of it is missing after this long. */
const SLOW_MS = 500;
/** With one sample a pixel, coarse tiles add about a twentieth to the work. */
const COARSE_LEVELS = 2;

export class Tiles {
  /** @type {Tile[]} Those in sight, most urgent first. */
  wanted = [];
  /** @type {Tile[]} Those with images, the most recently in sight last. */
  loaded = [];

  /** @type {Tile[]} */
  #coarse = [];
  /** @type {Look | undefined} */
  #look;
  #slowTimer = 0;
  /** @type {Map<string, string>} For `samples` past the server's limit, what to ask for instead. */
  #fewerSamples = new Map();
  #loader = new Loader((tile) => this.#answered(tile));
  #onChange;

  /** @param {(arrived?: Tile) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get complete() {
    return this.wanted.every((tile) => tile.image);
  }

  /** Whether every tile in sight has come, or never will. */
  get finished() {
    return this.wanted.every((tile) => tile.image || tile.trouble?.lasting);
  }

  /** The view's `samples`, or as many as the server allows. */
  get samples() {
    return this.#fewerSamples.get(view.style.samples) ?? view.style.samples;
  }

  /** Catches up with the view and the window. */
  update() {
    const look = this.#currentLook();
    this.wanted = this.#inSight({ look, ...levelFor(view.camera), samples: this.samples });
    this.#coarse = this.#coarse.length && !this.finished ? this.#coarseInSight() : [];
    if (!this.finished) this.#slowTimer ||= setTimeout(() => this.#startCoarse(), SLOW_MS);
    this.#trim();
    this.#loader.want([...this.#coarse, ...this.wanted]);
    this.#onChange();
  }

  /** Asks again for whatever was refused, as after a change of token. */
  retryRefused() {
    for (const tile of this.wanted) if (tile.trouble?.lasting) tile.trouble = undefined;
    this.#fewerSamples.clear();
    this.update();
  }

  /** Starts afresh on every tile that has not come. */
  restart() {
    this.wanted = this.#coarse = [];
    this.update();
  }

  /** @param {Tile} tile */
  #answered(tile) {
    const { status, problem } = tile.trouble?.error ?? {};
    if (status === 413 && problem?.field === "samples" && this.samples !== "1") {
      const fewer = this.samples === DEFAULT_STYLE.samples ? "1" : DEFAULT_STYLE.samples;
      this.#fewerSamples.set(view.style.samples, fewer);
      return this.update();
    }
    this.#trim();
    if (this.finished) {
      clearTimeout(this.#slowTimer);
      this.#slowTimer = 0;
      this.#coarse = [];
      this.#loader.want(this.wanted);
    }
    this.#onChange(tile.image && this.wanted.includes(tile) ? tile : undefined);
  }

  #startCoarse() {
    this.#slowTimer = 0;
    const missing = this.wanted.filter((tile) => !tile.image);
    if (this.#coarse.length || 2 * missing.length <= this.wanted.length) return;
    if (missing.some((tile) => tile.trouble)) return;
    this.#coarse = this.#coarseInSight();
    if (this.#coarse.some((tile) => !tile.image)) this.#loader.makeRoom();
    this.#loader.want([...this.#coarse, ...this.wanted]);
  }

  #coarseInSight() {
    const fine = this.wanted[0]?.sheet;
    if (!fine) return [];
    const z = Math.max(fine.z - COARSE_LEVELS, 0);
    return this.#inSight({ look: fine.look, z, dense: false, samples: "1" });
  }

  #currentLook() {
    const { camera, style } = view;
    const grid = gridFor(camera, this.#look?.grid);
    if (this.#look?.grid !== grid || this.#look.style !== style) {
      const fields = tileFields(grid, style);
      this.#look = { grid, style, fields, key: JSON.stringify(fields) };
    }
    return this.#look;
  }

  /**
   * A sheet's tiles in the window. Those that are known keep their images and requests.
   * @param {Sheet} like
   * @returns {Tile[]}
   */
  #inSight(like) {
    const known = [...this.wanted, ...this.#coarse, ...this.loaded].filter(
      ({ sheet: { look, z, dense, samples } }) =>
        z === like.z &&
        dense === like.dense &&
        samples === like.samples &&
        look.key === like.look.key,
    );
    const sheet = known[0]?.sheet ?? like;
    const footing = footingOn(sheet.look.grid, sheet.z, view.camera);
    return tilesInSight(footing, sheet.z, windowSize()).map(
      ({ x, y }) => known.find((tile) => tile.x === x && tile.y === y) ?? { sheet, x, y },
    );
  }

  /** Frees the tiles longest out of sight, and those of an old style once nothing needs them. */
  #trim() {
    const replaced = this.complete;
    const inSight = [...this.#coarse, ...this.wanted];
    const tilePixels = this.wanted[0]?.sheet.dense ? 512 ** 2 : 256 ** 2;
    const room = Math.max(SPARE_PIXELS / tilePixels, 2 * this.wanted.length);
    const spare = [];
    for (const tile of this.loaded.filter((old) => !inSight.includes(old)).reverse()) {
      if (spare.length >= room || (replaced && tile.sheet.look.key !== this.#look?.key))
        tile.image?.close();
      else spare.unshift(tile);
    }
    this.loaded = [...spare, ...inSight.filter((tile) => tile.image)];
  }
}
