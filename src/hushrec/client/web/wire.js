// Every request that the client makes goes through here, and is reported.

import { parseJson, utf8 } from "./crypto.js";

/**
 * @typedef {object} Sent
 * @property {string} purpose
 * @property {string} method
 * @property {string} url
 * @property {number} status 0 if there was no answer
 * @property {number} size
 * @property {number} received
 * @property {{node: string, size: number}[]} [parts]
 */

export const privacyControl = () => Boolean(Reflect.get(navigator, "globalPrivacyControl"));

/** The site could not be reached, or refused. */
export class RequestError extends Error {
  name = "RequestError";
}

/** The site answered, and said no. */
export class RefusedError extends RequestError {
  name = "RefusedError";
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Wire {
  /**
   * @param {string} site by default, where this script came from
   * @param {(request: Sent) => void} report
   */
  constructor(site = new URL("..", import.meta.url).href, report = () => {}) {
    this.site = site.replace(/\/+$/, "");
    this.report = report;
  }

  /**
   * To the site, without cookies or a referrer.
   * @param {string} purpose @param {string} path
   * @param {{json?: object, method?: string, token?: string, cache?: RequestCache,
   *   parts?: Sent["parts"]}} options
   */
  send(purpose, path, { json, method = json ? "POST" : "GET", token, cache, parts } = {}) {
    /** @type {RequestInit} */
    const options = {
      method,
      body: json && utf8(JSON.stringify(json)),
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      cache: cache ?? "no-store",
      credentials: "omit",
      referrerPolicy: "no-referrer",
      redirect: "error",
    };
    return this.fetch(purpose, this.site + path, options, parts);
  }

  /** @param {Parameters<Wire["send"]>} request */
  async call(...request) {
    return parseJson((await this.send(...request)).body);
  }

  /**
   * @param {string} purpose @param {string} address @param {RequestInit} options
   * @param {Sent["parts"]} [parts]
   */
  async fetch(purpose, address, options, parts) {
    const url = new URL(address, location.href).href;
    const size = options.body instanceof Uint8Array ? options.body.length : 0;
    const sent = { purpose, method: options.method ?? "GET", url, size, ...(parts && { parts }) };
    let reply;
    let body = new Uint8Array(0);
    try {
      reply = await fetch(url, options);
      body = new Uint8Array(await reply.arrayBuffer());
    } catch {
      throw new RequestError("the site cannot be reached; try again later");
    } finally {
      this.report({ ...sent, status: reply?.status ?? 0, received: body.length });
    }
    const { ok, status } = reply;
    if (!ok) throw new RefusedError(reason(body) ?? `the site answered ${status}`, status);
    return { body, stamp: reply.headers.get("Hushrec-Stamp") ?? "" };
  }
}

/** @param {import("./crypto.js").Bytes} body @returns {string | undefined} */
function reason(body) {
  try {
    return parseJson(body).error;
  } catch {
    return undefined;
  }
}
