// One account's profile as this page last read it, kept in step with the account's other tabs.

import { digest, toHex } from "./crypto.js";
import { emptyProfile, exported, merge, remember } from "./profile.js";
import { ProfileStore } from "./storage.js";
import { privacyControl } from "./wire.js";

export class Account {
  /** It is replaced on each change, never edited. Until `open`, nothing changes it. */
  profile = emptyProfile();
  /** @type {ProfileStore | undefined} */
  #store;
  /** @type {BroadcastChannel | undefined} */
  #tabs;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  /** @param {string} site @param {string} name */
  async open(site, name) {
    const owner = toHex(await digest("account", site, String(name)));
    this.#store = new ProfileStore(site, owner, (lasting, visit) => {
      merge(lasting, exported(visit));
      remember(lasting, [], visit.met);
    });
    this.profile = await this.#store.load();
    try {
      this.#tabs = new BroadcastChannel(`hushrec ${owner}`);
      this.#tabs.onmessage = () => this.reload();
    } catch {
      // Where storage is blocked, tabs share nothing.
    }
  }

  get consent() {
    const { consent } = this.profile;
    return { ...consent, contribute: consent.contribute && !privacyControl() };
  }

  /** Another tab's additions are taken quietly, or lists would move as links are opened. */
  async reload() {
    const profile = await this.#store?.load();
    if (!profile || !this.#store) return;
    const same = JSON.stringify(profile.consent) === JSON.stringify(this.profile.consent);
    this.profile = profile;
    if (!same) this.changed();
  }

  /** @param {(profile: import("./profile.js").Profile) => void} change */
  async update(change) {
    const store = this.#store;
    const profile = await store?.update(change);
    if (!profile || !this.#store) return store?.endVisit(); // the person signed out meanwhile
    this.profile = profile;
    this.#tabs?.postMessage("changed");
    this.changed();
  }

  async signOut() {
    const store = this.#store;
    [this.#store, this.profile] = [undefined, emptyProfile()];
    this.#tabs?.close();
    await store?.endVisit();
    this.changed();
  }
}
