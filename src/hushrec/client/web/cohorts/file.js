// Reading the model file that a cohorts site serves. docs/model-file.md gives the format.

import { parseJson } from "../crypto.js";

/**
 * @typedef {{starts: Int32Array, columns: Int32Array, values: Int32Array | Float32Array}} Matrix
 * @typedef {{sizes: Int32Array, counts: Matrix}} Cohorts
 * @typedef {{cards: import("../bundle.js").Card[], popularity: Float32Array, text: Matrix,
 *   cohorts: Cohorts}} Contents
 */

/** @param {import("../crypto.js").Bytes} bytes @returns {Contents} */
export function readModel(bytes) {
  const start = 8 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const header = parseJson(bytes.subarray(8, start));
  const take = (/** @type {string} */ name) => {
    const [from, to] = header[name].data_offsets;
    return bytes.slice(start + from, start + to);
  };
  const whole = (/** @type {string} */ name) => new Int32Array(take(name).buffer);
  const floats = (/** @type {string} */ name) => new Float32Array(take(name).buffer);
  if (whole("hushrec-model")[0] !== 1) throw new Error("this model needs a newer client; reload");
  if (parseJson(take("card")).mode !== "cohorts") {
    throw new Error("this site is not in the cohorts mode; use the client for its own");
  }
  const columns = whole("mode.cohorts.steps");
  for (let k = 1; k < columns.length; k++) columns[k] += columns[k - 1];
  return {
    cards: parseJson(take("catalog")),
    popularity: floats("popularity"),
    text: {
      starts: whole("text.starts"),
      columns: whole("text.columns"),
      values: floats("text.values"),
    },
    cohorts: {
      sizes: whole("mode.cohorts.sizes"),
      counts: {
        starts: whole("mode.cohorts.starts"),
        columns,
        values: whole("mode.cohorts.counts"),
      },
    },
  };
}

/** @param {Matrix} matrix @param {number} row @param {import("../shelf.js").Visit} visit */
export function eachInRow({ starts, columns, values }, row, visit) {
  for (let k = starts[row]; k < starts[row + 1]; k++) visit(columns[k], values[k]);
}
