// The keys that a page trusts, and the checks against them. Nothing here makes a request.

import { VerificationError, digest, fromBase64, fromHex, parseJson } from "./crypto.js";
import { sha256, statement, uint64, verify } from "./crypto.js";

/** @typedef {{signing: string, sealing: string, agreement: string}} Keys */
/** @typedef {{name: string, url: string, keys: Keys}} Party */
/** @typedef {{epsilon: number, delta: number}} Budget */
/**
 * @typedef {{budget: Budget, scheme: string, neighbours: number, similarity: number | null,
 *   ratings: boolean, working_set: number, round_seconds: number}} Terms
 * @typedef {{provider: Party, privacy_provider: Party, terms: Terms}} Pair
 */
/** @typedef {{site: Party, nodes: Party[], budget?: Budget, pair?: Pair}} Pins */
/** @typedef {{body: import("./crypto.js").Bytes, stamp: string}} Signed */

/** @param {any} file network.json or party.json @param {string} url @returns {Pins} */
export function readPins(file, url) {
  if (file?.file === "party 1") return { site: file, nodes: [] };
  if (file?.file === "pair 1") return { site: file.provider, nodes: [], pair: file };
  if (file?.file !== "network 1" || file.nodes.length !== 3) {
    throw new Error("the pins must be network.json, or a lone site's party.json");
  }
  /** @type {Party[]} */
  const sites = file.sites;
  const site = sites.length === 1 ? sites[0] : sites.find((party) => party.url === url);
  if (!site) throw new Error("no pinned site has this address; give it as network.json does");
  return { site, nodes: file.nodes, budget: file.budget };
}

/**
 * Returns the serial number, which is at least `newest`.
 * @param {Pins} pins @param {"bundle" | "neighbours" | "model"} what @param {Signed} reply
 * @param {number} newest
 */
export async function verifyStamp(pins, what, { body, stamp }, newest) {
  const found = /^(\d{1,15}) ([0-9a-f]{128})$/.exec(stamp);
  if (!found) throw new VerificationError(`the site sent the ${what} without a signature`);
  const serial = Number(found[1]);
  const signed = await statement(what, uint64(serial), await sha256(body));
  await verify(pins.site.keys.signing, fromHex(found[2]), signed, `the ${what} file`);
  if (serial < newest)
    throw new VerificationError(`the site sent an older ${what} file than before`);
  return serial;
}

/** @param {Pins} pins @param {Signed} reply @returns {Promise<import("./upload.js").Notice>} */
export async function verifyNotice({ nodes, budget }, { body, stamp }) {
  if (!budget) throw new Error("rounds need the nodes' keys: pin network.json, not party.json");
  const terms = new DataView(new ArrayBuffer(16));
  terms.setFloat64(0, budget.epsilon);
  terms.setFloat64(8, budget.delta);
  const all = nodes.flatMap(({ keys }) => [keys.signing, keys.sealing, keys.agreement]);
  const network = await digest(
    "hushrec network 1",
    ...all.map(fromBase64),
    new Uint8Array(terms.buffer),
  );
  const own = await digest("hushrec notice 1", body);
  const signed = await statement("notice", network, own);
  const signatures = stamp.split(" ");
  for (const [k, node] of nodes.entries()) {
    await verify(node.keys.signing, fromHex(signatures[k] ?? ""), signed, "the notice");
  }
  return { ...parseJson(body), digest: own };
}
