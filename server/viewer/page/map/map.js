// The map: gestures move the view, the view asks for tiles, and tiles are painted as they come.
import { find } from "../dom.js";
import { onServerChange } from "../server.js";
import { showTiles } from "../status.js";
import { onViewChange } from "../view.js";
import { Gestures } from "./gestures.js";
import { noteLimit } from "./limit.js";
import { Painter } from "./painter.js";
import { Tiles } from "./tiles.js";
import { TroubleReport } from "./trouble.js";

export function startMap() {
  const canvas = find("picture", HTMLCanvasElement);
  const tiles = new Tiles((arrived) => {
    canvas.ariaBusy = "true";
    noteLimit(tiles);
    showTiles(tiles, arrived);
    trouble.update(Boolean(arrived));
    painter.repaint();
  });
  const trouble = new TroubleReport(tiles);
  const painter = new Painter(canvas, tiles);

  onViewChange((cause) => {
    if (cause === "choice" || cause === "history") painter.stopGliding();
    tiles.update();
  });
  onServerChange(() => tiles.retryRefused());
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
