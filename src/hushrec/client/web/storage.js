// Where a profile is kept: in IndexedDB on the person's own device, and else for this tab's visit.

import { emptyProfile } from "./profile.js";

/** @typedef {import("./profile.js").Profile} Profile */

const STORE = "profile";

export class ProfileStore {
  #tab;
  #name;
  /** @type {Profile | undefined} only while the browser refuses to store it */
  #unsaved;

  /**
   * @param {string} site @param {string} owner a hash of the account
   * @param {(lasting: Profile, visit: Profile) => void} join adds a tab's profile to the device's
   */
  constructor(site, owner, join) {
    this.join = join;
    this.#tab = `hushrec ${site}`;
    this.#name = `hushrec ${owner}`;
  }

  load() {
    return this.#alone(() => this.#read());
  }

  /** @param {(profile: Profile) => void} change */
  update(change) {
    return this.#alone(async () => {
      const profile = await this.#read();
      change(profile);
      return this.#keep(profile);
    });
  }

  async endVisit() {
    this.#unsaved = undefined;
    await this.#clearVisit().catch(() => {});
  }

  /** With this account's other tabs waiting. @param {() => Promise<Profile>} work */
  async #alone(work) {
    let locked = false;
    try {
      return await navigator.locks.request(this.#name, () => ((locked = true), work()));
    } catch (error) {
      if (locked) throw error;
      return work(); // a browser that blocks storage also blocks locks
    }
  }

  /**
   * A database that cannot be read is an error: taken for empty, it would be written over.
   * @returns {Promise<Profile>}
   */
  async #read() {
    if (this.#unsaved) return structuredClone(this.#unsaved);
    const visit = await this.#visit().catch(() => undefined);
    const exists = await this.#exists().catch(() => false);
    const lasting = exists && (await this.#transact("readonly", (store) => store.get(STORE)));
    if (!lasting || !visit) return lasting || visit || emptyProfile();
    this.join(lasting, visit); // another tab has since said that the device is theirs
    return this.#keep(lasting);
  }

  /** @param {Profile} profile */
  async #keep(profile) {
    this.#unsaved = await this.#save(profile).then(
      () => undefined,
      () => profile,
    );
    return profile;
  }

  /** @param {Profile} profile */
  async #save(profile) {
    if (profile.consent.mine) {
      await this.#transact("readwrite", (store) => store.put(profile, STORE));
      return this.#clearVisit();
    }
    if (await this.#exists()) await settled(indexedDB.deleteDatabase(this.#name));
    await this.#clearVisit(); // first, so that a full tab keeps nothing that was removed
    if (profile.consent.asked) {
      sessionStorage.setItem(this.#tab, JSON.stringify({ name: this.#name, profile }));
    }
  }

  /** A tab holds one visit, so the next person's arrival ends the last one's. */
  async #visit() {
    const visit = JSON.parse(sessionStorage.getItem(this.#tab) ?? "null");
    return visit?.name === this.#name ? visit.profile : this.#clearVisit();
  }

  async #clearVisit() {
    sessionStorage.removeItem(this.#tab);
  }

  /** Opening a database would create it, before the person has agreed. */
  async #exists() {
    return (await indexedDB.databases()).some(({ name }) => name === this.#name);
  }

  /** @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest} act */
  async #transact(mode, act) {
    const opening = indexedDB.open(this.#name, 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    const database = await settled(opening);
    try {
      const transaction = database.transaction(STORE, mode);
      const request = act(transaction.objectStore(STORE));
      return await new Promise((resolve, reject) => {
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error);
      });
    } finally {
      database.close();
    }
  }
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
