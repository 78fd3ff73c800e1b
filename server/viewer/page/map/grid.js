// The pyramid of tiles under the map: which tiles a camera sees, and where each lies in the window.
import { NO_TRANSFORM, inverseAxes, offsetOf, sameOrientation } from "../camera.js";
import * as decimal from "../decimal.js";
import { placeFields, styleFields } from "../view.js";

/** @import { Camera } from "../camera.js" */
/** @import { Fields, Size, Style } from "../view.js" */
/** @typedef {Omit<Camera, "zoom">} Grid The centre and orientation of tile 0/0/0. */
/**
 * @typedef {object} Footing Where the window's middle is among one level's tiles.
 * @property {bigint} x the tile that holds it
 * @property {bigint} y
 * @property {number} across how far into that tile, 0 to 1
 * @property {number} down
 * @property {number} side of a tile, in CSS pixels
 */

/** Tile 0/0/0 is 2^3 times as wide as usual, so that the whole set leaves no bare margins. */
const ROOT_LEVELS = 3;
const ROOT_SPAN = 4 << ROOT_LEVELS;
const FRACTION_BITS = 64n;
/** A tile may be enlarged by this many levels before the next level is worth four times the work. */
const STRETCH = 0.2;
/** How many pixels from its centre a turned grid is good for, with a double's sine and cosine. */
const TURNED_REACH = 2 ** 32;

/** @type {Grid[]} */
const UPRIGHT = [false, true].map((flip) => ({
  centre: { re: decimal.ZERO, im: decimal.ZERO },
  rotate: 0,
  flip,
  transform: NO_TRANSFORM,
}));

/**
 * Upright views share one grid, and so share cached tiles. A turned or stretched view has one of
 * its own, which is replaced when the camera strays too far.
 * @param {Camera} camera
 * @param {Grid} [previous]
 * @returns {Grid}
 */
export function gridFor(camera, previous) {
  const upright = UPRIGHT.find((grid) => sameOrientation(grid, camera));
  if (upright) return upright;
  if (previous && sameOrientation(previous, camera)) {
    const { x, y } = offsetOf(camera, previous.centre);
    if (Math.hypot(x, y) < TURNED_REACH) return previous;
  }
  return camera;
}

/**
 * What a request for any of a grid's tiles holds.
 * @param {Grid} grid
 * @param {Style} style
 * @returns {Fields}
 */
export function tileFields(grid, style) {
  // A tile cannot have the whole picture's histogram, and this scale is the most like it.
  const standIn = style.palette_scale === "histogram" && {
    palette_scale: "log",
    palette_period: "auto",
  };
  const fields = {
    ...placeFields(grid),
    span: ROOT_SPAN,
    ...styleFields({ ...style, ...standIn }),
  };
  // Unasked, the server keeps too few tiles' samples to colour a large window again.
  return { ...fields, reuse: true };
}

/**
 * The tiles that give about one pixel to each of the screen's.
 * @param {Camera} camera
 */
export function levelFor({ zoom }) {
  const dense = devicePixelRatio >= 1.5;
  const sharpness = Math.log2(devicePixelRatio / (dense ? 2 : 1));
  return { z: Math.max(Math.ceil(zoom + sharpness - STRETCH) + ROOT_LEVELS, 0), dense };
}

/**
 * @param {Grid} grid
 * @param {number} z
 * @param {Camera} camera
 * @returns {Footing}
 */
export function footingOn(grid, z, camera) {
  const bits = z - Math.log2(ROOT_SPAN) + Number(FRACTION_BITS);
  const re = decimal.toBinary(decimal.subtract(camera.centre.re, grid.centre.re), bits);
  const im = decimal.toBinary(decimal.subtract(camera.centre.im, grid.centre.im), bits);
  const middle = 1n << (BigInt(z - 1) + FRACTION_BITS);
  /** @param {number} value */
  const fixed = (value) => BigInt(Math.round(value * 2 ** 53));
  /** @param {{re: number, im: number}} axis */
  const along = (axis) => middle + ((re * fixed(axis.re) + im * fixed(axis.im)) >> 53n);
  /** @param {bigint} value */
  const fraction = (value) =>
    Number(BigInt.asUintN(Number(FRACTION_BITS), value)) / 2 ** Number(FRACTION_BITS);
  const { right, down } = inverseAxes(grid);
  const [x, y] = [along(right), along(down)];
  return {
    x: x >> FRACTION_BITS,
    y: y >> FRACTION_BITS,
    across: fraction(x),
    down: fraction(y),
    side: 256 * 2 ** (camera.zoom + ROOT_LEVELS - z),
  };
}

/**
 * The tiles inside the square that touch the window, from its middle outwards.
 * @param {Footing} footing
 * @param {number} z
 * @param {Size} size
 */
export function tilesInSight(footing, z, { width, height }) {
  /**
   * @param {bigint} first
   * @param {number} into
   * @param {number} pixels
   */
  const line = (first, into, pixels) => {
    const reach = pixels / 2 / footing.side;
    const tiles = [];
    for (let step = Math.floor(into - reach); step < into + reach; step++)
      tiles.push({ index: first + BigInt(step), away: step + 0.5 - into });
    return tiles.filter(({ index }) => index >> BigInt(z) === 0n);
  };
  const rows = line(footing.y, footing.down, height);
  return line(footing.x, footing.across, width)
    .flatMap((x) => rows.map((y) => ({ x: x.index, y: y.index, away: Math.hypot(x.away, y.away) })))
    .sort((a, b) => a.away - b.away);
}

/**
 * Stops a gesture from carrying the window's middle off an upright grid.
 * @param {Camera} camera
 * @returns {Camera}
 */
export function keepInSquare(camera) {
  const edge = ROOT_SPAN / 2;
  /** @param {decimal.Decimal} number */
  const clamp = (number) => {
    const value = decimal.toNumber(number);
    return Math.abs(value) > edge ? { units: BigInt(Math.sign(value) * edge), places: 0 } : number;
  };
  return { ...camera, centre: { re: clamp(camera.centre.re), im: clamp(camera.centre.im) } };
}
