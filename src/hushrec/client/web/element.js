// What the two custom elements share. Text only ever enters the page as text nodes.

/** @typedef {import("./client.js").Client} Client */

export class ClientElement extends HTMLElement {
  /** @type {Promise<Client | null>} the script tag's client */
  static shared = Promise.resolve(null);
  /** @type {Client | null} */
  #client = null;
  #changed = () => this.changed();

  /** A constructed sheet needs no exception in a Content-Security-Policy. @param {string} css */
  constructor(css) {
    super();
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`:host { display: block } :host([hidden]) { display: none } ${css}`);
    this.root = this.attachShadow({ mode: "open" });
    this.root.adoptedStyleSheets = [sheet];
  }

  get client() {
    return this.#client;
  }

  set client(client) {
    this.disconnectedCallback();
    this.#client = client;
    if (!this.isConnected) return;
    client?.addEventListener("change", this.#changed);
    this.draw();
  }

  async connectedCallback() {
    // A page may have set the property before the element was defined.
    const early = Object.getOwnPropertyDescriptor(this, "client")?.value;
    Reflect.deleteProperty(this, "client");
    const client = early ?? this.#client ?? (await ClientElement.shared.catch(() => null));
    this.client = this.#client ?? client;
  }

  disconnectedCallback() {
    this.#client?.removeEventListener("change", this.#changed);
  }

  attributeChangedCallback() {
    this.draw();
  }

  changed() {
    this.draw();
  }

  draw() {}
}
