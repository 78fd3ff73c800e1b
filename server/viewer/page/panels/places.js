// The gallery, and coordinates to read or type.
import { callJson, callTile } from "../api.js";
import { spanOf } from "../camera.js";
import { contextOf, control, find, make, onSubmit } from "../dom.js";
import { clearMessage, showError } from "../messages.js";
import { placeFields, setView, view, viewOf, visit, windowSize } from "../view.js";
import { keepFresh } from "./panels.js";

/** @import { Fields } from "../view.js" */
/** @typedef {{name: string, request: Fields}} Place */

/** @type {Map<HTMLCanvasElement, Place>} */
const blankThumbnails = new Map();

/** @param {Place} place */
function makeCard(place) {
  const canvas = make("canvas", { width: 256, height: 168 });
  blankThumbnails.set(canvas, place);
  const depth = make("span", { className: "hint" }, `span ${place.request.span}`);
  const onclick = () => visit(place.request);
  return make("button", { onclick }, canvas, make("span", {}, place.name), depth);
}

/**
 * A thumbnail is tile 0/0/0 put over the place: cached, and open where only tiles are. They come
 * one at a time, to leave the server to the map.
 * @param {AbortSignal} signal
 */
async function fillGallery(signal) {
  if (!find("gallery").hasChildNodes())
    find("gallery").append(...(await callJson("viewer/gallery.json", { signal })).map(makeCard));
  for (const [canvas, { request }] of blankThumbnails) {
    const tile = { z: 0, x: 0n, y: 0n, dense: false };
    const response = await callTile(tile, { ...request, samples: 2 }, signal).catch(() => null);
    if (!response) continue; // A place past the server's limits says so when it is chosen.
    const image = await createImageBitmap(await response.blob());
    contextOf(canvas).drawImage(image, 0, (canvas.height - image.height) / 2);
    blankThumbnails.delete(canvas);
  }
}

export function startPlaces() {
  find("places").addEventListener("open", () => {
    const loading = new AbortController();
    find("places").addEventListener("close", () => loading.abort(), { once: true });
    fillGallery(loading.signal).catch((error) => showError("places", "No gallery", error));
  });

  const form = find("go-form", HTMLFormElement);
  keepFresh("places", () => {
    const span = spanOf(view.camera, windowSize().width, 6);
    const fields = { rotate: 0, ...placeFields(view.camera), span };
    for (const [name, value] of Object.entries(fields))
      if (control(form, name)) control(form, name).value = String(value);
  });
  onSubmit(form, () => {
    const typed = /** @type {Fields} */ (Object.fromEntries(new FormData(form)));
    try {
      setView({ camera: viewOf({ ...typed, ...windowSize(), flip: view.camera.flip }).camera });
      clearMessage("places");
    } catch (error) {
      showError("places", "That is not a place", error);
    }
  });
}
