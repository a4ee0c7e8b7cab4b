// Ranking on the device, from a vendor's item collections, as in modes/tokens/model.py.

import { positionsOf } from "../bundle.js";
import { fromBase64 } from "../crypto.js";
import { MOST_CAUSES, excluding, named, rank } from "../ranking.js";
import { Shelf } from "../shelf.js";

/** @typedef {import("../bundle.js").Card} Card */

export class Collections {
  /** @param {any} parcel what GET /v1/tokens/collections gives */
  constructor(parcel) {
    if (parcel?.file !== "collections 1") {
      throw new Error("the vendor's collections are damaged, or from a newer hushrec");
    }
    const bytes = (/** @type {string} */ name) => fromBase64(parcel[name]).buffer;
    /** @type {Card[]} */
    this.cards = parcel.items;
    this.popularity = new Float32Array(bytes("popularity"));
    this.rows = new Map(Array.from(new Uint32Array(bytes("tokens")), (token, k) => [token, k]));
    this.starts = new Int32Array(bytes("starts"));
    this.columns = new Uint16Array(bytes("columns"));
    this.weights = new Float32Array(bytes("weights"));
    this.positions = positionsOf(this.cards);
  }

  /**
   * @param {number[]} tokens @param {[number, string][]} met the item that each came from
   * @param {import("../ranking.js").Query} query
   * @returns {import("../ranking.js").Entry[]}
   */
  recommend(tokens, met, query) {
    const shelf = new TokenShelf(this, tokens);
    const seen = query.includeSeen ? [] : met.map(([, item]) => item);
    const history = tokens.map((token) => /** @type {[string, number]} */ ([`\0${token}`, 1]));
    const origins = new Map(met.map(([token, item]) => [token, shelf.card(item)]));
    return rank(shelf, history, excluding(query, seen), true).map((entry) => {
      if (entry.source === "pinned") return entry;
      const column = this.positions.get(entry.item) ?? -1;
      const pulls = tokens.map((token) => ({ token, pull: this.#weight(token, column) }));
      const causes = pulls.filter(({ pull }) => pull > 0).sort((a, b) => b.pull - a.pull);
      const because = causes
        .flatMap(({ token }) => origins.get(token) ?? [])
        .slice(0, MOST_CAUSES)
        .map(named);
      return { ...entry, source: causes.length ? "people" : "popular", because };
    });
  }

  /** @param {number} token @param {number} column */
  #weight(token, column) {
    const row = this.rows.get(token);
    if (row === undefined) return 0;
    const place = this.columns.subarray(this.starts[row], this.starts[row + 1]).indexOf(column);
    return place < 0 ? 0 : this.weights[this.starts[row] + place];
  }
}

/** The items, and after them a card for each token. Those have no score, so none is listed. */
class TokenShelf extends Shelf {
  /** @param {Collections} collections @param {number[]} tokens */
  constructor(collections, tokens) {
    const { cards, popularity, positions } = collections;
    super(/** @type {any} */ ({ cards, popularity, positions, lean: [] }), []);
    this.collections = collections;
    this.tokens = tokens;
    this.places = new Map(tokens.map((token, k) => [`\0${token}`, cards.length + k]));
    this.cards.push(...Array.from(this.places.keys(), (id) => ({ id })));
  }

  /** @param {string} id */
  position(id) {
    return this.places.get(id) ?? super.position(id);
  }

  /**
   * @param {"people" | "text"} source @param {number} place
   * @param {import("../shelf.js").Visit} visit
   */
  eachWeight(source, place, visit) {
    const { cards, rows, starts, columns, weights } = this.collections;
    const row = rows.get(this.tokens[place - cards.length]);
    if (source !== "people" || row === undefined) return;
    for (let k = starts[row]; k < starts[row + 1]; k++) visit(columns[k], weights[k]);
  }
}
