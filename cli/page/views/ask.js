// Ask: the answer, the chain that led to it, and its sources.

import { address, go, passageAddress } from "../address.js";
import { chainPicture } from "../graph/chain.js";
import { searchBox, viewHeader } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { counted, formatDate, unwrap } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { load, noDocuments, warningNotice } from "../parts/notices.js";
import { readingsSection } from "../parts/readings.js";
import { rows, run } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Catalog } from "../catalog.js" */
/** @import { Chain } from "../graph/chain.js" */
/** @import { GraphEdge, GraphNode } from "../graph/drawing.js" */
/** @import { IconName } from "../parts/icons.js" */
/** @import { Reply, Row } from "../server.js" */

/** @typedef {{reply: Reply, nodes: Map<string, GraphNode>}} Answer */

/** @returns {View} */
export function askView() {
  const options = { label: "Ask a question", action: "Ask", autofocus: true };
  const { form, input } = searchBox(options, (q) => go(address("ask", { q })));
  const header = viewHeader("What would you like to know?", "Every answer shows where it comes from.");
  const results = h("div", { ariaLive: "polite" });
  const element = h("div", { className: "view ask" }, header, form, results);

  /** @param {Visit} visit */
  async function show({ params, signal, catalog, memory }) {
    const question = (input.value = params.get("q") ?? "");
    element.classList.toggle("welcome", !question);
    const build = async () => {
      if (!question) {
        return overview(catalog);
      }
      // Coming back from a source must not ask again, which may pay a model.
      memory.answer ??= await ask(question, signal);
      return answerSections(question, memory.answer, catalog);
    };
    await load(results, signal, build, "Looking for the answer…");
  }
  return { element, show };
}

/**
 * @param {string} question
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
async function ask(question, signal) {
  const [reply] = await run("ASK $question", { question }, signal);
  const ends = reply.rows.flatMap((row) => edgesTo(row, reply)).flatMap((edge) => [edge.source, edge.target]);
  const ids = [...new Set([...reply.rows.map((row) => row.id), ...ends])];
  const nodes = ids.length > 0 ? await rows("NODES $ids | RETURN id, type, name", { ids }, signal) : [];
  return { reply, nodes: new Map(nodes.map(({ id, type, name }) => [id, { id, type, name }])) };
}

/**
 * @param {Row} row
 * @param {Reply} reply
 * @returns {GraphEdge[]}
 */
function edgesTo({ id }, reply) {
  return Object.hasOwn(reply.edges, id) ? reply.edges[id] : [];
}

/** @param {Catalog} catalog */
function overview({ stats, nodeTypes, edgeTypes }) {
  if (stats.nodes === 0) {
    return noDocuments();
  }
  /** @type {(view: IconName, title: string, text: string) => HTMLElement} */
  const card = (view, title, text) =>
    h("a", { className: "card", href: address(view) }, icon(view), h("b", {}, title), h("span", {}, text));
  const edgeTypeCount = new Set(edgeTypes.map(({ type }) => type)).size;
  return h(
    "div",
    { className: "overview" },
    stats.documents > 0
      ? card("documents", counted(stats.documents, "document"), "Read the sources")
      : card("search", counted(stats.nodes, "node"), "Find one by its name or text"),
    card("graph", counted(stats.edges, "edge"), "See how things are connected"),
    card("schema", counted(nodeTypes.length, "node type"), `And ${counted(edgeTypeCount, "edge type")}`),
  );
}

/** @param {Row} row */
function sourceAddress(row) {
  return row.document === null ? address("graph", { node: row.id }) : passageAddress(row);
}

/**
 * @param {string} question
 * @param {Answer} answer
 * @param {Catalog} catalog
 */
function answerSections(question, { reply, nodes }, catalog) {
  const cited = reply.rows.filter((row) => row.cited);
  const others = reply.rows.filter((row) => !row.cited);
  /** @type {(row: Row) => string} */
  const nameOf = (row) => nodes.get(row.id)?.name ?? row.id;
  /** @type {(listed: Row[]) => HTMLElement[]} */
  const sources = (listed) => listed.map((row, at) => source(row, nameOf(row), row.cited && at + 1));
  const list = h("ol", { className: "sources" }, sources(cited));
  const marks = cited.map((row, at) => citationMark(row, nameOf(row), at + 1));
  const isQuoted = isMadeOfQuotations(reply.answer, cited);
  const className = cited.length > 0 ? "answer card" : "answer card declined";
  const text = isQuoted ? list : h("p", { dir: "auto" }, reply.answer, marks);
  const citations = cited.map((row) => ({ ...row, href: sourceAddress(row), edges: edgesTo(row, reply) }));
  const chain = /** @type {Chain} */ ({ question, citations, nodes });
  const title = cited.length > 0 ? `Also read (${others.length})` : "The nearest passages";
  const rest = [h("summary", {}, title), h("ul", { className: "sources" }, sources(others))];
  return [
    ...(reply.warnings ?? []).map(warningNotice),
    h("section", { className, ariaLabel: "Answer" }, text),
    cited.length > 0 && !isQuoted && h("section", {}, h("h2", {}, "Sources"), list),
    cited.length > 0 && h("section", {}, h("h2", {}, "How it was found"), chainPicture(chain, catalog)),
    readingsSection(reply),
    others.length > 0 && h("details", { className: "uncited", open: cited.length === 0 }, rest),
  ];
}

/**
 * The quotation, after a mark if its document is out of date.
 * @param {Row} row
 * @returns {string}
 */
function markedText({ status, text }) {
  return status ? `[${status}] ${text}` : text;
}

/**
 * With no model the answer is the quotations, which need not stand twice.
 * @param {string} answer
 * @param {Row[]} cited
 */
function isMadeOfQuotations(answer, cited) {
  const dated = cited.map((row) => (row.date ? `[${row.date}] ${markedText(row)}` : markedText(row)));
  const quotations = [...new Set(dated)].join("");
  return cited.length > 0 && answer.replace(/\s/g, "") === quotations.replace(/\s/g, "");
}

/**
 * @param {Row} row
 * @param {string} name
 * @param {number} number
 */
function citationMark(row, name, number) {
  const label = `Source ${number}: ${name}`;
  const link = { className: "citation", href: sourceAddress(row), title: label, ariaLabel: label };
  return h("a", link, `${number}`);
}

/**
 * @param {Row} row
 * @param {string} name
 * @param {number | false} number That of its citation.
 */
function source(row, name, number) {
  const headings =
    row.section?.split(" > ").filter((/** @type {string} */ heading) => heading !== name) ?? [];
  const place = [
    row.document ?? row.id,
    headings.join(" › "),
    row.page && `page ${row.page}`,
    row.line && `line ${row.line}`,
  ];
  return h(
    "li",
    {},
    number !== false && citationMark(row, name, number),
    h("blockquote", { dir: "auto" }, unwrap(markedText(row))),
    h(
      "div",
      { className: "facts" },
      row.date && h("time", { dateTime: row.date }, formatDate(row.date)),
      h("a", { href: sourceAddress(row), dir: "auto" }, name),
      h("span", {}, place.filter(Boolean).join(" · ")),
      h("i", {}, row.link),
    ),
  );
}
