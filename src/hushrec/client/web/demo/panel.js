/** The panel: what left this browser, and what each server has. */

import { element } from "../dom.js";
import { counted } from "../member/parts.js";
import { byId } from "./page.js";
import { filesLoaded, sent, unrecordedFetch, wire } from "./wire.js";

/**
 * @typedef {{label: string, value: string, raw: boolean}} Fact
 * @typedef {{server: string, role: string, facts: Fact[]}} Holding
 */

export class Panel {
  #shown = 0;
  #picks = 0;
  #readings = 0;
  #timer = 0;

  /** @param {(work: () => Promise<void>) => void} attempt shows what goes wrong */
  constructor(attempt) {
    this.attempt = attempt;
    byId("show-panel").onclick = () => this.#setOpen(Boolean(byId("panel").hidden));
    byId("close-panel").onclick = () => this.#setOpen(false);
    byId("panel").onkeydown = (event) => void (event.key === "Escape" && this.#setOpen(false));
    wire.addEventListener("sent", () => this.#refresh());
  }

  notePick() {
    this.#picks += 1;
    this.#refresh();
  }

  /** @param {boolean} open */
  #setOpen(open) {
    byId("panel").hidden = !open;
    byId("show-panel").ariaExpanded = String(open);
    byId(open ? "panel-title" : "show-panel").focus();
    this.#refresh();
  }

  #refresh() {
    if (byId("panel").hidden) return;
    byId("wire").prepend(...sent.slice(this.#shown).map(requestRow).reverse());
    this.#shown = sent.length;
    byId("wire-summary").textContent =
      `${counted(this.#picks, "click")} on books, and ${counted(sent.length, "request")},` +
      " newest first. Open one to read it.";
    byId("wire-rest").textContent =
      `Besides these: the page, ${counted(filesLoaded(), "file")} of code and style, and this` +
      " panel's own questions. Requests to /shop/ carry the shop's sign-in cookie.";
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.attempt(() => this.#readServers()), 100);
  }

  async #readServers() {
    const reading = ++this.#readings;
    const reply = await unrecordedFetch("/shop/api/servers");
    /** @type {Holding[]} */
    const holdings = await reply.json();
    if (reading === this.#readings) byId("servers").replaceChildren(...holdings.map(serverCard));
  }
}

/** @param {import("./wire.js").Sent} request */
function requestRow({ method, url, headers, body, size }) {
  const summary = element(
    "summary",
    {},
    element("span", { class: "size" }, size ? counted(size, "byte") : "no body"),
    element("code", {}, `${method} ${url}`),
  );
  const whole = element("pre", {}, [`${method} ${url}`, ...headers, "", body].join("\n").trim());
  return element("li", {}, element("details", {}, summary, whole));
}

/** @param {Holding} holding */
function serverCard({ server, role, facts }) {
  const rows = facts.map(({ label, value, raw }) =>
    element("div", {}, element("dt", {}, label), element("dd", { class: raw && "raw" }, value)),
  );
  return element(
    "div",
    { class: "server" },
    element("h4", {}, server),
    element("p", { class: "small" }, role),
    element("dl", {}, ...rows),
  );
}
