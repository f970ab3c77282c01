// Schema: the node types and edge types, as a drawing and with their counts.

import { address, go } from "../address.js";
import { Drawing, MAX_NODES } from "../graph/drawing.js";
import { bar, table, typeDot, typeTag, viewHeader } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { formatNumber } from "../parts/format.js";
import { emptyState } from "../parts/notices.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Catalog, EdgeType, NodeType } from "../catalog.js" */

/**
 * @param {AbortSignal} lifetime
 * @returns {View}
 */
export function schemaView(lifetime) {
  const onOpen = (/** @type {string} */ type) => go(address("search", { type }));
  const drawing = new Drawing({ label: "The node types and the edges between them", onOpen }, lifetime);
  const content = h("div", { className: "schema" });
  const header = viewHeader("Schema", "The types of nodes and edges in this database.");

  /** @param {Visit} visit */
  async function show({ catalog }) {
    const { nodeTypes, labels, edgeTypes } = catalog;
    if (nodeTypes.length === 0) {
      fill(content, emptyState("No nodes yet", "Their types will be listed here."));
      return;
    }
    const isDrawn = nodeTypes.length <= MAX_NODES;
    fill(
      content,
      isDrawn && drawing.element,
      h("section", {}, h("h2", {}, "Node types"), nodeTable("Type", nodeTypes, catalog)),
      edgeTypes.length > 0 && h("section", {}, h("h2", {}, "Edge types"), edgeTable(catalog)),
      labels.length > 0 &&
        h("section", {}, h("h2", {}, "Further labels"), nodeTable("Label", labels, catalog)),
    );
    if (isDrawn) {
      const nodes = nodeTypes.map(({ type }) => ({ id: type, type, name: type }));
      drawing.draw({ nodes, edges: oneEdgePerPair(edgeTypes) }, catalog);
    }
  }
  return { element: h("div", { className: "view wide" }, header, content), show };
}

/**
 * @template {NodeType} Type
 * @param {Type[]} types
 */
function largestFirst(types) {
  return types.toSorted((a, b) => b.count - a.count);
}

/**
 * Several labelled edges between two nodes cannot be read, so the most common type stands for them all.
 * @param {EdgeType[]} types
 */
function oneEdgePerPair(types) {
  const pairs = Map.groupBy(largestFirst(types), ({ source, target }) => JSON.stringify([source, target]));
  return [...pairs.values()].map(([first, ...others]) =>
    others.length > 0 ? { ...first, type: `${first.type} +${others.length}` } : first,
  );
}

/** @param {NodeType} type */
function description({ description: text }) {
  return text && h("div", { className: "faint" }, text);
}

/**
 * @param {string} heading
 * @param {NodeType[]} types
 * @param {Catalog} catalog
 */
function nodeTable(heading, types, catalog) {
  const lines = largestFirst(types).map((row, _, [largest]) => {
    const link = { className: "title tag", href: address("search", { type: row.type }) };
    return [
      [h("a", link, typeDot(catalog, row.type), row.type), description(row)],
      [formatNumber(row.count), bar(row.count, largest.count)],
    ];
  });
  return table(`${heading}s of nodes`, [{ name: heading }, { name: "Nodes", isNumeric: true }], lines);
}

/** @param {Catalog} catalog */
function edgeTable(catalog) {
  const lines = largestFirst(catalog.edgeTypes).map((row, _, [largest]) => [
    typeTag(catalog, row.source),
    [h("code", {}, row.type), description(row)],
    typeTag(catalog, row.target),
    [formatNumber(row.count), bar(row.count, largest.count)],
  ]);
  const columns = [{ name: "From" }, { name: "Type" }, { name: "To" }, { name: "Edges", isNumeric: true }];
  return table("Types of edges", columns, lines);
}
