// The viewer behind a proxy, through an outage, and on servers with a token.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import {
  SEAHORSES,
  assertMapIsRight,
  eventually,
  expectText,
  open,
  openPanel,
  pageTest,
  scratch,
  shared,
  startProcess,
  startServer,
  useViewer,
} from "./support.js";

useViewer("--no-opencl");

const TOKEN = "correct-horse-battery-staple";
const tokenFile = join(scratch, "token");
writeFileSync(tokenFile, `${TOKEN}\n`);

async function ownServer(t, ...flags) {
  const server = await startServer("--no-opencl", ...flags);
  t.after(server.stop);
  return server;
}

/** Puts nginx in front of a server, and gives the viewer's address there. */
async function behindNginx(t, upstream) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(scratch, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log nginx.log; events {}
     http {
       access_log off; ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
       server {
         listen 127.0.0.1:${port};
         location / { return 404; }
         location /maps/fractile/ { proxy_pass ${upstream}; proxy_http_version 1.1; }
       }
     }`,
  );
  t.after(startProcess("nginx", ["-p", scratch, "-c", "nginx.conf", "-e", "nginx.log"]).stop);
  const url = `http://127.0.0.1:${port}/maps/fractile/`;
  await eventually(async () => assert((await fetch(`${url}healthz`)).ok));
  return url;
}

async function runInLab(page) {
  await openPanel(page, "Lab");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await expectText(page, "#runs", /single/);
}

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
      await expectText(page, "#messages", /^$/);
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

    await openPanel(page, "Token");
    for (const token of ["wrong", ` ${TOKEN} `]) {
      await page.fill("#token input", token);
      await page.keyboard.press("Enter");
      if (token === "wrong") await expectText(page, "#token-error", /did not accept/);
    }
    await page.waitForSelector("#token-button", { state: "hidden" });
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
