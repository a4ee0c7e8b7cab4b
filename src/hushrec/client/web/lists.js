// The site's bundle, and the lists that this device ranks from it.

import { Bundle } from "./bundle.js";
import { VerificationError, parseJson } from "./crypto.js";
import { verifyStamp } from "./pins.js";
import { emptyProfile } from "./profile.js";
import { entry, excluding, rank } from "./ranking.js";
import { Shelf } from "./shelf.js";

/** @typedef {import("./ranking.js").Query} Query */

const NOBODY = emptyProfile();

export class Lists {
  #wire;
  #pins;
  #account;
  #serial = 0;
  /** Read only once there is a `model`. */
  #bundle = /** @type {Bundle} */ ({});
  /** Built once for each state of a profile. @type {WeakMap<object, Shelf>} */
  #shelves = new WeakMap();

  /**
   * @param {import("./wire.js").Wire} wire @param {import("./pins.js").Pins} pins
   * @param {import("./account.js").Account} account
   */
  constructor(wire, pins, account) {
    this.#wire = wire;
    this.#pins = pins;
    this.#account = account;
  }

  get model() {
    const [serial, { cards, guarantee }] = [this.#serial, this.#bundle];
    return serial ? { serial, items: cards.length, ...guarantee } : null;
  }

  async sync() {
    const account = this.#account;
    const reply = await this.#wire.send("bundle", "/v1/bundle", { cache: "no-cache" });
    const newest = Math.max(this.#serial, account.profile.serial);
    const serial = await verifyStamp(this.#pins, "bundle", reply, newest);
    if (serial <= this.#serial) return;
    [this.#bundle, this.#serial, this.#shelves] = [new Bundle(reply.body), serial, new WeakMap()];
    if (serial === account.profile.serial) account.changed();
    else await account.update((profile) => (profile.serial = Math.max(serial, profile.serial)));
  }

  /** @param {Query} query */
  forYou(query) {
    const shelf = this.#shelf(this.#account.profile);
    return rank(shelf, this.interest(), this.#lessDismissed(query), true);
  }

  /** @param {string} item @param {Query} query */
  async similar(item, query) {
    const met = await this.meet(item);
    if (!met) return [];
    const own = { ...this.#lessDismissed(query), pins: [...(query.pins ?? []), ...met.related] };
    return rank(new Shelf(this.#bundle, [met]), [[met.card.id, 1]], own, false);
  }

  /** @param {Query} query */
  popular(query) {
    const seen = new Map(this.#account.profile.history.map(({ item }) => [item, 0]));
    return rank(this.#shelf(NOBODY), seen, this.#lessDismissed(query), true);
  }

  /** @param {Query} query */
  nonProfiled(query) {
    return rank(this.#shelf(NOBODY), [], query, true);
  }

  /** For a browser that cannot verify a bundle. @param {Query} query */
  async popularAtSite({ n = 10, offset = 0, categories = [] }) {
    const terms = new URLSearchParams({ n: `${n}`, offset: `${offset}` });
    for (const category of categories) terms.append("category", category);
    /** @type {{items: {item: string, title: string, link: string}[]}} */
    const { items } = await this.#wire.call("popular", `/v1/popular?${terms}`);
    return items.map(({ item, title, link }) =>
      entry({ id: item, title, link }, 0, { source: "popular", because: [] }),
    );
  }

  /** @param {string} item @returns {Promise<import("./bundle.js").Met | undefined>} */
  async meet(item) {
    const [path, newest] = [`/v1/neighbours?${new URLSearchParams({ item })}`, this.#serial];
    const reply = await this.#wire.send("neighbours", path);
    await verifyStamp(this.#pins, "neighbours", reply, newest);
    const file = parseJson(reply.body);
    if (file.asked !== item) throw new VerificationError("the site sent another item's neighbours");
    return file.item;
  }

  /** @param {string} id */
  card(id) {
    return this.#serial ? this.#shelf(this.#account.profile).card(id) : undefined;
  }

  /** From an alias to its item's own id. @param {string} id */
  fold(id) {
    return this.card(id)?.id ?? id;
  }

  interest() {
    /** @type {Map<string, number>} */
    const interest = new Map();
    for (const { item, weight } of this.#account.profile.history) {
      const id = this.fold(item);
      interest.set(id, Math.max(weight, interest.get(id) ?? 0));
    }
    return interest;
  }

  /** @param {import("./profile.js").Profile} profile */
  #shelf(profile) {
    let shelf = this.#shelves.get(profile);
    if (!shelf) {
      this.#shelves.set(profile, (shelf = new Shelf(this.#bundle, profile.met)));
      shelf.votes = shelf.findWeighted(profile.member?.answer?.votes ?? []);
    }
    return shelf;
  }

  /** @param {Query} query */
  #lessDismissed(query) {
    return excluding(query, this.#account.profile.dismissed.map(({ item }) => item));
  }
}
