// The server's throughput and devices.

import { byId, make, setText } from "./dom.js";
import { ask } from "./server.js";

const SECONDS_SHOWN = 60;

const rates = Array(SECONDS_SHOWN).fill(0);
/** @type {{calls: number, uptime_seconds: number} | undefined} */
let lastStatus;
let lastDevices = "";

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

export async function showDevices() {
  const { devices } = await ask("v1/devices");
  const text = JSON.stringify(devices);
  if (text !== lastDevices) byId("devices").replaceChildren(...devices.map(deviceElement));
  lastDevices = text;
}

export async function showLoad() {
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
  setText(byId("rate"), rate.toFixed(rate < 10 ? 1 : 0));
  setText(byId("load"), `${status.running} running, ${status.queued} waiting`);
  setText(byId("connection"), `${status.client} · version ${status.version}`);
}
