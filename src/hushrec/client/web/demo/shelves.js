/** The books on the page: one shelf at a time, and the list. */

import { element } from "../dom.js";
import { keepingFocus } from "../focus.js";
import { cover } from "./covers.js";
import { byId } from "./page.js";

/** @typedef {import("./page.js").Book} Book */

const A_PAGE = 16;
const EVERY_SHELF = "all";
const HUES = [355, 215, 262, 335, 28, 12, 160, 192];

export class Shelves {
  /** @type {Set<string>} */
  #liked = new Set();
  #shown = A_PAGE;
  #books;
  #names;
  #shelf = EVERY_SHELF;
  #pick;

  /**
   * @param {Book[]} books
   * @param {(id: string) => void} pick
   */
  constructor(books, pick) {
    const inOrder = [...books].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
    this.#books = new Map(inOrder.map((book) => [book.id, book]));
    this.#names = [...new Set(inOrder.map((book) => book.categories[0]))];
    this.#pick = pick;
    byId("more").onclick = () => {
      const first = this.#shown;
      this.#shown += A_PAGE;
      this.#showShelf();
      byId("shelf").querySelectorAll("button")[first]?.focus();
    };
  }

  /** @param {string} id */
  titleOf = (id) => this.#books.get(id)?.title ?? id;

  /** @param {Set<string>} liked */
  showLiked(liked) {
    this.#liked = liked;
    this.#showShelf();
  }

  /** @param {import("./page.js").Suggestion[]} suggestions */
  showList(suggestions) {
    const rows = suggestions.map(({ id, title, because }, place) => {
      const reason = `because you liked ${this.titleOf(because[0])}`;
      const why = because.length > 0 && element("p", { class: "because" }, reason);
      return element("li", {}, this.#button(id, title || id, `place ${place}`), why);
    });
    keepingFocus(byId("list"), rows);
    byId("list-title").textContent = suggestions.some(({ because }) => because.length)
      ? "For you"
      : "Popular now";
  }

  #showShelf() {
    keepingFocus(
      byId("shelves"),
      [EVERY_SHELF, ...this.#names].map((name) => this.#chip(name)),
    );
    const books = this.#shelf === EVERY_SHELF ? this.#mixed() : this.#on(this.#shelf);
    const rows = books
      .slice(0, this.#shown)
      .map(({ id, title }) => element("li", {}, this.#button(id, title, id)));
    keepingFocus(byId("shelf"), rows);
    byId("more").hidden = this.#shown >= books.length;
  }

  /** @param {string} shelf */
  #on(shelf) {
    return [...this.#books.values()].filter((book) => book.categories[0] === shelf);
  }

  /** One from each shelf in turn. */
  #mixed() {
    const placed = this.#names.flatMap((name) =>
      this.#on(name).map((book, place) => ({ book, place })),
    );
    return placed.sort((a, b) => a.place - b.place).map(({ book }) => book);
  }

  /** @param {string} name */
  #chip(name) {
    const onclick = () => {
      [this.#shelf, this.#shown] = [name, A_PAGE];
      this.#showShelf();
    };
    const pressed = String(name === this.#shelf);
    return element("button", { "aria-pressed": pressed, "data-key": name, onclick }, name);
  }

  /**
   * @param {string} id
   * @param {string} title
   * @param {string} key
   */
  #button(id, title, key) {
    const shelf = this.#names.indexOf(this.#books.get(id)?.categories[0] ?? "");
    const state = { "aria-pressed": String(this.#liked.has(id)), "data-key": key };
    return element(
      "button",
      { class: "book", ...state, onclick: () => this.#pick(id) },
      cover(title, HUES[shelf % HUES.length] ?? 40),
      element("span", { class: "title" }, title),
    );
  }
}
