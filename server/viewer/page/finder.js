// Dives to the miniature set in view.
import { callJson } from "./api.js";
import { formatCount, make } from "./dom.js";
import { limitKnown } from "./map/limit.js";
import { clearMessage, showBriefly, showError } from "./messages.js";
import { pictureRequest } from "./picture.js";
import { newRunId, showProgress } from "./runs.js";
import { onViewChange, setView, view, viewOf } from "./view.js";

/** @typedef {{period: number, size: string, request: import("./view.js").Fields}} Found */

/** @type {AbortController | undefined} */
let searching;

/** @param {AbortSignal} signal */
async function search(signal) {
  const progress = make("progress", { ariaLabel: "Search" });
  const cancel = make("button", { onclick: cancelFind }, "Cancel");
  const controls = make("span", { className: "row" }, progress, cancel);
  showBriefly("find", "note", "Looking for a miniature set", controls);
  await limitKnown(signal);
  const id = newRunId("find");
  showProgress(id, progress, signal);
  /** @type {Found} */
  const { period, size, request } = await callJson("v1/find", {
    body: { ...pictureRequest(), id },
    signal,
  });
  const iterations = view.style.iterations === "auto" ? "auto" : String(request.iterations);
  setView({ camera: viewOf(request).camera, style: { ...view.style, iterations } });
  // The exponent may be past a double's.
  const scale = size.replace(/^[\d.]+/, (digits) => Number(digits).toPrecision(3));
  showBriefly(
    "find",
    "note",
    `Period ${formatCount(period)}`,
    `Its size is ${scale} of the whole set's.`,
  );
}

export function cancelFind() {
  if (!searching) return;
  searching.abort();
  searching = undefined;
  clearMessage("find");
}

export async function toggleFind() {
  if (searching) return cancelFind();
  const attempt = (searching = new AbortController());
  await search(attempt.signal).catch((error) => showError("find", "Nothing found", error));
  attempt.abort();
  if (searching === attempt) searching = undefined;
}

export function startFinder() {
  onViewChange(cancelFind);
}
