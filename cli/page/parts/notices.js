// What stands in place of results: progress, errors, warnings, and the lack of any.

import { QueryError } from "../server.js";
import { fill, h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @param {unknown} error */
export function errorNotice(error) {
  const code = error instanceof QueryError && h("code", {}, error.code);
  const message = error instanceof Error ? error.message : `${error}`;
  return h("p", { className: "notice error", role: "alert" }, code, h("span", {}, message));
}

/** @param {string} text */
export function warningNotice(text) {
  return h("p", { className: "notice warning" }, text);
}

/**
 * @param {string} title
 * @param {...Child} advice
 */
export function emptyState(title, ...advice) {
  return h("div", { className: "empty" }, h("h2", {}, title), h("p", {}, ...advice));
}

/** What a view of documents shows for a database that has none. */
export function noDocuments() {
  const statement = h("code", {}, 'EXTRACT FROM "folder"');
  return emptyState("No documents yet", "Run ", statement, " with the clew command to read a folder.");
}

/**
 * Fills `region` with what `build` gives, or with its error. Until then it shows `waiting`, or else dims what it has.
 * @param {HTMLElement} region
 * @param {AbortSignal} signal
 * @param {() => Promise<Child | Child[]>} build
 * @param {string} [waiting]
 */
export async function load(region, signal, build, waiting) {
  if (waiting || !region.hasChildNodes()) {
    fill(region, h("p", { className: "waiting", role: "status" }, waiting ?? "Loading…"));
  } else {
    region.classList.add("stale");
  }
  const content = await build().catch(errorNotice);
  if (!signal.aborted) {
    region.classList.remove("stale");
    fill(region, content);
  }
}
