/** What a browser keeps for one account in the consent mode: for the visit, unless it is theirs. */

/**
 * @typedef {{own: boolean, paused: boolean, unprofiled: boolean}} Settings
 * @typedef {object} Kept
 * @property {1} version
 * @property {string} token
 * @property {Settings} settings
 * @property {import("./forms.js").KeptList[]} lists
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
  /** @type {Kept | undefined} a guest's, or what the browser refused to store */
  #unsaved;

  /**
   * @param {string} site
   * @param {string} account
   */
  constructor(site, account) {
    this.#name = `hushrec member ${JSON.stringify([site, account])}`;
  }

  /** Read each time, since another tab may have changed it. @returns {Kept} */
  get kept() {
    if (this.#unsaved) return this.#unsaved;
    const [visit, lasting] = [this.#read(() => sessionStorage), this.#read(() => localStorage)];
    if (!visit || visit.token !== lasting?.token) return visit ?? lasting ?? empty();
    // Another tab has since said that the device is theirs.
    const lists = new Map([...lasting.lists, ...visit.lists].map((one) => [one.signed.body, one]));
    return { ...lasting, lists: [...lists.values()] };
  }

  /** Nothing is stored for a guest. @param {(kept: Kept) => void} edit */
  change(edit) {
    const kept = this.kept;
    const wasOwn = kept.settings.own;
    edit(kept);
    this.#unsaved = kept;
    if (!kept.token) return;
    ifPossible(() => {
      const { own } = kept.settings;
      if (wasOwn && !own) localStorage.removeItem(this.#name);
      (own ? localStorage : sessionStorage).setItem(this.#name, JSON.stringify(kept));
      if (own) sessionStorage.removeItem(this.#name);
      this.#unsaved = undefined;
    });
  }

  /** Drop all but what the person chose to keep on their own device. */
  endVisit() {
    ifPossible(() => sessionStorage.removeItem(this.#name));
    this.#unsaved = empty();
  }

  forget() {
    ifPossible(() => localStorage.removeItem(this.#name));
    this.endVisit();
  }

  /** @param {() => Storage} storage @returns {Kept | undefined} */
  #read(storage) {
    const found = ifPossible(() => JSON.parse(storage().getItem(this.#name) ?? "null"));
    return found?.version === 1 ? found : undefined;
  }
}
