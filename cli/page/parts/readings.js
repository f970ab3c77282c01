// The statements that a question on a typed graph was read as. Each opens in the editor.

import { address } from "../address.js";
import { tokenize } from "../query/highlight.js";
import { h } from "./dom.js";

/** @import { Reply, Row } from "../server.js" */

/**
 * Nothing, unless the reply's trace has a statement.
 * @param {Reply} reply
 */
export function readingsSection({ trace }) {
  /** @type {Row | undefined} */
  const agent = Array.isArray(trace) ? trace.find(({ statement }) => statement) : undefined;
  if (!agent) {
    return null;
  }
  /** @type {string[]} */
  const alternatives = agent.alternatives ?? [];
  const summary = h("summary", {}, `Other readings (${alternatives.length})`);
  return h(
    "section",
    { className: "readings" },
    h("h2", {}, "How the question was read"),
    reading(agent.statement),
    alternatives.length > 0 && h("details", {}, summary, alternatives.map(reading)),
  );
}

/** @param {string} statement */
function reading(statement) {
  const tokens = tokenize(statement).map(({ text, kind }) => h("span", { className: kind }, text));
  const edit = h("a", { className: "button", href: address("query", { q: statement }) }, "Edit as a query");
  return h("div", { className: "reading card" }, h("code", { className: "script" }, tokens), edit);
}
