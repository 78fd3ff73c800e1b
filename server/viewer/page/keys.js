// The keyboard, and the buttons that do the same. One table drives the keys and their list.
import { MIDDLE } from "./camera.js";
import { find, make } from "./dom.js";
import { cancelFind, toggleFind } from "./finder.js";
import { toggleJuliaPreview } from "./map/julia.js";
import { scaleIterations } from "./panels/adjust.js";
import { showOrbit } from "./panels/orbit.js";
import { closePanel, togglePanel } from "./panels/panels.js";
import { goHome } from "./view.js";

/** @import { Gestures } from "./map/gestures.js" */

const PAN_PIXELS = 128;

/** @type {Record<string, string>} */
const CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
/** @type {Record<string, string>} The same keys, with and without Shift. */
const ALIASES = { "=": "+", _: "-" };
/** The elements that have their own use for a key. */
const ARROW_KEEPERS = "input:not([type=checkbox]), textarea, select, .scroll, pre";
const LETTER_KEEPERS = "input:not([type=checkbox], [type=range], [type=color]), textarea, select";

/**
 * @param {Gestures} map
 * @returns {[string, Record<string, () => void>][]}
 */
function bindings(map) {
  /**
   * @param {number} x
   * @param {number} y
   */
  const pan = (x, y) => () => map.pan({ x: x * PAN_PIXELS, y: y * PAN_PIXELS });
  const escape = () => {
    cancelFind();
    closePanel();
  };
  return [
    [
      "Pan",
      { ArrowLeft: pan(-1, 0), ArrowUp: pan(0, -1), ArrowDown: pan(0, 1), ArrowRight: pan(1, 0) },
    ],
    ["Zoom in and out", { "+": () => map.zoom(1), "-": () => map.zoom(-1) }],
    [
      "Halve and double the iterations",
      { "<": () => scaleIterations(0.5), ">": () => scaleIterations(2) },
    ],
    ["Show the whole set", { H: goHome }],
    ["Find the miniature set in view", { F: toggleFind }],
    ["Preview Julia sets", { J: toggleJuliaPreview }],
    ["Show the orbit of the centre", { O: () => showOrbit(MIDDLE) }],
    [
      "Places, Colour, Adjust, Editor, Lab, Export",
      {
        P: () => togglePanel("places"),
        C: () => togglePanel("colour"),
        A: () => togglePanel("adjust"),
        E: () => togglePanel("editor"),
        L: () => togglePanel("lab"),
        X: () => togglePanel("export"),
      },
    ],
    ["Close the panel, and stop finding", { Escape: escape }],
    ["List the keys", { "?": () => find("help", HTMLDialogElement).showModal() }],
  ];
}

/** @param {KeyboardEvent} event */
function meantForMap(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  // Autofill sends events with no key.
  if (!key || document.querySelector("dialog[open]")) return false;
  // Some layouts type < and > with AltGr, which Windows reports as Ctrl and Alt.
  if ((ctrlKey || metaKey || altKey) && !event.getModifierState("AltGraph")) return false;
  const keepers = key.startsWith("Arrow") ? ARROW_KEEPERS : LETTER_KEEPERS;
  return key === "Escape" || !(target instanceof Element && target.closest(keepers));
}

/** @param {Gestures} map */
export function startKeys(map) {
  const table = bindings(map);
  const actions = Object.fromEntries(table.flatMap(([, keys]) => Object.entries(keys)));
  for (const [meaning, keys] of table) {
    const caps = Object.keys(keys).map((key) => make("kbd", {}, CAPS[key] ?? key));
    find("keys").append(make("dt", {}, ...caps), make("dd", {}, meaning));
  }
  addEventListener("keydown", (event) => {
    if (!meantForMap(event)) return;
    const action = actions[ALIASES[event.key] ?? event.key] ?? actions[event.key.toUpperCase()];
    if (!action) return;
    event.preventDefault();
    action();
  });
  const buttons = {
    "zoom-in": "+",
    "zoom-out": "-",
    home: "H",
    "find-button": "F",
    "julia-button": "J",
    "help-button": "?",
    halve: "<",
    double: ">",
  };
  for (const [id, key] of Object.entries(buttons)) find(id).onclick = actions[key];
}
