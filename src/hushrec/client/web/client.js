// One person's device. docs/browser.md describes each method.
//
// Its rule: whether a request is made, its URL and its size never depend on the stored history.

import * as backup from "./backup.js";
import { Bundle } from "./bundle.js";
import { VerificationError, canVerify, digest, parseJson, toHex } from "./crypto.js";
import { readPins, verifyStamp } from "./pins.js";
import { emptyProfile, exported, idOf, merge, remember, visited } from "./profile.js";
import { entry, rank } from "./ranking.js";
import * as rounds from "./rounds.js";
import { Shelf } from "./shelf.js";
import { ProfileStore } from "./storage.js";
import { readTicket } from "./upload.js";
import { RequestError, Wire } from "./wire.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./ranking.js").Query} Query */
/** @typedef {import("./ranking.js").Entry} Entry */
/**
 * @typedef {object} Options
 * @property {string} [site]
 * @property {object | string} pins
 * @property {string} [account]
 * @property {(() => Promise<string> | string) | string} [ticket] a callback, or a URL to POST to
 * @property {(request: import("./wire.js").Sent) => void} [onRequest]
 */

const MOST_REQUESTS = 200;

/** @param {Options} options */
export const connect = (options) => Client.connect(options);

export class Client extends EventTarget {
  /** @type {import("./wire.js").Sent[]} */
  requests = [];
  supported = false;
  #wire;
  #ticket;
  #pins = /** @type {import("./pins.js").Pins} */ ({});
  #profile = emptyProfile();
  #serial = 0;
  /** @type {ProfileStore | undefined} */
  #store;
  /** @type {Bundle | undefined} */
  #bundle;
  /** @type {Partial<Record<"own" | "common", Shelf>>} */
  #shelves = {};

  /** @param {Options} options */
  constructor({ site = new URL("..", import.meta.url).href, ticket, onRequest }) {
    super();
    this.#ticket = ticket;
    this.#wire = new Wire(site.replace(/\/+$/, ""), (request) => {
      this.requests = [...this.requests, request].slice(-MOST_REQUESTS);
      onRequest?.(request);
      this.dispatchEvent(new CustomEvent("request", { detail: request }));
    });
  }

  /**
   * A site that is down does not stop this, so that a history can always be seen and erased.
   * @param {Options} options
   */
  static async connect(options) {
    const client = new Client(options);
    const { pins, account = "" } = options;
    const wire = client.#wire;
    const file =
      typeof pins === "string" ? parseJson((await wire.fetch("pins", pins, {})).body) : pins;
    client.#pins = readPins(file, wire.site);
    client.supported = await canVerify(client.#pins.site.keys.signing);
    if (client.supported) {
      const owner = toHex(await digest("account", wire.site, String(account)));
      client.#store = new ProfileStore(wire.site, owner);
      client.#profile = await client.#store.load();
      await client.sync().catch(unlessUnreachable);
      await client.#leaveIfOwed().catch(unlessUnreachable);
    }
    return client;
  }

  get privacyControl() {
    return Boolean(Reflect.get(navigator, "globalPrivacyControl"));
  }

  get consent() {
    const { consent } = this.#profile;
    return { ...consent, contribute: consent.contribute && !this.privacyControl };
  }

  get history() {
    return this.#profile.history.map((item) => ({ ...item, title: this.#title(item) }));
  }

  get dismissed() {
    return this.#profile.dismissed.map((item) => ({ ...item, title: this.#title(item) }));
  }

  get paused() {
    return this.#profile.paused;
  }

  get contributed() {
    return this.#profile.contributed;
  }

  get encrypted() {
    return Boolean(this.#pins.pair);
  }

  get answered() {
    const answer = this.#profile.member?.answer;
    return answer ? { round: answer.round, neighbours: answer.neighbours } : null;
  }

  get backupKey() {
    return this.#profile.backupKey;
  }

  get model() {
    const bundle = this.#bundle;
    return bundle
      ? { serial: this.#serial, items: bundle.cards.length, ...bundle.guarantee }
      : null;
  }

  /** @param {{keep?: boolean, mine?: boolean, contribute?: boolean}} answers */
  async answer(answers) {
    await this.#update((profile) => {
      const old = profile.consent;
      const keep = (answers.keep ?? old.keep) === true;
      const mine = keep && (answers.mine ?? old.mine) === true;
      const contribute =
        mine && !this.privacyControl && (answers.contribute ?? old.contribute) === true;
      profile.consent = { asked: true, keep, mine, contribute };
      if (!keep) Object.assign(profile, { history: [], dismissed: [], met: [] });
    });
    await this.#leaveIfOwed().catch(unlessUnreachable);
  }

  /** @param {string} item @param {{weight?: number}} options */
  async add(item, { weight } = {}) {
    const added = visited({ item: idOf(item), weight });
    await this.#record([added], true, (profile) => profile.history);
  }

  /**
   * @param {(string | {item: string, weight?: number})[]} items
   * @param {{meet?: boolean}} options
   */
  async setHistory(items, { meet = false } = {}) {
    if (!Array.isArray(items)) throw new Error('a history is a list of item ids, such as ["b12"]');
    await this.#record(items.map(visited), meet, () => []);
  }

  /** @param {string} item */
  remove(item) {
    return this.#update((profile) => {
      profile.history = this.#without(profile.history, item);
      remember(profile, []);
    });
  }

  /** @param {string} item */
  notInterested(item, on = true) {
    return this.#update((profile) => {
      const id = this.#fold(idOf(item));
      const title = this.#card(id)?.title ?? "";
      profile.dismissed = this.#without(profile.dismissed, id);
      if (on) keeping(profile).dismissed.unshift({ item: id, title });
    });
  }

  pause(on = true) {
    return this.#update((profile) => (profile.paused = Boolean(on)));
  }

  async sync() {
    if (!this.supported) return;
    const reply = await this.#wire.send("bundle", "/v1/bundle", { cache: "no-cache" });
    const newest = Math.max(this.#serial, this.#profile.serial);
    const serial = await verifyStamp(this.#pins, "bundle", reply, newest);
    if (serial <= this.#serial) return;
    [this.#bundle, this.#serial, this.#shelves] = [new Bundle(reply.body), serial, {}];
    if (serial === this.#profile.serial) this.#adopt(this.#profile);
    else await this.#update((profile) => (profile.serial = Math.max(serial, profile.serial)));
  }

  /** @param {Query} query */
  forYou(query = {}) {
    return this.#list(query, (bundle) =>
      rank(this.#shelf("own", bundle), this.#interest(), this.#lessDismissed(query), true),
    );
  }

  /** @param {string} item @param {Query} query */
  similar(item, query = {}) {
    return this.#list(query, async (bundle) => {
      const met = await this.#meet(idOf(item));
      if (!met) return [];
      const own = { ...this.#lessDismissed(query), pins: [...(query.pins ?? []), ...met.related] };
      return rank(new Shelf(bundle, [met]), [[met.card.id, 1]], own, false);
    });
  }

  /** @param {Query} query */
  popular(query = {}) {
    return this.#list(query, (bundle) => {
      const seen = new Map(this.#profile.history.map(({ item }) => [item, 0]));
      return rank(this.#shelf("common", bundle), seen, this.#lessDismissed(query), true);
    });
  }

  /** @param {Query} query */
  nonProfiled(query = {}) {
    return this.#list(query, (bundle) => rank(this.#shelf("common", bundle), [], query, true));
  }

  /** An empty history is contributed too, so that taking part says nothing about it. */
  async contribute() {
    await this.#reload();
    if (!this.#mayContribute()) return "not allowed";
    if (this.#pins.pair) return this.#exchange(this.#pins.pair);
    const open = await rounds.openRound(this.#wire, this.#pins);
    if (!open) return "no round";
    if (open <= this.contributed) return "already";
    const notice = await rounds.fetchNotice(this.#wire, this.#pins);
    const ticket = await this.#newTicket();
    if (notice.number !== open || readTicket(ticket).round !== open) {
      throw new Error("the ticket or the notice is not for the open round; try again");
    }
    const used = await rounds.isUsed(this.#wire, ticket);
    // Stored before it is used, so that no failure lets this device take a second ticket.
    await this.#update((profile) => {
      if (profile.ticket && profile.ticket !== ticket && readTicket(profile.ticket).round >= open) {
        throw new Error("this device has used another ticket in this round or a later one");
      }
      profile.ticket = ticket;
    });
    if (!this.#mayContribute()) return "not allowed";
    const items = notice.items.map((id) => this.#fold(id)); // the leading site's ids may be aliases
    const outcome = used
      ? "already"
      : await rounds.upload(this.#wire, this.#pins, { ...notice, items }, ticket, this.#interest());
    await this.#update((profile) => (profile.contributed = open));
    return outcome;
  }

  async withdraw() {
    await this.#update((profile) => (profile.consent.contribute = false));
    return this.#takeBack(this.#profile.ticket);
  }

  async export() {
    await this.#reload();
    return exported(this.#profile);
  }

  /** @param {string} text */
  import(text) {
    return this.#update((profile) => merge(keeping(profile), text));
  }

  async backUp() {
    await this.#reload();
    const key = keeping(this.#profile).backupKey || backup.newKey();
    await backup.save(this.#wire, key, this.#profile);
    await this.#update((profile) => (profile.backupKey = key));
    return key;
  }

  /** @param {string} typed */
  async restore(typed) {
    keeping(this.#profile);
    const key = backup.checkedKey(typed);
    const text = await backup.load(this.#wire, key);
    await this.#update((profile) => {
      merge(keeping(profile), text);
      profile.backupKey = key;
    });
  }

  /** The device is wiped first, whatever then becomes of the requests. */
  async erase() {
    await this.#reload();
    const { ticket, backupKey } = this.#profile;
    await this.#update((profile) => Object.assign(profile, emptyProfile()));
    this.requests = [];
    try {
      await Promise.all([
        this.#takeBack(ticket),
        backupKey && backup.remove(this.#wire, backupKey),
      ]);
    } catch (cause) {
      throw new Error("this device is wiped, but a backup or an upload may remain at the site", {
        cause,
      });
    }
  }

  async signOut() {
    await this.#store?.endVisit();
    [this.#store, this.requests] = [undefined, []];
    this.#adopt(emptyProfile());
  }

  /**
   * @param {import("./profile.js").Visited[]} items @param {boolean} meet
   * @param {(profile: Profile) => Profile["history"]} earlier what stays of the history
   */
  async #record(items, meet, earlier) {
    const recording = (/** @type {Profile} */ profile) => profile.consent.keep && !profile.paused;
    await this.#reload();
    if (!recording(this.#profile)) return;
    /** @type {(import("./bundle.js").Met | void)[]} */
    const met = [];
    for (const { item } of meet ? items : [])
      met.push(await this.#meet(item).catch(unlessUnreachable));
    const named = items.map((visit, k) => {
      const card = met[k]?.card ?? this.#card(visit.item);
      return { ...visit, item: card?.id ?? visit.item, title: card?.title ?? visit.title };
    });
    await this.#update((profile) => {
      if (!recording(profile)) return;
      profile.history = earlier(profile);
      remember(
        profile,
        named,
        met.flatMap((item) => item ?? []),
      );
    });
  }

  /** @param {string} item @returns {Promise<import("./bundle.js").Met | undefined>} */
  async #meet(item) {
    const newest = this.#serial;
    const reply = await this.#wire.send(
      "neighbours",
      `/v1/neighbours?${new URLSearchParams({ item })}`,
    );
    await verifyStamp(this.#pins, "neighbours", reply, newest);
    const file = parseJson(reply.body);
    if (file.asked !== item) throw new VerificationError("the site sent another item's neighbours");
    return file.item;
  }

  /** @param {Query} query @param {(bundle: Bundle) => Entry[] | Promise<Entry[]>} ranked */
  async #list({ n = 10, offset = 0, categories = [] }, ranked) {
    if (!this.#bundle) await this.sync();
    if (this.#bundle) return ranked(this.#bundle);
    const terms = [
      ["n", `${n}`],
      ["offset", `${offset}`],
      ...categories.map((c) => ["category", c]),
    ];
    /** @type {{items: {item: string, title: string, link: string}[]}} */
    const { items } = await this.#wire.call("popular", `/v1/popular?${new URLSearchParams(terms)}`);
    return items.map(({ item, title, link }) =>
      entry({ id: item, title, link }, 0, { source: "popular", because: [] }),
    );
  }

  /** @param {"own" | "common"} whose @param {Bundle} bundle */
  #shelf(whose, bundle) {
    if (whose === "common") return (this.#shelves.common ??= new Shelf(bundle, []));
    if (!this.#shelves.own) {
      const shelf = (this.#shelves.own = new Shelf(bundle, this.#profile.met));
      shelf.votes = shelf.findWeighted(this.#profile.member?.answer?.votes ?? []);
    }
    return this.#shelves.own;
  }

  /** @param {import("./pins.js").Pair} pair */
  async #exchange(pair) {
    const { exchange, newMember } = await import("./encrypted/member.js");
    const [ticket, fresh] = [this.#profile.ticket || (await this.#newTicket()), await newMember()];
    // The key is stored before anything is sealed to it, and the ticket so that it can withdraw.
    await this.#update((profile) => {
      if (profile.consent.contribute) Object.assign(profile, { ticket }).member ??= fresh;
    });
    const [before, interest] = [this.#profile.member, this.#interest()];
    if (!before) return "not allowed";
    const weight = (/** @type {string} */ id) => interest.get(this.#fold(id)) ?? 0;
    const member = await exchange(this.#wire, pair, ticket, before, weight);
    await this.#update((profile) => void (profile.member &&= member));
    if (this.#store && !this.#profile.member) await this.#takeBack(ticket); // withdrawn meanwhile
    return member.uploaded === before.uploaded ? "already" : "counted";
  }

  /** A profile lasts at the servers, so it is erased once it is no longer wanted there. */
  async #leaveIfOwed() {
    if (this.#profile.member && !this.consent.contribute) await this.#takeBack(this.#profile.ticket);
  }

  #interest() {
    /** @type {Map<string, number>} */
    const interest = new Map();
    for (const { item, weight } of this.#profile.history) {
      const id = this.#fold(item);
      interest.set(id, Math.max(weight, interest.get(id) ?? 0));
    }
    return interest;
  }

  /** @param {Query} query @returns {Query} */
  #lessDismissed(query) {
    const dismissed = this.#profile.dismissed.map(({ item }) => item);
    return { ...query, exclude: dismissed.concat(query.exclude ?? []) };
  }

  #mayContribute() {
    return this.consent.contribute && !this.paused && Boolean(this.#ticket);
  }

  async #newTicket() {
    if (typeof this.#ticket !== "string") return String(await this.#ticket?.());
    const { body } = await this.#wire.fetch("ticket", this.#ticket, { method: "POST" });
    return String(parseJson(body).ticket);
  }

  /**
   * The account's upload may be from another device, so a ticket is asked for.
   * @param {string} last
   */
  async #takeBack(last) {
    if (!last && !this.#ticket) return false;
    if (this.#pins.pair) {
      const tickets = [last || (await this.#newTicket())];
      await this.#wire.send("withdrawal", "/v1/withdrawals", { json: { tickets } });
      await this.#update((profile) => Object.assign(profile, { member: undefined, ticket: "" }));
      return true;
    }
    const open = await rounds.openRound(this.#wire, this.#pins);
    if (last && readTicket(last).round === open) return rounds.withdraw(this.#wire, last);
    return open && this.#ticket ? rounds.withdraw(this.#wire, await this.#newTicket()) : false;
  }

  /** @param {string} id */
  #card(id) {
    return this.#bundle && this.#shelf("own", this.#bundle).card(id);
  }

  /** @param {string} id */
  #fold(id) {
    return this.#card(id)?.id ?? id;
  }

  /** @template {{item: string}} T @param {T[]} entries @param {string} item */
  #without(entries, item) {
    const id = this.#fold(idOf(item));
    return entries.filter((other) => this.#fold(other.item) !== id);
  }

  /** @param {{item: string, title: string}} entry */
  #title({ item, title }) {
    return this.#card(item)?.title || title || item;
  }

  /** Another tab may have changed the profile, or the browser wiped it. */
  async #reload() {
    if (this.#store) [this.#profile, this.#shelves.own] = [await this.#store.load(), undefined];
  }

  /** @param {(profile: Profile) => void} change */
  async #update(change) {
    const store = this.#store;
    const profile = await store?.update(change);
    if (profile && this.#store) this.#adopt(profile);
    else await store?.endVisit(); // the person signed out meanwhile
  }

  /** @param {Profile} profile */
  #adopt(profile) {
    [this.#profile, this.#shelves.own] = [profile, undefined];
    this.dispatchEvent(new Event("change"));
  }
}

/** @param {Profile} profile */
function keeping(profile) {
  if (!profile.consent.keep) throw new Error("first allow a history to be kept in this browser");
  return profile;
}

/** @param {unknown} error */
function unlessUnreachable(error) {
  if (!(error instanceof RequestError)) throw error;
}
