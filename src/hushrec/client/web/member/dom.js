/** Building a page from text. Nothing here parses HTML, so a title can hold anything. */

import { make } from "../element.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * A function is a listener, as in `onclick`, and a false attribute or child is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = make(tag, {}, ...children.flatMap((child) => child || []));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice(2), value);
    else if (value || value === "") made.setAttribute(name, value === true ? "" : value);
  }
  return made;
}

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
