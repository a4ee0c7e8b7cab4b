// Reading the bundle that hushrec.site.bundle writes.

import { parseJson, utf8 } from "./crypto.js";

/**
 * @typedef {object} Card an item's public details
 * @property {string} id
 * @property {string} [title]
 * @property {string} [link]
 * @property {string} [picture]
 * @property {string} [vendor]
 * @property {string[]} [categories]
 * @property {string[]} [aliases]
 * @property {boolean} [pinned]
 * @property {number} [boost]
 */
/** @typedef {{card: Card, popularity: number, weight: number}} Neighbour */
/**
 * @typedef {object} Met an item that the person met, with its neighbours
 * @property {Card} card
 * @property {number} popularity
 * @property {number} lean
 * @property {string[]} related
 * @property {Neighbour[]} near
 */
/** @typedef {{starts: Uint32Array, columns: Uint16Array, values: Float32Array}} Matrix */
/** @typedef {(length: number) => ArrayBuffer} Take */

const LEVELS = 127;

export class Bundle {
  /** @param {import("./crypto.js").Bytes} bytes */
  constructor(bytes) {
    let at = 0;
    /** @type {Take} */
    const take = (length) => bytes.slice(at, (at += length)).buffer;
    const header = parseJson(new Uint8Array(take(new Uint32Array(take(4))[0])));
    if (header.file !== "bundle 1") throw new Error("this bundle needs a newer client; reload");
    /** @type {Card[]} */
    this.cards = header.items;
    /** @type {{epsilon: number, statement: string}} */
    this.guarantee = { epsilon: header.epsilon, statement: header.statement };
    const size = this.cards.length;
    this.gone = new Set(new Uint32Array(take(4 * header.gone)));
    this.popularity = new Float32Array(take(4 * size));
    this.lean = new Float32Array(take(4 * size));
    this.people = unpack(take, size);
    this.text = unpack(take, size);
    this.positions = positionsOf(this.cards);
  }

  /** Whether an item outside the bundle has been hidden or removed. @param {string} id */
  isGone(id) {
    return this.gone.size > 0 && this.gone.has(crc32(id));
  }
}

/** By id and by alias. @param {Card[]} cards */
export function positionsOf(cards) {
  /** @type {Map<string, number>} */
  const positions = new Map();
  cards.forEach(({ id, aliases = [] }, position) => {
    for (const name of [id, ...aliases]) positions.set(name, position);
  });
  return positions;
}

/** @param {Take} take @param {number} size @returns {Matrix} */
function unpack(take, size) {
  const starts = new Uint32Array(size + 1);
  new Uint16Array(take(2 * size)).forEach((count, row) => (starts[row + 1] = starts[row] + count));
  const largest = new Float32Array(take(4 * size));
  const total = starts[size];
  const [low, high] = [new Uint8Array(take(total)), new Uint8Array(take(total))];
  const levels = new Int8Array(take(total));
  const [columns, values] = [new Uint16Array(total), new Float32Array(total)];
  for (let row = 0, k = 0, column = 0; row < size; row++) {
    for (; k < starts[row + 1]; k++) {
      columns[k] = column = (column + low[k] + 256 * high[k]) & 0xffff;
      values[k] = (largest[row] * levels[k] * Math.abs(levels[k])) / LEVELS ** 2;
    }
  }
  return { starts, columns, values };
}

/** @param {string} text */
function crc32(text) {
  let crc = -1;
  for (const byte of utf8(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return ~crc >>> 0;
}
