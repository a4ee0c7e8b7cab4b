// Claims and rulings. Of a receipt, the basket and the claimant's random id are left out.

import { get, post } from "../api.js";
import { ask, button, field } from "../controls.js";
import { element as h } from "../../dom.js";
import { capital, moment, number, points } from "../format.js";
import { MOST_POINTS } from "../forms.js";
import { badge, card, empty, live, note, row, table } from "../parts.js";

export const claims = () => [live(load)];

/** @param {() => Promise<void>} reload */
async function load(reload) {
  /** @type {[import("../forms.js").Case[], import("../forms.js").ClaimState[]]} */
  const [cases, rulings] = await Promise.all([
    get("v1/operator/claims"),
    get("v1/operator/rulings"),
  ]);
  const rows = rulings.map(({ position, ruling }) => [
    number(position),
    badge(capital(ruling), ruling === "upheld" ? "warn" : "plain"),
  ]);
  return [
    ...cases.map((found) => pending(found, reload)),
    !cases.length && card("Claims to rule on", empty("No claim is waiting.")),
    card("Rulings", table(["List", "Ruling"], rows, "There has been no ruling yet.")),
  ];
}

/**
 * @param {import("../forms.js").Case} found
 * @param {() => Promise<void>} reload
 */
function pending({ reason, receipt, accesses }, reload) {
  const subject = `the claim about list ${number(receipt.position)}`;
  /** @type {Map<string, number>} */
  const readAt = new Map(accesses.map((text) => JSON.parse(text)).map((e) => [e.cluster, e.time]));
  const rows = Object.entries(receipt.paid).map(([cluster, units]) => {
    const time = readAt.get(cluster);
    return [cluster, points(units), time ? moment(time) : "–"];
  });

  /** @type {(verb: string, upheld: boolean) => HTMLElement} */
  const ruling = (verb, upheld) => {
    const rule = () => {
      const whole = { type: "number", required: true, min: 0, max: MOST_POINTS };
      const deduct = h("input", { ...whole, value: 0 });
      const body = [
        note("A ruling is public and final, and the claim's reason and receipt are deleted."),
        upheld && field("Points to deduct, in all, from the members of its clusters", deduct),
      ];
      const task = async () => {
        const terms = { upheld, deduct: deduct.valueAsNumber };
        const state = await post(`v1/operator/claims/${receipt.position}`, terms);
        return `${capital(subject)} is ${state.ruling}.`;
      };
      ask({ title: `${verb} ${subject}?`, body, verb, tone: "danger" }, task, reload);
    };
    const label = `${verb} ${subject}`;
    return button(verb, rule, { "aria-label": label, "data-key": label });
  };

  return card(
    capital(subject),
    h("blockquote", {}, reason || "No reason was given."),
    note(`Served for ${receipt.request.company} on ${moment(receipt.time)}:`),
    row(...receipt.items.map((item) => badge(item))),
    table(["Cluster", "Points paid", "Read"], rows, "This list drew on no cluster."),
    row(ruling("Uphold", true), ruling("Dismiss", false)),
  );
}
