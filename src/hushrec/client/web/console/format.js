// Numbers and times as the console writes them.

import { UNITS } from "./forms.js";

const DAY = /** @type {const} */ ({ dateStyle: "medium", timeZone: "UTC" });

/** @param {number} value */
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

/** @param {number} fraction */
export const percent = (fraction) =>
  fraction.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });

/** @param {number} units */
export const points = (units) => number(units / UNITS);

/** @param {number} seconds since 1970 */
export const day = (seconds) => new Date(1000 * seconds).toLocaleDateString("en-GB", DAY);

/** @param {number} seconds since 1970 */
export const moment = (seconds) =>
  `${new Date(1000 * seconds).toLocaleString("en-GB", { ...DAY, timeStyle: "short" })} UTC`;

/** @param {string} text which may begin with a URL or a field's name, and then stays as it is */
export const capital = (text) => text.replace(/^[a-z](?=[a-z]*(?: |$))/, (c) => c.toUpperCase());

/** @param {unknown} error */
export const reason = (error) => capital(error instanceof Error ? error.message : String(error));
