// The device at one vendor, of whatever kind, as in modes/tokens/client.py.

import { idOf } from "../profile.js";
import { entry } from "../ranking.js";
import { RequestError, Wire, privacyControl } from "../wire.js";
import { KEPT, SHOWN, keep, pack, remove, show, tokensOf } from "./wallet.js";

/**
 * @typedef {object} Options
 * @property {() => Promise<string>} [ticket] fetches one from the host
 * @property {import("./wallet.js").Showing} [showing]
 * @property {(request: import("../wire.js").Sent) => void} [report] is told of each request
 *
 * @typedef {{user_collections: string, ranking: string, group: string[]}} Terms
 * @typedef {{held: boolean, name: string, items: string[]}} Held
 * @typedef {import("../ranking.js").Entry} Entry
 * @typedef {import("./device.js").TokenDevice} TokenDevice
 */

const FRESH = 300_000; // ms. A busy vendor has a new edition far more often

const LONGEST_LIST = 1000;

export class Visit {
  #device;
  #wire;
  #options;
  #ticket = "";
  /** @type {boolean | undefined} whether the vendor holds a collection for this person */
  #held;
  /** @type {{until: number, collections: import("./collections.js").Collections} | undefined} */
  #ranker;

  /**
   * @param {TokenDevice} device @param {Wire} wire @param {Terms} terms
   * @param {Options} options
   */
  constructor(device, wire, terms, options) {
    this.#device = device;
    this.#wire = wire;
    this.#options = options;
    this.url = wire.site;
    this.terms = terms;
  }

  /** @param {TokenDevice} device @param {string} url @param {Options} options */
  static async open(device, url, options) {
    if (!["newest", "registered", "anonymous"].includes(options.showing ?? "newest")) {
      throw new Error('showing is "newest", "registered" or "anonymous"');
    }
    const wire = new Wire(url, options.report);
    return new Visit(device, wire, await wire.call("terms", "/v1/tokens/terms"), options);
  }

  /** The ids that this device has met here, oldest first. */
  get items() {
    return this.#device.wallet.got.flatMap(([, at, item]) => (at === this.url ? [item] : []));
  }

  /**
   * Do this when the person borrows, buys or likes an item. Says whether it was counted.
   * @param {string} id @returns {Promise<string>}
   */
  exchange(id) {
    const [device, { url }, item] = [this.#device, this, idOf(id)];
    const { ticket, showing = "newest" } = this.#options;
    return device.inTurn(async () => {
      if (this.items.includes(item)) return "repeat";
      // Global Privacy Control asks not to be counted, and then no token is shown either.
      const counts = ticket && !privacyControl();
      const form = { item, tokens: pack([], SHOWN), card: device.wallet.cards[url] ?? "" };
      const held = await this.#isHeld();
      if (counts && !held) {
        await device.change((w) => void (form.tokens = show(w, url, showing, this.#friends)));
      }
      const reply = await (counts || held
        ? this.#asPerson("exchange", form)
        : this.#call("exchange", { ...form, card: "" }));
      this.#held = reply.held;
      if (reply.held) return reply.outcome;
      await device.change((wallet) => {
        remove(wallet, url, reply.item);
        keep(wallet, [reply.token, url, reply.item]);
        if (reply.card) wallet.cards[url] = reply.card;
      });
      return reply.outcome;
    });
  }

  /** From this device. What was counted stays: nothing says whose it was. @param {string} id */
  remove(id) {
    return this.#device.change((wallet) => remove(wallet, this.url, idOf(id)));
  }

  /**
   * A vendor that ranks is shown the whole collection, but no ticket with it.
   * @param {import("../ranking.js").Query} query @returns {Promise<Entry[]>}
   */
  async recommend(query = {}) {
    const wallet = await this.#device.inTurn(async () => this.#device.wallet);
    const [tokens, known] = [tokensOf(wallet, this.#friends), [this.url, ...this.terms.group]];
    /** @type {[number, string][]} */
    const met = wallet.got.flatMap(([t, at, item]) => (known.includes(at) ? [[t, item]] : []));
    if (this.terms.ranking === "device") {
      return (await this.#collections()).recommend(tokens, met, query);
    }
    const { includeSeen = false, n = 10, offset = 0, ...filters } = query;
    const wish = { ...filters, n, offset, include_seen: includeSeen };
    if (await this.#isHeld()) return entries(await this.#asPerson("list", wish));
    // The vendor cannot tell what every token stands for, so what was seen is dropped here.
    const wider = !includeSeen && { n: Math.min(offset + n + KEPT, LONGEST_LIST), offset: 0 };
    const reply = await this.#call("list", { ...wish, ...wider, tokens: pack(tokens, KEPT) });
    const [own, start] = [new Set(met.map(([, item]) => item)), includeSeen ? 0 : offset];
    return entries(reply)
      .filter(({ item }) => includeSeen || !own.has(item))
      .map((each) => ({ ...each, because: each.because.filter(({ item }) => own.has(item)) }))
      .slice(start, start + n);
  }

  /** @param {string} id */
  async similar(id, n = 10) {
    const query = new URLSearchParams({ item: idOf(id), n: String(n) });
    return entries(await this.#wire.call("similar", `/v1/similar?${query}`));
  }

  /** All that the vendor holds for this person. */
  held() {
    return this.#holding("held", {});
  }

  /**
   * Have the vendor hold a collection. A name lets others who gave one find the person.
   * @param {{name?: string, items?: string[]}} choices
   */
  consent({ name = "", items = [] } = {}) {
    return this.#holding("held/consent", { consent: true, name, items: items.slice(-KEPT) });
  }

  erase() {
    return this.#holding("held/erase", {});
  }

  /**
   * The names of people who are like this person, or near an item.
   * @param {{item?: string, n?: number}} wish @returns {Promise<string[]>}
   */
  async people(wish = {}) {
    return (await this.#asPerson("people", wish)).names;
  }

  get #friends() {
    return this.terms.user_collections === "friends";
  }

  async #isHeld() {
    const holds = this.terms.user_collections === "vendor" && this.#options.ticket;
    return (this.#held ??= Boolean(holds && (await this.held()).held));
  }

  /** @param {string} route @param {object} form @returns {Promise<Held>} */
  async #holding(route, form) {
    const reply = await this.#asPerson(route, form);
    this.#held = reply.held;
    return reply;
  }

  /**
   * A ticket that is refused may just be old.
   * @param {string} route @param {object} form @returns {Promise<any>}
   */
  async #asPerson(route, form) {
    if (!this.#options.ticket) throw new Error("this needs a ticket; sign in first");
    const stale = Boolean(this.#ticket);
    this.#ticket ||= await this.#options.ticket();
    try {
      return await this.#call(route, { ...form, ticket: this.#ticket });
    } catch (error) {
      if (!(error instanceof RequestError && error.message.includes("ticket"))) throw error;
      this.#ticket = "";
      if (!stale) throw error;
      return this.#asPerson(route, form);
    }
  }

  /** @param {string} route @param {object} json */
  #call(route, json) {
    return this.#wire.call(route, `/v1/tokens/${route}`, { json });
  }

  /** The browser's cache spares the download while they have not changed. */
  async #collections() {
    if (!this.#ranker || performance.now() > this.#ranker.until) {
      const { Collections } = await import("./collections.js");
      const path = "/v1/tokens/collections";
      const parcel = await this.#wire.call("collections", path, { cache: "no-cache" });
      this.#ranker = { until: performance.now() + FRESH, collections: new Collections(parcel) };
    }
    return this.#ranker.collections;
  }
}

/** @param {{items: any[]}} listed @returns {Entry[]} */
const entries = ({ items }) =>
  items.map(({ item, title, link, score, source, because }) =>
    entry({ id: item, title, link }, score, {
      source,
      because: because.map((/** @type {string} */ id) => ({ item: id, title: id })),
    }),
  );
