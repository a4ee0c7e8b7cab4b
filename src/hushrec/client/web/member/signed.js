/** Receipts and coupons: what a consent site signs. */

import { VerificationError, statement, verify } from "../crypto.js";
import { decoded } from "./ledger.js";

/**
 * @typedef {{body: string, signature: string}} Signed
 * @typedef {{company: string, category: string, basket: string[], n: number, nonce: string}} Wish
 * @typedef {{id: string, company: string, offer: string, title: string}} Coupon
 *
 * @typedef {object} Receipt
 * @property {number} time in seconds
 * @property {Wish} request
 * @property {string} site the company's registered origin
 * @property {string[]} items
 * @property {string[]} links
 * @property {number} position of its entry in the ledger
 */

const PLAIN = /^[!-[\]-~]*$/; // printable ASCII but the backslash, which browsers read as /

/**
 * @param {string} key
 * @param {Signed} signed
 * @param {"receipt" | "coupon"} kind
 */
async function verified(key, { body, signature }, kind) {
  await verify(key, decoded(signature), await statement("consent", body), `the ${kind}`);
  const value = JSON.parse(body);
  if (value.signed !== `${kind} 1`) {
    throw new VerificationError(`this is signed, but it is not the ${kind} that was asked for`);
  }
  return value;
}

/**
 * @param {string} key the pinned signing key
 * @param {Signed} signed
 * @param {Wish} wish
 * @returns {Promise<Receipt>}
 */
export async function verifyReceipt(key, signed, wish) {
  /** @type {Receipt} */
  const receipt = await verified(key, signed, "receipt");
  const fields = Object.keys(wish);
  if (JSON.stringify(receipt.request, fields) !== JSON.stringify(wish, fields)) {
    throw new VerificationError("the receipt answers another request");
  }
  if (!receipt.links.every((link) => link.startsWith(`${receipt.site}/`) && PLAIN.test(link))) {
    throw new VerificationError("a link leads away from the company's registered site");
  }
  return receipt;
}

/**
 * @param {string} key
 * @param {Signed} signed
 * @returns {Promise<Coupon & {signed: Signed}>}
 */
export async function verifyCoupon(key, signed) {
  return { ...(await verified(key, signed, "coupon")), signed };
}
