// The formula and colour editor. The server checks the text as it is typed, and builds it on Apply.
import { ApiError, callJson } from "../api.js";
import { control, find, formatTime, make, onSubmit } from "../dom.js";
import { showErrorIn } from "../messages.js";
import { pictureRequest } from "../picture.js";
import { DEFAULT_STYLE, setStyle, view } from "../view.js";
import { keepFresh } from "./panels.js";

/** @typedef {{types: Record<string, string>, opencl: string}} Program */
/**
 * @typedef {object} Check
 * @property {Program} formula
 * @property {Program | null} color
 * @property {string | null} engine
 * @property {number | null} build_ms
 */

const TYPING_MS = 400;
const FIELDS = /** @type {const} */ (["formula", "color"]);
const EXAMPLES = {
  Mandelbrot: { formula: "mandelbrot" },
  Cubic: { formula: "z^3 + c" },
  Celtic: { formula: "let w = z*z;\ncomplex(abs(re(w)), im(w)) + c" },
  Perpendicular: { formula: "complex(abs(re(z)), -im(z))^2 + c" },
  Palette: { color: "" },
  Hues: {
    color:
      "let t = log(smooth + 1) / 3;\nif escaped then hsv(t - floor(t), 0.7, 1)\nelse rgb(0, 0, 0)",
  },
  Cells: {
    color:
      "let v = if im(z) > 0 then 1 else 0.6;\nif escaped then rgb(v*n/24, v*n/40, v/2)\nelse rgb(0, 0, 0)",
  },
};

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
  const [formula, color] = FIELDS.map((name) => control(form, name).value);
  return {
    formula: formula.trim() ? formula : DEFAULT_STYLE.formula,
    color: color.trim() && color,
  };
}

/**
 * @param {boolean} build
 * @returns {Promise<Check | null>} null if the text is at fault, or has changed meanwhile
 */
async function check(build) {
  clearTimeout(typingTimer);
  checking.abort();
  const { signal } = (checking = new AbortController());
  const { formula, color } = typedStyle();
  find("build-time").textContent = build ? "Building…" : "";
  try {
    // The view decides which precision is built, and the server picks the device.
    const body = {
      ...pictureRequest(),
      engine: undefined,
      formula,
      color: color || undefined,
      build,
    };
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

/** The map need not wait for a device's build, since the CPU can start at once. */
async function apply() {
  const style = typedStyle();
  if (!(await check(false))) return;
  setStyle(style);
  const built = await check(true);
  if (!built) return;
  find("build-time").textContent =
    built.build_ms === null
      ? "Applied. There is no device to build for."
      : `Built for ${built.engine} in ${formatTime(built.build_ms)}`;
}

export function startEditor() {
  onSubmit(form, apply);
  form.oninput = () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => check(false), TYPING_MS);
  };
  form.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  };
  for (const [name, programs] of Object.entries(EXAMPLES)) {
    const onclick = () => {
      for (const [field, text] of Object.entries(programs)) retype(field, text);
      apply();
    };
    find("examples").append(make("button", { type: "button", onclick }, name));
  }

  // A draft survives everything but a change to the program that it began from.
  const origins = { formula: "", color: "" };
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
