/** The shop's own page and server. */

/**
 * @typedef {{id: string, title: string, categories: string[]}} Book
 * @typedef {{mode: string, warning: string, company: string, pins: any, customer: string,
 *   books: Book[]}} Start
 * @typedef {{id: string, title: string, because: string[]}} Suggestion
 *
 * @typedef {object} Reader The visitor, as the shop sees them in any mode.
 * @property {() => Promise<Set<string>>} liked
 * @property {(id: string, liked: boolean) => Promise<void>} setLiked
 * @property {(n: number) => Promise<{items: Suggestion[], note: string}>} list
 * @property {() => string} invitation what their page has to offer them now, if anything
 * @property {import("../member/page.js").Subject} subject for the member's page
 * @property {() => Promise<void>} leave on signing out
 */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {"GET" | "POST"} method
 * @param {string} route
 * @param {object} [body]
 */
export async function askShop(method, route, body) {
  const reply = await fetch(`/shop/api/${route}`, { method, body: body && JSON.stringify(body) });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error ?? answer.detail);
  return answer;
}

/** @returns {Promise<string>} */
export async function ticket() {
  return (await askShop("POST", "ticket")).ticket;
}
