// Runs the view on one engine or on each in turn. Moving the view cancels the run.
import { callJson } from "../api.js";
import { opaqueColour } from "../colour/stops.js";
import { control, find, onSubmit } from "../dom.js";
import { Failure } from "../failure.js";
import { limitKnown } from "../map/limit.js";
import { clearMessage, showError } from "../messages.js";
import { pictureRequest } from "../picture.js";
import { listEngines, onServerChange, server } from "../server.js";
import { onViewChange, view, windowSize } from "../view.js";
import { newRaceLabel, showHistory } from "./history.js";
import { hidePicture, paintRun } from "./picture.js";
import { addRun } from "./table.js";

const form = find("lab-form", HTMLFormElement);
const progress = find("lab-progress", HTMLProgressElement);
let running = new AbortController();

/**
 * The request for this view with the lab's settings, on no engine in particular.
 * @param {import("../view.js").Size} size
 * @param {AbortSignal} signal
 * @returns {Promise<import("../view.js").Fields>}
 */
export async function labRequest(size, signal) {
  await limitKnown(signal);
  const [samples, math] = ["samples", "math"].map((name) => control(form, name).value);
  // The lab reads PNGs without alpha.
  const interior = opaqueColour(view.style.interior);
  return { ...pictureRequest(size), engine: undefined, interior, samples, math };
}

/**
 * A stream's timings are only in its record.
 * @param {string} id
 * @param {AbortSignal} signal
 */
function recordOf(id, signal) {
  if (!server.history) throw new Failure("Timings need a history, and this server keeps none.");
  return callJson(`v1/runs/${id}`, { signal }).catch((error) => {
    if (error.status !== 404) throw error;
    throw new Failure("Its record is missing. Behind a balancer, open one replica's own address.");
  });
}

/**
 * @param {string[]} engines
 * @param {AbortSignal} signal
 */
async function race(engines, signal) {
  const request = await labRequest(windowSize(), signal);
  const picture = JSON.stringify({ ...request, math: undefined });
  const label = engines.length > 1 ? newRaceLabel() : undefined;
  for (const engine of engines) {
    progress.removeAttribute("value");
    const onProgress = (/** @type {number} */ share) => (progress.value = share);
    const { id, pixels } = await paintRun({ ...request, engine, label }, signal, onProgress);
    addRun(await recordOf(id, signal), picture, pixels);
  }
  showHistory();
}

/** @param {boolean} busy */
function showBusy(busy) {
  progress.hidden = find("lab-cancel").hidden = !busy;
}

function stop() {
  running.abort();
  hidePicture();
  showBusy(false);
}

export function startRace() {
  const menu = control(form, "engine");
  listEngines(menu, "single");
  onServerChange(() => listEngines(menu, menu.value));
  onViewChange(stop);
  addEventListener("resize", stop);
  find("lab-cancel").onclick = stop;
  onSubmit(form, async ({ submitter }) => {
    stop();
    const { signal } = (running = new AbortController());
    const all = submitter === control(form, "race");
    clearMessage("lab");
    showBusy(true);
    try {
      await race(all ? server.engines.map(({ id }) => id) : [menu.value], signal);
      showBusy(false);
    } catch (error) {
      if (signal.aborted) return;
      stop();
      showError("lab", "No result", error);
    }
  });
}
