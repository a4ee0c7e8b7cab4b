// Building elements. A string always becomes a text node, so nothing from a site is ever markup.

/**
 * @typedef {Node | string | false | null | undefined} Child a false one is left out
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>}
 *   Attributes a function is a listener, as in `onclick`, and a false attribute is left out
 */

/**
 * @template {Element} E
 * @param {E} parent
 * @param {Child[]} children in place of those that it has
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const element = (tag, attributes = {}, ...children) =>
  fill(given(document.createElement(tag), attributes), ...children);

/**
 * @template {Element} E
 * @param {E} made
 * @param {Attributes} attributes
 */
export function given(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false)
      made.setAttribute(name, value === true ? "" : String(value));
  }
  return made;
}
