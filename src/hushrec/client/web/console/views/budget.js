// The privacy budget: this year, and ever.

import { get } from "../api.js";
import { columns, meter } from "../charts.js";
import { day, number, percent } from "../format.js";
import { card, figures, live, note, table } from "../parts.js";

export const budget = () => [live(load)];

async function load() {
  /** @type {import("../forms.js").Spending} */
  const { epsilon, delta, used, lifetime_epsilon, charges } = await get("v1/operator/budget");
  const counting = charges.filter((charge) => charge.until > Date.now() / 1000);
  const soonest = counting[0] && day(counting[0].until);
  const back = counting.reduce((sum, c) => sum + (day(c.until) === soonest ? c.fraction : 0), 0);
  const rows = charges.map((charge, index) => [
    `${index + 1}`,
    day(charge.time),
    percent(charge.fraction),
    day(charge.until),
    number(charge.lifetime_epsilon),
  ]);
  const ever = "Lifetime ε after each charge";
  const terms = `ε = ${number(epsilon)}, δ = ${Number(delta.toPrecision(2)).toExponential()}`;
  const returning = soonest && `${percent(back)} returns on ${soonest}`;
  return [
    figures(
      ["Spent this year", percent(used), `of ${terms}`],
      ["Left", percent(1 - used), returning],
      ["Spent ever", `ε = ${number(lifetime_epsilon)}`, "all releases together"],
    ),
    card(
      "The last 365 days",
      meter(counting.map((charge) => charge.fraction), 1),
      note(
        "Each part is one round or published release. The shares add up, but ε grows more " +
          "slowly: a quarter of the budget is more than a quarter of its ε.",
      ),
    ),
    charges.length > 0 &&
      card(ever, columns(ever, charges.map((c, index) => [`${index + 1}`, c.lifetime_epsilon]))),
    card(
      "Charges",
      table(
        ["Charge", "Date", "Share of a year", "Counts until", "Lifetime ε"],
        rows.reverse(),
        "Nothing has been spent.",
      ),
    ),
  ];
}
