// Work that follows something faster than itself, such as a pointer.

/**
 * Runs a task one at a time. However many requests come meanwhile, it then runs once more. So
 * results keep coming during a movement, as they would not if each request cancelled the last.
 */
export class LatestOnly {
  #task;
  /** @type {AbortController | undefined} */
  #running;
  #again = false;

  /** @param {(signal: AbortSignal) => Promise<unknown>} task deals with its own errors */
  constructor(task) {
    this.#task = task;
  }

  async request() {
    this.#again = true;
    if (this.#running) return;
    while (this.#again) {
      this.#again = false;
      this.#running = new AbortController();
      await this.#task(this.#running.signal);
    }
    this.#running = undefined;
  }

  cancel() {
    this.#again = false;
    this.#running?.abort();
  }
}
