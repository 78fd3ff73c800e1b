// Notices over the map. Each topic has at most one, which stays until it is dismissed or its cause
// has gone.
import { ApiError } from "./api.js";
import { find, make } from "./dom.js";
import { explain, isCancelled } from "./failure.js";
import { onServerChange, server } from "./server.js";
import { onViewChange } from "./view.js";

/** @type {Map<string, HTMLElement>} */
const notices = new Map();
/** @type {Set<string>} The topics whose notices end when the view changes. */
const brief = new Set();
/** @type {Map<Element, string>} What says that the token is needed, and in which words. */
const refusals = new Map();

/**
 * A notice that its caller clears.
 * @param {string} topic
 * @param {"note" | "error"} kind
 * @param {string} title
 * @param {(Node | string)[]} lines
 */
export function showMessage(topic, kind, title, ...lines) {
  const text = make("div", {}, make("strong", {}, title), ...lines.map((l) => make("p", {}, l)));
  // A screen reader would announce the same thing at every retry.
  if (notices.get(topic)?.firstChild?.isEqualNode(text)) return;
  clearMessage(topic);
  const onclick = () => clearMessage(topic);
  const dismiss = make("button", { className: "close", ariaLabel: "Dismiss", onclick });
  const role = kind === "error" ? "alert" : "status";
  const notice = make("div", { className: `notice card ${kind}`, role }, text, dismiss);
  notices.set(topic, notice);
  find("messages").append(notice);
}

/**
 * A notice that lasts until the user moves on.
 * @type {typeof showMessage}
 */
export function showBriefly(topic, ...notice) {
  showMessage(topic, ...notice);
  brief.add(topic);
}

/**
 * @param {Element | undefined} element
 * @param {unknown} error
 */
function noteRefusal(element, error) {
  if (element && error instanceof ApiError && error.status === 401)
    refusals.set(element, element.textContent ?? "");
}

/**
 * Says nothing of work that the user cancelled.
 * @param {string} topic
 * @param {string} title
 * @param {unknown} error
 */
export function showError(topic, title, error) {
  if (isCancelled(error)) return;
  showBriefly(topic, "error", title, explain(error));
  noteRefusal(notices.get(topic), error);
}

/**
 * The same, in a line of a panel.
 * @param {Element} line
 * @param {unknown} error
 */
export function showErrorIn(line, error) {
  if (isCancelled(error)) return;
  line.textContent = explain(error);
  noteRefusal(line, error);
}

/** @param {string} topic */
export function clearMessage(topic) {
  notices.get(topic)?.remove();
  notices.delete(topic);
  brief.delete(topic);
}

function clearRefusals() {
  for (const [topic, notice] of notices) if (refusals.has(notice)) clearMessage(topic);
  for (const [line, text] of refusals) if (line.textContent === text) line.replaceChildren();
  refusals.clear();
}

export function startMessages() {
  onViewChange(() => brief.forEach(clearMessage));
  onServerChange(() => server.guest || clearRefusals());
}
