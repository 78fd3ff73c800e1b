// Colour stops, as the `palette` field writes them.

/** @typedef {{position: number, colour: string}} Stop From 0 to 1; as `#rrggbb`. */

const STOP = /(?:([\d.e+-]+)(%?)\s*:\s*)?#?\b([\da-f]{6}|[\da-f]{3})\b/gi;

/**
 * As `#rrggbb`, which is all that a colour input takes.
 * @param {string} text 3 or 6 digits, or 4 or 8 with alpha
 */
export function opaqueColour(text) {
  const digits = text.replace("#", "").toLowerCase();
  return `#${(digits.length > 4 ? digits : digits.replace(/./g, "$&$&")).slice(0, 6)}`;
}

/** @param {Stop[]} stops */
function inOrder(stops) {
  return [...stops].sort((a, b) => a.position - b.position);
}

/**
 * Finds the stops in a text. Whether it is a palette is for the server to judge.
 * @param {string} text
 */
export function parseStops(text) {
  const stops = [...text.matchAll(STOP)].map(([, position, percent, colour], index, all) => ({
    position: position ? Number(position) / (percent ? 100 : 1) : index / all.length,
    colour: opaqueColour(colour),
  }));
  return inOrder(stops);
}

/** @param {Stop[]} stops */
export function formatStops(stops) {
  return inOrder(stops)
    .map(({ position, colour }) => `${Number(position.toFixed(3))}:${colour.slice(1)}`)
    .join(",");
}

/**
 * The colour on a straight line between the stops on either side. The palette is a cycle.
 * @param {Stop[]} stops
 * @param {number} position
 */
export function colourAt(stops, position) {
  const ordered = inOrder(stops);
  const from = ordered.findLast((stop) => stop.position <= position) ?? ordered[stops.length - 1];
  const to = ordered.find((stop) => stop.position > position) ?? ordered[0];
  /** @param {number} end */
  const reach = (end) => (end - from.position + 1) % 1;
  const share = reach(position) / (reach(to.position) || 1);
  const parts = [1, 3, 5].map((at) => {
    const [a, b] = [from, to].map(({ colour }) => parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a + (b - a) * share)
      .toString(16)
      .padStart(2, "0");
  });
  return `#${parts.join("")}`;
}

/**
 * One cycle, as a CSS background.
 * @param {Stop[]} stops
 */
export function gradientOf(stops) {
  if (stops.length === 0) return "none";
  const ends = colourAt(stops, 1);
  const middle = inOrder(stops).map(({ position, colour }) => `${colour} ${100 * position}%`);
  return `linear-gradient(to right, ${ends}, ${middle}, ${ends})`;
}
