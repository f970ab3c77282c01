// The picture of how an answer was found: the question, and in each column what the one before led to.
// The boxes are links, laid out by CSS. Only the lines between them are drawn.

import { address } from "../address.js";
import { typeDot } from "../parts/controls.js";
import { fill, h, svg } from "../parts/dom.js";
import { shorten } from "../parts/format.js";

/** @import { Catalog } from "../catalog.js" */
/** @import { GraphEdge, GraphNode } from "./drawing.js" */

/** @typedef {{id: string, text: string, href: string, edges: GraphEdge[]}} Citation With the edges that led to it. */
/** @typedef {{question: string, citations: Citation[], nodes: Map<string, GraphNode>}} Chain */
/** @typedef {{from?: string, to: string, label: string, isBackward: boolean}} Step With no `from`, from the question. */

/**
 * @param {Chain} chain
 * @param {Catalog} catalog
 */
export function chainPicture(chain, catalog) {
  const question = h("div", { className: "box question", dir: "auto" }, shorten(chain.question, 140));
  const columns = [h("div", { className: "column" }, question)];
  const { depths, steps } = arrange(chain.citations);
  /** @type {Map<string | undefined, HTMLElement>} */
  const boxes = new Map();
  for (const [id, depth] of depths) {
    const box = nodeBox(id, chain, catalog);
    boxes.set(id, box);
    (columns[depth] ??= h("div", { className: "column" })).append(box);
  }
  const lines = svg("svg", { "aria-hidden": "true" });
  const grid = h("div", { className: "columns" }, lines, columns);
  function drawLines() {
    const line = getComputedStyle(grid).flexDirection === "column" ? lineDown : lineAcross;
    /** @param {Step} step */
    const draw = (step) => line(step, boxes.get(step.from) ?? question, boxes.get(step.to) ?? question);
    fill(lines, steps.flatMap(draw));
    // The labels go last, so that no line crosses them.
    lines.append(...lines.querySelectorAll("text"));
  }
  new ResizeObserver(drawLines).observe(grid);
  return h("figure", { className: "chain card", ariaLabel: "The chain that led to the answer" }, grid);
}

/**
 * The column of each node, and the steps between them.
 * @param {Citation[]} citations
 */
function arrange(citations) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  /** @type {Step[]} */
  const steps = [];

  /**
   * Follows the edges back from a node, until they end or reach one that has its place.
   * @param {string} id
   * @param {GraphEdge[]} edges
   * @param {string[]} later The nodes that it was reached from, on the way back.
   * @returns {number}
   */
  function place(id, edges, later) {
    const known = depths.get(id);
    if (known !== undefined) {
      return known;
    }
    let depth = 1;
    for (const { source, type, target } of edges.filter((edge) => edge.source === id || edge.target === id)) {
      const from = source === id ? target : source;
      if (from !== id && !later.includes(from)) {
        depth = Math.max(depth, place(from, edges, [...later, id]) + 1);
        steps.push({ from, to: id, label: type, isBackward: source === id });
      }
    }
    if (depth === 1) {
      steps.push({ to: id, label: "", isBackward: false });
    }
    depths.set(id, depth);
    return depth;
  }

  for (const { id, edges } of citations) {
    // A link between two documents is drawn between their passages.
    const isLink = edges[0]?.type === "part_of" && edges[1]?.type === "links_to" && edges[1].target !== id;
    place(id, isLink ? [{ source: edges[0].source, type: "links_to", target: id }] : edges, []);
  }
  const gaps = Map.groupBy(steps, ({ to }) => depths.get(to));
  return { depths, steps: [...gaps.values()].flatMap(withoutRepeatedLabel) };
}

/**
 * The labels of many lines would overlap, so if they are all the same the first stands for the rest.
 * @param {Step[]} steps Those that lead to one column.
 */
function withoutRepeatedLabel(steps) {
  const isRepeated = steps.length > 2 && steps.every(({ label }) => label === steps[0].label);
  return steps.map((step, at) => (isRepeated && at > 0 ? { ...step, label: "" } : step));
}

/**
 * @param {string} id
 * @param {Chain} chain
 * @param {Catalog} catalog
 */
function nodeBox(id, { citations, nodes }, catalog) {
  const { name, type } = nodes.get(id) ?? { name: id, type: "" };
  const at = citations.findIndex((citation) => citation.id === id);
  const mark = at < 0 ? typeDot(catalog, type) : h("span", { className: "citation" }, `${at + 1}`);
  const href = citations[at]?.href ?? address("graph", { node: id });
  const detail = at >= 0 && type === "chunk" ? shorten(citations[at].text, 160) : type;
  return h(
    "a",
    { className: at < 0 ? "box" : "box cited", href },
    h("b", {}, mark, h("bdi", {}, shorten(name, 60))),
    h("small", { dir: "auto" }, detail),
  );
}

/**
 * An arrow in the direction of the step's edge, with its type, between boxes that stand side by side.
 * @param {Step} step
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function lineAcross({ label, isBackward }, from, to) {
  const [x1, y1] = [from.offsetLeft + from.offsetWidth, from.offsetTop + from.offsetHeight / 2];
  const [x2, y2] = [to.offsetLeft, to.offsetTop + to.offsetHeight / 2];
  const middle = (x1 + x2) / 2;
  return [
    svg("path", { class: "line", d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}` }),
    svg("path", { class: "tip", d: isBackward ? `M${x1} ${y1}l7 -4v8z` : `M${x2} ${y2}l-7 -4v8z` }),
    svg("text", { x: middle, y: (y1 + y2) / 2 - 7 }, shorten(label, 16)),
  ];
}

/**
 * The same on a narrow screen, where the chain runs from top to bottom.
 * @param {Step} step
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function lineDown({ label, isBackward }, from, to) {
  const [x1, y1] = [from.offsetLeft + from.offsetWidth / 2, from.offsetTop + from.offsetHeight];
  const [x2, y2] = [to.offsetLeft + to.offsetWidth / 2, to.offsetTop];
  const middle = (y1 + y2) / 2;
  return [
    svg("path", { class: "line", d: `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}` }),
    svg("path", { class: "tip", d: isBackward ? `M${x1} ${y1}l-4 7h8z` : `M${x2} ${y2}l-4 -7h8z` }),
    svg("text", { x: (x1 + x2) / 2, y: middle + 4 }, shorten(label, 16)),
  ];
}
