// Where every point is. Adding up is a logged use of members' records, so it waits to be asked.

import { get } from "../api.js";
import { bars } from "../charts.js";
import { button } from "../controls.js";
import { element as h, fill } from "../../dom.js";
import { points } from "../format.js";
import { badge, card, figures, note, row } from "../parts.js";

export function books() {
  const result = h("div", { class: "live", role: "status" });
  const check = async () => fill(result, ...checked(await get("v1/operator/books")));
  return [
    card(
      "Do the points add up?",
      note(
        "The site reads every member's balance to answer, so each check appears in the ledger " +
          "and in every member's log of uses. You see only the totals.",
      ),
      row(button("Check the books", check, { class: "primary" })),
    ),
    result,
  ];
}

/** @param {import("../forms.js").Books} totals */
function checked({ paid, held, redeemed, deducted, forfeited, left_over }) {
  /** @type {import("../charts.js").Datum[]} */
  const places = [
    ["Held by members", held],
    ["Redeemed", redeemed],
    ["Deducted", deducted],
    ["Forfeited on erasure", forfeited],
    ["Left over from dividing", left_over],
  ];
  const found = places.reduce((sum, [, units]) => sum + units, 0);
  // Exact up to a million points. Past 2^53 units, JSON's numbers are rounded here.
  const balanced = Math.abs(paid - found) <= paid * 2 ** -50;
  return [
    figures(
      ["Paid by companies", points(paid), "points"],
      ["Accounted for", points(found), "points"],
      ["The books", balanced ? badge("Balanced", "good") : badge("Not balanced", "bad")],
    ),
    card("Where the points are", bars(places, points)),
  ];
}
