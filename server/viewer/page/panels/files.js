// Location files and Fractile's own PNGs, dropped on the page or chosen.
import { callJson, queryOf } from "../api.js";
import { find, make } from "../dom.js";
import { showError, showMessage } from "../messages.js";
import { visit } from "../view.js";

/**
 * @typedef {object} Found
 * @property {import("../view.js").Fields} request
 * @property {string[]} warnings
 * @property {string} [entry]
 * @property {string[]} [entries]
 */

/** A PNG's place is near its start, and a poster is larger than the server takes. */
const PNG_HEAD_BYTES = 512 * 1024;

/**
 * @param {File} file
 * @param {string} [entry] of a file that has many
 */
async function openFile(file, entry) {
  try {
    const png = (await file.slice(1, 4).text()) === "PNG";
    const body = png ? file.slice(0, PNG_HEAD_BYTES) : file;
    /** @type {Found} */
    const found = await callJson(`v1/locations?${queryOf(entry ? { entry } : {})}`, { body });
    visit(found.request);
    const { entries = [] } = found;
    const choice = entries.length > 1 ? [entryMenu(file, entries, found.entry)] : [];
    showMessage("file", "note", `Opened ${file.name}`, ...choice, ...found.warnings);
  } catch (error) {
    showError("file", `Cannot open ${file.name}`, error);
  }
}

/**
 * @param {File} file
 * @param {string[]} entries
 * @param {string} [chosen]
 */
function entryMenu(file, entries, chosen) {
  const options = entries.map((name) => new Option(name, name, false, name === chosen));
  const menu = make("select", { ariaLabel: "Entry" }, ...options);
  menu.onchange = () => openFile(file, menu.value);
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
    const file = event.dataTransfer?.files[0];
    hint.hidden = true;
    if (!file) return;
    event.preventDefault();
    openFile(file);
  });
}
