// Outputs as tables, in the page and as CSV. Numbers keep all their digits.

import { make } from "./dom.js";
import { downloadButton } from "./downloads.js";
import { jsonOf } from "./server.js";

/**
 * @typedef {import("./server.js").Output} Output
 * @typedef {{columns: string[], rows: unknown[][], records?: number}} Table
 */

const MOST_ROWS = 200;
const MOST_COLUMNS = 30;
const LONGEST_CELL = 400;

/** @param {unknown} value */
export const textOf = (value) =>
  typeof value === "object" ? jsonOf(value) : String(value === undefined ? "" : value);

/** @param {unknown} item */
const cellsOf = (item) => (Array.isArray(item) ? item : [item]);

/** @param {Output} field */
const hasRows = ({ kind }) => kind === "table" || kind === "texts";

/**
 * A record has a row for each row of its own tables, which repeats its single values.
 * @param {Output} output
 * @param {any[]} items
 * @param {any[]} all The records whose fields decide the columns.
 * @returns {Table}
 */
export function tableOf(output, items, all = items) {
  if (!output.fields) return { columns: output.columns, rows: items.map(cellsOf) };
  const fields = output.fields.filter(
    ({ name }) => all.length === 0 || all.some((item) => name in item),
  );
  /** @param {Output} field */
  const namesOf = (field) => (field.columns.length > 0 ? field.columns : [field.name]);
  const rows = items.flatMap((item) => {
    const length = Math.max(
      1,
      ...fields.filter(hasRows).map(({ name }) => item[name]?.length ?? 0),
    );
    return Array.from({ length }, (_, row) =>
      fields.flatMap((field) => {
        const cells = hasRows(field) ? cellsOf(item[field.name]?.[row]) : [item[field.name]];
        return namesOf(field).map((_, column) => cells[column]);
      }),
    );
  });
  return { columns: fields.flatMap(namesOf), rows, records: items.length };
}

/** @param {unknown} cell */
function csvCell(cell) {
  // A spreadsheet would run such a text as a formula.
  const isFormula = typeof cell === "string" && /^[=+\-@\t\r]/.test(cell);
  const text = (isFormula ? "'" : "") + textOf(cell);
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Table} table */
export function csvOf({ columns, rows }) {
  const lines = columns.length > 0 ? [columns, ...rows] : rows;
  return new Blob(lines.map((cells) => `${cells.map(csvCell).join(",")}\n`));
}

/**
 * @param {number} count
 * @param {number} most
 * @param {string} noun
 */
const amount = (count, most, noun) =>
  count > most ? `${most} of ${count} ${noun}s` : `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {{name: string, help: string}} output
 * @param {Table} table
 * @param {string} fileName
 */
export function tableElements({ name, help }, table, fileName) {
  const shown = table.rows.slice(0, MOST_ROWS).map((row) => row.slice(0, MOST_COLUMNS).map(textOf));
  const width = table.rows[0]?.length ?? 0;
  const hasNulls = table.rows.some((row) => row.includes(null));
  const about = hasNulls ? `${help}. A file from Outputs says what each null stands for` : help;
  const { records = table.rows.length } = table;
  const extent = [
    ...(records !== table.rows.length ? [amount(records, Infinity, "record")] : []),
    amount(table.rows.length, MOST_ROWS, "row"),
    ...(width > MOST_COLUMNS ? [amount(width, MOST_COLUMNS, "column")] : []),
    ...(shown.flat().some((text) => text.length > LONGEST_CELL) ? ["long cells cut short"] : []),
  ];
  /** @param {string} text */
  const cell = (text) =>
    make("td", {}, text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text);
  const heads = table.columns.slice(0, MOST_COLUMNS).map((one) => make("th", {}, one));
  const grid = make(
    "table",
    {},
    make("thead", {}, make("tr", {}, ...heads)),
    make("tbody", {}, ...shown.map((row) => make("tr", {}, ...row.map(cell)))),
  );
  return [
    make("h3", {}, name, make("small", {}, ` ${extent.join(", ")}`)),
    make(
      "p",
      { className: "quiet" },
      `${about} `,
      downloadButton(fileName, () => csvOf(table)),
    ),
    make("div", { className: "rows", tabIndex: 0, role: "region", ariaLabel: name }, grid),
  ];
}
