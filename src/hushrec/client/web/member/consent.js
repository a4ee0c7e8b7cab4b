/** The member's page in the consent mode: joining, consents, the history and the way out. */

import { CHOICES, card, code, download, entry, note, row } from "./parts.js";
import { listsCard, pointsCard, usesCard } from "./records.js";

/**
 * @typedef {import("../visitor.js").Visitor} Visitor
 * @typedef {import("./forms.js").Profile} Profile
 * @typedef {import("./forms.js").Purpose} Purpose
 * @typedef {import("./controls.js").Controls} Controls
 *
 * @typedef {object} ConsentSubject
 * @property {Visitor} visitor
 * @property {string} company the host's name at the site
 * @property {() => Promise<string>} [ticket] the host's invitation, for one who is signed in
 * @property {() => string[]} [favourites] what a new member may bring along, as COMPANY/ID
 * @property {(id: string) => string} [titleOf] by the company's own id
 */

/** @type {[Purpose, string][]} */
const PURPOSES = [
  ["personal", "Use my history to make my own lists."],
  ["pool", "Use my history, with other members', for everyone's lists. This earns points."],
  ["collect", "Let the shops whose invitations I accept add what I do there to my history."],
  ["loyalty", "Count my history in the operator's reports on which groups of members come back."],
  [
    "neighbours",
    "Show my pooled history, without my name, to members who show theirs, and find my nearest" +
      " among them. They can keep what they see, and may recognise me by it.",
  ],
];
const SIGNAL = "Off, because your browser sends Global Privacy Control.";
const OWN_HINT = "Otherwise your key is forgotten when this tab closes.";

/**
 * @param {ConsentSubject} subject
 * @param {Controls} controls
 */
export async function cards(subject, controls) {
  const { visitor } = subject;
  const profile = await visitor.profile();
  if (!profile) {
    return [
      joinCard(subject, controls),
      returnCard(visitor, controls),
      listsCard(subject, controls),
    ];
  }
  return [
    historyCard(subject, profile, controls),
    consentsCard(visitor, await visitor.consents(), controls),
    await pointsCard(subject, profile, controls),
    usesCard(visitor, controls),
    listsCard(subject, controls),
    keyCard(visitor, controls),
    dataCard(visitor, controls),
  ];
}

/**
 * @param {Visitor} visitor
 * @param {Controls} controls
 * @param {import("./forms.js").Consents} given each purpose that is on offer
 * @param {(purpose: Purpose, given: boolean) => import("./controls.js").Outcome} change
 */
function purposeToggles(visitor, controls, given, change) {
  return PURPOSES.filter(([purpose]) => purpose in given).map(([purpose, label]) => {
    const disabled = !visitor.mayGrant(purpose);
    const options = { disabled, hint: disabled ? SIGNAL : "" };
    return controls.toggle(label, !!given[purpose], (on) => change(purpose, on), options);
  });
}

/**
 * @param {ConsentSubject} subject
 * @param {Controls} controls
 */
function joinCard({ visitor, ticket, favourites }, controls) {
  const promise = note("You are a guest. Nothing is kept about you unless you join.");
  if (!ticket) return card("Become a member", promise, note("To join, first sign in to the shop."));
  const { state } = controls;
  const consents = state.get("consents") ?? { personal: false, pool: false, collect: false };
  state.set("consents", consents);
  const picks = favourites?.() ?? [];
  const join = async () => {
    if (!consents.personal && !consents.pool) throw new Error("Tick one of the first two to join.");
    await visitor.join(await ticket(), consents, { favourites: state.get("bring") ? picks : [] });
    state.clear();
    return "You are a member. Save your key: it is the only way back in.";
  };
  const bring = (/** @type {boolean} */ on) => void state.set("bring", on);
  return card(
    "Become a member",
    promise,
    ...purposeToggles(visitor, controls, consents, (purpose, on) => void (consents[purpose] = on)),
    picks.length > 0 &&
      controls.toggle(
        `Start my history with my picks so far (${picks.length}).`,
        state.get("bring"),
        bring,
      ),
    ownDevice(visitor, controls),
    row(controls.button("Join", join, { kind: "strong" })),
  );
}

/**
 * @param {Visitor} visitor
 * @param {Controls} controls
 */
function returnCard(visitor, controls) {
  const signIn = async (/** @type {string} */ key) => {
    await visitor.signIn(key.trim());
    return "Welcome back.";
  };
  return card(
    "A member already?",
    note("Bring your membership to this device with the key that you saved."),
    controls.field("Your key", "Use this key", signIn),
    controls.file("Or choose its file", signIn),
  );
}

/**
 * @param {Visitor} visitor
 * @param {Controls} controls
 */
function ownDevice(visitor, controls) {
  const change = (/** @type {boolean} */ own) => visitor.set({ own });
  return controls.toggle(CHOICES.own, visitor.settings.own, change, { hint: OWN_HINT });
}

/**
 * @param {ConsentSubject} subject
 * @param {Profile} profile
 * @param {Controls} controls
 */
function historyCard({ visitor, company, titleOf }, { events }, controls) {
  const cells = (/** @type {import("./forms.js").KeptEvent} */ event) => {
    const here = event.item.startsWith(`${company}/`);
    const about = (here && titleOf?.(event.item.slice(company.length + 1))) || event.item;
    const declined = event.kind === "dislike";
    const day = new Date(event.time * 1000).toLocaleDateString();
    const detail = [
      declined ? "not interested" : event.kind,
      day,
      event.source && `from ${event.source}`,
    ];
    const decline = async () => {
      await visitor.notInterested(event.item);
      await visitor.remove(
        events.filter((e) => e.item === event.item && e.kind !== "dislike").map((e) => e.id),
      );
      return `${about} will not be suggested.`;
    };
    const remove = async () => (await visitor.remove([event.id]), `Removed ${about}.`);
    return [
      entry(about, detail.filter(Boolean).join(" · ")),
      !declined && controls.button("Not interested", decline, { about }),
      controls.button("Remove", remove, { about, key: `remove ${event.id}` }),
    ];
  };
  const { paused, unprofiled } = visitor.settings;
  return card(
    "Your history",
    note("The site keeps it, encrypted, and logs each use of it."),
    controls.list("history", [...events].reverse(), cells, "Nothing yet."),
    controls.toggle(CHOICES.paused, paused, (on) => visitor.set({ paused: on }), {
      hint: "This browser adds nothing. To stop shops adding to it, withdraw that consent.",
    }),
    controls.toggle(CHOICES.unprofiled, unprofiled, (on) => visitor.set({ unprofiled: on })),
  );
}

/**
 * @param {Visitor} visitor
 * @param {import("./forms.js").Consents} consents
 * @param {Controls} controls
 */
function consentsCard(visitor, consents, controls) {
  const change = async (/** @type {Purpose} */ purpose, /** @type {boolean} */ given) => {
    await visitor.consent({ [purpose]: given });
    return given ? "Consent given." : "Consent withdrawn.";
  };
  return card(
    "Your consents",
    note("Untick one to withdraw it. That holds from the next request on."),
    ...purposeToggles(visitor, controls, consents, change),
  );
}

/**
 * @param {Visitor} visitor
 * @param {Controls} controls
 */
function keyCard(visitor, controls) {
  const shown = controls.state.get("key");
  const reveal = () => void controls.state.set("key", !shown);
  return card(
    "Backup and other devices",
    note("Your key is the only way in, here or on another device. Whoever has it can act as you."),
    row(
      controls.button("Save my key", () => download("hushrec-key.txt", `${visitor.token}\n`)),
      controls.button(shown ? "Hide my key" : "Show my key", reveal, { key: "key" }),
    ),
    shown && code(visitor.token),
    ownDevice(visitor, controls),
    controls.dangerous(
      "Forget my key here",
      "You stay a member, but can come back only with a saved key.",
      () => (visitor.forget(), "This browser has forgotten you."),
    ),
  );
}

/**
 * @param {Visitor} visitor
 * @param {Controls} controls
 */
function dataCard(visitor, controls) {
  const json = async () =>
    download("hushrec-member.json", JSON.stringify(await visitor.profile(), null, 2));
  const csv = async () => download("hushrec-history.csv", await visitor.exportCsv());
  return card(
    "Export or erase",
    row(controls.button("Export everything", json), controls.button("Export history as CSV", csv)),
    controls.dangerous(
      "Erase everything",
      "This destroys your history and your unspent points for good. Coupons that you saved stay good.",
      async () => (await visitor.erase(), "You are erased."),
    ),
  );
}
