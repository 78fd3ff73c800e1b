// The dive to a miniature set.
import assert from "node:assert/strict";
import {
  assertNear,
  button,
  change,
  eventually,
  expectNoNotice,
  expectText,
  fieldsOf,
  open,
  overrideFields,
  pageTest,
  pixelsOf,
  runs,
  useViewer,
  words,
} from "./support.js";

useViewer("--no-opencl");

/** The page may ask for a search's progress before the server has heard of it. */
const EARLY_POLLS = { refusals: /404/ };

async function assertSetIsFramed(page) {
  const pixels = words(await pixelsOf(page));
  const blackShare = pixels.filter((pixel) => pixel === 0xff000000).length / pixels.length;
  assert(blackShare > 0.02 && blackShare < 0.4, `the set fills ${blackShare} of the window`);
}

pageTest(
  "one key dives to the miniature set in view, in the same colours",
  async (page) => {
    await open(page, { re: "-1.8", im: "0.01", zoom: 5, palette: "fire", samples: 1 });
    const start = await fieldsOf(page);
    const found = await change(page, () => page.keyboard.press("f"));
    // The real root of c^3 + 2 c^2 + c + 1.
    assertNear(found.re, -1.7548776662, 1e-6);
    assertNear(found.im, 0, 1e-6);
    assert.deepEqual([found.palette, found.iterations], ["fire", undefined]);
    await expectText(page, "#messages", /Period 3\s+Its size is 0.0190 /);
    await assertSetIsFramed(page);
    assert.deepEqual(await change(page, () => page.goBack()), start);
    await expectNoNotice(page);
  },
  EARLY_POLLS,
);

pageTest(
  "a deep dive raises a fixed limit to what the set needs",
  async (page) => {
    await open(page, { re: "0", im: "1", zoom: 100, iterations: 300, samples: 1 });
    const found = await change(page, () => page.keyboard.press("f"));
    assert(found.zoom > 150 && found.iterations > 300);
    await assertSetIsFramed(page);
  },
  { ...EARLY_POLLS, viewport: { width: 320, height: 240 } },
);

pageTest(
  "a view with no miniature set says so, and stays",
  async (page) => {
    await open(page, { re: "1", im: "1", zoom: 8, samples: 1 });
    await page.click("#find-button");
    await expectText(page, "#messages", /Nothing found/);
    assert.equal((await fieldsOf(page)).re, "1");
  },
  EARLY_POLLS,
);

pageTest(
  "a long search shows its progress, and is cancelled by its button or by moving",
  async (page) => {
    // Beside the cusp, an orbit takes a billion steps to get away.
    const cusp = { re: "0.25000000000000001", im: "0", span: "1e-40", iterations: 2e9 };
    await overrideFields(page, "/v1/find", cusp);
    await open(page, { re: "1", im: "1", zoom: 8, samples: 1 });
    for (const cancel of [() => button(page, "Cancel").click(), () => page.keyboard.press("+")]) {
      await page.keyboard.press("f");
      await page.waitForSelector("#messages progress[value]");
      await cancel();
      await expectNoNotice(page);
      await eventually(async () =>
        assert.equal((await runs({ kind: "find" }))[0].status, "cancelled"),
      );
    }
  },
  EARLY_POLLS,
);
