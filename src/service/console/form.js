// An operation's form, made from its description alone.

import { make } from "./dom.js";
import { FileField, deal } from "./file_field.js";

/**
 * @typedef {import("./server.js").Field} Field
 * @typedef {import("./server.js").Output} Output
 * @typedef {import("./server.js").Operation} Operation
 */

/**
 * @param {{name: string, help: string}} described
 * @param {HTMLElement} control
 */
const labelled = ({ name, help }, control) =>
  make("label", {}, name, make("small", {}, help), control);

/**
 * @param {string} name
 * @param {string} blank What choosing nothing means.
 * @param {string[]} choices
 */
function selectElement(name, blank, choices) {
  const others = choices.filter((one) => one !== blank).map((one) => make("option", {}, one));
  return make("select", { name }, make("option", { value: "" }, blank), ...others);
}

/** @param {Field} field */
function settingElement(field) {
  const { name, kind, required = false } = field;
  const usual = required ? "needed" : String(field.default ?? "automatic");
  const choices = kind === "flag" && !field.takes_number ? ["true", "false"] : field.choices;
  const control = choices
    ? selectElement(name, usual, choices)
    : make("input", { name, required, placeholder: usual, autocapitalize: "off" });
  return labelled(field, control);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} elements
 * @param {boolean} open
 */
const section = (title, elements, open = false) =>
  make("details", { open, hidden: elements.length === 0 }, make("summary", {}, title), ...elements);

/** @param {Output} output */
const isPicture = (output) => output.formats?.[0] === ".png";

/** @param {Operation} operation */
function outputElements({ inputs, outputs }) {
  const asked = outputs.filter((output) => output.on_request);
  const selects = asked.map((output) => {
    const ofStream = output.arity === "list" ? [] : (inputs[0]?.stream_formats ?? []);
    const select = selectElement(output.name, "no", [...(output.formats ?? []), ...ofStream]);
    select.add(make("option", { value: "file" }, "yes"), 1);
    return select;
  });
  // A picture comes unasked until the user chooses an output, which may hide what that shows.
  /** @type {HTMLSelectElement | undefined} */
  let unasked = selects[asked.findIndex((one) => isPicture(one) && one.arity !== "list")];
  if (unasked && !isPicture(outputs[0])) unasked.value = "file";
  for (const select of selects) {
    select.addEventListener("change", () => {
      if (unasked && select !== unasked) unasked.value = "";
      unasked = undefined;
    });
  }
  const onRequest = asked.map((output, at) => labelled(output, selects[at]));
  const given = outputs
    .filter(({ on_request, formats }) => !on_request && formats)
    .map((one) => labelled(one, selectElement(`${one.name}.as`, "in the page", one.formats ?? [])));
  return [...onRequest, ...given];
}

export class OperationForm {
  /** @type {FileField[]} */
  #fields = [];

  /**
   * @param {Operation} operation
   * @param {Field[]} options Those that every operation has.
   */
  constructor(operation, options) {
    this.operation = operation;
    const inputs = operation.inputs.map((input, at) => this.#inputElement(input, at === 0));
    this.inputFields = [...this.#fields];
    const settings = operation.parameters.filter((parameter) => !parameter.asks_for_output);
    this.element = make(
      "div",
      {},
      ...inputs,
      section(
        "Parameters",
        settings.flatMap((parameter) => this.#parameterElements(parameter)),
        settings.some((parameter) => parameter.required),
      ),
      section("Outputs", outputElements(operation)),
      section("Running", options.map(settingElement)),
    );
  }

  /**
   * @param {File[]} files
   * @param {Element} target What they were dropped on.
   */
  takeDrop(files, target) {
    const field = this.#fields.find(({ element }) => element.contains(target));
    field ? field.take(files) : deal(files, this.inputFields, this.operation.example);
  }

  /** One for each job. */
  filledForms() {
    const first = this.inputFields.find(({ field }) => field === this.operation.inputs[0]);
    const runsOnEach = first && !first.adds && first.files.length > 1;
    return (runsOnEach ? first.files.map((file) => [file]) : [undefined]).map((own) => {
      const form = new FormData();
      for (const field of this.#fields) field.addTo(form, field === first ? own : undefined);
      const withFiles = this.#fields.filter((one) => one.files.length > 0 && !one.adds);
      const controls = this.element.querySelectorAll("[name]:not([type=file])");
      for (const { name, value } of /** @type {NodeListOf<HTMLInputElement>} */ (controls)) {
        if (value !== "" && !withFiles.some(({ field }) => field.name === name))
          form.append(name, value);
      }
      return form;
    });
  }

  /**
   * @param {Field} field
   * @param {boolean} runsOnEach
   */
  #fileElement(field, runsOnEach = false) {
    const added = new FileField(field, runsOnEach);
    this.#fields.push(added);
    return added.element;
  }

  /**
   * @param {Field} input
   * @param {boolean} isFirst
   */
  #inputElement(input, isFirst) {
    if (input.takes !== "text") return this.#fileElement(input, isFirst);
    const { name, required } = input;
    const plain = { spellcheck: false, autocapitalize: "off" };
    return labelled(input, make("textarea", { name, required, rows: 3, ...plain }));
  }

  /** @param {Field} parameter */
  #parameterElements(parameter) {
    if (parameter.takes === "name_or_file")
      return [settingElement(parameter), this.#fileElement({ ...parameter, help: "Or your own" })];
    const isFile = parameter.takes === "file" || parameter.kind === "path";
    return [isFile ? this.#fileElement(parameter) : settingElement(parameter)];
  }
}
