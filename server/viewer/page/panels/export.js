// The view as a PNG of any size, or as the curl command that makes it.
import { call, callJson, serverUrl, whole } from "../api.js";
import { control, find, make, onSubmit } from "../dom.js";
import { limitChanges, limitKnown } from "../map/limit.js";
import { clearMessage, showError } from "../messages.js";
import { pictureRequest } from "../picture.js";
import { server } from "../server.js";
import { frameFor, windowSize } from "../view.js";
import { isOpen, keepFresh } from "./panels.js";

/** @import { Size } from "../view.js" */

const PROGRESS_MS = 250;
/** @type {Record<string, () => Size>} */
const SIZES = {
  Window: windowSize,
  "Full HD": () => ({ width: 1920, height: 1080 }),
  "4K": () => ({ width: 3840, height: 2160 }),
  "8K": () => ({ width: 7680, height: 4320 }),
};

const form = find("export-form", HTMLFormElement);

function request() {
  const [width, height, samples] = ["width", "height", "samples"].map((name) =>
    Number(control(form, name).value),
  );
  const label = control(form, "label").value;
  return { ...pictureRequest({ width, height }), samples, ...(label && { label }) };
}

/** @param {string} text */
function shellQuote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The token stays out of the clipboard. */
function showCommand() {
  const header = server.token ? ' -H "Authorization: Bearer $TOKEN"' : "";
  const [body, url] = [JSON.stringify(request()), serverUrl("v1/render")].map(shellQuote);
  find("curl", HTMLTextAreaElement).value = `curl -f${header} -d ${body} ${url} -o fractile.png`;
  find("copied").textContent = "";
}

function copyCommand() {
  find("curl", HTMLTextAreaElement).select();
  // Unlike navigator.clipboard, this works over plain HTTP, as from a GPU host down the hall.
  find("copied").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
}

/**
 * @param {string} id a run's
 * @param {AbortSignal} signal stops the watch
 */
async function watchProgress(id, signal) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PROGRESS_MS));
    // Behind a balancer another replica may answer, which costs the bar but not the picture.
    const run = await callJson(`v1/runs/${id}`, { signal }).catch(() => null);
    if (run?.progress === undefined) return;
    find("download-progress", HTMLProgressElement).value = run.progress;
  }
}

/** @param {AbortSignal} signal */
async function download(signal) {
  await limitKnown(signal);
  const body = { ...request(), stream: true };
  const name = `fractile-${control(form, "width").value}x${control(form, "height").value}.png`;
  const response = await call("v1/render", { body, signal });
  watchProgress(response.headers.get("Fractile-Run") ?? "", signal);
  const picture = await whole(response.blob(), signal);
  const href = URL.createObjectURL(picture);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function refresh() {
  const [width, height] = ["width", "height"].map((name) => Number(control(form, name).value));
  const [frame, size] = [find("export-frame"), frameFor({ width, height })];
  frame.hidden = !isOpen("export");
  Object.assign(frame.style, { width: `${size.width}px`, height: `${size.height}px` });
  if (isOpen("export")) showCommand();
}

/** @param {boolean} busy */
function showBusy(busy) {
  find("download", HTMLButtonElement).disabled = busy;
  find("download-progress").removeAttribute("value");
  find("download-progress").hidden = find("download-cancel").hidden = !busy;
}

/** @param {Size} size */
function setSize(size) {
  for (const [name, value] of Object.entries(size)) control(form, name).value = String(value);
}

export function startExport() {
  for (const [name, size] of Object.entries(SIZES)) {
    const onclick = () => {
      setSize(size());
      refresh();
    };
    find("export-sizes").append(make("button", { type: "button", onclick }, name));
  }
  setSize(windowSize());
  keepFresh("export", refresh);
  find("export").addEventListener("close", refresh);
  limitChanges.addEventListener("change", refresh);
  form.oninput = refresh;
  find("copy-curl").onclick = copyCommand;
  onSubmit(form, async () => {
    const running = new AbortController();
    find("download-cancel").onclick = () => running.abort();
    clearMessage("download");
    showBusy(true);
    await download(running.signal).catch((error) => showError("download", "No download", error));
    running.abort();
    showBusy(false);
  });
}
