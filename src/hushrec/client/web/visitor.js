/**
 * A guest or a member of a consent site: the twin of `hushrec.Visitor`.
 *
 * - It believes only what the pinned key signed.
 * - The token stays for the visit, unless the person says that the device is theirs.
 * - Under Global Privacy Control it grants no sharing, and withdraws any that was granted.
 */

import { VerificationError, digest, randomBytes, sha256, toBase64, toHex, utf8 } from "./crypto.js";
import { decoded, verifyCheckpoint, verifyIncluded } from "./member/ledger.js";
import { Pocket } from "./member/pocket.js";
import { verifyCoupon, verifyReceipt } from "./member/signed.js";

/**
 * @typedef {import("./member/signed.js").Signed} Signed
 * @typedef {import("./member/signed.js").Receipt} Receipt
 * @typedef {import("./member/signed.js").Coupon & {signed: Signed}} HeldCoupon
 * @typedef {"personal" | "pool" | "collect" | "loyalty" | "neighbours"} Purpose
 * @typedef {Partial<Record<Purpose, boolean>>} Consents
 * @typedef {{name: string, keys: {signing: string}}} Party
 * @typedef {{receipt: Receipt, signed: Signed, ruling?: string}} KeptList
 * @typedef {{item: string, link: string, title: string, because: string[]}} Entry
 * @typedef {{position: number, who: string, why: string, cluster?: string}} Use
 * @typedef {{id: number, item: string, kind: string, time: number, source: string}} KeptEvent
 * @typedef {{added: number, skipped: Record<string, number>}} Added
 *
 * @typedef {object} Profile
 * @property {Consents} consents
 * @property {KeptEvent[]} events
 * @property {number} points
 * @property {Signed[]} coupons
 */

/** @type {Purpose[]} */
const SHARING = ["pool", "collect", "loyalty", "neighbours"];
const LISTS_KEPT = 20;
const nonce = () => toHex(randomBytes(16));
const newToken = () =>
  toBase64(randomBytes(32)).replaceAll("+", "-").replaceAll("/", "_").slice(0, -1);

/** The site answered, and said no. */
export class RefusedError extends Error {
  name = "RefusedError";
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Visitor {
  #site;
  #key;
  #log;
  #pocket;
  #newToken = newToken(); // chosen here, so that `join` can be repeated if its reply is lost

  /**
   * @param {{site?: string, pins: Party, account?: string}} options `pins` is the site's
   *   party.json. `account` is who is signed in to the host: it keeps storage apart, and is not sent.
   */
  static async open({ site = new URL("..", import.meta.url).href, pins, account = "" }) {
    const visitor = new Visitor(site.replace(/\/$/, ""), pins, account);
    await visitor.#honourPrivacyControl();
    return visitor;
  }

  /** Use `open`. @param {string} site @param {Party} pins @param {string} account */
  constructor(site, pins, account) {
    if (!pins?.keys?.signing) throw new Error("give `pins` the site's party.json, parsed");
    this.#site = site;
    this.#key = pins.keys.signing;
    this.#log = `hushrec/${pins.name}`;
    this.#pocket = new Pocket(site, account);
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
    Object.assign(this.#pocket.kept.settings, settings);
    this.#pocket.save();
  }

  /** @param {Purpose} purpose */
  mayGrant(purpose) {
    return !(SHARING.includes(purpose) && Reflect.get(navigator, "globalPrivacyControl"));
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
    const receipt = await verifyReceipt(this.#key, served.receipt, wish);
    const { kept } = this.#pocket;
    const lists = [{ receipt, signed: served.receipt }, ...kept.lists];
    kept.lists = lists.filter((list, age) => age < LISTS_KEPT || "ruling" in list);
    this.#pocket.save();
    const items = receipt.items.map((item, place) => ({
      item,
      link: receipt.links[place],
      title: String(served.titles[place] ?? ""),
      because: served.because[place] ?? [],
    }));
    return { ...lists[0], items };
  }

  /** Returns the checkpoint under which the list's entry is in the ledger. @param {KeptList} list */
  async verifyLogged({ receipt: { position }, signed }) {
    const checkpoint = await this.#checkpoint(await this.#text("GET", "/ledger/checkpoint"));
    const [entry = ""] = await this.#call("GET", `/ledger/entries?start=${position}&count=1`);
    const proof = await this.#call(
      "GET",
      `/ledger/inclusion?index=${position}&size=${checkpoint.size}`,
    );
    const fields = await verifyIncluded(entry, position, proof, checkpoint);
    if (fields.receipt !== toHex(await sha256(utf8(signed.body)))) {
      throw new VerificationError("the ledger's entry is for another list");
    }
    return checkpoint;
  }

  /**
   * Dispute a list. Call it again to learn the ruling.
   * @param {KeptList} list
   * @param {string} reason
   * @returns {Promise<string>}
   */
  async claim({ signed }, reason) {
    const { ruling } = await this.#call("POST", "/claims", { receipt: signed, reason });
    const kept = this.#pocket.kept.lists.find((list) => list.signed.body === signed.body);
    if (kept) kept.ruling = ruling;
    this.#pocket.save();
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
    return verifyCoupon(this.#key, signed);
  }

  /** @param {Profile} profile */
  coupons({ coupons }) {
    return Promise.all(coupons.map((signed) => verifyCoupon(this.#key, signed)));
  }

  /** Each use of the member's data, once its proof holds. @returns {AsyncGenerator<Use>} */
  async *uses() {
    for (let start = 0, end = Infinity; start < end;) {
      const page = await this.#call("GET", `/me/uses?start=${start}`);
      const checkpoint = await this.#checkpoint(page.checkpoint);
      end = Math.min(end, checkpoint.size); // reading the log adds to it
      for (const { entry, position, proof, who, salt } of page.uses) {
        const { commitment, ...fields } = await verifyIncluded(entry, position, proof, checkpoint);
        const opened = await digest("hushrec use 1", decoded(salt), decoded(page.member), who);
        if (fields.what !== "access" && commitment !== toHex(opened)) {
          throw new VerificationError("an entry is not about this member");
        }
        yield /** @type {Use} */ ({ position, who, ...fields });
      }
      start = page.uses.length ? Math.max(start, page.uses.at(-1).position) + 1 : end;
    }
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
    this.#pocket.kept.token = token;
    this.#pocket.save();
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

  /** @param {string} note */
  #checkpoint(note) {
    return verifyCheckpoint(note, this.#log, this.#key);
  }

  /** @param {string} method @param {string} path @param {object} [body] */
  async #call(method, path, body) {
    return JSON.parse(await this.#text(method, path, body));
  }

  /**
   * Only the member's own routes get the token, and no route gets a cookie.
   * @param {string} method @param {string} path @param {object} [body] @param {string} token
   */
  async #text(method, path, body, token = path.startsWith("/me") ? this.token : "") {
    const reply = await fetch(`${this.#site}/v1${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      credentials: "omit",
      redirect: "error",
      referrerPolicy: "no-referrer",
    }).catch(() => {
      throw new Error(`${this.#site} cannot be reached; try again`);
    });
    if (reply.ok) return reply.text();
    const { error = `the site answered ${reply.status}` } = await reply.json().catch(() => ({}));
    if (reply.status === 403 && error.startsWith("no member has this token")) {
      if (token === this.token) this.forget(); // erased from another device
      throw new RefusedError("no member has this key: it is mistyped, or they were erased", 403);
    }
    throw new RefusedError(error, reply.status);
  }
}
