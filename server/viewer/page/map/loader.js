// Fetches tiles, a few at a time, and holds back from a server in trouble.
import { ApiError, callTile } from "../api.js";
import { retryDelay, worthRetrying } from "../retry.js";
import { tileFormat } from "./link.js";

/** @import { Tile } from "./tiles.js" */

/** A browser opens six connections to a server. The panels need one. */
const MAX_REQUESTS = 5;

/** @param {Tile} tile */
function abandon(tile) {
  tile.request?.abort();
  tile.request = undefined;
}

export class Loader {
  /** @type {Tile[]} Most urgent first. */
  #queue = [];
  #pauseTimer = 0;
  #pauseEnd = 0;
  /** How many pauses have followed one another, with no tile between them. */
  #pauses = 0;
  #onAnswer;

  /** @param {(tile: Tile) => void} onAnswer hears of each tile that arrives or fails */
  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
  }

  /**
   * Drops the requests for any other tiles, which the server then cancels.
   * @param {Tile[]} tiles most urgent first
   */
  want(tiles) {
    for (const tile of this.#queue) if (!tiles.includes(tile)) abandon(tile);
    this.#queue = tiles;
    this.#request();
  }

  /** Frees a connection for a more urgent tile, by putting off the least urgent. */
  makeRoom() {
    const last = this.#queue.filter((tile) => tile.request)[MAX_REQUESTS - 1];
    if (last) abandon(last);
  }

  #request() {
    if (this.#pauseTimer) return;
    const free = MAX_REQUESTS - this.#queue.filter((tile) => tile.request).length;
    const waiting = this.#queue.filter((t) => !t.image && !t.request && !t.trouble?.lasting);
    for (const tile of waiting.slice(0, Math.max(free, 0))) this.#fetch(tile);
  }

  /** @param {Tile} tile */
  async #fetch(tile) {
    const { signal } = (tile.request = new AbortController());
    try {
      const { look, z, dense, samples } = tile.sheet;
      const place = { z, x: tile.x, y: tile.y, dense, format: tileFormat };
      const answer = await callTile(place, { ...look.fields, samples }, signal);
      if (signal.aborted) return answer.image.close();
      Object.assign(tile, answer, { trouble: undefined });
      this.#pauses = 0;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      this.#fail(tile, error);
    }
    tile.request = undefined;
    this.#request();
    this.#onAnswer(tile);
  }

  /**
   * @param {Tile} tile
   * @param {ApiError} error
   */
  #fail(tile, error) {
    const tries = tile.trouble?.error.status === error.status ? tile.trouble.tries + 1 : 1;
    const lasting = !worthRetrying(error, tries);
    // What the server refuses for one tile it would refuse for its neighbours.
    const refused = lasting && error.status < 500;
    const failed = refused ? this.#queue.filter((t) => t.sheet === tile.sheet && !t.image) : [tile];
    for (const each of failed) each.trouble = { error, tries, lasting };
    if (!lasting) this.#pause(error);
  }

  /** @param {ApiError} error */
  #pause(error) {
    if (!this.#pauseTimer) this.#pauses++;
    this.#pauseEnd = Math.max(this.#pauseEnd, performance.now() + retryDelay(error, this.#pauses));
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = setTimeout(() => {
      this.#pauseTimer = 0;
      this.#request();
    }, this.#pauseEnd - performance.now());
  }
}
