/** What a consent site sends, as far as the browser reads it. */

/**
 * @typedef {import("./signed.js").Signed} Signed
 * @typedef {import("./signed.js").Receipt} Receipt
 * @typedef {import("./signed.js").Coupon & {signed: Signed}} HeldCoupon
 * @typedef {"personal" | "pool" | "collect" | "loyalty" | "neighbours"} Purpose
 * @typedef {Partial<Record<Purpose, boolean>>} Consents
 * @typedef {{name: string, keys: {signing: string}}} Party
 * @typedef {{receipt: Receipt, signed: Signed, ruling?: string}} KeptList
 * @typedef {{position: number, who: string, why: string, cluster?: string}} Use
 * @typedef {{id: number, item: string, kind: string, time: number, source: string}} KeptEvent
 *
 * @typedef {object} Profile
 * @property {Consents} consents
 * @property {KeptEvent[]} events
 * @property {number} points
 * @property {Signed[]} coupons
 */

export {};
