// The ledger: its checkpoint, its anchoring, and its entries.

import { get, getText } from "../api.js";
import { pager } from "../controls.js";
import { element as h } from "../../dom.js";
import { moment, number } from "../format.js";
import { badge, card, code, figures, live, note, table } from "../parts.js";

const PAGE = 15;
const LONGEST_DETAIL = 64; // characters, which a hash fills

export async function checkpoint() {
  const [origin = "", size, root = ""] = (await getText("v1/ledger/checkpoint")).split("\n");
  return { origin, size: Number(size), root };
}

export function ledger() {
  let offset = 0; // from the newest entry
  const entries = live(async (reload) => {
    const { size } = await checkpoint();
    const start = Math.max(size - offset - PAGE, 0);
    const count = Math.max(size - offset - start, 1);
    /** @type {string[]} */
    const page = await get("v1/ledger/entries", { start: `${start}`, count: `${count}` });
    const rows = page.map((text, index) => {
      const { time, what, ...details } = JSON.parse(text);
      const when = h("time", { datetime: new Date(1000 * time).toISOString() }, moment(time));
      return [number(start + index), when, badge(what), described(details)];
    });
    return [
      table(["Entry", "Time", "What", "Details"], rows.reverse(), "The ledger is empty."),
      pager(offset, PAGE, size, (next) => {
        offset = next;
        return reload();
      }),
    ];
  });
  return [live(state), card("Entries, newest first", entries)];
}

async function state() {
  const [{ origin, size, root }, chain] = await Promise.all([checkpoint(), anchoring()]);
  return [
    figures(["Entries", number(size)], ["On a chain", ...chain]),
    card(
      "Checkpoint",
      described({ log: origin, root }),
      note(
        "This is the site's own word. To check it, run ",
        code("hushrec ledger verify"),
        " on another machine.",
      ),
    ),
  ];
}

/** @returns {Promise<[HTMLElement, string]>} */
async function anchoring() {
  const metrics = await getText("metrics").catch(() => null);
  if (metrics === null) return [badge("Unknown", "warn"), "/metrics cannot be reached"];
  const found = /^hushrec_unanchored_entries (\S+)$/m.exec(metrics);
  if (!found) return [badge("Not anchored"), "no chain is set up"];
  const waiting = Number(found[1]);
  return waiting
    ? [badge("Behind", "warn"), `${number(waiting)} not anchored yet`]
    : [badge("Anchored", "good"), "every entry"];
}

/** @param {Record<string, unknown>} details */
const described = (details) =>
  h(
    "dl",
    { class: "details" },
    ...Object.entries(details).map(([name, value]) => {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      const short = text.length > LONGEST_DETAIL ? `${text.slice(0, LONGEST_DETAIL)}…` : text;
      return h("div", {}, h("dt", {}, name), h("dd", {}, short));
    }),
  );
