import assert from "node:assert/strict";
import {
  ALL_TILES,
  PHONE,
  SEAHORSES,
  SIZE,
  addressOf,
  assertMapIsRight,
  assertNear,
  assertSamePicture,
  button,
  change,
  doubleClick,
  drag,
  eventually,
  expectNoNotice,
  expectText,
  fieldsOf,
  gestureEnded,
  open,
  openPanel,
  pageTest,
  pixelsOf,
  rendered,
  restThenRelease,
  runs,
  settled,
  shared,
  useViewer,
  words,
} from "./support.js";

useViewer("--no-opencl");

/** A pixel of SEAHORSES. */
const PIXEL = 2 ** -14;
/** The point i has detail at every depth, and needs few iterations. */
const DENDRITE = { re: "0", im: "1", iterations: 2000, palette_period: 16, samples: 1 };
/** Inside a Siegel disc orbits neither escape nor repeat, so every step is taken. */
const SIEGEL_DISC = {
  julia_re: "-0.390540870218400",
  julia_im: "-0.586787907346969",
  re: "-0.3",
  im: "-0.3",
  zoom: 14,
  samples: 1,
  engine: "single",
};

/** `to - from` in pixels at a whole zoom, for plain decimals of any length. */
function pixelsBetween(from, to, zoom) {
  const places = Math.max(from.length, to.length);
  const units = (text) => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(places, "0"));
  };
  const scaled = ((units(to) - units(from)) * 1000n) << BigInt(zoom + 6);
  return Number(scaled / 10n ** BigInt(places)) / 1000;
}

/** The point that a view of any zoom has so many pixels right of and below its middle. */
function pointAt({ re, im, zoom }, x, y) {
  const pixel = 2 ** (-6 - zoom);
  return [Number(re) + x * pixel, Number(im) - y * pixel];
}

function assertSamePoint(actual, expected) {
  for (const part of [0, 1]) assertNear(actual[part], expected[part], 1.5 * PIXEL);
}

pageTest("the page fills the window from its own server, under a strict policy", async (page) => {
  const urls = [];
  page.on("request", (request) => urls.push(request.url()));
  const response = await page.goto(shared.server.url);
  await settled(page);
  const policy = response.headers()["content-security-policy"];
  assert.match(policy, /default-src 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*/);
  assert.deepEqual(
    urls.filter((url) => !url.startsWith(shared.server.url)),
    [],
  );
  assert.deepEqual(await page.locator("#picture").boundingBox(), { x: 0, y: 0, ...SIZE });
  assert(words(await pixelsOf(page)).every((pixel) => pixel >>> 24 === 255));
  await expectText(page, "#status", /-0\.7 \+ 0i[^]*f32[^]*(cpu|single)[^]*\d m?s/);
});

pageTest("drag, wheel and double click keep hold of the point under the pointer", async (page) => {
  await open(page, SEAHORSES);
  const dragged = await change(page, () => drag(page, 120, -70));
  assertSamePoint(pointAt(dragged, 120, -70), pointAt(SEAHORSES, 0, 0));
  await assertMapIsRight(page);

  const doubled = await change(page, () => doubleClick(page, 600, 156));
  assert.equal(doubled.zoom, "9");
  assertSamePoint(pointAt(doubled, 200, -100), pointAt(dragged, 200, -100));
  await assertMapIsRight(page);

  const wheeled = await change(page, () => page.mouse.wheel(0, -120));
  assert(wheeled.zoom > 9.2);
  assertSamePoint(pointAt(wheeled, 200, -100), pointAt(doubled, 200, -100));
  assert(await page.locator("#orbit").isHidden(), "none of these is a click");
});

pageTest(
  "a phone pinches, pans with the finger that is left, and its panels leave the picture in sight",
  async (page) => {
    await open(page, SEAHORSES);
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...fingers) =>
      session.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: fingers.map((finger) => ({ ...finger, y: 300 })),
      });
    const pinched = await change(page, async () => {
      const apart = (reach) => [-reach, reach].map((x, id) => ({ id, x: 195 + x }));
      await touch("touchStart", ...apart(30));
      for (const reach of [50, 70, 90]) await touch("touchMove", ...apart(reach));
      await touch("touchEnd", { id: 1, x: 285 });
      await touch("touchMove", { id: 0, x: 145 });
      await restThenRelease(page, () => touch("touchEnd"));
    });
    assertNear(pinched.zoom, 8 + Math.log2(3), 0.01);
    assertSamePoint(pointAt(pinched, 40, -80), pointAt(SEAHORSES, 0, -80));

    await openPanel(page, "Places");
    await page.getByRole("button", { name: "Seahorse valley" }).click();
    assert(await page.locator("#places").isHidden(), "the sheet would hide the place");

    for (const name of ["Colour", "Adjust", "Editor", "Lab", "Export"]) {
      await openPanel(page, name);
      const { x, y, width } = await page.getByRole("region", { name }).boundingBox();
      assert.deepEqual([x, width], [0, PHONE.viewport.width]);
      assert(y > PHONE.viewport.height / 3);
    }
  },
  { ...PHONE, notInFirefox: "its driver has no touch screen" },
);

pageTest(
  "a held drag keeps its point through zooms and a resize, as one step back",
  async (page) => {
    await open(page, SEAHORSES);
    const start = await fieldsOf(page);
    const zoomShown = () => page.innerText("#status-zoom");
    await page.mouse.move(300, 200);
    await page.mouse.down();
    await page.mouse.move(360, 230, { steps: 2 });
    await gestureEnded(page);
    await page.mouse.wheel(0, -120);
    await eventually(async () => assert.notEqual(await zoomShown(), "8"));
    await page.mouse.move(400, 260, { steps: 2 });
    await page.keyboard.press("+");
    await gestureEnded(page);
    await page.mouse.move(420, 280);
    await page.setViewportSize({ width: 700, height: 460 });
    await page.mouse.move(450, 300, { steps: 2 });
    const end = await change(page, () => restThenRelease(page, () => page.mouse.up()));
    assert(end.zoom > 9.2);
    assertSamePoint(pointAt(end, 450 - 350, 300 - 230), pointAt(start, 300 - 400, 200 - 256));
    assert.deepEqual(await change(page, () => page.goBack()), start);
  },
);

pageTest("a flung map glides on, and stops", async (page) => {
  await open(page, SEAHORSES);
  // A busy machine could not send real events quickly enough.
  const flung = await change(page, async () => {
    await page.mouse.move(400, 256);
    await page.evaluate(() => {
      const map = document.querySelector("#map");
      map.addEventListener("pointerdown", ({ pointerId, pointerType }) => {
        const stroke = [
          ["pointermove", 390],
          ["pointermove", 380],
          ["pointerup", 380],
        ];
        for (const [index, [type, clientX]] of stroke.entries()) {
          const event = new PointerEvent(type, { pointerId, pointerType, clientX, clientY: 256 });
          map.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: 10 * index }));
        }
      });
    });
    await page.mouse.down();
  });
  const pixels = pixelsBetween(SEAHORSES.re, flung.re, 8);
  assert(pixels > 60 && pixels < 140, `it went ${pixels} pixels`);
});

pageTest(
  "keys pan, zoom, change the iterations and list themselves",
  async (page) => {
    await open(page, { ...SEAHORSES, iterations: "auto" });
    const press = (key) => change(page, () => page.keyboard.press(key));
    assertSamePoint(pointAt(await press("ArrowRight"), 0, 0), pointAt(SEAHORSES, 128, 0));
    assertSamePoint(pointAt(await press("ArrowUp"), 0, 0), pointAt(SEAHORSES, 128, -128));
    assert.equal((await press("+")).zoom, "9");
    assert.equal((await press("-")).zoom, "8");
    const limit = Number((await page.innerText("#status-iterations")).replace(",", ""));
    assert.equal(Number((await press(">")).iterations), limit * 2);
    assert.equal(Number((await press("<")).iterations), limit);
    await assertMapIsRight(page);
    const freed = await change(page, () => button(page, "fixed: use auto").click());
    assert.equal(freed.iterations, undefined);
    assert(await page.locator("#status-fixed").isHidden());

    await page.keyboard.press("?");
    await expectText(page, "dialog[open]", /Halve and double the iterations/);
    await page.keyboard.press("Escape");

    await page.keyboard.press("e");
    await page.focus("#editor [name=formula]");
    for (const key of ["End", "+", "h"]) await page.keyboard.press(key);
    assert.equal(await page.inputValue("#editor [name=formula]"), "mandelbrot+h");
    assert.equal((await fieldsOf(page)).zoom, "8", "keys typed in a field are not the map's");
    await page.keyboard.press("Escape");
    assert(await page.locator("#editor").isHidden());
  },
  { refusals: /400/ },
);

pageTest("a view at zoom 1,000 survives pan, zoom and reload", async (page) => {
  const start = { ...DENDRITE, zoom: 1000 };
  await open(page, start);
  await expectText(page, "#status", /1,000[^]*e-300[^]*deep/);
  const moved = await change(page, () => drag(page, -90, 40));
  assertNear(pixelsBetween(start.re, moved.re, 1000), 90, 0.01);
  assertNear(pixelsBetween(start.im, moved.im, 1000), 40, 0.01);

  const zoomed = await change(page, () => doubleClick(page, 300, 256));
  assert.equal(zoomed.zoom, "1001");
  assertNear(pixelsBetween(moved.re, zoomed.re, 1000), -50, 0.01);
  await assertMapIsRight(page);

  const picture = await pixelsOf(page);
  await page.reload();
  await settled(page);
  assert.deepEqual(await fieldsOf(page), zoomed);
  assert(picture.equals(await pixelsOf(page)));
});

pageTest("zooming through 60 levels never loses the spot", async (page) => {
  const start = { ...DENDRITE, zoom: 5 };
  await open(page, start);
  for (let level = 0; level < 60; level++) await doubleClick(page, 400, 256);
  await eventually(async () => assert.equal((await fieldsOf(page)).zoom, "65"));
  await change(page, () => drag(page, -64, 0));
  const end = await change(page, () => doubleClick(page, 400 - 64, 256));
  assertNear(pixelsBetween("0", end.re, 66), 64, 0.01);
  assert.equal(end.im, "1");
  await assertMapIsRight(page);
});

pageTest(
  "tiles whose numbers are too long for a URL are posted",
  async (page) => {
    const methods = new Set();
    page.on("request", (request) => ALL_TILES.test(request.url()) && methods.add(request.method()));
    const deep = { ...DENDRITE, zoom: 8000, iterations: 8000 };
    await open(page, deep);
    assert.deepEqual([...methods], ["POST"]);
    assertSamePicture(await pixelsOf(page), await rendered(deep, page.viewportSize(), 2));
  },
  { viewport: { width: 320, height: 240 }, deviceScaleFactor: 2 },
);

pageTest("a turned, flipped or skewed view moves with the pointer", async (page) => {
  for (const turn of [
    { flip: true },
    { rotate: 30 },
    { rotate: -100, flip: true, transform: "2,0.5,-1,1" },
  ]) {
    await open(page, { ...SEAHORSES, ...turn });
    const row = (picture, y, from, to) =>
      picture.subarray((y * 800 + from) * 4, (y * 800 + to) * 4);
    const old = await pixelsOf(page);
    await change(page, () => drag(page, 50, 30));
    assert(row(old, 200, 0, 750).equals(row(await pixelsOf(page), 230, 50, 800)));
    await assertMapIsRight(page);
  }
  // Too far, in pixels, for the turned grid that is already there.
  await open(page, { ...DENDRITE, zoom: 100, rotate: -100, flip: true });
  await assertMapIsRight(page);
});

pageTest("the address keeps every digit, and back and forward work", async (page) => {
  const start = { ...SEAHORSES, re: `-0.75${"0".repeat(200)}123456789` };
  await open(page, start);
  const first = await fieldsOf(page);
  const second = await change(page, () => page.keyboard.press("+"));
  assert.equal(second.re, start.re);
  const third = await change(page, () => page.keyboard.press(">"));
  assert.deepEqual(await change(page, () => page.goBack()), second);
  assert.deepEqual(await change(page, () => page.goBack()), first);
  await assertMapIsRight(page);
  await page.goForward();
  assert.deepEqual(await change(page, () => page.goForward()), third);
  await assertMapIsRight(page);
});

pageTest(
  "an address as typed works, or says what is wrong",
  async (page) => {
    await page.goto(
      `${shared.server.url}#re=−7.5E-1&im=+.125&span=0.03125&formula=z^2+c&samples=1&flip=1`,
    );
    await settled(page);
    assert.deepEqual(await fieldsOf(page), {
      re: "-0.75",
      im: "0.125",
      zoom: "8",
      flip: "true",
      formula: "z^2+c",
      samples: "1",
    });
    for (const bad of ["re=0,5", "im=1e-999999999", "zoom=deep", "span=0", "zoom=1e308"]) {
      await page.goto(`${shared.server.url}#${bad}`);
      await expectText(page, "#messages", new RegExp(`${bad.split("=")[0]} must be`));
    }
    await page.goto(`${shared.server.url}#re=100`);
    await expectText(page, "#messages", /^This place is off the map[^!]*set\.$/);
    assert.equal((await fieldsOf(page)).re, "100");
    await open(page, { ...SEAHORSES, rotate: "1e308" });
    assert.equal((await fieldsOf(page)).rotate, String(BigInt(1e308) % 360n));
    await assertMapIsRight(page);
    await page.goto(addressOf({ ...SEAHORSES, palette: "plaid" }));
    await expectText(page, "#messages", /cannot be drawn[^]*palette/);
    await open(page, SEAHORSES);
    await expectNoNotice(page);
  },
  { refusals: /400/ },
);

pageTest("old tiles stay until new ones arrive", async (page) => {
  await open(page, SEAHORSES);
  const held = [];
  await page.route(ALL_TILES, (route) => held.push(route));
  for (const key of ["+", "+", ">"]) await page.keyboard.press(key);
  await eventually(() => assert(held.length > 0));
  await gestureEnded(page);
  const standIn = words(await pixelsOf(page));
  assert(standIn.every((pixel) => pixel >>> 24 === 255));
  assert(new Set(standIn).size > 100);
  await page.unroute(ALL_TILES);
  await assertMapIsRight(page);
});

pageTest("the server cancels tiles that leave the screen", async (page) => {
  await page.goto(addressOf({ ...SIEGEL_DISC, iterations: 1e8 }));
  const [busy] = await eventually(async () => {
    const running = await runs({ status: "running" });
    assert(running.length > 0);
    return running;
  });
  await page.evaluate((address) => (location.href = address), addressOf(SEAHORSES));
  await settled(page);
  await eventually(async () => assert.deepEqual(await runs({ status: "running" }), []));
  assert((await runs({ status: "cancelled" })).some(({ id }) => id === busy.id));
});

pageTest("no tile outside the square is asked for", async (page) => {
  const tiles = [];
  page.on("request", (request) => tiles.push(/tiles\/(3.*)\.png/.exec(request.url())?.[1]));
  await open(page, { re: "15.5", im: "15.5", zoom: 0, samples: 1 });
  const pushed = await change(page, () => drag(page, -300, 200));
  assert.deepEqual([pushed.re, pushed.im], ["16", "16"]);
  assert.deepEqual([...new Set(tiles.filter(Boolean))].sort(), [
    "3/6/0",
    "3/6/1",
    "3/7/0",
    "3/7/1",
  ]);
});

for (const deviceScaleFactor of [1, 1.25]) {
  pageTest(
    `no hairline shows at fractional zoom and density ${deviceScaleFactor}`,
    async (page) => {
      for (const zoom of [6.37, 7.13]) {
        await open(page, {
          re: "1.0013",
          im: "1.0007",
          zoom,
          palette: "ffffff,ffffff",
          samples: 1,
        });
        const shot = await page.screenshot({ clip: { x: 100, y: 100, width: 600, height: 300 } });
        assert.deepEqual([...new Set(words(await pixelsOf(page, shot)))], [0xffffffff]);
      }
    },
    // For a screenshot, Firefox's driver adds a style, which the page's policy refuses.
    { deviceScaleFactor, refusals: /inline style/ },
  );
}

pageTest(
  "a dense screen gets a rendered pixel for each of its own",
  async (page) => {
    await open(page, SEAHORSES);
    assertSamePicture(await pixelsOf(page), await rendered(SEAHORSES, SIZE, 2));
  },
  { deviceScaleFactor: 2 },
);

pageTest("a slow view shows a coarse pass first", async (page) => {
  await page.route(/tiles\/11\//, () => {});
  await page.goto(addressOf(SEAHORSES));
  await eventually(async () => {
    const pixels = words(await pixelsOf(page));
    assert(pixels.every((pixel) => pixel >>> 24 === 255) && new Set(pixels).size > 100);
  });
  assert.equal(await page.getAttribute("#picture", "aria-busy"), "true");
});

pageTest(
  "tiles come as WebP once the link has shown itself slow",
  async (page) => {
    const busy = { re: "-0.7453", im: "0.1127", zoom: 12, iterations: 1000, samples: 1 };
    await open(page, busy);
    assert.doesNotMatch(await page.textContent("#status-source"), /WebP/);
    const session = await page.context().newCDPSession(page);
    const link = { offline: false, latency: 0, downloadThroughput: 2e5, uploadThroughput: -1 };
    await session.send("Network.enable");
    await session.send("Network.emulateNetworkConditions", link);
    await change(page, () => page.keyboard.press(">"));
    await change(page, () => page.keyboard.press("+"));
    assert.match(await page.textContent("#status-source"), /WebP/);
  },
  { notInFirefox: "its driver cannot slow the link" },
);
