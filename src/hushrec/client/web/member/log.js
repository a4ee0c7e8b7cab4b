/** Reading a consent site's ledger: what it says is believed only once its proof holds. */

import { VerificationError, digest, sha256, toHex, utf8 } from "../crypto.js";
import { decoded, verifyCheckpoint, verifyIncluded } from "./ledger.js";

/**
 * @typedef {import("./forms.js").Use} Use
 * @typedef {import("./forms.js").Party} Party
 * @typedef {(path: string) => Promise<string>} Get the text of a route under /v1
 */

/** @param {Party} site @param {string} note */
const checkpointOf = (site, note) =>
  verifyCheckpoint(note, `hushrec/${site.name}`, site.keys.signing);

/**
 * Returns the checkpoint under which the list's entry is in the ledger.
 * @param {Party} site @param {Get} get @param {import("./forms.js").KeptList} list
 */
export async function verifyLogged(site, get, { receipt: { position }, signed }) {
  const checkpoint = await checkpointOf(site, await get("/ledger/checkpoint"));
  const [entry = ""] = JSON.parse(await get(`/ledger/entries?start=${position}&count=1`));
  const proof = await get(`/ledger/inclusion?index=${position}&size=${checkpoint.size}`);
  const fields = await verifyIncluded(entry, position, JSON.parse(proof), checkpoint);
  if (fields.receipt !== toHex(await sha256(utf8(signed.body)))) {
    throw new VerificationError("the ledger's entry is for another list");
  }
  return checkpoint;
}

/**
 * Each use of the member's data.
 * @param {Party} site @param {Get} get @returns {AsyncGenerator<Use>}
 */
export async function* verifiedUses(site, get) {
  for (let start = 0, end = Infinity; start < end; ) {
    const page = JSON.parse(await get(`/me/uses?start=${start}`));
    const checkpoint = await checkpointOf(site, page.checkpoint);
    end = Math.min(end, checkpoint.size); // reading the log adds to it
    for (const { entry, position, proof, who, salt } of page.uses) {
      const { commitment, ...fields } = await verifyIncluded(entry, position, proof, checkpoint);
      const opened = await digest("hushrec use 1", decoded(salt), decoded(page.member), who);
      if (fields.what !== "access" && commitment !== toHex(opened)) {
        throw new VerificationError("an entry is not about this member");
      }
      yield /** @type {Use} */ ({ position, who, ...fields });
    }
    start = page.uses.length ? Math.max(start, page.uses.at(-1).position) + 1 : end;
  }
}
