// What this host has rendered: the speed of its latest runs, and its pictures, a page at a time.
import { callJson, queryOf } from "../api.js";
import { find, formatRate, formatTime, make, makeRow } from "../dom.js";
import { explain } from "../failure.js";
import { showError, showErrorIn } from "../messages.js";
import { isOpen, uncoverMap } from "../panels/panels.js";
import { onServerChange, server } from "../server.js";
import { setView, viewAt } from "../view.js";
import { LOGARITHMIC, linesBy, plot } from "./plot.js";

/** @import { RunRecord } from "./table.js" */
/** @import { Fields } from "../view.js" */

/** Of each kind, so that a flood of tiles hides nothing else. */
const PLOTTED_RUNS = 100;
const LISTED_RUNS = 10;
const RACE = "Race ";
const COLUMNS = ["Picture", "Size", "Engine", "Time", "Started"];

/** The label that the runs of one race share. */
export function newRaceLabel() {
  return RACE + new Date().toISOString();
}

/** @param {RunRecord} run */
function raceOf({ label }) {
  return label?.startsWith(RACE) ? label : null;
}

/**
 * @param {Fields} filters
 * @returns {Promise<{runs: RunRecord[], next: string | null}>}
 */
function listRuns(filters) {
  return callJson(`v1/runs?${queryOf({ host: server.host, ...filters })}`);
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
    { label: "Iterations per second", format: formatRate, scale: { distr: LOGARITHMIC } },
    lines.map((line) => ({ ...line, look: "dots" })),
  );
}

/** @param {RunRecord} run */
function showOnMap({ request }) {
  try {
    setView(viewAt(request));
    uncoverMap();
  } catch (error) {
    showError("history", "The map cannot show that picture", error);
  }
}

/** @param {RunRecord} run */
function detailsOf(run) {
  const facts = {
    Run: run.id,
    Device: run.device,
    Reason: run.reason,
    Precision: run.precision,
    Phases: Object.entries(run.timing_ms)
      .map(([name, ms]) => `${name} ${formatTime(ms)}`)
      .join(", "),
    Checksum: run.checksum,
    Error: run.error,
  };
  const terms = Object.entries(facts).flatMap(([term, fact]) =>
    fact ? [make("dt", {}, term), make("dd", {}, fact)] : [],
  );
  const show = make("button", { onclick: () => showOnMap(run) }, "Show on the map");
  const cell = make("td", { colSpan: COLUMNS.length }, make("dl", {}, ...terms), show);
  return make("tr", { className: "details", hidden: true }, cell);
}

/** @param {Date} start */
function formatStart(start) {
  const today = start.toDateString() === new Date().toDateString();
  return start.toLocaleString([], today ? { timeStyle: "short" } : { dateStyle: "short" });
}

/**
 * A run's row, and the one that it opens.
 * @param {RunRecord} run
 */
function rowsOf(run) {
  const { started, label, request, engine, status, timing_ms } = run;
  const details = detailsOf(run);
  const opener = make(
    "button",
    { ariaExpanded: "false" },
    (!raceOf(run) && label) || `${request.formula}`,
  );
  opener.onclick = () => {
    details.hidden = !details.hidden;
    opener.ariaExpanded = String(!details.hidden);
  };
  const cells = [
    opener,
    `${request.width} × ${request.height}`,
    engine ?? "",
    status === "done" ? formatTime(timing_ms.total) : status,
    formatStart(new Date(started)),
  ];
  return [makeRow("td", cells), details];
}

/**
 * One body for each race, and for each stretch of runs between races.
 * @param {RunRecord[]} runs
 */
function bodiesOf(runs) {
  const bodies = [];
  for (const [index, run] of runs.entries()) {
    if (index === 0 || raceOf(run) !== raceOf(runs[index - 1])) {
      const heading = make("th", { scope: "rowgroup", colSpan: COLUMNS.length }, "Race");
      bodies.push(
        raceOf(run) ? make("tbody", { className: "race" }, make("tr", {}, heading)) : make("tbody"),
      );
    }
    bodies[bodies.length - 1].append(...rowsOf(run));
  }
  return bodies;
}

/** @param {string[]} trail the `before` of each page after the first, up to this one */
async function showPage(trail) {
  const before = trail.at(-1);
  const { runs, next } = await listRuns({
    kind: "render",
    limit: LISTED_RUNS,
    ...(before && { before }),
  });
  find("history-list").replaceChildren(
    make("thead", {}, makeRow("th", COLUMNS)),
    ...bodiesOf(runs),
  );
  find("history-pictures").hidden = runs.length === 0;
  /** @type {(to: string[]) => () => void} */
  const turnTo = (to) => () =>
    showPage(to).catch((error) => showErrorIn(find("history-note"), error));
  Object.assign(find("history-newer"), { disabled: !before, onclick: turnTo(trail.slice(0, -1)) });
  Object.assign(find("history-older"), {
    disabled: !next,
    onclick: turnTo([...trail, next ?? ""]),
  });
}

async function describeHistory() {
  if (server.guest) return "The history needs the server's token.";
  if (!server.history) return "This server keeps no history.";
  const pages = await Promise.all(
    ["render", "tile", "benchmark"].map((kind) =>
      listRuns({ kind, status: "done", limit: PLOTTED_RUNS }),
    ),
  );
  const runs = pages.flatMap((page) => page.runs);
  if (runs.length === 0) return `Nothing has run on ${server.host} yet.`;
  plotSpeeds(runs);
  await showPage([]);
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
