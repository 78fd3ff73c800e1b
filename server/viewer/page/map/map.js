// The map: gestures move the view, the view asks for tiles, and tiles are painted as they come.
import { find } from "../dom.js";
import { onServerChange } from "../server.js";
import { showTiles } from "../status.js";
import { onViewChange, view } from "../view.js";
import { Gestures } from "./gestures.js";
import { noteLimit } from "./limit.js";
import { watchLink } from "./link.js";
import { Painter } from "./painter.js";
import { Tiles } from "./tiles.js";
import { TroubleReport } from "./trouble.js";

export function startMap() {
  const canvas = find("picture", HTMLCanvasElement);
  /** Whether a slider has moved on from the style of the tiles that are coming. */
  let behind = false;
  const catchUp = () => {
    behind = false;
    tiles.update();
  };
  const tiles = new Tiles((arrived) => {
    canvas.ariaBusy = "true";
    noteLimit(tiles);
    showTiles(tiles, arrived);
    trouble.update(Boolean(arrived));
    painter.repaint();
    if (behind && tiles.finished) catchUp();
  });
  const trouble = new TroubleReport(tiles);
  const painter = new Painter(canvas, tiles);

  onViewChange((cause, before) => {
    if (cause === "choice" || cause === "history") painter.stopGliding();
    // Starting again at each move of a slider would never let the outer tiles come.
    behind = cause === "hold" && before.style !== view.style && !tiles.finished;
    if (!behind) tiles.update();
  });
  onServerChange(() => tiles.retryRefused());
  // Moving the window to a screen of another density resizes nothing, but ends this query's match.
  const watchDensity = () => {
    const density = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    density.addEventListener("change", watchDensity, { once: true });
    tiles.update();
  };
  addEventListener("resize", () => tiles.update());
  watchLink();
  watchDensity();
  return new Gestures(find("map"), (from) => painter.glideFrom(from));
}
