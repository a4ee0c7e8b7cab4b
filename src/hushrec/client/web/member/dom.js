/** Small things that the member's page and the demo share. */

import { element } from "../dom.js";

/**
 * Replace the children. The focus passes to the one with the same `data-key`, or to `fallback`.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 * @param {HTMLElement} [fallback]
 */
export function keepingFocus(parent, children, fallback) {
  const focused = /** @type {Document | ShadowRoot} */ (parent.getRootNode()).activeElement;
  const key = parent.contains(focused) ? (focused?.getAttribute("data-key") ?? "") : null;
  parent.replaceChildren(...children);
  if (key === null) return;
  const same = parent.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`);
  (same instanceof HTMLElement ? same : fallback)?.focus({ preventScroll: true });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Offer a file to save.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
