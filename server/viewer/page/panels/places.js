// The gallery, and coordinates to read or type.
import { ROOT_TILE, callJson, callTile } from "../api.js";
import { spanOf } from "../camera.js";
import { contextOf, fillForm, find, make, onSubmit } from "../dom.js";
import { clearMessage, showError } from "../messages.js";
import { patiently } from "../retry.js";
import { onServerChange } from "../server.js";
import { placeFields, setView, view, viewAt, viewOf, windowSize } from "../view.js";
import { isOpen, keepFresh, uncoverMap } from "./panels.js";

/** @import { Fields } from "../view.js" */
/** @typedef {{name: string, request: Fields}} Place */

/** @type {Map<HTMLCanvasElement, Place>} */
const blankThumbnails = new Map();

/** @param {Place} place */
function makeCard(place) {
  const canvas = make("canvas", { width: 256, height: 168 });
  blankThumbnails.set(canvas, place);
  const depth = make("span", { className: "hint" }, `span ${place.request.span}`);
  const onclick = () => {
    setView(viewAt(place.request));
    uncoverMap();
  };
  return make("button", { onclick }, canvas, make("span", {}, place.name), depth);
}

/** @param {AbortSignal} signal */
async function listPlaces(signal) {
  const showFailure = (/** @type {unknown} */ error) => showError("gallery", "No gallery", error);
  try {
    const list = () => callJson("viewer/gallery.json", { signal });
    find("gallery").replaceChildren(...(await patiently(list, signal, showFailure)).map(makeCard));
    clearMessage("gallery");
  } catch (error) {
    showFailure(error);
  }
}

/**
 * A thumbnail is tile 0/0/0 put over the place: cached, and open where only tiles are. They come
 * one at a time, to leave the server to the map.
 * @param {AbortSignal} signal
 */
async function fillGallery(signal) {
  if (!find("gallery").hasChildNodes()) await listPlaces(signal);
  for (const [canvas, { request }] of blankThumbnails) {
    const draw = () => callTile(ROOT_TILE, { ...request, samples: 2 }, signal);
    const tile = await patiently(draw, signal).catch(() => null);
    if (!tile) continue; // A place past the server's limits says so when it is chosen.
    contextOf(canvas).drawImage(tile.image, 0, (canvas.height - tile.image.height) / 2);
    blankThumbnails.delete(canvas);
  }
}

export function startPlaces() {
  let filling = new AbortController();
  const refill = () => {
    filling.abort();
    clearMessage("gallery");
    if (isOpen("places")) fillGallery((filling = new AbortController()).signal);
  };
  for (const event of ["open", "close"]) find("places").addEventListener(event, refill);
  onServerChange(refill);

  const form = find("go-form", HTMLFormElement);
  keepFresh("places", () => {
    const span = spanOf(view.camera, windowSize().width, 6);
    fillForm(form, { rotate: 0, ...placeFields(view.camera), span });
  });
  onSubmit(form, () => {
    const typed = /** @type {Fields} */ (Object.fromEntries(new FormData(form)));
    try {
      setView({
        camera: viewOf({ ...placeFields(view.camera), ...typed, ...windowSize() }).camera,
      });
      uncoverMap();
    } catch (error) {
      showError("places", "That is not a place", error);
    }
  });
}
