// Location files, palette files and Fractile's own pictures, dropped on the page or chosen.
import { ApiError, callJson, queryOf } from "../api.js";
import { setColours } from "../colour/panel.js";
import { find, make } from "../dom.js";
import { Failure } from "../failure.js";
import { isAutomatic } from "../map/limit.js";
import { clearMessage, showBriefly, showError, showMessage } from "../messages.js";
import { setView, viewAt } from "../view.js";
import { uncoverMap } from "./panels.js";

/**
 * @typedef {object} Found
 * @property {string} format
 * @property {import("../view.js").Fields} request
 * @property {string[]} warnings
 * @property {string} [entry]
 * @property {string[]} [entries]
 */

const PALETTE_FORMATS = ["map", "ugr", "kfp"];
const PICTURE_FORMATS = ["png", "jpeg", "webp"];
const PNG_SIGNATURE_BYTES = 8;
/** A chunk's length and type, before its data; and with its CRC, after. */
const [CHUNK_HEAD_BYTES, CHUNK_FRAME_BYTES] = [8, 12];
const IDAT = 0x49444154;
/** How long a picture may wait to learn that its limit was `auto`'s. */
const AUTO_CHECK_MS = 8000;

let opening = new AbortController();

/**
 * A poster is larger than the server takes, and its place may come before its pixels or after.
 * @param {File} png
 */
async function withoutPixels(png) {
  const parts = [png.slice(0, PNG_SIGNATURE_BYTES)];
  for (let at = PNG_SIGNATURE_BYTES; at + CHUNK_FRAME_BYTES <= png.size;) {
    const head = new DataView(await png.slice(at, at + CHUNK_HEAD_BYTES).arrayBuffer());
    const type = head.getUint32(4);
    if (type === 0) break; // a download that was cut short can end in zeros
    const end = at + CHUNK_FRAME_BYTES + head.getUint32(0);
    if (type !== IDAT) parts.push(png.slice(at, end));
    at = end;
  }
  return new Blob(parts);
}

/** @param {File} file */
async function contentOf(file) {
  try {
    const png = (await file.slice(1, 4).text()) === "PNG";
    return png ? await withoutPixels(file) : file;
  } catch {
    throw new Failure("The browser cannot read it. It may have been moved or changed.");
  }
}

/**
 * A picture holds the number that `auto` became, which would stay fixed as the user moves on.
 * @param {Found} found
 * @param {AbortSignal} signal
 */
async function goTo({ format, request }, signal) {
  const { camera, style } = viewAt(request);
  const automatic =
    PICTURE_FORMATS.includes(format) &&
    (await isAutomatic({ camera, style }, AbortSignal.timeout(AUTO_CHECK_MS)).catch(() => false));
  signal.throwIfAborted();
  setView({ camera, style: automatic ? { ...style, iterations: "auto" } : style });
}

/**
 * @param {File} file
 * @param {HTMLSelectElement} [menu] of its entries, if one has been chosen there
 */
async function openFile(file, menu) {
  opening.abort();
  const { signal } = (opening = new AbortController());
  try {
    const body = await contentOf(file);
    const query = queryOf({ colors: "file", ...(menu && { entry: menu.value }) });
    /** @type {Found} */
    const found = await callJson(`v1/locations?${query}`, { body, signal });
    if (PALETTE_FORMATS.includes(found.format)) setColours({ palette: `${found.request.palette}` });
    else await goTo(found, signal);
    uncoverMap();
    const choice = menu ?? entryMenu(file, found.entries, found.entry);
    report("note", `Opened ${file.name}`, choice, found.warnings);
  } catch (error) {
    const title = `Cannot open ${file.name}`;
    if (!(error instanceof ApiError)) return showError("file", title, error);
    const choice = menu ?? entryMenu(file, error.problem.entries);
    if (choice) report("error", title, choice, [error.problem.reason ?? error.message]);
    else showError("file", title, error);
  }
}

/**
 * A notice with entries still to be tried stays while the view changes. Its menu takes the focus,
 * so that the arrow keys go through them.
 * @param {"note" | "error"} kind
 * @param {string} title
 * @param {HTMLSelectElement | undefined} menu
 * @param {string[]} lines
 */
function report(kind, title, menu, lines) {
  if (!menu) return showBriefly("file", kind, title, ...lines);
  clearMessage("file");
  showMessage("file", kind, title, menu, ...lines);
  menu.focus();
}

/**
 * A menu, if there is a choice.
 * @param {File} file
 * @param {string[]} entries
 * @param {string} [chosen]
 */
function entryMenu(file, entries = [], chosen) {
  if (entries.length < 2) return undefined;
  const options = entries.map((name) => new Option(name, name, false, name === chosen));
  const menu = make("select", { ariaLabel: "Entry" }, ...options);
  menu.onchange = () => openFile(file, menu);
  return menu;
}

export function startFiles() {
  const input = find("file", HTMLInputElement);
  const hint = find("drop-hint");
  find("open-file").onclick = () => input.click();
  input.onchange = () => {
    if (input.files?.[0]) openFile(input.files[0]);
    input.value = "";
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    hint.hidden = false;
  });
  addEventListener("dragleave", () => (hint.hidden = true));
  addEventListener("drop", (event) => {
    const item = [...(event.dataTransfer?.items ?? [])].find(({ kind }) => kind === "file");
    const file = item?.getAsFile();
    hint.hidden = true;
    if (!file) return;
    event.preventDefault();
    if (!item?.webkitGetAsEntry()?.isDirectory) return openFile(file);
    const advice = "It is a folder. Drop one of the files in it.";
    showBriefly("file", "error", `Cannot open ${file.name}`, advice);
  });
}
