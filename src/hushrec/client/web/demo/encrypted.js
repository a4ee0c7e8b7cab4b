/** The shop's visitor in the encrypted mode. */

import { openDevice } from "./shares.js";

/**
 * @param {import("./page.js").Start} start
 * @param {string[]} picked before signing in
 * @returns {Promise<import("./page.js").Reader>}
 */
export async function openReader(start, picked) {
  const { client, reader } = await openDevice(start, start.pins.provider, picked);
  return {
    ...reader,
    async list(n) {
      await client.contribute();
      const { items, note } = await reader.list(n);
      if (!client.consent.contribute) return { items, note };
      const source = client.answered
        ? `It draws on about ${client.answered.neighbours} readers like you, whom the two servers` +
          " found under encryption. They answer again every few seconds."
        : "The two servers are working on your answer: pick again in a few seconds.";
      return { items, note: `Ranked in this browser. ${source}` };
    },
    invitation: () =>
      reader.invitation() &&
      "So far your list comes from titles alone. Upload your picks, in two halves that neither" +
        " server can read, to hear from readers like you.",
  };
}
