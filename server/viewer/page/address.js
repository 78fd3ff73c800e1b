// Keeps the whole view in the URL's fragment, which no server or proxy limits in length.
import { queryOf } from "./api.js";
import { showError } from "./messages.js";
import { onViewChange, placeFields, setView, styleFields, view, viewOf } from "./view.js";

/** A gesture becomes one step of the history, once it has rested this long. */
const REST_MS = 250;

/** For a visitor with no address. An address names all that differs from the server's defaults. */
const WELCOME = { shading: "relief", shading_strength: 0.4 };

let restTimer = 0;
/** Whether a gesture has moved on from the history's last step. */
let ahead = false;

/** @param {import("./view.js").View} shown */
function fragmentOf({ camera, style }) {
  return `#${queryOf({ ...placeFields(camera), zoom: camera.zoom, ...styleFields(style) })}`;
}

/** @param {import("./view.js").View} shown */
function remember(shown) {
  ahead = false;
  const fragment = fragmentOf(shown);
  if (fragment !== location.hash) history.pushState(null, "", fragment);
}

function readAddress() {
  // Someone who types formula=z^3+c means a plus, not a space.
  const fields = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  try {
    setView(viewOf(location.hash.length > 1 ? Object.fromEntries(fields) : WELCOME), "history");
    history.replaceState(null, "", fragmentOf(view));
  } catch (error) {
    showError("address", "This address is not a view", error);
  }
}

export function startAddress() {
  readAddress();
  addEventListener("popstate", readAddress);
  onViewChange((cause, before) => {
    clearTimeout(restTimer);
    if (cause === "choice" && ahead) remember(before);
    if (cause === "choice") remember(view);
    ahead = cause === "hold" || cause === "gesture";
    if (cause === "gesture") restTimer = setTimeout(() => remember(view), REST_MS);
  });
}
