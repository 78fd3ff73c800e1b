// Charts in the viewer's look, drawn by uPlot.

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {[number, number][]} points
 * @property {"ideal" | "level" | "dots"} [look] dashed, without markers, or without a line
 */
/**
 * @typedef {object} Axis
 * @property {string} label
 * @property {(value: number) => string} [format]
 * @property {uPlot.Scale} [scale]
 * @property {number[]} [steps] the distances allowed between ticks
 */

/** A scale's `distr`. */
export const LOGARITHMIC = 3;

const HEIGHT = 220;
const COLOURS = ["#ffb43c", "#5cb8ff", "#6ddfa0", "#c792ea", "#ff8a80", "#f5f07a"];
const MUTED = "#9aa5b9";
const GRID = { stroke: "#232a3a", width: 1 };

/** @type {string[]} Every line's label so far, so that an engine has one colour in all charts. */
const labels = ["cpu"];
/** @type {WeakMap<Element, uPlot>} */
const charts = new WeakMap();
const resizer = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries)
    if (contentRect.width)
      charts.get(target)?.setSize({ width: contentRect.width, height: HEIGHT });
});

/**
 * @param {Axis} axis
 * @returns {uPlot.Axis}
 */
function axisOf({ label, format, steps, scale }) {
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  /** @type {uPlot.Axis} */
  const axis = {
    label,
    font,
    labelFont: font,
    labelSize: 16,
    stroke: MUTED,
    ticks: { show: false },
  };
  axis.grid = { ...GRID };
  if (format) axis.values = (_, ticks) => ticks.map((tick) => (tick === null ? "" : format(tick)));
  if (steps) axis.incrs = steps;
  // A line at every tenth of a decade would bury the data.
  if (scale?.distr === LOGARITHMIC && scale.log !== 2)
    axis.filter = axis.grid.filter = (_, ticks) =>
      ticks.map((tick) => (tick.toExponential(0).startsWith("1") ? tick : null));
  return axis;
}

/**
 * @param {Line} line
 * @param {Axis} y
 * @returns {uPlot.Series}
 */
function seriesOf({ label, look }, { format = String }) {
  if (look !== "ideal" && !labels.includes(label)) labels.push(label);
  const stroke = look === "ideal" ? MUTED : COLOURS[labels.indexOf(label) % COLOURS.length];
  return {
    label,
    stroke,
    width: look === "ideal" ? 1 : 2,
    spanGaps: true,
    value: (_, value) => (value === null ? "" : format(value)),
    points: { show: !look || look === "dots", size: 5, fill: stroke },
    ...(look === "ideal" && { dash: [6, 6] }),
    ...(look === "dots" && { paths: () => null }),
  };
}

/**
 * Replaces whatever chart the element had.
 * @param {HTMLElement} element
 * @param {Axis} x
 * @param {Axis} y
 * @param {Line[]} lines
 */
export function plot(element, x, y, lines) {
  const xs = [...new Set(lines.flatMap(({ points }) => points.map(([at]) => at)))].sort(
    (a, b) => a - b,
  );
  const columns = lines
    .map(({ points }) => new Map(points))
    .map((map) => xs.map((at) => map.get(at) ?? null));
  const series = lines.map((line) => seriesOf(line, y));
  /** @type {uPlot.Options} */
  const options = {
    width: element.clientWidth,
    height: HEIGHT,
    scales: { x: { time: false, ...x.scale }, y: { ...y.scale } },
    axes: [
      { ...axisOf(x), size: x.format ? 22 : 34 },
      { ...axisOf(y), size: 52 },
    ],
    series: [{ label: x.label }, ...series],
    legend: {
      markers: { dash: (_, index) => (lines[index - 1].look === "ideal" ? "dashed" : "solid") },
    },
    cursor: { y: false },
  };
  charts.get(element)?.destroy();
  charts.set(element, new uPlot(options, [xs, ...columns], element));
  resizer.observe(element);
}

/**
 * One line for each name, in the order in which the names first come.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} nameOf
 * @param {(item: T) => [number, number]} pointOf
 * @returns {Line[]}
 */
export function linesBy(items, nameOf, pointOf) {
  return [...new Set(items.map(nameOf))].map((label) => ({
    label,
    points: items.filter((item) => nameOf(item) === label).map(pointOf),
  }));
}
