// Exports that the server renders and keeps by itself. The browser remembers which they are, so
// they are listed again when the tab is next opened.
import { ApiError, call, callJson, hasToken, serverUrl } from "../api.js";
import { find, formatBytes, formatWait, make } from "../dom.js";
import { explain } from "../failure.js";
import { clearMessage, showError, showMessage } from "../messages.js";
import { sleep } from "../retry.js";
import { saveAnswer } from "./save.js";

/** @typedef {{id: string, name: string}} Job A run's id, and the name of its file. */
/**
 * @typedef {object} JobRecord
 * @property {string} status
 * @property {number} progress
 * @property {number | null} [eta_seconds]
 * @property {string | null} error
 * @property {{bytes: number}} [result]
 */

const JOBS_KEY = `fractile-jobs:${location.pathname}`;
const POLL_MS = 700;
const TROUBLED_POLL_MS = 4000;

/** @returns {Job[]} */
function storedJobs() {
  return JSON.parse(localStorage.getItem(JOBS_KEY) ?? "[]");
}

/** @param {Job[]} jobs */
function storeJobs(jobs) {
  localStorage.setItem(JOBS_KEY, JSON.stringify(jobs));
}

/** @param {JobRecord} record */
function isUnderWay({ status }) {
  return status === "queued" || status === "running";
}

/** @param {JobRecord} record */
function stateOf({ status, progress, eta_seconds, error, result }) {
  if (status === "queued") return "Waiting for its turn";
  if (status === "done") return result ? formatBytes(result.bytes) : "The server no longer has it.";
  if (status !== "running") return error ?? "Cancelled";
  const percent = `${Math.floor(100 * progress)}%`;
  return eta_seconds ? `${percent}, about ${formatWait(eta_seconds)} left` : percent;
}

/**
 * A link lets the browser write straight to the disk, but cannot carry the page's token.
 * @param {Job} job
 */
async function save({ id, name }) {
  const path = `v1/runs/${id}/result`;
  clearMessage(id);
  try {
    if (hasToken()) return await saveAnswer(await call(path), name);
    await call(path, { method: "HEAD" });
    make("a", { href: serverUrl(path), download: name }).click();
  } catch (error) {
    showError(id, `Cannot save ${name}`, error);
  }
}

class JobRow {
  #job;
  #state = make("span", { className: "hint" });
  #bar = make("progress", { ariaLabel: "Progress" });
  #save = make("button", { type: "button", hidden: true }, "Save");
  #remove = make("button", { type: "button" }, "Remove");
  #element;
  #underWay;

  /**
   * @param {Job} job
   * @param {boolean} underWay as far as is known
   */
  constructor(job, underWay) {
    this.#job = job;
    this.#underWay = underWay;
    this.#save.onclick = () => save(job);
    this.#remove.onclick = () => this.#discard();
    const about = make("div", {}, make("span", {}, job.name), this.#state, this.#bar);
    this.#element = make("li", {}, about, this.#save, this.#remove);
    find("jobs").prepend(this.#element);
  }

  /** Follows the job to its end, through any outage or restart of the server. */
  async watch() {
    while (this.#element.isConnected) {
      try {
        /** @type {JobRecord} */
        const record = await callJson(`v1/runs/${this.#job.id}`);
        this.#show(record);
        if (!this.#underWay) return;
        await sleep(POLL_MS);
      } catch (error) {
        this.#state.textContent = explain(error);
        this.#bar.hidden = true;
        // A proxy's 404 may pass, but not the server's own.
        if (error instanceof ApiError && error.problem.type === "urn:fractile:not-found") return;
        await sleep(TROUBLED_POLL_MS);
      }
    }
  }

  /** @param {JobRecord} record */
  #show(record) {
    const { id, name } = this.#job;
    if (this.#underWay && record.result && find("export").hidden) {
      const button = make("button", { onclick: () => save(this.#job) }, "Save");
      showMessage(id, "note", `${name} is ready`, button);
    }
    this.#underWay = isUnderWay(record);
    this.#state.textContent = stateOf(record);
    Object.assign(this.#bar, { value: record.progress, hidden: !this.#underWay });
    this.#save.hidden = !record.result;
    this.#remove.textContent = this.#underWay ? "Cancel" : "Remove";
  }

  async #discard() {
    const { id, name } = this.#job;
    try {
      await call(`v1/runs/${id}${this.#underWay ? "" : "/result"}`, { method: "DELETE" });
    } catch (error) {
      const nothingLeft = error instanceof ApiError && [404, 409, 410].includes(error.status);
      if (!nothingLeft) return showError(id, `Cannot remove ${name}`, error);
    }
    storeJobs(storedJobs().filter((job) => job.id !== id));
    clearMessage(id);
    this.#element.remove();
  }
}

/**
 * @param {string} path
 * @param {object} body
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function submitJob(path, body, name, signal) {
  const { id } = await callJson(path, { body, signal, headers: { Prefer: "respond-async" } });
  storeJobs([...storedJobs(), { id, name }]);
  new JobRow({ id, name }, true).watch();
}

export function startJobs() {
  for (const job of storedJobs()) new JobRow(job, false).watch();
}
