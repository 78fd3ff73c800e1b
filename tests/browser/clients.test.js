// Runs the lines that docs/viewer.md gives for other map clients.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertSamePicture,
  eventually,
  pageTest,
  pixelsOf,
  rendered,
  scratch,
  shared,
  useViewer,
} from "./support.js";

useViewer("--no-opencl");

const SQUARE = { width: 512, height: 512 };
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

function example(language) {
  const [, code] = new RegExp(`^\`\`\`${language}\\b.*\n([^]*?)^\`\`\``, "m").exec(
    read("docs/viewer.md"),
  );
  return code.replaceAll("http://localhost:8080/", shared.server.url);
}

pageTest("a stock Leaflet page on another origin shows the tiles", async (page, t) => {
  const html = `<!doctype html><link rel="icon" href="data:,">
    <style>${read("node_modules/leaflet/dist/leaflet.css")} .leaflet-control { display: none }</style>
    <script>${read("node_modules/leaflet/dist/leaflet.js")}</script>
    <div id="map" style="position: fixed; inset: 0"></div>
    <script>${example("js")}</script>`;
  const site = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end(html),
  );
  t.after(() => site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://localhost:${site.address().port}/`);

  const expected = await rendered({ re: "0", im: "0", zoom: 1, palette: "fire" }, SQUARE);
  const clip = { x: 144, y: 0, ...SQUARE };
  await eventually(async () =>
    assertSamePicture(await pixelsOf(page, await page.screenshot({ clip })), expected),
  );
  const readable = async (url) =>
    (await fetch(`${url}v1/tiles/0/0/0.png`)).headers.get("Fractile-Precision");
  assert.equal(await page.evaluate(readable, shared.server.url), "f32");
});

test("GDAL reads the tiles through its XML description", async () => {
  writeFileSync(join(scratch, "fractile.xml"), example("xml"));
  const raw = "gdal_translate -of ENVI -co INTERLEAVE=BIP quarter.tif quarter.rgb";
  execFileSync("sh", ["-ec", example("sh") + raw], { cwd: scratch });
  const rgba = await rendered({ re: "-0.5", im: "0.5", zoom: 3, iterations: 500 }, SQUARE);
  assert(readFileSync(join(scratch, "quarter.rgb")).equals(rgba.filter((_, i) => i % 4 < 3)));
});
