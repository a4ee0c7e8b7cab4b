// The one script that a page loads. With `data-pins` on its tag, it connects by itself.

import { connect } from "./client.js";
import { ConsentElement } from "./consent-element.js";
import { ClientElement } from "./element.js";
import { ListElement } from "./list-element.js";

export { Client, connect } from "./client.js";
export { VerificationError } from "./crypto.js";

const tag = [...document.scripts].find((script) => script.src === import.meta.url);
const { pins, account, ticket, item } = tag?.dataset ?? {};

/** The tag's client, or null. */
export const ready = pins ? connect({ pins, account, ticket }) : Promise.resolve(null);

ClientElement.shared = ready;
customElements.define("hushrec-list", ListElement);
customElements.define("hushrec-consent", ConsentElement);

ready.then(async (client) => {
  if (!client) return;
  // Contributing waits for a page after the one that asked, when there is a history to tell.
  const agreed = client.consent.contribute;
  if (item) await addOnceAllowed(client, item);
  if (agreed) await client.contribute();
});

/** @param {import("./client.js").Client} client @param {string} item */
async function addOnceAllowed(client, item) {
  while (!client.consent.asked) {
    await new Promise((resolve) => client.addEventListener("change", resolve, { once: true }));
  }
  await client.add(item);
}
