// The site's replies, as far as the console reads them. /openapi.json describes them in full.

/**
 * @typedef {{mode: "shares" | "encrypted" | "tokens" | "consent" | "cohorts", name: string,
 *   leader?: string | null, problem: string}} Site
 *
 * @typedef {"opening" | "open" | "closing" | "released" | "abandoned"} State
 * @typedef {{number: number, kind: string, state: State, fraction: number, items: number,
 *   opened: number, closes: number, people: number | null}} Round
 * @typedef {{epsilon: number, used: number, rounds: Round[], problem: string}} Status
 * @typedef {{name: string, url: string, milliseconds: number | null, problem: string}} NodeHealth
 * @typedef {{time: number, until: number, fraction: number, lifetime_epsilon: number}} Charge
 * @typedef {{epsilon: number, delta: number, used: number, lifetime_epsilon: number,
 *   charges: Charge[]}} Spending
 * @typedef {{name: string, guarantee: string, items: number, from_people: number,
 *   from_text: number}} ServedModel
 * @typedef {{served: ServedModel | null, entries: string[]}} Models
 *
 * @typedef {{id: string, title?: string, categories?: string[], vendor?: string, hidden?: boolean,
 *   pinned?: boolean, boost?: number}} Item
 * @typedef {{total: number, items: Item[]}} Found
 * @typedef {{item: string, title: string, score: number, because: string[],
 *   source: "people" | "text" | "popular" | "pinned"}} Listed
 *
 * @typedef {{model: string, admitted: number, waiting: number, needed: number,
 *   clusters: Record<string, number>}} Pooling
 * @typedef {{name: string, site: string, points_a_list: number, daily_cap: number}} Company
 * @typedef {{company: Company, products: number, paid_today: number, paid: number}} Account
 * @typedef {{time: number, request: {company: string}, items: string[], position: number,
 *   paid: Record<string, number>}} Receipt
 * @typedef {{reason: string, receipt: Receipt, accesses: string[]}} Case
 * @typedef {{position: number, ruling: string}} ClaimState
 * @typedef {{paid: number, held: number, redeemed: number, deducted: number, forfeited: number,
 *   left_over: number}} Books
 * @typedef {{label: string, customers: number, loyal: number, leaving: number}} LoyaltyBar
 * @typedef {{days: number, window_days: number, auc: number | null, overall: LoyaltyBar,
 *   rules: {text: string, probability: number, customers: number}[],
 *   chart: Record<string, LoyaltyBar[]>}} Loyalty
 * @typedef {{cohorts: number, members: number, size: number, waiting: number, needed: number,
 *   neighbours: number}} Standing
 */

export const UNITS = 1e9; // in a point
export const MOST_POINTS = 1e6;
