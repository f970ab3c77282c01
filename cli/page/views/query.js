// Query: the editor, and the results of its statements.
//
// A script may write, so an address only fills the editor. Going back shows the results that were kept.

import { address, go } from "../address.js";
import { parseJson } from "../json.js";
import { viewHeader } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { counted } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { errorNotice } from "../parts/notices.js";
import { createEditor } from "../query/editor.js";
import { resultSection } from "../query/result.js";
import { QueryError, run } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Result } from "../query/result.js" */

/** @typedef {{results: Result[], milliseconds?: number, error?: unknown}} Outcome */

/** They suit any database. */
const EXAMPLES = [
  ["Count the nodes of each type", "NODES | COUNT BY type"],
  [
    "List the best-connected nodes",
    "NODES | ORDER BY degree DESC | LIMIT 10\n| RETURN id, type, name, degree",
  ],
  ["Follow the edges of a few nodes", "NODES LIMIT 3 | NEIGHBORS LIMIT 25"],
  ["Draw a pattern, in Cypher", "MATCH (a)-[r]->(b)\nRETURN a, r, b LIMIT 25"],
];

/** @returns {View} */
export function queryView() {
  const editor = createEditor("A pipeline, or Cypher. Separate statements with ;");
  const parameters = h("textarea", { ariaLabel: "Parameters", placeholder: '{"name": "value"}', rows: 2 });
  const details = h("details", {}, h("summary", {}, "Parameters"), parameters);
  const button = h("button", { className: "primary" });
  const status = h("span", { className: "faint grow", role: "status" });
  const fault = h("div");
  const footer = h("div", { className: "actions" }, button, status);
  const form = h("form", { className: "console card" }, editor.element, fault, details, footer);
  const output = h("div");
  const examples = [
    h("h2", {}, "Examples"),
    h("div", { className: "cards examples" }, EXAMPLES.map(example)),
  ];
  let isSubmitted = false;
  /** @type {AbortController | undefined} */
  let running;

  function submit() {
    if (!running && editor.area.value.trim()) {
      isSubmitted = true;
      go(address("query", { q: editor.area.value, params: parameters.value.trim() }));
    }
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (running) {
      running.abort(new Error("The query was stopped. Statements that had finished stay committed."));
    } else {
      submit();
    }
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      submit();
    }
  });

  /** @param {Visit} visit */
  async function show({ params, signal, catalog, memory }) {
    const script = params.get("q") ?? "";
    editor.set(script);
    parameters.value = params.get("params") ?? "";
    details.open ||= parameters.value !== "";
    fill(fault);
    fill(output);
    running = undefined;
    if (isSubmitted) {
      isSubmitted = false;
      running = new AbortController();
      fill(button, icon("stop"), "Stop");
      status.textContent = "Running…";
      memory.outcome = await execute(script, parameters.value, AbortSignal.any([signal, running.signal]));
      signal.throwIfAborted();
      running = undefined;
    }
    fill(button, icon("run"), "Run");
    /** @type {Outcome} */
    const { results, milliseconds, error } = memory.outcome ?? { results: [] };
    const done = counted(results.length, "statement");
    if (error) {
      status.textContent = results.length > 0 ? `${done} ran before the error` : "";
      showError(error);
    } else {
      status.textContent = memory.outcome ? `${done} in ${milliseconds} ms` : "Ctrl+Enter";
    }
    const sections = results.map((result) => resultSection(result, catalog, signal));
    fill(output, memory.outcome ? sections : examples);
  }

  /** @param {unknown} error */
  function showError(error) {
    const notice = errorNotice(error);
    if (error instanceof QueryError && error.line && error.column) {
      editor.markError(error.line, error.column);
      notice.append(h("small", {}, `line ${error.line}, column ${error.column}`));
    }
    fill(fault, notice);
  }

  /** @param {string[]} example */
  function example([title, script]) {
    const onclick = () => {
      editor.set(script);
      editor.area.focus();
      submit();
    };
    return h("button", { className: "card", onclick }, h("b", {}, title), h("code", {}, script));
  }

  const header = viewHeader("Query", "Run statements in Clew's pipe language or in Cypher.");
  return { element: h("div", { className: "view wide" }, header, form, output), show };
}

/**
 * @param {string} script
 * @param {string} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<Outcome>}
 */
async function execute(script, parameters, signal) {
  const start = performance.now();
  try {
    const replies = await run(script, parseParameters(parameters), signal);
    return {
      results: replies.map((reply) => ({ reply })),
      milliseconds: Math.round(performance.now() - start),
    };
  } catch (error) {
    const replies = error instanceof QueryError ? error.replies : [];
    return { results: replies.map((reply) => ({ reply })), error: signal.aborted ? signal.reason : error };
  }
}

/** @param {string} text */
function parseParameters(text) {
  try {
    return parseJson(text || "{}");
  } catch (error) {
    const message = `The parameters must be a JSON object, such as {"name": "value"}. ${/** @type {Error} */ (error).message}`;
    throw new Error(message, { cause: error });
  }
}
