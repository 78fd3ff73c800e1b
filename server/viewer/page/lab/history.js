// What this host has rendered lately: the speed of each run, and the last few pictures.
import { callJson, queryOf } from "../api.js";
import { find, formatTime, make } from "../dom.js";
import { explain } from "../failure.js";
import { isOpen } from "../panels/panels.js";
import { onServerChange, server } from "../server.js";
import { LOGARITHMIC, linesBy, plot } from "./plot.js";

/** @import { RunRecord } from "./table.js" */

/** Of each kind, so that a flood of tiles hides nothing else. */
const PLOTTED_RUNS = 100;
const LISTED_RUNS = 6;

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/**
 * @param {string} kind
 * @returns {Promise<RunRecord[]>}
 */
async function latestRuns(kind) {
  const query = queryOf({ kind, host: server.host, status: "done", limit: PLOTTED_RUNS });
  return (await callJson(`v1/runs?${query}`)).runs;
}

/** @param {RunRecord[]} runs */
function plotSpeeds(runs) {
  const lines = linesBy(
    runs.filter((run) => run.iterations_total > 0 && run.timing_ms.compute > 0),
    (run) => run.engine,
    (run) => [
      Date.parse(run.started) / 1000,
      (1000 * run.iterations_total) / run.timing_ms.compute,
    ],
  );
  plot(
    find("history-chart"),
    { label: "Time", scale: { time: true } },
    { label: "Iterations per second", format: compact.format, scale: { distr: LOGARITHMIC } },
    lines.map((line) => ({ ...line, look: "dots" })),
  );
}

/** @param {RunRecord} run */
function rowOf({ started, label, request, engine, timing_ms }) {
  const when = new Date(started).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  const cells = [
    label ?? request.formula,
    `${request.width} × ${request.height}`,
    engine,
    formatTime(timing_ms.total),
    when,
  ];
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

async function describeHistory() {
  if (server.guest) return "The history needs the server's token.";
  if (!server.history) return "This server keeps no history.";
  const [renders, ...others] = await Promise.all(["render", "tile", "benchmark"].map(latestRuns));
  const runs = renders.concat(...others);
  if (runs.length === 0) return `Nothing has run on ${server.host} yet.`;
  plotSpeeds(runs);
  find("history-list").replaceChildren(...renders.slice(0, LISTED_RUNS).map(rowOf));
  return `The latest runs on ${server.host}. Iterations that a shortcut skipped count too.`;
}

export async function showHistory() {
  if (!isOpen("lab")) return;
  find("history-note").textContent = await describeHistory().catch(explain);
}

export function startHistory() {
  find("lab").addEventListener("open", showHistory);
  find("history-refresh").onclick = showHistory;
  onServerChange(showHistory);
}
