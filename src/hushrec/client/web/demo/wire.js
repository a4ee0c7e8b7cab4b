/** A record of every request that this page makes, taken as it is made. */

/**
 * @typedef {object} Sent
 * @property {string} method
 * @property {string} url
 * @property {string[]} headers those that the page set
 * @property {string} body
 * @property {number} size of the body, in bytes
 */

const MASK = "(your secret key)";

/** @type {Sent[]} */
export const sent = [];
/** Gets "sent" when a request has been answered, or has failed. */
export const wire = new EventTarget();
/** For the panel's own reading of the servers, which would otherwise set off another. */
export const unrecordedFetch = fetch.bind(globalThis);

/** @param {RequestInfo | URL} input @param {RequestInit} [options] */
globalThis.fetch = async (input, options) => {
  const request = new Request(input instanceof Request ? input.clone() : input, options);
  const body = await request.arrayBuffer();
  /** @type {string[]} */
  const headers = [];
  request.headers.forEach((value, name) => {
    headers.push(`${name}: ${name === "authorization" ? `Bearer ${MASK}` : value}`);
  });
  const url = request.url.replace(location.origin, "");
  const text = new TextDecoder().decode(body).replace(/(?<="token":")[^"]+/, MASK);
  sent.push({ method: request.method, url, headers, body: text, size: body.byteLength });
  try {
    return await unrecordedFetch(input, options);
  } finally {
    wire.dispatchEvent(new Event("sent"));
  }
};

/** How many scripts, styles and pictures the browser has loaded for this page. */
export function filesLoaded() {
  const loaded = /** @type {PerformanceResourceTiming[]} */ (
    performance.getEntriesByType("resource")
  );
  return loaded.filter((entry) => entry.initiatorType !== "fetch").length;
}
