// Notices over the map. Each topic has at most one, which stays until dismissed or cleared.
import { find, make } from "./dom.js";

/** @type {Map<string, HTMLElement>} */
const notices = new Map();

/**
 * @param {string} topic
 * @param {"note" | "error"} kind
 * @param {string} title
 * @param {(Node | string)[]} lines
 */
export function showMessage(topic, kind, title, ...lines) {
  const text = make("div", {}, make("strong", {}, title), ...lines.map((l) => make("p", {}, l)));
  // A screen reader would announce the same failure at every retry.
  if (kind === "error" && notices.get(topic)?.firstChild?.isEqualNode(text)) return;
  clearMessage(topic);
  const onclick = () => clearMessage(topic);
  const dismiss = make("button", { className: "close", ariaLabel: "Dismiss", onclick });
  const role = kind === "error" ? "alert" : "status";
  const notice = make("div", { className: `notice card ${kind}`, role }, text, dismiss);
  notices.set(topic, notice);
  find("messages").append(notice);
}

/**
 * Says nothing of work that the user cancelled.
 * @param {string} topic
 * @param {string} title
 * @param {unknown} error
 */
export function showError(topic, title, error) {
  const { name, message } = /** @type {Error} */ (error);
  if (name !== "AbortError") showMessage(topic, "error", title, message);
}

/** @param {string} topic */
export function clearMessage(topic) {
  notices.get(topic)?.remove();
  notices.delete(topic);
}
