// Errors whose messages are written for the user. No other error's message is ever shown.

export class Failure extends Error {}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof Failure) return error.message;
  console.error(error);
  return "The viewer met a fault of its own. Reloading the page may help.";
}

/**
 * Whether the work ended because nobody wants it any more.
 * @param {unknown} error
 */
export function isCancelled(error) {
  return error instanceof DOMException && error.name === "AbortError";
}
