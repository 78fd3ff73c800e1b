// The gradient editor. Each stop is a slider, so it moves by pointer, finger or arrow key.
import { find, make } from "../dom.js";
import { colourAt, formatStops, gradientOf, parseStops } from "./stops.js";

/** @import { Stop } from "./stops.js" */
/** @import { Cause } from "../view.js" */

/** A file's palette may have hundreds. It is shown whole, and edited through fewer. */
const MAX_HANDLES = 24;

export class GradientEditor {
  #strip = find("gradient-strip");
  #handles = find("gradient-handles");
  #picker = find("stop-colour", HTMLInputElement);
  /** @type {Stop[]} In the order of their handles. */
  #stops = [];
  #chosen = 0;
  #text = "";
  #onEdit;

  /** @param {(palette: string, cause: Cause) => void} onEdit */
  constructor(onEdit) {
    this.#onEdit = onEdit;
    this.#strip.onclick = ({ offsetX }) => this.#add(offsetX / this.#strip.clientWidth);
    find("stop-add").onclick = () => this.#add(this.#middleOfWidestGap());
    find("stop-remove").onclick = () => {
      this.#stops.splice(this.#chosen, 1);
      this.#makeHandles(Math.max(this.#chosen - 1, 0));
      this.#edited("choice");
    };
    this.#picker.oninput = () => {
      this.#stops[this.#chosen].colour = this.#picker.value;
      this.#edited("hold");
    };
    this.#picker.onchange = () => this.#edited("gesture");
  }

  /** @param {string} text a palette's stops */
  show(text) {
    if (text === this.#text) return;
    this.#text = text;
    const stops = parseStops(text);
    find("gradient").hidden = stops.length < 2;
    if (stops.length < 2) return;
    const fewer = Array.from({ length: MAX_HANDLES }, (_, i) => i / MAX_HANDLES);
    this.#stops =
      stops.length > MAX_HANDLES
        ? fewer.map((position) => ({ position, colour: colourAt(stops, position) }))
        : stops;
    this.#strip.style.background = gradientOf(stops);
    this.#makeHandles(0);
  }

  #middleOfWidestGap() {
    const starts = this.#stops.map(({ position }) => position).sort((a, b) => a - b);
    const gaps = starts.map((start, i) => (starts[i + 1] ?? starts[0] + 1) - start);
    const widest = gaps.indexOf(Math.max(...gaps));
    return (starts[widest] + gaps[widest] / 2) % 1;
  }

  /** @param {number} position */
  #add(position) {
    if (this.#stops.length === MAX_HANDLES) return;
    this.#stops.push({ position, colour: colourAt(this.#stops, position) });
    this.#makeHandles(this.#stops.length - 1);
    this.#edited("choice");
  }

  /** @param {number} chosen */
  #makeHandles(chosen) {
    const handles = this.#stops.map((stop, index) => {
      const range = { type: "range", min: "0", max: "1", step: "0.005" };
      const handle = make("input", { ...range, ariaLabel: `Stop ${index + 1}` });
      handle.valueAsNumber = stop.position;
      handle.onfocus = handle.onpointerdown = () => this.#choose(index);
      handle.oninput = () => {
        stop.position = handle.valueAsNumber;
        this.#edited("hold");
      };
      handle.onchange = () => this.#edited("gesture");
      return handle;
    });
    this.#handles.replaceChildren(...handles);
    find("stop-add", HTMLButtonElement).disabled = handles.length === MAX_HANDLES;
    find("stop-remove", HTMLButtonElement).disabled = handles.length === 2;
    this.#choose(chosen);
  }

  /** @param {number} chosen */
  #choose(chosen) {
    this.#chosen = chosen;
    this.#picker.value = this.#stops[chosen].colour;
    this.#handles.querySelectorAll("input").forEach((handle, index) => {
      handle.classList.toggle("chosen", index === chosen);
      handle.style.setProperty("--colour", this.#stops[index].colour);
    });
  }

  /** @param {Cause} cause */
  #edited(cause) {
    this.#choose(this.#chosen);
    this.#strip.style.background = gradientOf(this.#stops);
    this.#text = formatStops(this.#stops);
    this.#onEdit(this.#text, cause);
  }
}
