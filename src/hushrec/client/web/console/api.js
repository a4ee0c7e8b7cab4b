// Calls to the site. The key travels only as a Bearer header: with no cookie, a request that
// another site causes carries nothing.

const ROOT = new URL("../../", import.meta.url);
const STORED = "hushrec console key";

/** Fires "denied" when the site refuses the key that is in use. */
export const session = new EventTarget();

let key = inTab((storage) => storage.getItem(STORED)) ?? "";

export const hasKey = () => key !== "";

/** @param {string} next "" forgets the key */
export function useKey(next) {
  key = next;
  inTab((storage) => (next ? storage.setItem(STORED, next) : storage.removeItem(STORED)));
}

/**
 * Where a browser refuses storage, the key lasts until the page is left.
 * @template T
 * @param {(storage: Storage) => T} use
 */
function inTab(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/**
 * @param {string} path
 * @param {object} [body]
 */
async function send(path, body) {
  const sent = key;
  const response = await fetch(new URL(path, ROOT), {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" },
    cache: "no-store",
    credentials: "omit",
    redirect: "error",
  }).catch(() => {
    throw new Error("the site cannot be reached; check that it is running, then try again");
  });
  if (response.ok) return response;
  if (response.status === 403 && sent === key) session.dispatchEvent(new Event("denied"));
  const problem = await response.json().catch(() => null);
  throw new Error(problem?.error ?? `the site answered ${response.status}`);
}

/**
 * @param {string} path
 * @param {Record<string, string>} [query]
 * @returns {Promise<any>}
 */
export const get = async (path, query) =>
  (await send(query ? `${path}?${new URLSearchParams(query)}` : path)).json();

/** @type {(path: string, body: object) => Promise<any>} */
export const post = async (path, body) => (await send(path, body)).json();

/** @param {string} path */
export const getText = async (path) => (await send(path)).text();
