// Finds the nodes and edges in a result: rows of the pipe language, and values of Cypher at any depth.

import { toJson } from "../json.js";

/** @import { GraphEdge, GraphNode } from "../graph/drawing.js" */
/** @import { Row } from "../server.js" */

/** @type {(value: any, ...fields: string[]) => boolean} */
const hasTexts = (value, ...fields) => fields.every((field) => typeof value?.[field] === "string");

/** @param {any} value */
export function isNodeValue(value) {
  return hasTexts(value, "id") && Array.isArray(value.labels) && value.properties instanceof Object;
}

/** @param {any} value */
export function isEdge(value) {
  // SCHEMA's rows, which have a `kind`, are about types.
  return hasTexts(value, "source", "type", "target") && !("kind" in value);
}

/** @param {any} value */
export function isPath(value) {
  return Array.isArray(value?.nodes) && Array.isArray(value.edges) && value.nodes.every(isNodeValue);
}

/** @param {Row} row */
export function isNodeRow(row) {
  return hasTexts(row, "id") && (hasTexts(row, "type") || hasTexts(row, "name")) && !isEdge(row);
}

/**
 * @param {Row} value
 * @returns {GraphNode}
 */
export function nodeOfValue({ id, labels, properties }) {
  return { id, type: labels[0] ?? "", name: hasTexts(properties, "name") ? properties.name : id };
}

/**
 * Each node and edge once. The ends of the edges are not always among the nodes.
 * @param {Row[]} rows
 */
export function elementsOf(rows) {
  /** @type {Map<string, GraphNode>} */
  const nodes = new Map();
  /** @type {Map<string, GraphEdge>} */
  const edges = new Map();

  /** @param {any} value */
  function collect(value) {
    if (isNodeValue(value)) {
      nodes.set(value.id, nodeOfValue(value));
    } else if (isEdge(value)) {
      const { source, type, target, properties } = value;
      edges.set(toJson([source, type, target, properties]), { source, type, target });
    } else if (value instanceof Object) {
      Object.values(value).forEach(collect);
    }
  }

  for (const row of rows) {
    collect(row);
    if (isNodeRow(row)) {
      nodes.set(row.id, { id: row.id, type: row.type ?? "", name: row.name ?? row.id });
    }
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}
