// What the operator acts with: buttons, forms, and the dialog that asks first.

import { element as h, fill } from "../dom.js";
import { reason } from "./format.js";
import { problem, row } from "./parts.js";

/**
 * @typedef {import("../dom.js").Child} Child
 * @typedef {import("../dom.js").Attributes} Attributes
 */

const NEWS_LASTS = 6000; // milliseconds

export const news = h("div", { class: "news", role: "status" });

/** @param {string} text what has just been done */
export function announce(text) {
  const said = h("p", {}, text);
  fill(news, said);
  setTimeout(() => said.remove(), NEWS_LASTS);
}

/** @param {unknown} error stays until it is dismissed or replaced */
function announceFailure(error) {
  const dismiss = button("Dismiss", () => fill(news));
  fill(news, h("p", { class: "failed" }, reason(error), dismiss));
}

/**
 * Run one task at a time. The control is not `disabled` meanwhile, which would drop the focus.
 * @param {HTMLElement} control
 * @param {() => unknown} task
 * @param {(error: unknown) => void} failed
 */
async function once(control, task, failed) {
  if (control.hasAttribute("aria-disabled")) return;
  control.setAttribute("aria-disabled", "true");
  try {
    await task();
  } catch (error) {
    failed(error);
  } finally {
    control.removeAttribute("aria-disabled");
  }
}

/**
 * @param {string} text
 * @param {() => unknown} task
 * @param {Attributes} attributes
 */
export function button(text, task, attributes = {}) {
  const element = h("button", { type: "button", "data-key": text, ...attributes }, text);
  element.addEventListener("click", () => once(element, task, announceFailure));
  return element;
}

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
export const field = (label, control) => h("label", {}, h("span", {}, label), control);

/** @param {Record<string, string>} options each value, and what it is called */
export const choice = (options) =>
  h("select", {}, ...Object.entries(options).map(([value, text]) => h("option", { value }, text)));

/**
 * @param {string} verb on its button
 * @param {Child[]} fields
 * @param {() => unknown} task
 * @param {{tone?: string, beside?: Child}} options
 */
export function form(verb, fields, task, { tone = "primary", beside } = {}) {
  const submit = h("button", { class: tone }, verb);
  const outcome = h("div", { class: "outcome" });
  const element = h("form", {}, ...fields, row(beside, submit), outcome);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(outcome);
    once(submit, task, (error) => fill(outcome, problem(error)));
  });
  return element;
}

/**
 * Ask before doing `task`. Cancel comes before the verb, so that a stray Enter does nothing.
 * @param {{title: string, body: Child[], verb: string, tone?: string}} question
 * @param {() => Promise<string>} task returns what to announce
 * @param {() => unknown} after runs even if the task fails, as it may have been done in part
 */
export function ask({ title, body, verb, tone }, task, after) {
  const dialog = h("dialog", { "aria-labelledby": "question" });
  const agree = async () => {
    beside.textContent = "Stop waiting"; // the site carries on, so it is too late to cancel
    try {
      const done = await task();
      dialog.close();
      announce(done);
    } catch (error) {
      if (dialog.open) throw error;
      announceFailure(error);
    } finally {
      beside.textContent = "Cancel";
      after();
    }
  };
  const beside = button("Cancel", () => dialog.close());
  fill(dialog, h("h2", { id: "question" }, title), form(verb, body, agree, { tone, beside }));
  dialog.addEventListener("close", () => {
    dialog.remove();
    // The button that opened it may have been redrawn meanwhile.
    if (document.activeElement === document.body) document.querySelector("h1")?.focus();
  });
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {number} offset of the first row that is shown
 * @param {number} size of a page
 * @param {number} total
 * @param {(offset: number) => unknown} turnTo
 */
export const pager = (offset, size, total, turnTo) =>
  total > size &&
  h(
    "div",
    { class: "row pager" },
    h("span", {}, `Page ${offset / size + 1} of ${Math.ceil(total / size)}`),
    button("Previous", () => turnTo(offset - size), { disabled: !offset }),
    button("Next", () => turnTo(offset + size), { disabled: offset + size >= total }),
  );
