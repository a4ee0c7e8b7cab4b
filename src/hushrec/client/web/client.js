// One person's device. docs/browser.md describes each method.
//
// Its rule: whether a request is made, its URL and its size never depend on the stored history.

import { Account } from "./account.js";
import * as backup from "./backup.js";
import * as shares from "./contributing.js";
import { canVerify, parseJson } from "./crypto.js";
import { Lists } from "./lists.js";
import { readPins } from "./pins.js";
import { emptyProfile, exported, idOf, merge, remember, visited } from "./profile.js";
import { RequestError, Wire, privacyControl } from "./wire.js";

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
  #account = new Account(() => this.dispatchEvent(new Event("change")));
  // `connect` sets these three.
  #pins = /** @type {import("./pins.js").Pins} */ ({});
  #lists = /** @type {Lists} */ ({});
  /** @type {typeof shares | typeof import("./encrypted/member.js")} */
  #mode = shares;

  /** Use `connect`. @param {Options} options */
  constructor({ site, ticket, onRequest }) {
    super();
    this.#ticket = ticket;
    this.#wire = new Wire(site, (request) => {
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
    client.#lists = new Lists(wire, client.#pins, client.#account);
    if (client.encrypted) client.#mode = await import("./encrypted/member.js");
    client.supported = await canVerify(client.#pins.site.keys.signing);
    if (client.supported) {
      await client.#account.open(wire.site, account);
      await client.sync().catch(unlessUnreachable);
      await client.#leaveIfOwed();
    }
    return client;
  }

  get privacyControl() {
    return privacyControl();
  }

  get consent() {
    return this.#account.consent;
  }

  get history() {
    return this.#profile.history.map((entry) => this.#titled(entry));
  }

  get dismissed() {
    return this.#profile.dismissed.map((entry) => this.#titled(entry));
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
    return this.#lists.model;
  }

  /** @param {{keep?: boolean, mine?: boolean, contribute?: boolean}} answers */
  async answer(answers) {
    await this.#account.update((profile) => {
      const old = profile.consent;
      const keep = (answers.keep ?? old.keep) === true;
      const mine = keep && (answers.mine ?? old.mine) === true;
      const contribute =
        mine && !this.privacyControl && (answers.contribute ?? old.contribute) === true;
      profile.consent = { asked: true, keep, mine, contribute };
      if (!keep) Object.assign(profile, { history: [], dismissed: [], met: [] });
    });
    await this.#leaveIfOwed();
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
    return this.#account.update((profile) => {
      profile.history = this.#without(profile.history, item);
      remember(profile, []);
    });
  }

  /** @param {string} item */
  notInterested(item, on = true) {
    return this.#account.update((profile) => {
      const id = this.#lists.fold(idOf(item));
      const title = this.#lists.card(id)?.title ?? "";
      profile.dismissed = this.#without(profile.dismissed, id);
      if (on) keeping(profile).dismissed.unshift({ item: id, title });
    });
  }

  pause(on = true) {
    return this.#account.update((profile) => (profile.paused = Boolean(on)));
  }

  async sync() {
    if (this.supported) await this.#lists.sync();
  }

  /** @param {Query} query */
  forYou(query = {}) {
    return this.#list(query, (lists) => lists.forYou(query));
  }

  /** @param {string} item @param {Query} query */
  similar(item, query = {}) {
    return this.#list(query, (lists) => lists.similar(idOf(item), query));
  }

  /** @param {Query} query */
  popular(query = {}) {
    return this.#list(query, (lists) => lists.popular(query));
  }

  /** @param {Query} query */
  nonProfiled(query = {}) {
    return this.#list(query, (lists) => lists.nonProfiled(query));
  }

  async contribute() {
    await this.#account.reload();
    return this.#device.mayContribute() ? this.#mode.contribute(this.#device) : "not allowed";
  }

  async withdraw() {
    await this.#account.update((profile) => (profile.consent.contribute = false));
    return this.#takeBack(this.#profile.ticket);
  }

  async export() {
    await this.#account.reload();
    return exported(this.#profile);
  }

  /** @param {string} text */
  import(text) {
    return this.#account.update((profile) => merge(keeping(profile), text));
  }

  async backUp() {
    await this.#account.reload();
    const key = keeping(this.#profile).backupKey || backup.newKey();
    await backup.save(this.#wire, key, this.#profile);
    await this.#account.update((profile) => (profile.backupKey = key));
    return key;
  }

  /** @param {string} typed */
  async restore(typed) {
    keeping(this.#profile);
    const key = backup.checkedKey(typed);
    const text = await backup.load(this.#wire, key);
    await this.#account.update((profile) => {
      merge(keeping(profile), text);
      if (profile.backupKey !== key) (profile.formerKeys ??= []).push(profile.backupKey);
      profile.backupKey = key;
    });
  }

  /** The device is wiped first, whatever then becomes of the requests. */
  async erase() {
    await this.#account.reload();
    const { ticket, backupKey, formerKeys = [] } = this.#profile;
    await this.#account.update((profile) => Object.assign(profile, emptyProfile()));
    this.requests = [];
    try {
      await Promise.all([
        this.#takeBack(ticket),
        ...[backupKey, ...formerKeys].map((key) => key && backup.remove(this.#wire, key)),
      ]);
    } catch (cause) {
      throw new Error("this device is wiped, but a backup or an upload may remain at the site", {
        cause,
      });
    }
  }

  async signOut() {
    this.requests = [];
    await this.#account.signOut();
  }

  /**
   * @param {import("./profile.js").Visited[]} items @param {boolean} meet
   * @param {(profile: Profile) => Profile["history"]} earlier what stays of the history
   */
  async #record(items, meet, earlier) {
    const recording = (/** @type {Profile} */ profile) => profile.consent.keep && !profile.paused;
    await this.#account.reload();
    if (!recording(this.#profile)) return;
    /** @type {(import("./bundle.js").Met | void)[]} */
    const met = [];
    for (const { item } of meet ? items : [])
      met.push(await this.#lists.meet(item).catch(unlessUnreachable));
    const named = items.map((visit, k) => {
      const card = met[k]?.card ?? this.#lists.card(visit.item);
      return { ...visit, item: card?.id ?? visit.item, title: card?.title ?? visit.title };
    });
    const neighbours = met.flatMap((item) => item ?? []);
    await this.#account.update((profile) => {
      if (!recording(profile)) return;
      profile.history = earlier(profile);
      remember(profile, named, neighbours);
    });
  }

  /** @param {Query} query @param {(lists: Lists) => Entry[] | Promise<Entry[]>} ranked */
  async #list(query, ranked) {
    if (!this.model) await this.sync();
    return this.model ? ranked(this.#lists) : this.#lists.popularAtSite(query);
  }

  /** An encrypted profile lasts at the servers, so it is erased once it is not wanted there. */
  async #leaveIfOwed() {
    const { member, ticket } = this.#profile;
    if (member && !this.consent.contribute) await this.#takeBack(ticket).catch(unlessUnreachable);
  }

  /** @param {string} last the last ticket that was used */
  async #takeBack(last) {
    return Boolean(last || this.#ticket) && this.#mode.takeBack(this.#device, last);
  }

  /** @returns {import("./contributing.js").Device} */
  get #device() {
    return {
      wire: this.#wire,
      pins: this.#pins,
      account: this.#account,
      lists: this.#lists,
      newTicket: () => this.#newTicket(),
      mayContribute: () => this.consent.contribute && !this.paused && Boolean(this.#ticket),
    };
  }

  async #newTicket() {
    if (!this.#ticket) return "";
    if (typeof this.#ticket !== "string") return String(await this.#ticket());
    const { body } = await this.#wire.fetch("ticket", this.#ticket, { method: "POST" });
    return String(parseJson(body).ticket);
  }

  /** @template {{item: string}} T @param {T[]} entries @param {string} item */
  #without(entries, item) {
    const id = this.#lists.fold(idOf(item));
    return entries.filter((other) => this.#lists.fold(other.item) !== id);
  }

  /** @template {{item: string, title: string}} T @param {T} entry */
  #titled(entry) {
    return { ...entry, title: this.#lists.card(entry.item)?.title || entry.title || entry.item };
  }

  get #profile() {
    return this.#account.profile;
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
