// The overview of a site that runs no rounds and holds no members' histories.

import { get } from "../api.js";
import { number } from "../format.js";
import { badge, card, figures, live, table } from "../parts.js";
import { ownHealth } from "./overview.js";

export const encryptedOverview = () => [live(pairFigures), card("This site", live(ownHealth))];

export const tokensOverview = () => [live(vendorFigures), card("This site", live(ownHealth))];

async function pairFigures() {
  const { members, unchecked, answers, columns, terms } = await get("v1/operator/site");
  return [
    figures(
      ["Members", number(members), `${number(unchecked)} uploads await their check`],
      ["Answers in this round", number(answers), `each at ε = ${number(terms.budget.epsilon)}`],
      ["Items in a profile", number(columns), `under ${terms.scheme}`],
    ),
  ];
}

async function vendorFigures() {
  /** @type {{items: number, waiting: number, holders: number,
   *   peers: {name: string, problem: string}[]}} */
  const { items, waiting, holders, peers } = await get("v1/tokens/status");
  const rows = peers.map(({ name, problem }) => [
    name,
    problem ? badge("Held up", "bad") : badge("In step", "good"),
    problem,
  ]);
  return [
    figures(
      ["Items", number(items)],
      ["Contributors since the last edition", number(waiting), "20 make the next"],
      ["Collections held", number(holders)],
    ),
    card("Group", table(["Vendor", "State", "Problem"], rows, "This vendor learns alone.")),
  ];
}
