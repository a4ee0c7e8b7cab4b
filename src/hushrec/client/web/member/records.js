/** What a member can check: their points and coupons, the uses of their data, and their lists. */

import { element } from "../dom.js";
import { card, code, counted, entry, note, row } from "./parts.js";

/**
 * @typedef {import("./consent.js").ConsentSubject} ConsentSubject
 * @typedef {import("./controls.js").Controls} Controls
 */

/**
 * @param {ConsentSubject} subject
 * @param {import("./forms.js").Profile} profile
 * @param {Controls} controls
 */
export async function pointsCard({ visitor, company }, profile, controls) {
  const offers = controls.state.get("known offers") ?? (await visitor.offers(company));
  controls.state.set("known offers", offers);
  const offer = (
    /** @type {[string, {title: string, points: number}]} */ [id, { title, points }],
  ) => {
    const redeem = async () => (await visitor.redeem(company, id), `You have a coupon: ${title}.`);
    const options = { about: title, disabled: profile.points < points };
    return [entry(title, counted(points, "point")), controls.button("Redeem", redeem, options)];
  };
  const coupon = (/** @type {import("./forms.js").HeldCoupon} */ { title, company, signed }) => [
    entry(title, `at ${company} · signature verified`),
    element(
      "details",
      {},
      element("summary", {}, "Its code, good once"),
      code(JSON.stringify(signed)),
    ),
  ];
  const balance = (Math.floor(profile.points * 100) / 100).toFixed(2);
  return card(
    "Points and coupons",
    element("p", { class: "figure" }, `${balance} points`),
    note("While you pool your history, you earn a share of each list that the site makes from it."),
    controls.list("offers", Object.entries(offers), offer, "This shop has no offers."),
    element("h4", {}, "Your coupons"),
    controls.list("coupons", await visitor.coupons(profile), coupon, "None yet."),
  );
}

/**
 * Reading the log is itself a logged use, so it is read only on request.
 * @param {import("../visitor.js").Visitor} visitor
 * @param {Controls} controls
 */
export function usesCard(visitor, controls) {
  /** @type {import("./forms.js").Use[] | undefined} */
  const uses = controls.state.get("verified uses");
  const check = async () => {
    controls.state.delete("verified uses");
    const verified = [];
    for await (const use of visitor.uses()) verified.push(use);
    controls.state.set("verified uses", verified.reverse());
    return `Verified ${counted(verified.length, "use")} against the site's signed ledger.`;
  };
  const cells = (/** @type {import("./forms.js").Use} */ { why, who, cluster, position }) => {
    const among =
      cluster && (cluster === "*" ? "with every member" : `with the cluster ${cluster}`);
    const detail = [who === "the member" ? "by you" : `by ${who}`, among, `entry ${position}`];
    return [entry(`✓ ${why}`, detail.filter(Boolean).join(" · "))];
  };
  return card(
    "Who used your data",
    note(
      "This browser checks that each use is in the ledger. That none is left out rests on the operator.",
    ),
    row(controls.button("Verify the log", check, { kind: "strong" })),
    uses && controls.list("uses", uses, cells, "None."),
  );
}

/**
 * @param {ConsentSubject} subject
 * @param {Controls} controls
 */
export function listsCard({ visitor, titleOf = (id) => id }, controls) {
  const cells = (/** @type {import("./forms.js").KeptList} */ kept) => {
    const { position, time, items } = kept.receipt;
    const about = `list ${position}`;
    const titles =
      items
        .slice(0, 2)
        .map((id) => titleOf(id))
        .join("; ") + (items.length > 2 ? "…" : "");
    const when = new Date(time * 1000).toLocaleString();
    const check = async () => (
      await visitor.verifyLogged(kept),
      `List ${position} is in the ledger.`
    );
    const claim = async (/** @type {string} */ reason) =>
      `Your claim about list ${position} is ${await visitor.claim(kept, reason)}.`;
    const disputing = controls.state.get("disputing") === position;
    const dispute = () => void controls.state.set("disputing", disputing ? null : position);
    return [
      entry(
        titles || "An empty list",
        `no. ${position} · ${when}${kept.ruling ? ` · claim ${kept.ruling}` : ""}`,
      ),
      controls.button("Check", check, { about }),
      kept.ruling
        ? controls.button("Ruling", () => claim(""), { about })
        : controls.button("Dispute", dispute, { about }),
      disputing &&
        !kept.ruling &&
        controls.field("What was wrong with it?", "Send the claim", claim),
    ];
  };
  return card(
    "Lists and claims",
    note(
      "Check that a list is in the ledger, or dispute it. A claim shows the operator its receipt.",
    ),
    controls.list("lists", visitor.lists, cells, "No lists yet."),
  );
}
