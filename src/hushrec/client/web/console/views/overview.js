// Whether all is well, at a glance.

import { get } from "../api.js";
import { bars, meter } from "../charts.js";
import { element as h } from "../../dom.js";
import { capital, day, number, percent, points } from "../format.js";
import { badge, card, code, figures, live, problem, table, titled } from "../parts.js";
import { checkpoint } from "./ledger.js";

/** @param {import("../forms.js").Site} site */
export const overview = (site) => [
  live(site.mode === "shares" ? sharesFigures : consentFigures),
  card("This site", live(ownHealth)),
  site.mode === "shares" ? card("Nodes", live(nodes)) : card("Points paid", live(payments)),
];

async function sharesFigures() {
  /** @type {[import("../forms.js").Spending, import("../forms.js").Models]} */
  const [spent, { served }] = await Promise.all([
    get("v1/operator/budget"),
    get("v1/operator/models"),
  ]);
  const used = h("div", {}, `of ε = ${number(spent.epsilon)}`, meter([spent.used], 1));
  const last = spent.charges.at(-1);
  return [
    figures(
      ["Budget spent this year", percent(spent.used), used],
      ["Spent ever", `ε = ${number(spent.lifetime_epsilon)}`, last && `last on ${day(last.time)}`],
      ["Items on offer", number(served?.items ?? 0), served ? `by ${served.name}` : "no model yet"],
    ),
  ];
}

async function consentFigures() {
  /** @type {[import("../forms.js").Account[], import("../forms.js").Case[]]} */
  const [accounts, cases] = await Promise.all([
    get("v1/operator/companies"),
    get("v1/operator/claims"),
  ]);
  const products = accounts.reduce((sum, account) => sum + account.products, 0);
  const today = accounts.reduce((sum, account) => sum + account.paid_today, 0);
  const waiting = cases.length < 100 ? number(cases.length) : "100 or more";
  return [
    figures(
      ["Companies", number(accounts.length), `with ${number(products)} products`],
      ["Points paid today", points(today), "since midnight UTC"],
      ["Claims to rule on", waiting, cases.length > 0 && h("a", { href: "#claims" }, "See them")],
    ),
  ];
}

export async function ownHealth() {
  const [site, log] = await Promise.all([get("v1/operator/site"), checkpoint()]);
  /** @type {import("../forms.js").Round | undefined} */
  const round = site.leader ? (await get("v1/rounds")).at(-1) : undefined;
  const work = site.problem ? badge("Held up", "bad") : badge("Working", "good");
  return [
    figures(
      ["Background work", work],
      ["Ledger entries", number(log.size)],
      .../** @type {[string, string, string][]} */ (
        round ? [["Latest round", `${round.number}`, `${round.kind}, ${round.state}`]] : []
      ),
    ),
    site.problem && problem(site.problem),
  ];
}

async function nodes() {
  /** @type {import("../forms.js").NodeHealth[]} */
  const found = await get("v1/operator/nodes");
  const rows = found.map((node) => [
    titled(node.name, node.url),
    node.problem ? badge("Down", "bad") : badge("Up", "good"),
    capital(node.problem) || `${node.milliseconds} ms`,
  ]);
  const alone = ["This site has no network. Models come from ", code("hushrec publish"), "."];
  return [table(["Node", "State", "Answer"], rows, ...alone)];
}

async function payments() {
  /** @type {import("../forms.js").Account[]} */
  const accounts = await get("v1/operator/companies");
  const most = accounts.sort((a, b) => b.paid - a.paid).slice(0, 12);
  if (!most.length) return [h("a", { href: "#companies" }, "Register the first company")];
  return [bars(most.map(({ company, paid }) => [company.name, paid]), points)];
}
