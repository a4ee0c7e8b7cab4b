/** What a person acts with on the member's page, in any mode. */

import { element } from "../dom.js";
import { counted, note, row } from "./parts.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {Promise<string | void> | string | void} Outcome what to tell the person
 */

const A_PAGE = 8;

export class Controls {
  /** What is open or typed in, which outlasts each drawing of the page. @type {Map<string, any>} */
  state = new Map();

  /** @param {(work: () => Outcome) => void} act does the work, and draws the page again */
  constructor(act) {
    this.act = act;
  }

  /**
   * @param {string} label
   * @param {() => Outcome} work
   * @param {{about?: string, key?: string, kind?: string, disabled?: boolean}} options `about`
   *   tells apart, for a screen reader, buttons that have one label
   */
  button(label, work, { about = "", key = label + about, kind, disabled } = {}) {
    const named = { "aria-label": about ? `${label}: ${about}` : undefined, "data-key": key };
    const onclick = () => this.act(work);
    return element("button", { type: "button", class: kind, disabled, onclick, ...named }, label);
  }

  /**
   * For what cannot be undone: it asks first, and leaves the focus on the way out.
   * @param {string} label
   * @param {string} warning
   * @param {() => Outcome} work
   */
  dangerous(label, warning, work) {
    const ask = (/** @type {boolean} */ asked) => void this.state.set(label, asked);
    if (!this.state.get(label)) return row(this.button(label, () => ask(true), { kind: "danger" }));
    const confirm = () => (ask(false), work());
    return element(
      "div",
      { class: "warning", role: "alert" },
      element("p", {}, warning),
      row(
        this.button("Cancel", () => ask(false), { key: label }),
        this.button(`Yes, ${label.toLowerCase()}`, confirm, { kind: "danger" }),
      ),
    );
  }

  /**
   * @param {string} label
   * @param {boolean} checked
   * @param {(checked: boolean) => Outcome} change
   * @param {{hint?: string, disabled?: boolean}} options
   */
  toggle(label, checked, change, { hint = "", disabled } = {}) {
    const box = element("input", { type: "checkbox", checked, disabled, "data-key": label });
    box.onchange = () => {
      const wanted = box.checked;
      this.act(() => change(wanted));
    };
    const text = element("span", {}, label, hint && element("small", {}, hint));
    return element("label", { class: "toggle" }, box, text);
  }

  /**
   * One field, and the button that sends it.
   * @param {string} label
   * @param {string} action
   * @param {(text: string) => Outcome} work
   */
  field(label, action, work) {
    const plain = { required: true, maxlength: "2000", autocomplete: "off", spellcheck: "false" };
    const input = element("input", { ...plain, "data-key": label, value: this.state.get(label) });
    input.oninput = () => this.state.set(label, input.value);
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.act(async () => {
        const outcome = await work(input.value.trim());
        this.state.delete(label);
        return outcome;
      });
    };
    const send = element("button", { "data-key": action }, action);
    return element("form", { onsubmit }, element("label", {}, label, input), send);
  }

  /**
   * @param {string} label
   * @param {(text: string) => Outcome} work gets the chosen file's text
   */
  file(label, work) {
    const input = element("input", { type: "file", "data-key": label });
    input.onchange = () => {
      const chosen = input.files?.[0];
      if (chosen) this.act(async () => work(await chosen.text()));
    };
    return element("label", { class: "file" }, label, input);
  }

  /**
   * A list that shows its first few rows, and more on request.
   * @template T
   * @param {string} name
   * @param {T[]} values
   * @param {(value: T) => Child[]} cells
   * @param {string} empty
   */
  list(name, values, cells, empty) {
    if (!values.length) return note(empty);
    const shown = this.state.get(name) ?? A_PAGE;
    const rows = values.slice(0, shown).map((value) => element("li", {}, ...cells(value)));
    const more = () => void this.state.set(name, shown * 4);
    const about = `${counted(values.length - shown, "row")} of ${name}`;
    const rest = shown < values.length && row(this.button("Show more", more, { about, key: name }));
    return element("div", {}, element("ul", { "aria-label": name }, ...rows), rest);
  }
}
