// The console: a form for each operation, and the server's jobs, devices and load.

import { make, resultElements } from "./results.js";

/**
 * @typedef {{name: string, kind: string, help: string, default?: unknown, choices?: string[],
 *   asks_for_output?: boolean, takes_number?: boolean, required?: boolean}} Field
 * @typedef {{name: string, version: number, summary: string, inputs: Field[], parameters: Field[],
 *   outputs: import("./results.js").Output[]}} Operation
 * @typedef {{id: string, operation: string, state: string, progress: number, stage: string,
 *   created: number, error?: string, result?: Record<string, any> | null}} Job
 */

const FILE_PARAMETERS = ["terrain", "structure", "table", "image"];
const SECONDS_SHOWN = 60;

/** @type {Map<string, Operation>} By name; a kernel's highest version. */
const operations = new Map();
/** @type {Operation | undefined} */
let chosen;
/** The job whose result is shown or awaited. */
let followed = "";
const rates = Array(SECONDS_SHOWN).fill(0);
/** @type {{calls: number, uptime_seconds: number} | undefined} */
let lastStatus;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const callForm = /** @type {HTMLFormElement} */ (byId("call"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function ask(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const response = await fetch(path, {
    ...options,
    headers: key ? { Authorization: `Bearer ${key}` } : {},
  });
  const answer = await response.json();
  if (response.status === 401) {
    main.hidden = true;
    byId("sign-in").hidden = false;
    byId("sign-in-problem").textContent = key ? answer.error : "";
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** @param {unknown} problem */
function showProblem(problem) {
  const text = problem instanceof Error ? problem.message : String(problem);
  byId("timing").textContent = "";
  byId("result").replaceChildren(make("p", { className: "problem", role: "alert" }, text));
}

/** @param {Field} input */
function inputElement({ name, kind, help }) {
  const hint = make("small", {}, kind === "named_arrays" ? "A file a.npy is called a" : help);
  if (kind === "text") return make("label", {}, name, hint, make("textarea", { name, rows: 3 }));
  if (kind === "image_or_video") hint.textContent = "An image or a video";
  const picker = make("input", {
    type: "file",
    name,
    multiple: ["structures", "images", "named_arrays"].includes(kind),
  });
  const names = make("output", {}, "Drop a file, or click");
  picker.addEventListener("change", () => {
    names.textContent = [...(picker.files ?? [])].map((file) => file.name).join(", ");
  });
  return make("label", { className: "drop" }, name, hint, picker, names);
}

/** @param {Field} parameter */
function parameterElement(parameter) {
  const { name, kind, help } = parameter;
  const usual = parameter.required ? "needed" : String(parameter.default ?? "automatic");
  const choices =
    kind === "flag" && !parameter.takes_number ? ["true", "false"] : parameter.choices;
  const control = choices
    ? make(
        "select",
        { name },
        make("option", { value: "" }, usual),
        ...choices.filter((choice) => choice !== usual).map((choice) => make("option", {}, choice)),
      )
    : make("input", {
        name,
        placeholder: usual,
        type: FILE_PARAMETERS.includes(kind) ? "file" : "text",
      });
  if (name === "picture" && parameter.asks_for_output) control.value = "true";
  return make("label", {}, name, make("small", {}, help), control);
}

/** @param {Operation} operation */
function choose(operation) {
  chosen = operation;
  for (const button of byId("operations").children) {
    button.ariaCurrent = String(button.textContent === operation.name);
  }
  byId("name").textContent = operation.name;
  byId("summary").textContent = operation.summary;
  byId("inputs").replaceChildren(...operation.inputs.map(inputElement));
  const devices = { name: "devices", kind: "words", help: "Ids with commas", default: "auto" };
  const parameters = [...operation.parameters.filter(({ kind }) => kind !== "path"), devices];
  byId("parameters").replaceChildren(...parameters.map(parameterElement));
  /** @type {HTMLDetailsElement} */ (callForm.querySelector("details")).open = parameters.some(
    (parameter) => "required" in parameter,
  );
}

/** @param {Operation} operation */
function filledForm(operation) {
  const form = new FormData();
  for (const [name, value] of new FormData(callForm)) {
    const kind = operation.inputs.find((input) => input.name === name)?.kind;
    if (typeof value === "string") {
      if (value !== "") form.append(name, value);
    } else if (value.name !== "") {
      form.append(kind === "named_arrays" ? value.name.split(".")[0] : name, value);
    }
  }
  const first = form.get(operation.inputs[0]?.name);
  const isVideo = first instanceof File && first.type.startsWith("video/");
  for (const name of ["picture", "blurred"]) {
    if (isVideo && form.get(name) === "true") form.set(name, ".mp4");
  }
  return form;
}

/** @param {string} id */
async function follow(id) {
  followed = id;
  for (let pause = 30; ; pause = Math.min(2 * pause, 500)) {
    /** @type {Job} */
    const job = await ask(`v1/jobs/${id}`);
    if (followed !== id) return;
    if (job.state === "done") return showResult(job);
    if (job.state === "failed" || job.state === "cancelled")
      return showProblem(job.error ?? "Cancelled");
    byId("timing").textContent = "";
    byId("result").replaceChildren(
      make(
        "p",
        { className: "empty" },
        job.stage || job.state,
        make("progress", { value: job.progress }),
      ),
    );
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** @param {Job} job */
function showResult({ operation, result }) {
  if (!result) return showProblem("This job's result is not JSON, so it cannot be shown here.");
  /** @type {{seconds: number, devices: {id: string}[]}} */
  const { seconds, devices } = result.run;
  const where = devices.length > 0 ? ` on ${devices.map(({ id }) => id).join(", ")}` : "";
  byId("timing").textContent = `${operation}: ${(1e3 * seconds).toFixed(1)} ms${where}`;
  byId("result").replaceChildren(
    ...resultElements(operations.get(operation)?.outputs ?? [], result),
  );
}

/** @param {Job} job */
function jobElement({ id, operation, state, progress, created }) {
  const isLive = state === "queued" || state === "running";
  const button = make("button", {}, isLive ? "Cancel" : "Show");
  button.addEventListener("click", () => {
    (isLive ? ask(`v1/jobs/${id}`, { method: "DELETE" }).then(refresh) : follow(id)).catch(
      showProblem,
    );
  });
  const when = make("small", {}, ` ${new Date(1e3 * created).toLocaleTimeString()}`);
  const title = make(
    "span",
    {},
    make("b", {}, operation),
    make("span", { className: `state ${state}` }, state),
    when,
  );
  const heading = make("div", { className: "heading" }, title, button);
  return make(
    "li",
    {},
    heading,
    ...(state === "running" ? [make("progress", { value: progress })] : []),
  );
}

/**
 * @param {{id: string, name: string, policy: string, tokens: number | null,
 *   holders: {program: string, process: number, task: string}[]}} device
 */
function deviceElement({ id, name, policy, tokens, holders }) {
  const held = `${holders.length}${tokens === null ? "" : ` of ${tokens}`} tokens held, ${policy}`;
  return make(
    "li",
    {},
    make("div", { className: "heading" }, make("b", {}, id), make("small", {}, policy ? held : "")),
    make("small", {}, name),
    ...holders.map((one) => make("p", {}, `${one.task}: ${one.program} ${one.process}`)),
  );
}

/**
 * Leaves the list alone if nothing has changed, so that a click or the focus is not lost.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} draw
 */
function showList(id, items, draw) {
  const list = byId(id);
  const key = JSON.stringify(items);
  if (list.dataset.key !== key) list.replaceChildren(...items.map(draw));
  list.dataset.key = key;
}

async function refresh() {
  const [{ jobs }, { devices }] = await Promise.all([ask("v1/jobs?limit=30"), ask("v1/devices")]);
  showList("jobs", jobs, jobElement);
  showList("devices", devices, deviceElement);
}

async function showLoad() {
  const status = await ask("v1/status");
  const seconds = status.uptime_seconds - (lastStatus?.uptime_seconds ?? Infinity);
  const rate =
    lastStatus && seconds > 0 ? Math.max(status.calls - lastStatus.calls, 0) / seconds : 0;
  lastStatus = status;
  rates.push(rate);
  rates.shift();
  const top = Math.max(1, ...rates);
  const points = rates.map((one, at) => `${at},${21 - (20 * one) / top}`);
  byId("chart").setAttribute("points", `-1,22 ${points.join(" ")} ${SECONDS_SHOWN},22`);
  byId("rate").textContent = rate.toFixed(rate < 10 ? 1 : 0);
  byId("load").textContent =
    `${status.running} of ${status.workers} workers busy, ${status.queued} waiting`;
  byId("connection").textContent = `${status.client} · version ${status.version}`;
}

async function watch() {
  try {
    if (!main.hidden) await Promise.all([showLoad(), refresh()]);
  } catch {
    byId("connection").textContent = "The server does not answer";
  }
  setTimeout(watch, 1000);
}

async function open() {
  operations.clear();
  for (const operation of (await ask("v1/ops")).operations)
    operations.set(operation.name, operation);
  const all = [...operations.values()];
  byId("operations").replaceChildren(
    ...all.map((one) => make("button", { onclick: () => choose(one) }, one.name)),
  );
  choose(all[0]);
  byId("sign-in").hidden = true;
  main.hidden = false;
}

/**
 * Files go to the zone that they are dropped on, or else to the first that is empty.
 * @param {DragEvent} event
 */
function takeDrop(event) {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const pickers = /** @type {HTMLInputElement[]} */ ([...callForm.querySelectorAll(".drop input")]);
  const zone = /** @type {Element} */ (event.target).closest(".drop");
  const picker = zone?.querySelector("input") ?? pickers.find((one) => !one.value) ?? pickers[0];
  if (!picker || !event.dataTransfer?.files.length) return;
  picker.files = event.dataTransfer.files;
  picker.dispatchEvent(new Event("change"));
}

callForm.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!chosen) return;
  ask(`v1/jobs/${chosen.name}@${chosen.version}`, { method: "POST", body: filledForm(chosen) })
    .then((job) => follow(job.id))
    .then(refresh)
    .catch(showProblem);
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("key", /** @type {HTMLInputElement} */ (byId("key")).value.trim());
  open().catch((problem) => (byId("sign-in-problem").textContent = problem.message));
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", takeDrop);

open().catch(showProblem).finally(watch);
