// The models, and what they are fitted to.

import { get } from "../api.js";
import { bars, meter } from "../charts.js";
import { element as h } from "../../dom.js";
import { moment, number } from "../format.js";
import { card, code, empty, figures, live, note, table } from "../parts.js";

const MOST_CLUSTERS = 30;

export const models = () => [live(published)];
export const pooling = () => [live(pooled)];

async function published() {
  /** @type {import("../forms.js").Models} */
  const { served, entries } = await get("v1/operator/models");
  const rows = entries
    .map((entry) => JSON.parse(entry))
    .map(({ time, serial, epsilon, sha256 }) => [
      moment(time),
      `${serial}`,
      number(epsilon),
      code(sha256.slice(0, 16)),
    ]);
  const none = "There is no model yet. Import a catalog, or publish a model.";
  return [
    ...(served ? described(served) : [card("The served model", empty(none))]),
    card(
      "Files offered to devices",
      table(["Time", "Serial", "ε", "SHA-256 begins"], rows, "None so far."),
    ),
  ];
}

/** @param {import("../forms.js").ServedModel} served */
const described = (served) => [
  card(
    "The served model",
    figures(["Method", served.name], ["Items on offer", number(served.items)]),
    note(served.guarantee),
  ),
  card(
    "Items that have neighbours",
    bars(
      [
        ["From people's choices", served.from_people],
        ["From their text", served.from_text],
      ],
      number,
      served.items,
    ),
    note("An item with neither leads to the popular list."),
  ),
];

async function pooled() {
  /** @type {import("../forms.js").Pooling} */
  const { model, admitted, waiting, needed, clusters } = await get("v1/operator/models");
  const sizes = Object.entries(clusters).sort(([, a], [, b]) => b - a);
  const progress = h("div", {}, `${needed} are needed for a refit`, meter([waiting], needed));
  const fitted = admitted ? `on events before entry ${number(admitted)}` : "on no events yet";
  return [
    figures(
      ["Method", model, fitted],
      ["Members with new events", number(waiting), progress],
      ["Clusters", number(sizes.length), "one for each category"],
    ),
    card(
      "Members in the largest clusters",
      sizes.length ? bars(sizes.slice(0, MOST_CLUSTERS)) : empty("No member pools any events yet."),
      note("These are counts. No member's record is read for them."),
    ),
  ];
}
