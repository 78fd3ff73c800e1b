// Whether to try a failed call again, and when.
import { ApiError } from "./api.js";

const FIRST_DELAY_MS = 250;
const LAST_DELAY_MS = 4000;
/** The page asks only for what exists, so a 404 is a proxy's, while its server is away. */
const PASSING = [0, 404, 408, 429, 502, 503];
/** A render that failed or ran out of time will mostly do so again, at the same cost. */
const MAX_TRIES_AT_FAULT = 2;

/**
 * @param {ApiError} error
 * @param {number} tries so far
 */
export function worthRetrying({ status }, tries) {
  return PASSING.includes(status) || (status >= 500 && tries < MAX_TRIES_AT_FAULT);
}

/**
 * @param {ApiError} error
 * @param {number} tries so far
 */
export function retryDelay({ retryAfterMs }, tries) {
  return Math.max(retryAfterMs, Math.min(FIRST_DELAY_MS * 2 ** (tries - 1), LAST_DELAY_MS));
}

/**
 * Throws the signal's reason if that has come meanwhile.
 * @param {number} ms
 * @param {AbortSignal} [signal]
 */
export async function sleep(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  signal?.throwIfAborted();
}

/**
 * Repeats a call until it works, or its failure is one that will last.
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {AbortSignal} [signal]
 * @param {(error: ApiError) => void} [onRetry]
 */
export async function patiently(attempt, signal, onRetry) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ApiError && worthRetrying(error, tries))) throw error;
      onRetry?.(error);
      await sleep(retryDelay(error, tries), signal);
    }
  }
}
