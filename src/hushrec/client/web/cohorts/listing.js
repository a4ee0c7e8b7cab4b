// From a mix of cohorts or neighbours to a list, as in hushrec.modes.cohorts.models.

import { positionsOf } from "../bundle.js";
import { MOST_CAUSES, named, rank } from "../ranking.js";
import { Shelf } from "../shelf.js";
import { eachInRow } from "./file.js";

/**
 * @typedef {import("../ranking.js").Interest} Interest
 * @typedef {object} Mix The items' votes are the sum of the rows, each times its weight.
 * @property {import("./file.js").Matrix} rows
 * @property {(history: Iterable<[number, number]>) => Float64Array} weigh linear in the history
 */

/** A shelf whose weights from people are a list's votes, so that `rank` filters and orders them. */
export class Listing extends Shelf {
  #topShare;
  #votes = new Float64Array(0);
  /** The one history item that carries all the votes, and its weight. */
  #carrier = [-1, 1];

  /** @param {import("./file.js").Contents} contents */
  constructor({ cards, popularity, text }) {
    const positions = positionsOf(cards);
    super(/** @type {any} */ ({ cards, popularity, text, positions, lean: [] }), []);
    const total = popularity.reduce((a, b) => a + b, 0);
    this.#topShare = popularity.reduce((a, b) => Math.max(a, b), 0) / Math.max(total, 1e-9);
  }

  /**
   * @param {[string, number][]} history @param {(interest: Interest) => Mix} mixFor
   * @param {import("../ranking.js").Query} query
   */
  list(history, mixFor, query) {
    const interest = this.findWeighted(history);
    const mix = mixFor(interest);
    this.#count(mix, interest);
    const entries = rank(this, history, query, false);
    const voted = entries.filter(({ source }) => source === "people");
    const chosen = voted.map(({ item }) => this.position(item) ?? -1);
    causes(mix, interest, chosen).forEach((found, place) => {
      voted[place].because = found.map((k) => named(this.cards[k]));
    });
    return entries;
  }

  /** @override @type {Shelf["eachWeight"]} */
  eachWeight(source, row, visit) {
    const [carrier, weight] = this.#carrier;
    if (source === "text") super.eachWeight(source, row, visit);
    else if (row === carrier) this.#votes.forEach((vote, k) => vote > 0 && visit(k, vote / weight));
  }

  /** @param {Mix} mix @param {Interest} interest */
  #count({ rows, weigh }, interest) {
    const votes = new Float64Array(this.cards.length);
    weigh(interest).forEach((weight, row) =>
      eachInRow(rows, row, (k, n) => (votes[k] += weight * n)),
    );
    const whole = [...interest.values()].reduce((a, b) => a + b, 0);
    const scale = (whole * this.#topShare) / votes.reduce((a, b) => Math.max(a, b), 1e-30);
    this.#votes = votes.map((vote) => vote * scale);
    this.#carrier = [...interest].find(([, weight]) => weight > 0) ?? [-1, 1];
  }
}

/**
 * For each chosen item, the history items that added most to its vote.
 * @param {Mix} mix @param {Interest} interest @param {number[]} chosen
 */
function causes({ rows, weigh }, interest, chosen) {
  const height = rows.starts.length - 1;
  const columns = new Map(chosen.map((k) => [k, new Float64Array(height)]));
  for (let row = 0; row < height; row++) {
    eachInRow(rows, row, (k, value) => columns.get(k)?.fill(value, row, row + 1));
  }
  const shares = [...interest].map((own) => ({ item: own[0], weights: weigh([own]) }));
  return [...columns.values()].map((column) =>
    shares
      .map(({ item, weights }) => [item, weights.reduce((sum, w, row) => sum + w * column[row], 0)])
      .filter(([, pull]) => pull > 0)
      .sort((a, b) => b[1] - a[1])
      .slice(0, MOST_CAUSES)
      .map(([item]) => item),
  );
}
