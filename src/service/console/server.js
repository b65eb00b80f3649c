// Requests to the server, and what it answers.

/**
 * @typedef {{name: string, kind: string, help: string, default?: unknown, choices?: string[],
 *   required?: boolean, asks_for_output?: boolean, takes_number?: boolean,
 *   takes?: "text" | "file" | "name_or_file", arity?: "one" | "list" | "named",
 *   sidecars?: string[], stream_formats?: string[]}} Field
 * @typedef {{name: string, kind: string, help: string, columns: string[], on_request: boolean,
 *   formats?: string[], arity?: "list", fields?: Output[]}} Output
 * @typedef {{name: string, version: number, summary: string, inputs: Field[], parameters: Field[],
 *   outputs: Output[], example: {name: string, file?: string}[]}} Operation
 * @typedef {{id: string, operation: string, input: string, state: string, progress: number,
 *   stage: string, created: number, place?: number, waits_for?: string, error?: string,
 *   result?: Record<string, any> | null}} Job
 */

/** An answer that asking again would not change. */
export class Refusal extends Error {}

/** @param {number} seconds */
export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1e3 * seconds));

/** Loading the page again leaves nothing of this user in it. */
export function signOut() {
  sessionStorage.clear();
  history.replaceState(null, "", location.pathname);
  location.reload();
}

/**
 * Whole numbers beyond 2^53 become BigInts, where the browser tells their digits.
 * @param {string} text
 * @returns {any}
 */
export function parseExactly(text) {
  if (!/[:,[]-?\d{16,}[,\]}]/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_, value, context) =>
    /^-?\d{16,}$/.test(context?.source ?? "") ? BigInt(context?.source ?? 0) : value;
  return JSON.parse(text, keepDigits);
}

/**
 * Undoes parseExactly.
 * @param {unknown} value
 */
export function jsonOf(value) {
  const { rawJSON } = /** @type {any} */ (JSON);
  return JSON.stringify(value, (_, one) => (typeof one === "bigint" ? rawJSON(`${one}`) : one));
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers });
  if (response.ok) return response;
  if (response.status === 401 && key) signOut();
  // A proxy's own errors are not JSON, and a busy server may be asked again.
  const { error } = await response.json();
  throw response.status === 429 ? new Error(error) : new Refusal(error);
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function ask(path, options = {}) {
  return parseExactly(await (await request(path, options)).text());
}

/**
 * Tries until the server answers, as after its restart.
 * @template Answer
 * @param {() => Promise<Answer>} attempt
 * @param {(words: string) => void} tell
 * @param {AbortSignal} [signal]
 */
export async function patiently(attempt, tell, signal) {
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (problem) {
      if (problem instanceof Refusal) throw problem;
      const isBusy = problem instanceof Error && problem.name === "Error";
      tell(`${isBusy ? problem.message : "The server does not answer"}; trying again`);
      await pause(1);
    }
  }
}
