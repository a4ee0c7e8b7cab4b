// <hushrec-consent>: the three questions. No box starts ticked.

import { element as make } from "./dom.js";
import { ClientElement } from "./element.js";

const CSS = `
  fieldset { margin: 0; padding: .75rem 1rem; border: 1px solid; border-radius: .5rem; min-width: 0 }
  legend { font-weight: 600 }
  label { display: flex; gap: .6rem; align-items: center; margin: .5rem 0 }
  input { flex: none; width: 1.5rem; height: 1.5rem; margin: 0 }
  button { margin: .4rem .6rem 0 0; padding: .5rem 1rem; font: inherit }
`;
const QUESTIONS = {
  keep: "Keep what I look at in this browser, and use it for my recommendations.",
  mine: "This device is mine, so keep it after this visit.",
  contribute: "Help others: add my history to noisy totals, in shares that no one server can read.",
};

const ENCRYPTED =
  "Match me with people like me: keep my history at two servers, in halves that neither can read.";

export class ConsentElement extends ClientElement {
  static observedAttributes = ["always"];
  #shown = "";

  constructor() {
    super(CSS);
  }

  draw() {
    const { client } = this;
    const wanted = client?.supported && (!client.consent.asked || this.hasAttribute("always"));
    const shown = JSON.stringify(wanted ? client.consent : null);
    if (shown === this.#shown) return; // or it would lose the focus and unsaved ticks
    this.#shown = shown;
    this.root.replaceChildren(...(wanted ? [form(client)] : []));
  }
}

/** @param {import("./client.js").Client} client */
function form(client) {
  const names = /** @type {const} */ (["keep", "mine", "contribute"]);
  const boxes = names.map((name) => make("input", { type: "checkbox", name }));
  names.forEach((name, k) => (boxes[k].checked = client.consent[name]));
  const [keep, mine, contribute] = boxes;
  const constrain = () => {
    mine.disabled = !keep.checked;
    mine.checked &&= !mine.disabled;
    contribute.disabled = !mine.checked || client.privacyControl;
    contribute.checked &&= !contribute.disabled;
  };
  constrain();
  const [save, refuse] = ["Save", "No thanks"].map((text) =>
    make("button", { part: "button" }, text),
  );
  save.onclick = () =>
    client.answer({ keep: keep.checked, mine: mine.checked, contribute: contribute.checked });
  refuse.onclick = () => client.answer({ keep: false });
  const questions = client.encrypted ? { ...QUESTIONS, contribute: ENCRYPTED } : QUESTIONS;
  const labels = names.map((name, k) => make("label", {}, boxes[k], questions[name]));
  const signal = "Your browser sends Global Privacy Control, so nothing is contributed.";
  const notes = client.privacyControl ? [make("p", {}, signal)] : [];
  const legend = make("legend", {}, "Recommendations");
  const fields = make("fieldset", { part: "form" }, legend, ...labels, ...notes, save, refuse);
  fields.onchange = constrain;
  return fields;
}
