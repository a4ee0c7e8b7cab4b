// HPKE's base mode for one message (RFC 9180), with X25519, HKDF-SHA256 and AES-128-GCM.

import { concat, hmac, utf8 } from "./crypto.js";

/** @typedef {import("./crypto.js").Bytes} Bytes */

const NOTHING = new Uint8Array(0);
const KEM = concat(utf8("KEM"), Uint8Array.of(0, 0x20));
const SUITE = concat(utf8("HPKE"), Uint8Array.of(0, 0x20, 0, 1, 0, 1));
const VERSION = utf8("HPKE-v1");

/**
 * The one-time public key, then the ciphertext. Only a test vector has reason to pass `fixed`.
 * @param {Bytes} recipient @param {Bytes} info @param {Bytes} plain
 * @param {{oneTime?: CryptoKeyPair, aad?: Bytes}} fixed
 */
export async function seal(recipient, info, plain, { oneTime, aad = NOTHING } = {}) {
  const { subtle } = crypto;
  oneTime ??= /** @type {CryptoKeyPair} */ (
    await subtle.generateKey("X25519", false, ["deriveBits"])
  );

  const enc = new Uint8Array(await subtle.exportKey("raw", oneTime.publicKey));
  const { key, iv } = await schedule(oneTime.privateKey, recipient, concat(enc, recipient), info);
  const box = await subtle.encrypt({ name: "AES-GCM", iv, additionalData: aad }, key, plain);
  return concat(enc, new Uint8Array(box));
}

/**
 * Throws unless it was sealed to this key, with this `info`.
 * @param {Bytes} secret in PKCS #8 @param {Bytes} own its public key
 * @param {Bytes} info @param {Bytes} sealed
 */
export async function open(secret, own, info, sealed) {
  const { subtle } = crypto;
  const [enc, box] = [sealed.slice(0, 32), sealed.slice(32)];
  const imported = await subtle.importKey("pkcs8", secret, "X25519", false, ["deriveBits"]);
  const { key, iv } = await schedule(imported, enc, concat(enc, own), info);
  return new Uint8Array(await subtle.decrypt({ name: "AES-GCM", iv }, key, box));
}

/** @param {CryptoKey} own @param {Bytes} other @param {Bytes} both @param {Bytes} info */
async function schedule(own, other, both, info) {
  const { subtle } = crypto;

  // §4.1: Encap and Decap
  const peer = await subtle.importKey("raw", other, "X25519", false, []);
  const agreed = await subtle.deriveBits({ name: "X25519", public: peer }, own, 256);
  const prk = await extract(KEM, "eae_prk", new Uint8Array(agreed));
  const shared = await expand(KEM, "shared_secret", prk, both, 32);

  // §5.1: KeySchedule
  const hashes = [extract(SUITE, "psk_id_hash", NOTHING), extract(SUITE, "info_hash", info)];
  const context = concat(Uint8Array.of(0), ...(await Promise.all(hashes)));
  const secret = await extract(SUITE, "secret", NOTHING, shared);
  const raw = await expand(SUITE, "key", secret, context, 16);
  const key = await subtle.importKey("raw", raw, "AES-GCM", false, ["encrypt", "decrypt"]);
  return { key, iv: await expand(SUITE, "base_nonce", secret, context, 12) };
}

/**
 * §4: LabeledExtract. HKDF takes an empty salt as 32 zeros.
 * @param {Bytes} suite @param {string} label @param {Bytes} material
 */
const extract = (suite, label, material, salt = new Uint8Array(32)) =>
  hmac(salt, concat(VERSION, suite, utf8(label), material));

/**
 * §4: LabeledExpand, for at most one block.
 * @param {Bytes} suite @param {string} label @param {Bytes} prk @param {Bytes} info
 * @param {number} length
 */
async function expand(suite, label, prk, info, length) {
  const labelled = concat(Uint8Array.of(0, length), VERSION, suite, utf8(label), info);
  return (await hmac(prk, concat(labelled, Uint8Array.of(1)))).slice(0, length);
}
