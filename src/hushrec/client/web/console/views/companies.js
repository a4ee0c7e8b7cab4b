// The companies, their terms, and what they have paid.

import { get, post } from "../api.js";
import { meter } from "../charts.js";
import { ask, button, field } from "../controls.js";
import { element as h, fill } from "../../dom.js";
import { number, points } from "../format.js";
import { MOST_POINTS, UNITS } from "../forms.js";
import { card, code, live, note, row, table, titled } from "../parts.js";

/** @typedef {import("../forms.js").Company} Company */

export function companies() {
  const issued = h("div", { class: "live", role: "status" });

  /** @param {Company} [known] */
  function edit(known) {
    const fixed = { required: true, readonly: Boolean(known) };
    const name = h("input", { ...fixed, value: known?.name, pattern: "[a-z0-9][a-z0-9.\\-]*" });
    const site = h("input", { ...fixed, value: known?.site, type: "url" });
    const whole = { type: "number", required: true, min: 0, max: MOST_POINTS };
    const price = h("input", { ...whole, value: known?.points_a_list ?? 1 });
    const cap = h("input", { ...whole, value: known?.daily_cap ?? 1000 });
    const body = [
      !known && note("The name and the site go in the public ledger, and cannot be changed."),
      field("Name, in small letters, digits, dots and dashes", name),
      field("Site, under which its products' links lie", site),
      field("Points for a list", price),
      field("Most points a day", cap),
    ];
    const task = async () => {
      const terms = { points_a_list: price.valueAsNumber, daily_cap: cap.valueAsNumber };
      const company = { name: name.value, site: site.value, ...terms };
      const { key } = await post("v1/operator/companies", company);
      if (!key) return `The terms of ${company.name} are saved.`;
      const warning = note("Hand it to the company now. It cannot be shown again.");
      fill(issued, card(`The key for ${company.name}`, code(key), warning));
      return `${company.name} is registered.`;
    };
    const [title, verb] = known ? [`Terms of ${known.name}`, "Save"] : ["New company", "Register"];
    ask({ title, body, verb }, task, list.reload);
  }

  const list = live(async () => {
    /** @type {import("../forms.js").Account[]} */
    const accounts = await get("v1/operator/companies");
    const rows = accounts.map(({ company, products, paid_today, paid }) => [
      titled(company.name, company.site),
      number(products),
      number(company.points_a_list),
      h(
        "div",
        {},
        `${points(paid_today)} of ${number(company.daily_cap)}`,
        meter([paid_today], company.daily_cap * UNITS),
      ),
      points(paid),
      button("Edit", () => edit(company), {
        "aria-label": `Edit ${company.name}`,
        "data-key": company.name,
      }),
    ]);
    const headings = ["Company", "Products", "Points a list", "Paid today", "Paid ever", "Actions"];
    return [table(headings, rows, "No company is registered yet.")];
  });
  const register = button("Register a company", () => edit(), { class: "primary" });
  return [issued, card("Registered companies", list, row(register))];
}
