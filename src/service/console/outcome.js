// A finished job's outputs, as values and files, in whichever format it was asked for.

import { jsonOf, parseExactly, request } from "./server.js";

/**
 * @typedef {import("./server.js").Job} Job
 * @typedef {import("./server.js").Output} Output
 * @typedef {import("./server.js").Operation} Operation
 * @typedef {{job: Job, stem: string, values: Record<string, any>,
 *   files: Map<string, File[]>}} Outcome
 */

/** @type {Record<string, string>} Only what a browser shows, and never runs. */
const MEDIA_TYPES = {
  png: "image/png",
  jpg: "image/jpeg",
  webp: "image/webp",
  bmp: "image/bmp",
  mp4: "video/mp4",
  webm: "video/webm",
};

/**
 * @param {BlobPart} contents
 * @param {string} name
 */
const fileOf = (contents, name) =>
  new File([contents], name, { type: MEDIA_TYPES[name.slice(name.lastIndexOf(".") + 1)] ?? "" });

/** @param {string} url */
function bytesOf(url) {
  const text = atob(url.slice(url.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/**
 * @param {Output} output
 * @param {Record<string, any>} values
 * @returns {[BlobPart, string][]}
 */
function filesInJson({ name, kind, formats }, values) {
  const value = values[name];
  if (value === undefined || (!formats && kind !== "bytes")) return [];
  const urls = Array.isArray(value) ? value : [value];
  if (typeof urls[0] !== "string") {
    const isDocument = !Array.isArray(value) && formats?.[0] === ".json";
    return isDocument ? [[jsonOf(value), `${name}.json`]] : [];
  }
  /** @type {string[]} */
  const names = values[`${name}.names`] ?? [name + (formats?.[0] ?? "")];
  const sidecars = Object.keys(values).filter(
    (key) => key.startsWith(`${name}.`) && typeof values[key] === "string",
  );
  return [
    ...urls.map((url, at) => [url, names[at] ?? `${at}-${names[0]}`]),
    ...sidecars.map((key) => [values[key], names[0] + key.slice(name.length)]),
  ].map(([url, own]) => [bytesOf(url), own]);
}

/**
 * @param {Job} job One that is done.
 * @param {Operation | undefined} operation
 * @param {string[]} taken The stems of other jobs' files.
 * @returns {Promise<Outcome>}
 */
export async function outcomeOf(job, operation, taken) {
  const outputs = operation?.outputs ?? [];
  const input = operation?.inputs[0]?.takes === "text" ? "" : job.input.split(", ")[0];
  const short = input.replace(/(.)\.\w+(\.gz)?$/, "$1") || job.operation;
  const stem = taken.includes(short) ? input : short;
  let values = job.result ?? {};
  /** @type {(output: Output) => [BlobPart, string][]} */
  let filesOf = (output) => filesInJson(output, values);
  const response = job.result ? undefined : await request(`v1/jobs/${job.id}/result`);
  if (response?.headers.get("Content-Type")?.startsWith("multipart/")) {
    const form = await response.formData();
    values = parseExactly(await new Response(form.get("result")).text());
    filesOf = ({ name }) =>
      form
        .getAll(`outputs.${name}`)
        .map((part) => [part, (part instanceof File && part.name) || `${name}.npy`]);
  } else if (response) {
    const array = await response.blob();
    filesOf = (output) => (output === outputs[0] ? [[array, `${output.name}.npy`]] : []);
  }
  const files = new Map(
    outputs.map((output) => [
      output.name,
      filesOf(output).map(([contents, name]) =>
        fileOf(contents, output.kind === "bytes" ? `${stem}.${output.name}` : `${stem}-${name}`),
      ),
    ]),
  );
  return { job, stem, values, files };
}
