// The console's frame: signing in and out, and going from view to view.

import { get, hasKey, session, useKey } from "./api.js";
import { button, field, form, news } from "./controls.js";
import { element as h, fill } from "../dom.js";
import { code, note, problem } from "./parts.js";
import { books } from "./views/books.js";
import { budget } from "./views/budget.js";
import { catalog } from "./views/catalog.js";
import { claims } from "./views/claims.js";
import { cohorts } from "./views/cohorts.js";
import { companies } from "./views/companies.js";
import { ledger } from "./views/ledger.js";
import { loyalty } from "./views/loyalty.js";
import { models, pooling } from "./views/models.js";
import { overview } from "./views/overview.js";
import { guestPreview, preview } from "./views/preview.js";
import { rounds } from "./views/rounds.js";
import { encryptedOverview, tokensOverview } from "./views/standing.js";

/**
 * @typedef {import("./forms.js").Site} Site
 * @typedef {(site: Site) => import("../dom.js").Child[]} View
 */

const WITH_MEMBERS = {
  Overview: overview,
  Companies: companies,
  Claims: claims,
  Books: books,
  Loyalty: loyalty,
  Models: pooling,
  Catalog: catalog,
  Preview: guestPreview,
  Ledger: ledger,
};
/** @type {Record<Site["mode"], Record<string, View>>} */
const VIEWS = {
  shares: {
    Overview: overview,
    Rounds: rounds,
    Budget: budget,
    Models: models,
    Catalog: catalog,
    Preview: preview,
    Ledger: ledger,
  },
  encrypted: { Overview: encryptedOverview, Catalog: catalog, Ledger: ledger },
  tokens: { Overview: tokensOverview, Catalog: catalog, Preview: preview, Ledger: ledger },
  consent: WITH_MEMBERS,
  cohorts: { ...WITH_MEMBERS, Cohorts: cohorts },
};
const REFUSED = "the site refused this key; it must have the scope console, and not be revoked";

const brand = () =>
  h("p", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "hushrec console");

/** @param {unknown} [error] why the last key did not do */
function signOut(error) {
  useKey("");
  window.onhashchange = null;
  const key = h("input", { type: "password", required: true, autocomplete: "off" });
  const signIn = async () => {
    const typed = key.value.trim();
    if (!/^[!-~]+$/.test(typed)) throw new Error("that is not a key; copy it again");
    useKey(typed);
    await enter();
  };
  const main = h(
    "main",
    { class: "door" },
    brand(),
    h("h1", {}, "Sign in"),
    error !== undefined && problem(error),
    form("Sign in", [field("API key", key)], signIn),
    note("Make a key on the site's machine. It is kept in this tab, until you sign out."),
    code("hushrec keys add DIR NAME --scope console"),
  );
  document.title = "Sign in · hushrec console";
  fill(news);
  fill(document.body, main);
  key.focus();
}

async function enter() {
  try {
    const kind = await get("v1/operator/site");
    frame({ ...kind, name: (await get("health")).name });
  } catch (error) {
    if (hasKey()) signOut(error);
  }
}

/** @param {Site} site */
function frame(site) {
  const places = Object.entries(VIEWS[site.mode]).map(([name, view]) => {
    return { name, view, link: h("a", { href: `#${name.toLowerCase()}` }, name) };
  });
  const main = h("main");

  function show() {
    const here = places.find(({ link }) => link.hash === location.hash) ?? places[0];
    if (!here) return;
    for (const { link } of places) link.setAttribute("aria-current", String(link === here.link));
    const heading = h("h1", { tabindex: -1 }, here.name);
    document.title = `${here.name} · ${site.name} · hushrec console`;
    document.querySelector("dialog")?.close();
    fill(news);
    fill(main, h("div", { class: "top" }, heading, button("Refresh", show)), ...here.view(site));
    heading.focus();
  }

  const header = h(
    "header",
    {},
    brand(),
    h("p", { class: "site" }, h("b", {}, site.name), `${site.mode} mode`),
    h("nav", { "aria-label": "Views" }, ...places.map(({ link }) => link)),
    button("Sign out", () => signOut()),
  );
  fill(document.body, h("div", { class: "frame" }, header, main), news);
  window.onhashchange = show;
  show();
}

session.addEventListener("denied", () => signOut(REFUSED));
if (hasKey()) enter();
else signOut();
