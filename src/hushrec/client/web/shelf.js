// What a device can recommend: the bundle's items, then the neighbours of those that it has met.

/** @typedef {import("./bundle.js").Card} Card */
/** @typedef {(position: number, value: number) => void} Visit */

export class Shelf {
  /** @type {Map<string, number>} */
  #outside = new Map();
  /** @type {Map<number, {lean: number, near: [number, number][]}>} */
  #rows = new Map();
  /** What the person's neighbours chose, in the encrypted mode. @type {Map<number, number>} */
  votes = new Map();

  /** @param {import("./bundle.js").Bundle} bundle @param {import("./bundle.js").Met[]} met */
  constructor(bundle, met) {
    this.bundle = bundle;
    this.cards = [...bundle.cards];
    this.popularity = Array.from(bundle.popularity);
    const size = bundle.cards.length;
    for (const item of met) {
      const own = this.#place(item);
      if (own < 0) continue;
      for (const alias of item.card.aliases ?? []) this.#outside.set(alias, own);
      /** @type {[number, number][]} */
      const near = item.near.map((neighbour) => [this.#place(neighbour), neighbour.weight]);
      // Between two of its own items, the bundle has the newer weight.
      const first = own < size ? size : 0;
      this.#rows.set(own, { lean: item.lean, near: near.filter(([other]) => other >= first) });
    }
    this.pins = bundle.cards.filter((card) => card.pinned).map((card) => card.id);
    this.boosts = Float32Array.from(this.cards, (card) => card.boost ?? 1);
  }

  /** @param {string} id */
  position(id) {
    return this.bundle.positions.get(id) ?? this.#outside.get(id);
  }

  /** @param {string} id @returns {Card | undefined} */
  card(id) {
    return this.cards[this.position(id) ?? -1];
  }

  /**
   * The positions of the ids that are here, in order and once each.
   * @param {Iterable<string>} ids
   */
  find(ids) {
    return new Set([...ids].flatMap((id) => this.position(String(id)) ?? []));
  }

  /** Where aliases meet, the largest weight stands. @param {Iterable<[string, number]>} weights */
  findWeighted(weights) {
    /** @type {Map<number, number>} */
    const found = new Map();
    for (const [id, weight] of weights) {
      const position = this.position(id);
      if (position !== undefined) found.set(position, Math.max(weight, found.get(position) ?? 0));
    }
    return found;
  }

  /** @param {number} row */
  lean(row) {
    return this.bundle.lean[row] ?? this.#rows.get(row)?.lean ?? 0;
  }

  /** @param {"people" | "text"} source @param {number} row @param {Visit} visit */
  eachWeight(source, row, visit) {
    const { starts, columns, values } = this.bundle[source];
    if (row < starts.length - 1) {
      for (let k = starts[row]; k < starts[row + 1]; k++) visit(columns[k], values[k]);
    }
    if (source === "text")
      this.#rows.get(row)?.near.forEach(([other, value]) => visit(other, value));
  }

  /** Its position, or −1 if it is gone. @param {{card: Card, popularity: number}} item */
  #place({ card, popularity }) {
    const known = this.position(card.id);
    if (known !== undefined) return known;
    if (this.bundle.isGone(card.id)) return -1;
    this.#outside.set(card.id, this.cards.length);
    this.popularity.push(popularity);
    return this.cards.push(card) - 1;
  }
}
