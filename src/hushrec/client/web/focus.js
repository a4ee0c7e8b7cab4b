// Redrawing without losing the keyboard's place.

import { fill } from "./dom.js";

/**
 * Replace the children. The focus passes to the one with the same `data-key`, or to `fallback`.
 * @param {HTMLElement} parent
 * @param {import("./dom.js").Child[]} children
 * @param {HTMLElement} [fallback]
 */
export function keepingFocus(parent, children, fallback) {
  const focused = /** @type {Document | ShadowRoot} */ (parent.getRootNode()).activeElement;
  const key = parent.contains(focused) ? (focused?.getAttribute("data-key") ?? "") : null;
  fill(parent, ...children);
  if (key === null) return;
  const same = parent.querySelector(`[data-key="${CSS.escape(key)}"]:not(:disabled)`);
  (same instanceof HTMLElement ? same : fallback)?.focus({ preventScroll: true });
}
