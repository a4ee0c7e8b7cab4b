/** Checking a site's ledger, as in hushrec.ledger: a signed checkpoint, and an entry under it. */

import { VerificationError, concat, fromBase64, sha256, toHex, utf8, verify } from "../crypto.js";

/**
 * @typedef {import("../crypto.js").Bytes} Bytes
 * @typedef {{size: number, root: Bytes}} Checkpoint
 */

const NOTE = new RegExp(
  "^(?<text>(?<origin>[^\\0-\\x1f]+)\\n(?<size>0|[1-9][0-9]{0,14})\\n" +
    "(?<root>[A-Za-z0-9+/]{43}=)\\n(?:[^\\0-\\x1f]+\\n)*)\\n" +
    "(?<signatures>(?:— [^\\s+]+ [A-Za-z0-9+/]+={0,2}\\n)+)$",
);

/** What is not base64 can match no hash or signature. @param {string} text */
export function decoded(text) {
  try {
    return fromBase64(text);
  } catch {
    throw new VerificationError("a signature or a proof is damaged");
  }
}

/**
 * A signed note (c2sp.org/signed-note). Signatures by other keys are passed over.
 * @param {string} note
 * @param {string} origin the log's name
 * @param {string} key the pinned signing key
 * @returns {Promise<Checkpoint>}
 */
export async function verifyCheckpoint(note, origin, key) {
  const fields = NOTE.exec(note)?.groups;
  if (!fields) throw new VerificationError("this is not a checkpoint");
  const keyId = toHex(await sha256(concat(utf8(`${origin}\n\x01`), fromBase64(key)))).slice(0, 8);
  const signature = fields.signatures
    .split("\n")
    .map((line) => line.split(" "))
    .filter(([, name]) => name === origin)
    .map(([, , encoded]) => decoded(encoded))
    .find((found) => toHex(found).startsWith(keyId));
  await verify(key, signature?.slice(4) ?? new Uint8Array(), utf8(fields.text), "the checkpoint");
  if (fields.origin !== origin) {
    throw new VerificationError(`the checkpoint is not for the log ${origin}`);
  }
  return { size: Number(fields.size), root: fromBase64(fields.root) };
}

/**
 * Returns the entry's fields, once the proof shows it at `index` (RFC 9162 section 2.1.3).
 * @param {string} entry
 * @param {number} index
 * @param {string[]} proof in base64
 * @param {Checkpoint} checkpoint
 * @returns {Promise<Record<string, any>>}
 */
export async function verifyIncluded(entry, index, proof, { size, root }) {
  const sides =
    Number.isInteger(index) && 0 <= index && index < size && siblingsOnLeft(index, size);
  const siblings = proof.map(decoded);
  if (!sides || sides.length !== siblings.length || siblings.some((hash) => hash.length !== 32)) {
    throw new VerificationError("the inclusion proof does not fit the log's size");
  }
  let hash = await sha256(concat(Uint8Array.of(0), utf8(entry)));
  for (const [level, sibling] of siblings.entries()) {
    const pair = sides[level] ? [sibling, hash] : [hash, sibling];
    hash = await sha256(concat(Uint8Array.of(1), ...pair));
  }
  if (toHex(hash) !== toHex(root)) {
    throw new VerificationError("the entry is not in the log under this checkpoint");
  }
  return JSON.parse(entry);
}

/**
 * For each subtree passed on the way up from a leaf, whether it lies to the left.
 * @param {number} index
 * @param {number} size
 * @returns {boolean[]}
 */
function siblingsOnLeft(index, size) {
  if (size === 1) return [];
  let half = 1;
  while (2 * half < size) half *= 2;
  return index < half
    ? [...siblingsOnLeft(index, half), false]
    : [...siblingsOnLeft(index - half, size - half), true];
}
