// <hushrec-list>. Drawing it fetches nothing about the items that it shows.

import { element as make } from "./dom.js";
import { ClientElement } from "./element.js";

/** @typedef {import("./ranking.js").Entry} Entry */

const CSS = `
  ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.5rem, 1fr)); gap: 1rem;
       margin: 0; padding: 0; list-style: none }
  li { overflow-wrap: anywhere }
  a { display: block; color: inherit; font-weight: 600; text-decoration: none }
  a[role] { cursor: pointer }
  a[role]:hover { text-decoration: underline }
  [part=picture] { display: grid; place-items: center; width: 100%; aspect-ratio: 4 / 3;
                   margin-bottom: .4rem; border-radius: .5rem; object-fit: cover;
                   color: #fff; font-size: 2.5rem }
  [part=picture]::before { content: attr(data-initial) }
  p { margin: .2rem 0 0; font-size: .85em }
`;

export class ListElement extends ClientElement {
  static observedAttributes = ["kind", "item", "n", "category", "heading"];
  #draws = 0;

  constructor() {
    super(CSS);
  }

  /** A similar list takes a request, and does not follow the history. */
  changed() {
    if (this.getAttribute("kind") !== "similar") this.draw();
  }

  async draw() {
    if (!this.client) return;
    const draw = ++this.#draws;
    const entries = await this.#entries(this.client).catch((error) => {
      this.dispatchEvent(new ErrorEvent("error", { error, message: error.message }));
      return [];
    });
    if (draw !== this.#draws) return;
    const heading = this.getAttribute("heading");
    const above = heading ? [make("h2", { part: "heading" }, heading)] : [];
    const list = make("ul", { part: "list" }, ...entries.map(row));
    this.root.replaceChildren(...(entries.length ? [...above, list] : []));
  }

  /** @param {import("./client.js").Client} client */
  async #entries(client) {
    const category = this.getAttribute("category");
    const query = {
      n: Number(this.getAttribute("n") ?? 10),
      categories: category ? [category] : [],
    };
    const kind = this.getAttribute("kind") ?? "for-you";
    if (kind === "for-you") return client.forYou(query);
    if (kind === "similar") return client.similar(this.getAttribute("item") ?? "", query);
    if (kind === "popular") return client.popular(query);
    if (kind === "non-profiled") return client.nonProfiled(query);
    throw new Error("kind is for-you, similar, popular or non-profiled");
  }
}

/** @param {Entry} entry */
function row(entry) {
  const anchor = make("a", { part: "title" }, picture(entry), entry.title);
  if (entry.link) linkWhenUsed(anchor, entry.link);
  const [cause] = entry.because;
  const why = cause
    ? `Because you liked ${cause.title}`
    : entry.source === "pinned"
      ? "Featured"
      : "";
  const below = why ? [make("p", { part: "because" }, why)] : [];
  return make("li", { part: "item", "data-item": entry.item }, anchor, ...below);
}

/**
 * Browsers and scripts prefetch links, which would tell the list.
 * @param {HTMLAnchorElement} anchor @param {string} link
 */
function linkWhenUsed(anchor, link) {
  anchor.setAttribute("role", "link");
  anchor.tabIndex = 0;
  const arm = () => (anchor.href = link);
  for (const use of ["click", "auxclick", "contextmenu"]) anchor.addEventListener(use, arm);
  anchor.addEventListener("keydown", ({ key }) => key === "Enter" && arm());
}

/** @param {Entry} entry */
function picture({ picture, title }) {
  if (picture) return make("img", { part: "picture", src: picture, alt: "" });
  const letters = [...title];
  const tile = make("span", { part: "picture", "aria-hidden": "true", "data-initial": letters[0] });
  const hue = letters.reduce((sum, letter) => (31 * sum + letter.charCodeAt(0)) % 360, 0);
  tile.style.background = `hsl(${hue} 40% 32%)`;
  return tile;
}
