// Where the window looks, and the arithmetic between its pixels and the plane.
import * as decimal from "./decimal.js";

/** @typedef {{re: decimal.Decimal, im: decimal.Decimal}} Point A place in the plane. */
/** @typedef {{x: number, y: number}} Offset CSS pixels right and down from the window's middle. */
/**
 * @typedef {object} Camera
 * @property {Point} centre
 * @property {number} zoom as for XYZ tiles: 256 pixels cover `4 / 2^zoom`
 * @property {number} rotate as in a request
 * @property {boolean} flip as in a request
 * @property {string} transform as in a request, and invertible
 */

/** @typedef {Pick<Camera, "rotate" | "flip" | "transform">} Orientation */

export const NO_TRANSFORM = "1,0,0,1";
/** @type {Offset} */
export const MIDDLE = { x: 0, y: 0 };
export const MIN_ZOOM = 0;
export const MAX_ZOOM = 199990;

/** A pixel is `2^-(zoom + PIXEL_BITS)` wide. */
const PIXEL_BITS = 6;
/** Offsets are exact to this many bits below a pixel. */
const GUARD_BITS = 32;
const LOG10_2 = Math.log10(2);

/**
 * Keeps a zoom in range, and short enough to write in the address.
 * @param {number} zoom
 */
export function usableZoom(zoom) {
  return Math.round(Math.min(Math.max(zoom, MIN_ZOOM), MAX_ZOOM) * 1e4) / 1e4;
}

/**
 * @param {Orientation} a
 * @param {Orientation} b
 */
export function sameOrientation(a, b) {
  return a.rotate === b.rotate && a.flip === b.flip && a.transform === b.transform;
}

/**
 * The steps in the plane that a pixel right and a pixel down make, in widths of a pixel.
 * @param {Orientation} camera
 */
function axes({ rotate, flip, transform }) {
  const cos = Math.cos((rotate * Math.PI) / 180);
  const sin = Math.sin((rotate * Math.PI) / 180);
  const [a, b, c, d] = transform.split(",").map(Number);
  /** @type {(x: number, y: number) => {re: number, im: number}} */
  const turned = (x, y) => ({ re: x * cos - y * sin, im: x * sin + y * cos });
  return { right: turned(a, c), down: flip ? turned(b, d) : turned(-b, -d) };
}

/**
 * The other way: a step in the plane goes right and down by its dot products with these.
 * @param {Orientation} camera
 */
export function inverseAxes(camera) {
  const { right, down } = axes(camera);
  const determinant = right.re * down.im - right.im * down.re;
  return {
    right: { re: down.im / determinant, im: -down.re / determinant },
    down: { re: -right.im / determinant, im: right.re / determinant },
  };
}

/**
 * The fixed point in which this camera measures: its bits, and how many of its units make a pixel.
 * @param {Camera} camera
 */
function ruler({ zoom }) {
  const whole = Math.floor(zoom);
  return { bits: whole + PIXEL_BITS + GUARD_BITS, pixel: 2 ** (GUARD_BITS + whole - zoom) };
}

/**
 * The point under a pixel. A coordinate that does not move keeps all its digits; one that does gets
 * enough for a thousandth of a pixel.
 * @param {Camera} camera
 * @param {Offset} offset
 * @returns {Point}
 */
export function pointAt(camera, { x, y }) {
  const { right, down } = axes(camera);
  const { bits, pixel } = ruler(camera);
  const inverse = Object.values(inverseAxes(camera)).flatMap(({ re, im }) => [re, im]);
  const stretch = Math.max(...inverse.map(Math.abs), 1);
  const places = Math.ceil((camera.zoom + PIXEL_BITS + Math.log2(stretch)) * LOG10_2) + 3;
  /** @param {"re" | "im"} part */
  const moved = (part) => {
    const step = BigInt(Math.round((x * right[part] + y * down[part]) * pixel));
    if (step === 0n) return camera.centre[part];
    const from = decimal.withPlaces(camera.centre[part], places);
    return decimal.add(from, decimal.fromBinary(step, bits, places));
  };
  return { re: moved("re"), im: moved("im") };
}

/**
 * The camera that shows at `to` what this one shows at `from`, larger by so many levels of zoom.
 * @param {Camera} camera
 * @param {Offset} from
 * @param {Offset} to
 * @param {number} levels
 * @returns {Camera}
 */
export function carry(camera, from, to, levels) {
  const zoomed = { ...camera, zoom: usableZoom(camera.zoom + levels) };
  const scale = 2 ** (zoomed.zoom - camera.zoom);
  const offset = { x: from.x * scale - to.x, y: from.y * scale - to.y };
  return { ...zoomed, centre: pointAt(zoomed, offset) };
}

/**
 * The pixel over a point. It is not finite for a point that is too far away.
 * @param {Camera} camera
 * @param {Point} point
 * @returns {Offset}
 */
export function offsetOf(camera, point) {
  const { right, down } = inverseAxes(camera);
  const { bits, pixel } = ruler(camera);
  /** @param {"re" | "im"} part */
  const away = (part) =>
    Number(decimal.toBinary(decimal.subtract(point[part], camera.centre[part]), bits)) / pixel;
  const [re, im] = [away("re"), away("im")];
  return { x: re * right.re + im * right.im, y: re * down.re + im * down.im };
}

/**
 * What so many pixels cover, as text, since the exponent may be past a double's.
 * @param {Camera} camera
 * @param {number} pixels
 * @param {number} digits significant
 */
export function spanOf({ zoom }, pixels, digits = 10) {
  const log10 = Math.log10(pixels) - (zoom + PIXEL_BITS) * LOG10_2;
  if (log10 > -4) return String(Number((10 ** log10).toPrecision(digits)));
  const exponent = Math.floor(log10);
  return `${Number((10 ** (log10 - exponent)).toPrecision(digits))}e${exponent}`;
}

/**
 * The zoom at which so many pixels cover the span.
 * @param {decimal.Decimal} span
 * @param {number} pixels
 */
export function zoomFor(span, pixels) {
  return Math.log2(pixels) - decimal.log2(span) - PIXEL_BITS;
}
