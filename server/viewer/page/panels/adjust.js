// Controls for what the view draws, and how carefully. Each is named after its request field.
import * as decimal from "../decimal.js";
import { control, fillForm, find, onSubmit } from "../dom.js";
import { currentLimit } from "../map/limit.js";
import { listEngines } from "../server.js";
import { DEFAULT_STYLE, JULIA_PLACE, isTrue, setStyle, setView, view, viewOf } from "../view.js";
import { keepFresh } from "./panels.js";

/** @import { Point } from "../camera.js" */
/** @import { Style } from "../view.js" */

const MAX_ITERATIONS = 2e9;
const BUILT_IN_FORMULAS = ["mandelbrot", "burning_ship", "tricorn"];

/** @param {number} factor */
export function scaleIterations(factor) {
  const scaled = Math.ceil(currentLimit() * factor);
  if (scaled) setStyle({ iterations: String(Math.min(scaled, MAX_ITERATIONS)) });
}

/**
 * Shows the whole Julia set of a point.
 * @param {Point} point
 */
export function showJulia({ re, im }) {
  const style = { ...view.style, julia_re: decimal.format(re), julia_im: decimal.format(im) };
  setView({ style, camera: viewOf(JULIA_PLACE).camera });
}

/** Goes back to the Julia set's point, with enough around it to see where that is. */
function leaveJulia() {
  const [re, im] = [view.style.julia_re, view.style.julia_im].map(decimal.parse);
  const camera = { ...viewOf({}).camera, ...(re && im && { centre: { re, im } }) };
  setView({ style: { ...view.style, julia_re: "", julia_im: "" }, camera });
}

/** @param {HTMLInputElement} input */
function applyControl({ name, value, checked }) {
  if (name === "julia") return checked ? showJulia(view.camera.centre) : leaveJulia();
  if (name === "jitter") return setStyle({ jitter: String(checked) });
  const field = /** @type {keyof Style} */ (name);
  const blank = name.startsWith("julia_") ? "0" : DEFAULT_STYLE[field];
  // The status bar groups digits, so people do too.
  const text = field === "iterations" ? value.replace(/[, ](?=\d{3}\b)/g, "") : value;
  setStyle({ [field]: text.trim() || blank, ...(field === "formula" && { start: "", stop: "" }) });
}

/** @param {HTMLFormElement} form */
function showStyle(form) {
  const { style } = view;
  const own = find("own-formula", HTMLOptionElement);
  own.hidden = BUILT_IN_FORMULAS.includes(style.formula);
  own.value = own.text = own.hidden ? "" : style.formula;
  listEngines(control(form, "engine"), style.engine);
  fillForm(form, style);
  control(form, "julia").checked = Boolean(style.julia_re);
  control(form, "jitter").checked = isTrue(style.jitter);
  find("julia-point").hidden = !style.julia_re;
}

export function startAdjust() {
  const form = find("adjust-form", HTMLFormElement);
  form.onchange = ({ target }) => applyControl(/** @type {HTMLInputElement} */ (target));
  onSubmit(form, () => {});
  keepFresh("adjust", () => showStyle(form));
}
