// Runs the lines that docs/maps.md gives for web maps, on its own example of layers.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";
import {
  assertSamePicture,
  eventually,
  pageTest,
  pixelsOf,
  saved,
  scratch,
  shared,
  useViewer,
} from "./support.js";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

function example(heading, language = "js") {
  const pattern = new RegExp(`^#+ ${heading}\n[^]*?^\`\`\`${language}\\b.*\n([^]*?)^\`\`\``, "m");
  return pattern.exec(read("docs/maps.md"))[1];
}

useViewer("--no-opencl", "--layers", saved("layers.json", example("Layers", "json layers.json")));

const SQUARE = { viewport: { width: 512, height: 512 } };
const CLIENTS = {
  "MapLibre GL": `<link rel="stylesheet" href="maplibre-gl/dist/maplibre-gl.css">
    <script type="module">import * as maplibregl from "./maplibre-gl/dist/maplibre-gl.mjs";`,
  OpenLayers: `<script src="ol/dist/ol.js"></script><script>`,
  // It would otherwise draw the next finer level, at half size.
  OpenSeadragon: `<script src="openseadragon/build/openseadragon/openseadragon.js"></script>
    <script>OpenSeadragon.DEFAULT_SETTINGS.minPixelRatio = 0.9;`,
};
const PAGES = {
  ...CLIENTS,
  Pyramids: `<script src="pmtiles/dist/pmtiles.js"></script>${CLIENTS["MapLibre GL"]}`,
};

/** Another origin, with a page for each client and the files of node_modules. */
const site = createServer((request, response) => {
  const name = decodeURIComponent(request.url.slice(1));
  if (name === "set.pmtiles") {
    const [first, last] = request.headers.range.match(/\d+/g).map(Number);
    const file = readFileSync(join(scratch, name));
    response.writeHead(206, { "Content-Range": `bytes ${first}-${last}/${file.length}` });
    return response.end(file.subarray(first, last + 1));
  }
  if (!PAGES[name])
    return response
      .setHeader("Content-Type", name.endsWith(".css") ? "text/css" : "text/javascript")
      .end(read(`node_modules/${name}`));
  response.setHeader("Content-Type", "text/html").end(`<!doctype html>
    <link rel="icon" href="data:,">
    <style>.ol-control, .maplibregl-control-container { display: none }</style>
    <div id="map" style="position: fixed; inset: 0"></div>
    ${PAGES[name]}
    ${example(name).replaceAll("http://localhost:8080/", shared.server.url)}
    window.shown = ${name === "OpenSeadragon" ? "viewer" : "map"}</script>`);
});
before(() => once(site.listen(0, "127.0.0.1"), "listening"));
after(() => site.close());

/** The RGBA of four tiles, of which x, y is the top left. */
async function fourTiles(z, x, y) {
  const whole = Buffer.alloc(512 * 512 * 4);
  for (const [right, down] of ["00", "01", "10", "11"].map((pair) => [...pair].map(Number))) {
    const url = `${shared.server.url}v1/tiles/${z}/${x + right}/${y + down}.rgba?palette=fire`;
    const tile = Buffer.from(await (await fetch(url)).arrayBuffer());
    for (let row = 0; row < 256; row++)
      tile.copy(whole, ((256 * down + row) * 2 + right) * 1024, row * 1024, (row + 1) * 1024);
  }
  return whole;
}

async function expectTiles(page, ...place) {
  const expected = await fourTiles(...place);
  await eventually(async () =>
    assertSamePicture(await pixelsOf(page, await page.screenshot()), expected),
  );
}

// Each goes to the corner that tiles 4/4/6 to 4/5/7 share, which is 5/16 across and 7/16 down.
const MOVES = {
  "MapLibre GL": () => {
    const latitude = (Math.atan(Math.sinh(Math.PI / 8)) * 180) / Math.PI;
    window.shown.jumpTo({ center: [-67.5, latitude], zoom: 3 });
  },
  OpenLayers: () => {
    const sixteenth = (2 * Math.PI * 6378137) / 16;
    window.shown.getView().setCenter([-3 * sixteenth, sixteenth]);
    window.shown.getView().setZoom(4);
  },
  OpenSeadragon: () => {
    const { viewport } = window.shown;
    viewport.fitBounds(new window.OpenSeadragon.Rect(4 / 16, 6 / 16, 2 / 16, 2 / 16), true);
  },
};

for (const name of Object.keys(CLIENTS))
  pageTest(
    `${name} opens a layer from its description`,
    async (page) => {
      await page.goto(`http://localhost:${site.address().port}/${name}`);
      await expectTiles(page, 1, 0, 0);
      await page.evaluate(MOVES[name]);
      await expectTiles(page, 4, 4, 6);
    },
    SQUARE,
  );

function pyramid(name) {
  const flags = ["--maxzoom=2", "--palette=fire", "--engine=cpu", "-o", join(scratch, name)];
  execFileSync(process.env.FRACTILE_BIN, ["pyramid", ...flags]);
}

pageTest(
  "MapLibre GL opens a pyramid in PMTiles",
  async (page) => {
    pyramid("set.pmtiles");
    await page.goto(`http://localhost:${site.address().port}/Pyramids`);
    await expectTiles(page, 1, 0, 0);
  },
  SQUARE,
);

pageTest(
  "a pyramid's folder shows itself, even from the disk",
  async (page) => {
    pyramid("folder");
    await page.goto(pathToFileURL(join(scratch, "folder/index.html")).href);
    await page.addStyleTag({ content: ".leaflet-control { display: none }" });
    await expectTiles(page, 1, 0, 0);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Equal");
    await expectTiles(page, 2, 1, 1);
  },
  SQUARE,
);
