// The panel beside the graph: one node's text and properties, and all its neighbours as links.

import { readingAddress } from "../address.js";
import { countBadge, foldedValue, propertyList, searchBox, typeDot, typeTag } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { counted, shorten, unwrap } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { load } from "../parts/notices.js";
import { rows } from "../server.js";
import { edgeGroups } from "./neighborhood.js";

/** @import { Catalog } from "../catalog.js" */
/** @import { EdgeGroup } from "./neighborhood.js" */

/**
 * @typedef {object} Inspection
 * @property {string} id
 * @property {HTMLElement[]} actions The buttons to show under its name.
 * @property {(id: string) => string} addressOf Where the link to a neighbour leads.
 * @property {Catalog} catalog
 * @property {AbortSignal} signal
 */

const PAGE_SIZE = 25;

/** @param {Inspection} inspection */
export async function inspect(inspection) {
  const { id, actions, catalog, signal } = inspection;
  // A document's `text` is all of it, which may be megabytes.
  const script = `NODES $id | RETURN id, type, name, node.labels AS labels, properties`;
  const [[node], [other], groups] = await Promise.all([
    rows(script, { id }, signal),
    rows("NODES $id WHERE type != $document | RETURN text", { id, document: "document" }, signal),
    edgeGroups(id, signal),
  ]);
  const toRead = readingAddress(node, catalog);
  const total = groups.reduce((sum, { count }) => sum + count, 0);
  const tags = node.labels.map((/** @type {string} */ label) => typeTag(catalog, label));
  return [
    h("div", { className: "facts" }, tags),
    h("h2", { dir: "auto" }, shorten(node.name, 300)),
    h("p", { className: "faint" }, id),
    h(
      "div",
      { className: "actions" },
      actions,
      toRead && h("a", { className: "button", href: toRead }, "Read"),
    ),
    other?.text && h("p", { className: "text" }, foldedValue(unwrap(other.text))),
    propertyList(node.properties),
    h("h3", {}, counted(total, "edge")),
    total > PAGE_SIZE && finder(inspection),
    ...groups.map((group) => groupList(group, total <= PAGE_SIZE, inspection)),
  ];
}

/**
 * Searches among the neighbours.
 * @param {Inspection} inspection
 */
function finder(inspection) {
  const results = h("div");
  const source = "NEIGHBORS OF $id RANK BY $words | WHERE node.score > 0";
  const { form } = searchBox({ label: "Find a neighbour" }, (words) =>
    load(results, inspection.signal, async () => words && linkList(source, { words }, 0, inspection)),
  );
  return h("div", { className: "finder" }, form, results);
}

/**
 * @param {EdgeGroup} group
 * @param {boolean} open
 * @param {Inspection} inspection
 */
function groupList({ type, direction, count }, open, inspection) {
  const isOut = direction === "OUT";
  const arrow = h(
    "span",
    { role: "img", ariaLabel: isOut ? "outgoing" : "incoming" },
    icon(isOut ? "out" : "in"),
  );
  const links = h("div");
  const summary = h("summary", {}, arrow, h("code", {}, type), countBadge(count));
  const details = h("details", { open }, summary, links);
  const build = () => linkList(`NEIGHBORS OF $id ${direction} VIA $type`, { type }, 0, inspection);
  details.addEventListener("toggle", () => load(links, inspection.signal, build), { once: true });
  return details;
}

/**
 * One page of the nodes that `source` gives, and a button for the next.
 * @param {string} source
 * @param {Record<string, string>} params
 * @param {number} offset
 * @param {Inspection} inspection
 * @returns {Promise<HTMLElement[]>}
 */
async function linkList(source, params, offset, inspection) {
  const { id, addressOf, catalog, signal } = inspection;
  const statement = `${source} | LIMIT $limit OFFSET $offset | RETURN id, type, name`;
  const nodes = await rows(statement, { ...params, id, offset, limit: PAGE_SIZE + 1 }, signal);
  if (nodes.length === 0) {
    return [h("p", { className: "faint" }, "No neighbour matches.")];
  }
  const links = nodes.slice(0, PAGE_SIZE).map((node) => {
    const link = { className: "neighbor", href: addressOf(node.id), title: node.id };
    return h("a", link, typeDot(catalog, node.type), h("bdi", {}, shorten(node.name, 120)));
  });
  if (nodes.length <= PAGE_SIZE) {
    return links;
  }
  const onclick = async () => {
    await load(next, signal, () => linkList(source, params, offset + PAGE_SIZE, inspection));
    next.querySelector("a")?.focus();
  };
  const next = h("div", {}, h("button", { className: "link", onclick }, "List more"));
  return [...links, next];
}
