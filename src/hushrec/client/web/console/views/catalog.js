// The catalog: searching, hiding, and in the shares mode pinning and boosting.

import { get, post } from "../api.js";
import { announce, ask, button, choice, field, form, pager } from "../controls.js";
import { element as h } from "../../dom.js";
import { number } from "../format.js";
import { badge, card, live, note, row, table, titled } from "../parts.js";

/** @typedef {import("../forms.js").Item} Item */

const PAGE = 15;

/** @param {import("../forms.js").Site} site */
export function catalog(site) {
  const promotes = !["consent", "cohorts"].includes(site.mode);
  const path = promotes ? "v1/catalog" : "v1/operator/catalog";
  const words = h("input", { type: "search", maxlength: 1000 });
  const among = choice({
    all: "All items",
    hidden: "Hidden",
    ...(promotes && { promoted: "Pinned or boosted" }),
  });
  let query = { words: "", among: "all" };
  let offset = 0;

  /** @returns {Promise<import("../../dom.js").Child[]>} */
  async function load() {
    /** @type {import("../forms.js").Found} */
    const { total, items } = await get(path, { ...query, n: `${PAGE}`, offset: `${offset}` });
    if (offset && !items.length) {
      offset = 0; // the last page has emptied
      return load();
    }
    const rows = items.map((item) => [
      titled(item.title, item.id),
      item.categories?.join(", ") || "–",
      standing(item),
      row(...(promotes ? promoters(item, results.reload) : []), hider(item, path, results.reload)),
    ]);
    return [
      total > 0 && note(`${number(total)} ${total === 1 ? "item" : "items"}`),
      table(["Item", "Categories", "State", "Actions"], rows, "No item matches."),
      pager(offset, PAGE, total, turnTo),
    ];
  }

  /** @param {number} start */
  function turnTo(start) {
    offset = start;
    return results.reload();
  }

  const results = live(load);
  const search = form("Search", [field("Words", words), field("Among", among)], () => {
    query = { words: words.value, among: among.value };
    return turnTo(0);
  });
  const effect = promotes
    ? "A pinned item comes first, except among similar items. Changes hold at once, and imports " +
      "do not undo them."
    : "A product that you hide leaves every list at once, and its company cannot put it back.";
  return [card("Items", note(effect), search, results)];
}

/** @param {Item} item */
const standing = ({ hidden, pinned, boost = 1 }) =>
  row(
    hidden ? badge("Hidden", "bad") : badge("Shown"),
    pinned && badge("Pinned", "good"),
    boost !== 1 && badge(`Boost ×${boost}`, "warn"),
  );

/** @type {(verb: string, place: string, item: Item, task: () => unknown) => HTMLElement} */
const action = (verb, place, item, task) =>
  button(verb, task, {
    "aria-label": `${verb} ${item.title || item.id}`,
    "data-key": `${place} ${item.id}`,
  });

/** @type {(item: Item, path: string, reload: () => Promise<void>) => HTMLElement} */
const hider = (item, path, reload) =>
  action(item.hidden ? "Show" : "Hide", "hide", item, async () => {
    await post(`${path}/hide`, { items: [item.id], hidden: !item.hidden });
    announce(`${item.title || item.id} is ${item.hidden ? "shown" : "hidden"}.`);
    await reload();
  });

/**
 * @param {Item} item
 * @param {() => Promise<void>} reload
 */
function promoters(item, reload) {
  const name = item.title || item.id;
  /** @param {{pinned?: boolean, boost?: number}} change */
  const promote = (change) => post("v1/catalog/promote", { items: [item.id], ...change });
  const pin = async () => {
    await promote({ pinned: !item.pinned });
    announce(`${name} is ${item.pinned ? "no longer " : ""}pinned.`);
    await reload();
  };
  const boost = () => {
    const value = item.boost ?? 1;
    const factor = h("input", { type: "number", min: 0, step: "any", required: true, value });
    const body = [
      note("Its score is multiplied by this. Above 1 lifts it, below 1 lowers it, and 1 is none."),
      field("Factor", factor),
    ];
    const task = async () => {
      await promote({ boost: factor.valueAsNumber });
      return `${name} has a boost of ${factor.valueAsNumber}.`;
    };
    ask({ title: `Boost ${name}`, body, verb: "Save" }, task, reload);
  };
  return [
    action(item.pinned ? "Unpin" : "Pin", "pin", item, pin),
    action("Boost", "boost", item, boost),
  ];
}
