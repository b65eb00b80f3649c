// The console: signing in, choosing an operation, and running it.

import { byId, make, messageOf, setText } from "./dom.js";
import { OperationForm } from "./form.js";
import { showJobs } from "./job_list.js";
import { showDevices, showLoad } from "./load.js";
import { follow, followAddress, operations, submit } from "./runs.js";
import { ask, patiently, pause, signOut } from "./server.js";

/** @typedef {import("./server.js").Field} Field */

/** Longer than a double click. */
const SECONDS_BETWEEN_RUNS = 0.6;
/** These say how a result travels, which is the console's own affair. */
const OWN_OPTIONS = ["format", "keep"];

/** @type {OperationForm | undefined} */
let chosen;

/** @param {OperationForm} form */
function choose(form) {
  chosen = form;
  const { name, summary } = form.operation;
  for (const button of byId("operations").children)
    button.ariaCurrent = String(button.textContent === name);
  setText(byId("name"), name);
  setText(byId("summary"), summary);
  byId("fields").replaceChildren(form.element);
}

/**
 * @param {any} contract
 * @returns {Field[]}
 */
function optionsIn(contract) {
  return Object.entries(contract.components.schemas.Options.properties)
    .filter(([name]) => !OWN_OPTIONS.includes(name))
    .map(([name, option]) => ({
      name,
      kind: option.type === "boolean" ? "flag" : "words",
      help: option.description,
      default: option.default,
    }));
}

/** @param {string} words */
const tell = (words) => setText(byId("connection"), words);

async function watch() {
  for (; ; await pause(1)) {
    await Promise.all([showLoad(), showJobs(), showDevices()]).catch((problem) =>
      tell(problem instanceof TypeError ? "The server does not answer" : problem.message),
    );
  }
}

async function open() {
  const [described, contract] = await patiently(
    () => Promise.all([ask("v1/ops"), ask("openapi.json")]),
    tell,
  );
  for (const operation of described.operations) operations.set(operation.name, operation);
  const forms = [...operations.values()].map((one) => new OperationForm(one, optionsIn(contract)));
  byId("operations").replaceChildren(
    ...forms.map((form) => make("button", { onclick: () => choose(form) }, form.operation.name)),
  );
  choose(forms[0]);
  byId("sign-in").hidden = true;
  byId("sign-out").hidden = !sessionStorage.getItem("key");
  byId("main").hidden = false;
  const goToAddress = () =>
    followAddress((name) => choose(forms.find((form) => form.operation.name === name) ?? forms[0]));
  addEventListener("hashchange", goToAddress);
  goToAddress();
  watch();
}

/**
 * Throws unless the server takes it.
 * @param {string} key
 */
async function signIn(key) {
  if (!isSecureContext) throw new Error("The key would cross the network in clear; use https.");
  if (!/^[!-~]+$/.test(key)) throw new Error("The key has a character that no key has.");
  const response = await fetch("v1/status", { headers: { Authorization: `Bearer ${key}` } });
  if (!response.ok) throw new Error((await response.json()).error);
  sessionStorage.setItem("key", key);
  await open();
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const box = /** @type {HTMLInputElement} */ (byId("key"));
  const key = box.value.trim();
  box.value = "";
  signIn(key).catch((problem) => setText(byId("sign-in-problem"), problem.message));
});
byId("sign-out").addEventListener("click", signOut);

byId("call").addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = byId("run");
  if (!chosen || button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await Promise.all([
      submit(chosen.operation, chosen.filledForms()),
      pause(SECONDS_BETWEEN_RUNS),
    ]);
  } catch (problem) {
    follow([], [{ name: "", text: messageOf(problem) }]);
  }
  Object.assign(button, { ariaDisabled: "false", textContent: "Run" });
});

document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  chosen?.takeDrop([...event.dataTransfer.files], /** @type {Element} */ (event.target));
});

open().catch(() => {
  byId("sign-in").hidden = false;
  byId("key").focus();
});
