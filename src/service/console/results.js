// Turns a result into elements. Text only ever becomes a text node.

/**
 * @typedef {{name: string, kind: string, help: string, columns: string[],
 *   fields?: Output[]}} Output
 */

const MOST_ROWS = 200;
const MOST_COLUMNS = 20;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function asText(value) {
  if (Array.isArray(value)) return `[${value.slice(0, MOST_COLUMNS).map(asText).join(", ")}]`;
  if (typeof value === "number" && !Number.isInteger(value)) return `${+value.toPrecision(6)}`;
  return value === undefined ? "" : String(value);
}

/**
 * @param {Output} output
 * @param {any[]} items
 * @returns {HTMLElement[]}
 */
function table(output, items) {
  const columns = output.fields?.map((field) => field.name) ?? output.columns;
  const rows = items.slice(0, MOST_ROWS).map((item) => {
    /** @type {unknown[]} */
    const cells = output.fields
      ? columns.map((name) => item[name])
      : [item].flat().slice(0, MOST_COLUMNS);
    return make("tr", {}, ...cells.map((cell) => make("td", {}, asText(cell))));
  });
  const head = make("thead", {}, make("tr", {}, ...columns.map((name) => make("th", {}, name))));
  const isCut = items.length > MOST_ROWS || items[0]?.length > MOST_COLUMNS;
  const count = make("small", {}, ` ${items.length} rows${isCut ? ", shown in part" : ""}`);
  return [
    make("h3", { title: output.help }, output.name, count),
    make("div", { className: "rows" }, make("table", {}, head, make("tbody", {}, ...rows))),
  ];
}

/**
 * @param {string} name
 * @param {string} url
 * @returns {HTMLElement}
 */
function file(name, url) {
  if (url.startsWith("data:image/png;")) return make("img", { src: url, alt: name });
  if (url.startsWith("data:video/")) return make("video", { src: url, controls: true });
  return download(name, url);
}

/**
 * @param {string} name
 * @param {string} url
 * @returns {HTMLElement}
 */
function download(name, url) {
  return make("p", {}, make("a", { href: url, download: name }, `Download ${name}`));
}

/**
 * @param {Output[]} outputs
 * @param {Record<string, any>} result
 * @returns {HTMLElement[]}
 */
export function resultElements(outputs, result) {
  /** @type {Map<string, HTMLElement>} By URL, as a picture may be the main result again. */
  const files = new Map();
  const facts = [];
  const tables = [];
  for (const output of outputs) {
    const value = result[output.name];
    if (value === undefined || (output.kind === "document" && typeof value === "object")) continue;
    const isText = output.kind === "text" || output.kind === "sequence";
    const urls = isText ? [] : [value].flat().filter((one) => `${one}`.startsWith("data:"));
    if (urls.length > 0) {
      for (const url of urls.slice(0, MOST_COLUMNS)) files.set(url, file(output.name, url));
    } else if (Array.isArray(value) && (output.kind !== "array" || value.flat().length > 4)) {
      tables.push(...table(output, value));
    } else if (isText && value.length > 60) {
      tables.push(make("h3", {}, output.name), make("pre", {}, value));
    } else {
      const shown = asText(value?.handle ?? value);
      facts.push(
        make("div", { title: output.help }, make("dt", {}, output.name), make("dd", {}, shown)),
      );
    }
  }
  /** @type {string[]} */
  const warnings = result.warnings;
  const whole = URL.createObjectURL(
    new Blob([JSON.stringify(result)], { type: "application/json" }),
  );
  return [
    ...warnings.map((warning) => make("p", { className: "warning" }, warning)),
    ...files.values(),
    make("dl", {}, ...facts),
    ...tables,
    download("result.json", whole),
  ];
}
