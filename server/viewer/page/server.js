// What this server offers, and the token that a server with public tiles wants for the rest.
import { callJson, setToken } from "./api.js";
import { control, find, onSubmit } from "./dom.js";

/** @typedef {{id: string, name: string}} Engine */

const RETRY_MS = 2000;

/** @type {Engine[]} */
const CPU_ENGINES = [
  { id: "single", name: "One core" },
  { id: "cpu", name: "All cores" },
];
const AUTO = { id: "auto", name: "Auto: the fastest" };

export const server = {
  /** @type {{name: string, colours: string[]}[]} */
  palettes: [],
  /** Whether it has one. */
  token: false,
  /** Only the map is open until a token is given. */
  guest: false,
  history: false,
  host: "",
  engines: [...CPU_ENGINES, AUTO],
};

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export function onServerChange(listener) {
  listeners.push(listener);
}

/**
 * Fills a menu with the server's engines, keeping its choice even if that is not among them.
 * @param {HTMLElement} menu
 * @param {string} chosen
 */
export function listEngines(menu, chosen) {
  const known = server.engines.some(({ id }) => id === chosen);
  const engines = known ? server.engines : [...server.engines, { id: chosen, name: chosen }];
  menu.replaceChildren(
    ...engines.map(({ id, name }) => new Option(name, id, false, id === chosen)),
  );
}

async function describe() {
  Object.assign(server, await callJson("viewer/config.json"));
  if (!server.guest) {
    /** @type {{host: string, devices: Engine[]}} */
    const { host, devices } = await callJson("v1/devices");
    const opencl = devices
      .filter(({ id }) => id.startsWith("opencl"))
      .map(({ id, name }) => ({ id, name: `${id}, ${name}` }));
    const all = opencl.length ? [{ id: "all", name: "All cores and devices" }] : [];
    Object.assign(server, { host, engines: [...CPU_ENGINES, ...opencl, ...all, AUTO] });
  }
  find("token-button").hidden = !server.guest;
  for (const listener of listeners) listener();
}

/** The map already tells of an outage, so this retries in silence. */
function describeUntilDone() {
  describe().catch((error) => {
    if (error.status === 401) setToken("");
    setTimeout(describeUntilDone, RETRY_MS);
  });
}

export function startServer() {
  const dialog = find("token", HTMLDialogElement);
  const form = find("token-form", HTMLFormElement);
  find("token-button").onclick = () => dialog.showModal();
  onSubmit(form, async () => {
    setToken(control(form, "token").value.trim());
    const failure = await describe().catch((error) => error);
    if (!failure && !server.guest) return dialog.close();
    setToken("");
    const textContent = failure?.passing
      ? failure.message
      : "The server did not accept that token.";
    Object.assign(find("token-error"), { hidden: false, textContent });
  });
  describeUntilDone();
}
