import assert from "node:assert/strict";
import {
  SEAHORSES,
  assertMapIsRight,
  assertSamePicture,
  button,
  change,
  drop,
  enter,
  eventually,
  fieldsOf,
  open,
  openPanel,
  ownServer,
  pageTest,
  pixelsOf,
  rendered,
  saved,
  useViewer,
} from "./support.js";

useViewer("--no-opencl");

const field = (page, name) => page.locator(`#colour [name=${name}]`);

async function openColour(page, fields) {
  await open(page, fields);
  await openPanel(page, "Colour");
}

/** Presses a slider, and moves along it from one share of its length to another. */
async function hold(page, slider, from, to) {
  await slider.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await slider.boundingBox();
  const along = (share) => [x + 8 + share * (width - 16), y + height / 2];
  await page.mouse.move(...along(from));
  await page.mouse.down();
  await page.mouse.move(...along(to), { steps: 3 });
}

pageTest("each colour control changes the address and the picture", async (page) => {
  await openColour(page, SEAHORSES);
  const steps = [
    ["palette", "ocean", () => button(page, "ocean").click()],
    ["palette_scale", "distance", () => field(page, "palette_scale").selectOption("distance")],
    ["palette_period", "100", () => page.press("#period-slider", "End")],
    ["palette_period", "4", () => enter(page, "Period", "4")],
    ["interior", "204060", () => field(page, "interior").fill("#204060")],
    ["shading", "both", () => field(page, "shading").selectOption("both")],
    ["light", "46", () => field(page, "light").press("ArrowRight")],
    ["shading_strength", "1", () => field(page, "shading_strength").press("End")],
  ];
  for (const [name, value, action] of steps)
    assert.equal((await change(page, action))[name], value);
  await assertMapIsRight(page);
});

pageTest("a deep view follows a held slider from kept samples, as one step back", async (page) => {
  const deep = { re: "0", im: "1", zoom: 200, iterations: 2000, palette_period: 16, samples: 1 };
  await openColour(page, deep);
  const start = await fieldsOf(page);
  await hold(page, field(page, "palette_offset"), 0, 0.4);
  const palette_offset = await field(page, "palette_offset").inputValue();
  const expected = await rendered({ ...deep, palette_offset });
  await eventually(async () => assertSamePicture(await pixelsOf(page), expected));
  assert.equal(await page.textContent("#status-source"), "Recoloured");
  assert.equal((await change(page, () => page.mouse.up())).palette_offset, palette_offset);
  assert.deepEqual(await change(page, () => page.goBack()), start);
});

pageTest(
  "every tile of a window is recoloured, though they need much of the server's memory",
  async (page, t) => {
    await open(
      page,
      { ...SEAHORSES, samples: 2 },
      (await ownServer(t, "--max-memory-mb", "128")).url,
    );
    await openPanel(page, "Colour");
    const sources = new Set();
    page.on("response", (response) => {
      // A busy machine may ask for a coarse pass too.
      if (response.url().includes("samples=2")) sources.add(response.headers()["fractile-cache"]);
    });
    await change(page, () => button(page, "ocean").click());
    assert.deepEqual([...sources], ["samples"]);
  },
);

pageTest("the gradient's stops are moved, coloured, added and removed", async (page) => {
  await openColour(page, { ...SEAHORSES, palette: "f00,00f" });
  const palette = async (action) => (await change(page, action)).palette;
  await hold(page, page.getByLabel("Stop 2"), 0.5, 0.25);
  assert.equal(await palette(() => page.mouse.up()), "0:ff0000,0.25:0000ff");
  assert.equal(await palette(() => page.fill("#stop-colour", "#00ff00")), "0:ff0000,0.25:00ff00");
  assert.equal(await palette(() => page.click("#stop-add")), "0:ff0000,0.25:00ff00,0.625:808000");
  await assertMapIsRight(page);
  await page.getByLabel("Stop 1").focus();
  assert.equal(await palette(() => page.click("#stop-remove")), "0.25:00ff00,0.625:808000");
  assert(await page.isDisabled("#stop-remove"));
});

pageTest("the histogram scale is drawn for the whole window, wherever that rests", async (page) => {
  await openColour(page, SEAHORSES);
  const choose = () => field(page, "palette_scale").selectOption("histogram");
  for (const action of [choose, () => page.click("#zoom-in")]) {
    const expected = await rendered(await change(page, action));
    await page.waitForSelector("#histogram-picture");
    assertSamePicture(await pixelsOf(page, "#histogram-picture"), expected);
  }
  await change(page, () => field(page, "palette_scale").selectOption("log"));
  assert(await page.isHidden("#histogram-picture"));
});

pageTest("a location file brings its colours, and a palette file nothing else", async (page) => {
  await open(page, SEAHORSES);
  const kfr = "Re: -0.75\nIm: 0.125\nZoom: 64\nIterations: 300\nColors: 0,0,255,0,255,0,\n";
  const place = await change(page, () => drop(page, saved("red.kfr", kfr)));
  // Kalles Fraktaler writes blue first.
  assert.match(place.palette, /ff0000.*00ff00/);
  const greys = Array.from({ length: 256 }, (_, i) => `${i} ${i} ${i}\n`).join("");
  const grey = await change(page, () => drop(page, saved("grey.map", greys)));
  assert.match(grey.palette, /808080/);
  assert.deepEqual({ ...grey, palette: place.palette }, place);
  await openPanel(page, "Colour");
  assert.equal(await page.locator("#gradient-handles input").count(), 24);
});

pageTest(
  "a new visitor gets shading, and an address without it gets none",
  async (page) => {
    await open(page, {});
    assert((await fieldsOf(page)).shading);
    await open(page, SEAHORSES);
    assert.equal((await fieldsOf(page)).shading, undefined);
  },
  { viewport: { width: 320, height: 240 } },
);
