// What the database holds, in outline. It is read again for each address, as others may be writing.

import { run } from "./server.js";

/** @typedef {{type: string, count: number, description?: string}} NodeType */
/** @typedef {NodeType & {source: string, target: string}} EdgeType */
/**
 * @typedef {object} Catalog
 * @property {NodeType[]} nodeTypes
 * @property {NodeType[]} labels Those that nodes have beside their type.
 * @property {EdgeType[]} edgeTypes One for each pair of node types that the type joins.
 * @property {{nodes: number, edges: number, documents: number, disk_bytes: number}} stats
 */

const COLORS = [
  "#3f82e0",
  "#dd8a22",
  "#2fa26b",
  "#a269dc",
  "#de5a78",
  "#1aa5b8",
  "#8f9f27",
  "#b07d5b",
  "#6f74e8",
  "#cf62bb",
];

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Catalog>}
 */
export async function readCatalog(signal) {
  const [schema, stats] = await run("SCHEMA; SHOW STATS", {}, signal);
  /** @type {(kind: string) => any[]} */
  const ofKind = (kind) => schema.rows.filter((row) => row.kind === kind);
  return {
    nodeTypes: ofKind("node"),
    labels: ofKind("label"),
    edgeTypes: ofKind("edge"),
    stats: /** @type {Catalog["stats"]} */ (stats.rows[0]),
  };
}

/**
 * The colour that a node type has in every view.
 * @param {Catalog} catalog
 * @param {string} type
 */
export function colorOf(catalog, type) {
  const index = catalog.nodeTypes.findIndex((known) => known.type === type);
  return index < 0 ? "#8a8f98" : COLORS[index % COLORS.length];
}
