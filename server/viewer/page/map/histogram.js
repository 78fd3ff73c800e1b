// The histogram scale depends on the whole picture, so no tile can have it. The window is rendered
// in one piece whenever it rests, and laid over tiles that are drawn on another scale.
import { call, whole } from "../api.js";
import { contextOf, find } from "../dom.js";
import { LatestOnly } from "../latest.js";
import { clearMessage, showError } from "../messages.js";
import { pictureRequest } from "../picture.js";
import { onServerChange } from "../server.js";
import { onViewChange, view, windowSize } from "../view.js";
import { limitKnown } from "./limit.js";

const canvas = find("histogram-picture", HTMLCanvasElement);

function isWanted() {
  return view.style.palette_scale === "histogram" && !view.style.color;
}

/** @param {AbortSignal} signal */
async function draw(signal) {
  if (!isWanted()) return;
  await limitKnown(signal);
  const [width, height] = Object.values(windowSize()).map((n) => Math.round(n * devicePixelRatio));
  const body = { ...pictureRequest({ width, height }), reuse: true };
  const response = await call("v1/render", { body, signal });
  const image = await whole(response.blob().then(createImageBitmap), signal);
  if (!signal.aborted)
    contextOf(Object.assign(canvas, { width, height, hidden: false })).drawImage(image, 0, 0);
  image.close();
  clearMessage("histogram");
}

export function startHistogram() {
  const drawing = new LatestOnly((signal) =>
    draw(signal).catch((error) => showError("histogram", "No histogram colours", error)),
  );
  const discard = () => {
    drawing.cancel();
    canvas.hidden = true;
  };
  onViewChange((cause, before) => {
    const moved = before.camera !== view.camera;
    if (moved || !isWanted()) discard();
    if (!moved || cause !== "hold") drawing.request();
  });
  addEventListener("resize", () => {
    discard();
    drawing.request();
  });
  onServerChange(() => drawing.request());
}
