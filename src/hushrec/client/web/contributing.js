// Contributing in the shares mode. encrypted/member.js has the same two functions for its mode.

import * as rounds from "./rounds.js";
import { readTicket } from "./upload.js";

/**
 * @typedef {object} Device
 * @property {import("./wire.js").Wire} wire
 * @property {import("./pins.js").Pins} pins
 * @property {import("./account.js").Account} account
 * @property {import("./lists.js").Lists} lists
 * @property {() => Promise<string>} newTicket empty for a guest
 * @property {() => boolean} mayContribute
 */

/**
 * An empty history is contributed too, so that taking part says nothing about it.
 * @param {Device} device
 */
export async function contribute({ wire, pins, account, lists, newTicket, mayContribute }) {
  const open = await rounds.openRound(wire, pins);
  if (!open) return "no round";
  if (open <= account.profile.contributed) return "already";
  const notice = await rounds.fetchNotice(wire, pins);
  const ticket = await newTicket();
  if (notice.number !== open || readTicket(ticket).round !== open) {
    throw new Error("the ticket or the notice is not for the open round; try again");
  }
  const used = await rounds.isUsed(wire, ticket);
  // Stored before it is used, so that no failure lets this device take a second ticket.
  await account.update((profile) => {
    if (profile.ticket && profile.ticket !== ticket && readTicket(profile.ticket).round >= open) {
      throw new Error("this device has used another ticket in this round or a later one");
    }
    profile.ticket = ticket;
  });
  if (!mayContribute()) return "not allowed";
  const items = notice.items.map((id) => lists.fold(id)); // the leading site's ids may be aliases
  const outcome = used
    ? "already"
    : await rounds.upload(wire, pins, { ...notice, items }, ticket, lists.interest());
  await account.update((profile) => (profile.contributed = open));
  return outcome;
}

/**
 * The account's upload may be from another device, so a ticket is asked for if `last` is old.
 * @param {Device} device @param {string} last
 */
export async function takeBack({ wire, pins, newTicket }, last) {
  const open = await rounds.openRound(wire, pins);
  if (!open) return false;
  const ticket = last && readTicket(last).round === open ? last : await newTicket();
  return Boolean(ticket) && rounds.withdraw(wire, ticket);
}
