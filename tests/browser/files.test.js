// Files dropped on the page, and downloaded from it.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  SEAHORSES,
  SIZE,
  api,
  assertNear,
  assertSamePicture,
  change,
  downloaded,
  drop,
  eventually,
  expectNoNotice,
  expectText,
  fieldsOf,
  open,
  openHalfEndless,
  openPanel,
  pageTest,
  pixelsOf,
  rendered,
  runs,
  saved,
  scratch,
  useViewer,
} from "./support.js";

useViewer("--no-opencl");

const download = (page) => downloaded(page, () => page.click("#download"));

/** A PNG's chunks, each with its length, type and CRC. */
function chunksOf(png) {
  const chunks = [];
  for (let at = 8; at < png.length; at += chunks.at(-1).length)
    chunks.push(png.subarray(at, at + 12 + png.readUInt32BE(at)));
  return chunks;
}

pageTest(
  "a dropped location file goes there, or says why not",
  async (page) => {
    await open(page, SEAHORSES);
    // In Kalles Fraktaler the picture is 4 / Zoom high.
    const kfr = "Re: -1.25066\r\nIm: 0.02012\r\nZoom: 2048\r\nIterations: 900\r\n";
    const fields = await change(page, () => drop(page, saved("place.kfr", kfr)));
    assert.deepEqual([fields.re, fields.im, fields.iterations], ["-1.25066", "0.02012", "900"]);
    assertNear(fields.zoom, 12, 0.25);
    await expectText(page, "#messages", /Opened place.kfr/);
    await page.keyboard.press("+");
    await expectNoNotice(page);

    const par = ["plasma", "mandel", "mandel"].map(
      (type, i) => `entry${i} {\n type=${type} center-mag=-${i}/0/4 maxiter=99\n}\n`,
    );
    await page.setInputFiles("#file", saved("many.par", par.join("")));
    await expectText(page, "#messages", /Cannot open many.par[^]*type=plasma$/);
    for (const re of ["-1", "-2"]) {
      assert.equal((await change(page, () => page.keyboard.press("ArrowDown"))).re, re);
      await expectText(page, "#messages", /Opened many.par/);
    }

    await drop(page, saved("notes.txt", "shopping list"));
    await expectText(page, "#messages", /Cannot open notes.txt/);
  },
  { refusals: /400/ },
);

pageTest("a download has the size asked for, and dropped back it finds its place", async (page) => {
  const start = { ...SEAHORSES, palette: "fire", rotate: 15 };
  await open(page, start);
  const address = await fieldsOf(page);
  await openPanel(page, "Export");
  for (const [name, value] of Object.entries({ width: "1600", height: "1024", samples: "1" }))
    await page.fill(`#export [name=${name}]`, value);
  const path = await download(page);
  assertSamePicture(await pixelsOf(page, readFileSync(path)), await rendered(start, SIZE, 2));

  await open(page, { re: 0, im: 0, zoom: 0, samples: 1 });
  assert.deepEqual(await change(page, () => drop(page, path)), address);
});

pageTest("a download shows its progress, and can be cancelled", async (page) => {
  await openHalfEndless(page);
  await openPanel(page, "Export");
  await page.fill("#export [name=label]", "poster");
  await page.click("#download");
  await eventually(async () =>
    assert((await page.getAttribute("#download-progress", "value")) > 0),
  );
  await page.click("#download-cancel");
  await eventually(async () =>
    assert.equal((await runs({ label: "poster" }))[0].status, "cancelled"),
  );
  assert(await page.isEnabled("#download"));
  await expectNoNotice(page);
});

pageTest(
  "a picture of another shape than the window is framed, and brings back the very same view",
  async (page) => {
    await open(page, { re: "-0.7499", im: "0.0017", zoom: 12.4, samples: 1 });
    const address = await fieldsOf(page);
    const limit = await page.innerText("#status-iterations");
    await openPanel(page, "Export");
    for (const [name, value] of Object.entries({ width: "640", height: "360", samples: "2" }))
      await page.fill(`#export [name=${name}]`, value);
    const frame = await page.locator("#export-frame").boundingBox();
    assert.deepEqual(Object.values(frame).map(Math.round), [160, 0, 480, 270]);
    const path = await download(page);
    const [{ request }] = await runs({ kind: "render" });
    assert.equal(request.iterations.toLocaleString("en-GB"), limit);

    await page.keyboard.press("Escape");
    assert(await page.locator("#export-frame").isHidden());
    await open(page, SEAHORSES);
    assert.deepEqual(await change(page, () => drop(page, path)), address);
  },
  { viewport: { width: 800, height: 270 } },
);

pageTest(
  "a picture whose place an editor has moved behind its pixels still opens",
  async (page) => {
    const request = { re: "-0.7453", im: "0.1127", span: "0.0065", width: 800, height: 600 };
    const png = Buffer.from(await (await api("v1/render", request)).arrayBuffer());
    assert(png.length > 512 * 1024);
    const isText = (chunk) => /^[it].Xt/.test(chunk.toString("latin1", 4, 8));
    const chunks = chunksOf(png);
    const end = chunks.pop();
    const moved = [png.subarray(0, 8), ...chunks.sort((a, b) => isText(a) - isText(b)), end];
    await open(page, SEAHORSES);
    const fields = await change(page, () => drop(page, saved("edited.png", Buffer.concat(moved))));
    assert.deepEqual([fields.re, fields.im], [request.re, request.im]);
  },
);

pageTest(
  "a dropped folder is called one",
  async (page) => {
    mkdirSync(join(scratch, "places"));
    await open(page, SEAHORSES);
    await drop(page, join(scratch, "places"));
    await expectText(page, "#messages", /Cannot open places\s+It is a folder/);
  },
  { notInFirefox: "a page cannot make a folder to drop" },
);
