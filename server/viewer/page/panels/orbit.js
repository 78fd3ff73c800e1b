// A point's orbit: drawn over the map, plotted on its own, and listed step by step.
import { callJson } from "../api.js";
import { inverseAxes, offsetOf, pointAt, spanOf } from "../camera.js";
import { ZERO } from "../decimal.js";
import { contextOf, find, formatCount, make, makeRow } from "../dom.js";
import { currentLimit } from "../map/limit.js";
import { showErrorIn } from "../messages.js";
import { formatPoint } from "../status.js";
import { onViewChange, placeFields, styleFields, view, windowSize } from "../view.js";
import { showJulia } from "./adjust.js";
import { closePanel, isOpen, keepFresh, openPanel } from "./panels.js";

/** @import { Offset, Point } from "../camera.js" */
/** @typedef {{re: string, im: string}} Complex */
/** @typedef {{n: number, z: Complex, let?: Record<string, Complex | string | boolean>}} Step */
/**
 * @typedef {object} Orbit
 * @property {number} count
 * @property {number} iterations
 * @property {string} engine
 * @property {string} precision
 * @property {Step[]} steps
 * @property {boolean} truncated
 */

/** Deeper than this an orbit leaves the window at once, and the map shows only its point. */
const MAX_OVERLAY_ZOOM = 8;

/** @type {{point: Point, path: {re: number, im: number}[]} | null} */
let shown = null;
let loading = new AbortController();

/** @param {Complex | string | boolean | undefined} value */
function formatValue(value) {
  if (typeof value === "string") return Number(value).toPrecision(7);
  if (typeof value !== "object") return String(value ?? "");
  const [re, im] = [value.re, value.im].map((part) => Number(part).toPrecision(7));
  return im.startsWith("-") ? `${re} − ${im.slice(1)}i` : `${re} + ${im}i`;
}

/** @param {Step[]} steps */
function listSteps(steps) {
  const names = Object.keys(steps[0]?.let ?? {});
  const rows = steps.map((step) => {
    const values = [step.z, ...names.map((name) => step.let?.[name])];
    return makeRow("td", [String(step.n), ...values.map(formatValue)]);
  });
  const head = make("thead", {}, makeRow("th", ["n", "z", ...names]));
  find("orbit-steps").replaceChildren(head, make("tbody", {}, ...rows));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Offset[]} path
 */
function drawPath(context, path) {
  context.beginPath();
  for (const { x, y } of path) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: "#0007", lineWidth: 2.5, lineJoin: "round" }).stroke();
  Object.assign(context, { strokeStyle: "#fffb", lineWidth: 1, fillStyle: "#ffb43c" }).stroke();
  for (const { x, y } of path) {
    context.beginPath();
    context.arc(x, y, 2.5, 0, 2 * Math.PI);
    context.fill();
  }
}

/**
 * Blanks a canvas and puts its origin in the middle.
 * @param {HTMLCanvasElement} canvas
 * @param {import("../view.js").Size} size in CSS pixels
 */
function prepare(canvas, { width, height }) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = contextOf(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.translate(width / 2, height / 2);
  return context;
}

/**
 * Frames the origin and the steps inside the circle of radius 2.
 * @param {{re: number, im: number}[]} path
 */
function drawPlot(path) {
  const [width, height] = [326, 220];
  const context = prepare(find("orbit-plot", HTMLCanvasElement), { width, height });
  const inside = path.filter(({ re, im }) => Math.hypot(re, im) <= 2);
  /** @param {number[]} values */
  const extent = (values) => {
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    return { middle: (low + high) / 2, length: Math.max(high - low, 0.5) };
  };
  const [across, up] = [extent(inside.map(({ re }) => re)), extent(inside.map(({ im }) => im))];
  const unit = 0.88 * Math.min(width / across.length, height / up.length);
  context.translate(-across.middle * unit, up.middle * unit);
  context.arc(0, 0, 2 * unit, 0, 2 * Math.PI);
  context.rect(-2 * width, 0, 4 * width, 2 * height);
  context.rect(0, -2 * height, 2 * width, 4 * height);
  Object.assign(context, { strokeStyle: "#2c3446" }).stroke();
  drawPath(
    context,
    path.map(({ re, im }) => ({ x: re * unit, y: -im * unit })),
  );
}

function drawOverlay() {
  const canvas = find("orbit-overlay", HTMLCanvasElement);
  canvas.hidden = !shown;
  if (!shown) return;
  const { camera } = view;
  const context = prepare(canvas, windowSize());
  const start = offsetOf(camera, shown.point);
  if (camera.zoom <= MAX_OVERLAY_ZOOM) {
    const origin = offsetOf(camera, { re: ZERO, im: ZERO });
    const unit = 1 / Number(spanOf(camera, 1));
    const { right, down } = inverseAxes(camera);
    const path = shown.path.map(({ re, im }) => ({
      x: origin.x + (re * right.re + im * right.im) * unit,
      y: origin.y + (re * down.re + im * down.im) * unit,
    }));
    drawPath(context, [start, ...path]);
  }
  context.beginPath();
  context.arc(start.x, start.y, 7, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#000", lineWidth: 4 }).stroke();
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 }).stroke();
}

/** @param {Orbit} orbit */
function summarise({ count, iterations, engine, precision, steps, truncated }) {
  const fate = count
    ? `Escapes at step ${formatCount(count)}`
    : `Has not escaped after ${formatCount(iterations)} steps`;
  const cut = truncated ? ` The first ${formatCount(steps.length)} are shown.` : "";
  return `${fate}, in ${precision} on ${engine}.${cut}`;
}

/** @param {Offset} offset */
export async function showOrbit(offset) {
  const point = pointAt(view.camera, offset);
  const outcome = make("span", {}, "Following it…");
  loading.abort();
  const { signal } = (loading = new AbortController());
  shown = { point, path: [] };
  openPanel("orbit");
  drawOverlay();
  find("orbit-summary").replaceChildren(make("code", {}, formatPoint(point)), make("br"), outcome);
  find("orbit-result").hidden = true;
  const body = {
    ...placeFields({ ...view.camera, centre: point }),
    ...styleFields(view.style),
    palette_scale: undefined,
    // The middle pixel of a picture like a tile, so that the server picks a tile's precision.
    span: spanOf(view.camera, 255),
    iterations: currentLimit() || "auto",
    ...{ width: 255, height: 255, samples: 1, px: 127, py: 127 },
  };
  try {
    /** @type {Orbit} */
    const orbit = await callJson("v1/orbit", { body, signal });
    shown = { point, path: orbit.steps.map(({ z }) => ({ re: Number(z.re), im: Number(z.im) })) };
    outcome.textContent = summarise(orbit);
    listSteps(orbit.steps);
    drawPlot(shown.path);
    drawOverlay();
    find("orbit-result").hidden = false;
    find("orbit-julia").hidden = Boolean(view.style.julia_re);
  } catch (error) {
    showErrorIn(outcome, error);
  }
}

export function startOrbit() {
  onViewChange((_, before) => {
    const restyled = JSON.stringify(before.style) !== JSON.stringify(view.style);
    if (restyled && isOpen("orbit")) closePanel();
  });
  keepFresh("orbit", drawOverlay);
  addEventListener("resize", drawOverlay);
  find("orbit").addEventListener("close", () => {
    loading.abort();
    shown = null;
    drawOverlay();
  });
  find("orbit-julia").onclick = () => shown && showJulia(shown.point);
}
