// Charts. Widths are percentages, so that they fit any screen while their text keeps its size.

import { element as h, fill, given } from "../dom.js";
import { number } from "./format.js";

/** @typedef {import("../dom.js").Attributes} Attributes */
/** @typedef {import("../dom.js").Child} Child */
/** @typedef {[label: string, value: number]} Datum */

const MOST_COLUMNS = 12;
const [TOP, BASE, HEIGHT] = [24, 140, 164]; // pixels

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes, ...children) =>
  fill(given(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** @type {(value: number, whole: number) => string} */
const share = (value, whole) => `${whole > 0 ? (100 * Math.max(value, 0)) / whole : 0}%`;

/**
 * One bar, in parts. The figures stand beside it as text, so a screen reader skips it.
 * @param {number[]} parts
 * @param {number} whole
 */
export function meter(parts, whole) {
  let start = 0;
  const drawn = parts.map((value, index) => {
    const x = share(start, whole);
    start += Math.max(value, 0);
    const size = { width: share(value, whole), height: "100%" };
    return svg("rect", { class: `series-${index % 5}`, x, ...size });
  });
  return svg("svg", { class: "meter", "aria-hidden": "true" }, ...drawn);
}

/**
 * @param {Datum[]} data
 * @param {(value: number) => string} written
 * @param {number} whole the value of a full bar
 */
export const bars = (data, written = number, whole = Math.max(...data.map(([, value]) => value))) =>
  h(
    "ul",
    { class: "bars" },
    ...data.map(([label, value]) =>
      h("li", {}, h("span", {}, label), meter([value], whole), h("b", {}, written(value))),
    ),
  );

/**
 * The last few of a series.
 * @param {string} title
 * @param {Datum[]} series
 */
export function columns(title, series) {
  const data = series.slice(-MOST_COLUMNS);
  const tallest = Math.max(...data.map(([, value]) => value)) || 1;
  const slots = Math.max(data.length, 4);
  const drawn = data.flatMap(([label, value], slot) => {
    const height = ((BASE - TOP) * value) / tallest;
    const [x, y] = [share(slot + 0.5, slots), BASE - height];
    const short = value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
    const across = { x: share(slot + 0.2, slots), width: share(0.6, slots) };
    return [
      svg("rect", { class: "series-0", ...across, y, height, rx: 3 }),
      svg("text", { class: "value", x, y: y - 7 }, short),
      svg("text", { x, y: HEIGHT - 6 }, label),
    ];
  });
  const said = `${title}. ${data.map(([label, value]) => `${label}: ${number(value)}`).join("; ")}`;
  const axis = svg("line", { x2: "100%", y1: BASE, y2: BASE });
  const attributes = { class: "columns", height: HEIGHT, role: "img", "aria-label": said };
  return svg("svg", attributes, axis, ...drawn);
}
