/** What a browser keeps for one account in the consent mode: only for the visit, unless it is theirs. */

/**
 * @typedef {{own: boolean, paused: boolean, unprofiled: boolean}} Settings
 * @typedef {{version: 1, token: string, settings: Settings, lists: import("../visitor.js").KeptList[]}} Kept
 */

/** @returns {Kept} */
function empty() {
  return {
    version: 1,
    token: "",
    settings: { own: false, paused: false, unprofiled: false },
    lists: [],
  };
}

/**
 * Where storage is blocked, or holds something else, the page's memory has to do.
 * @template T
 * @param {() => T} work
 */
function ifPossible(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export class Pocket {
  #name;
  #wasLasting = false;
  /** @type {Kept} */
  kept;

  /**
   * @param {string} site
   * @param {string} account
   */
  constructor(site, account) {
    const name = (this.#name = `hushrec member ${JSON.stringify([site, account])}`);
    const found = ifPossible(() =>
      JSON.parse(sessionStorage.getItem(name) ?? localStorage.getItem(name) ?? ""),
    );
    this.kept = found?.version === 1 ? found : empty();
    this.#wasLasting = this.kept.settings.own;
  }

  /** Nothing is stored for a guest. */
  save() {
    const { token, settings } = this.kept;
    if (!token) return;
    ifPossible(() => {
      // If another tab has taken the key off this device, this one must not put it back.
      if (this.#wasLasting && !localStorage.getItem(this.#name)) settings.own = false;
      (settings.own ? localStorage : sessionStorage).setItem(this.#name, JSON.stringify(this.kept));
      (settings.own ? sessionStorage : localStorage).removeItem(this.#name);
      this.#wasLasting = settings.own;
    });
  }

  /** Drop all but what the person chose to keep on their own device. */
  endVisit() {
    ifPossible(() => sessionStorage.removeItem(this.#name));
    [this.kept, this.#wasLasting] = [empty(), false];
  }

  forget() {
    ifPossible(() => localStorage.removeItem(this.#name));
    this.endVisit();
  }
}
