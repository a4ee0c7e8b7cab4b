/**
 * A browser in the cohorts mode: the twin of `hushrec.CohortDevice`.
 *
 * - It believes only what the pinned key signed, and stores nothing.
 * - The request for the tree is the same for everyone, and carries no key.
 * - Neighbours and ratings go through a `Visitor` who is a member.
 */

import { readPins, verifyStamp } from "../pins.js";
import { excluding } from "../ranking.js";
import { Wire } from "../wire.js";
import { readModel } from "./file.js";
import { Listing } from "./listing.js";
import { choose } from "./neighbours.js";
import { Tree } from "./tree.js";

/** @typedef {import("../ranking.js").Query} Query */

const ROUNDS = 3;
const FRESH_FOR = 300_000; // milliseconds: a withdrawal reaches a device's next list within this

/** @param {number} since */
const isFresh = (since) => Date.now() >= since && Date.now() - since < FRESH_FOR;

export class CohortDevice {
  #wire;
  #pins;
  #visitor;
  /**
   * @type {{listing: Listing, tree: Tree, stamp: string, serial: number, at: number} | undefined}
   */
  #held;
  /**
   * @type {{listing: Listing, mix: import("./listing.js").Mix, own: [string, number][],
   *   declined: string[], token: string, at: number} | undefined}
   */
  #met;

  /**
   * Items are named COMPANY/ID.
   * @param {{site?: string, pins: object, visitor?: import("../visitor.js").Visitor}} options
   *   `pins` is the site's party.json.
   */
  constructor({ site, pins, visitor }) {
    this.#wire = new Wire(site);
    this.#pins = readPins(pins, this.#wire.site);
    this.#visitor = visitor;
  }

  /** Fetch the tree if it has changed. */
  async sync() {
    await this.#fetched();
  }

  /**
   * Walk the tree, here. The history is not sent.
   * @param {string[] | Record<string, number>} history ids, or each id's strength of interest
   * @param {Query} query
   */
  async recommend(history = [], query = {}) {
    const weighted = checked(history);
    const { listing, tree } = await this.#fresh();
    return listing.list(weighted, (interest) => tree.mix(interest), query);
  }

  /** Look for nearer neighbours. The site keeps them for the next time, on any device. */
  async meet(rounds = ROUNDS) {
    for (let round = 0; round < rounds; round++) await this.#round();
  }

  /**
   * A list for the member's history as of the last round, which is renewed when stale.
   * @param {Query} query
   */
  async fromNeighbours(query = {}) {
    const met = this.#met;
    const usable = met && isFresh(met.at) && met.token === this.#visitor?.token;
    const { listing, mix, own, declined } = usable ? met : await this.#round();
    return listing.list(own, () => mix, excluding(query, declined));
  }

  /**
   * How the member would rate each item. The site works these out.
   * @param {string[]} items @returns {Promise<(number | null)[]>}
   */
  ratings(items) {
    return this.#member().ask("/cohorts/ratings", { items });
  }

  async #round() {
    this.#met = undefined;
    const [member, { listing }] = [this.#member(), await this.#fresh()];
    /** @type {import("./neighbours.js").Offer} */
    const offer = await member.ask("/cohorts/offer");
    const { nearest, mix } = choose(listing, offer);
    await member.ask("/cohorts/choice", { message: "choice 1", ticket: offer.ticket, nearest });
    const [own, { declined }] = [Object.entries(offer.own), offer];
    return (this.#met = { listing, mix, own, declined, token: member.token, at: Date.now() });
  }

  async #fresh() {
    return this.#held && isFresh(this.#held.at) ? this.#held : this.#fetched();
  }

  async #fetched() {
    const reply = await this.#wire.send("the cohorts", "/v1/model", { cache: "no-cache" });
    const held = this.#held;
    if (held && held.stamp === reply.stamp) return Object.assign(held, { at: Date.now() });
    const serial = await verifyStamp(this.#pins, "model", reply, held?.serial ?? 0);
    const contents = readModel(reply.body);
    const listing = new Listing(contents);
    const tree = new Tree(contents.cohorts, contents.cards.length);
    return (this.#held = { listing, tree, stamp: reply.stamp, serial, at: Date.now() });
  }

  #member() {
    if (this.#visitor?.isMember) return this.#visitor;
    throw new Error("this is for members: give the device a `visitor` who has joined");
  }
}

/** @param {string[] | Record<string, number>} history @returns {[string, number][]} */
function checked(history) {
  if (Array.isArray(history)) return history.map((id) => [String(id), 1]);
  const entries = history?.constructor === Object ? Object.entries(history) : undefined;
  if (entries?.every(([, weight]) => weight >= 0 && weight < Infinity)) return entries;
  throw new Error(
    'a history is a list of ids, such as ["acme/p1"], or each id with a weight from 0',
  );
}
