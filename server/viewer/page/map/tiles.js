// The tiles that the view needs, and old ones that stand in for them until they come.
import { DEFAULT_STYLE, styleFields, view, windowSize } from "../view.js";
import { footingOn, gridFields, gridFor, levelFor, tilesInSight } from "./grid.js";
import { Loader } from "./loader.js";

/** @import { ApiError } from "../api.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Fields, Style } from "../view.js" */
/**
 * @typedef {object} Sheet One level of one grid, in one style.
 * @property {Grid} grid
 * @property {number} z
 * @property {boolean} dense
 * @property {Fields} fields
 * @property {string} key the same for sheets whose tiles are the same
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

export class Tiles {
  /** @type {Tile[]} Those in sight, most urgent first. */
  wanted = [];
  /** @type {Tile[]} Those with images, the most recently in sight last. */
  loaded = [];

  /** @type {Sheet[]} */
  #sheets = [];
  /** @type {{grid: Grid, style: Style, samples: string, fields: Fields, key: string} | undefined} */
  #source;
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
    const sheet = this.#currentSheet();
    const known = [...this.wanted, ...this.loaded].filter((tile) => tile.sheet === sheet);
    const footing = footingOn(sheet.grid, sheet.z, view.camera);
    this.wanted = tilesInSight(footing, sheet.z, windowSize()).map(
      ({ x, y }) => known.find((tile) => tile.x === x && tile.y === y) ?? { sheet, x, y },
    );
    this.#trim();
    this.#loader.want(this.wanted);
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
    this.wanted = [];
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
    this.#onChange(tile.image && tile);
  }

  #currentSheet() {
    const { camera, style } = view;
    const { samples } = this;
    const old = this.#source;
    const grid = gridFor(camera, old?.grid);
    if (!this.#source || old?.grid !== grid || old.style !== style || old.samples !== samples) {
      const fields = { ...gridFields(grid), ...styleFields(style), samples };
      this.#source = { grid, style, samples, fields, key: JSON.stringify(fields) };
    }
    const { fields, key } = this.#source;
    const { z, dense } = levelFor(camera);
    const sheet = this.#sheets.find((s) => s.z === z && s.dense === dense && s.key === key);
    if (sheet) return sheet;
    this.#sheets = [...new Set(this.loaded.map((tile) => tile.sheet))];
    this.#sheets.unshift({ grid, z, dense, fields, key });
    return this.#sheets[0];
  }

  /** Frees the tiles longest out of sight, and those of an old style once nothing needs them. */
  #trim() {
    const replaced = this.complete;
    const tilePixels = this.wanted[0]?.sheet.dense ? 512 ** 2 : 256 ** 2;
    const room = Math.max(SPARE_PIXELS / tilePixels, 2 * this.wanted.length);
    const spare = [];
    for (const tile of this.loaded.filter((old) => !this.wanted.includes(old)).reverse()) {
      if (spare.length >= room || (replaced && tile.sheet.key !== this.#source?.key))
        tile.image?.close();
      else spare.unshift(tile);
    }
    this.loaded = [...spare, ...this.wanted.filter((tile) => tile.image)];
  }
}
