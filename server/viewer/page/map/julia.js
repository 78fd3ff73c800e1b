// A small picture of the Julia set of the point under the pointer, or without one, of the centre.
import { ROOT_TILE, callTile } from "../api.js";
import { MIDDLE, pointAt } from "../camera.js";
import * as decimal from "../decimal.js";
import { contextOf, find } from "../dom.js";
import { LatestOnly } from "../latest.js";
import { showError } from "../messages.js";
import { showJulia } from "../panels/adjust.js";
import { JULIA_PLACE, onViewChange, view, viewOf } from "../view.js";
import { tileFields } from "./grid.js";
import { offsetOfEvent } from "./grip.js";

/** Enough for so small a picture, and quick wherever the pointer goes. */
const ITERATIONS = 400;
const PLACES = 9;

const canvas = find("julia-picture", HTMLCanvasElement);
const drawing = new LatestOnly((signal) =>
  draw(signal).catch((error) => showError("julia", "No Julia preview", error)),
);
let switchedOn = false;
let pointer = MIDDLE;

export function isPreviewingJulia() {
  return switchedOn && !view.style.julia_re;
}

/** @param {AbortSignal} signal */
async function draw(signal) {
  const point = pointAt(view.camera, pointer);
  const [re, im] = [point.re, point.im].map((n) => decimal.format(decimal.withPlaces(n, PLACES)));
  // A period that suits a deep view would leave the whole set one colour.
  const style = { ...view.style, julia_re: re, julia_im: im, palette_period: "auto" };
  const fields = tileFields(viewOf(JULIA_PLACE).camera, style);
  const quick = { span: JULIA_PLACE.span, iterations: ITERATIONS, samples: 1, reuse: false };
  const { image } = await callTile(ROOT_TILE, { ...fields, ...quick }, signal);
  contextOf(canvas).reset();
  contextOf(canvas).drawImage(image, 0, 0);
  image.close();
}

function refresh() {
  Object.assign(find("julia-button"), {
    ariaPressed: String(isPreviewingJulia()),
    disabled: Boolean(view.style.julia_re),
  });
  find("julia-preview").hidden = !isPreviewingJulia();
  if (isPreviewingJulia()) drawing.request();
  else drawing.cancel();
}

/**
 * A finger cannot hover, so its tap opens the centre's set, which is the one on show.
 * @param {import("../camera.js").Offset} click
 */
export function openPreviewedJulia(click) {
  showJulia(pointAt(view.camera, pointer === MIDDLE ? MIDDLE : click));
}

export function toggleJuliaPreview() {
  switchedOn = !switchedOn;
  refresh();
}

export function startJuliaPreview() {
  find("map").addEventListener("pointermove", (event) => {
    pointer = event.pointerType === "touch" ? MIDDLE : offsetOfEvent(event);
    if (isPreviewingJulia()) drawing.request();
  });
  onViewChange(refresh);
  refresh();
}
