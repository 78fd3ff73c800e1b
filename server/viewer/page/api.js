// Calls to the server. Paths are relative to the page, so any proxy prefix works.
import { Failure, isCancelled } from "./failure.js";

/** @import { Fields } from "./view.js" */
/**
 * @typedef {object} Call
 * @property {unknown} [body] a Blob as it is, anything else as JSON; makes the call a POST
 * @property {string} [method]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 */
/**
 * @typedef {object} Problem What an error's document holds beside its `detail`.
 * @property {string} [type]
 * @property {string} [field]
 * @property {number} [line]
 * @property {number} [column]
 * @property {string[]} [entries] of a location file
 * @property {string} [reason] the detail, less any list of those entries
 */

const TOKEN_KEY = `fractile-token:${location.pathname}`;
/** Proxies commonly refuse a request line of 8 KB. */
const MAX_QUERY = 4000;

/** Tile 0/0/0, which a request's `re`, `im` and `span` can put anywhere. */
export const ROOT_TILE = { z: 0, x: 0n, y: 0n, dense: false };

export class ApiError extends Failure {
  /**
   * @param {number} status 0 if there was no whole answer
   * @param {string} detail
   * @param {Problem} problem
   * @param {number} retryAfterMs how long the server asks to be left alone
   */
  constructor(status, detail, problem = {}, retryAfterMs = 0) {
    super(detail);
    this.status = status;
    this.problem = problem;
    this.retryAfterMs = retryAfterMs;
  }
}

/** Tells of each call that is refused for want of the token, with an event `refused`. */
export const access = new EventTarget();

function token() {
  return sessionStorage.getItem(TOKEN_KEY);
}

/** Whether the page holds the token itself, and not the browser as a password. */
export function hasToken() {
  return Boolean(token());
}

/** @param {string} value kept until the tab closes; empty to forget it */
export function setToken(value) {
  sessionStorage.setItem(TOKEN_KEY, value);
}

/**
 * Leaves out any password in the page's own address, which fetch() would refuse.
 * @param {string} path
 */
export function serverUrl(path) {
  return new URL(path, location.origin + location.pathname).href;
}

/** @param {Fields} fields */
export function queryOf(fields) {
  const pairs = Object.entries(fields).map(([name, value]) => [name, String(value)]);
  return new URLSearchParams(pairs).toString().replaceAll("+", "%20");
}

/** @param {Response} response */
async function errorOf(response) {
  const { status, headers } = response;
  if (status === 401) return new ApiError(401, "This needs the server's token.");
  // A proxy's error page is not a problem document.
  const problem = await response.json().catch(() => ({}));
  const after = headers.get("Retry-After") ?? "";
  const afterMs = /^\d+$/.test(after) ? 1000 * Number(after) : Date.parse(after) - Date.now() || 0;
  return new ApiError(status, problem.detail ?? `The server answered ${status}.`, problem, afterMs);
}

/**
 * Throws an ApiError unless the answer is a success or the call was aborted.
 * @param {string} path
 * @param {Call} options
 */
export async function call(path, { body, ...options } = {}) {
  const offered = token();
  const headers = new Headers(options.headers);
  if (offered) headers.set("Authorization", `Bearer ${offered}`);
  /** @type {RequestInit} */
  const init = { ...options, headers };
  if (body !== undefined) {
    const raw = body instanceof Blob;
    headers.set("Content-Type", raw ? "application/octet-stream" : "application/json");
    Object.assign(init, { method: "POST", body: raw ? body : JSON.stringify(body) });
  }
  const response = await fetch(serverUrl(path), init).catch((error) => {
    throw isCancelled(error) ? error : new ApiError(0, "The server is not answering.");
  });
  if (response.status === 401 && offered === token()) {
    // A stale token would hide a right password that the browser holds.
    setToken("");
    access.dispatchEvent(new Event("refused"));
  }
  if (!response.ok) throw await errorOf(response);
  return response;
}

export function cutShort() {
  return new ApiError(0, "The server stopped before its answer was whole.");
}

/**
 * Waits for an answer's body, or a part of it. Browsers differ in what they throw when that breaks
 * off: Firefox's error can be the same as for an abort.
 * @template T
 * @param {Promise<T>} reading
 * @param {AbortSignal} [signal] the call's
 */
export function whole(reading, signal) {
  return reading.catch(() => {
    signal?.throwIfAborted();
    throw cutShort();
  });
}

/**
 * @param {string} path
 * @param {Call} [options]
 */
export async function callJson(path, options) {
  return whole((await call(path, options)).json(), options?.signal);
}

/**
 * A tile: by GET, which caches understand, unless its numbers are too long for a URL.
 * @param {{z: number, x: bigint, y: bigint, dense: boolean, format?: string}} tile `dense` doubles
 *   its pixels
 * @param {Fields} fields
 * @param {AbortSignal} [signal]
 */
export async function callTile({ z, x, y, dense, format = "png" }, fields, signal) {
  const place = { z, x: String(x), y: String(y) };
  const path = `v1/tiles/${z}/${place.x}/${place.y}${dense ? "@2x" : ""}.${format}?${queryOf(fields)}`;
  const body = { ...fields, ...place, format, ...(dense && { scale: 2 }) };
  const response = await (path.length <= MAX_QUERY
    ? call(path, { signal })
    : call("v1/tiles", { body, signal }));
  const image = await whole(response.blob().then(createImageBitmap), signal);
  return { image, headers: response.headers };
}
