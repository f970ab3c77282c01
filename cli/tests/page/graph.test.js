import assert from "node:assert/strict";
import { test } from "node:test";

import {
  back,
  click,
  downloaded,
  drawn,
  file,
  MEDICINE,
  press,
  serve,
  settled,
  submit,
  texts,
} from "./site.js";

const medicine = await serve(MEDICINE);
const ROUND_ASTHMA = ["asthma", "budesonide", "cough", "salbutamol", "wheeze"];

async function doubleClick(page, id) {
  const canvas = page.locator(".canvas");
  const find = ({ _cyreg: { cy } }, key) => cy.getElementById(`node ${key}`).renderedPosition();
  await canvas.dblclick({ position: await canvas.evaluate(find, id) });
  await settled(page);
}

test("a node expands on a double click, and the address holds what is drawn", async (t) => {
  const page = await medicine.open(t, "graph");
  await submit(page, "Find a node to start from", "asthma");
  await click(page, "link", "Asthma disease 4 edges");
  assert.deepEqual((await drawn(page)).nodes, ROUND_ASTHMA);

  await doubleClick(page, "salbutamol");
  const expanded = await drawn(page);
  assert.deepEqual(expanded.nodes, [...ROUND_ASTHMA, "copd"].sort());
  assert.ok(expanded.edges.includes("copd causes cough"));
  assert.deepEqual(await texts(page, ".properties > *"), ["year", "1969"]);

  await page.reload();
  await settled(page);
  assert.deepEqual(await drawn(page), expanded);
  await back(page);
  assert.deepEqual((await drawn(page)).nodes, ROUND_ASTHMA);
});

test("types of nodes and of edges are hidden and shown again", async (t) => {
  const page = await medicine.open(t, "graph", { node: "asthma" });
  await click(page, "checkbox", "symptom");
  assert.deepEqual((await drawn(page)).nodes, ["asthma", "budesonide", "salbutamol"]);
  await click(page, "checkbox", "symptom");
  await click(page, "checkbox", "treats");
  assert.deepEqual((await drawn(page)).edges, ["asthma causes cough", "asthma causes wheeze"]);
  await click(page, "button", "Collapse");
  assert.deepEqual((await drawn(page)).nodes, ["asthma"]);
});

test("the keyboard selects and expands a node", async (t) => {
  const page = await medicine.open(t, "graph", { node: "metformin" });
  await page.locator(".canvas").focus();
  await press(page, "ArrowRight");
  assert.deepEqual(await texts(page, ".inspector h2"), ["Type 2 diabetes"]);
  await press(page, "Enter");
  assert.deepEqual((await drawn(page)).nodes, ["diabetes", "fatigue", "metformin"]);
});

test("the drawing downloads as a picture", async (t) => {
  const page = await medicine.open(t, "graph", { node: "asthma" });
  assert.equal((await downloaded(page, "Download as PNG")).toString("latin1", 1, 4), "PNG");
});

test("a node of 12,500 edges opens with a few of each type, and any neighbour can be found", async (t) => {
  const leaves = Array.from({ length: 12_499 }, (_, at) => `leaf ${at}|in|hub\n`);
  const path = file("hub.txt", `${leaves.join("")}hub|owner|ann\n`);
  const site = await serve("IMPORT FROM $path", { params: { path } });
  const page = await site.open(t, "graph", { node: "hub" });
  const { nodes } = await drawn(page);
  assert.equal(nodes.length, 21);
  assert.ok(nodes.includes("ann"));
  assert.deepEqual(await texts(page, ".inspector h3"), ["12,500 edges"]);

  await click(page, "button", "Show more");
  assert.equal((await drawn(page)).nodes.length, 41);
  await page.getByText("12,499").click();
  await click(page, "button", "List more");
  assert.equal(new Set(await texts(page, ".neighbor")).size, 50);
  await submit(page, "Find a neighbour", "12345");
  await click(page, "link", "leaf 12345");
  assert.ok((await drawn(page)).edges.includes("leaf 12345 in hub"));

  const sizes = await page.evaluate(() =>
    performance.getEntriesByName(`${location.origin}/query`).map((entry) => entry.decodedBodySize),
  );
  assert.ok(sizes.length > 0 && Math.max(...sizes) < 10_000);
});
