/** The shop's visitor in the consent mode. */

import { Visitor } from "../visitor.js";
import { ticket } from "./page.js";

/**
 * @param {import("./page.js").Start} start
 * @param {string[]} picked before signing in
 * @returns {Promise<import("./page.js").Reader>}
 */
export async function openReader(start, picked) {
  return (await openVisitor(start, picked)).reader;
}

/**
 * The reader, and what a mode that makes its own lists needs of it.
 * @param {import("./page.js").Start} start
 * @param {string[]} picked
 */
export async function openVisitor({ company, pins, customer }, picked) {
  const visitor = await Visitor.open({ site: location.origin, pins, account: customer });
  const basket = new Set(picked); // a guest's picks, which last as long as the page
  const full = (/** @type {string} */ id) => `${company}/${id}`;
  const own = (/** @type {string} */ id) => id.slice(company.length + 1);
  /** @type {import("../member/forms.js").KeptEvent[]} */
  let likes = [];
  /** @type {import("../member/forms.js").Profile | null} */
  let profile = null;

  /** @type {import("./page.js").Reader} */
  const reader = {
    async liked() {
      profile = await visitor.profile();
      if (!profile) return new Set(basket);
      basket.clear();
      likes = profile.events.filter((event) => event.kind === "like");
      return new Set(likes.map((event) => own(event.item)));
    },
    async setLiked(id, liked) {
      if (!visitor.isMember) basket[liked ? "add" : "delete"](id);
      else if (liked) await visitor.add([full(id)], { kind: "like" });
      else await visitor.remove(likes.filter((e) => e.item === full(id)).map((e) => e.id));
    },
    async list(n) {
      const { items, receipt } = await visitor.recommend(company, {
        basket: [...basket].slice(-200),
        n,
      });
      const paused = visitor.settings.paused ? " Your history is paused." : "";
      return {
        items: items.map(({ item, title, because }) => ({
          id: item,
          title,
          because: because.map(own),
        })),
        note: `Ranked by the site. Its receipt, no. ${receipt.position}, was verified here.${paused}`,
      };
    },
    invitation: () =>
      visitor.isMember
        ? ""
        : "You are a guest: the site sees your picks and keeps none. Members earn points.",
    subject: {
      visitor,
      company,
      ticket: customer ? ticket : undefined,
      favourites: () => [...basket].map(full),
    },
    leave: async () => visitor.endVisit(),
  };
  return { reader, visitor, basket, lastProfile: () => profile, full, own };
}
