import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  SEAHORSES,
  SIZE,
  api,
  assertMapIsRight,
  assertNear,
  assertSamePicture,
  change,
  drop,
  eventually,
  expectText,
  fieldsOf,
  open,
  openHalfEndless,
  openPanel,
  pageTest,
  pixelsOf,
  rendered,
  runs,
  scratch,
  useViewer,
  words,
} from "./support.js";

useViewer();

const HTML = `<img src=x onerror="document.title='it ran'"><b>it's</b>`;

function saved(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

async function enter(page, label, text) {
  await page.getByLabel(label, { exact: true }).first().fill(text);
  await page.keyboard.press("Enter");
}

pageTest("each control changes the address and the picture", async (page) => {
  await open(page, { ...SEAHORSES, zoom: 2 });
  await openPanel(page, "Adjust");
  const choose = (name, value) => page.selectOption(`#adjust [name=${name}]`, value);
  const steps = [
    ["formula", "burning_ship", () => choose("formula", "burning_ship")],
    ["palette", "ocean", () => page.getByRole("button", { name: "ocean" }).click()],
    ["iterations", "1200", () => enter(page, "Iterations", "1,200")],
    ["samples", "2", () => enter(page, "Samples per side", "2")],
    ["engine", "opencl:0", () => choose("engine", "opencl:0")],
  ];
  for (const [field, value, action] of steps)
    assert.equal((await change(page, action))[field], value);
  await assertMapIsRight(page);
  await expectText(page, "#status-engine", /opencl:0/);

  await change(page, () => choose("engine", "cpu"));
  const julia = await change(page, () => page.getByLabel("Julia set").check());
  assert.deepEqual([julia.julia_re, julia.julia_im, julia.re], ["-0.75", "0.125", "0"]);
  await open(page, { ...julia, zoom: 2 });
  assert.equal((await change(page, () => enter(page, "Point, real", "-0.4"))).julia_re, "-0.4");
  await assertMapIsRight(page);
  const back = await change(page, () => page.getByLabel("Julia set").uncheck());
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
  // Builds have a test of their own, and take seconds each.
  await page.route("**/check", (route) =>
    route.continue({ postData: { ...route.request().postDataJSON(), build: false } }),
  );
  await openPanel(page, "Editor");
  const examples = await page.locator("#examples button").all();
  assert(examples.length > 4);
  for (const example of examples) await change(page, () => example.click());
});

pageTest("a warning shows while it applies", async (page) => {
  await open(page, { re: 1, im: 1, zoom: 60, formula: "z^3 + c", samples: 1, engine: "cpu" });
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

  await page.fill("#go-form [name=re]", " -0.75 ");
  await page.fill("#go-form [name=im]", "0.125 000");
  const typed = await change(page, () => enter(page, "Span", "12.5"));
  assert.deepEqual([typed.re, typed.im, typed.zoom], ["-0.75", "0.125", "0"]);
});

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
    await expectText(page, "#messages", /^$/);

    const par = ["newton", "mandel", "mandel"].map(
      (type, i) => `entry${i} {\n type=${type} center-mag=-${i}/0/4 maxiter=99\n}\n`,
    );
    await page.setInputFiles("#file", saved("many.par", par.join("")));
    await expectText(page, "#messages", /Cannot open many.par[^]*type=newton$/);
    for (const i of [2, 1]) {
      const chosen = await change(page, () => page.getByLabel("Entry").selectOption(`entry${i}`));
      assert.equal(chosen.re, `-${i}`);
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
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  const path = join(scratch, download.suggestedFilename());
  await download.saveAs(path);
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
  await expectText(page, "#messages", /^$/);
});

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
