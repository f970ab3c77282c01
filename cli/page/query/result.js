// One statement's reply: its rows as a table or a graph, its other fields, and downloads.

import { address, go } from "../address.js";
import { Drawing, MAX_EDGES, MAX_NODES } from "../graph/drawing.js";
import { edgesAmong, readNodes } from "../graph/neighborhood.js";
import { toJson } from "../json.js";
import { foldedValue, pager, propertyList, table, typeDot, typeTag } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { download } from "../parts/download.js";
import { counted, formatNumber, shorten } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { errorNotice, warningNotice } from "../parts/notices.js";
import { readingsSection } from "../parts/readings.js";
import { QueryError } from "../server.js";
import { toCsv } from "./csv.js";
import { elementsOf, isEdge, isNodeRow, isNodeValue, isPath, nodeOfValue } from "./elements.js";

/** @import { Catalog } from "../catalog.js" */
/** @import { Graph, GraphEdge } from "../graph/drawing.js" */
/** @import { Child } from "../parts/dom.js" */
/** @import { Reply, Row } from "../server.js" */

/** @typedef {{reply: Reply, mode?: "table" | "graph", page?: number}} Result How the user left it, too. */

const PAGE_SIZE = 100;
const MAX_LISTED_ITEMS = 20;

/** A reply's other fields are listed under its rows. The `edges` of ASK repeat its rows' `link`s. */
const KNOWN_FIELDS = ["rows", "total", "warnings", "answer", "changes", "trace", "edges"];

/**
 * @param {Result} result
 * @param {Catalog} catalog
 * @param {AbortSignal} signal
 */
export function resultSection(result, catalog, signal) {
  const { rows, warnings = [], answer, trace } = result.reply;
  const columns = Object.keys(rows[0] ?? {});
  const graph = elementsOf(rows);
  const isDrawable = graph.nodes.length + graph.edges.length > 0;
  const body = h("div");
  /** @type {HTMLElement | undefined} */
  let picture;

  function showBody() {
    const page = result.page ?? 1;
    tabs.forEach((tab) => (tab.ariaPressed = `${tab.value === result.mode}`));
    if (result.mode === "graph") {
      fill(body, (picture ??= graphPicture(graph, catalog, signal)));
    } else if (rows.length > 0) {
      const shown = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
      const turner = pager({ page, size: PAGE_SIZE, total: rows.length }, (next) => change({ page: next }));
      fill(body, rowTable(columns, shown, catalog), turner);
    }
  }
  /** @param {Partial<Result>} changes */
  function change(changes) {
    Object.assign(result, changes);
    showBody();
  }

  const tabs = [
    h("button", { value: "table", onclick: () => change({ mode: "table" }) }, "Table"),
    h("button", { value: "graph", onclick: () => change({ mode: "graph" }) }, "Graph"),
  ];
  const values = Object.values(rows[0] ?? {});
  result.mode ??= values.some((value) => isEdge(value) || isPath(value)) ? "graph" : "table";
  showBody();

  /** @type {(format: string, write: () => string) => HTMLElement} */
  const saver = (format, write) => {
    const onclick = () => download(`result.${format.toLowerCase()}`, write());
    return h("button", { onclick, ariaLabel: `Download as ${format}` }, icon("download"), format);
  };
  const toolbar = h(
    "div",
    { className: "actions" },
    isDrawable && h("div", { className: "tabs", role: "group", ariaLabel: "Show as" }, tabs),
    h("span", { className: "faint grow" }, summary(result.reply)),
    rows.length > 0 && [
      saver("CSV", () => toCsv(columns, rows)),
      saver("JSON", () => toJson(result.reply, 2)),
    ],
  );
  const others = Object.entries(result.reply).filter(([name]) => !KNOWN_FIELDS.includes(name));
  return h(
    "section",
    { className: "result" },
    warnings.map(warningNotice),
    typeof answer === "string" && h("div", { className: "answer card" }, h("p", { dir: "auto" }, answer)),
    toolbar,
    body,
    propertyList(Object.fromEntries(others)),
    readingsSection(result.reply),
    trace && h("details", {}, h("summary", {}, "Trace"), h("pre", { className: "card" }, toJson(trace, 2))),
  );
}

/**
 * How many rows there are, and what the statement has changed.
 * @param {Reply} reply
 */
function summary({ rows, total, changes }) {
  const parts = [];
  if (rows.length > 0) {
    parts.push(counted(rows.length, "row") + (total === undefined ? "" : ` of ${formatNumber(total)}`));
  }
  if (changes) {
    parts.push(`Changed ${counted(changes.nodes, "node")} and ${counted(changes.edges, "edge")}`);
  }
  return parts.join(" · ") || "No rows";
}

/**
 * @param {string[]} columns
 * @param {Row[]} rows
 * @param {Catalog} catalog
 */
function rowTable(columns, rows, catalog) {
  /** @param {unknown} value */
  const isNumber = (value) => value === null || typeof value === "number" || typeof value === "bigint";
  const heads = columns.map((name) => ({ name, isNumeric: rows.every((row) => isNumber(row[name])) }));
  const lines = rows.map((row) =>
    columns.map((column) => {
      if (column === "id" && isNodeRow(row)) {
        return h("a", { href: address("graph", { node: row.id }) }, shorten(row.id, 120));
      }
      if (column === "type" && isNodeRow(row) && typeof row.type === "string") {
        return typeTag(catalog, row.type);
      }
      if (isNodeValue(row[column])) {
        return [cell(row[column], catalog), furtherProperties(row[column])];
      }
      return column === "score" && typeof row.score === "number"
        ? row.score.toFixed(3)
        : cell(row[column], catalog);
    }),
  );
  return table("Rows", heads, lines);
}

/**
 * The properties that a node's link does not show.
 * @param {Row} node
 */
function furtherProperties({ properties }) {
  const further = Object.entries(properties).filter(([name]) => name !== "id" && name !== "name");
  return propertyList(Object.fromEntries(further));
}

/**
 * @param {any} value
 * @param {Catalog} catalog
 * @returns {Child}
 */
function cell(value, catalog) {
  if (value === null) {
    return h("span", { className: "faint" }, "null");
  }
  if (isNodeValue(value)) {
    const { id, type, name } = nodeOfValue(value);
    const link = { className: "chip", href: address("graph", { node: id }), title: id };
    return h("a", link, typeDot(catalog, type), h("bdi", {}, shorten(name, 60)));
  }
  if (isEdge(value)) {
    const hasProperties = Object.keys(value.properties ?? {}).length > 0;
    const type = h("code", {}, ` -${value.type}→ `);
    return h(
      "span",
      {},
      value.source,
      type,
      value.target,
      hasProperties && [" ", foldedValue(value.properties)],
    );
  }
  if (isPath(value)) {
    const steps = value.nodes.flatMap((/** @type {Row} */ node, /** @type {number} */ at) => {
      const edge = value.edges[at];
      const arrow = edge && (edge.source === node.id ? `-${edge.type}→` : `←${edge.type}-`);
      return [cell(node, catalog), arrow && h("code", {}, arrow)];
    });
    return h("span", { className: "items" }, steps);
  }
  const isListed = Array.isArray(value) && value.length > 0 && value.length <= MAX_LISTED_ITEMS;
  if (isListed && value.every((item) => isNodeValue(item) || isEdge(item))) {
    const items = value.map((item) => cell(item, catalog));
    return h("span", { className: "items" }, items);
  }
  if (isListed && value.every((item) => typeof item === "string")) {
    const items = value.map((item) => h("li", {}, foldedValue(item)));
    return h("ul", {}, items);
  }
  return foldedValue(value);
}

/**
 * @param {Graph} found
 * @param {Catalog} catalog
 * @param {AbortSignal} signal
 */
function graphPicture(found, catalog, signal) {
  const onOpen = (/** @type {string} */ node) => go(address("graph", { node }));
  const drawing = new Drawing({ label: "The result as a graph", onOpen }, signal);
  drawing.element.ariaBusy = "true";
  const element = h("div", {}, drawing.element);
  complete(found, signal)
    .then(({ graph, isCut }) => {
      const limits = `${MAX_NODES} nodes and ${formatNumber(MAX_EDGES)} edges`;
      const types = [...new Set(graph.nodes.map(({ type }) => type))].filter(Boolean).sort();
      const legend = types.map((type) => typeTag(catalog, type));
      const note =
        found.edges.length === 0 && graph.edges.length > 0 && "With the stored edges between these nodes.";
      element.append(h("div", { className: "facts" }, legend, h("span", { className: "grow" }), note));
      if (isCut) {
        element.prepend(warningNotice(`Only the first ${limits} are drawn. The table has every row.`));
      }
      drawing.draw(graph, catalog);
    })
    .catch((error) => fill(element, errorNotice(error)));
  return element;
}

/**
 * As much of the result as can be drawn, with the names of the edges' ends, or with edges if it has none.
 * @param {Graph} found
 * @param {AbortSignal} signal
 */
async function complete(found, signal) {
  const known = new Map(found.nodes.map((node) => [node.id, node]));
  // Ends come first, so that a cut leaves connected nodes.
  const all = new Set([...found.edges.flatMap(({ source, target }) => [source, target]), ...known.keys()]);
  const ids = [...all].slice(0, MAX_NODES);
  const kept = new Set(ids);
  /** @type {GraphEdge[]} */
  let edges = found.edges.filter(({ source, target }) => kept.has(source) && kept.has(target));
  try {
    const unnamed = ids.filter((id) => !known.get(id)?.type);
    (await readNodes(unnamed, signal)).forEach((node) => known.set(node.id, node));
    edges = found.edges.length > 0 ? edges : await edgesAmong(ids, [], signal);
  } catch (error) {
    // Rows can look like nodes and be none, or no longer be. They are then drawn as they stand.
    if (!(error instanceof QueryError && error.code === "unknown_node")) {
      throw error;
    }
  }
  const nodes = ids.map((id) => known.get(id) ?? { id, type: "", name: id });
  const isCut = all.size > MAX_NODES || edges.length > MAX_EDGES;
  return { graph: { nodes, edges: edges.slice(0, MAX_EDGES) }, isCut };
}
