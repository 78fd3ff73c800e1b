// The status bar: where the view is, and how its tiles were rendered.
import { spanOf } from "./camera.js";
import * as decimal from "./decimal.js";
import { find, formatCount, formatTime } from "./dom.js";
import { onViewChange, view, windowSize } from "./view.js";

/** @type {Record<string, string>} */
const WARNINGS = {
  precision_exhausted:
    "Precision exhausted: pixels here are closer than this precision can tell apart. Only built-in formulas go deeper.",
};

let tileIterations = 0;

/** The limit in force, which for `auto` only the server knows; 0 until it has said. */
export function currentIterations() {
  return Number(view.style.iterations) || tileIterations;
}

/** @param {decimal.Decimal} number */
function abbreviate(number) {
  const text = decimal.format(number);
  return text.length > 20 ? `${text.slice(0, 13)}…${text.slice(-5)}` : text;
}

/** @param {import("./camera.js").Point} point */
export function formatPoint({ re, im }) {
  return `${abbreviate(re)} ${im.units < 0n ? "−" : "+"} ${abbreviate(im).replace("-", "")}i`;
}

/** @param {Headers} headers a tile's */
export function showTile(headers) {
  tileIterations = Number(headers.get("Fractile-Iterations"));
  find("status-iterations").textContent = formatCount(tileIterations);
  find("status-precision").textContent = headers.get("Fractile-Precision");
  find("status-engine").textContent = headers.get("Fractile-Engine");
  const total = /\btotal;dur=([\d.]+)/.exec(headers.get("Server-Timing") ?? "")?.[1];
  find("status-time").textContent = formatTime(Number(total));
  find("status-source").textContent = headers.get("Fractile-Cache") === "hit" ? "Cached" : "Tile";

  const warning = headers.get("Fractile-Warning") ?? "";
  const textContent = WARNINGS[warning] ?? warning;
  const line = find("status-warning");
  if (line.textContent !== textContent) Object.assign(line, { textContent, hidden: !warning });
}

export function startStatus() {
  const show = () => {
    const { camera } = view;
    find("status-centre").textContent = formatPoint(camera.centre);
    find("status-zoom").textContent = formatCount(Number(camera.zoom.toFixed(1)));
    find("status-span").textContent = spanOf(camera, windowSize().width, 3);
  };
  onViewChange(show);
  addEventListener("resize", show);
  show();
}
