// The table of runs. Each is compared only with runs of the same picture.
import { find, formatCount, formatTime, make } from "../dom.js";

/**
 * @typedef {object} RunRecord As /v1/runs gives it.
 * @property {string} id
 * @property {string} status
 * @property {string | null} error
 * @property {string | null} checksum
 * @property {string} started
 * @property {string} host
 * @property {string} engine
 * @property {string} device
 * @property {string} precision
 * @property {string | null} reason
 * @property {string | null} label
 * @property {import("../view.js").Fields} request
 * @property {Record<string, number>} timing_ms
 * @property {number} iterations_total
 */
/** @typedef {{record: RunRecord, differing: number, picture: string}} Run */

const PHASES = ["queue", "compile", "compute", "transfer", "encode"];
const MAX_RUNS = 30;

/** @type {Run[]} Newest first. */
let runs = [];
/** @type {{picture: string, pixels: Uint32Array} | undefined} The latest picture's first run. */
let first;

/**
 * The phases as they share out the run's time. `compute` holds the transfer, and whatever encoding
 * was done before the last pixel.
 * @param {Record<string, number>} timing
 */
function shares({ queue, compile, compute, transfer, encode, total }) {
  const left = total - queue - compile - compute;
  return [queue, compile, compute - transfer, transfer, Math.min(encode, left)];
}

/**
 * A bar of the run's phases, against the slowest run of its picture.
 * @param {Run} run
 * @param {Run[]} rivals
 */
function splitBar({ record }, rivals) {
  const totals = rivals.map((rival) => shares(rival.record.timing_ms).reduce((a, b) => a + b));
  const spans = shares(record.timing_ms).map((ms, index) => {
    const span = make("span", { className: PHASES[index] });
    span.style.width = `${(100 * Math.max(ms, 0)) / Math.max(...totals)}%`;
    return span;
  });
  return make("div", { className: "split" }, ...spans);
}

/** @param {Run} run */
function rowsOf(run) {
  const { engine, device, precision, reason, request, timing_ms: timing } = run.record;
  const rivals = runs.filter(({ picture }) => picture === run.picture);
  const oneCore = rivals.findLast(({ record }) => record.engine === "single")?.record.timing_ms;
  const cells = [
    oneCore ? `${(oneCore.compute / timing.compute).toFixed(2)}×` : "–",
    formatCount(run.differing),
    ...PHASES.map((phase) => formatTime(timing[phase])),
  ];
  const about = [device, `${precision} ${request.math}`, reason].filter(Boolean).join(" · ");
  const note = make(
    "td",
    { colSpan: cells.length + 1, className: "hint" },
    splitBar(run, rivals),
    about,
  );
  return make(
    "tbody",
    { className: run.picture === first?.picture ? "" : "earlier" },
    make(
      "tr",
      {},
      make("th", { scope: "row" }, request.engine === "auto" ? `auto: ${engine}` : engine),
      ...cells.map((cell) => make("td", {}, cell)),
    ),
    make("tr", {}, note),
  );
}

/**
 * @param {RunRecord} record
 * @param {string} picture the same for runs that ought to give the same pixels
 * @param {Uint32Array} pixels
 */
export function addRun(record, picture, pixels) {
  if (first?.picture !== picture) first = { picture, pixels };
  const expected = first.pixels;
  const differing = pixels.reduce(
    (sum, pixel, index) => sum + Number(pixel !== expected[index]),
    0,
  );
  runs = [{ record, differing, picture }, ...runs].slice(0, MAX_RUNS);
  const table = find("runs", HTMLTableElement);
  table.replaceChildren(table.createTHead(), ...runs.map(rowsOf));
  table.hidden = false;
}
