// What this server offers, and the token that a server with public tiles wants for the rest.
import { access, callJson, setToken } from "./api.js";
import { control, find, onSubmit } from "./dom.js";
import { explain } from "./failure.js";
import { patiently } from "./retry.js";

/** @typedef {{id: string, name: string}} Engine */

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
let describing = false;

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

/** @returns {Promise<Partial<typeof server>>} */
async function askServer() {
  const config = await callJson("viewer/config.json");
  if (config.guest) return config;
  /** @type {{host: string, devices: Engine[]}} */
  const { host, devices } = await callJson("v1/devices");
  const opencl = devices
    .filter(({ id }) => id.startsWith("opencl"))
    .map(({ id, name }) => ({ id, name: `${id}, ${name}` }));
  const all = opencl.length ? [{ id: "all", name: "All cores and devices" }] : [];
  return { ...config, host, engines: [...CPU_ENGINES, ...opencl, ...all, AUTO] };
}

async function describe() {
  const answer = await askServer().catch((error) => {
    if (error.status === 401) return { token: true, guest: true };
    throw error;
  });
  const before = JSON.stringify(server);
  if (JSON.stringify(Object.assign(server, answer)) === before) return;
  find("token-button").hidden = !server.guest;
  for (const listener of listeners) listener();
}

/** The map already tells of an outage, so this retries in silence. */
async function describeUntilDone() {
  if (describing) return;
  describing = true;
  await patiently(describe).catch(() => {});
  describing = false;
}

export function startServer() {
  const dialog = find("token", HTMLDialogElement);
  const form = find("token-form", HTMLFormElement);
  find("token-button").onclick = () => {
    form.reset();
    find("token-error").hidden = true;
    dialog.showModal();
  };
  onSubmit(form, async () => {
    setToken(control(form, "token").value.trim());
    const failure = await describe().catch(explain);
    if (!failure && !server.guest) return dialog.close();
    setToken("");
    const textContent = failure ?? "The server did not accept that token.";
    Object.assign(find("token-error"), { hidden: false, textContent });
  });
  // The token may have been changed, or the server restarted with one.
  access.addEventListener("refused", () => server.guest || describeUntilDone());
  describeUntilDone();
}
