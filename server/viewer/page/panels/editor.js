// The formula and colour editor. The server checks the text as it is typed, and builds it on Apply.
import { ApiError, callJson } from "../api.js";
import { control, find, formatTime, make, onSubmit } from "../dom.js";
import { showErrorIn } from "../messages.js";
import { pictureRequest } from "../picture.js";
import { DEFAULT_STYLE, setView, view, viewOf } from "../view.js";
import { EXAMPLES } from "./examples.js";
import { keepFresh } from "./panels.js";

/** @import { Example } from "./examples.js" */
/** @typedef {{types: Record<string, string>, opencl: string}} Program */
/**
 * @typedef {object} Check
 * @property {Program} formula
 * @property {Program | null} [start]
 * @property {Program | null} [stop]
 * @property {Program | null} color
 * @property {string} [deep_reason] why it has no deep zoom, if so
 * @property {string | null} engine
 * @property {number | null} build_ms
 */

const TYPING_MS = 400;
const FIELDS = /** @type {const} */ (["formula", "start", "stop", "color"]);

const form = find("editor-form", HTMLFormElement);
let checking = new AbortController();
let typingTimer = 0;

/**
 * The line at fault, with its column marked.
 * @param {string} source
 * @param {number} line from 1
 * @param {number} column from 1, in code points
 */
function excerpt(source, line, column) {
  const characters = [...(source.split("\n")[line - 1] ?? "")];
  const [before, after] = [characters.slice(0, column - 1), characters.slice(column)];
  const mark = make("mark", {}, characters[column - 1] ?? " ");
  return make("pre", {}, before.join(""), mark, after.join(""));
}

/** @param {unknown} error */
function showFault(error) {
  const name = FIELDS.find((field) => error instanceof ApiError && field === error.problem.field);
  if (!name) return showErrorIn(find("build-time"), error);
  const { message, problem } = /** @type {ApiError} */ (error);
  const { line, column } = problem;
  find("build-time").textContent = "";
  const report = find(`${name}-report`);
  control(form, name).ariaInvalid = "true";
  const place = line && column ? `Line ${line}, column ${column}: ` : "";
  report.replaceChildren(make("p", { className: "error-text" }, place + message));
  if (line && column) report.prepend(excerpt(control(form, name).value, line, column));
}

/** @param {Check | null} result */
function showPrograms(result) {
  for (const name of FIELDS) {
    const types = Object.entries(result?.[name]?.types ?? {}).map((pair) => pair.join(": "));
    control(form, name).ariaInvalid = "false";
    find(`${name}-report`).replaceChildren(make("p", { className: "hint" }, types.join(", ")));
  }
  find("deep-note").textContent = result?.deep_reason ? `No deep zoom: ${result.deep_reason}` : "";
  find("generated").hidden = !result;
  find("opencl").textContent = FIELDS.map((name) => result?.[name]?.opencl ?? "").join("\n");
}

/**
 * Replaces a program as typing would, so that Ctrl+Z brings back what was there. Setting `value`
 * empties the browser's list of undoable edits.
 * @param {string} name
 * @param {string} text
 */
function retype(name, text) {
  const [field, focused] = [control(form, name), document.activeElement];
  if (field.value === text) return;
  field.focus({ preventScroll: true });
  field.select();
  document.execCommand(text ? "insertText" : "delete", false, text);
  clearTimeout(typingTimer);
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

function typedStyle() {
  const texts = FIELDS.map((name) => {
    const { value } = control(form, name);
    return [name, value.trim() ? value : DEFAULT_STYLE[name]];
  });
  return { ...view.style, ...Object.fromEntries(texts) };
}

/**
 * @param {boolean} build
 * @returns {Promise<Check | null>} null if the text is at fault, or has changed meanwhile
 */
async function check(build) {
  clearTimeout(typingTimer);
  checking.abort();
  const { signal } = (checking = new AbortController());
  const style = typedStyle();
  find("build-time").textContent = build ? "Building…" : "";
  try {
    // The view decides which precision is built, and the server picks the device.
    const programs = Object.fromEntries(FIELDS.map((name) => [name, style[name] || undefined]));
    const body = { ...pictureRequest(), ...programs, engine: undefined, build };
    const result = await callJson("v1/formulas/check", { body, signal });
    showPrograms(result);
    return result;
  } catch (error) {
    if (signal.aborted) return null;
    showPrograms(null);
    showFault(error);
    return null;
  }
}

/**
 * The map need not wait for a device's build, since the CPU can start at once.
 * @param {Partial<Example>} example
 */
async function apply({ place, style } = {}) {
  const typed = typedStyle();
  if (!(await check(false))) return;
  setView({ style: { ...typed, ...style }, camera: place ? viewOf(place).camera : view.camera });
  const built = await check(true);
  if (!built) return;
  find("build-time").textContent =
    built.build_ms === null
      ? "Applied. There is no device to build for."
      : `Built for ${built.engine} in ${formatTime(built.build_ms)}`;
}

export function startEditor() {
  onSubmit(form, () => apply());
  form.oninput = () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => check(false), TYPING_MS);
  };
  form.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  };
  for (const [name, example] of Object.entries(EXAMPLES)) {
    const onclick = () => {
      for (const [field, text] of Object.entries(example.programs)) retype(field, text);
      apply(example);
    };
    find("examples").append(make("button", { type: "button", onclick }, name));
  }

  // A draft survives everything but a change to the program that it began from.
  const origins = { formula: "", start: "", stop: "", color: "" };
  keepFresh("editor", () => {
    for (const name of FIELDS.filter((field) => origins[field] !== view.style[field])) {
      const field = control(form, name);
      const drafted = field.value !== origins[name];
      origins[name] = view.style[name];
      if (field.value === origins[name]) continue;
      if (drafted) retype(name, origins[name]);
      else field.value = origins[name];
      showPrograms(null);
    }
  });
}
