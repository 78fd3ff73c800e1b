// The formats of an export, and exports as jobs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  SEAHORSES,
  assertSamePicture,
  change,
  downloaded,
  drop,
  fieldsOf,
  open,
  openPanel,
  pageTest,
  pixelsOf,
  useViewer,
} from "./support.js";

useViewer("--no-opencl");

async function openExport(page, format, fields) {
  if (await page.isHidden("#export")) await openPanel(page, "Export");
  await page.selectOption("#export [name=format]", format);
  for (const [name, value] of Object.entries(fields))
    await page.fill(`#export [name=${name}]`, `${value}`);
}

pageTest("pictures download as JPEG, WebP and 16-bit PNG", async (page) => {
  await open(page, SEAHORSES);
  const download = async (format, fields) => {
    await openExport(page, format, fields);
    return readFileSync(await downloaded(page, () => page.click("#download")));
  };
  const jpeg = await download("JPEG", { samples: 1 });
  assert.equal(jpeg.readUInt16BE(0), 0xffd8);
  const lossless = await download("WebP", { quality: 100 });
  assert.equal(lossless.toString("latin1", 8, 12), "WEBP");
  assertSamePicture(await pixelsOf(page, lossless), await pixelsOf(page));
  const [bitDepthAt, png] = [24, await download("PNG, 16 bits", { dpi: 254 })];
  assert.equal(png[bitDepthAt], 16);
  assert.equal(png.readUInt32BE(png.indexOf("pHYs") + 4), 10000, "pixels in a metre");
});

pageTest("the place is saved as a .kfr that brings back the view", async (page) => {
  await open(page, { ...SEAHORSES, palette: "fire", rotate: 15 });
  const address = await fieldsOf(page);
  await openPanel(page, "Export");
  const path = await downloaded(page, () => page.click("#save-location"));
  assert.match(readFileSync(path, "utf8"), /^Re: -0.75\r?$/m);
  await open(page, { re: 0, im: 0, zoom: 0, samples: 1 });
  assert.deepEqual(await change(page, () => drop(page, path)), address);
});
