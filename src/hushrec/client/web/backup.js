// A backup at the site. The person's key gives both the token that names it and its cipher's key.

import { VerificationError, concat, fromBase64, fromHex, hmac, randomBytes } from "./crypto.js";
import { toBase64, toHex, utf8 } from "./crypto.js";
import { exported } from "./profile.js";

/** @typedef {import("./crypto.js").Bytes} Bytes */
/** @typedef {import("./wire.js").Wire} Wire */

// A box is a version, a nonce, and the encryption of a length, the compressed export and zeros.
const VERSION = Uint8Array.of(1);
const [BOX, NONCE, TAG, LENGTH] = [2 ** 16, 12, 16, 2];
const PLAIN = BOX - VERSION.length - NONCE - TAG;

export const newKey = () => checkedKey(toHex(randomBytes(16)));

/** A key as it is shown, from one as it was typed. @param {string} typed */
export function checkedKey(typed) {
  const digits = String(typed).toLowerCase().replace(/[\s-]/g, "");
  if (!/^[0-9a-f]{32}$/.test(digits))
    throw new Error("a backup key has 32 letters and digits; check it");
  return digits.replace(/.{4}(?!$)/g, "$&-");
}

/** @param {Wire} wire @param {string} key @param {import("./profile.js").Profile} profile */
export async function save(wire, key, profile) {
  const pack = (/** @type {boolean} */ titles) =>
    through(new CompressionStream("deflate"), utf8(exported(profile, titles)));
  let packed = await pack(true);
  if (packed.length > PLAIN - LENGTH) packed = await pack(false);
  if (packed.length > PLAIN - LENGTH)
    throw new Error("too long for a backup; export to a file instead");
  const plain = new Uint8Array(PLAIN);
  new DataView(plain.buffer).setUint16(0, packed.length);
  plain.set(packed, LENGTH);
  const { token, cipher } = await derived(key);
  const iv = randomBytes(NONCE);
  const sealed = new Uint8Array(await crypto.subtle.encrypt(gcm(iv), cipher, plain));
  const box = toBase64(concat(VERSION, iv, sealed));
  await wire.send("backup", "/v1/backups/save", { json: { token, box } });
}

/** The exported text. @param {Wire} wire @param {string} key */
export async function load(wire, key) {
  const { token, cipher } = await derived(key);
  const reply = await wire.call("backup", "/v1/backups/load", { json: { token } });
  const box = fromBase64(reply.box).subarray(VERSION.length);
  const plain = await crypto.subtle
    .decrypt(gcm(box.subarray(0, NONCE)), cipher, box.subarray(NONCE))
    .catch(() => Promise.reject(new VerificationError("the backup was changed at the site")));
  const packed = new Uint8Array(plain, LENGTH, new DataView(plain).getUint16(0));
  return new TextDecoder().decode(await through(new DecompressionStream("deflate"), packed));
}

/** @param {Wire} wire @param {string} key */
export async function remove(wire, key) {
  await wire.send("backup", "/v1/backups/delete", { json: { token: (await derived(key)).token } });
}

/** @param {Bytes} iv */
const gcm = (iv) => ({ name: "AES-GCM", iv, additionalData: VERSION });

/** @param {string} key */
async function derived(key) {
  const secret = fromHex(key.replaceAll("-", ""));
  const raw = await hmac(secret, utf8("hushrec backup cipher"));
  return {
    token: toBase64(await hmac(secret, utf8("hushrec backup token"))),
    cipher: await crypto.subtle.importKey("raw", raw, "AES-GCM", false, ["encrypt", "decrypt"]),
  };
}

/** @param {CompressionStream | DecompressionStream} stream @param {Bytes} bytes */
const through = async (stream, bytes) =>
  new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(stream)).arrayBuffer());
