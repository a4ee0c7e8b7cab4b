// From a history to three sealed parts, as in hushrec.protocols.shares.upload and .sealing.

import { concat, fromBase64, fromHex, randomBytes, statement } from "./crypto.js";
import { seal } from "./hpke.js";

/** @typedef {import("./crypto.js").Bytes} Bytes */
/** @typedef {{number: number, items: string[], sizes: number[], digest: Bytes}} Notice */

const RADIUS = 256;
const WEIGHTS = [
  256, 181, 147, 128, 114, 104, 96, 90, 85, 80, 77, 73, 68, 64, 60, 57, 53, 50, 47, 44, 41, 38,
  36, 34, 32, 30, 28, 26, 24, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6,
  5, 4,
];
const CAPS = WEIGHTS.map((weight) => Math.floor(RADIUS ** 2 / weight ** 2));
const SLACK_BITS = 13;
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
 * The vector z = x ‖ e ‖ slack.
 * @param {Notice} notice @param {Bytes} pseudonym @param {Map<string, number>} interest
 */
export function encode(notice, pseudonym, interest) {
  const places = reported(notice, pseudonym, interest);
  const kept = WEIGHTS.map((weight, k) => weight * Math.min(places.length, CAPS[k]));
  const chosen = kept.indexOf(Math.max(...kept));
  const width = notice.sizes.reduce((a, b) => Math.max(a, b));
  const vector = new Uint16Array(width + WEIGHTS.length + SLACK_BITS);
  const shuffled = places.map((place) => [random(), place]).sort((a, b) => a[0] - b[0]);
  for (const [, place] of shuffled.slice(0, CAPS[chosen])) vector[place] = WEIGHTS[chosen];
  vector[width + chosen] = 1;
  const slack = Math.max(CAPS[chosen] - places.length, 0);
  for (let bit = 0; bit < SLACK_BITS; bit++)
    vector[width + WEIGHTS.length + bit] = (slack >> bit) & 1;
  return vector;
}

/**
 * What each node gets, where c = z + a + b in 64-bit words. The salt keeps node 2 from testing
 * guesses at c.
 * @param {Uint16Array} vector @param {Bytes} aSeed @param {Bytes} bSeed @param {Bytes} salt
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
