// The page's one way to the database: `POST /query`. What users type or store travels in `params`.

import { parseJson, toJson } from "./json.js";

/** @typedef {Record<string, any>} Row */
/** @typedef {{rows: Row[], total?: number, warnings?: string[], [field: string]: any}} Reply */

export class QueryError extends Error {
  /**
   * @param {{code: string, message: string, line?: number, column?: number}} error
   * @param {Reply[]} [replies] Those of the statements before the one that failed, which have run.
   */
  constructor({ code, message, line, column }, replies = []) {
    super(message);
    this.replies = replies;
    this.code = code;
    this.line = line;
    this.column = column;
  }
}

/** The server does not accept the token. */
export class TokenError extends Error {}

/**
 * Keeps the token for reloads and new tabs.
 * @param {string} token
 */
export function setToken(token) {
  localStorage.setItem("token", token);
}

/** Moves the token out of the address, so that a copied link does not hold it. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.search).get("token");
  if (token !== null) {
    setToken(token);
    history.replaceState(null, "", location.pathname + location.hash);
  }
}

/**
 * Runs a script, and gives a reply for each statement. Aborting `signal` cancels it on the server too.
 * @param {string} query
 * @param {Record<string, unknown>} params
 * @param {AbortSignal} signal
 * @returns {Promise<Reply[]>}
 */
export async function run(query, params, signal) {
  const token = localStorage.getItem("token") ?? "";
  if (!/^[ -~]+$/.test(token)) {
    throw new TokenError("The page has no token.");
  }
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: toJson({ query, params }), signal };
  const response = await fetch("query", request).catch(() => {
    signal.throwIfAborted();
    const message = "The server does not answer. Check that clew --serve is still running.";
    throw new QueryError({ code: "unreachable", message });
  });
  if (response.status === 401) {
    throw new TokenError("The server does not accept the token. Reload the page to give another.");
  }
  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new QueryError({ code: `HTTP ${response.status}`, message: await response.text() });
  }
  const body = parseJson(await response.text());
  signal.throwIfAborted();
  if (!response.ok) {
    throw new QueryError(body.error, body.results);
  }
  return body.results;
}

/**
 * The rows of one statement.
 * @param {string} statement
 * @param {Record<string, unknown>} params
 * @param {AbortSignal} signal
 */
export async function rows(statement, params, signal) {
  const [reply] = await run(statement, params, signal);
  return reply.rows;
}
