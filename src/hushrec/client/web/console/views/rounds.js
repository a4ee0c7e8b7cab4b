// The rounds: opening, closing and abandoning them.

import { get, post } from "../api.js";
import { columns } from "../charts.js";
import { ask, button, field } from "../controls.js";
import { element as h } from "../../dom.js";
import { capital, day, moment, number, percent } from "../format.js";
import { badge, card, code, empty, figures, live, note, problem, row, table } from "../parts.js";

/**
 * @typedef {import("../forms.js").Round} Round
 * @typedef {() => Promise<void>} Reload
 */

const TONES = /** @type {const} */ ({
  opening: "warn",
  open: "good",
  closing: "warn",
  released: "plain",
  abandoned: "bad",
});

/** @param {Round} round */
const state = (round) => badge(capital(round.state), TONES[round.state]);

/** @param {Round} round */
const people = (round) => (round.people === null ? "–" : number(round.people));

/** @param {import("../forms.js").Site} site */
export function rounds(site) {
  if (!site.leader) {
    const how = ["Make a model with ", code("hushrec train"), ", then ", code("hushrec publish")];
    return [card("No network", empty("This site runs no rounds. ", ...how, " it."))];
  }
  return [live((reload) => load(site, reload))];
}

/**
 * @param {import("../forms.js").Site} site
 * @param {Reload} reload
 */
async function load(site, reload) {
  /** @type {import("../forms.js").Status} */
  const status = await get("v1/status");
  const current = status.rounds.slice(-1).find((r) => !["released", "abandoned"].includes(r.state));
  const actions =
    site.leader === site.name
      ? row(...(current ? endings(current, reload) : [opener(status, reload)]))
      : note(`The site ${site.leader} opens and closes this network's rounds.`);
  const released = status.rounds.filter((round) => round.state === "released");
  const turnout = "People in each released round";
  return [
    status.problem && problem(status.problem),
    current
      ? card(`Round ${current.number}`, progress(current), actions)
      : card("No round is open", note(`${left(status)} is left.`), actions),
    released.length > 0 &&
      card(turnout, columns(turnout, released.map((r) => [`${r.number}`, r.people ?? 0]))),
    card("All rounds", history(status.rounds)),
  ];
}

/** @param {import("../forms.js").Status} status */
const left = (status) => `${percent(1 - status.used)} of the year's budget`;

/** @param {Round} round */
const progress = (round) =>
  figures(
    ["State", state(round), `${round.kind} of ${number(round.items)} items`],
    ["People so far", people(round)],
    ["Cost", percent(round.fraction), "of the year's budget"],
    ["Due to close", day(round.closes), `opened ${moment(round.opened)}`],
  );

/** @param {Round[]} all */
const history = (all) =>
  table(
    ["Round", "Kind", "State", "Opened", "Items", "People", "Cost"],
    [...all].reverse().map((round) => [
      `${round.number}`,
      capital(round.kind),
      state(round),
      day(round.opened),
      number(round.items),
      people(round),
      percent(round.fraction),
    ]),
    "There has been no round yet.",
  );

/**
 * @param {import("../forms.js").Status} status
 * @param {Reload} reload
 */
function opener(status, reload) {
  const open = () => {
    const share = h("input", { type: "number", min: 5, max: 100, step: "any" });
    const body = [
      note(`This begins a cycle. A round is charged as it opens; ${left(status)} is left.`),
      field("Percent of the year's budget (empty for the usual share)", share),
    ];
    const task = async () => {
      await post("v1/round/open", share.value ? { fraction: share.valueAsNumber / 100 } : {});
      return "A round is open.";
    };
    ask({ title: "Open a round?", body, verb: "Open" }, task, reload);
  };
  return button("Open a round", open, { class: "primary" });
}

/**
 * @param {Round} round
 * @param {Reload} reload
 */
function endings(round, reload) {
  /** @type {(verb: string, abandon: boolean, effect: string) => () => void} */
  const ending = (verb, abandon, effect) => () => {
    const task = async () => {
      await post("v1/round/close", { round: round.number, abandon });
      return `Round ${round.number} is ${abandon ? "abandoned" : "released"}.`;
    };
    const [title, tone] = [`${verb} round ${round.number}?`, abandon ? "danger" : "primary"];
    ask({ title, body: [note(`${effect} This cannot be undone.`)], verb, tone }, task, reload);
  };
  const close = ending(
    "Close",
    false,
    "It takes no more uploads, and the nodes release its noisy totals. If its cycle has another " +
      "round, that opens.",
  );
  const abandon = ending(
    "Abandon",
    true,
    "Nothing is released, the rest of its cycle is dropped, and its budget stays spent.",
  );
  return [
    round.state === "open" && button("Close the round", close, { class: "primary" }),
    button("Abandon the round", abandon),
  ];
}
