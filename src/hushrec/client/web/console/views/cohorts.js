// What devices get from a cohorts site.

import { get } from "../api.js";
import { meter } from "../charts.js";
import { element as h } from "../../dom.js";
import { number } from "../format.js";
import { card, figures, live, note } from "../parts.js";

export const cohorts = () => [live(standing)];

async function standing() {
  /** @type {import("../forms.js").Standing} */
  const { cohorts, members, size, waiting, needed, neighbours } = await get("v1/operator/cohorts");
  const progress = h("div", {}, `${needed} are needed for new cohorts`, meter([waiting], needed));
  return [
    figures(
      ["Cohorts", number(cohorts), cohorts ? `of ${number(members)} members` : "none for now"],
      ["A device fetches", `${number(Math.ceil(size / 1000))} kB`, "the same for everyone"],
      ["Members with changes", number(waiting), progress],
      ["Members who show their history", number(neighbours), "to each other's devices"],
    ),
    card(
      "When cohorts change",
      note(
        "The first are formed once 25 members pool. When a member withdraws, removes an event or " +
          "is erased, their whole cohort goes at once, and the rest stay as they are.",
      ),
    ),
  ];
}
