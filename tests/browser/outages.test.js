// The viewer while its server is busy, hung or gone.
import assert from "node:assert/strict";
import {
  ALL_TILES,
  SEAHORSES,
  addressOf,
  assertMapIsRight,
  button,
  eventually,
  expectNoNotice,
  expectText,
  open,
  openPanel,
  ownServer,
  pageTest,
  pixelsOf,
  useViewer,
  words,
} from "./support.js";

useViewer("--no-opencl");

for (const status of [404, 503]) {
  pageTest(
    `tiles that met a passing ${status} are asked for again`,
    async (page) => {
      await page.route(ALL_TILES, (route) => route.fulfill({ status }), { times: 7 });
      await open(page, SEAHORSES);
      await assertMapIsRight(page);
      await expectNoNotice(page);
    },
    { refusals: new RegExp(status) },
  );
}

pageTest(
  "nothing is asked for until Retry-After has passed, even as the map moves",
  async (page) => {
    const busy = { status: 503, headers: { "Retry-After": "3" } };
    await page.route(ALL_TILES, (route) => route.fulfill(busy), { times: 5 });
    await page.goto(addressOf(SEAHORSES));
    await expectText(page, "#messages", /not arriving/);
    await page.keyboard.press("+");
    await assertMapIsRight(page);
    const tiles = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .filter(({ name }) => name.includes("/v1/tiles/"))
        .map((entry) => entry.toJSON()),
    );
    const refused = tiles.find(({ responseStatus }) => responseStatus === 503);
    const served = tiles.find(({ responseStatus }) => responseStatus === 200);
    assert(served.startTime - refused.startTime >= 3000);
  },
  { refusals: /503/ },
);

pageTest(
  "a tile that runs out of time is tried twice, and then only when the user asks",
  async (page) => {
    let tries = 0;
    const late = /tiles\/11\/976\/1016\./;
    await page.route(late, (route) =>
      route.fulfill({ status: 504, json: { detail: `${++tries}` } }),
    );
    await page.goto(addressOf(SEAHORSES));
    await expectText(page, "#messages", /Some tiles were not drawn\s+2/);
    await page.waitForSelector("#loading", { state: "hidden" });
    assert.equal(tries, 2);
    await page.unroute(late);
    await button(page, "Try again").click();
    await assertMapIsRight(page);
    await expectNoNotice(page);
  },
  { refusals: /504/ },
);

pageTest("a hung server is noticed, and the notice goes when it wakes", async (page, t) => {
  const { url, child } = await ownServer(t);
  await open(page, SEAHORSES, url);
  child.kill("SIGSTOP");
  await page.keyboard.press("+");
  await expectText(page, "#messages", /not answering/);
  child.kill("SIGCONT");
  await assertMapIsRight(page);
  await expectNoNotice(page);
});

pageTest(
  "the gallery and its thumbnails outlast a 503, and its notice does not",
  async (page) => {
    await open(page, SEAHORSES);
    const refuse = (route) => route.fulfill({ status: 503 });
    await page.route("**/gallery.json", refuse);
    await page.route(ALL_TILES, refuse, { times: 2 });
    await openPanel(page, "Places");
    await expectText(page, "#messages", /No gallery/);
    await page.unroute("**/gallery.json");
    await eventually(async () =>
      assert(new Set(words(await pixelsOf(page, "#gallery canvas"))).size > 100),
    );
    await expectNoNotice(page);
  },
  { refusals: /503/ },
);

pageTest(
  "a server lost during a measurement is told of in plain words",
  async (page, t) => {
    const server = await ownServer(t);
    await open(page, SEAHORSES, server.url);
    await openPanel(page, "Lab");
    await page.fill("#lab [name=samples]", "16");
    await Promise.all([page.waitForResponse(/benchmarks/), page.click("#sizes-measure")]);
    await server.stop();
    await expectText(page, "#sizes-note", /^The server stopped before its answer was whole/);
  },
  { refusals: /ERR_/ },
);
