// Shows one panel at a time, and hands the focus to it and back.
import { find } from "../dom.js";
import { onServerChange } from "../server.js";
import { onViewChange } from "../view.js";

let openId = "";
/** @type {Element | null} */
let opener = null;

/** @param {string} id empty for none */
function switchTo(id) {
  const ids = [openId, id].filter(Boolean);
  openId = id;
  for (const button of document.querySelectorAll("#toolbar [aria-controls]"))
    button.ariaExpanded = String(button.getAttribute("aria-controls") === id);
  for (const changed of ids) {
    find(changed).hidden = changed !== id;
    find(changed).dispatchEvent(new Event(changed === id ? "open" : "close"));
  }
}

/** @param {string} id */
export function isOpen(id) {
  return id === openId;
}

/** @param {string} id */
export function openPanel(id) {
  if (isOpen(id)) return;
  if (!document.activeElement?.closest(".panel")) opener = document.activeElement;
  switchTo(id);
}

export function closePanel() {
  const hadFocus = document.activeElement?.closest(".panel");
  switchTo("");
  if (hadFocus && opener instanceof HTMLElement) opener.focus();
}

/** Closes the panel if it lies over the middle of the map, as a phone's does. */
export function uncoverMap() {
  if (document.elementFromPoint(innerWidth / 2, innerHeight / 2)?.closest(".panel")) closePanel();
}

/** @param {string} id */
export function togglePanel(id) {
  if (isOpen(id)) return closePanel();
  openPanel(id);
  find(id).focus();
}

/**
 * Calls `refresh` when the panel opens, and while it is open at each change of view or server.
 * @param {string} id
 * @param {() => void} refresh
 */
export function keepFresh(id, refresh) {
  const ifOpen = () => isOpen(id) && refresh();
  find(id).addEventListener("open", refresh);
  onViewChange(ifOpen);
  onServerChange(ifOpen);
}

export function startPanels() {
  for (const button of document.querySelectorAll("#toolbar [aria-controls]"))
    button.addEventListener("click", () => togglePanel(button.getAttribute("aria-controls") ?? ""));
  for (const button of document.querySelectorAll(".panel .close"))
    button.addEventListener("click", closePanel);
  switchTo("");
}
