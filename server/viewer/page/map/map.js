// The map: gestures move the view, the view asks for tiles, and tiles are painted as they come.
import { find } from "../dom.js";
import { clearMessage, showMessage } from "../messages.js";
import { onServerChange } from "../server.js";
import { showTile } from "../status.js";
import { onViewChange } from "../view.js";
import { Gestures } from "./gestures.js";
import { Painter } from "./painter.js";
import { Tiles } from "./tiles.js";

/** @param {Tiles} tiles */
function reportTrouble(tiles) {
  const [error] = tiles.failures.values();
  if (tiles.wanted.length === 0)
    showMessage("tiles", "error", "This place is off the map", "Press H to return to the set.");
  else if (!error) clearMessage("tiles");
  else if (error.passing)
    showMessage("tiles", "error", "Tiles are not arriving", `${error.message} Trying again…`);
  else showMessage("tiles", "error", "This view cannot be drawn", error.message);
}

export function startMap() {
  const progress = find("loading", HTMLProgressElement);
  const canvas = find("picture", HTMLCanvasElement);
  const tiles = new Tiles((arrived) => {
    const shown = tiles.wanted.filter((tile) => tile.image);
    const headers = (arrived ?? shown.at(-1))?.headers;
    if (headers) showTile(headers);
    progress.value = shown.length / (tiles.wanted.length || 1);
    progress.hidden = tiles.complete;
    canvas.ariaBusy = "true";
    reportTrouble(tiles);
    painter.repaint();
  });
  const painter = new Painter(canvas, tiles);

  onViewChange((cause) => {
    if (cause !== "gesture") painter.stopGliding();
    tiles.update();
  });
  onServerChange(() => tiles.retryAll());
  // Moving the window to a screen of another density resizes nothing, but ends this query's match.
  const watchDensity = () => {
    const density = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    density.addEventListener("change", watchDensity, { once: true });
    tiles.update();
  };
  addEventListener("resize", () => tiles.update());
  watchDensity();
  return new Gestures(find("map"), (from) => painter.glideFrom(from));
}
