// From a history to three sealed parts, as in hushrec.protocols.shares.upload and .sealing.

import { concat, fromBase64, fromHex, randomBytes, statement } from "./crypto.js";
import { seal } from "./hpke.js";

/** @typedef {import("./crypto.js").Bytes} Bytes */
/**
 * @typedef {{number: number, items: string[], sizes: number[], centre?: number[],
 *   digest: Bytes}} Notice
 */

const RADIUS = 256;
const TAKEN_OUT = 2 / 3;
const SPARE = 8;
const SEED_BYTES = 16;
const PAD_HIGH_BITS = 2 ** (58 - 32) - 1;

/** @param {string} ticket */
export function readTicket(ticket) {
  const found = /^(\d{1,15})\.([0-9a-f]{32})\.[0-9a-f]{32}$/.exec(ticket);
  if (!found) throw new Error("this is not a ticket; get one from POST /v1/tickets");
  return { round: Number(found[1]), pseudonym: fromHex(found[2]) };
}

/**
 * @param {import("./pins.js").Pins} pins @param {Notice} notice @param {string} ticket
 * @param {Map<string, number>} interest by item
 */
export async function sealedUpload(pins, notice, ticket, interest) {
  const { pseudonym } = readTicket(ticket);
  const [id, a, b, salt] = [0, 1, 2, 3].map(() => randomBytes(SEED_BYTES));
  const plain = await split(encode(notice, pseudonym, interest), a, b, salt);
  const context = await statement("part", notice.digest, pins.site.name, pseudonym, id);
  const parts = pins.nodes.map((node, k) => seal(fromBase64(node.keys.sealing), context, plain[k]));
  return { id, parts: await Promise.all(parts) };
}

/**
 * The vector z: the history, less most of its part along the notice's centre, at length RADIUS.
 * @param {Notice} notice @param {Bytes} pseudonym @param {Map<string, number>} interest
 */
export function encode(notice, pseudonym, interest) {
  const places = reported(notice, pseudonym, interest);
  const width = notice.sizes.reduce((a, b) => Math.max(a, b));
  const { centre = Array(width).fill(0) } = notice;
  const along = places.reduce((sum, place) => sum + centre[place], 0) / (squares(centre) || 1);
  const centred = centre.map((entry) => -TAKEN_OUT * along * entry);
  for (const place of places) centred[place] += 1;
  // Each entry is rounded up or down at random, so that small ones are right on average.
  const draws = randomBytes(width);
  let scale = RADIUS / Math.sqrt(squares(centred) || 1);
  for (;;) {
    const entries = centred.map((entry, k) => Math.floor(entry * scale + (draws[k] + 0.5) / 256));
    if (squares(entries) <= RADIUS ** 2) return Int16Array.from(padded(entries, RADIUS));
    scale *= (0.999 * RADIUS) / Math.sqrt(squares(entries));
  }
}

/** @param {number[]} values */
export const squares = (values) => values.reduce((sum, value) => sum + value * value, 0);

/**
 * With spare entries that make its length exact.
 * @param {number[]} entries @param {number} length
 */
export function padded(entries, length) {
  let left = length ** 2 - squares(entries);
  const spare = Array.from({ length: SPARE }, () => {
    const entry = Math.floor(Math.sqrt(left));
    left -= entry ** 2;
    return entry;
  });
  return entries.concat(spare);
}

/**
 * What each node gets, where c = z + a + b in 64-bit words. The salt keeps node 2 from testing
 * guesses at c.
 * @param {Int16Array} vector @param {Bytes} aSeed @param {Bytes} bSeed @param {Bytes} salt
 */
export async function split(vector, aSeed, bSeed, salt) {
  const [a, b] = await Promise.all(
    [aSeed, bSeed].map((seed) => keystream(seed, 8 * vector.length)),
  );
  const c = new Uint8Array(8 * vector.length);
  const words = new DataView(c.buffer);
  vector.forEach((z, k) => {
    const low = z + a.getUint32(8 * k, true) + b.getUint32(8 * k, true);
    const high =
      (a.getUint32(8 * k + 4, true) & PAD_HIGH_BITS) +
      (b.getUint32(8 * k + 4, true) & PAD_HIGH_BITS);
    words.setUint32(8 * k, low, true);
    words.setUint32(8 * k + 4, high + Math.floor(low / 2 ** 32), true);
  });
  return [concat(c, salt, aSeed), concat(c, salt, bSeed), concat(aSeed, bSeed)];
}

/**
 * Places in the ticket's slice. Weaker interest counts as a smaller chance of being reported.
 * @param {Notice} notice @param {Bytes} pseudonym @param {Map<string, number>} interest
 */
function reported({ items, sizes }, pseudonym, interest) {
  const slice = pseudonym.subarray(0, 6).reduce((n, byte) => n * 256 + byte, 0) % sizes.length;
  const start = sizes.slice(0, slice).reduce((a, b) => a + b, 0);
  const strongest = items.reduce((most, item) => Math.max(most, interest.get(item) ?? 0), 0);
  const places = [];
  for (let place = 0; place < sizes[slice]; place++) {
    const weight = interest.get(items[start + place]);
    if (weight && random() < weight / strongest) places.push(place);
  }
  return places;
}

const random = () => crypto.getRandomValues(new Uint32Array(1))[0] / 2 ** 32;

/** @param {Bytes} seed @param {number} length */
export async function keystream(seed, length) {
  const key = await crypto.subtle.importKey("raw", seed, "AES-CTR", false, ["encrypt"]);
  const fromZero = { name: "AES-CTR", counter: new Uint8Array(16), length: 64 };
  return new DataView(await crypto.subtle.encrypt(fromZero, key, new Uint8Array(length)));
}
