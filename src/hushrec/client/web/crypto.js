// Bytes, digests and signatures, as in hushrec.crypto. Every primitive is WebCrypto's.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/** Something that should be signed by a pinned key is not. */
export class VerificationError extends Error {
  name = "VerificationError";
}

/** @param {string} text */
export const utf8 = (text) => new TextEncoder().encode(text);

/** @param {Bytes} bytes */
export const parseJson = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {number} length */
export const randomBytes = (length) => crypto.getRandomValues(new Uint8Array(length));

/** @param {string} text */
export const fromBase64 = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));

/** @param {Bytes} bytes */
export function toBase64(bytes) {
  let text = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + 8192));
  }
  return btoa(text);
}

/** @param {string} text */
export const fromHex = (text) => Uint8Array.from(text.match(/../g) ?? [], (h) => parseInt(h, 16));

/** @param {Bytes} bytes */
export const toHex = (bytes) => Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join("");

/** @param {Bytes[]} pieces */
export function concat(...pieces) {
  const joined = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let start = 0;
  for (const piece of pieces) {
    joined.set(piece, start);
    start += piece.length;
  }
  return joined;
}

/** Eight bytes, big-endian. @param {number} value */
export function uint64(value) {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(value));
  return bytes;
}

/** @param {Bytes} bytes */
export const sha256 = async (bytes) => new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));

/** SHA-256 over length-prefixed fields. Text counts as UTF-8. @param {(Bytes | string)[]} fields */
export function digest(...fields) {
  const encoded = fields.map((field) => (typeof field === "string" ? utf8(field) : field));
  return sha256(concat(...encoded.flatMap((field) => [uint64(field.length), field])));
}

/** What is signed, or bound to a seal. @param {(Bytes | string)[]} context */
export const statement = async (...context) =>
  concat(utf8("hushrec 1\0"), await digest(...context));

/** @param {Bytes} key @param {Bytes} message */
export async function hmac(key, message) {
  const how = { name: "HMAC", hash: "SHA-256" };
  const imported = await crypto.subtle.importKey("raw", key, how, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign(how, imported, message));
}

/**
 * Returns the message, or throws.
 * @param {string} key a party's `keys.signing`, in base64
 * @param {Bytes} signature @param {Bytes} message @param {string} what its name in the error
 */
export async function verify(key, signature, message, what) {
  if (await crypto.subtle.verify("Ed25519", await verifier(key), signature, message))
    return message;
  throw new VerificationError(
    `${what} is not signed by the pinned key: it was changed, or the pins are out of date`,
  );
}

/** False in a browser without Ed25519, and on a page that is not secure. @param {string} key */
export const canVerify = (key) => verifier(key).then(Boolean, () => false);

/** @param {string} key */
const verifier = async (key) =>
  crypto.subtle.importKey("raw", fromBase64(key), "Ed25519", false, ["verify"]);
