import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import {
  PHONE,
  SEAHORSES,
  SIZE,
  api,
  assertMapIsRight,
  assertSamePicture,
  button,
  change,
  enter,
  eventually,
  expectNoNotice,
  expectText,
  open,
  openPanel,
  pageTest,
  pixelsOf,
  runInLab,
  runs,
  saved,
  scratch,
  skipBuilds,
  useViewer,
  words,
} from "./support.js";

useViewer();

const HTML = `<img src=x onerror="document.title='it ran'"><b>it's</b>`;

pageTest("each control changes the address and the picture", async (page) => {
  await open(page, { ...SEAHORSES, zoom: 2 });
  await openPanel(page, "Adjust");
  const choose = (name, value) => page.selectOption(`#adjust [name=${name}]`, value);
  const steps = [
    ["formula", "burning_ship", () => choose("formula", "burning_ship")],
    ["iterations", "1200", () => enter(page, "Iterations", "1,200")],
    ["samples", "auto", () => enter(page, "Samples per side", "auto")],
    ["jitter", "true", () => page.check("#adjust [name=jitter]")],
    ["jitter", undefined, () => page.uncheck("#adjust [name=jitter]")],
    ["samples", "2", () => enter(page, "Samples per side", "2")],
    ["engine", "opencl:0", () => choose("engine", "opencl:0")],
  ];
  for (const [field, value, action] of steps)
    assert.equal((await change(page, action))[field], value);
  await assertMapIsRight(page);
  await expectText(page, "#status-engine", /opencl:0/);

  await change(page, () => choose("engine", "cpu"));
  const julia = await change(page, () => page.getByLabel("Julia set", { exact: true }).check());
  assert.deepEqual([julia.julia_re, julia.julia_im, julia.re], ["-0.75", "0.125", "0"]);
  await open(page, { ...julia, zoom: 2 });
  assert.equal((await change(page, () => enter(page, "Point, real", "-0.4"))).julia_re, "-0.4");
  await assertMapIsRight(page);
  const back = await change(page, () => page.getByLabel("Julia set", { exact: true }).uncheck());
  assert.deepEqual([back.julia_re, back.re], [undefined, "-0.4"]);
});

pageTest(
  "the editor marks an error's column, and shows the build time",
  async (page) => {
    await open(page, { re: 0, im: 0, zoom: 2, iterations: 100, samples: 1, engine: "cpu" });
    await openPanel(page, "Editor");
    await page.fill("#editor [name=formula]", "let w = z*z;\nw*z + q");
    await expectText(page, "#formula-report", /Line 2, column 7/);
    assert.equal(await page.innerText("#formula-report mark"), "q");

    await page.fill("#editor [name=formula]", "let w = z*z;\nw*z + c");
    await page.fill("#editor [name=color]", "rgb(n/50, n/100, $)");
    await expectText(page, "#color-report", /Line 1, column 18/);
    await page.fill("#editor [name=color]", "rgb(n/50, n/100, n/200)");
    const applied = await change(page, () => page.keyboard.press("Control+Enter"));
    assert.equal(applied.formula, "let w = z*z;\nw*z + c");
    await expectText(page, "#build-time", /Built for opencl:0 in [\d.]+ m?s/);
    await expectText(page, "#formula-report", /w: complex/);
    await assertMapIsRight(page);
  },
  { refusals: /400/ },
);

pageTest("every example in the editor is a program", async (page) => {
  await open(page, {
    re: 0,
    im: 0,
    zoom: 1,
    iterations: 50,
    samples: 1,
    engine: "cpu",
    formula: "tricorn",
    color: "rgb(1, 1, 1)",
  });
  await skipBuilds(page);
  await openPanel(page, "Editor");
  const examples = await page.locator("#examples button").all();
  assert(examples.length > 4);
  for (const example of examples) await change(page, () => example.click());
});

pageTest(
  "the editor takes start and stop, and another formula drops them",
  async (page) => {
    await open(page, { ...SEAHORSES, engine: "cpu" });
    await skipBuilds(page);
    await openPanel(page, "Editor");
    const newton = await change(page, () => button(page, "Newton").click());
    assert.deepEqual([newton.start, newton.re], ["c", "0"]);
    await expectText(page, "#deep-note", /^No deep zoom: \w/);
    await open(page, { ...newton, zoom: 2 });
    await assertMapIsRight(page);
    await page.fill("#editor [name=stop]", "abs(z - previous)");
    await expectText(page, "#stop-report", /a condition/);

    await openPanel(page, "Adjust");
    const ship = await change(page, () =>
      page.selectOption("#adjust [name=formula]", "burning_ship"),
    );
    assert.deepEqual([ship.start, ship.stop], [undefined, undefined]);
  },
  { refusals: /400/ },
);

pageTest("the Julia preview follows the pointer, and a click opens its set", async (page) => {
  await open(page, { re: 0, im: 0, zoom: 2, samples: 1, palette: "fire" });
  await page.keyboard.press("j");
  for (const [x, y] of [
    [-32, 192],
    [-192, 32],
  ]) {
    await page.mouse.move(400 + x, 256 - y);
    const julia = {
      julia_re: `${x / 256}`,
      julia_im: `${y / 256}`,
      re: 0,
      span: 3.4,
      palette: "fire",
    };
    const request = { ...julia, width: 256, height: 256, iterations: 400, format: "rgba" };
    const expected = Buffer.from(await (await api("v1/render", request)).arrayBuffer());
    await eventually(async () =>
      assertSamePicture(await pixelsOf(page, "#julia-picture"), expected),
    );
  }
  const opened = await change(page, () => page.mouse.click(400 - 192, 256 - 32));
  assert.deepEqual([opened.julia_re, opened.julia_im], ["-0.75", "0.125"]);
  assert(await page.locator("#julia-preview").isHidden());
});

pageTest(
  "on a phone the preview is of the centre, and a tap opens that",
  async (page) => {
    await open(page, SEAHORSES);
    await page.tap("#julia-button");
    await page.waitForSelector("#julia-preview");
    const opened = await change(page, () => page.touchscreen.tap(100, 200));
    assert.deepEqual([opened.julia_re, opened.julia_im], [SEAHORSES.re, SEAHORSES.im]);
  },
  PHONE,
);

pageTest("undo brings back a draft that an example replaced", async (page) => {
  await open(page, { ...SEAHORSES, engine: "cpu" });
  await skipBuilds(page);
  await openPanel(page, "Editor");
  const formula = page.locator("#editor [name=formula]");
  await formula.fill("z^7 + c");
  await change(page, () => button(page, "Celtic").click());
  await formula.press("Control+z");
  assert.equal(await formula.inputValue(), "z^7 + c");
});

pageTest("a warning shows while it applies", async (page) => {
  await open(page, { re: 1, im: 1, zoom: 60, formula: "sin(z) + c", samples: 1, engine: "cpu" });
  await expectText(page, "#status", /Precision exhausted/);
  await change(page, () => page.keyboard.press("h"));
  assert(await page.locator("#status-warning").isHidden());
});

pageTest("a click shows the orbit of that point", async (page) => {
  await open(page, { re: 1, im: 0, zoom: 1, escape_radius: 4, samples: 1 });
  await page.mouse.click(400 - 64, 256 - 64);
  await expectText(page, "#orbit-summary", /0\.5 \+ 0\.5i\nEscapes at step 6/);
  const steps = await page.locator("#orbit-steps tbody td:nth-child(2)").allInnerTexts();
  assert.deepEqual(steps.slice(0, 3), [
    "0.5000000 + 0.5000000i",
    "0.5000000 + 1.000000i",
    "-0.2500000 + 1.500000i",
  ]);
  const overlay = words(await pixelsOf(page, "#orbit-overlay"));
  assert(overlay[(256 - 192) * SIZE.width + 400 - 160], "the third step is marked on the map");

  const held = [];
  await page.route("**/orbit", (route) => held.push(route));
  await page.mouse.click(400 - 64, 256 - 64);
  await eventually(() => assert.equal(held.length, 1));
  assert(await page.locator("#orbit-steps").isHidden(), "those are the last point's steps");
  await held[0].continue();

  const julia = await change(page, () => page.click("#orbit-julia"));
  assert.deepEqual([julia.julia_re, julia.julia_im], ["0.5", "0.5"]);
  assert(await page.locator("#orbit-overlay").isHidden());
});

pageTest("the gallery has a dozen places, each with something to see", async (page) => {
  const places = await (await api("viewer/gallery.json")).json();
  assert(places.length >= 12);
  await open(page, SEAHORSES);
  await openPanel(page, "Places");
  for (const index of places.keys()) {
    const thumbnail = `#gallery button:nth-child(${index + 1}) canvas`;
    await eventually(async () =>
      assert(new Set(words(await pixelsOf(page, thumbnail))).size > 100, places[index].name),
    );
  }
  const { name, request } = places.at(-1);
  const fields = await change(page, () => page.getByRole("button", { name }).click());
  assert.deepEqual([fields.re, fields.im], [request.re, request.im]);
  assert(fields.zoom > 3000);
  assert.equal(await page.inputValue("#go-form [name=re]"), request.re);
  assert.notEqual((await change(page, () => page.keyboard.press("ArrowLeft"))).re, request.re);

  await enter(page, "Real part", "west");
  await expectText(page, "#messages", /not a place/);
  await change(page, () => page.getByRole("button", { name: places[0].name }).click());
  await expectNoNotice(page);
  await page.fill("#go-form [name=re]", " -0.75 ");
  await page.fill("#go-form [name=im]", "0.125 000");
  const typed = await change(page, () => enter(page, "Span", "12.5"));
  assert.deepEqual([typed.re, typed.im, typed.zoom], ["-0.75", "0.125", "0"]);
});

pageTest(
  "from a place in the gallery the limit follows the zoom, and a fixed one says so",
  async (page) => {
    await open(page, { ...SEAHORSES, engine: "cpu" });
    await openPanel(page, "Places");
    const place = await change(page, () =>
      page.getByRole("button", { name: "Seahorse valley" }).click(),
    );
    assert(await page.locator("#status-fixed").isHidden());
    const blackShare = async () => {
      const pixels = words(await pixelsOf(page));
      return pixels.filter((pixel) => pixel === 0xff000000).length / pixels.length;
    };
    const eyeOfSpiral = { re: "-0.7464579106775", im: "0.115154330086", zoom: 36 };
    await open(page, { ...place, ...eyeOfSpiral, shading: "none", iterations: 3000 });
    assert((await blackShare()) > 0.2);
    const freed = await change(page, () => button(page, "fixed: use auto").click());
    assert.equal(freed.iterations, place.iterations);
    assert((await blackShare()) < 0.02);
  },
  { viewport: { width: 320, height: 240 } },
);

pageTest(
  "the copied curl command draws the view, whatever its label",
  async (page) => {
    await open(page, SEAHORSES);
    await openPanel(page, "Export");
    await page.fill("#export [name=samples]", "1");
    await page.fill("#export [name=label]", `${HTML} $HOME`);
    await page.click("#copy-curl");
    const command = await page.evaluate(() => navigator.clipboard.readText());
    execFileSync("sh", ["-c", command], { cwd: scratch, stdio: "pipe" });
    assertSamePicture(
      await pixelsOf(page, readFileSync(join(scratch, "fractile.png"))),
      await pixelsOf(page),
    );
    assert.equal((await runs({ kind: "render" }))[0].label, `${HTML} $HOME`);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest(
  "HTML in a label, a formula or a file's name stays text",
  async (page) => {
    await api("v1/render", { width: 8, height: 8, label: HTML });
    await open(page, SEAHORSES);
    const assertShown = (selector) =>
      eventually(async () => assert((await page.textContent(selector)).includes(HTML)));
    await openPanel(page, "Lab");
    await assertShown("#history-list");

    await page.evaluate(
      (formula) => (location.hash += `&formula=${encodeURIComponent(formula)}`),
      HTML,
    );
    await expectText(page, "#messages", /cannot be drawn/);
    await openPanel(page, "Adjust");
    await assertShown("#own-formula");
    await openPanel(page, "Editor");
    await page.getByRole("button", { name: "Apply" }).click();
    await assertShown("#formula-report");
    await page.setInputFiles("#file", {
      name: HTML,
      mimeType: "text/plain",
      buffer: Buffer.from(HTML),
    });
    await assertShown("#messages");
    assert.equal(await page.locator("b, img[src=x]").count(), 0);
  },
  { refusals: /400/ },
);

pageTest(
  "axe-core finds no serious fault in any panel",
  async (page) => {
    await open(page, { ...SEAHORSES, iterations: 50, engine: "cpu" });
    await page.evaluate(axe.source);
    const assertAccessible = async () => {
      const { violations } = await page.evaluate(() =>
        window.axe.run({ resultTypes: ["violations"] }),
      );
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      assert.deepEqual(
        serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        [],
      );
    };
    await page.setInputFiles("#file", saved("two.par", "a { type=mandel }\nb { type=mandel }\n"));
    await expectText(page, "#messages", /two.par/);
    await page.click("#help-button");
    await assertAccessible();
    await page.keyboard.press("Escape");
    await page.click("#julia-button");
    await page.keyboard.press("o");
    await page.waitForSelector("#orbit-steps");
    await assertAccessible();
    for (const tab of await page.locator("#toolbar [aria-controls]").all()) {
      await tab.click();
      if (await page.isVisible("#lab")) {
        await runInLab(page);
        await page.click("#sweep-measure");
        await page.waitForSelector("#sweep-chart table");
        await page.locator("#history-list [aria-expanded]").first().click();
      } else if (await page.isVisible("#export")) {
        await page.fill("#export [name=samples]", "1");
        await page.click("#start-job");
        await page.waitForSelector("#jobs li");
      }
      await assertAccessible();
    }
  },
  { refusals: /400/ },
);
