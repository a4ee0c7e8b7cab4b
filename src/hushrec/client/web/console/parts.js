// What the views display things with.

import { element as h } from "../dom.js";
import { keepingFocus } from "../focus.js";
import { reason } from "./format.js";

/** @typedef {import("../dom.js").Child} Child */

/** @param {Child[]} text */
export const note = (...text) => h("p", { class: "note" }, ...text);

/** @param {Child[]} text */
export const empty = (...text) => h("p", { class: "empty" }, ...text);

/** @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/** @param {unknown} error */
export const problem = (error) => h("p", { class: "problem", role: "alert" }, reason(error));

/** @type {(text: string, tone?: "good" | "warn" | "bad" | "plain") => HTMLElement} */
export const badge = (text, tone = "plain") => h("span", { class: `badge ${tone}` }, text);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) => h("section", {}, h("h2", {}, title), ...children);

/** @type {(title: string | undefined, id: string) => HTMLElement} */
export const titled = (title, id) =>
  h("div", { class: "titled" }, h("bdi", {}, title || id), title && h("small", {}, id));

/** @param {[name: string, value: Child, remark?: Child][]} figures */
export const figures = (...figures) =>
  h(
    "dl",
    { class: "figures" },
    ...figures.map(([name, value, remark]) =>
      h("div", {}, h("dt", {}, name), h("dd", {}, value), remark && h("dd", {}, remark)),
    ),
  );

/**
 * On a narrow screen each row becomes a block, in which each cell shows its heading.
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {Child[]} otherwise what to say if there are no rows
 */
export function table(headings, rows, ...otherwise) {
  if (!rows.length) return empty(...otherwise);
  /** @type {(cell: Child, column: number) => HTMLElement} */
  const td = (cell, column) => h("td", { "data-heading": headings[column] }, h("div", {}, cell));
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, ...headings.map((text) => h("th", { scope: "col" }, text)))),
    h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map(td)))),
  );
}

/**
 * A part of a view that loads by itself, so that one slow or failing call leaves the rest standing.
 * @param {(reload: () => Promise<void>) => Promise<Child[]>} load
 */
export function live(load) {
  const element = h("div", { class: "live", tabindex: -1 }, empty("Loading…"));
  let turns = 0;

  async function reload() {
    const turn = ++turns;
    element.setAttribute("aria-busy", "true");
    const children = await load(reload).catch((error) => [problem(error)]);
    if (turn !== turns) return;
    keepingFocus(element, children, element);
    element.removeAttribute("aria-busy");
  }

  reload();
  return Object.assign(element, { reload });
}
