// The benchmarks that the server measures on request, drawn row by row as it does.
import { call, cutShort, whole } from "../api.js";
import { find, formatTime } from "../dom.js";
import { Failure } from "../failure.js";
import { showErrorIn } from "../messages.js";
import { onViewChange, windowSize } from "../view.js";
import { LOGARITHMIC, linesBy, plot } from "./plot.js";
import { labRequest } from "./race.js";

/** @import { Line } from "./plot.js" */
/**
 * @typedef {object} Row
 * @property {string} engine
 * @property {number} threads
 * @property {number} width
 * @property {number} compute_ms
 * @property {number} speedup
 * @property {number | null} steps_per_second
 * @property {import("../view.js").Fields} [values] of the fields that a sweep varies
 */
/** @typedef {{rows: Row[], crossover?: number | null, warnings: string[]}} Result */

const REPEATS = 3;
const LARGEST_SIDE = 1024;

/**
 * @param {HTMLElement} chart
 * @param {Row[]} rows
 */
function plotCores(chart, rows) {
  const onCores = rows.filter(({ engine }) => engine === "single" || engine === "cpu");
  const most = Math.max(2, ...onCores.map(({ threads }) => threads));
  /** @type {Line[]} */
  const levels = rows
    .filter((row) => !onCores.includes(row))
    .map(({ engine, speedup }) => ({
      label: engine,
      look: "level",
      points: [
        [1, speedup],
        [most, speedup],
      ],
    }));
  const cores = linesBy(
    onCores,
    () => "cpu",
    (row) => [row.threads, row.speedup],
  );
  plot(
    chart,
    { label: "Cores", format: String, steps: [1, 2, 4, 8, 16, 32, 64] },
    {
      label: "Speedup",
      format: (value) => `${Number(value.toFixed(2))}×`,
      scale: { range: (_, __, max) => [0, max * 1.1] },
    },
    [
      ...cores,
      ...levels,
      {
        label: "ideal",
        look: "ideal",
        points: [
          [1, 1],
          [most, most],
        ],
      },
    ],
  );
}

/**
 * @param {HTMLElement} chart
 * @param {Row[]} rows
 */
function plotSizes(chart, rows) {
  plot(
    chart,
    { label: "Pixels per side", format: String, scale: { distr: LOGARITHMIC, log: 2 } },
    { label: "Compute time", format: formatTime, scale: { distr: LOGARITHMIC } },
    linesBy(
      rows,
      (row) => row.engine,
      (row) => [row.width, row.compute_ms],
    ),
  );
}

/** @param {Result} result */
function conclusion({ crossover, warnings }) {
  const found = crossover ? `A device beats the CPU from ${crossover} pixels square.` : "";
  return [crossover === null ? "No device beats the CPU at these sizes." : found, ...warnings].join(
    " ",
  );
}

/**
 * A benchmark's events, up to `done`. Throws if it fails, or ends before that.
 * @param {object} body
 * @param {AbortSignal} signal
 */
async function* eventsOf(body, signal) {
  const response = await call("v1/benchmarks?format=ndjson", { body, signal });
  const stream = /** @type {ReadableStream} */ (response.body);
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await whole(reader.read(), signal);
    if (done) throw cutShort();
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.event === "error") throw new Failure(event.detail);
      yield event;
      if (event.event === "done") return;
    }
  }
}

/**
 * @param {string} kind the benchmark's, and the start of its elements' ids
 * @param {() => import("../view.js").Size} size
 * @param {(chart: HTMLElement, rows: Row[]) => void} draw
 * @param {() => object} [more] what else this kind takes
 */
export function startBenchmark(kind, size, draw, more) {
  const [button, note, chart] = ["measure", "note", "chart"].map((part) => find(`${kind}-${part}`));
  /** @type {AbortController | null} */
  let running = null;

  /** @param {AbortSignal} signal */
  async function measure(signal) {
    const body = { kind, ...more?.(), request: await labRequest(size(), signal), repeats: REPEATS };
    const rows = [];
    for await (const event of eventsOf(body, signal)) {
      if (event.event === "progress")
        note.textContent = `Measuring: ${Math.round(event.progress * 100)}%`;
      if (event.event === "row") rows.push(event.row);
      if (event.event === "row" || event.event === "done") draw(chart, event.rows ?? rows);
      if (event.event === "done") note.textContent = conclusion(event);
    }
  }

  onViewChange(() => running?.abort());
  button.onclick = async () => {
    if (running) return running.abort();
    const { signal } = (running = new AbortController());
    button.textContent = "Cancel";
    note.textContent = "Measuring…";
    await measure(signal).catch((error) => showErrorIn(note, error));
    if (signal.aborted) note.textContent = "Cancelled.";
    button.textContent = "Measure";
    running = null;
  };
}

export function startBenchmarks() {
  startBenchmark("engines", windowSize, plotCores);
  startBenchmark("sizes", () => ({ width: LARGEST_SIDE, height: LARGEST_SIDE }), plotSizes);
}
