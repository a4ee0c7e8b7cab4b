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

/** The site could not be reached, or refused. */
export class RequestError extends Error {
  name = "RequestError";
}

export class Wire {
  /** @param {string} site @param {(request: Sent) => void} report */
  constructor(site, report) {
    this.site = site;
    this.report = report;
  }

  /**
   * To the site, without cookies or a referrer. A body makes it a POST.
   * @param {string} purpose @param {string} path
   * @param {{json?: object, cache?: RequestCache, parts?: Sent["parts"]}} options
   */
  send(purpose, path, { json, cache = "no-store", parts } = {}) {
    const post = json ? { method: "POST", body: utf8(JSON.stringify(json)) } : {};
    /** @type {RequestInit} */
    const anonymous = { credentials: "omit", referrerPolicy: "no-referrer", redirect: "error" };
    return this.fetch(purpose, this.site + path, { ...post, ...anonymous, cache }, parts);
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
    if (!reply.ok) throw new RequestError(reason(body) ?? `the site answered ${reply.status}`);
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
