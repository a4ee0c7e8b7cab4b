/** The member's page in the shares and encrypted modes, where only this browser has the history. */

import { CHOICES, card, code, download, entry, note, row } from "./parts.js";

/**
 * @typedef {import("../client.js").Client} Client
 * @typedef {import("./controls.js").Controls} Controls
 * @typedef {{item: string, title: string}} Titled
 *
 * @typedef {object} SharesSubject
 * @property {Client} client
 * @property {boolean} [guest] true where the host has no ticket for this person
 */

/** @type {Record<string, string>} */
const OUTCOMES = {
  counted: "Your history went out as three sealed shares, and all three nodes accepted theirs.",
  already: "Your one ticket for this round is used. You will take part in the next.",
  "no round": "No round is open. You will take part in the next.",
  "not allowed": "Nothing was sent. You will take part once your history is not paused.",
};

const SHARES = {
  label: "Contribute to everyone's lists",
  hint: "Once a round, as three sealed shares. Only noisy totals come out.",
  outcomes: OUTCOMES,
  withdrawn: "Your shares are taken out of this round.",
  erasing: "withdraws you from the open round",
};
/** @type {typeof SHARES} */
const ENCRYPTED = {
  label: "Match me with people like me",
  hint: "Two servers each keep half of your history, and neither can read it. It counts, under noise, in other members' answers.",
  outcomes: {
    ...OUTCOMES,
    counted: "Your history went out as two sealed halves. Your answer will be ready shortly.",
    already: "The servers have your history already.",
  },
  withdrawn: "Your profile and your answer are erased at the servers.",
  erasing: "erases your profile at both servers",
};

/**
 * @param {SharesSubject} subject
 * @param {Controls} controls
 */
export async function cards(subject, controls) {
  const { client } = subject;
  if (!client.supported) {
    return [
      card(
        "Your history",
        note("This browser cannot check the site's signatures, so nothing is kept or contributed."),
      ),
    ];
  }
  return [
    historyCard(client, controls),
    choicesCard(subject, controls),
    await listsCard(client, controls),
    backupCard(client, controls),
    dataCard(client, controls),
  ];
}

/**
 * @param {Client} client
 * @param {Controls} controls
 */
function historyCard(client, controls) {
  const cells = (/** @type {Titled} */ { item, title: about }) => {
    const remove = async () => (await client.remove(item), `Removed ${about}.`);
    const decline = async () => {
      await client.remove(item);
      await client.notInterested(item);
      return `${about} will not be suggested.`;
    };
    return [
      entry(about),
      controls.button("Not interested", decline, { about }),
      controls.button("Remove", remove, { about }),
    ];
  };
  const pause = async (/** @type {boolean} */ on) => void (await client.pause(on));
  return card(
    "Your history",
    note("It is kept in this browser, and not at the site."),
    controls.list("history", client.history, cells, "Nothing yet."),
    controls.toggle(CHOICES.paused, client.paused, pause, {
      hint: "Nothing is added or contributed.",
      disabled: !client.consent.keep,
    }),
  );
}

/**
 * @param {SharesSubject} subject
 * @param {Controls} controls
 */
function choicesCard({ client, guest }, controls) {
  const { keep, mine, contribute } = client.consent;
  const words = client.encrypted ? ENCRYPTED : SHARES;
  const withdraw = async () =>
    (await client.withdraw())
      ? words.withdrawn
      : "You no longer contribute. Totals that are released already stay as they are.";
  const share = async (/** @type {boolean} */ on) => {
    if (!on) return withdraw();
    await client.answer({ contribute: true });
    return words.outcomes[await client.contribute()];
  };
  /** @type {(question: string) => (on: boolean) => Promise<void>} */
  const answer = (question) => (on) => client.answer({ [question]: on });
  const barred =
    (client.privacyControl && "Off, because your browser sends Global Privacy Control.") ||
    (guest && "This needs you to sign in.") ||
    (!mine && "This needs a device that is yours.");
  return card(
    "Your choices",
    controls.toggle("Keep my history in this browser", keep, answer("keep"), {
      hint: "Turning this off deletes it.",
    }),
    controls.toggle(CHOICES.own, mine, answer("mine"), {
      hint: "Otherwise your history lasts only for this visit.",
      disabled: !keep,
    }),
    controls.toggle(words.label, contribute, share, {
      hint: barred || words.hint,
      disabled: Boolean(barred),
    }),
    client.contributed > 0 &&
      note(`This device last sent its shares in round ${client.contributed}.`),
    client.contributed > 0 && row(controls.button("Withdraw", withdraw)),
  );
}

/**
 * @param {Client} client
 * @param {Controls} controls
 */
async function listsCard(client, controls) {
  const unprofiled = Boolean(controls.state.get("unprofiled"));
  const listed = await (unprofiled ? client.nonProfiled({ n: 5 }) : client.forYou({ n: 5 })).catch(
    () => [],
  );
  /** @param {import("../ranking.js").Entry} listed */
  const suggestion = ({ item, title: about, because: [cause] }) => {
    const decline = async () => {
      await client.notInterested(item);
      return `${about} will not be suggested.`;
    };
    const reason = cause && `because you liked ${cause.title}`;
    return [
      entry(about, reason),
      !unprofiled && controls.button("Not interested", decline, { about }),
    ];
  };
  const declined = (/** @type {Titled} */ { item, title }) => {
    const undo = async () => void (await client.notInterested(item, false));
    return [entry(title, "not interested"), controls.button("Undo", undo, { about: title })];
  };
  return card(
    "Your list",
    controls.toggle(
      "Show the list that is the same for everyone",
      unprofiled,
      (on) => void controls.state.set("unprofiled", on),
    ),
    controls.list("suggestions", listed, suggestion, "The site has no list yet."),
    client.dismissed.length > 0 && controls.list("dismissed items", client.dismissed, declined, ""),
  );
}

/**
 * Bringing a history here is a request to keep it.
 * @param {Client} client
 * @param {() => Promise<unknown>} merge
 */
async function bring(client, merge) {
  await client.answer({}); // reads the answers afresh: another tab may have begun a history
  const { keep } = client.consent;
  if (!keep) await client.answer({ keep: true });
  await merge().catch(async (error) => {
    if (!keep) await client.answer({ keep: false });
    throw error;
  });
  return "That history is now part of this one.";
}

/**
 * @param {Client} client
 * @param {Controls} controls
 */
function backupCard(client, controls) {
  const backUp = async () => (
    await client.backUp(),
    "Backed up. Keep the key: nobody else has it."
  );
  return card(
    "Backup",
    note(
      "Browsers wipe their storage. The site can hold a copy, encrypted under a key that only you have.",
    ),
    row(controls.button("Back up now", backUp, { disabled: !client.consent.keep })),
    client.backupKey && code(client.backupKey),
    controls.field("A backup's key", "Restore", (key) => bring(client, () => client.restore(key))),
  );
}

/**
 * @param {Client} client
 * @param {Controls} controls
 */
function dataCard(client, controls) {
  return card(
    "Export, import or erase",
    row(
      controls.button("Export my history", async () =>
        download("hushrec-history.json", await client.export()),
      ),
    ),
    controls.file("Import a file from another device", (text) =>
      bring(client, () => client.import(text)),
    ),
    controls.dangerous(
      "Erase everything",
      `This deletes your history and its backup, and ${(client.encrypted ? ENCRYPTED : SHARES).erasing}.`,
      async () => (await client.erase(), "Your history is erased."),
    ),
  );
}
