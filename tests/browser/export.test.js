// The formats of an export, and exports as jobs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  SEAHORSES,
  assertSamePicture,
  button,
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
  ownServer,
  pageTest,
  pixelsOf,
  runs,
  saved,
  shared,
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

pageTest(
  "a poster is a job that outlives its tab, and is saved and freed from the next",
  async (page) => {
    await open(page, SEAHORSES);
    const screen = await pixelsOf(page);
    await openExport(page, "PNG", { samples: 1, label: "hall" });
    await page.click("#start-job");
    await expectText(page, "#jobs", /fractile-800x512.png/);
    const next = await page.context().newPage();
    await page.close();

    await open(next, { re: 9, im: 9, zoom: 4, samples: 1 });
    await openPanel(next, "Export");
    await expectText(next, "#jobs", /\d kB/);
    const poster = readFileSync(await downloaded(next, () => button(next, "Save").click()));
    assertSamePicture(await pixelsOf(next, poster), screen);

    await button(next, "Remove").click();
    await expectText(next, "#jobs", /^$/);
    const [{ id }] = await runs({ label: "hall" });
    assert.equal((await fetch(`${shared.server.url}v1/runs/${id}/result`)).status, 410);
    await next.reload();
    assert.equal(await next.locator("#jobs li").count(), 0);
  },
);

pageTest(
  "a job shows its progress through a restart of the server, and can be cancelled",
  async (page, t) => {
    const server = await ownServer(t);
    await openHalfEndless(page, server.url);
    await openExport(page, "PNG", { samples: 1 });
    await page.click("#start-job");
    await expectText(page, "#jobs", /[1-9]\d*%/);
    await server.stop();
    await expectText(page, "#jobs", /not answering/);
    await ownServer(t, "--port", new URL(server.url).port, "--data-dir", server.data);
    await expectText(page, "#jobs", /\d%/);
    await page.locator("#jobs").getByRole("button", { name: "Cancel" }).click();
    await eventually(async () => {
      const listed = await (await fetch(`${server.url}v1/runs?kind=render`)).json();
      assert.deepEqual(
        listed.runs.map(({ status }) => status),
        ["cancelled"],
      );
    });
    await expectText(page, "#jobs", /^$/);
  },
  { refusals: /ERR_/ },
);

const SHORT_VIDEO = { width: 160, height: 96, seconds: 0.2 };

pageTest(
  "a video is a job, which says when it is ready, and is saved with the page's token",
  async (page, t) => {
    const { url } = await ownServer(t, "--token-file", saved("token", "sesame"), "--public-tiles");
    await open(page, SEAHORSES, url);
    await openPanel(page, "Token");
    await page.fill("#token input", "sesame");
    await page.keyboard.press("Enter");
    await page.waitForSelector("#token-button", { state: "hidden" });
    await openExport(page, "Zoom video, MP4", SHORT_VIDEO);
    await page.evaluate(() => {
      document.querySelector("#start-job").click();
      document.querySelector("#export .close").click();
    });
    await expectText(page, "#messages", /fractile-160x96.mp4 is ready/);
    const video = readFileSync(await downloaded(page, () => button(page, "Save").click()));
    assert.equal(video.toString("latin1", 4, 8), "ftyp");
    await expectNoNotice(page);
  },
);

pageTest(
  "a server with no history has no jobs, so a video is downloaded",
  async (page, t) => {
    await open(page, SEAHORSES, (await ownServer(t, "--no-history")).url);
    await openExport(page, "Zoom video, WebM", SHORT_VIDEO);
    assert(await page.isHidden("#start-job"));
    const video = readFileSync(await downloaded(page, () => page.click("#download")));
    assert(video.subarray(0, 64).includes("webm"));
  },
  { refusals: /404/ },
);
