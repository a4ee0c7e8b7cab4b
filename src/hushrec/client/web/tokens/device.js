// A person's device in the tokens mode: one collection, for use at any number of vendors.

import { digest, toHex } from "../crypto.js";
import { emptyProfile } from "../profile.js";
import { ProfileStore } from "../storage.js";
import { Visit } from "./visit.js";
import { accept, emptyWallet, keep, offer } from "./wallet.js";

/** @typedef {import("./wallet.js").Wallet} Wallet */
/** @typedef {"page" | "visit" | "device"} Keeping for as long as the page, the tab, or for good */
/** @typedef {import("../profile.js").Profile & {wallet?: Wallet}} Stored */

/** Add a tab's tokens to those stored. @type {(stored: Stored, own: Partial<Stored>) => void} */
function join(stored, own) {
  if (stored.wallet && own.wallet) keep(stored.wallet, ...own.wallet.got);
}

export class TokenDevice {
  wallet = emptyWallet();
  /** @type {Keeping} */
  keeping = "page";
  #store;
  #queue = Promise.resolve();

  /** @param {ProfileStore} store */
  constructor(store) {
    this.#store = store;
  }

  /** Nothing is stored until `keep` is called. @param {{account?: string}} options */
  static async open({ account = "" } = {}) {
    const store = new ProfileStore("tokens", toHex(await digest("tokens", account)), join);
    const device = new TokenDevice(store);
    device.#take(await store.load());
    return device;
  }

  /** @param {string} url @param {import("./visit.js").Options} options */
  at(url, options = {}) {
    return Visit.open(this, url, options);
  }

  /** Call it with the person's answer. @param {Keeping} keeping */
  async keep(keeping) {
    if (!["page", "visit", "device"].includes(keeping)) {
      throw new Error('tokens are kept for the "page", the "visit" or on the "device"');
    }
    await this.change(() => void (this.keeping = keeping), true);
  }

  /** Up to 16 tokens, as text for a friend, who can find out which items they stand for. */
  offer() {
    return offer(this.wallet);
  }

  /** @param {string} text */
  accept(text) {
    return this.change((wallet) => accept(wallet, text));
  }

  /** All that this device holds. A collection at a vendor has its own `erase`. */
  async forget() {
    await this.keep("page");
    this.wallet = emptyWallet();
  }

  /** On signing out. What is kept on the device stays. */
  endVisit() {
    [this.wallet, this.keeping] = [emptyWallet(), "page"];
    return this.#store.endVisit();
  }

  /**
   * Exchanges take turns, since each needs the card that the last one got.
   * @template T @param {() => Promise<T>} work
   */
  inTurn(work) {
    const turn = this.#queue.then(async () => {
      if (this.keeping !== "page") this.#take(await this.#store.load());
      return work();
    });
    this.#queue = turn.then(
      () => {},
      () => {},
    );
    return turn;
  }

  /** @param {(wallet: Wallet) => void} change @param {boolean} storing even if none is kept */
  async change(change, storing = false) {
    if (this.keeping === "page" && !storing) return change(this.wallet);
    await this.#store.update((/** @type {Stored} */ stored) => {
      if (this.keeping === "page") join(stored, { wallet: this.wallet });
      if (this.keeping !== "page" || stored.wallet) this.#take(stored);
      change(this.wallet);
      const kept = this.keeping !== "page";
      const mine = this.keeping === "device";
      stored.consent = { ...emptyProfile().consent, asked: kept, keep: kept, mine };
      stored.wallet = kept ? this.wallet : undefined;
    });
  }

  /** Another tab may have changed it, or forgotten it. @param {Stored} stored */
  #take({ wallet, consent }) {
    if (wallet && wallet.file !== emptyWallet().file) {
      throw new Error("a newer hushrec stored these tokens; reload the page");
    }
    this.wallet = wallet ?? emptyWallet();
    this.keeping = !wallet ? "page" : consent.mine ? "device" : "visit";
  }
}
