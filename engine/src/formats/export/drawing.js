// Lays the graph out with springs and repulsion, and draws it on a canvas. Text from the graph
// reaches the page only through textContent and fillText.
"use strict";
const $ = (selector) => document.querySelector(selector);
const graph = JSON.parse($("#graph").textContent);
const canvas = $("canvas");
const pen = canvas.getContext("2d");
const SPACING = 60;
const PALETTE = ["#3b7dd8", "#e8833a", "#3fa66a", "#d6495b", "#8e6bc9", "#1fa8b0", "#c9a227", "#d673b1", "#8a6a4f"];

// A sunflower spiral: the same start, and so the same drawing, every time.
const nodes = graph.nodes.map((node, at) => {
  const distance = (SPACING / 2) * Math.sqrt(at + 0.5);
  return { ...node, x: distance * Math.cos(at * 2.4), y: distance * Math.sin(at * 2.4), dx: 0, dy: 0, edges: [] };
});
const edges = graph.edges.map(([source, type, target]) => ({ source: nodes[source], type, target: nodes[target] }));
for (const edge of edges) for (const end of new Set([edge.source, edge.target])) end.edges.push(edge);
const counts = new Map();
for (const node of nodes) counts.set(node.type, (counts.get(node.type) ?? 0) + 1);
const types = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
const colours = new Map(types.map((type, at) => [type, PALETTE[at] ?? `hsl(${at * 137.5} 50% 55%)`]));
const byDegree = [...nodes].sort((a, b) => b.edges.length - a.edges.length);

const view = { x: 0, y: 0, scale: 1, moved: false };
let heat = 1;
let chosen = null;
let drag = null;
let frame = 0;

// A quadtree lets a far group of nodes push as one body (Barnes and Hut).
function quadtree(members, x, y, size) {
  const cell = { x: 0, y: 0, size, count: members.length, parts: members };
  for (const node of members) {
    cell.x += node.x / cell.count;
    cell.y += node.y / cell.count;
  }
  if (cell.count > 8 && size > 1) {
    const half = size / 2;
    const quarters = [[], [], [], []];
    for (const node of members) quarters[(node.x >= x + half) + 2 * (node.y >= y + half)].push(node);
    cell.parts = quarters.map((quarter, at) => quadtree(quarter, x + (at % 2) * half, y + (at >> 1) * half, half));
  }
  return cell;
}

function repel(node, body) {
  const dx = node.x - body.x;
  const dy = node.y - body.y;
  const squared = dx * dx + dy * dy + 25;
  if (body.parts && body.size * body.size > squared) return body.parts.forEach((part) => repel(node, part));
  const push = (heat * 3 * SPACING * (body.count ?? 1)) / squared;
  node.dx += dx * push;
  node.dy += dy * push;
}

function bounds() {
  const xs = nodes.map((node) => node.x);
  const ys = nodes.map((node) => node.y);
  const [x, y] = [Math.min(0, ...xs), Math.min(0, ...ys)];
  return { x, y, width: Math.max(0, ...xs) - x, height: Math.max(0, ...ys) - y };
}

function step() {
  const box = bounds();
  const root = quadtree(nodes, box.x, box.y, Math.max(box.width, box.height) + 1);
  for (const node of nodes) repel(node, root);
  for (const { source, target } of edges) {
    const dx = target.x - source.x;
    const dy = target.y - source.y;
    const [a, b] = [source.edges.length, target.edges.length];
    // The end with fewer edges gives way, so that hubs do not collapse into one another.
    const pull = (heat * (1 - SPACING / (Math.hypot(dx, dy) + 1))) / Math.min(a, b) / (a + b) / 2;
    source.dx += dx * pull * b;
    source.dy += dy * pull * b;
    target.dx -= dx * pull * a;
    target.dy -= dy * pull * a;
  }
  for (const node of nodes) {
    node.x += node.dx = 0.6 * (node.dx - node.x * 0.03 * heat);
    node.y += node.dy = 0.6 * (node.dy - node.y * 0.03 * heat);
  }
  heat *= 0.975;
}

function fit() {
  const box = bounds();
  view.scale = Math.min(2, (canvas.clientWidth * 0.8) / (box.width + 1), (canvas.clientHeight * 0.88) / (box.height + 1));
  centre(box.x + box.width / 2, box.y + box.height / 2);
}

function centre(x, y) {
  view.x = canvas.clientWidth / 2 - x * view.scale;
  view.y = canvas.clientHeight / 2 - y * view.scale;
}

const place = (node) => [view.x + node.x * view.scale, view.y + node.y * view.scale];
const radius = (node) => Math.max(2, (4 + Math.log2(1 + node.edges.length)) * Math.min(1.3, Math.sqrt(view.scale)));

function drawEdges(some, colour, alpha) {
  Object.assign(pen, { strokeStyle: colour, globalAlpha: alpha });
  for (const { source, target } of some) {
    const [[x, y], [toX, toY]] = [place(source), place(target)];
    const angle = Math.atan2(toY - y, toX - x);
    const back = (length, turn) => [toX - length * Math.cos(angle + turn), toY - length * Math.sin(angle + turn)];
    const tip = radius(target) + 1;
    pen.beginPath();
    pen.moveTo(x, y);
    if (source === target) pen.arc(x, y - tip, tip, Math.PI / 2, 2.5 * Math.PI);
    else pen.lineTo(...back(tip, 0));
    if (source !== target && some.length < 3000) {
      pen.moveTo(...back(tip + 7, 3 / (tip + 7)));
      pen.lineTo(...back(tip, 0));
      pen.lineTo(...back(tip + 7, -3 / (tip + 7)));
    }
    pen.stroke();
  }
}

// Draws a label unless one that matters more is in its way.
function label(text, x, y, colour, taken) {
  if (taken.length > 300 || x < 0 || y < 0 || x > canvas.clientWidth || y > canvas.clientHeight) return;
  const short = text.length > 32 ? `${text.slice(0, 31)}…` : text;
  const half = pen.measureText(short).width / 2 + 3;
  if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 15)) return;
  taken.push({ x, y, half });
  pen.fillStyle = colour;
  pen.strokeText(short, x, y);
  pen.fillText(short, x, y);
}

function draw() {
  const style = getComputedStyle(document.body);
  const [paper, ink, faint] = ["--paper", "--ink", "--faint"].map((name) => style.getPropertyValue(name));
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const near = new Set(chosen ? [chosen, ...chosen.edges.flatMap((edge) => [edge.source, edge.target])] : byDegree);
  // A big graph's edges wait until its nodes have come to rest.
  if (edges.length < 5000 || (heat <= 0.01 && !drag)) drawEdges(edges, faint, chosen ? 0.08 : Math.min(0.6, 9 / Math.sqrt(edges.length)));
  if (chosen) drawEdges(chosen.edges, ink, 0.6);
  for (const node of nodes) {
    Object.assign(pen, { fillStyle: colours.get(node.type), globalAlpha: near.has(node) ? 1 : 0.2 });
    pen.beginPath();
    pen.arc(...place(node), radius(node) + (node === chosen ? 2 : 0), 0, 2 * Math.PI);
    pen.fill();
  }
  Object.assign(pen, { globalAlpha: 1, strokeStyle: paper, lineWidth: 3, lineJoin: "round", textAlign: "center" });
  pen.font = "12px system-ui, sans-serif";
  const taken = [];
  for (const node of near) label(node.name, place(node)[0], place(node)[1] + radius(node) + 13, ink, taken);
  for (const { source, type, target } of chosen?.edges ?? (edges.length <= 60 ? edges : [])) {
    label(type, ...place({ x: (source.x + target.x) / 2, y: (source.y + target.y) / 2 }), faint, taken);
  }
}

function refresh() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    for (const start = performance.now(); heat > 0.01 && performance.now() - start < 80; ) step();
    if (!view.moved) fit();
    draw();
    if (heat > 0.01) refresh();
  });
}

// `append` makes a text node of a string, never markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function dot(type) {
  const made = element("i");
  made.style.background = colours.get(type);
  return made;
}

function link(node) {
  const button = element("button", node.name);
  button.onclick = () => {
    view.moved = true;
    centre(node.x, node.y);
    choose(node);
  };
  return button;
}

function choose(node) {
  chosen = node;
  refresh();
  if (!node) return $("#details").replaceChildren(element("small", "Click a node to read it. Drag to pan, scroll to zoom, double-click to fit."));
  const spell = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const properties = Object.entries(node.properties).map(([name, value]) => element("li", element("small", `${name} `), spell(value)));
  const links = node.edges.map(({ source, type, target }) =>
    element("li", element("small", source === node ? `${type} → ` : `← ${type} `), link(source === node ? target : source)));
  $("#details").replaceChildren(
    element("h2", node.name),
    element("small", dot(node.type), `${node.type} · ${node.id}`),
    element("p", node.text),
    element("ul", ...properties),
    element("ul", ...links),
  );
}

function nodeAt({ offsetX, offsetY }) {
  const gap = (node) => Math.hypot(place(node)[0] - offsetX, place(node)[1] - offsetY) - radius(node);
  return nodes.filter((node) => gap(node) < 4).sort((a, b) => gap(a) - gap(b))[0] ?? null;
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.clientX, y: event.clientY, from: { ...view }, far: false };
};
canvas.onpointermove = (event) => {
  if (!drag) return void (canvas.style.cursor = nodeAt(event) ? "pointer" : "");
  const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
  drag.far ||= Math.hypot(dx, dy) > 4;
  if (drag.far) Object.assign(view, { x: drag.from.x + dx, y: drag.from.y + dy, moved: true });
  refresh();
};
canvas.onpointerup = (event) => {
  if (drag && !drag.far) choose(nodeAt(event));
  drag = null;
  refresh();
};
canvas.onwheel = (event) => {
  event.preventDefault();
  const factor = Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002));
  const [x, y] = [event.offsetX, event.offsetY];
  Object.assign(view, { x: x + (view.x - x) * factor, y: y + (view.y - y) * factor, scale: view.scale * factor, moved: true });
  refresh();
};
canvas.ondblclick = () => {
  view.moved = false;
  refresh();
};
$("input").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  const matches = wanted ? byDegree.filter((node) => `${node.name} ${node.id}`.toLowerCase().includes(wanted)) : [];
  $("#matches").replaceChildren(...matches.slice(0, 10).map((node) => element("li", link(node))));
};
window.onresize = refresh;

document.title = $("h1").textContent = graph.title;
$("#counts").textContent = `${nodes.length} nodes, ${edges.length} edges`;
$("#legend").append(...types.map((type) => element("li", dot(type), `${type} `, element("small", `${counts.get(type)}`))));
choose(null);
