/** The bookshop: a host page, which uses hushrec as any other would. */

import "./wire.js"; // first, so that it sees every request

import { element } from "../dom.js";
import { MemberPage } from "../member/page.js";
import { askShop, byId } from "./page.js";
import { Panel } from "./panel.js";
import { Shelves } from "./shelves.js";

const LISTED = 6;

/** @type {import("./page.js").Start} */
const start = await askShop("GET", "start");
/** @type {{openReader: typeof import("./shares.js").openReader}} */
const { openReader } = await import(`./${start.mode}.js`);
const memberPage = /** @type {MemberPage} */ (document.querySelector(MemberPage.tag));
const signInDialog = /** @type {HTMLDialogElement} */ (byId("sign-in"));
const panel = new Panel((work) => work().catch(showProblem));
const shelves = new Shelves(start.books, (id) => inTurn(() => pick(id)));
/** @type {import("./page.js").Reader} */
let reader;
let liked = new Set();
let queue = Promise.resolve();

/** Quick clicks take effect in order. @param {() => Promise<void>} work */
function inTurn(work) {
  const turn = queue
    .then(() => byId("problem").replaceChildren())
    .then(work)
    .catch(showProblem);
  queue = turn;
  byId("main").ariaBusy = "true";
  turn.then(() => queue === turn && (byId("main").ariaBusy = null));
}

/** @param {Error} error */
function showProblem(error) {
  byId("problem").textContent = error.message;
}

/** @param {string} id */
async function pick(id) {
  panel.notePick();
  await reader.setLiked(id, !liked.has(id));
  await showBooks();
}

async function showBooks() {
  shelves.showLiked((liked = await reader.liked()));
  showInvitation();
  try {
    const { items, note } = await reader.list(LISTED);
    shelves.showList(items);
    byId("list-note").textContent = note;
  } catch (error) {
    shelves.showList([]);
    byId("list-note").textContent = "No list can be shown.";
    throw error;
  }
}

function showInvitation() {
  const text = reader.invitation();
  const action = start.customer
    ? element("a", { href: "#you" }, "Go to your page")
    : element("button", { onclick: () => signInDialog.showModal() }, "Sign in to take part");
  byId("invitation").replaceChildren(...(text ? [element("p", {}, text), action] : []));
}

async function showPage() {
  const own = location.hash === "#you";
  [byId("books-page").hidden, byId("you-page").hidden] = [own, !own];
  [byId("to-books").ariaCurrent, byId("to-you").ariaCurrent] = own
    ? [null, "page"]
    : ["page", null];
  await (own ? memberPage.show({ ...reader.subject, titleOf: shelves.titleOf }) : showBooks());
}

/** @param {string} customer none for a guest */
async function become(customer) {
  const picked = start.customer ? [] : [...liked]; // a guest's picks come along
  start.customer = customer;
  reader = await openReader(start, picked);
  const button = byId("account").querySelector("button") ?? element("button");
  button.textContent = customer ? "Sign out" : "Sign in";
  button.onclick = () => (customer ? inTurn(signOut) : signInDialog.showModal());
  byId("account").querySelector("span")?.remove();
  if (customer) byId("account").prepend(element("span", {}, customer));
  if (!button.isConnected) byId("account").append(button);
  await showPage();
}

async function signOut() {
  await reader.leave();
  await askShop("POST", "sign-out");
  await become("");
}

byId("trial").textContent = `A hushrec demo, with made-up books and customers. ${start.warning}`;
byId("cancel").onclick = () => signInDialog.close();
byId("sign-in-form").onsubmit = (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("name"));
  const name = field.value.trim();
  field.value = "";
  signInDialog.close();
  inTurn(async () => {
    await askShop("POST", "sign-in", { name });
    await reader.leave();
    await become(name);
  });
};
addEventListener("hashchange", () => inTurn(showPage));
inTurn(() => become(start.customer));
