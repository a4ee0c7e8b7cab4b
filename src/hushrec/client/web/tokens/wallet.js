// A person's collection, and which tokens are shown to whom, as in protocols/tokens/wallet.py.

import { fromBase64, toBase64 } from "../crypto.js";

/**
 * @typedef {[token: number, vendor: string, item: string]} Got a friend's has no vendor or item
 * @typedef {{file: string, got: Got[], shown: Record<string, number[]>,
 *   cards: Record<string, string>}} Wallet
 * @typedef {"newest" | "registered" | "anonymous"} Showing
 */

export const SHOWN = 16;
export const KEPT = 256;
const OFFER = /^hushrec-tokens-1:([A-Za-z0-9+/]{64})$/;

/** @returns {Wallet} */
export const emptyWallet = () => ({ file: "tokens 1", got: [], shown: {}, cards: {} });

/** Sorted, padded with blanks, in base64. @param {number[]} tokens @param {number} size */
export function pack(tokens, size) {
  const bytes = new Uint8Array(3 * size);
  const sorted = [...tokens].sort((a, b) => a - b);
  sorted.forEach((token, k) => bytes.set([token >> 16, token >> 8, token], 3 * k));
  return toBase64(bytes);
}

/** Each token once, and no blanks. @param {string} packed */
export function unpack(packed) {
  const bytes = fromBase64(packed);
  const at = (/** @type {number} */ k) => (bytes[k] << 16) | (bytes[k + 1] << 8) | bytes[k + 2];
  const tokens = Array.from({ length: bytes.length / 3 }, (_, k) => at(3 * k));
  return [...new Set(tokens)].filter(Boolean).sort((a, b) => a - b);
}

/** @param {Wallet} wallet @param {Got[]} added */
export function keep(wallet, ...added) {
  const again = new Set(added.map((got) => JSON.stringify(got)));
  const others = wallet.got.filter((got) => !again.has(JSON.stringify(got)));
  wallet.got = [...others, ...added].slice(-KEPT);
}

/** @param {Wallet} wallet @param {string} vendor @param {string} item */
export function remove(wallet, vendor, item) {
  wallet.got = wallet.got.filter((got) => got[1] !== vendor || got[2] !== item);
  const held = tokensOf(wallet, true);
  for (const [name, shown] of Object.entries(wallet.shown)) {
    wallet.shown[name] = shown.filter((token) => held.includes(token));
  }
}

/** Newest first. @param {Wallet} wallet @param {boolean} friends */
export function tokensOf({ got }, friends) {
  const wanted = got.filter(([, vendor]) => vendor || friends);
  return [...new Set(wanted.reverse().map(([token]) => token))];
}

/**
 * The newest tokens, the same as last time for a registered user, or a new draw for an anonymous.
 * @param {Wallet} wallet @param {string} vendor @param {Showing} showing @param {boolean} friends
 */
export function show(wallet, vendor, showing, friends) {
  const held = tokensOf(wallet, friends);
  if (showing === "newest") return pack(held.slice(0, SHOWN), SHOWN);
  if (showing === "anonymous") return pack(drawn(held), SHOWN);
  const same = (wallet.shown[vendor] ?? []).filter((token) => held.includes(token));
  wallet.shown[vendor] = [...new Set([...same, ...held])].slice(0, SHOWN);
  return pack(wallet.shown[vendor], SHOWN);
}

/** For a friend. Other friends' tokens are not passed on. @param {Wallet} wallet */
export const offer = (wallet) => `hushrec-tokens-1:${pack(drawn(tokensOf(wallet, false)), SHOWN)}`;

/** @param {Wallet} wallet @param {string} text */
export function accept(wallet, text) {
  const found = OFFER.exec(text.trim());
  if (!found)
    throw new Error("that is not a friend's offer; copy all of it, from hushrec-tokens-1:");
  const held = tokensOf(wallet, true);
  const fresh = unpack(found[1]).filter((token) => !held.includes(token));
  keep(wallet, ...fresh.map((token) => /** @type {Got} */ ([token, "", ""])));
}

/** @param {number[]} tokens */
function drawn(tokens) {
  const lots = crypto.getRandomValues(new Uint32Array(tokens.length));
  const order = tokens.map((_, k) => k).sort((a, b) => lots[a] - lots[b]);
  return order.slice(0, SHOWN).map((k) => tokens[k]);
}
