// Renders the window's picture in one run, and paints its rows over the map as they arrive.
import { call, cutShort } from "../api.js";
import { contextOf, find } from "../dom.js";
import { decodeRows } from "./png.js";

/** @import { Fields } from "../view.js" */

const canvas = find("lab-picture", HTMLCanvasElement);

export function hidePicture() {
  canvas.hidden = true;
}

/**
 * @param {Fields} request
 * @param {AbortSignal} signal
 * @param {(share: number) => void} onProgress
 * @returns {Promise<{id: string, pixels: Uint32Array}>} the run's id, and what it drew
 */
export async function paintRun(request, signal, onProgress) {
  const [width, height] = [Number(request.width), Number(request.height)];
  const image = new ImageData(width, height);
  const context = contextOf(Object.assign(canvas, { width, height, hidden: false }));
  // A veil over the map shows how far the run has got.
  context.fillStyle = "#080a10d0";
  context.fillRect(0, 0, width, height);

  const response = await call("v1/render", { body: { ...request, stream: true }, signal });
  let painted = 0;
  for await (const rows of decodeRows(/** @type {ReadableStream} */ (response.body), image)) {
    context.putImageData(image, 0, 0, 0, painted, width, rows - painted);
    painted = rows;
    onProgress(rows / height);
  }
  signal.throwIfAborted();
  if (painted < height) throw cutShort();
  return {
    id: response.headers.get("Fractile-Run") ?? "",
    pixels: new Uint32Array(image.data.buffer),
  };
}
