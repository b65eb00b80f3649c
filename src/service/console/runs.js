// Sends jobs, and follows them in the result's card. The address names them, so a reload goes on.

import { byId, make, problemElement, setText } from "./dom.js";
import { forgetDownloads } from "./downloads.js";
import { outcomeOf } from "./outcome.js";
import { resultElements, summaryElements } from "./results.js";
import { ask, patiently, pause } from "./server.js";

/**
 * @typedef {import("./server.js").Job} Job
 * @typedef {import("./server.js").Operation} Operation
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

/** Clears the card, and stops following what it showed. */
function begin() {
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
  return { signal: following.signal, waiting, bar, tell };
}

/**
 * @param {string} id
 * @param {ReturnType<typeof begin>} view
 * @param {string} prefix
 */
async function untilEnded(id, { signal, bar, tell }, prefix) {
  for (let seconds = 0.03; ; seconds = Math.min(2 * seconds, 0.5)) {
    /** @type {Job} */
    const job = await patiently(() => ask(`v1/jobs/${id}`), tell, signal);
    signal.throwIfAborted();
    if (!isLive(job)) return job;
    tell(`${prefix}${job.input || job.operation}: ${job.stage || stateOf(job)}`);
    bar.value = job.progress;
    await pause(seconds);
  }
}

/**
 * @param {string[]} ids
 * @param {HTMLElement[]} problems Of files that could not be sent.
 */
export async function follow(ids, problems = []) {
  history.replaceState(null, "", `#${ids.join(",")}`);
  const view = begin();
  view.waiting.after(...problems);
  const isOne = ids.length + problems.length === 1;
  const outcomes = [];
  let failed = problems.length;
  for (const [at, id] of ids.entries()) {
    let name = id;
    try {
      const job = await untilEnded(id, view, isOne ? "" : `${at + 1} of ${ids.length}, `);
      name = job.input || job.operation;
      if (isOne) setText(byId("subject"), [job.operation, job.input].filter(Boolean).join(": "));
      if (job.state !== "done") throw new Error(job.error ?? "Cancelled");
      const outputs = operations.get(job.operation)?.outputs ?? [];
      const outcome = await patiently(() => outcomeOf(job, outputs), view.tell, view.signal);
      view.signal.throwIfAborted();
      outcomes.push(outcome);
      const details = make("details", {}, make("summary", {}, name));
      const draw = () => details.append(...resultElements(outputs, outcome));
      details.addEventListener("toggle", draw, { once: true });
      byId("result").append(...(isOne ? resultElements(outputs, outcome) : [details]));
    } catch (problem) {
      if (view.signal.aborted) return;
      const element = problemElement(problem);
      if (!isOne) element.prepend(`${name}: `);
      byId("result").append(element);
      ++failed;
    }
  }
  const outputs = operations.get(outcomes[0]?.job.operation)?.outputs ?? [];
  view.waiting.replaceWith(...(isOne ? [] : summaryElements(outputs, outcomes)));
  if (!isOne) setText(byId("subject"), `${outcomes.length} done, ${failed} failed`);
  bringIntoView();
}

/**
 * Returns once all are sent.
 * @param {Operation} operation
 * @param {FormData[]} forms
 */
export async function submit({ name, version }, forms) {
  const { tell, signal } = begin();
  byId("result-title").focus({ preventScroll: true });
  const ids = [];
  const problems = [];
  for (const [at, body] of forms.entries()) {
    tell(forms.length > 1 ? `Sending ${at + 1} of ${forms.length}` : "Sending");
    // With it, a form that is sent again makes no second job.
    const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const files = [...body.values()].filter((value) => value instanceof File);
    const send = () => ask(`v1/jobs/${name}@${version}`, { method: "POST", body, headers });
    try {
      // A file that has changed since it was chosen would fail as a lost connection does.
      await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer()));
      ids.push((await patiently(send, tell, signal)).id);
    } catch (problem) {
      if (signal.aborted) return;
      const element = problemElement(problem);
      if (forms.length > 1) element.prepend(`${files[0].name}: `);
      problems.push(element);
    }
  }
  if (!signal.aborted) follow(ids, problems);
}
