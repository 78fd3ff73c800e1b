// Location files and Fractile's own PNGs, dropped on the page or chosen.
import { ApiError, callJson, queryOf } from "../api.js";
import { find, make } from "../dom.js";
import { clearMessage, showMessage } from "../messages.js";
import { onViewChange, visit } from "../view.js";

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
    const menu = entryMenu(file, found.entries, found.entry);
    showMessage("file", "note", `Opened ${file.name}`, ...menu, ...found.warnings);
  } catch (error) {
    const menu = entryMenu(file, error instanceof ApiError ? error.problem.entries : [], entry);
    // The menu stands in for the list that ends the server's message.
    const cause = /** @type {Error} */ (error).message.replace(/; `entry` picks.*/, "");
    showMessage("file", "error", `Cannot open ${file.name}`, ...menu, cause);
  }
}

/**
 * A menu, if there is a choice.
 * @param {File} file
 * @param {string[]} entries
 * @param {string} [chosen]
 */
function entryMenu(file, entries = [], chosen) {
  const options = entries.map((name) => new Option(name, name, false, name === chosen));
  const menu = make("select", { ariaLabel: "Entry" }, ...options);
  menu.onchange = () => openFile(file, menu.value);
  return entries.length > 1 ? [menu] : [];
}

export function startFiles() {
  const input = find("file", HTMLInputElement);
  const hint = find("drop-hint");
  // Moving on clears the notice, unless it has entries still to be tried.
  onViewChange(() => find("messages").querySelector("select") || clearMessage("file"));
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
