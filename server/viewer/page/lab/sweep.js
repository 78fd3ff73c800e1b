// A sweep: the view timed with every combination of some values of one or two request fields.
import { control, find, formatRate, formatTime, make, makeRow, onSubmit } from "../dom.js";
import { Failure } from "../failure.js";
import { server } from "../server.js";
import { windowSize } from "../view.js";
import { startBenchmark } from "./benchmarks.js";

/** @import { Row } from "./benchmarks.js" */

/** @type {Record<string, () => unknown[]>} The fields on offer, and the values first suggested. */
const FIELDS = {
  engine: () => server.engines.map(({ id }) => id),
  threads: () => [1, 2, 4],
  precision: () => ["f32", "f64", "deep"],
  math: () => ["strict", "relaxed"],
  shortcuts: () => [true, false],
  samples: () => [1, 2, 3],
  iterations: () => [100, 1000, 10000],
  shading: () => ["none", "relief"],
};
const AXES = ["first", "second"];

const form = find("sweep-form", HTMLFormElement);

/** @param {string} axis */
function suggestValues(axis) {
  const values = FIELDS[control(form, axis).value]?.();
  Object.assign(control(form, `${axis}-values`), {
    value: values?.join(", ") ?? "",
    disabled: !values,
  });
}

function typedSweep() {
  const [first, second] = AXES.map((axis) => control(form, axis).value);
  if (first === second) throw new Failure("Choose two different fields.");
  const vary = AXES.filter((axis) => control(form, axis).value).map((axis) => [
    control(form, axis).value,
    control(form, `${axis}-values`).value.match(/[^\s,;]+/g) ?? [],
  ]);
  return { vary: Object.fromEntries(vary) };
}

/**
 * @param {HTMLElement} chart
 * @param {Row[]} rows
 */
function listRows(chart, rows) {
  const slowest = Math.max(...rows.map((row) => row.compute_ms));
  const lines = rows.map(({ values = {}, compute_ms, speedup, steps_per_second }) => {
    const bar = make("span", { className: "compute" });
    bar.style.width = `${(100 * compute_ms) / slowest}%`;
    return makeRow("td", [
      Object.values(values).join(", "),
      make("div", { className: "split" }, bar),
      formatTime(compute_ms),
      `${speedup.toFixed(2)}×`,
      steps_per_second ? formatRate(steps_per_second) : "–",
    ]);
  });
  const varied = Object.keys(rows[0]?.values ?? {}).join(", ");
  const head = makeRow("th", [varied, "Compute", "Speedup", "Steps/s"]);
  head.cells[1].colSpan = 2;
  chart.replaceChildren(make("table", {}, make("thead", {}, head), make("tbody", {}, ...lines)));
}

export function startSweep() {
  for (const axis of AXES) {
    const menu = control(form, axis);
    menu.append(...Object.keys(FIELDS).map((name) => new Option(name)));
    menu.onchange = () => suggestValues(axis);
  }
  control(form, "first").value = "precision";
  AXES.forEach(suggestValues);
  // Enter in the form presses the button, which does the work.
  onSubmit(form, () => {});
  startBenchmark("sweep", windowSize, listRows, typedSweep);
}
