// A member's key, upload and answer. Only a client that pins a pair of servers loads this.

import { fromBase64, statement, toBase64, uint64 } from "../crypto.js";
import { open } from "../hpke.js";
import { readTicket } from "../upload.js";
import { pairId, sealedHalves } from "./halves.js";

/** @typedef {import("../contributing.js").Device} Device */
/** @typedef {import("../pins.js").Pair} Pair */
/** @typedef {import("../wire.js").Wire} Wire */
/** @typedef {{edition: number, items: string[], since: number[]}} Columns */
/**
 * @typedef {object} Answer an opened answer
 * @property {number} round when its round began, in seconds
 * @property {number} neighbours about how many members stand behind it
 * @property {[string, number][]} votes how far each item stands above the noise, in its SDs
 */
/** @typedef {{secret: string, key: string, uploaded: number, answer?: Answer}} Member */

const MODULUS = 8_273_921;

/** @param {Device} device */
export async function contribute(device) {
  const { wire, pins, account, lists } = device;
  const [ticket, fresh] = [account.profile.ticket || (await device.newTicket()), await newMember()];
  // The key is stored before anything is sealed to it, and the ticket so that it can withdraw.
  await account.update((profile) => {
    if (profile.consent.contribute) Object.assign(profile, { ticket }).member ??= fresh;
  });
  const [before, interest] = [account.profile.member, lists.interest()];
  if (!before || !pins.pair) return "not allowed";
  const weight = (/** @type {string} */ id) => interest.get(lists.fold(id)) ?? 0;
  const member = await exchange(wire, pins.pair, ticket, before, weight);
  let withdrewMeanwhile = false;
  await account.update((profile) => {
    withdrewMeanwhile = !profile.member;
    profile.member &&= member;
  });
  if (withdrewMeanwhile) await takeBack(device, ticket);
  return member.uploaded === before.uploaded ? "already" : "counted";
}

/** @param {Device} device @param {string} last the account's ticket, if this device has it */
export async function takeBack({ wire, account, newTicket }, last) {
  const tickets = [last || (await newTicket())];
  await wire.send("withdrawal", "/v1/withdrawals", { json: { tickets } });
  await account.update((profile) => Object.assign(profile, { member: undefined, ticket: "" }));
  return true;
}

/** @returns {Promise<Member>} */
async function newMember() {
  const { subtle } = crypto;
  const keys = /** @type {CryptoKeyPair} */ (
    await subtle.generateKey("X25519", true, ["deriveBits"])
  );
  const [secret, key] = await Promise.all([
    subtle.exportKey("pkcs8", keys.privateKey),
    subtle.exportKey("raw", keys.publicKey),
  ]);
  return {
    secret: toBase64(new Uint8Array(secret)),
    key: toBase64(new Uint8Array(key)),
    uploaded: 0,
  };
}

/**
 * Fetch the stored answer, and upload unless that was done just now. Neither depends on the
 * history, so no request shows whether it has changed.
 * @param {Wire} wire @param {Pair} pair @param {string} ticket @param {Member} member
 * @param {(item: string) => number} interest @returns {Promise<Member>}
 */
async function exchange(wire, pair, ticket, member, interest) {
  const account = readTicket(ticket).pseudonym;
  const standing = await wire.call("answer", "/v1/answer", { json: { ticket } });
  /** @type {Columns} */
  const columns = await wire.call("columns", "/v1/columns", { cache: "no-cache" });
  const answer = (await opened(pair, account, member, standing, columns)) ?? member.answer;
  const pause = 1000 * Math.min(60, pair.terms.round_seconds / 10);
  const held = ["held", "unchecked"].includes(standing.profile);
  if (held && Math.abs(Date.now() - member.uploaded) < pause) return { ...member, answer };

  const { edition, items } = columns;
  const label = { key: member.key, edition, width: items.length, blocks: /** @type {1} */ (1) };
  const halves = await sealedHalves(pair, account, label, items.map(interest));
  const names = [pair.provider.name, pair.privacy_provider.name];
  const { refusals } = await wire.call("upload", "/v1/profiles", {
    json: { uploads: [{ ticket, label, halves: halves.map(toBase64) }] },
    parts: halves.map((half, k) => ({ node: names[k], size: half.length })),
  });
  if (refusals[0]) throw new Error(`the upload was refused: ${refusals[0]}`);
  return { ...member, answer, uploaded: Date.now() };
}

/**
 * Nothing, if there is no answer or it is for the account's last device.
 * @param {Pair} pair @param {import("../crypto.js").Bytes} account @param {Member} member
 * @param {{answer?: {round: number, edition: number, halves: string[]}, noise: number[]}} standing
 * @param {Columns} columns @returns {Promise<Answer | undefined>}
 */
async function opened(pair, account, member, { answer, noise }, columns) {
  if (!answer || answer.round === member.answer?.round) return;
  const { round, edition, halves } = answer;
  const id = await pairId(pair);
  const context = await statement("answer", id, account, uint64(round), uint64(edition));
  const keys = [fromBase64(member.secret), fromBase64(member.key)];
  const shares = await Promise.all(
    halves.map((half) => open(keys[0], keys[1], context, fromBase64(half))),
  ).catch(() => undefined);
  if (!shares) return;
  const [first, second] = shares.map((share) => new Int32Array(share.buffer));
  const middle = (MODULUS - 1) / 2;
  const total = (/** @type {number} */ k) => ((first[k] + second[k] + middle) % MODULUS) - middle;
  /** @type {Answer["votes"]} */
  const votes = [];
  for (let k = 0; k < (first.length - 1) / noise.length; k++) {
    const vote = total(k) / noise[0] - 1;
    if (vote > 0 && columns.since[k] <= edition) votes.push([columns.items[k], vote]);
  }
  return { round, neighbours: Math.max(total(first.length - 1), 0), votes };
}
