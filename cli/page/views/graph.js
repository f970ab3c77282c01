// Graph: a drawing that grows from one node, with filters, and a panel for the selected node.

import { address, go } from "../address.js";
import { Drawing, MAX_EDGES, MAX_NODES } from "../graph/drawing.js";
import { inspect } from "../graph/inspector.js";
import { readScene } from "../graph/neighborhood.js";
import { toJson } from "../json.js";
import { searchBox, typeDot, typeTag, viewHeader } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { counted, formatNumber, shorten } from "../parts/format.js";
import { emptyState, load, warningNotice } from "../parts/notices.js";
import { rows } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Catalog } from "../catalog.js" */
/** @import { Graph } from "../graph/drawing.js" */
/** @import { Scene } from "../graph/neighborhood.js" */

/** How many nodes are looked at to suggest well-connected ones. */
const SAMPLE_SIZE = 200_000;

/**
 * @param {AbortSignal} lifetime
 * @returns {View}
 */
export function graphView(lifetime) {
  const options = { label: "Find a node to start from", action: "Find" };
  const { form, input } = searchBox(options, (q) => go(address("graph", { q })));
  const header = viewHeader("Graph", "Start from a node, and expand it to see what it is connected to.");
  const starts = h("div");
  const explorer = createExplorer(lifetime);
  const element = h("div", { className: "view" }, header, form, starts, explorer.element);

  /** @param {Visit} visit */
  async function show(visit) {
    const isExploring = visit.params.has("node");
    input.value = visit.params.get("q") ?? "";
    element.classList.toggle("exploring", isExploring);
    starts.hidden = isExploring;
    explorer.element.hidden = !isExploring;
    await (isExploring ? explorer.show(visit) : load(starts, visit.signal, () => startingNodes(visit)));
  }
  return { element, show };
}

/** @param {Visit} visit */
async function startingNodes({ params, signal, catalog }) {
  const q = params.get("q");
  const source = q ? "SEARCH $q" : "NODES LIMIT $sample | ORDER BY node.degree DESC";
  const statement = `${source} | LIMIT 12 | RETURN id, type, name, node.degree AS degree`;
  const nodes = await rows(statement, { q, sample: SAMPLE_SIZE }, signal);
  if (nodes.length === 0) {
    return q ? emptyState("Nothing matches", "Try other words, or fewer.") : emptyState("No nodes yet");
  }
  const cards = nodes.map(({ id, type, name, degree }) =>
    h(
      "a",
      { className: "card", href: address("graph", { node: id }), title: id },
      h("b", { dir: "auto" }, shorten(name, 80)),
      h("div", { className: "facts" }, typeTag(catalog, type), counted(degree, "edge")),
    ),
  );
  return [h("h2", {}, q ? "Best matches" : "Well-connected nodes"), h("div", { className: "cards" }, cards)];
}

/**
 * @param {URLSearchParams} params
 * @returns {Scene}
 */
function sceneOf(params) {
  const node = params.get("node") ?? "";
  const [open, show, hide, skip] = ["open", "show", "hide", "skip"].map((name) => params.getAll(name));
  return { node, open: open.length + show.length > 0 ? open : [node], show, hide, skip };
}

/**
 * @param {AbortSignal} lifetime
 * @returns {View}
 */
function createExplorer(lifetime) {
  let scene = sceneOf(new URLSearchParams());
  /** @type {Awaited<ReturnType<typeof readScene>> & {key: string} | undefined} */
  let drawn;

  /** @type {(changes: Partial<Scene>) => string} */
  const changed = (changes) => address("graph", { ...scene, ...changes });
  /** @param {string} id */
  const canExpand = (id) => !drawn?.exhausted.has(id) && (drawn?.nodes.length ?? 0) < MAX_NODES;
  /** @param {string} node */
  const expand = (node) => canExpand(node) && go(changed({ node, open: [...scene.open, node] }));
  /** @param {string} node */
  const onSelect = (node) => go(changed({ node }), { replace: true });
  /** @param {string} node */
  const addressOf = (node) =>
    changed({ node, show: drawn?.nodes.some(({ id }) => id === node) ? scene.show : [...scene.show, node] });

  const drawing = new Drawing({ label: "The graph", onSelect, onOpen: expand }, lifetime);
  const filters = h("div", { className: "filters" });
  const panel = h("aside", { className: "inspector card", ariaLabel: "The selected node", tabIndex: -1 });
  const element = h("div", { className: "explorer" }, filters, drawing.element, panel);

  function actions() {
    const { node, open, show: shown } = scene;
    const isOpen = open.includes(node);
    const collapsed = { open: open.filter((id) => id !== node), show: [...new Set([...shown, node])] };
    const more = { className: "primary", disabled: !canExpand(node), onclick: () => expand(node) };
    return [
      h("button", more, isOpen ? "Show more" : "Expand"),
      isOpen
        ? h("button", { onclick: () => go(changed(collapsed)) }, "Collapse")
        : h("button", { onclick: () => go(address("graph", { node })) }, "Start here"),
    ];
  }

  /** @param {Visit} visit */
  async function show({ params, signal, catalog }) {
    scene = sceneOf(params);
    const hadFocus = panel.contains(document.activeElement);
    await load(panel, signal, async () => {
      const key = toJson({ ...scene, node: null });
      if (drawn?.key !== key) {
        const graph = await readScene(scene, catalog, signal);
        drawn = { ...graph, key };
        showFilters(filters, graph, scene, catalog, (changes) => go(changed(changes)));
        drawing.draw(graph, catalog);
      }
      drawing.select(scene.node);
      const limits = `${MAX_NODES} nodes and ${formatNumber(MAX_EDGES)} edges`;
      const isFull = drawn.isCut || drawn.nodes.length === MAX_NODES;
      return [
        isFull && warningNotice(`The drawing holds at most ${limits}. Collapse a node or hide a type.`),
        ...(await inspect({ id: scene.node, actions: actions(), addressOf, catalog, signal })),
      ];
    });
    if (hadFocus && !signal.aborted) {
      panel.focus({ preventScroll: true });
    }
  }
  return { element, show };
}

/**
 * A checkbox for each type that is drawn or has been left out.
 * @param {HTMLElement} element
 * @param {Graph} graph
 * @param {Scene} scene
 * @param {Catalog} catalog
 * @param {(changes: Partial<Scene>) => void} change
 */
function showFilters(element, { nodes, edges }, scene, catalog, change) {
  /** @type {(key: "hide" | "skip", label: string, items: {type: string}[]) => HTMLElement | false} */
  const group = (key, label, items) => {
    const types = [...new Set([...items.map(({ type }) => type), ...scene[key]])].sort();
    const boxes = types.map((type) => {
      const checked = !scene[key].includes(type);
      const onchange = () =>
        change({ [key]: checked ? [...scene[key], type] : scene[key].filter((t) => t !== type) });
      const box = h("input", { type: "checkbox", id: `${key} ${type}`, checked, onchange });
      return h("label", { className: "chip" }, box, key === "hide" && typeDot(catalog, type), type);
    });
    const title = h("span", { className: "faint" }, label);
    return (
      types.length > 0 && h("div", { className: "chips", role: "group", ariaLabel: label }, title, boxes)
    );
  };
  const focused = document.activeElement?.id ?? "";
  fill(element, group("hide", "Nodes", nodes), group("skip", "Edges", edges));
  document.getElementById(focused)?.focus();
}
