// The client's jobs, a page at a time. A row stays the same element, so it keeps focus and clicks.

import { byId, make, setText } from "./dom.js";
import { follow, isLive, stateOf } from "./runs.js";
import { ask } from "./server.js";

/** @typedef {import("./server.js").Job} Job */

const PAGE = 30;

/** @type {Map<string, {element: HTMLElement, show: (job: Job) => void}>} */
const rows = new Map();
let offset = 0;

/** @param {Job} job */
function newRow(job) {
  const state = make("span");
  const bar = make("progress", { ariaLabel: "Progress" });
  const end = make("button", {
    onclick: () =>
      ask(`v1/jobs/${job.id}?forget=${!isLive(job)}`, { method: "DELETE" })
        .then(showJobs)
        .catch((problem) => setText(byId("jobs-problem"), problem.message)),
  });
  const open = make("button", { onclick: () => follow([job.id]) }, "Show");
  const when = new Date(1e3 * job.created).toLocaleString();
  const element = make(
    "li",
    {},
    make(
      "p",
      {},
      make("b", {}, job.operation),
      " ",
      make("span", { className: "input" }, job.input),
    ),
    make("div", { className: "heading" }, make("small", {}, state, ` ${when}`), open, end),
    bar,
  );
  /** @param {Job} latest */
  const show = (latest) => {
    job = latest;
    state.className = `state ${job.state}`;
    setText(state, stateOf(job));
    setText(end, isLive(job) ? "Cancel" : "Delete");
    Object.assign(bar, { hidden: job.state !== "running", value: job.progress });
  };
  return { element, show };
}

export async function showJobs() {
  const asked = offset;
  /** @type {{jobs: Job[]}} */
  const { jobs } = await ask(`v1/jobs?limit=${PAGE + 1}&offset=${asked}`);
  if (asked !== offset) return;
  const page = jobs.slice(0, PAGE);
  for (const [id, { element }] of rows) {
    if (page.some((job) => job.id === id)) continue;
    if (element.contains(document.activeElement)) byId("jobs-title").focus();
    element.remove();
    rows.delete(id);
  }
  const list = byId("jobs");
  for (const [at, job] of page.entries()) {
    const row = rows.get(job.id) ?? newRow(job);
    rows.set(job.id, row);
    row.show(job);
    if (list.children[at] !== row.element)
      list.insertBefore(row.element, list.children[at] ?? null);
  }
  byId("newer").hidden = offset === 0;
  byId("older").hidden = jobs.length <= PAGE;
}

for (const [id, step] of Object.entries({ newer: -PAGE, older: PAGE })) {
  byId(id).addEventListener("click", () => {
    offset = Math.max(offset + step, 0);
    byId("jobs-title").focus();
    showJobs().catch((problem) => setText(byId("jobs-problem"), problem.message));
  });
}
