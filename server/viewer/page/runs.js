// Runs on the server, while they last.
import { callJson } from "./api.js";
import { sleep } from "./retry.js";

const PROGRESS_MS = 300;

/**
 * A name by which to watch a run before its answer comes. crypto.randomUUID() would need HTTPS.
 * @param {string} kind
 */
export function newRunId(kind) {
  const words = [...crypto.getRandomValues(new Uint32Array(2))];
  return [kind, ...words.map((word) => word.toString(36))].join("-");
}

/**
 * Keeps a bar at a run's progress until the signal stops it.
 * @param {string} id
 * @param {HTMLProgressElement} bar
 * @param {AbortSignal} signal
 */
export async function showProgress(id, bar, signal) {
  while (!signal.aborted) {
    await sleep(PROGRESS_MS);
    // Behind a balancer another replica may answer, which costs the bar but not the result.
    const run = await callJson(`v1/runs/${id}`, { signal }).catch(() => null);
    if (run?.progress) bar.value = run.progress;
  }
}
