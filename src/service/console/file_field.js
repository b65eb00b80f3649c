// The part of a form that takes files.

import { make } from "./dom.js";

/** @typedef {import("./server.js").Field} Field */

const WORLD_FILE = /\.(tfw|tiff?w|pgw|pngw|jgw|jpe?gw|bpw|gfw)$/i;

/** @param {string} name */
const withoutExtension = (name) => name.replace(/\.[^.]*$/, "");

/** @param {string} name */
const extensionOf = (name) => name.slice(withoutExtension(name).length).toLowerCase();

export class FileField {
  /** @type {{file: File, key: HTMLInputElement}[]} */
  #entries = [];
  #list = make("ul", { className: "files" });

  /**
   * @param {Field} field
   * @param {boolean} runsOnEach Whether several files make a job each.
   */
  constructor(field, runsOnEach = false) {
    this.field = field;
    this.adds = field.arity === "list" || field.arity === "named";
    const picker = make("input", {
      type: "file",
      name: field.name,
      multiple: this.adds || runsOnEach || "sidecars" in field,
    });
    picker.addEventListener("change", () => {
      this.take([...(picker.files ?? [])]);
      picker.value = "";
    });
    const invitation = make(
      "span",
      {},
      picker.multiple ? "Drop or choose files" : "Drop or choose a file",
    );
    const label = make("label", {}, field.name, make("small", {}, field.help), picker, invitation);
    this.element = make("div", { className: "drop" }, label, this.#list);
  }

  /** Without sidecars. */
  get files() {
    return this.#entries.map(({ file }) => file).filter((file) => !this.#sidecarEnding(file));
  }

  /** @param {File[]} files */
  take(files) {
    const areSidecars = files.every((file) => this.#sidecarEnding(file));
    if (!this.adds && !areSidecars) this.#entries = [];
    for (const file of files) {
      const isNamed = this.field.arity === "named";
      if (isNamed) this.#entries = this.#entries.filter((entry) => entry.file.name !== file.name);
      let value = withoutExtension(file.name)
        .replace(/\W/g, "_")
        .replace(/^(?=\d|$)/, "_");
      while (isNamed && this.#entries.some(({ key }) => key.value === value)) value += "_";
      const key = make("input", { value, ariaLabel: `The name of ${file.name}`, required: true });
      this.#entries.push({ file, key });
    }
    this.#draw();
  }

  /**
   * Throws if a sidecar belongs to no file.
   * @param {FormData} form
   * @param {File[]} files Some of its own.
   */
  addTo(form, files = this.files) {
    for (const { file, key } of this.#entries) {
      const { name, arity } = this.field;
      const ending = this.#sidecarEnding(file);
      if (files.includes(file)) form.append(arity === "named" ? key.value : name, file);
      if (!ending) continue;
      const base = file.name.replace(WORLD_FILE, ".wld").slice(0, -ending.length);
      /** @param {File} other */
      const isOwner = (other) => [other.name, withoutExtension(other.name)].includes(base);
      if (!this.files.some(isOwner)) throw new Error(`${file.name} has the name of no other file.`);
      if (files.some(isOwner)) form.append(name + ending, file);
    }
  }

  /** @param {File} file */
  #sidecarEnding(file) {
    const name = file.name.toLowerCase().replace(WORLD_FILE, ".wld");
    return this.field.sidecars?.find((ending) => name.endsWith(ending));
  }

  #draw() {
    const items = this.#entries.map((entry) => {
      const onclick = () => {
        this.#entries = this.#entries.filter((other) => other !== entry);
        this.#draw();
        this.element.querySelector("input")?.focus();
      };
      const ariaLabel = `Remove ${entry.file.name}`;
      return make(
        "li",
        {},
        ...(this.field.arity === "named" ? [entry.key] : []),
        make("output", {}, entry.file.name),
        make("button", { type: "button", ariaLabel, onclick }, "×"),
      );
    });
    this.#list.replaceChildren(...items);
  }
}

/**
 * Gives files that were dropped beside the fields to the one whose example has their extension, or
 * else to those that are empty, in order.
 * @param {File[]} files
 * @param {FileField[]} fields
 * @param {{name: string, file?: string}[]} example
 * @returns {void}
 */
export function deal(files, fields, example) {
  /** @param {FileField} one */
  const usualOf = (one) =>
    extensionOf(example.find(({ name }) => name === one.field.name)?.file ?? "");
  for (const field of fields.length > 1 ? fields : []) {
    const others = fields.filter((other) => other !== field);
    const own = files.filter((file) => extensionOf(file.name) === usualOf(field));
    if (own.length === 0 || !usualOf(field) || others.map(usualOf).includes(usualOf(field)))
      continue;
    field.take(own);
    const rest = files.filter((file) => !own.includes(file));
    return rest.length > 0 ? deal(rest, others, example) : undefined;
  }
  const list = fields.find((field) => field.adds);
  const singles = fields.filter((field) => !field.adds);
  const empty = singles.filter((field) => field.files.length === 0);
  const open = empty.length > 0 || list ? empty : singles;
  if (!list && files.length > open.length) return singles[0]?.take(files);
  open.slice(0, files.length).forEach((field, at) => field.take([files[at]]));
  list?.take(files.slice(open.length));
}
