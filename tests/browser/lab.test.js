import assert from "node:assert/strict";
import {
  SEAHORSES,
  SIZE,
  assertSamePicture,
  button,
  change,
  eventually,
  expectNoNotice,
  expectText,
  open,
  openHalfEndless,
  openPanel,
  ownServer,
  pageTest,
  pixelsOf,
  rendered,
  runInLab,
  runs,
  useViewer,
  words,
} from "./support.js";

useViewer("--threads", "2");

/** The table's runs, oldest first, once there are so many. */
async function tableRows(page, count) {
  await eventually(async () => assert.equal(await page.locator("#runs tbody").count(), count));
  const rows = await page
    .locator("#runs tbody")
    .evaluateAll((bodies) =>
      bodies.map((body) => [...body.querySelectorAll("th, td")].map((cell) => cell.textContent)),
    );
  return rows.reverse().map(([engine, ...cells]) => ({
    engine,
    times: cells.slice(2, 7),
    speedup: cells[0],
    differing: cells[1],
    why: cells[7],
  }));
}

async function legendOf(page, chart) {
  await page.waitForSelector(`#${chart}-chart canvas`);
  return page.locator(`#${chart}-chart .u-label`).allInnerTexts();
}

pageTest(
  "a race draws one picture on every engine, and relaxed runs are counted against it",
  async (page) => {
    await open(page, SEAHORSES);
    await openPanel(page, "Lab");
    await button(page, "Race them all").click();
    const rows = await tableRows(page, 5);
    const records = (await runs({ kind: "render" })).reverse();
    assert.deepEqual(
      rows.slice(0, 4).map(({ engine }) => engine),
      ["single", "cpu", "opencl:0", "all"],
    );
    for (const [index, row] of rows.entries()) {
      const { device, reason, request, timing_ms } = records[index];
      assert.equal(request.samples, 3);
      assert.equal(row.differing, "0");
      assert.equal(
        row.speedup,
        `${(records[0].timing_ms.compute / timing_ms.compute).toFixed(2)}×`,
      );
      assert(row.why.includes(device) && row.why.includes(reason ?? ""));
      for (const time of row.times) assert.match(time, /^[\d.]+ m?s$/);
      assert.notEqual(row.times.at(-1), "0 ms", "encoding takes time");
    }
    assert.match(rows[4].why, /predicted/);
    const strict = await pixelsOf(page, "#lab-picture");
    assertSamePicture(strict, await rendered({ ...SEAHORSES, samples: 3 }));

    await page.selectOption("#lab [name=engine]", "opencl:0");
    await page.selectOption("#lab [name=math]", "relaxed");
    await button(page, "Run").click();
    const relaxed = (await tableRows(page, 6))[5];
    const [a, b] = [words(strict), words(await pixelsOf(page, "#lab-picture"))];
    assert.match(relaxed.why, /relaxed/);
    assert.equal(
      Number(relaxed.differing.replaceAll(",", "")),
      a.filter((pixel, i) => pixel !== b[i]).length,
    );
  },
);

pageTest("rows are painted as they arrive, and moving the view cancels the run", async (page) => {
  await openHalfEndless(page);
  await openPanel(page, "Lab");
  await button(page, "Run").click();
  await eventually(async () => assert((await page.getAttribute("#lab-progress", "value")) > 0));
  const pixels = words(await pixelsOf(page, "#lab-picture"));
  assert.equal(pixels[SIZE.width - 1] >>> 24, 255);
  assert.notEqual(pixels.at(-1) >>> 24, 255);

  await page.click("#zoom-out");
  await eventually(async () =>
    assert.equal((await runs({ kind: "render" }))[0].status, "cancelled"),
  );
  assert(await page.locator("#lab-picture").isHidden());
  await expectNoNotice(page);
});

pageTest("the charts show cores, sizes and this host's history", async (page) => {
  await open(page, { ...SEAHORSES, iterations: 50 });
  await openPanel(page, "Lab");
  await page.fill("#lab [name=samples]", "1");
  await page.click("#engines-measure");
  await expectText(page, "#engines-measure", /Measure/);
  assert.deepEqual(await legendOf(page, "engines"), [
    "Cores",
    "cpu",
    "opencl:0",
    "all",
    "auto",
    "ideal",
  ]);
  const ideal = page.locator("#engines-chart .u-series", { hasText: "ideal" }).locator(".u-marker");
  assert.equal(await ideal.evaluate((marker) => marker.style.borderStyle), "dashed");

  await page.click("#sizes-measure");
  await expectText(page, "#sizes-note", /beats the CPU/);
  const sizes = await legendOf(page, "sizes");
  for (const engine of ["single", "cpu", "opencl:0"]) assert(sizes.includes(engine));

  await page.click("#history-refresh");
  await eventually(async () => assert((await legendOf(page, "history")).includes("opencl:0")));
});

pageTest(
  "a sweep lists each combination, or says which value is wrong",
  async (page) => {
    await open(page, { ...SEAHORSES, iterations: 50 });
    await openPanel(page, "Lab");
    await page.fill("#lab [name=samples]", "1");
    await page.selectOption("#lab [name=second]", "engine");
    await page.fill("#lab [name=second-values]", "single cpu");
    await page.fill("#lab [name=first-values]", "f32, f46");
    await page.keyboard.press("Enter");
    await expectText(page, "#sweep-note", /precision/);

    await page.fill("#lab [name=first-values]", "f32, f64,");
    await page.click("#sweep-measure");
    const rows = ["f32, single", "f32, cpu", "f64, single", "f64, cpu"].map(
      (values) => `${values}\\s+[\\d.]+ m?s\\s+[\\d.]+×\\s+[\\d.]+[KMBT]`,
    );
    await expectText(
      page,
      "#sweep-chart",
      new RegExp(`^precision, engine[^]*${rows.join("\\s+")}$`),
    );
    const [{ precision, engine }] = await runs({ kind: "benchmark", status: "done" });
    assert.deepEqual([precision, engine], ["f64", "cpu"]);
  },
  { refusals: /400/ },
);

pageTest(
  "the lab runs with the screen's limit, and its bars count each moment once",
  async (page) => {
    await open(page, { re: "-0.7499", im: "0.0017", zoom: 12.4, samples: 1 });
    const timing_ms = { queue: 10, compile: 0, compute: 80, transfer: 0, encode: 40, total: 100 };
    await page.route("**/v1/runs/*", async (route) =>
      route.fulfill({ json: { ...(await (await route.fetch()).json()), timing_ms } }),
    );
    await runInLab(page);
    const [{ request }] = await runs({ kind: "render" });
    assert.equal(
      request.iterations.toLocaleString("en-GB"),
      await page.innerText("#status-iterations"),
    );
    const widths = await page
      .locator(".split span")
      .evaluateAll((all) => all.map((s) => s.style.width));
    assert.deepEqual(widths, ["10%", "0%", "80%", "0%", "10%"]);
  },
);

pageTest("the history is paged, groups a race, and opens a run on the map", async (page, t) => {
  const { url } = await ownServer(t);
  for (let width = 11; width <= 20; width++)
    await fetch(`${url}v1/render?re=0.25&span=0.5&width=${width}&height=8&label=old${width}`);
  await open(page, SEAHORSES, url);
  await openPanel(page, "Lab");
  await page.fill("#lab-form [name=samples]", "1");
  await button(page, "Race them all").click();
  await eventually(async () =>
    assert.equal(await page.locator("#history-list .race [aria-expanded]").count(), 3),
  );
  await expectText(
    page,
    "#history-list",
    /^Picture\s+Size\s+Engine[^]*Race[^]*old14\s+14 × 8[^\n]*$/,
  );
  await button(page, "Older").click();
  await expectText(page, "#history-list", /Started\s+old13[^]*old11/);
  assert(await button(page, "Older").isDisabled());
  await button(page, "Newer").click();
  await button(page, "old15").click();
  await expectText(page, "#history-list", /Race[^]*Checksum/);
  assert.equal((await change(page, () => button(page, "Show on the map").click())).re, "0.25");
});
