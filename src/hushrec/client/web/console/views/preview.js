// Lists as visitors get them, for a history or a basket that the operator makes up.

import { get, post } from "../api.js";
import { button, choice, field, form } from "../controls.js";
import { element as h, fill } from "../../dom.js";
import { badge, card, empty, live, note, row, table, titled } from "../parts.js";

/** @typedef {import("../forms.js").Item} Item */

const LENGTH = 10;
const SOURCES = { people: "People", text: "Text", popular: "Popular", pinned: "Pinned" };

/**
 * Choosing items from the catalog.
 * @param {(words: string) => Promise<Item[]>} find
 * @param {() => unknown} changed
 */
function picker(find, changed) {
  /** @type {Map<string, string>} titles by id */
  const chosen = new Map();
  const words = h("input", { type: "search", maxlength: 900 });
  const [matches, chips] = [row(), row()];

  function redraw() {
    const chip = (/** @type {[string, string]} */ [id, title]) =>
      button(title, () => change(() => chosen.delete(id)), {
        class: "chip chosen",
        "aria-label": `Remove ${title}`,
      });
    fill(chips, ...[...chosen].map(chip));
    fill(matches);
  }

  /** @param {() => unknown} edit */
  function change(edit) {
    edit();
    redraw();
    words.focus();
    return changed();
  }

  const search = form("Find", [field("Find an item", words)], async () => {
    const offers = (await find(words.value)).map(({ id, title }) =>
      button(title || id, () => change(() => chosen.set(id, title || id)), {
        class: "chip",
        "aria-label": `Add ${title || id}`,
      }),
    );
    fill(matches, ...(offers.length ? offers : [note("No item matches.")]));
  });
  return { chosen, redraw, parts: [search, matches, chips] };
}

/** @type {(ids: string[], titles: Map<string, string>) => string} */
const because = (ids, titles) => ids.map((id) => titles.get(id) ?? id).join(", ") || "–";

export function preview() {
  const kind = choice({
    recommend: "For this history",
    similar: "Similar to its last item",
    popular: "Popular",
    latest: "Latest",
  });
  const { chosen, parts } = picker(
    async (words) => (await get("v1/catalog", { words, n: "8" })).items,
    () => list.reload(),
  );
  const list = live(async () => {
    const history = [...chosen.keys()];
    const item = history.at(-1);
    if (kind.value === "similar" && !item) return [empty("Add an item to the history first.")];
    const query = { n: `${LENGTH}`, ...(kind.value === "similar" && { item }) };
    /** @type {{items: import("../forms.js").Listed[]}} */
    const { items } = await (kind.value === "recommend"
      ? post("v1/recommend", { history, n: LENGTH })
      : get(`v1/${kind.value}`, query));
    const rows = items.map((entry, index) => [
      `${index + 1}`,
      titled(entry.title, entry.item),
      badge(SOURCES[entry.source], entry.source === "pinned" ? "good" : "plain"),
      because(entry.because, chosen),
    ]);
    return [table(["Rank", "Item", "Source", "Because of"], rows, "This list is empty.")];
  });
  kind.addEventListener("change", list.reload);
  return [
    card("A made-up history", note("Add a few items, and see what the model does."), ...parts),
    card("The list", row(field("Kind of list", kind)), list),
  ];
}

export const guestPreview = () => [live(forGuests)];

async function forGuests() {
  /** @type {import("../forms.js").Account[]} */
  const accounts = await get("v1/operator/companies");
  if (!accounts.length) return [card("A guest's list", empty("Register a company first."))];
  const company = choice(Object.fromEntries(accounts.map(({ company: c }) => [c.name, c.name])));
  const category = h("input", { maxlength: 1000 });
  const list = h("div");
  const { chosen, redraw, parts } = picker(async (words) => {
    /** @type {import("../forms.js").Found} */
    const found = await get("v1/operator/catalog", { words: `${company.value}/ ${words}` });
    return found.items.filter((item) => item.vendor === company.value).slice(0, 8);
  }, () => fill(list));
  company.addEventListener("change", () => {
    chosen.clear();
    redraw();
    fill(list);
  });
  const request = form("Get a list", [field("Category (optional)", category)], async () => {
    const basket = [...chosen.keys()].map((id) => id.slice(company.value.length + 1));
    const wish = { company: company.value, category: category.value, basket, n: LENGTH };
    const served = await post("v1/lists", wish);
    /** @type {import("../forms.js").Receipt} */
    const receipt = JSON.parse(served.receipt.body);
    const rows = receipt.items.map((id, index) => [
      `${index + 1}`,
      titled(served.titles[index], id),
      because(served.because[index], chosen),
    ]);
    fill(list, table(["Rank", "Product", "Because of"], rows, "This list is empty."));
  });
  const cost = "This is a real guest's list: it goes in the ledger, and the company pays for it.";
  return [
    card("A made-up basket", row(field("Company", company)), ...parts),
    card("A guest's list", note(cost), request, list),
  ];
}
