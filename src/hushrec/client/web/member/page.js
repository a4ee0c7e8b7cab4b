/** `<hushrec-member>`: the page on which a person sees and controls their own data. */

import { element } from "../dom.js";
import { keepingFocus } from "../focus.js";
import { Controls } from "./controls.js";

/**
 * @typedef {{cards: (controls: Controls, naming: Naming) => Promise<HTMLElement[]>}} OwnCards
 * @typedef {import("./consent.js").ConsentSubject | import("./shares.js").SharesSubject
 *   | OwnCards} Subject
 * @typedef {{titleOf?: (id: string) => string}} Naming
 */

export class MemberPage extends HTMLElement {
  static tag = "hushrec-member";

  #heading = element("h2", { tabindex: "-1" }, "Your page");
  #status = element("p", { role: "status" });
  #problem = element("p", { role: "alert" });
  #cards = element("div", { class: "cards" });
  #controls = new Controls((work) => void this.#act(work));
  #queue = Promise.resolve();
  /** @type {(Subject & Naming) | undefined} */
  #subject;

  constructor() {
    super();
    const href = new URL("page.css", import.meta.url).href;
    this.attachShadow({ mode: "open" }).append(
      element("link", { rel: "stylesheet", href }),
      this.#heading,
      this.#cards,
      element("div", { class: "messages" }, this.#status, this.#problem),
    );
  }

  /**
   * Show this person's page. Call it again whenever the host has changed their data.
   * @param {Subject & Naming} subject
   */
  show(subject) {
    return this.#inTurn(() => {
      this.#subject = subject;
      this.#controls.state.clear();
      this.#cards.replaceChildren();
    });
  }

  /** @param {() => import("./controls.js").Outcome} work */
  async #act(work) {
    await this.#inTurn(work);
    this.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** The page is drawn after a failure too, so that no control shows what did not happen.
   * @param {() => import("./controls.js").Outcome} work */
  #inTurn(work) {
    const report = (/** @type {Error} */ error) =>
      void (this.#problem.textContent ||= error.message);
    return (this.#queue = this.#queue.then(async () => {
      this.#status.textContent = this.#problem.textContent = "";
      this.#cards.ariaBusy = "true";
      const said = await Promise.resolve().then(work).catch(report);
      await this.#draw().catch(report);
      this.#status.textContent = said ?? "";
      this.#cards.ariaBusy = null;
    }));
  }

  async #draw() {
    const subject = this.#subject;
    if (!subject) return;
    const cards =
      "cards" in subject
        ? await subject.cards(this.#controls, subject)
        : "visitor" in subject
          ? await (await import("./consent.js")).cards(subject, this.#controls)
          : await (await import("./shares.js")).cards(subject, this.#controls);
    keepingFocus(this.#cards, cards, this.#heading);
  }
}

if (!customElements.get(MemberPage.tag)) customElements.define(MemberPage.tag, MemberPage);
