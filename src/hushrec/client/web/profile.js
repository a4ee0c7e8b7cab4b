// All that is kept for one account, and the part of it that can move to another device.

/** @typedef {{item: string, title: string, weight: number, time: number}} Visited */
/** @typedef {{item: string, title: string}} Dismissed */
/** @typedef {ReturnType<typeof emptyProfile>} Profile */

const LONGEST_HISTORY = 10_000;
const MOST_MET = 200; // the newest items, whose neighbours are kept
const FILE = "history 1";

export const emptyProfile = () => ({
  file: "profile 1",
  consent: { asked: false, keep: false, mine: false, contribute: false },
  paused: false,
  history: /** @type {Visited[]} */ ([]),
  dismissed: /** @type {Dismissed[]} */ ([]),
  met: /** @type {import("./bundle.js").Met[]} */ ([]),
  serial: 0, // of the newest bundle that was accepted
  ticket: "", // the last that was used
  contributed: 0,
  backupKey: "",
  formerKeys: /** @type {string[] | undefined} */ (undefined),
  member: /** @type {import("./encrypted/member.js").Member | undefined} */ (undefined),
});

/** An id as text. @param {unknown} item */
export function idOf(item) {
  if ((typeof item === "string" && item) || Number.isInteger(item)) return String(item);
  throw new Error('give an item\'s id, such as "b12"');
}

/** @param {any} entry an id, or an object with `item` @returns {Visited} */
export function visited(entry) {
  const {
    item,
    title = "",
    weight = 1,
    time = Date.now(),
  } = entry?.item === undefined ? { item: entry } : entry;
  if (typeof weight !== "number" || !(weight > 0 && weight <= 1)) {
    throw new Error("a weight is above 0, up to 1");
  }
  if (typeof title !== "string" || typeof time !== "number" || !(time >= 0 && time < 2 ** 48)) {
    throw new Error("a title is text, and a time is in milliseconds");
  }
  return { item: idOf(item), title, weight, time };
}

/**
 * Each item stays once, with its largest weight and its latest time.
 * @param {Profile} profile @param {Visited[]} added @param {import("./bundle.js").Met[]} met
 */
export function remember(profile, added, met = []) {
  /** @type {Map<string, Visited>} */
  const merged = new Map();
  for (const entry of [...added, ...profile.history].sort((a, b) => b.time - a.time)) {
    const newer = merged.get(entry.item) ?? entry;
    const weight = Math.max(newer.weight, entry.weight);
    merged.set(entry.item, { ...newer, title: newer.title || entry.title, weight });
  }
  profile.history = [...merged.values()].slice(0, LONGEST_HISTORY);
  const near = new Map([...profile.met, ...met].map((item) => [item.card.id, item]));
  profile.met = profile.history.flatMap(({ item }) => near.get(item) ?? []).slice(0, MOST_MET);
}

/** @param {Profile} profile */
export const exported = ({ history, dismissed }, titles = true) =>
  JSON.stringify({ file: FILE, history, dismissed }, (key, value) =>
    key === "title" && !titles ? undefined : value,
  );

/** @param {Profile} profile @param {string} text what `exported` gave */
export function merge(profile, text) {
  let history, dismissed;
  try {
    const file = JSON.parse(text);
    if (file.file !== FILE) throw new Error();
    [history, dismissed] = [file.history.map(visited), file.dismissed.map(visited)];
  } catch {
    throw new Error("this is not an exported history; export it again");
  }
  remember(profile, history);
  /** @type {Dismissed[]} */
  const all = [...dismissed, ...profile.dismissed];
  profile.dismissed = [...new Map(all.map(({ item, title }) => [item, { item, title }])).values()];
}
