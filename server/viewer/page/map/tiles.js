// Fetches the tiles that the view needs, drops requests that it has left behind, and keeps old tiles
// to stand in for new ones.
import { ApiError, callTile } from "../api.js";
import { styleFields, view, windowSize } from "../view.js";
import { footingOn, gridFields, gridFor, levelFor, tilesInSight } from "./grid.js";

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
 */

/** A browser opens six connections to a server. The panels need one. */
const MAX_REQUESTS = 5;
/** Tiles out of sight may hold this many pixels, or two windowfuls. */
const SPARE_PIXELS = 24e6;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

export class Tiles {
  /** @type {Tile[]} Those in sight, most urgent first. */
  wanted = [];
  /** @type {Tile[]} Those with images, the most recently in sight last. */
  loaded = [];
  /** @type {Map<Tile, ApiError>} Wanted tiles whose last request failed. */
  failures = new Map();

  /** @type {Sheet[]} */
  #sheets = [];
  /** @type {{grid: Grid, style: Style, fields: Fields, key: string} | undefined} */
  #source;
  /** @type {Set<Tile>} Failed tiles that must wait for the next retry. */
  #resting = new Set();
  #retryTimer = 0;
  #retryMs = FIRST_RETRY_MS;
  #onChange;

  /** @param {(arrived?: Tile) => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get complete() {
    return this.wanted.every((tile) => tile.image);
  }

  /** Catches up with the view and the window. */
  update() {
    const sheet = this.#currentSheet();
    const known = [...this.wanted, ...this.loaded].filter((tile) => tile.sheet === sheet);
    const footing = footingOn(sheet.grid, sheet.z, view.camera);
    const wanted = tilesInSight(footing, sheet.z, windowSize()).map(
      ({ x, y }) => known.find((tile) => tile.x === x && tile.y === y) ?? { sheet, x, y },
    );
    for (const tile of this.wanted.filter((old) => !wanted.includes(old))) {
      tile.request?.abort();
      this.failures.delete(tile);
      this.#resting.delete(tile);
    }
    this.wanted = wanted;
    this.#trim();
    this.#request();
    this.#onChange();
  }

  /** Asks again for every tile that failed, as after a change of token. */
  retryAll() {
    this.failures.clear();
    this.#resting.clear();
    this.update();
  }

  #currentSheet() {
    const { camera, style } = view;
    const grid = gridFor(camera, this.#source?.grid);
    if (this.#source?.grid !== grid || this.#source.style !== style) {
      const fields = { ...gridFields(grid), ...styleFields(style) };
      this.#source = { grid, style, fields, key: JSON.stringify(fields) };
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

  #request() {
    const free = MAX_REQUESTS - this.wanted.filter((tile) => tile.request).length;
    const waiting = this.wanted.filter((t) => !t.image && !t.request && !this.#resting.has(t));
    for (const tile of waiting.slice(0, free)) this.#fetch(tile);
  }

  /** @param {Tile} tile */
  async #fetch(tile) {
    const { signal } = (tile.request = new AbortController());
    try {
      const response = await callTile({ ...tile.sheet, ...tile }, tile.sheet.fields, signal);
      const image = await createImageBitmap(await response.blob());
      if (signal.aborted) return image.close();
      Object.assign(tile, { image, headers: response.headers });
      this.failures.delete(tile);
      this.#retryMs = FIRST_RETRY_MS;
      this.#trim();
    } catch (error) {
      if (signal.aborted) return;
      this.#fail(
        tile,
        error instanceof ApiError ? error : new ApiError(0, "A tile was cut short."),
      );
    }
    tile.request = undefined;
    this.#request();
    this.#onChange(tile.image && tile);
  }

  /**
   * @param {Tile} tile
   * @param {ApiError} error
   */
  #fail(tile, error) {
    // What the server refuses for one tile it would refuse for its neighbours.
    for (const failed of error.passing ? [tile] : this.wanted.filter((t) => !t.image)) {
      this.failures.set(failed, error);
      this.#resting.add(failed);
    }
    if (!error.passing || this.#retryTimer) return;
    this.#retryTimer = setTimeout(() => {
      this.#retryTimer = 0;
      for (const [failed, { passing }] of this.failures) if (passing) this.#resting.delete(failed);
      this.#request();
    }, this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }
}
