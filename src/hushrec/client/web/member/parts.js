/** What the member's page displays things with, in any mode. */

import { element } from "../dom.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return element("section", { "aria-label": title }, element("h3", {}, title), ...children);
}

/** @param {Child[]} children */
export function row(...children) {
  return element("div", { class: "row" }, ...children);
}

/** @param {string} text */
export function note(text) {
  return element("p", { class: "note" }, text);
}

/**
 * A row's text.
 * @param {string} text
 * @param {string} [detail]
 */
export function entry(text, detail) {
  return element("span", { class: "entry" }, text, detail && element("small", {}, detail));
}

/** A secret or a code, to be copied whole. @param {string} text */
export function code(text) {
  return element("code", {}, text);
}

/** The words for the choices that both modes offer. */
export const CHOICES = {
  own: "This device is mine",
  paused: "Pause my history",
  unprofiled: "Show me lists that do not use my history",
};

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
