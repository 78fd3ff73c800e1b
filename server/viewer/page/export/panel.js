// The view as a picture, a zoom video or a location file, and the curl command for the first two.
import { call, serverUrl } from "../api.js";
import { control, fillForm, find, make, onSubmit } from "../dom.js";
import { limitChanges, limitKnown } from "../map/limit.js";
import { clearMessage, showError } from "../messages.js";
import { isOpen, keepFresh } from "../panels/panels.js";
import { pictureRequest } from "../picture.js";
import { showProgress } from "../runs.js";
import { server } from "../server.js";
import { frameFor, windowSize } from "../view.js";
import { submitJob } from "./jobs.js";
import { saveAnswer } from "./save.js";

/** @import { Fields, Size } from "../view.js" */
/**
 * @typedef {object} Format
 * @property {string} ending
 * @property {Fields} fields
 * @property {string[]} controls those of the form that it takes, each named after its field
 * @property {boolean} [video]
 */

/** @type {Record<string, () => Size>} */
const SIZES = {
  Window: windowSize,
  "Full HD": () => ({ width: 1920, height: 1080 }),
  "4K": () => ({ width: 3840, height: 2160 }),
  "8K": () => ({ width: 7680, height: 4320 }),
};
const VIDEO = { video: true, controls: ["seconds", "fps"] };
/** @type {Record<string, Format>} */
const FORMATS = {
  PNG: { ending: "png", fields: {}, controls: ["samples", "dpi"] },
  "PNG, 16 bits": { ending: "png", fields: { bits: 16 }, controls: ["samples", "dpi"] },
  JPEG: { ending: "jpg", fields: { format: "jpeg" }, controls: ["samples", "quality", "dpi"] },
  WebP: { ending: "webp", fields: { format: "webp" }, controls: ["samples", "quality"] },
  "Zoom video, MP4": { ending: "mp4", fields: { format: "mp4" }, ...VIDEO },
  "Zoom video, WebM": { ending: "webm", fields: { format: "webm" }, ...VIDEO },
};

const form = find("export-form", HTMLFormElement);
const bar = find("download-progress", HTMLProgressElement);

function chosenFormat() {
  return FORMATS[control(form, "format").value];
}

/** @returns {Size} */
function chosenSize() {
  const [width, height] = ["width", "height"].map((name) => Number(control(form, name).value));
  return { width, height };
}

/** What the form asks the server for, and the name of the file. */
function order() {
  const [{ ending, fields, controls, video }, size] = [chosenFormat(), chosenSize()];
  const typed = [...controls, "label"].map((name) => [
    name,
    control(form, name).value || undefined,
  ]);
  return {
    path: video ? "v1/videos" : "v1/render",
    body: { ...pictureRequest(size), samples: undefined, ...fields, ...Object.fromEntries(typed) },
    name: `fractile-${size.width}x${size.height}.${ending}`,
  };
}

/** @param {string} text */
function shellQuote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The token stays out of the clipboard. */
function showCommand() {
  const { path, body } = order();
  const header = server.token ? ' -H "Authorization: Bearer $TOKEN"' : "";
  const [data, url] = [JSON.stringify(body), serverUrl(path)].map(shellQuote);
  const command = `curl -f${header} -d ${data} ${url} -o fractile.${chosenFormat().ending}`;
  if (find("curl", HTMLTextAreaElement).value === command) return;
  find("curl", HTMLTextAreaElement).value = command;
  find("copied").textContent = "";
}

function copyCommand() {
  find("curl", HTMLTextAreaElement).select();
  // Unlike navigator.clipboard, this works over plain HTTP, as from a GPU host down the hall.
  find("copied").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
}

function refresh() {
  const frame = find("export-frame");
  frame.hidden = !isOpen("export");
  if (frame.hidden) return;
  const { width, height } = frameFor(chosenSize());
  Object.assign(frame.style, { width: `${width}px`, height: `${height}px` });
  const { controls, video = false } = chosenFormat();
  // A disabled control is hidden, and cannot make the form invalid.
  for (const name of Object.values(FORMATS).flatMap((format) => format.controls))
    control(form, name).disabled = !controls.includes(name);
  find("start-job").hidden = find("job-note").hidden = !server.history;
  find("download").hidden = video && server.history;
  find("picture-note").hidden = video;
  find("video-note").hidden = !video;
  find("start-job").classList.toggle("primary", video);
  showCommand();
}

/** @param {AbortSignal} signal */
async function download(signal) {
  const { path, body, name } = order();
  const stream = !chosenFormat().video || undefined;
  const response = await call(path, { body: { ...body, stream }, signal });
  showProgress(response.headers.get("Fractile-Run") ?? "", bar, signal);
  await saveAnswer(response, name, signal);
}

/** @param {AbortSignal} signal */
function startJob(signal) {
  const { path, body, name } = order();
  return submitJob(path, body, name, signal);
}

/** @param {AbortSignal} signal */
async function saveLocation(signal) {
  const name = "fractile.kfr";
  const body = pictureRequest(chosenSize());
  await saveAnswer(await call(`v1/locations/${name}`, { body, signal }), name, signal);
}

/** @param {boolean} busy */
function showBusy(busy) {
  for (const id of ["download", "start-job", "save-location"])
    find(id, HTMLButtonElement).disabled = busy;
  bar.removeAttribute("value");
  find("download-status").hidden = !busy;
}

/** @param {(signal: AbortSignal) => Promise<void>} work */
async function carryOut(work) {
  const running = new AbortController();
  find("download-cancel").onclick = () => running.abort();
  clearMessage("download");
  showBusy(true);
  try {
    await limitKnown(running.signal);
    await work(running.signal);
  } catch (error) {
    showError("download", "No download", error);
  }
  running.abort();
  showBusy(false);
}

export function startExport() {
  for (const [name, size] of Object.entries(SIZES)) {
    const onclick = () => {
      fillForm(form, size());
      refresh();
    };
    find("export-sizes").append(make("button", { type: "button", onclick }, name));
  }
  control(form, "format").append(...Object.keys(FORMATS).map((name) => new Option(name)));
  fillForm(form, windowSize());
  keepFresh("export", refresh);
  find("export").addEventListener("close", refresh);
  limitChanges.addEventListener("change", refresh);
  form.oninput = refresh;
  control(form, "format").onchange = () => {
    // Video keeps one colour for each 2x2 pixels, so its sides must be even.
    const { width, height } = chosenSize();
    if (chosenFormat().video) fillForm(form, { width: width & ~1, height: height & ~1 });
    refresh();
  };
  find("copy-curl").onclick = copyCommand;
  find("save-location").onclick = () => carryOut(saveLocation);
  // Enter presses the form's first button, even if that is hidden.
  onSubmit(form, ({ submitter }) =>
    carryOut(submitter === find("download") && !submitter.hidden ? download : startJob),
  );
}
