// The viewer behind a proxy, through an outage, and on servers with a token.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import {
  SEAHORSES,
  assertMapIsRight,
  assertSamePicture,
  button,
  downloaded,
  drop,
  eventually,
  expectNoNotice,
  expectText,
  open,
  openPanel,
  ownServer,
  pageTest,
  pixelsOf,
  rendered,
  runInLab,
  saved,
  scratch,
  shared,
  startProcess,
  useViewer,
} from "./support.js";

useViewer("--no-opencl");

const TOKEN = "correct-horse-battery-staple";
const tokenFile = saved("token", `${TOKEN}\n`);

/** Starts nginx with the site that `siteAt` gives for an address, and gives its URL. */
async function startNginx(t, siteAt, path) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  saved(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}
     user ${userInfo().username};
     http {
       access_log off; ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
       ${siteAt(address)}
     }`,
  );
  t.after(startProcess("nginx", ["-p", scratch, "-c", "nginx.conf", "-e", "nginx.log"]).stop);
  const url = `http://${address}${path}`;
  await eventually(async () => assert((await fetch(`${url}healthz`)).ok));
  return url;
}

function behindNginx(t, upstream) {
  const siteAt = (address) => `server {
    listen ${address};
    location / { return 404; }
    location /maps/fractile/ { proxy_pass ${upstream}; proxy_http_version 1.1; }
  }`;
  return startNginx(t, siteAt, "/maps/fractile/");
}

async function unlock(page, token) {
  await page.fill("#token input", token);
  await page.keyboard.press("Enter");
}

pageTest(
  "the lab and jobs work behind the shipped nginx front, with three replicas",
  async (page, t) => {
    const replicas = await Promise.all([1, 2, 3].map(() => ownServer(t)));
    const servers = replicas.map(({ url }) => `server ${new URL(url).host} max_fails=0;`);
    saved("fractile-replicas.conf", servers.join("\n"));
    const site = readFileSync(new URL("../../deploy/nginx/fractile.conf", import.meta.url), "utf8");
    const siteAt = (address) =>
      site.replace("listen 8000", `listen ${address}`).replace("/var/cache/", `${scratch}/`);
    await open(page, SEAHORSES, await startNginx(t, siteAt, "/"));
    await assertMapIsRight(page);
    await openPanel(page, "Lab");
    await page.fill("#lab-form [name=samples]", "1");
    await button(page, "Race them all").click();
    await expectText(page, "#runs", /auto[^]*cpu[^]*single/);
    await page.click("#engines-measure");
    await page.waitForSelector("#engines-chart canvas");
    await openPanel(page, "Export");
    await page.fill("#export [name=samples]", "1");
    await page.click("#start-job");
    const poster = readFileSync(await downloaded(page, () => button(page, "Save").click()));
    assertSamePicture(await pixelsOf(page, poster), await pixelsOf(page));
    await expectNoNotice(page);
  },
  { refusals: /404/ },
);

pageTest("everything works under a proxy's path prefix", async (page, t) => {
  const url = await behindNginx(t, shared.server.url);
  await open(page, SEAHORSES, url);
  await assertMapIsRight(page);
  await runInLab(page);
  await openPanel(page, "Export");
  assert((await page.inputValue("#curl")).includes(`'${url}v1/render'`));
});

for (const [trouble, proxied, message] of [
  ["an outage", false, /not answering/],
  ["a proxy's error", true, /answered 502/],
]) {
  pageTest(
    `${trouble} shows a message, and the map recovers by itself`,
    async (page, t) => {
      const server = await ownServer(t);
      await open(page, SEAHORSES, proxied ? await behindNginx(t, server.url) : server.url);
      await server.stop();
      await page.keyboard.press("+");
      await expectText(page, "#messages", message);
      await ownServer(t, "--port", new URL(server.url).port);
      await expectNoNotice(page);
      await assertMapIsRight(page);
    },
    { refusals: /ERR_|502/ },
  );
}

pageTest(
  "a picture past the server's limit is refused with the reason",
  async (page, t) => {
    await open(page, SEAHORSES, (await ownServer(t, "--max-pixels", "1000000")).url);
    await openPanel(page, "Export");
    await page.getByRole("button", { name: "4K" }).click();
    await page.click("#download");
    await expectText(page, "#messages", /No download[^]*pixels/);
    assert(await page.isEnabled("#download"));
  },
  { refusals: /413/ },
);

pageTest(
  "the token, given as the browser's password, opens everything",
  async (page, t) => {
    const { url } = await ownServer(t, "--token-file", tokenFile);
    assert.equal((await fetch(url)).status, 401);
    await open(page, SEAHORSES, url);
    await runInLab(page);
    await openPanel(page, "Export");
    const command = await page.inputValue("#curl");
    assert(command.includes("Bearer $TOKEN") && !command.includes(TOKEN));
  },
  { httpCredentials: { username: "anyone", password: TOKEN } },
);

pageTest(
  "public tiles open the map, and the token the rest",
  async (page, t) => {
    await open(
      page,
      SEAHORSES,
      (await ownServer(t, "--token-file", tokenFile, "--public-tiles")).url,
    );
    await assertMapIsRight(page);
    await page.keyboard.press("o");
    await expectText(page, "#orbit-summary", /needs the server's token/);

    await drop(page, saved("place.json", "{}"));
    await expectText(page, "#messages", /needs the server's token/);

    await openPanel(page, "Token");
    await unlock(page, "wrong");
    await expectText(page, "#token-error", /did not accept/);
    await unlock(page, ` ${TOKEN} `);
    await page.waitForSelector("#token-button", { state: "hidden" });
    await expectNoNotice(page);
    assert.doesNotMatch(await page.innerText("#orbit-summary"), /token/);
    await page.reload();
    await runInLab(page);
  },
  { refusals: /401/ },
);

pageTest("the lab says why a server with no history gives no timings", async (page, t) => {
  await open(page, SEAHORSES, (await ownServer(t, "--no-history")).url);
  await openPanel(page, "Lab");
  await expectText(page, "#history-note", /keeps no history/);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expectText(page, "#messages", /Timings need a history/);
});

pageTest(
  "a changed token can be entered without a reload",
  async (page, t) => {
    const server = await ownServer(t, "--token-file", tokenFile);
    await open(page, SEAHORSES, server.url);
    await server.stop();
    await ownServer(
      t,
      "--token-file",
      saved("new", "a-new-token"),
      "--port",
      new URL(server.url).port,
    );
    await page.keyboard.press("+");
    await expectText(page, "#messages", /needs the server's token/);
    await openPanel(page, "Token");
    await unlock(page, "a-new-token");
    await assertMapIsRight(page);
    await expectNoNotice(page);
  },
  { httpCredentials: { username: "anyone", password: TOKEN }, refusals: /401/ },
);

pageTest(
  "a guest on a dense screen gets as many samples as the server allows, and is told",
  async (page, t) => {
    const { url } = await ownServer(t, "--token-file", tokenFile, "--public-tiles");
    await open(page, { ...SEAHORSES, samples: 3 }, url);
    const allowed = await rendered({ ...SEAHORSES, samples: 2 }, page.viewportSize(), 2);
    assertSamePicture(await pixelsOf(page), allowed);
    await expectText(page, "#status-warning", /allow 2 × 2 samples/);
    await expectNoNotice(page);
  },
  { viewport: { width: 256, height: 256 }, deviceScaleFactor: 2, refusals: /413/ },
);

pageTest("no panel covers the toolbar, at any width", async (page, t) => {
  const { url } = await ownServer(t, "--token-file", tokenFile, "--public-tiles");
  await open(page, { re: 9, im: 9, zoom: 4, samples: 1 }, url);
  await openPanel(page, "Lab");
  for (const width of [320, 701, 1000, 1300, 1440]) {
    await page.setViewportSize({ width, height: 400 });
    const token = await page.locator("#token-button").boundingBox();
    const lab = await page.locator("#lab").boundingBox();
    const [right, bottom] = [token.x + token.width, token.y + token.height];
    assert(right <= width, `the toolbar fits ${width}`);
    assert(right <= lab.x || bottom <= lab.y || token.y >= lab.y + lab.height, `at ${width}`);
  }
});
