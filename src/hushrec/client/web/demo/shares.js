/** The shop's visitor in the shares mode. */

import { connect } from "../client.js";
import { byId, ticket } from "./page.js";

/** @returns {Promise<boolean>} */
function askToKeep() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("keep"));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

/**
 * @param {import("./page.js").Start} start
 * @param {string[]} picked before signing in
 * @returns {Promise<import("./page.js").Reader>}
 */
export const openReader = async (start, picked) =>
  (await openDevice(start, start.pins.sites[0], picked)).reader;

/**
 * A visitor whose history stays in this browser, as in the encrypted mode too.
 * @param {import("./page.js").Start} start
 * @param {import("../pins.js").Party} site
 * @param {string[]} picked
 */
export async function openDevice({ pins, customer }, site, picked) {
  // Each run of the demo has new keys and rounds, so it must not meet an earlier run's storage.
  const account = `${site.keys.signing} ${customer}`;
  const client = await connect({ pins, account, ticket: customer ? ticket : undefined });

  /** Unlike `add`, which fetches an item's neighbours, this sends nothing. @param {string[]} ids */
  async function like(ids) {
    if (client.paused) return;
    if (!client.consent.keep) await client.answer({ keep: true });
    await client.setHistory([...ids, ...client.history.filter(({ item }) => !ids.includes(item))]);
  }

  if (picked.length) await like(picked);
  await client.contribute();
  /** @type {import("./page.js").Reader} */
  const reader = {
    liked: async () => new Set(client.history.map(({ item }) => item)),
    async setLiked(id, liked) {
      if (!liked) await client.remove(id);
      else if (client.supported && (client.consent.keep || (await askToKeep()))) await like([id]);
    },
    async list(n) {
      const items = (await client.forYou({ n })).map(({ item, title, because }) => ({
        id: item,
        title,
        because: because.map((cause) => cause.item),
      }));
      const paused = client.paused ? " Your history is paused." : "";
      const note = client.supported
        ? `Ranked in this browser. No server sees your picks or this list.${paused}`
        : "This browser cannot check signatures, so it gets the popular list.";
      return { items, note };
    },
    invitation: () =>
      client.history.length && !client.consent.contribute && !client.privacyControl
        ? "Help other readers: contribute your picks as three sealed shares."
        : "",
    subject: { client, guest: !customer },
    leave: async () => void (await client.signOut()),
  };
  return { client, reader };
}
