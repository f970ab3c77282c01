// Topics: what the documents, or the nodes of one type, are about. `topic` lists the members of one.

import { address, go, numberIn, readingAddress } from "../address.js";
import { readNodes } from "../graph/neighborhood.js";
import { bar, pager, table, typeDot, viewHeader } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { counted, formatDate, shorten } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { emptyState, load } from "../parts/notices.js";
import { rows } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Catalog } from "../catalog.js" */
/** @import { Row } from "../server.js" */

/** @typedef {{type: string, topics: Row[]}} Topics */

const PAGE_SIZE = 50;

/** @returns {View} */
export function topicsView() {
  const header = viewHeader("Topics", "What this collection is about.");
  const types = h("nav", { className: "chips", ariaLabel: "Types" });
  const results = h("div");
  /** @type {Topics | undefined} */
  let last;

  /** @param {Visit} visit */
  async function show(visit) {
    const { params, signal, catalog, memory } = visit;
    const hasDocuments = catalog.stats.documents > 0;
    const type = params.get("type") ?? (hasDocuments ? "document" : null);
    fill(types, typeChips(type, catalog));
    const build = async () => {
      if (type === null) {
        return catalog.stats.nodes > 0
          ? emptyState("Choose a type", "Its nodes will be grouped by their words.")
          : emptyState("No documents yet");
      }
      // Finding topics reads every text, so it is not done again for each page of them.
      memory.found ??= last?.type === type ? last : await findTopics(type, signal);
      const found = (last = /** @type {Topics} */ (memory.found));
      const topic = found.topics.find(({ label }) => label === params.get("topic"));
      return topic ? memberList(topic, type, visit) : topicCards(found, catalog);
    };
    await load(results, signal, build, last?.type === type ? undefined : "Finding the topics…");
  }
  return { element: h("div", { className: "view wide" }, header, types, results), show };
}

/**
 * @param {string} type
 * @param {AbortSignal} signal
 * @returns {Promise<Topics>}
 */
async function findTopics(type, signal) {
  return { type, topics: await rows("TOPICS TYPE $type | RETURN *", { type }, signal) };
}

/**
 * @param {string | null} chosen
 * @param {Catalog} catalog
 */
function typeChips(chosen, catalog) {
  return catalog.nodeTypes.map(({ type }) => {
    const link = { className: "chip", href: address("topics", { type }), ariaCurrent: `${type === chosen}` };
    return h("a", link, typeDot(catalog, type), type);
  });
}

/**
 * @param {Row} node
 * @param {Catalog} catalog
 */
function memberLink(node, catalog) {
  const href = readingAddress(node, catalog) ?? address("graph", { node: node.id });
  return h("a", { href, dir: "auto" }, shorten(node.name, 200));
}

/**
 * @param {Row} topic
 * @param {string} type
 */
function facts({ size, first_date, last_date }, type) {
  const days = new Set([first_date, last_date].filter(Boolean).map((date) => date.slice(0, 10)));
  const count = counted(size, type === "document" ? type : "node");
  return [h("span", {}, count), h("span", {}, [...days].map(formatDate).join(" to "))];
}

/**
 * @param {Topics} found
 * @param {Catalog} catalog
 */
function topicCards({ type, topics }, catalog) {
  const most = Math.max(...topics.map(({ size }) => size));
  const cards = topics.map((topic) => {
    const href = address("topics", { type, topic: topic.label });
    const typical = topic.documents.map((/** @type {string} */ id, /** @type {number} */ at) =>
      h("li", {}, memberLink({ id, type, name: topic.titles[at] }, catalog)),
    );
    return h(
      "article",
      { className: "card" },
      h("h2", {}, h("a", { className: "title", href, dir: "auto" }, topic.label)),
      h("div", { className: "facts" }, bar(topic.size, most), facts(topic, type)),
      topic.summary && h("p", { dir: "auto" }, topic.summary),
      h("ul", {}, typical),
    );
  });
  return h("div", { className: "cards topics" }, cards);
}

/**
 * @param {Row} topic
 * @param {string} type
 * @param {Visit} visit
 */
async function memberList(topic, type, { params, signal, catalog }) {
  const page = numberIn(params, "page") || 1;
  const nodes = await readNodes(topic.members.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), signal);
  const lines = nodes.map((node) => [memberLink(node, catalog), h("span", { className: "faint" }, node.id)]);
  return [
    h("a", { className: "back", href: address("topics", { type }) }, icon("in"), "All topics"),
    h("h2", { className: "topic", dir: "auto" }, topic.label),
    h("div", { className: "facts chips" }, facts(topic, type)),
    table("Members", [{ name: "The most typical first" }, { name: "Id" }], lines),
    pager({ page, size: PAGE_SIZE, total: topic.size }, (next) =>
      go(address("topics", { type, topic: topic.label, page: next })),
    ),
  ];
}
