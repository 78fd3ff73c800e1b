// Zoom videos, as a browser plays them.
import assert from "node:assert/strict";
import { api, assertNear, pageTest, useViewer } from "./support.js";

useViewer("--no-opencl");

/** Strong colours, which another matrix or range would move by tens of levels. */
const [INSIDE, OUTSIDE] = ["d02040", "20c040"];
/** For rounding, and because Chromium's own conversion is about 5 levels out in these blues. */
const LEEWAY = 6;
const ZOOM = {
  re: "-0.2",
  im: "0",
  from_span: "8",
  span: "0.1",
  width: 160,
  height: 96,
  seconds: 0.5,
  iterations: 50,
  interior: INSIDE,
  palette: `${OUTSIDE},${OUTSIDE}`,
};

/** The colour at the corner of the video's present frame. */
function cornerOf(video) {
  const context = new OffscreenCanvas(video.videoWidth, video.videoHeight).getContext("2d");
  context.drawImage(video, 0, 0);
  return [...context.getImageData(8, 8, 1, 1).data];
}

function assertColour(actual, expected) {
  for (const [index, level] of Buffer.from(expected, "hex").entries())
    assertNear(actual[index], level, LEEWAY);
}

for (const format of ["mp4", "webm"]) {
  pageTest(`a zoom as ${format} plays to its end, in the colours asked for`, async (page) => {
    const bytes = await (await api("v1/videos", { ...ZOOM, format })).arrayBuffer();
    const source = `data:video/${format};base64,${Buffer.from(bytes).toString("base64")}`;
    await page.setContent(`<video muted src="${source}"></video>`);
    const video = page.locator("video");
    await page.waitForFunction(() => {
      const { error, readyState, HAVE_ENOUGH_DATA } = document.querySelector("video");
      if (error) throw new Error(error.message);
      return readyState === HAVE_ENOUGH_DATA;
    });
    const [width, height, seconds] = await video.evaluate((v) => [
      v.videoWidth,
      v.videoHeight,
      v.duration,
    ]);
    assert.deepEqual([width, height], [ZOOM.width, ZOOM.height]);
    assertNear(seconds, ZOOM.seconds, 0.01);
    assertColour(await video.evaluate(cornerOf), OUTSIDE);
    await video.evaluate((v) => v.play());
    await page.waitForFunction(() => document.querySelector("video").ended);
    assertColour(await video.evaluate(cornerOf), INSIDE);
  });
}
