// Search: the nodes that match some words, or all those of a type.

import { address, go, numberIn, readingAddress } from "../address.js";
import { countBadge, pager, searchBox, typeDot, typeTag, viewHeader } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { shorten } from "../parts/format.js";
import { emptyState, load } from "../parts/notices.js";
import { run } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Catalog, NodeType } from "../catalog.js" */
/** @import { Row } from "../server.js" */

const PAGE_SIZE = 20;

/** @returns {View} */
export function searchView() {
  const options = { label: "Search names and text", action: "Search", autofocus: true };
  const { form, input } = searchBox(options, (q) => go(address("search", { q })));
  const results = h("div");
  const header = viewHeader("Search", "Find passages, documents and any other node by their words.");

  /** @param {Visit} visit */
  async function show(visit) {
    input.value = visit.params.get("q") ?? "";
    await load(results, visit.signal, () => search(visit));
  }
  return { element: h("div", { className: "view" }, header, form, results), show };
}

/** @param {Visit} visit */
async function search({ params, signal, catalog }) {
  const q = params.get("q") ?? "";
  const type = params.get("type");
  const page = numberIn(params, "page") || 1;
  const source = `${q ? "SEARCH $q" : "NODES"} ${type === null ? "" : "TYPE $type"}`;
  const listing = `${source} LIMIT $limit OFFSET $offset | RETURN id, type, name, node.snippet AS snippet, properties`;
  const script = `${listing}; ${source} | COUNT; ${q ? "SEARCH $q | COUNT BY type" : ""}`;
  const values = { q, type, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
  const [found, counted, byType] = await run(script, values, signal);
  const types = /** @type {NodeType[]} */ (byType?.rows ?? catalog.nodeTypes);
  if (types.length === 0) {
    return q ? emptyState("Nothing matches", "Try other words, or fewer.") : emptyState("No nodes yet");
  }
  const place = { page, size: PAGE_SIZE, total: counted.rows[0].count };
  const hits = found.rows.map((row) => hit(row, q, catalog));
  return [
    typeFilter(types, q, type, catalog),
    h("ol", { className: "hits" }, hits),
    pager(place, (next) => go(address("search", { q, type, page: next }))),
  ];
}

/**
 * @param {NodeType[]} types
 * @param {string} q
 * @param {string | null} chosen
 * @param {Catalog} catalog
 */
function typeFilter(types, q, chosen, catalog) {
  /** @type {(type: string | null, count: number) => HTMLElement} */
  const chip = (type, count) =>
    h(
      "a",
      { className: "chip", href: address("search", { q, type }), ariaCurrent: `${type === chosen}` },
      type !== null && typeDot(catalog, type),
      type ?? "All",
      countBadge(count),
    );
  const total = types.reduce((sum, { count }) => sum + count, 0);
  const chips = types.map(({ type, count }) => chip(type, count));
  return h("nav", { className: "chips", ariaLabel: "Types" }, chip(null, total), chips);
}

/**
 * @param {Row} node
 * @param {string} q
 * @param {Catalog} catalog
 */
function hit(node, q, catalog) {
  const inGraph = address("graph", { node: node.id });
  const toRead = readingAddress(node, catalog);
  const title = { className: "title", href: toRead ?? inGraph, dir: "auto" };
  return h(
    "li",
    {},
    h("a", title, withWordsMarked(shorten(node.name, 200), q)),
    h(
      "div",
      { className: "facts" },
      typeTag(catalog, node.type),
      h("span", {}, shorten(node.id, 120)),
      toRead && h("a", { href: inGraph }, "Show in the graph"),
    ),
    node.snippet && h("p", { dir: "auto" }, withWordsMarked(node.snippet, q)),
  );
}

/**
 * Marks the words that are those of the search but for a short ending.
 * @param {string} text
 * @param {string} q
 */
function withWordsMarked(text, q) {
  const words = q.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  /** @type {(long: string, short: string) => boolean} */
  const extend = (long, short) =>
    short.length > 3 && long.length - short.length <= 3 && long.startsWith(short);
  return text.split(/([\p{L}\p{N}]+)/u).map((piece) => {
    const lower = piece.toLowerCase();
    const isMatch = words.some((word) => word === lower || extend(word, lower) || extend(lower, word));
    return isMatch ? h("mark", {}, piece) : piece;
  });
}
