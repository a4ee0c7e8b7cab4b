/** The shop's visitor in the cohorts mode: a consent site's, whose lists are made here. */

import { CohortDevice } from "../cohorts/device.js";
import { RefusedError } from "../wire.js";
import { openVisitor } from "./consent.js";

const BY_COHORTS = "Ranked in this browser, from the averages of groups of 20 or more.";
const BY_NEIGHBOURS = "Ranked in this browser, from the members nearest to you.";

/**
 * @param {import("./page.js").Start} start
 * @param {string[]} picked before signing in
 * @returns {Promise<import("./page.js").Reader>}
 */
export async function openReader(start, picked) {
  const { reader, visitor, basket, lastProfile, full, own } = await openVisitor(start, picked);
  const device = new CohortDevice({ site: location.origin, pins: start.pins, visitor });

  /** @param {import("../ranking.js").Query} query */
  async function ranked(query) {
    const profile = lastProfile();
    if (!profile) return { entries: await device.recommend([...basket].map(full), query) };
    if (visitor.settings.unprofiled) return { entries: await device.recommend([], query) };
    if (profile.consents.neighbours && (await met())) {
      const entries = await device.fromNeighbours(query);
      return { entries, note: BY_NEIGHBOURS };
    }
    const events = profile.consents.personal ? profile.events : [];
    const of = (/** @type {string} */ kind) =>
      events.filter((e) => e.kind === kind).map((e) => e.item);
    return { entries: await device.recommend(of("like"), { ...query, exclude: of("dislike") }) };
  }

  /** The site refuses a member who pools nothing, or who has had the day's rounds. */
  async function met() {
    try {
      await device.meet(1);
      return true;
    } catch (error) {
      if (error instanceof RefusedError) return false;
      throw error;
    }
  }

  return {
    ...reader,
    async list(n) {
      const { entries, note = BY_COHORTS } = await ranked({ n, vendors: [start.company] });
      const items = entries.map(({ item, title, because }) => ({
        id: own(item),
        title,
        because: because.map((cause) => own(cause.item)),
      }));
      return { items, note };
    },
    invitation: () =>
      visitor.isMember ? "" : "You are a guest: your picks stay in this page, and nothing is sent.",
  };
}
