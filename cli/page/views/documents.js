// Documents: the list of them.

import { address, go, numberIn } from "../address.js";
import { toText } from "../json.js";
import { pager, searchBox, table, viewHeader } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { counted, formatDate, shorten } from "../parts/format.js";
import { emptyState, load, noDocuments } from "../parts/notices.js";
import { run } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Row } from "../server.js" */

const PAGE_SIZE = 50;

const ORDERS = [
  { order: "", label: "By file", step: "ORDER BY id" },
  { order: "title", label: "By title", step: "ORDER BY name" },
  { order: "date", label: "Newest first", step: "ORDER BY date DESC" },
];

/** The properties that get a column, if a document on the page has them. */
const FACTS = [
  { property: "author", name: "Author" },
  { property: "status", name: "Status" },
  { property: "date", name: "Date" },
];

/** @returns {View} */
export function documentsView() {
  const label = "Find a document by its title or file name";
  const { form, input } = searchBox({ label, action: "Find" }, (q) => go(address("documents", { q })));
  const results = h("div");
  const header = viewHeader("Documents", "Everything that has been read into this database.");

  /** @param {Visit} visit */
  async function show(visit) {
    input.value = visit.params.get("q") ?? "";
    form.hidden = visit.catalog.stats.documents === 0;
    await load(results, visit.signal, async () => (form.hidden ? noDocuments() : list(visit)));
  }
  return { element: h("div", { className: "view" }, header, form, results), show };
}

/** @param {Visit} visit */
async function list({ params, signal }) {
  const q = params.get("q") ?? "";
  const page = numberIn(params, "page") || 1;
  const chosen = ORDERS.find(({ order }) => order === params.get("order")) ?? ORDERS[0];
  const source = q ? "SEARCH $q TYPE document" : `NODES TYPE document | ${chosen.step}`;
  const script = `${source} | LIMIT $limit OFFSET $offset | RETURN id, name, properties; ${source} | COUNT`;
  const [found, count] = await run(script, { q, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }, signal);
  const total = count.rows[0].count;
  if (total === 0) {
    return emptyState("No title matches", h("a", { href: address("search", { q }) }, "Search their text"));
  }
  const orders = ORDERS.map(({ order, label }) => {
    const href = address("documents", { order });
    return h("a", { className: "chip", href, ariaCurrent: `${order === chosen.order}` }, label);
  });
  const summary = h("span", { className: "faint grow" }, counted(total, "document"));
  return [
    h("div", { className: "chips" }, summary, !q && orders),
    documentTable(found.rows),
    pager({ page, size: PAGE_SIZE, total }, (next) =>
      go(address("documents", { q, order: chosen.order, page: next })),
    ),
  ];
}

/** @param {Row[]} documents */
function documentTable(documents) {
  const facts = FACTS.filter(({ property }) => documents.some(({ properties }) => property in properties));
  const lines = documents.map(({ id, name, properties }) => [
    [
      h("a", { className: "title", href: address("document", { id }), dir: "auto" }, shorten(name, 200)),
      h("div", { className: "faint" }, shorten(id, 120)),
    ],
    ...facts.map(({ property }) => {
      const text = shorten(toText(properties[property] ?? ""), 60);
      return h("span", { className: property }, property === "date" ? formatDate(text) : text);
    }),
  ]);
  return table("Documents", [{ name: "Title" }, ...facts], lines);
}
