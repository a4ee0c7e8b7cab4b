// Who comes back. It is a logged use of members' records, so it waits to be asked.

import { post } from "../api.js";
import { meter } from "../charts.js";
import { field, form } from "../controls.js";
import { element as h, fill } from "../../dom.js";
import { number, percent } from "../format.js";
import { card, figures, note, table } from "../parts.js";

/** @type {Record<string, string>} */
const TITLES = { active_days: "days with a visit" };

const EXPECTED = "Each bar is split by its members' summed probabilities, not person by person.";

export function loyalty() {
  const result = h("div", { class: "live" });
  const days = h("input", { type: "number", min: 1, max: 3650, value: 90, required: true });
  const ask = async () => {
    fill(result);
    fill(result, ...reported(await post("v1/operator/loyalty", { days: Number(days.value) })));
  };
  return [
    card(
      "Who will come back?",
      note(
        "The site reads the histories of the members who consented to this, and no others. Each " +
          "report appears in the ledger and in their logs. You see only groups of 20 or more.",
      ),
      form("Make the report", [field("Back within how many days", days)], ask),
    ),
    result,
  ];
}

/** @param {import("../forms.js").Loyalty} report */
function reported({ days, window_days, auc, rules, overall, chart }) {
  const rows = rules.map(({ text, probability, customers }) => [
    text,
    percent(probability),
    number(customers),
  ]);
  return [
    figures(
      ["Loyal", number(overall.loyal), `expected back within ${days} days`],
      ["Leaving", number(overall.leaving), `of ${number(overall.customers)} members`],
      ["AUC", auc === null ? "unknown" : auc.toFixed(2), "on held-out members; 0.5 is chance"],
    ),
    ...Object.entries(chart).map(([name, bars]) =>
      card(`Loyal against leaving, by ${TITLES[name] ?? name}`, split(bars), note(EXPECTED)),
    ),
    card(
      "The rules",
      table(["Rule", "Comes back", "Members"], rows),
      note(`Counts in a rule are over the last ${number(window_days)} days.`),
    ),
  ];
}

/** @param {import("../forms.js").LoyaltyBar[]} bars */
function split(bars) {
  const most = Math.max(...bars.map(({ customers }) => customers));
  const rows = bars.map(({ label, loyal, leaving }) => {
    const said = h(
      "b",
      {},
      h("span", {}, `${number(loyal)} loyal`),
      h("span", {}, `${number(leaving)} leaving`),
    );
    return h("li", {}, h("span", {}, label), meter([loyal, leaving], most), said);
  });
  return h("ul", { class: "bars split" }, ...rows);
}
