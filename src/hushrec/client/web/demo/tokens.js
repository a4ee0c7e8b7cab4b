/** The shop's visitor in the tokens mode. */

import { card, code, counted, entry, note, row } from "../member/parts.js";
import { TokenDevice } from "../tokens/device.js";
import { ticket } from "./page.js";

/** @typedef {import("../member/controls.js").Controls} Controls */

/**
 * @param {import("./page.js").Start} start
 * @param {string[]} picked before signing in
 * @returns {Promise<import("./page.js").Reader>}
 */
export async function openReader({ pins, customer }, picked) {
  // Each run of the demo mints new tokens, so it must not meet an earlier run's storage.
  const device = await TokenDevice.open({ account: `${pins.keys.signing} ${customer}` });
  const shop = await device.at(location.origin, { ticket: customer ? ticket : undefined });
  for (const id of picked) await shop.exchange(id);
  return {
    liked: async () => new Set(shop.items),
    setLiked: async (id, liked) => void (await (liked ? shop.exchange(id) : shop.remove(id))),
    async list(n) {
      const items = (await shop.recommend({ n })).map(({ item, title, because }) => ({
        id: item,
        title,
        because: because.map((cause) => cause.item),
      }));
      const held = counted(device.wallet.got.length, "token");
      return { items, note: `Ranked in this browser, from your ${held}.` };
    },
    invitation: () =>
      customer ? "" : "You are a guest: you get each book's token, show none and are not counted.",
    subject: {
      cards: async (controls, { titleOf = (id) => id }) => [
        tokensCard(device, shop, controls, titleOf),
        friendsCard(device, controls),
      ],
    },
    leave: () => device.endVisit(),
  };
}

/**
 * @param {TokenDevice} device @param {import("../tokens/visit.js").Visit} shop
 * @param {Controls} controls @param {(id: string) => string} titleOf
 */
function tokensCard(device, shop, controls, titleOf) {
  const cells = (/** @type {import("../tokens/wallet.js").Got} */ [token, vendor, item]) => {
    const about = vendor ? titleOf(item) : "From a friend";
    const remove = async () => (await shop.remove(item), `Removed ${about}.`);
    return [
      entry(about, token.toString(16).padStart(6, "0")),
      vendor && controls.button("Remove", remove, { about }),
    ];
  };
  const keep = (/** @type {boolean} */ on) => device.keep(on ? "device" : "page");
  const hint = "Otherwise they go when you close or reload this page.";
  const forget = async () => (await device.forget(), "Your tokens are gone.");
  return card(
    "Your tokens",
    note("They are in this browser. Once you sign in, each pick shows the site up to 16 of them."),
    controls.list("tokens", [...device.wallet.got].reverse(), cells, "None yet."),
    controls.toggle("Keep them on this device", device.keeping === "device", keep, { hint }),
    controls.dangerous("Forget my tokens", "Your list will start again from nothing.", forget),
  );
}

/** @param {TokenDevice} device @param {Controls} controls */
function friendsCard(device, controls) {
  const offer = controls.state.get("offer");
  const accept = async (/** @type {string} */ text) => {
    await device.accept(text);
    return "Your list now leans towards your friend's.";
  };
  return card(
    "Swap with a friend",
    note("An offer holds up to 16 of your tokens. Your friend can work out which books they are."),
    row(controls.button("Make an offer", () => void controls.state.set("offer", device.offer()))),
    offer && code(offer),
    controls.field("A friend's offer", "Accept", accept),
  );
}
