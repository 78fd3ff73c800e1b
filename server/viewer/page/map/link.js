// Chooses the tiles' format from the speed of the link. PNG is exact, and WebP a fraction of its size.

/** A smaller answer arrives in too few packets to be timed. */
const LEAST_BYTES = 16000;
const TIMED_TILES = 5;
/** In bytes a millisecond, for one connection of several. The gap stops the format from flapping. */
const [SLOW, FAST] = [150, 1500];

/** @type {"png" | "webp"} */
export let tileFormat = "png";

/** @type {number[]} */
let speeds = [];

/**
 * Only the body is timed, since the wait for its first byte is the server's.
 * @param {PerformanceResourceTiming} entry
 */
function timeTile({ name, transferSize, responseStart, responseEnd }) {
  if (!name.includes("/v1/tiles") || transferSize < LEAST_BYTES) return;
  speeds = [...speeds, transferSize / (responseEnd - responseStart)].slice(-TIMED_TILES);
  if (speeds.length < TIMED_TILES) return;
  if (speeds.every((speed) => speed < SLOW)) tileFormat = "webp";
  if (speeds.every((speed) => speed > FAST)) tileFormat = "png";
}

export function watchLink() {
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries())
      timeTile(/** @type {PerformanceResourceTiming} */ (entry));
  }).observe({ type: "resource" });
}
