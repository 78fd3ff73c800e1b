// Hands an answer of the server's to the browser, as a download.
import { whole } from "../api.js";
import { make } from "../dom.js";

/** Browsers give no sign of having read a download's URL. */
const URL_LIFE_MS = 60000;

/**
 * @param {Response} response
 * @param {string} name
 * @param {AbortSignal} [signal] the call's
 */
export async function saveAnswer(response, name, signal) {
  const href = URL.createObjectURL(await whole(response.blob(), signal));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}
