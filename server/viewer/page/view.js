// The view: a camera and the request fields that style it. Every other module reads it from here,
// and hears of changes here.
import { MAX_ZOOM, MIN_ZOOM, NO_TRANSFORM, usableZoom, zoomFor } from "./camera.js";
import * as decimal from "./decimal.js";
import { Failure } from "./failure.js";

/** @import { Camera } from "./camera.js" */
/** @typedef {typeof DEFAULT_STYLE} Style */
/** @typedef {{camera: Camera, style: Style}} View Never changed in place. */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Fields A request's. */
/** @typedef {{width: number, height: number}} Size */
/**
 * @typedef {"hold" | "gesture" | "choice" | "history"} Cause What changed the view. A `hold` is part
 *   of a drag, of the map or of a slider, and a `gesture` follows when the pointer lets go.
 */

/** The server's defaults, but for `samples`. */
export const DEFAULT_STYLE = {
  formula: "mandelbrot",
  start: "",
  stop: "",
  julia_re: "",
  julia_im: "",
  escape_radius: "256",
  iterations: "auto",
  palette: "classic",
  palette_period: "auto",
  palette_offset: "0",
  palette_scale: "linear",
  interior: "000000",
  shading: "none",
  light: "45",
  shading_strength: "0.5",
  color: "",
  samples: "2",
  jitter: "false",
  engine: "auto",
};

/** Past this, doubles could not place a stretched view's tiles. */
const MAX_STRETCH = 1e9;

/** Holds the whole of any quadratic Julia set. */
export const JULIA_PLACE = { re: 0, span: 3.4 };

const STYLE_FIELDS = /** @type {(keyof Style)[]} */ (Object.keys(DEFAULT_STYLE));

/** @param {Fields[string]} value */
export function isTrue(value) {
  return /^(true|1|yes|on)$/i.test(String(value));
}

/** @returns {Size} */
export function windowSize() {
  return { width: Math.max(innerWidth, 1), height: Math.max(innerHeight, 1) };
}

/**
 * The largest part of the window that has a picture's shape.
 * @param {Size} picture
 * @returns {Size}
 */
export function frameFor(picture) {
  const { width, height } = windowSize();
  const aspect = picture.width / picture.height;
  if (!(aspect > 0 && aspect < Infinity)) return frameFor({ width: 1, height: 1 });
  return { width: Math.min(width, height * aspect), height: Math.min(height, width / aspect) };
}

/**
 * @param {Fields} fields
 * @param {string} name
 * @param {string} fallback
 */
function decimalField(fields, name, fallback) {
  const number = decimal.parse(String(fields[name] ?? fallback));
  if (!number) throw new Failure(`${name} must be a decimal number, such as -0.75 or 1.5e-20`);
  return number;
}

/** @param {Fields} fields */
function transformField(fields) {
  const parts = String(fields.transform || NO_TRANSFORM)
    .split(",")
    .map(Number);
  const [a, b, c, d] = parts;
  const inverse = parts.map((part) => part / (a * d - b * c));
  if (parts.length !== 4 || ![...parts, ...inverse].every((n) => Math.abs(n) < MAX_STRETCH))
    throw new Failure(
      "transform must be four numbers that do not flatten the picture, such as 1,0.5,0,1",
    );
  return String(parts);
}

/**
 * The closest zoom that shows all of the picture that the fields describe.
 * @param {Fields} fields
 */
function zoomToFit(fields) {
  const tall = Boolean(fields.span_y);
  const span = decimalField(fields, tall ? "span_y" : "span", "3");
  if (span.units <= 0n) throw new Failure("span must be greater than 0");
  const frame = frameFor({ width: Number(fields.width), height: Number(fields.height) });
  const zoom = zoomFor(span, tall ? frame.height : frame.width);
  if (zoom > MAX_ZOOM) throw new Failure("span must be wider: the map does not go that deep");
  return Math.max(zoom, MIN_ZOOM);
}

/**
 * Reads a request, which may give `zoom` in place of a span. Throws if its position is unusable;
 * the style is for the server to judge.
 * @param {Fields} fields
 * @returns {View}
 */
export function viewOf(fields) {
  /** @param {string} name */
  const real = (name) => {
    const number = Number(fields[name] ?? 0);
    if (!Number.isFinite(number)) throw new Failure(`${name} must be a number`);
    return number;
  };
  const zoom = fields.zoom ? real("zoom") : zoomToFit(fields);
  if (zoom < MIN_ZOOM || zoom > MAX_ZOOM)
    throw new Failure(`zoom must be from ${MIN_ZOOM} to ${MAX_ZOOM}`);
  const style = { ...DEFAULT_STYLE };
  for (const name of STYLE_FIELDS) style[name] = String(fields[name] ?? "") || style[name];
  const camera = {
    centre: { re: decimalField(fields, "re", "-0.7"), im: decimalField(fields, "im", "0") },
    zoom: usableZoom(zoom),
    rotate: real("rotate") % 360,
    flip: isTrue(fields.flip),
    transform: transformField(fields),
  };
  return { camera, style };
}

/**
 * The fields that place a camera, but for its scale.
 * @param {Omit<Camera, "zoom">} camera
 * @returns {Fields}
 */
export function placeFields({ centre, rotate, flip, transform }) {
  const [re, im] = [decimal.format(centre.re), decimal.format(centre.im)];
  return {
    re,
    im,
    ...(rotate ? { rotate } : {}),
    ...(flip ? { flip } : {}),
    ...(transform === NO_TRANSFORM ? {} : { transform }),
  };
}

/**
 * The fields that a request needs to get this style.
 * @param {Style} style
 * @returns {Fields}
 */
export function styleFields(style) {
  /** @param {keyof Style} name */
  const needed = (name) => name === "samples" || style[name] !== DEFAULT_STYLE[name];
  return Object.fromEntries(STYLE_FIELDS.filter(needed).map((name) => [name, style[name]]));
}

/** @type {View} */
export let view = viewOf({});

/** @type {((cause: Cause, before: View) => void)[]} */
const listeners = [];

/** @param {(cause: Cause, before: View) => void} listener */
export function onViewChange(listener) {
  listeners.push(listener);
}

/**
 * @param {Partial<View>} change
 * @param {Cause} cause
 */
export function setView(change, cause = "choice") {
  const before = view;
  view = { ...view, ...change };
  for (const listener of listeners) listener(cause, before);
}

/**
 * @param {Partial<Style>} change
 * @param {Cause} [cause]
 */
export function setStyle(change, cause) {
  setView({ style: { ...view.style, ...change } }, cause);
}

/**
 * The view of the picture that a request describes, keeping how carefully and where the map is
 * rendered.
 * @param {Fields} request
 */
export function viewAt(request) {
  const { samples, engine } = view.style;
  return viewOf({ ...request, samples, engine });
}

/** Steps back to see the whole set, in the same style. */
export function goHome() {
  const { formula, julia_re } = view.style;
  const mandelbrot = formula === DEFAULT_STYLE.formula && !julia_re;
  setView({ camera: viewOf(mandelbrot ? {} : { re: 0, span: 3.8 }).camera });
}
