// Taking part in a round through the site, and taking that back.

import { toBase64 } from "./crypto.js";
import { verifyNotice } from "./pins.js";
import { sealedUpload } from "./upload.js";

/** @typedef {import("./wire.js").Wire} Wire */
/** @typedef {import("./pins.js").Pins} Pins */

const USED_UP = /^(a second upload|withdrawn):/;

/** Its number, or 0. This spares most visits the notice. @param {Wire} wire @param {Pins} pins */
export async function openRound(wire, pins) {
  const last = pins.nodes.length ? (await wire.call("rounds", "/v1/rounds")).at(-1) : null;
  return last?.state === "open" ? Number(last.number) : 0;
}

/** @param {Wire} wire @param {Pins} pins */
export const fetchNotice = async (wire, pins) =>
  verifyNotice(pins, await wire.send("notice", "/v1/notice"));

/**
 * @param {Wire} wire @param {Pins} pins @param {import("./upload.js").Notice} notice
 * @param {string} ticket @param {Map<string, number>} interest
 */
export async function upload(wire, pins, notice, ticket, interest) {
  const { id, parts } = await sealedUpload(pins, notice, ticket, interest);
  const { refusals } = await wire.call("upload", "/v1/uploads", {
    json: { uploads: [{ ticket, upload: toBase64(id), parts: parts.map(toBase64) }] },
    parts: parts.map((part, k) => ({ node: pins.nodes[k].name, size: part.length })),
  });
  if (refusals[0] === "") return "counted";
  if (USED_UP.test(refusals[0])) return "already";
  throw new Error(`the upload was refused: ${refusals[0]}`);
}

/** Throws if the site did not issue it. @param {Wire} wire @param {string} ticket */
export const isUsed = async (wire, ticket) =>
  Boolean((await wire.call("ticket", "/v1/tickets/used", { json: { tickets: [ticket] } })).used[0]);

/**
 * An unused ticket is left alone, so that it can still be used.
 * @param {Wire} wire @param {string} ticket
 */
export async function withdraw(wire, ticket) {
  const used = await isUsed(wire, ticket);
  if (used) await wire.send("withdrawal", "/v1/withdrawals", { json: { tickets: [ticket] } });
  return used;
}
