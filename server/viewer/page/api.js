// Calls to the server. Paths are relative to the page, so any proxy prefix works.

/** @import { Fields } from "./view.js" */
/**
 * @typedef {object} Call
 * @property {unknown} [body] a Blob as it is, anything else as JSON; makes the call a POST
 * @property {AbortSignal} [signal]
 */

const TOKEN_KEY = `fractile-token:${location.pathname}`;
/** Proxies commonly refuse a request line of 8 KB. */
const MAX_QUERY = 4000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer
   * @param {string} detail
   * @param {{field?: string, line?: number, column?: number, entries?: string[]}} problem
   */
  constructor(status, detail, problem = {}) {
    super(detail);
    this.status = status;
    this.problem = problem;
  }

  /** Whether the same call might work later. */
  get passing() {
    return this.status === 0 || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

function token() {
  return sessionStorage.getItem(TOKEN_KEY);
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
  if (response.status === 401) return new ApiError(401, "This needs the server's token.");
  // A proxy's error page is not a problem document.
  const problem = await response.json().catch(() => ({}));
  const detail = problem.detail ?? `The server answered ${response.status}.`;
  return new ApiError(response.status, detail, problem);
}

/**
 * Throws an ApiError unless the answer is a success or the call was aborted.
 * @param {string} path
 * @param {Call} options
 */
export async function call(path, { body, signal } = {}) {
  const headers = new Headers(token() ? { Authorization: `Bearer ${token()}` } : {});
  /** @type {RequestInit} */
  const init = { headers, signal };
  if (body !== undefined) {
    const raw = body instanceof Blob;
    headers.set("Content-Type", raw ? "application/octet-stream" : "application/json");
    Object.assign(init, { method: "POST", body: raw ? body : JSON.stringify(body) });
  }
  const response = await fetch(serverUrl(path), init).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0, "The server is not answering.");
  });
  if (!response.ok) throw await errorOf(response);
  return response;
}

/**
 * @param {string} path
 * @param {Call} [options]
 */
export async function callJson(path, options) {
  return (await call(path, options)).json();
}

/**
 * A PNG tile: by GET, which caches understand, unless its numbers are too long for a URL.
 * @param {{z: number, x: bigint, y: bigint, dense: boolean}} tile `dense` doubles its pixels
 * @param {Fields} fields
 * @param {AbortSignal} [signal]
 */
export function callTile({ z, x, y, dense }, fields, signal) {
  const place = { z, x: String(x), y: String(y) };
  const path = `v1/tiles/${z}/${place.x}/${place.y}${dense ? "@2x" : ""}.png?${queryOf(fields)}`;
  if (path.length <= MAX_QUERY) return call(path, { signal });
  return call("v1/tiles", { body: { ...fields, ...place, ...(dense && { scale: 2 }) }, signal });
}
