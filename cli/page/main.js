// Starts the page, and shows the view that the address names.

import { currentAddress, go } from "./address.js";
import { readCatalog } from "./catalog.js";
import { h } from "./parts/dom.js";
import { emptyState, errorNotice } from "./parts/notices.js";
import { createSidebar } from "./parts/sidebar.js";
import { takeTokenFromAddress, TokenError } from "./server.js";
import { startTheme } from "./theme.js";
import { askView } from "./views/ask.js";
import { documentView } from "./views/document.js";
import { documentsView } from "./views/documents.js";
import { graphView } from "./views/graph.js";
import { queryView } from "./views/query.js";
import { schemaView } from "./views/schema.js";
import { searchView } from "./views/search.js";
import { tokenForm } from "./views/token.js";
import { topicsView } from "./views/topics.js";

/** @import { View } from "./address.js" */

/**
 * Each is given a signal that is aborted when the view is left.
 * @type {Map<string, (lifetime: AbortSignal) => View>}
 */
const VIEWS = new Map([
  ["ask", askView],
  ["search", searchView],
  ["topics", topicsView],
  ["documents", documentsView],
  ["document", documentView],
  ["graph", graphView],
  ["schema", schemaView],
  ["query", queryView],
]);

/** How many entries of the history keep their results and their scroll position. */
const REMEMBERED_ENTRIES = 30;

/** @type {Map<number, Record<string, any>>} */
const memories = new Map();
/** @type {Record<string, any>} */
let memory = {};
/** @type {{name: string, view: View, lifetime: AbortController} | undefined} */
let shown;
let visit = new AbortController();

const main = h("main", { tabIndex: -1 });
const sidebar = createSidebar();

function memoryOfEntry() {
  if (!memories.has(history.state)) {
    history.replaceState(Math.random(), "");
    memories.set(history.state, {});
  }
  for (const key of [...memories.keys()].slice(0, -REMEMBERED_ENTRIES)) {
    memories.delete(key);
  }
  return memories.get(history.state) ?? {};
}

/** @param {HTMLElement} element */
function replaceView(element) {
  shown?.lifetime.abort();
  shown = undefined;
  main.replaceChildren(element);
  scrollTo(0, 0);
  const field = /** @type {HTMLElement | null} */ (element.querySelector("[autofocus]"));
  // On a phone, focus in a field would bring up the keyboard over the results.
  (field && matchMedia("(pointer: fine)").matches ? field : main).focus({ preventScroll: true });
}

/** @param {AbortSignal} signal */
async function showView(signal) {
  const { view, params } = currentAddress();
  const name = view || "ask";
  const create = VIEWS.get(name);
  sidebar.markCurrent(name);
  const subject = params.get("q") ?? params.get("id") ?? params.get("node");
  const title = [subject?.slice(0, 60), create && name[0].toUpperCase() + name.slice(1), "Clew"];
  document.title = title.filter(Boolean).join(" · ");
  if (!create) {
    replaceView(emptyState("There is no such page", h("a", { href: "#/ask" }, "Ask a question")));
    return;
  }
  const catalog = await readCatalog(signal);
  sidebar.showStats(catalog);
  if (shown?.name !== name) {
    const lifetime = new AbortController();
    const created = create(lifetime.signal);
    replaceView(created.element);
    shown = { name, view: created, lifetime };
  }
  await shown.view.show({ params, signal, catalog, memory });
  if (!signal.aborted && memory.scrollY !== undefined) {
    scrollTo(0, memory.scrollY);
  }
}

async function showAddress() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  memory.scrollY = scrollY;
  memory = memoryOfEntry();
  main.ariaBusy = "true";
  try {
    await showView(signal);
  } catch (error) {
    if (signal.aborted) {
      return;
    }
    const again = h("button", { onclick: () => go(location.hash) }, "Try again");
    replaceView(
      error instanceof TokenError ? tokenForm() : h("div", { className: "view" }, errorNotice(error), again),
    );
  }
  if (!signal.aborted) {
    main.ariaBusy = "false";
  }
}

/** @param {KeyboardEvent} event */
function focusFieldOnSlash(event) {
  const field = main.querySelector("input, textarea");
  const isTyping = /** @type {Element} */ (event.target).matches("input, textarea, select");
  if (event.key === "/" && !isTyping && field instanceof HTMLElement) {
    event.preventDefault();
    field.focus();
  }
}

takeTokenFromAddress();
startTheme();
history.scrollRestoration = "manual";
const skip = h("button", { className: "skip", onclick: () => main.focus() }, "Skip to the content");
document.body.replaceChildren(skip, sidebar.element, main);
addEventListener("popstate", showAddress);
addEventListener("keydown", focusFieldOnSlash);
showAddress();
