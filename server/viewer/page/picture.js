// The view as one picture, for whatever renders it whole.
import { spanOf } from "./camera.js";
import { currentLimit } from "./map/limit.js";
import { frameFor, placeFields, styleFields, view, windowSize } from "./view.js";

/**
 * The request for the largest part of the window that has this shape, as the map shows it.
 * @param {import("./view.js").Size} size in pixels
 * @returns {import("./view.js").Fields}
 */
export function pictureRequest(size = windowSize()) {
  const { camera, style } = view;
  const span = spanOf(camera, frameFor(size).width);
  const iterations = currentLimit() || style.iterations;
  return { ...placeFields(camera), span, ...size, ...styleFields(style), iterations };
}
