/** Covers, drawn here from each title: fetching a picture would say which book is on show. */

import { element } from "../dom.js";

const MOTIFS = ["sun", "stripes", "arch", "dots", "peaks", "rings", "waves"];

/** FNV-1a. @param {string} text */
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (const letter of text) hash = Math.imul(hash ^ (letter.codePointAt(0) ?? 0), 0x01000193);
  return hash >>> 0;
}

/**
 * A shelf's books share a range of colours.
 * @param {string} title
 * @param {number} shelfHue in degrees
 */
export function cover(title, shelfHue) {
  const hash = hashOf(title);
  const tone = (hash >>> 8) % 3 ? "dark" : "light";
  const drawn = element(
    "span",
    { class: `cover ${MOTIFS[hash % MOTIFS.length]} ${tone}`, "aria-hidden": "true" },
    element("span", { class: "lettering" }, title),
    element("span", { class: "art" }),
  );
  drawn.style.setProperty("--hue", String(shelfHue + ((hash >>> 16) % 44) - 22));
  return drawn;
}
