// The iteration limit on the screen. With `auto`, the server chooses one for each tile, and a
// picture of the whole window needs the highest of them to look the same.
import { callTile } from "../api.js";
import { view, windowSize } from "../view.js";
import { footingOn, gridFor, levelFor, tileFields, tilesInSight } from "./grid.js";

/** @import { View } from "../view.js" */
/** @import { Tiles } from "./tiles.js" */

/** Sends `change` whenever the tiles in sight have. */
export const limitChanges = new EventTarget();

let highest = 0;
let finished = false;

/** @param {Headers} headers a tile's */
function limitOf(headers) {
  return Number(headers.get("Fractile-Iterations"));
}

/** @param {Tiles} tiles */
export function noteLimit(tiles) {
  const limits = tiles.wanted.flatMap(({ headers }) => (headers ? limitOf(headers) : []));
  if (limits.length) highest = Math.max(...limits);
  finished = tiles.finished;
  limitChanges.dispatchEvent(new Event("change"));
}

/** The limit as far as it is known; 0 before the first tile. */
export function currentLimit() {
  return Number(view.style.iterations) || highest;
}

/**
 * Waits until `currentLimit` is that of every tile in sight.
 * @param {AbortSignal} signal
 */
export async function limitKnown(signal) {
  while (!finished && !Number(view.style.iterations)) {
    signal.throwIfAborted();
    await new Promise((resolve) => {
      limitChanges.addEventListener("change", resolve, { once: true });
      signal.addEventListener("abort", resolve);
    });
  }
}

/**
 * Whether a view's limit is the one that the map would give it on `auto`. If so, the tiles that
 * this fetches are those that the map is about to need.
 * @param {View} fixed
 * @param {AbortSignal} signal
 */
export async function isAutomatic({ camera, style }, signal) {
  const [grid, level, limit] = [gridFor(camera), levelFor(camera), Number(style.iterations)];
  const fields = tileFields(grid, { ...style, iterations: "auto" });
  for (const place of tilesInSight(footingOn(grid, level.z, camera), level.z, windowSize())) {
    const { image, headers } = await callTile({ ...level, ...place }, fields, signal);
    image.close();
    if (limitOf(headers) >= limit) return limitOf(headers) === limit;
  }
  return false;
}
