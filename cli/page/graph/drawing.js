// A graph on a canvas, drawn and laid out by Cytoscape.js, for the mouse and the keyboard.

import { colorOf } from "../catalog.js";
import { iconButton } from "../parts/controls.js";
import { h } from "../parts/dom.js";
import { download } from "../parts/download.js";
import { counted, shorten } from "../parts/format.js";
import { themeColor } from "../theme.js";
import cytoscape from "../vendor/cytoscape.js";

/** @import { Catalog } from "../catalog.js" */

/** @typedef {{id: string, type: string, name: string, isOpen?: boolean}} GraphNode */
/** @typedef {{source: string, type: string, target: string}} GraphEdge */
/** @typedef {{nodes: GraphNode[], edges: GraphEdge[]}} Graph */
/** @typedef {{label: string, onSelect?: (id: string) => void, onOpen: (id: string) => void}} Options */

/** More than this can be neither read nor laid out in a moment. */
export const MAX_NODES = 300;
export const MAX_EDGES = 1500;

/** With more edges, only those of the node under the pointer show their type. */
const MAX_LABELLED_EDGES = 16;
const MAX_ANIMATED_NODES = 60;
const PADDING = 40;
const MAX_FITTED_ZOOM = 1.25;
const MAX_WIDENING = 2;

export class Drawing {
  #canvas;
  #cy;
  #status = h("p", { className: "status", role: "status" });
  #options;
  /** @type {cytoscape.Layouts | undefined} */
  #layout;

  /**
   * @param {Options} options
   * @param {AbortSignal} lifetime
   */
  constructor(options, lifetime) {
    this.#options = options;
    const ariaLabel = `${options.label}. The arrow keys choose a node, and Enter opens it.`;
    this.#canvas = h("div", { className: "canvas", tabIndex: 0, role: "application", ariaLabel });
    this.#canvas.addEventListener("keydown", (event) => this.#onKey(event));
    const tools = h(
      "div",
      { className: "tools" },
      iconButton("plus", "Zoom in", () => this.#zoom(1.3)),
      iconButton("minus", "Zoom out", () => this.#zoom(1 / 1.3)),
      iconButton("fit", "Fit to the frame", () => this.#fit()),
      iconButton("download", "Download as PNG", () => this.#download()),
    );
    this.element = h("div", { className: "drawing card" }, this.#canvas, tools, this.#status);

    const cy = cytoscape({
      container: this.#canvas,
      style: style(),
      layout: { name: "null" },
      minZoom: 0.05,
      maxZoom: 4,
      boxSelectionEnabled: false,
    });
    cy.on("tap", "node", ({ target }) => options.onSelect?.(target.data("key")));
    cy.on("dbltap", "node", ({ target }) => options.onOpen(target.data("key")));
    cy.on("mouseover", "node", ({ target }) => this.#emphasize(target));
    cy.on("mouseout", "node", () => this.#emphasize());
    this.#cy = cy;
    addEventListener("themechange", () => cy.style(style()), { signal: lifetime });
    lifetime.addEventListener("abort", () => {
      this.#layout?.stop();
      cy.destroy();
    });
  }

  /**
   * Shows this graph in place of the last. Nodes that are in both start from where they stand.
   * @param {Graph} graph
   * @param {Catalog} catalog
   */
  draw({ nodes, edges }, catalog) {
    const cy = this.#cy;
    this.#layout?.stop();
    const before = new Map(cy.nodes().map((node) => [node.id(), { ...node.position() }]));
    cy.elements().remove();
    // Cytoscape's ids are shared by nodes and edges, so ours get a prefix.
    const added = cy.add(
      nodes.map(({ id, type, name, isOpen }) => ({
        data: { id: `node ${id}`, key: id, name, label: shorten(name, 36), color: colorOf(catalog, type) },
        classes: isOpen ? "open" : "",
      })),
    );
    cy.add(
      edges.map(({ source, type, target }) => ({
        data: { source: `node ${source}`, target: `node ${target}`, label: type },
        classes: edges.length <= MAX_LABELLED_EDGES ? "labelled" : "",
      })),
    );
    added.forEach((node, at) => {
      const near = node
        .neighborhood()
        .nodes()
        .map((other) => before.get(other.id()))
        .find(Boolean);
      node.position(before.get(node.id()) ?? onSpiral(near ?? { x: 0, y: 0 }, at));
    });
    this.#status.textContent = `${counted(nodes.length, "node")}, ${counted(edges.length, "edge")}`;
    this.#arrange();
  }

  /** @param {string} id */
  select(id) {
    this.#cy.nodes().unselect().getElementById(`node ${id}`).select();
  }

  #arrange() {
    const count = this.#cy.nodes().length;
    this.element.ariaBusy = "true";
    this.#fit();
    this.#layout = this.#cy.layout({
      name: "cose",
      // Animated, it takes a few steps in each frame, so the page stays responsive.
      animate: true,
      refresh: Math.ceil(Math.min(50, 300_000 / count ** 2)),
      // Painting each step of a large graph takes longer than the layout itself.
      animationThreshold: count > MAX_ANIMATED_NODES ? Infinity : 250,
      numIter: 400,
      coolingFactor: 0.98,
      randomize: false,
      nodeDimensionsIncludeLabels: true,
      idealEdgeLength: () => 70,
      nodeRepulsion: () => 40_000,
      nodeOverlap: 20,
      componentSpacing: 60,
      padding: PADDING,
    });
    const layout = this.#layout;
    layout.on("layoutstop", () => {
      if (this.#layout === layout && !this.#cy.destroyed()) {
        this.#widen();
        this.#fit();
        this.element.ariaBusy = "false";
      }
    });
    layout.run();
  }

  /** The layout is round, and both the frame and the labels are wide. */
  #widen() {
    const cy = this.#cy;
    const { w, h: height } = cy.nodes().boundingBox();
    const factor = Math.min(cy.width() / cy.height() / (w / height), MAX_WIDENING);
    if (factor > 1) {
      cy.nodes().positions((node) => ({ x: node.position("x") * factor, y: node.position("y") }));
    }
  }

  #fit() {
    this.#cy.resize().fit(undefined, PADDING);
    if (this.#cy.zoom() > MAX_FITTED_ZOOM) {
      this.#cy.zoom(MAX_FITTED_ZOOM).center();
    }
  }

  /** @param {number} factor */
  #zoom(factor) {
    const cy = this.#cy;
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  /**
   * Dims all but a node and its neighbours, or with no node nothing.
   * @param {cytoscape.NodeSingular} [node]
   */
  #emphasize(node) {
    this.#cy.elements().removeClass("dimmed near");
    this.#canvas.title = node?.data("name") ?? "";
    if (node) {
      this.#cy.elements().difference(node.closedNeighborhood().addClass("near")).addClass("dimmed");
    }
  }

  #download() {
    const options = { full: true, scale: 2, maxWidth: 4000, maxHeight: 4000, bg: themeColor("card") };
    download("graph.png", this.#cy.png({ ...options, output: "blob" }));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const nodes = this.#cy.nodes().toArray();
    const at = nodes.findIndex((node) => node.selected());
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    const factor = { "+": 1.3, "-": 1 / 1.3 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || nodes.length === 0) {
      return;
    }
    if (step) {
      const id = nodes.at((at + step) % nodes.length)?.data("key");
      this.select(id);
      this.#options.onSelect?.(id);
    } else if (factor) {
      this.#zoom(factor);
    } else if (event.key === "Enter" && at >= 0) {
      this.#options.onOpen(nodes[at].data("key"));
    } else {
      return;
    }
    event.preventDefault();
  }
}

/**
 * A starting place near `center`. The golden angle keeps successive places apart, the same way on every run.
 * @param {cytoscape.Position} center
 * @param {number} index
 */
function onSpiral(center, index) {
  const radius = 50 * Math.sqrt(index);
  return { x: center.x + radius * Math.cos(index * 2.4), y: center.y + radius * Math.sin(index * 2.4) };
}

/** @returns {cytoscape.StylesheetJson} */
function style() {
  const [ink, faint, card, line, accent] = ["ink", "faint", "card", "line", "accent"].map(themeColor);
  const text = { "font-family": getComputedStyle(document.body).fontFamily, "min-zoomed-font-size": 5 };
  return [
    {
      selector: "node",
      style: {
        ...text,
        width: 20,
        height: 20,
        "background-color": "data(color)",
        "overlay-opacity": 0,
        label: "data(label)",
        color: ink,
        "font-size": 12,
        "text-valign": "bottom",
        "text-margin-y": 4,
        "text-wrap": "wrap",
        "text-max-width": "120px",
        "text-outline-color": card,
        "text-outline-width": 2,
      },
    },
    { selector: "node.open", style: { width: 32, height: 32, "font-weight": 600, "z-index": 2 } },
    {
      selector: "node:selected",
      style: { "outline-width": 2.5, "outline-offset": 4, "outline-color": accent },
    },
    {
      selector: "edge",
      style: {
        ...text,
        width: 1.2,
        events: "no",
        "curve-style": "bezier",
        "line-color": line,
        "target-arrow-color": line,
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.9,
        color: faint,
        "font-size": 10,
        "text-rotation": "autorotate",
        "text-background-color": card,
        "text-background-opacity": 1,
        "text-background-padding": "2px",
      },
    },
    { selector: "edge.labelled, edge.near", style: { label: "data(label)" } },
    { selector: ".dimmed", style: { opacity: 0.2 } },
  ];
}
