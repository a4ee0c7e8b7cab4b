// A device's part in HyRec, as in hushrec.protocols.cohorts.hyrec. Nothing here makes a request.

/**
 * @typedef {{message: string, items: string[], histories: number[][], own: Record<string, number>,
 *   declined: string[], ticket: string}} Offer
 */

const NEIGHBOURS = 20;

/**
 * The places of an offer's nearest histories, and their votes. Unknown items are left out.
 * @param {import("./listing.js").Listing} listing @param {Offer} offer
 * @returns {{nearest: number[], mix: import("./listing.js").Mix}}
 */
export function choose(listing, { message, items, histories, own }) {
  if (message !== "offer 1") throw new Error("this offer needs a newer client; reload");
  const positions = items.map((id) => listing.position(id));
  const offered = histories.map((row) => new Set(row.flatMap((k) => positions[k] ?? [])));
  const interest = listing.findWeighted(Object.entries(own));
  const likeness = offered.map((has) => cosine(has, interest));
  const nearest = [...likeness.keys()]
    .filter((k) => likeness[k] > 0)
    .sort((a, b) => likeness[b] - likeness[a] || a - b)
    .slice(0, NEIGHBOURS);
  return { nearest, mix: votesOf(nearest.map((k) => offered[k])) };
}

/** @param {Set<number>[]} neighbours @returns {import("./listing.js").Mix} */
function votesOf(neighbours) {
  const starts = new Int32Array(neighbours.length + 1);
  neighbours.forEach((has, row) => (starts[row + 1] = starts[row] + has.size));
  const columns = Int32Array.from(neighbours.flatMap((has) => [...has]));
  return {
    rows: { starts, columns, values: columns.map(() => 1) },
    weigh: (history) => Float64Array.from(neighbours, (has) => cosine(has, history)),
  };
}

/**
 * Not divided by the history's own length, which is the same for every neighbour.
 * @param {Set<number>} has @param {Iterable<[number, number]>} history
 */
function cosine(has, history) {
  let shared = 0;
  for (const [item, weight] of history) if (has.has(item)) shared += weight;
  return shared / Math.sqrt(Math.max(has.size, 1));
}
