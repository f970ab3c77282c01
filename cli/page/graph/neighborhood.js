// Reads the part of the graph that an address describes. However many edges a node has, only a few are fetched.

import { rows, run } from "../server.js";
import { MAX_EDGES, MAX_NODES } from "./drawing.js";

/** @import { Catalog } from "../catalog.js" */
/** @import { Graph, GraphEdge, GraphNode } from "./drawing.js" */

/**
 * What the graph view shows, under the names that its address gives them.
 * @typedef {object} Scene
 * @property {string} node The selected node.
 * @property {string[]} open The nodes whose neighbours are shown. Each repeat shows more of them.
 * @property {string[]} show Further nodes.
 * @property {string[]} hide Node types that are left out.
 * @property {string[]} skip Edge types that are left out.
 */

/** @typedef {{type: string, direction: "OUT" | "IN", count: number}} EdgeGroup */

export const NEIGHBORS_PER_STEP = 20;

/**
 * How many edges of each type leave and enter a node.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<EdgeGroup[]>}
 */
export async function edgeGroups(id, signal) {
  const script = "EDGES OF $id OUT | COUNT BY type; EDGES OF $id IN | COUNT BY type";
  const replies = await run(script, { id }, signal);
  return replies.flatMap((reply, at) =>
    reply.rows.map(({ type, count }) => ({ type, count, direction: at === 0 ? "OUT" : "IN" })),
  );
}

/**
 * @param {string[]} ids
 * @param {AbortSignal} signal
 */
export async function readNodes(ids, signal) {
  const found = ids.length > 0 ? await rows("NODES $ids | RETURN id, type, name", { ids }, signal) : [];
  return /** @type {GraphNode[]} */ (found);
}

/**
 * The edges among some nodes, and one more than can be drawn if there are too many.
 * @param {string[]} ids
 * @param {string[]} skip Edge types to leave out.
 * @param {AbortSignal} signal
 */
export async function edgesAmong(ids, skip, signal) {
  const statement = `EDGES OF $ids OUT WHERE target IN $ids AND type NOT IN $skip LIMIT $limit
    | RETURN source, type, target`;
  return /** @type {GraphEdge[]} */ (await rows(statement, { ids, skip, limit: MAX_EDGES + 1 }, signal));
}

/**
 * Up to `limit` neighbours, taken in turn by each type of edge, so that a common type does not crowd out the others.
 * @param {string} id
 * @param {number} limit
 * @param {{types: string[], skip: string[]}} filter
 * @param {AbortSignal} signal
 */
async function someNeighbors(id, limit, { types, skip }, signal) {
  const groups = (await edgeGroups(id, signal)).filter(({ type }) => !skip.includes(type));
  if (groups.length === 0 || types.length === 0) {
    return { nodes: [], hasMore: false };
  }
  const statements = groups.map(
    ({ direction }, at) =>
      `NEIGHBORS OF $id ${direction} VIA $via${at} TYPE $types LIMIT $limit | RETURN id, type, name`,
  );
  const vias = Object.fromEntries(groups.map(({ type }, at) => [`via${at}`, type]));
  const replies = await run(statements.join(";"), { id, types, limit: limit + 1, ...vias }, signal);
  /** @type {Map<string, GraphNode>} */
  const found = new Map();
  for (let rank = 0; rank <= limit; rank++) {
    for (const { rows: neighbors } of replies.filter((reply) => rank < reply.rows.length)) {
      found.set(neighbors[rank].id, /** @type {GraphNode} */ (neighbors[rank]));
    }
  }
  return { nodes: [...found.values()].slice(0, limit), hasMore: found.size > limit };
}

/**
 * The scene's graph, and the open nodes that have no neighbours left to show.
 * @param {Scene} scene
 * @param {Catalog} catalog
 * @param {AbortSignal} signal
 * @returns {Promise<Graph & {exhausted: Set<string>, isCut: boolean}>}
 */
export async function readScene({ open, show, hide, skip }, catalog, signal) {
  const chosen = await readNodes([...new Set([...open, ...show])], signal);
  const found = new Map(chosen.map((node) => [node.id, { ...node, isOpen: open.includes(node.id) }]));
  const types = catalog.nodeTypes.map(({ type }) => type).filter((type) => !hide.includes(type));
  /** @type {Set<string>} */
  const exhausted = new Set();
  for (const id of new Set(open)) {
    const limit = NEIGHBORS_PER_STEP * open.filter((other) => other === id).length;
    const { nodes, hasMore } = await someNeighbors(id, limit, { types, skip }, signal);
    for (const node of nodes.filter((neighbor) => !found.has(neighbor.id))) {
      found.set(node.id, { ...node, isOpen: false });
    }
    if (!hasMore) {
      exhausted.add(id);
    }
  }
  const nodes = [...found.values()].slice(0, MAX_NODES);
  const ids = nodes.map(({ id }) => id);
  const edges = await edgesAmong(ids, skip, signal);
  const isCut = found.size > MAX_NODES || edges.length > MAX_EDGES;
  return { nodes, edges: edges.slice(0, MAX_EDGES), exhausted, isCut };
}
