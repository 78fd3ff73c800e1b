// The status bar: where the view is, and how its tiles were rendered.
import { spanOf } from "./camera.js";
import * as decimal from "./decimal.js";
import { find, formatCount, formatTime } from "./dom.js";
import { currentLimit } from "./map/limit.js";
import { onViewChange, setStyle, view, windowSize } from "./view.js";

/** @import { Tile, Tiles } from "./map/tiles.js" */

/** @type {Record<string, string>} */
const WARNINGS = {
  precision_exhausted:
    "Precision exhausted: pixels here are closer than this precision can tell apart. The editor says why this formula goes no deeper.",
  iterations_exhausted: "This view needs more iterations than the server allows.",
  needs_start: "From 0 this formula goes nowhere. Give it a start in the editor, such as c.",
};

/** @type {Record<string, string>} */
const SOURCES = { hit: "Cached", samples: "Recoloured" };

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
function showTile(headers) {
  find("status-iterations").textContent = formatCount(currentLimit());
  find("status-precision").textContent = headers.get("Fractile-Precision");
  find("status-engine").textContent = headers.get("Fractile-Engine");
  const total = /\btotal;dur=([\d.]+)/.exec(headers.get("Server-Timing") ?? "")?.[1];
  find("status-time").textContent = formatTime(Number(total));
  const source = SOURCES[headers.get("Fractile-Cache") ?? ""] ?? "Tile";
  const lossy = headers.get("Content-Type") === "image/webp";
  find("status-source").textContent = lossy ? `${source}, WebP` : source;
}

/**
 * @param {Tiles} tiles
 * @param {Tile} [arrived]
 */
export function showTiles(tiles, arrived) {
  const shown = tiles.wanted.flatMap(({ headers }) => headers ?? []);
  const value = shown.length / (tiles.wanted.length || 1);
  Object.assign(find("loading"), { value, hidden: tiles.finished });
  const latest = arrived?.headers ?? shown.at(-1);
  if (!latest) return;
  showTile(latest);

  const warnings = new Set(
    shown.flatMap((headers) => headers.get("Fractile-Warning")?.split(/,\s*/) ?? []),
  );
  const lines = [...warnings].map((warning) => WARNINGS[warning] ?? warning);
  if (tiles.samples !== view.style.samples)
    lines.push(`The server's limits allow ${tiles.samples} × ${tiles.samples} samples a pixel.`);
  const [line, textContent] = [find("status-warning"), lines.join(" ")];
  if (line.textContent !== textContent) Object.assign(line, { textContent, hidden: !textContent });
}

export function startStatus() {
  const show = () => {
    const { camera } = view;
    find("status-centre").textContent = formatPoint(camera.centre);
    find("status-zoom").textContent = formatCount(Number(camera.zoom.toFixed(1)));
    find("status-span").textContent = spanOf(camera, windowSize().width, 3);
    find("status-fixed").hidden = view.style.iterations === "auto";
  };
  find("status-fixed").onclick = () => setStyle({ iterations: "auto" });
  onViewChange(show);
  addEventListener("resize", show);
  show();
}
