// Sends jobs, and follows them in the result's card. The address names them, so a reload goes on.

import { byId, make, messageOf, setText } from "./dom.js";
import { forgetDownloads } from "./downloads.js";
import { outcomeOf } from "./outcome.js";
import { resultElements, summaryElements } from "./results.js";
import { ask, patiently, pause } from "./server.js";

/**
 * @typedef {import("./server.js").Job} Job
 * @typedef {import("./server.js").Operation} Operation
 * @typedef {import("./results.js").Failure} Failure
 */

/** @type {Map<string, Operation>} By name; a kernel's highest version. */
export const operations = new Map();

let following = new AbortController();

/** @param {Job} job */
export const isLive = ({ state }) => state === "queued" || state === "running";

/** @param {Job} job */
export const stateOf = ({ state, place, waits_for }) =>
  place ? `queued, number ${place}, waiting for ${waits_for}` : state;

function bringIntoView() {
  const { top } = byId("result-card").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("result-card").scrollIntoView();
}

/**
 * Clears the card, and stops following what it showed.
 * @param {(operation: string) => void} [onKnown]
 */
function begin(onKnown) {
  following.abort();
  following = new AbortController();
  forgetDownloads();
  const words = make("span", { role: "status" });
  const bar = make("progress", { ariaLabel: "Progress" });
  const waiting = make("p", { className: "empty" }, words, bar);
  setText(byId("subject"), "");
  byId("result").replaceChildren(waiting);
  bringIntoView();
  /** @param {string} text */
  const tell = (text) => setText(words, text);
  return { signal: following.signal, waiting, bar, tell, onKnown };
}

/**
 * @param {string} id
 * @param {ReturnType<typeof begin>} view
 * @param {string} prefix
 */
async function untilEnded(id, view, prefix) {
  const { signal, bar, tell } = view;
  for (let seconds = 0.03; ; seconds = Math.min(2 * seconds, 0.5)) {
    /** @type {Job} */
    const job = await patiently(() => ask(`v1/jobs/${id}`), tell, signal);
    signal.throwIfAborted();
    view.onKnown?.(job.operation);
    view.onKnown = undefined;
    if (!isLive(job)) return job;
    tell(`${prefix}${job.input || job.operation}: ${job.stage || stateOf(job)}`);
    bar.value = job.progress;
    await pause(seconds);
  }
}

/** @param {Failure} failure */
const failureElement = ({ name, text }) =>
  make("p", { className: "problem", role: "alert" }, name ? `${name}: ${text}` : text);

/**
 * @param {string[]} ids
 * @param {number} unsent How many files a reload now would leave out.
 */
function showInAddress(ids, unsent = 0) {
  history.replaceState(null, "", `#${ids.join(",")}${unsent > 0 ? `&unsent=${unsent}` : ""}`);
}

/** @param {(operation: string) => void} onKnown Told what the address's jobs run. */
export function followAddress(onKnown) {
  const ids = location.hash.match(/[0-9a-f]{24}/g);
  const unsent = location.hash.match(/unsent=(\d+)/)?.[1];
  const text = `The page was left before ${unsent} more files were sent.`;
  if (ids) follow(ids, unsent ? [{ name: "", text }] : [], onKnown);
}

/**
 * @param {string[]} ids
 * @param {Failure[]} failures Of files that could not be sent.
 * @param {(operation: string) => void} [onKnown]
 */
export async function follow(ids, failures = [], onKnown) {
  showInAddress(ids);
  const view = begin(onKnown);
  view.waiting.after(...failures.map(failureElement));
  const isOne = ids.length + failures.length === 1;
  /** @type {import("./outcome.js").Outcome[]} */
  const outcomes = [];
  for (const [at, id] of ids.entries()) {
    let name = id;
    try {
      const job = await untilEnded(id, view, isOne ? "" : `${at + 1} of ${ids.length}, `);
      name = job.input || job.operation;
      if (isOne) setText(byId("subject"), [job.operation, job.input].filter(Boolean).join(": "));
      if (job.state !== "done") throw new Error(job.error ?? "Cancelled");
      const operation = operations.get(job.operation);
      const stems = outcomes.map(({ stem }) => stem);
      const outcome = await patiently(
        () => outcomeOf(job, operation, stems),
        view.tell,
        view.signal,
      );
      view.signal.throwIfAborted();
      outcomes.push(outcome);
      const elements = () => resultElements(operation?.outputs ?? [], outcome);
      const details = make("details", {}, make("summary", {}, name));
      details.addEventListener("toggle", () => details.append(...elements()), { once: true });
      byId("result").append(...(isOne ? elements() : [details]));
    } catch (problem) {
      if (view.signal.aborted) return;
      const failure = { name: isOne ? "" : name, text: messageOf(problem) };
      failures.push(failure);
      byId("result").append(failureElement(failure));
    }
  }
  const outputs = operations.get(outcomes[0]?.job.operation)?.outputs ?? [];
  view.waiting.replaceWith(...(isOne ? [] : summaryElements(outputs, outcomes, failures)));
  if (!isOne) setText(byId("subject"), `${outcomes.length} done, ${failures.length} failed`);
  bringIntoView();
}

/**
 * Returns once all are sent, whatever is looked at meanwhile, and then follows them.
 * @param {Operation} operation
 * @param {FormData[]} forms
 */
export async function submit({ name, version }, forms) {
  const { tell } = begin();
  byId("result-title").focus({ preventScroll: true });
  /** @type {string[]} */
  const ids = [];
  const failures = [];
  for (const [at, body] of forms.entries()) {
    const words = forms.length > 1 ? `Sending ${at + 1} of ${forms.length}` : "Sending";
    tell(words);
    setText(byId("run"), words);
    showInAddress(ids, forms.length - at);
    // With it, a form that is sent again makes no second job.
    const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const files = [...body.values()].filter((value) => value instanceof File);
    const send = () => ask(`v1/jobs/${name}@${version}`, { method: "POST", body, headers });
    try {
      // A file that has changed since it was chosen would fail as a lost connection does.
      await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer()));
      ids.push((await patiently(send, tell)).id);
    } catch (problem) {
      failures.push({ name: forms.length > 1 ? files[0].name : "", text: messageOf(problem) });
    }
  }
  follow(ids, failures);
}
