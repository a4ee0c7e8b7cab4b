/**
 * A guest or a member of a consent site: the twin of `hushrec.Visitor`.
 *
 * - It believes only what the pinned key signed.
 * - The token stays for the visit, unless the person says that the device is theirs.
 * - Under Global Privacy Control it grants no sharing, and withdraws any that was granted.
 */

import { randomBytes, toBase64, toHex } from "./crypto.js";
import { verifiedUses, verifyLogged } from "./member/log.js";
import { Pocket } from "./member/pocket.js";
import { verifyCoupon, verifyReceipt } from "./member/signed.js";
import { RefusedError, Wire, privacyControl } from "./wire.js";

/**
 * @typedef {import("./member/forms.js").Purpose} Purpose
 * @typedef {import("./member/forms.js").Consents} Consents
 * @typedef {import("./member/forms.js").Party} Party
 * @typedef {import("./member/forms.js").KeptList} KeptList
 * @typedef {import("./member/forms.js").Profile} Profile
 * @typedef {{item: string, link: string, title: string, because: string[]}} Entry
 * @typedef {{added: number, skipped: Record<string, number>}} Added
 */

/** @type {Purpose[]} */
const SHARING = ["pool", "collect", "loyalty", "neighbours"];
const LISTS_KEPT = 20;
const NO_MEMBER = "no member has this token";
const nonce = () => toHex(randomBytes(16));
const newToken = () =>
  toBase64(randomBytes(32)).replaceAll("+", "-").replaceAll("/", "_").slice(0, -1);

export class Visitor {
  #wire;
  #pins;
  #pocket;
  #newToken = newToken(); // chosen here, so that `join` can be repeated if its reply is lost

  /**
   * @param {{site?: string, pins: Party, account?: string}} options `pins` is the site's
   *   party.json. `account` is who is signed in: it keeps storage apart, and is not sent.
   */
  static async open({ site, pins, account = "" }) {
    const visitor = new Visitor(new Wire(site), pins, account);
    await visitor.#honourPrivacyControl();
    return visitor;
  }

  /** Use `open`. @param {Wire} wire @param {Party} pins @param {string} account */
  constructor(wire, pins, account) {
    if (!pins?.keys?.signing) throw new Error("give `pins` the site's party.json, parsed");
    this.#wire = wire;
    this.#pins = pins;
    this.#pocket = new Pocket(wire.site, account);
  }

  /** The member's only way in. */
  get token() {
    return this.#pocket.kept.token;
  }

  get isMember() {
    return Boolean(this.token);
  }

  get settings() {
    return { ...this.#pocket.kept.settings };
  }

  /** The latest lists' receipts, newest first. */
  get lists() {
    return [...this.#pocket.kept.lists];
  }

  /** @param {Partial<import("./member/pocket.js").Settings>} settings */
  set(settings) {
    this.#pocket.change((kept) => Object.assign(kept.settings, settings));
  }

  /** @param {Purpose} purpose */
  mayGrant(purpose) {
    return !(SHARING.includes(purpose) && privacyControl());
  }

  /**
   * The receipt covers the items and their links. Titles and reasons are not signed.
   * @param {string} company
   * @param {{category?: string, basket?: string[], n?: number}} query
   * @returns {Promise<KeptList & {items: Entry[]}>}
   */
  async recommend(company, { category = "", basket = [], n = 10 } = {}) {
    const { unprofiled } = this.settings;
    const wish = { company, category, basket: unprofiled ? [] : [...basket], n, nonce: nonce() };
    const path = this.isMember && !unprofiled ? "/me/lists" : "/lists";
    const served = await this.#call("POST", path, wish);
    const receipt = await verifyReceipt(this.#pins.keys.signing, served.receipt, wish);
    const list = { receipt, signed: served.receipt };
    this.#pocket.change((kept) => {
      kept.lists = [list, ...kept.lists].filter((one, age) => age < LISTS_KEPT || "ruling" in one);
    });
    const items = receipt.items.map((item, place) => ({
      item,
      link: receipt.links[place],
      title: String(served.titles[place] ?? ""),
      because: served.because[place] ?? [],
    }));
    return { ...list, items };
  }

  /** @param {KeptList} list */
  verifyLogged(list) {
    return verifyLogged(this.#pins, (path) => this.#text("GET", path), list);
  }

  /**
   * Dispute a list. Call it again to learn the ruling.
   * @param {KeptList} list
   * @param {string} reason
   * @returns {Promise<string>}
   */
  async claim({ signed }, reason) {
    const { ruling } = await this.#call("POST", "/claims", { receipt: signed, reason });
    this.#pocket.change(({ lists }) => {
      const disputed = lists.find((list) => list.signed.body === signed.body);
      if (disputed) disputed.ruling = ruling;
    });
    return ruling;
  }

  /**
   * A member names items as COMPANY/ID.
   * @param {string} ticket the company's invitation
   * @param {Consents} consents `personal`, `pool` and `collect` each need an answer
   * @param {{favourites?: string[], purchases?: object[]}} start
   * @returns {Promise<Added>}
   */
  async join(ticket, consents, start = {}) {
    const body = { ticket, consents: this.#allowed(consents), token: this.#newToken, ...start };
    const { token, ...added } = await this.#call("POST", "/join", body);
    this.#become(token);
    this.#newToken = newToken();
    return added;
  }

  /** On another device. @param {string} token */
  async signIn(token) {
    if (!/^[\w-]{20,200}$/.test(token))
      throw new Error("that is not a member's key; copy it again");
    await this.#text("GET", "/me", undefined, token);
    this.#become(token);
    await this.#honourPrivacyControl();
  }

  /** Another company's invitation. @param {string} ticket @returns {Promise<Added>} */
  accept(ticket) {
    return this.#call("POST", "/me/invitations", { ticket });
  }

  /** Every purpose that the site has, and whether it is given. @returns {Promise<Consents>} */
  async consents() {
    return (await this.#call("GET", "/me/consents")).consents;
  }

  /** @param {Consents} consents */
  async consent(consents) {
    await this.#call("PATCH", "/me/consents", { consents: this.#allowed(consents) });
  }

  /**
   * While paused, it sends nothing.
   * @param {string[]} items
   * @param {{kind?: string, value?: number}} what
   * @returns {Promise<Added>}
   */
  async add(items, { kind = "purchase", value } = {}) {
    if (this.settings.paused) return { added: 0, skipped: { paused: items.length } };
    return this.#call("POST", "/me/events", {
      events: items.map((item) => ({ item, kind, value })),
    });
  }

  /** Keeps an item out of the member's lists, even while paused. @param {string} item */
  async notInterested(item) {
    await this.#call("POST", "/me/events", { events: [{ item, kind: "dislike" }] });
  }

  /** @param {number[]} ids of events */
  async remove(ids) {
    await this.#call("POST", "/me/events/remove", { ids });
  }

  /**
   * All that the site keeps of the member, and so also the export.
   * @returns {Promise<Profile | null>} null for a guest, as one who was erased elsewhere now is
   */
  async profile() {
    if (!this.isMember) return null;
    return this.#call("GET", "/me").catch((error) => {
      if (this.isMember) throw error;
      return null;
    });
  }

  exportCsv() {
    return this.#text("GET", "/me/events.csv");
  }

  /**
   * @param {string} company
   * @returns {Promise<Record<string, {title: string, points: number}>>}
   */
  async offers(company) {
    return (await this.#call("GET", `/offers?company=${encodeURIComponent(company)}`)).offers;
  }

  /** If the reply is lost, the coupon is in the profile. @param {string} company @param {string} offer */
  async redeem(company, offer) {
    const signed = await this.#call("POST", "/me/coupons", { company, offer, request: nonce() });
    return verifyCoupon(this.#pins.keys.signing, signed);
  }

  /** @param {Profile} profile */
  coupons({ coupons }) {
    return Promise.all(coupons.map((signed) => verifyCoupon(this.#pins.keys.signing, signed)));
  }

  uses() {
    return verifiedUses(this.#pins, (path) => this.#text("GET", path));
  }

  /**
   * Post to one of the member's routes that another mode adds.
   * @param {string} path @param {object} [body]
   */
  ask(path, body) {
    return this.#call("POST", `/me${path}`, body);
  }

  async erase() {
    await this.#call("DELETE", "/me");
    this.forget();
  }

  /** Take the token off this device. The membership stays. */
  forget() {
    this.#pocket.forget();
  }

  /** For the host's sign-out. A token on the person's own device stays. */
  endVisit() {
    this.#pocket.endVisit();
  }

  /** @param {string} token */
  #become(token) {
    this.#pocket.change((kept) => (kept.token = token));
  }

  /** @param {Consents} consents */
  #allowed(consents) {
    if (SHARING.some((purpose) => consents[purpose] && !this.mayGrant(purpose))) {
      throw new Error("this browser sends Global Privacy Control, so only `personal` can be given");
    }
    return consents;
  }

  async #honourPrivacyControl() {
    const barred = SHARING.filter((purpose) => !this.mayGrant(purpose));
    const profile = barred.length ? await this.profile() : null;
    const given = barred.filter((purpose) => profile?.consents[purpose]);
    if (given.length) await this.consent(Object.fromEntries(given.map((name) => [name, false])));
  }

  /** @param {string} method @param {string} path @param {object} [body] */
  async #call(method, path, body) {
    return JSON.parse(await this.#text(method, path, body));
  }

  /**
   * Only the member's own routes get the token.
   * @param {string} method @param {string} path @param {object} [json] @param {string} token
   */
  async #text(method, path, json, token = path.startsWith("/me") ? this.token : "") {
    try {
      const { body } = await this.#wire.send("consent", `/v1${path}`, { method, json, token });
      return new TextDecoder().decode(body);
    } catch (error) {
      if (!(error instanceof RefusedError && error.message.startsWith(NO_MEMBER))) throw error;
      if (token === this.token) this.forget(); // erased from another device
      throw new RefusedError("no member has this key: it is mistyped, or they were erased", 403);
    }
  }
}
