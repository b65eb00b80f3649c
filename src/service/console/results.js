// Turns outcomes into elements.

import { make } from "./dom.js";
import { downloadButton, downloadLink, urlOf, zipButtons } from "./downloads.js";
import { jsonOf } from "./server.js";
import { csvOf, tableElements, tableOf, textOf } from "./tables.js";

/**
 * @typedef {import("./server.js").Output} Output
 * @typedef {import("./outcome.js").Outcome} Outcome
 * @typedef {import("./tables.js").Table} Table
 * @typedef {{name: string, text: string}} Failure
 */

const MOST_FIGURES = 24;
const LONGEST_FACT = 60;

/** @type {Output} */
const PROFILE = {
  name: "profile",
  kind: "table",
  help: "Where the time went",
  columns: ["name", "device", "calls", "seconds", "share"],
  on_request: true,
};

/**
 * @param {Output} output
 * @param {File} file
 */
function figure({ name, help }, file) {
  const caption = make("figcaption", {}, make("b", {}, name), ` ${help} `, downloadLink(file));
  if (file.type === "") return make("figure", {}, caption);
  const view = file.type.startsWith("video/")
    ? make("video", { src: urlOf(file), controls: true, ariaLabel: help })
    : make("img", { src: urlOf(file), alt: help });
  return make("figure", {}, view, caption);
}

/**
 * @param {Output} output
 * @param {Outcome} outcome
 */
function figures(output, { stem, files }) {
  const own = files.get(output.name) ?? [];
  const shown = own.slice(0, MOST_FIGURES).map((file) => figure(output, file));
  if (output.arity !== "list" || own.length < 2) return shown;
  const count = `${output.name}: ${shown.length} of ${own.length} are shown. `;
  return [
    make("div", { className: "gallery" }, ...shown),
    make("p", { className: "quiet" }, count, ...zipButtons(`${stem}-${output.name}`, own)),
  ];
}

/**
 * @param {Output} output
 * @param {unknown[]} items
 */
const isBrief = ({ kind }, items) =>
  kind === "array" && items.length <= 4 && !Array.isArray(items[0]);

/** @param {{seconds: number, devices: {id: string}[]}} run */
function timingOf({ seconds, devices }) {
  const where = devices.length > 0 ? ` on ${devices.map(({ id }) => id).join(", ")}` : "";
  return `${(1e3 * seconds).toFixed(1)} ms${where} `;
}

/**
 * @param {Output[]} outputs
 * @param {Outcome} outcome
 * @returns {HTMLElement[]}
 */
export function resultElements(outputs, outcome) {
  const { stem, values, files } = outcome;
  const facts = [];
  const tables = [];
  // A main value shares the rows of any tables, which say what each number is of.
  const [main] = outputs;
  const isLabelled = main.kind === "value" && Array.isArray(values[main.name]);
  const labels = outputs.filter(({ kind, name }) => isLabelled && kind === "table" && values[name]);
  if (labels.length > 0) {
    const columns = [...labels.flatMap((label) => label.columns), main.name];
    const rows = Array.from(values[main.name], (value, row) => [
      ...labels.flatMap(({ name }) => values[name][row]),
      value,
    ]);
    tables.push(...tableElements(main, { columns, rows }, `${stem}-${main.name}.csv`));
    labels.push(main);
  }
  for (const output of outputs) {
    const { name, help } = output;
    const value = values[name];
    if (value === undefined || files.get(name)?.length || labels.includes(output)) continue;
    const isTable = Array.isArray(value) && !isBrief(output, value);
    const text = isTable ? "" : textOf(value?.handle ?? value);
    if (isTable) {
      tables.push(...tableElements(output, tableOf(output, value), `${stem}-${name}.csv`));
    } else if (text.length > LONGEST_FACT) {
      const link = downloadLink(new File([text], `${stem}-${name}.txt`));
      const about = make("p", { className: "quiet" }, `${help} `, link);
      tables.push(make("h3", {}, name), about, make("pre", { tabIndex: 0 }, text));
    } else {
      facts.push(make("div", { title: help }, make("dt", {}, name), make("dd", {}, text)));
    }
  }
  /** @type {{warnings?: string[], run?: any}} */
  const { warnings = [], run } = values;
  if (run?.profile) {
    const rows = run.profile.by_path.map(Object.values);
    tables.push(...tableElements(PROFILE, tableOf(PROFILE, rows), `${stem}-profile.csv`));
  }
  const whole = downloadButton(`${stem}.json`, () => new Blob([jsonOf(values)]));
  return [
    ...warnings.map((warning) => make("p", { className: "warning" }, warning)),
    ...outputs.flatMap((output) => figures(output, outcome)),
    make("dl", {}, ...facts),
    ...tables,
    ...(run ? [make("p", { className: "quiet" }, timingOf(run), whole)] : []),
  ];
}

/**
 * A row for each file, with its single figures and whatever went wrong.
 * @param {Output[]} outputs
 * @param {Outcome[]} outcomes
 * @param {Failure[]} failures
 */
function figuresTable(outputs, outcomes, failures) {
  const names = outputs
    .filter(({ kind }) => ["flag", "integer", "real", "text", "value"].includes(kind))
    .map(({ name }) => name)
    .filter((name) => outcomes.some((outcome) => figureOf(outcome, name) !== undefined));
  const rows = [
    ...outcomes.map((outcome) => [
      outcome.job.input,
      ...names.map((name) => figureOf(outcome, name)),
      (outcome.values.warnings ?? []).join("; "),
    ]),
    ...failures.map(({ name, text }) => [name, ...names.map(() => undefined), text]),
  ];
  return { columns: ["file", ...names, "problem"], rows };
}

/**
 * @param {Outcome} outcome
 * @param {string} name
 */
const figureOf = ({ values, files }, name) =>
  Array.isArray(values[name]) || files.get(name)?.length ? undefined : values[name];

/**
 * For a run on several files: one table of each kind, and all files in an archive.
 * @param {Output[]} outputs
 * @param {Outcome[]} outcomes
 * @param {Failure[]} failures
 */
export function summaryElements(outputs, outcomes, failures) {
  const files = outcomes.flatMap((outcome) => [...outcome.files.values()].flat());
  /** @type {(output: {name: string, help: string}, table: Table) => HTMLElement[]} */
  const add = (output, table) => {
    files.push(new File([csvOf(table)], `${output.name}.csv`));
    return tableElements(output, table, `${output.name}.csv`);
  };
  const each = { name: "files", help: "Each file's figures" };
  const tables = add(each, figuresTable(outputs, outcomes, failures));
  for (const output of outputs) {
    const given = outcomes.filter(({ values, files }) => {
      return Array.isArray(values[output.name]) && !files.get(output.name)?.length;
    });
    const all = given.flatMap(({ values }) => values[output.name]);
    const parts = given.map(({ values }) => tableOf(output, values[output.name], all));
    const rows = parts.flatMap((part, at) => part.rows.map((row) => [given[at].job.input, ...row]));
    if (rows.length === 0) continue;
    const { columns } = parts[0];
    tables.push(...add(output, { columns: columns.length > 0 ? ["file", ...columns] : [], rows }));
  }
  const warnings = outcomes.flatMap(({ job, values }) =>
    (values.warnings ?? []).map((/** @type {string} */ one) => `${job.input}: ${one}`),
  );
  return [
    ...warnings.map((warning) => make("p", { className: "warning" }, warning)),
    make("p", {}, ...zipButtons("results", files)),
    ...tables,
  ];
}
