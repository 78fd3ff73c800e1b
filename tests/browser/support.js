// A real server and a real browser, and the ways that tests look at the page.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const TIMEOUT_MS = 60000;
const ADDRESS_REST_MS = 250;

export const IN_FIREFOX = process.env.FRACTILE_BROWSER === "firefox";
export const ALL_TILES = /\/v1\/tiles/;
export const SIZE = { width: 800, height: 512 };
export const PHONE = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true };
/** Busy all over, quick, and with its pixels on those of the tiles. */
export const SEAHORSES = { re: "-0.75", im: "0.125", zoom: 8, iterations: 300, samples: 1 };

export const scratch = mkdtempSync(join(tmpdir(), "fractile-browser-"));
const downloads = mkdtempSync(join(scratch, "downloads-"));
const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});

/** Starts a program that cannot outlive the tests, and gives it a stop(). */
export function startProcess(program, args) {
  const child = spawn(program, args, {
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, OCL_ICD_VENDORS: "libpocl.so.2" }, // whichever drivers the host has
  });
  createInterface(child.stderr).on(
    "line",
    (line) => line.includes('"level":"info"') || console.error(line),
  );
  const ended = once(child, "exit");
  children.push(child);
  return Object.assign(child, { stop: () => (child.kill("SIGKILL"), ended) });
}

export async function startServer(...flags) {
  assert(process.env.FRACTILE_BIN, "FRACTILE_BIN must name the fractile binary");
  const port = flags.includes("--port") ? [] : ["--port", "0"];
  const data = mkdtempSync(join(scratch, "data-")); // a later --data-dir wins
  const child = startProcess(process.env.FRACTILE_BIN, [
    "serve",
    "--quiet",
    "--data-dir",
    data,
    ...port,
    ...flags,
  ]);
  for await (const line of createInterface(child.stdout))
    return { url: `${line.replace("listening on ", "")}/`, stop: child.stop, child, data };
  assert.fail("the server did not start");
}

/** What the tests of one file share. */
export const shared = { server: null, browser: null };

/** A server that lasts for one test. */
export async function ownServer(t, ...flags) {
  const server = await startServer("--no-opencl", ...flags);
  t.after(server.stop);
  return server;
}

function firstOnPath(...programs) {
  const script = programs.map((program) => `command -v ${program}`).join(" || ");
  return execFileSync("sh", ["-c", script], { encoding: "utf8" }).trim();
}

function launchBrowser() {
  // This channel speaks WebDriver BiDi, so it needs no patched build of Firefox.
  if (IN_FIREFOX)
    return firefox.launch({
      channel: "moz-firefox",
      downloadsPath: downloads,
      executablePath: firstOnPath("firefox-esr", "firefox"),
    });
  return chromium.launch({
    executablePath: firstOnPath("chromium-headless-shell", "chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

export function useViewer(...flags) {
  before(async () => {
    shared.server = await startServer(...flags);
    shared.browser = await launchBrowser();
  });
  after(() => Promise.all([shared.browser?.close(), shared.server?.stop()]));
}

/**
 * A test with a page of its own, which fails on any console error but those that `refusals`
 * matches: Chromium logs one for each request that fails. `notInFirefox` says why it cannot run
 * there. Other options are the browser context's.
 */
export function pageTest(name, body, { refusals, notInFirefox, ...options } = {}) {
  test(name, { timeout: 4 * TIMEOUT_MS, skip: IN_FIREFOX && notInFirefox }, async (t) => {
    const context = await shared.browser.newContext({ viewport: SIZE, ...options });
    t.after(() => context.close());
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();
    const errors = [];
    const expected = (text) =>
      /^(Failed to load resource|Content-Security-Policy)/.test(text) && refusals?.test(text);
    page.on("pageerror", (error) => expected(error.stack) || errors.push(error.stack));
    page.on("console", (message) => {
      const text = message.text();
      if (message.type() === "error" && !expected(text))
        errors.push(`${text} ${message.location().url}`);
    });
    await body(page, t).finally(() => assert.deepEqual(errors, []));
  });
}

/** Runs `check` until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + TIMEOUT_MS; ; await sleep(40)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function expectNoNotice(page) {
  return expectText(page, "#messages", /^$/);
}

export function expectText(page, selector, pattern) {
  return eventually(async () => assert.match(await page.locator(selector).innerText(), pattern));
}

/** Waits until every tile in sight is painted. */
export function settled(page) {
  return page.waitForSelector("#picture[aria-busy=false]");
}

export function addressOf(fields, base = shared.server.url) {
  return `${base}#${String(new URLSearchParams(fields)).replaceAll("+", "%20")}`;
}

export async function open(page, fields, base) {
  await page.goto(addressOf(fields, base), { waitUntil: "commit" });
  await settled(page);
}

/** The view that the address holds. */
export async function fieldsOf(page) {
  return Object.fromEntries(new URLSearchParams(await page.evaluate(() => location.hash.slice(1))));
}

/** Does something that changes the view, and gives the address's fields afterwards. */
export async function change(page, action) {
  const old = await page.evaluate(() => location.hash);
  await action();
  await eventually(async () => assert.notEqual(await page.evaluate(() => location.hash), old));
  await settled(page);
  return fieldsOf(page);
}

export async function api(path, body) {
  const response = await fetch(
    shared.server.url + path,
    body && { method: "POST", body: JSON.stringify(body) },
  );
  assert(response.ok, `${path}: ${response.ok || (await response.text())}`);
  return response;
}

export async function runs(filters) {
  return (await (await api(`v1/runs?${new URLSearchParams(filters)}`)).json()).runs;
}

/** `mantissa * 2^-bits` as exact decimal text. */
export function exactly(mantissa, bits) {
  return `${BigInt(mantissa) * 5n ** BigInt(bits)}e-${bits}`;
}

/** The RGBA that /v1/render gives for an address's fields, at a whole zoom. */
export async function rendered({ zoom, ...fields }, { width, height } = SIZE, density = 1) {
  const size = { width: width * density, height: height * density };
  const request = { ...fields, ...size, span: exactly(width, Number(zoom) + 6), format: "rgba" };
  return Buffer.from(await (await api("v1/render", request)).arrayBuffer());
}

/** The RGBA of a canvas of the page, or of a PNG. */
export async function pixelsOf(page, source = "#picture") {
  const base64 = await page.evaluate(
    async (from) => {
      const image = from.selector
        ? document.querySelector(from.selector)
        : await createImageBitmap(
            new Blob([Uint8Array.from(atob(from.png), (c) => c.charCodeAt())]),
          );
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context.drawImage(image, 0, 0);
      const reader = new FileReader();
      reader.readAsDataURL(new Blob([context.getImageData(0, 0, image.width, image.height).data]));
      await new Promise((resolve) => (reader.onload = resolve));
      return reader.result.split(",")[1];
    },
    Buffer.isBuffer(source) ? { png: source.toString("base64") } : { selector: source },
  );
  return Buffer.from(base64, "base64");
}

export function words(rgba) {
  return new Uint32Array(Uint8Array.from(rgba).buffer);
}

/** Allows for the few chaotic pixels that a thousandth of a pixel's shift changes. */
export function assertSamePicture(actual, expected) {
  assert.equal(actual.length, expected.length);
  assert(new Set(words(expected)).size > 20, "the picture is too plain to tell places apart");
  let far = 0;
  for (let i = 0; i < actual.length; i++) far += Math.abs(actual[i] - expected[i]) > 4;
  assert(far / actual.length < 0.01, `${far} of ${actual.length} bytes differ`);
}

/** Holds the map to what /v1/render draws for the page's address. */
export async function assertMapIsRight(page) {
  await settled(page);
  assertSamePicture(await pixelsOf(page), await rendered(await fieldsOf(page)));
}

export function assertNear(actual, expected, tolerance) {
  assert(
    Math.abs(actual - expected) <= tolerance,
    `${actual} is not within ${tolerance} of ${expected}`,
  );
}

export function openPanel(page, name) {
  return page.locator("#toolbar").getByRole("button", { name }).click();
}

/**
 * The address follows a gesture whenever that pauses, so a slow one may have left an early step
 * there. The page's timers fire in order, and this one comes after the address's last.
 */
export function gestureEnded(page) {
  return page.evaluate((ms) => new Promise((resolve) => setTimeout(resolve, ms)), ADDRESS_REST_MS);
}

/** Sends only the second click, so that no delay can make the first count as a single one. */
export async function doubleClick(page, x, y) {
  await page.mouse.move(x, y);
  // Firefox's driver counts clicks afresh at each command, so there the page makes the event.
  if (IN_FIREFOX) return page.dispatchEvent("#map", "dblclick", { clientX: x, clientY: y });
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

/** Rests before letting go, so that nothing is flung. */
export async function restThenRelease(page, release) {
  await sleep(100);
  await release();
  await gestureEnded(page);
}

/** Drags from the middle of the window. */
export async function drag(page, x, y) {
  await page.mouse.move(SIZE.width / 2, SIZE.height / 2);
  await page.mouse.down();
  await page.mouse.move(SIZE.width / 2 + x, SIZE.height / 2 + y, { steps: 3 });
  await restThenRelease(page, () => page.mouse.up());
}

/** Changes what the page posts to a route. Playwright cannot read a request's body in Firefox. */
export function overrideFields(page, route, fields) {
  return page.addInitScript(
    ([ending, changes]) => {
      const send = fetch;
      window.fetch = (url, init) =>
        url.endsWith(ending)
          ? send(url, { ...init, body: JSON.stringify({ ...JSON.parse(init.body), ...changes }) })
          : send(url, init);
    },
    [route, fields],
  );
}

/** Opens a view whose renders give their top rows at once, and never the rest. Tiles are quick. */
export async function openHalfEndless(page, base) {
  await overrideFields(page, "/v1/render", { shortcuts: false, iterations: 2e9, engine: "single" });
  await open(page, { re: 0, im: 1.5, zoom: 1, samples: 1 }, base);
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

/** A device's build has a test of its own, and takes seconds. */
export function skipBuilds(page) {
  return page.route("**/check", (route) =>
    route.continue({ postData: { ...route.request().postDataJSON(), build: false } }),
  );
}

export async function runInLab(page) {
  if (await page.isHidden("#lab")) await openPanel(page, "Lab");
  await page.fill("#lab-form [name=samples]", "1");
  await button(page, "Run").click();
  await expectText(page, "#runs", /single/);
}

export async function enter(page, label, text) {
  await page.getByLabel(label, { exact: true }).first().fill(text);
  await page.keyboard.press("Enter");
}

export function saved(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

/** Does something that makes the page download a file, and gives the file's path. */
export async function downloaded(page, action) {
  if (IN_FIREFOX) {
    // Playwright reports no download there that comes from a link. Its file is empty until whole.
    const old = readdirSync(downloads);
    await action();
    return eventually(() => {
      const names = readdirSync(downloads).filter((name) => !old.includes(name));
      const path = join(downloads, names[0]);
      assert(names.length === 1 && !path.endsWith(".part") && statSync(path).size > 0);
      return path;
    });
  }
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  const path = join(scratch, download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

/** Drops a file on the map as the desktop would. In Firefox only the page can make that event. */
export async function drop(page, path) {
  if (IN_FIREFOX)
    return page.evaluate(
      ([name, base64]) => {
        const dataTransfer = new DataTransfer();
        const bytes = Uint8Array.from(atob(base64), (c) => c.charCodeAt());
        dataTransfer.items.add(new File([bytes], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
      },
      [basename(path), readFileSync(path, "base64")],
    );
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data });
}
