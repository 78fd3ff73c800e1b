// Controls for the view's colours. The map follows a slider while it moves, at any depth, because
// the server keeps each tile's samples.
import { control, fillForm, find, make, onSubmit } from "../dom.js";
import { keepFresh } from "../panels/panels.js";
import { onServerChange, server } from "../server.js";
import { DEFAULT_STYLE, setStyle, view } from "../view.js";
import { GradientEditor } from "./gradient.js";
import { gradientOf, opaqueColour, parseStops } from "./stops.js";

/** @import { Cause, Style } from "../view.js" */

/** @type {Record<string, [number, number, number]>} Each scale's least, `auto` and most period. */
const PERIODS = {
  linear: [4, 512, 1e6],
  sqrt: [0.25, 16, 1000],
  log: [0.002, 2, 20],
  distance: [0.5, 10, 100],
  histogram: [0.02, 1, 4],
};

const form = find("colour-form", HTMLFormElement);
const periodSlider = find("period-slider", HTMLInputElement);

/**
 * A colour program would hide a change to the palette's fields, so it gives way, unless the change
 * is to a palette that it uses.
 * @param {Partial<Style>} change
 * @param {Cause} [cause]
 */
export function setColours(change, cause) {
  const hidden = Object.keys(change).some((name) =>
    name === "palette" ? !/\bpalette\s*\(/i.test(view.style.color) : name.startsWith("palette_"),
  );
  setStyle({ ...change, ...(hidden && { color: "" }) }, cause);
}

/**
 * @param {HTMLInputElement} input
 * @param {Cause} cause
 */
function applyControl(input, cause) {
  const name = /** @type {keyof Style} */ (input.name);
  const value = input.value.trim().replace(/^#(?=\w+$)/, "");
  if (input === periodSlider)
    setColours({ palette_period: String(Number((10 ** Number(value)).toPrecision(3))) }, cause);
  else if (name === "palette_scale") setColours({ palette_scale: value, palette_period: "auto" });
  else if (name) setColours({ [name]: value || DEFAULT_STYLE[name] }, cause);
}

/** @param {{name: string, colours: string[]}} palette */
function makeSwatch({ name, colours }) {
  const strip = make("span");
  strip.style.background = gradientOf(parseStops(String(colours)));
  const onclick = () => setColours({ palette: name });
  return make("button", { type: "button", onclick }, strip, name);
}

/** @param {GradientEditor} editor */
function showColours(editor) {
  const { style } = view;
  /** @type {(text: string, cycle: number) => number} */
  const within = (text, cycle) => (Number(text) < 0 ? cycle : 0) + (Number(text) % cycle || 0);
  fillForm(form, {
    ...style,
    interior: opaqueColour(style.interior),
    palette_offset: style.palette_offset === "1" ? 1 : within(style.palette_offset, 1),
    light: style.light === "360" ? 360 : within(style.light, 360),
  });
  const [least, automatic, most] = PERIODS[style.palette_scale] ?? PERIODS.linear;
  const [min, max, value] = [least, most, Number(style.palette_period) || automatic].map(
    Math.log10,
  );
  Object.assign(periodSlider, { min, max, value });
  control(form, "shading_strength").disabled = style.shading === "none";
  control(form, "light").disabled = style.shading === "none" || style.shading === "outline";

  find("palette-note").hidden = !style.color;
  for (const swatch of find("swatches").children)
    swatch.ariaPressed = String(swatch.textContent === style.palette);
  // Every other colour of a swatch is enough to edit it by.
  const named = server.palettes.find(({ name }) => name === style.palette);
  editor.show(named ? String(named.colours.filter((_, i) => i % 2 === 0)) : style.palette);
}

export function startColour() {
  const editor = new GradientEditor((palette, cause) => setColours({ palette }, cause));
  form.oninput = form.onchange = ({ type, target }) => {
    const input = /** @type {HTMLInputElement} */ (target);
    const dragged = input.type === "range" || input.type === "color";
    if (type === "change") applyControl(input, dragged ? "gesture" : "choice");
    else if (dragged) applyControl(input, "hold");
  };
  onSubmit(form, () => {});
  onServerChange(() => find("swatches").replaceChildren(...server.palettes.map(makeSwatch)));
  keepFresh("colour", () => showColours(editor));
}
