// From a history to two sealed halves, as in hushrec.protocols.encrypted.profile and .envelopes.

import { concat, digest, fromBase64, randomBytes, statement, uint64 } from "../crypto.js";
import { seal } from "../hpke.js";
import { keystream, padded, squares } from "../upload.js";

/** @typedef {import("../crypto.js").Bytes} Bytes */
/** @typedef {import("../pins.js").Pair} Pair */
/** @typedef {{key: string, edition: number, width: number, blocks: 1}} Label */

const SCALE = 127;
const FIELD = 2n ** 127n - 1n;
const MASK = 2n ** 55n - 1n;

/** @param {Pair} pair */
export function pairId({ provider, privacy_provider, terms }) {
  const all = [provider, privacy_provider].flatMap(({ keys }) => [
    keys.signing,
    keys.sealing,
    keys.agreement,
  ]);
  const { budget, neighbours, similarity, ratings, working_set, round_seconds } = terms;
  const numbers = [budget.epsilon, budget.delta, neighbours, similarity ?? 0, Number(ratings)];
  const packed = new DataView(new ArrayBuffer(56));
  [...numbers, working_set, round_seconds].forEach((n, k) => packed.setFloat64(8 * k, n));
  const written = new Uint8Array(packed.buffer);
  return digest("hushrec pair 1", ...all.map(fromBase64), terms.scheme, written);
}

/** Integers whose squares add up to SCALE². @param {number[]} interest by column */
export function profileOf(interest) {
  const norm = Math.sqrt(squares(interest));
  const scale = norm > 1e-4 ? SCALE / norm : 0;
  return padded(interest.map((value) => Math.trunc(value * scale)), SCALE);
}

/**
 * The provider's half: its seed, its share of the proof, and the masked profile.
 * @param {number[]} profile @param {Bytes} first @param {Bytes} second the privacy provider's seed
 */
export async function masked(profile, first, second) {
  const size = profile.length;
  const [own, other] = await Promise.all([
    keystream(first, 16 * size),
    keystream(second, 24 * size + 16),
  ]);
  const element = (/** @type {DataView} */ stream, /** @type {number} */ at) =>
    stream.getBigUint64(at, true) + (stream.getBigUint64(at + 8, true) << 64n);
  const half = new DataView(new ArrayBuffer(16 + 8 * size));
  let proof = 4n * FIELD - element(other, 24 * size);
  profile.forEach((entry, k) => {
    const x = BigInt(entry);
    proof += x * (element(own, 16 * k) + element(other, 8 * size + 16 * k));
    half.setBigInt64(16 + 8 * k, x + (other.getBigUint64(8 * k, true) & MASK), true);
  });
  half.setBigUint64(0, (proof %= FIELD), true);
  half.setBigUint64(8, proof >> 64n, true);
  return concat(first, new Uint8Array(half.buffer));
}

/** @param {Pair} pair @param {Bytes} account @param {Label} label @param {number[]} interest */
export async function sealedHalves(pair, account, label, interest) {
  const numbers = [label.edition, label.width, label.blocks].map(uint64);
  const key = fromBase64(label.key);
  const context = await statement("profile", await pairId(pair), account, key, ...numbers);
  const seed = randomBytes(16);
  const halves = [await masked(profileOf(interest), randomBytes(16), seed), seed];
  return Promise.all(
    [pair.provider, pair.privacy_provider].map(({ keys }, k) =>
      seal(fromBase64(keys.sealing), context, halves[k]),
    ),
  );
}
