// Scores, filters, order and reasons, as in hushrec.models.scoring and .ranking.

/** @typedef {import("./shelf.js").Shelf} Shelf */
/** @typedef {Map<number, number>} Interest by position */
/**
 * @typedef {object} Query
 * @property {number} [n]
 * @property {number} [offset]
 * @property {boolean} [includeSeen]
 * @property {string[]} [exclude]
 * @property {string[]} [categories]
 * @property {string[]} [vendors]
 * @property {string[]} [candidates]
 * @property {string[]} [pins]
 * @property {Record<string, number>} [boosts]
 */
/**
 * @typedef {object} Entry
 * @property {string} item
 * @property {string} title
 * @property {string} link
 * @property {string} picture
 * @property {string[]} categories
 * @property {string} vendor
 * @property {number} score
 * @property {"people" | "text" | "popular" | "pinned"} source
 * @property {{item: string, title: string}[]} because
 */

const SOURCES = /** @type {const} */ (["people", "text"]);
export const MOST_CAUSES = 3;
const AGAINST_TEXT = 0.03; // as in hushrec.modes.encrypted.answered

/**
 * @param {Shelf} shelf @param {Iterable<[string, number]>} history @param {Query} query
 * @param {boolean} promoted whether the site's own pins and boosts apply
 * @returns {Entry[]}
 */
export function rank(shelf, history, query, promoted) {
  const { n = 10, offset = 0, pins = [], boosts = {} } = checked(query);
  const interest = shelf.findWeighted(history);
  const allowed = allowedBy(shelf, query, interest);
  const scores = score(shelf, interest);
  const ties = new Float32Array(shelf.popularity);
  const factors = promoted ? shelf.boosts.slice() : new Float32Array(scores.length).fill(1);
  shelf.findWeighted(Object.entries(boosts)).forEach((factor, k) => (factors[k] = factor));
  for (let k = 0; k < scores.length; k++) {
    scores[k] *= scores[k] > 0 ? factors[k] : 1 / factors[k];
    ties[k] *= factors[k];
  }
  const pinned = [...shelf.find([...pins, ...(promoted ? shelf.pins : [])])].filter(
    (k) => allowed[k],
  );
  const ordered = new Set([...pinned, ...best(shelf, scores, ties, allowed, offset + n)]);
  const chosen = [...ordered].slice(offset, offset + n);
  return explain(shelf, interest, chosen, scores).map((reason, place) => {
    const k = chosen[place];
    return entry(
      shelf.cards[k],
      scores[k],
      pinned.includes(k) ? { source: "pinned", because: [] } : reason,
    );
  });
}

/**
 * @param {import("./bundle.js").Card} card @param {number} score
 * @param {Pick<Entry, "source" | "because">} reason @returns {Entry}
 */
export function entry(card, score, reason) {
  const { link = "", picture = "", categories = [], vendor = "" } = card;
  const inline = picture.startsWith("data:image/") ? picture : "";
  return {
    ...named(card),
    link: webLink(link),
    picture: inline,
    categories,
    vendor,
    score,
    ...reason,
  };
}

/** @param {import("./bundle.js").Card} card */
export const named = ({ id, title }) => ({ item: id, title: title || id });

/** @param {Query} query @param {string[]} ids @returns {Query} */
export const excluding = (query, ids) => ({
  ...query,
  exclude: ids.concat(checked(query).exclude ?? []),
});

/** @param {string} link */
function webLink(link) {
  try {
    const { href, protocol } = new URL(link, location.href);
    return link && ["http:", "https:"].includes(protocol) ? href : "";
  } catch {
    return "";
  }
}

/** @param {Query} query */
function checked(query) {
  const { n = 10, offset = 0, boosts = {}, exclude, categories, vendors, candidates, pins } = query;
  if (!Number.isInteger(n) || n < 1 || !Number.isInteger(offset) || offset < 0) {
    throw new Error("n is a whole number from 1, and offset from 0");
  }
  if (![exclude, categories, vendors, candidates, pins].every((ids) => Array.isArray(ids ?? []))) {
    throw new Error('give each filter as a list, such as ["a"]');
  }
  if (!Object.values(boosts).every((factor) => factor > 0 && factor < Infinity)) {
    throw new Error("a boost is a factor above 0: 2 doubles a score and 0.5 halves it");
  }
  return query;
}

/** @param {Shelf} shelf @param {Interest} interest */
function score(shelf, interest) {
  let leaning = 0;
  interest.forEach((weight, row) => (leaning += weight * shelf.lean(row)));
  const scores = new Float32Array(shelf.popularity);
  for (let k = 0; k < scores.length; k++) scores[k] *= leaning;
  for (const source of SOURCES) {
    for (const [row, weight] of interest) {
      shelf.eachWeight(source, row, (k, value) => (scores[k] += weight * value));
    }
  }
  eachVote(shelf, interest, (k, vote) => (scores[k] += vote));
  return scores;
}

/** @param {Shelf} shelf @param {Interest} interest @param {import("./shelf.js").Visit} visit */
function eachVote(shelf, interest, visit) {
  const worth = AGAINST_TEXT * Math.sqrt([...interest.values()].reduce((a, b) => a + b, 0));
  shelf.votes.forEach((vote, k) => visit(k, worth * vote));
}

/** @param {Shelf} shelf @param {Query} query @param {Interest} interest */
function allowedBy(shelf, { includeSeen, exclude, categories, vendors, candidates }, interest) {
  const allowed = new Uint8Array(shelf.cards.length).fill(candidates ? 0 : 1);
  for (const k of shelf.find(candidates ?? [])) allowed[k] = 1;
  for (const k of [...shelf.find(exclude ?? []), ...(includeSeen ? [] : interest.keys())])
    allowed[k] = 0;
  if (categories?.length || vendors?.length) {
    const [inCategory, fromVendor] = [anyOf(categories), anyOf(vendors)];
    shelf.cards.forEach((card, k) => {
      if (!inCategory(card.categories ?? []) || !fromVendor([card.vendor ?? ""])) allowed[k] = 0;
    });
  }
  return allowed;
}

/** @param {string[] | undefined} wanted @returns {(names: string[]) => boolean} */
function anyOf(wanted) {
  const fold = (/** @type {string} */ name) => name.toUpperCase().toLowerCase();
  const folded = new Set(wanted?.map(fold));
  return (names) => !folded.size || names.some((name) => folded.has(fold(name)));
}

/**
 * The `count` best allowed items: by score, then by `ties`, then by id.
 * @param {Shelf} shelf @param {Float32Array} scores @param {Float32Array} ties
 * @param {Uint8Array} allowed @param {number} count
 */
function best({ cards }, scores, ties, allowed, count) {
  /** @type {(a: number, b: number) => number} */
  const order = (a, b) =>
    scores[b] - scores[a] || ties[b] - ties[a] || (cards[a].id < cards[b].id ? -1 : 1);
  const kept = [];
  for (let k = 0, worst = -1; k < scores.length; k++) {
    if (!allowed[k] || (worst >= 0 && order(k, worst) > 0)) continue;
    if (kept.push(k) === 2 * count) {
      kept.sort(order).length = count;
      worst = kept[count - 1];
    }
  }
  return kept.sort(order).slice(0, count);
}

/**
 * For each chosen item: what gave the most of its score, and the history items that pull hardest.
 * @param {Shelf} shelf @param {Interest} interest @param {number[]} chosen
 * @param {Float32Array} scores @returns {Pick<Entry, "source" | "because">[]}
 */
function explain(shelf, interest, chosen, scores) {
  const places = new Int32Array(scores.length).fill(-1);
  chosen.forEach((k, place) => (places[k] = place));
  const tallies = chosen.map(() => ({
    people: 0,
    text: 0,
    pulls: /** @type {Interest} */ (new Map()),
  }));
  for (const source of SOURCES) {
    for (const [row, weight] of interest) {
      shelf.eachWeight(source, row, (k, value) => {
        if (places[k] < 0) return;
        const tally = tallies[places[k]];
        tally[source] += weight * value;
        tally.pulls.set(row, (tally.pulls.get(row) ?? 0) + weight * value);
      });
    }
  }
  const votes = chosen.map(() => 0);
  eachVote(shelf, interest, (k, vote) => places[k] >= 0 && (votes[places[k]] = vote));
  return tallies.map(({ people, text, pulls }, place) => {
    const rest = scores[chosen[place]] - votes[place];
    if (votes[place] > rest) return { source: "people", because: [] };
    if (Math.max(people, text) <= Math.max(rest - people - text, 0)) {
      return { source: "popular", because: [] };
    }
    const causes = [...pulls].filter(([, pull]) => pull > 0).sort((a, b) => b[1] - a[1]);
    const because = causes.slice(0, MOST_CAUSES).map(([row]) => named(shelf.cards[row]));
    return { source: people >= text ? "people" : "text", because };
  });
}
