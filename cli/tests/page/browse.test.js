import assert from "node:assert/strict";
import { test } from "node:test";

import { back, click, drawn, ISLES, MEDICINE, serve, submit, texts } from "./site.js";

const isles = await serve(ISLES);
const medicine = await serve(MEDICINE);

test("search marks its words, filters by type, and opens a passage", async (t) => {
  const page = await isles.open(t, "search");
  await submit(page, "Search names and text", "umbrella");
  assert.deepEqual(await texts(page, ".hits p mark"), ["Umbrellas"]);
  await click(page, "link", "Ferry handbook");
  assert.match((await texts(page, "article mark")).join(), /Umbrellas then go/);

  await back(page);
  await submit(page, "Search names and text", "Skerrow");
  await click(page, "link", "document 1");
  assert.deepEqual(await texts(page, ".hits .title"), ["Skerrow"]);
});

test("with no words, search pages through all the nodes of a type", async (t) => {
  const page = await isles.open(t, "search", { type: "entity" });
  const ids = await texts(page, ".hits .tag + span");
  while (await page.getByRole("button", { name: "Next" }).isEnabled()) {
    await click(page, "button", "Next");
    ids.push(...(await texts(page, ".hits .tag + span")));
  }
  const { rows } = JSON.parse(isles.clew("--format", "json", "-c", "NODES TYPE entity"));
  assert.deepEqual(
    ids,
    rows.map(({ id }) => id),
  );
});

test("a document is found by its title, and its outline leads to a section", async (t) => {
  const page = await isles.open(t, "documents");
  assert.equal(await page.locator("tbody tr").count(), 16);
  await submit(page, "Find a document by its title or file name", "HANDBOOK");
  await click(page, "link", "Ferry handbook");
  assert.deepEqual(await texts(page, ".properties > *"), ["team", "harbour"]);
  await click(page, "link", "Lost property");
  assert.deepEqual(await texts(page, "article :focus"), ["Lost property"]);
});

test("a topic lists its documents, which open", async (t) => {
  const page = await isles.open(t, "topics");
  const { rows } = JSON.parse(isles.clew("--format", "json", "-c", "TOPICS | RETURN *"));
  await click(page, "link", rows[0].label);
  assert.equal(await page.locator("tbody tr").count(), rows[0].size);
  await click(page, "link", rows[0].titles[0]);
  assert.deepEqual(await texts(page, "h1"), [rows[0].titles[0]]);
});

test("the schema is drawn and counted, and a type leads to its nodes", async (t) => {
  const page = await medicine.open(t, "schema");
  assert.deepEqual((await drawn(page)).edges, ["disease causes symptom", "drug treats disease"]);
  assert.deepEqual(await texts(page, "[aria-label='Types of nodes'] tbody tr"), [
    "disease4",
    "drug4",
    "symptom3",
  ]);
  await click(page, "link", "symptom");
  assert.deepEqual((await texts(page, ".hits .title")).sort(), ["Cough", "Fatigue", "Wheeze"]);
});

test("every view of an empty database says so", async (t) => {
  const site = await serve("", { flags: ["--allow-write"] });
  const page = await site.open(t, "ask");
  for (const name of ["Ask", "Search", "Topics", "Documents", "Graph", "Schema"]) {
    await click(page, "link", name);
    assert.match(await page.textContent(".empty h2"), /^No .* yet$/);
  }
});

test("an address of something that is gone gives the reason", async (t) => {
  for (const [view, params] of [
    ["document", { id: "gone.md" }],
    ["graph", { node: "gone.md" }],
  ]) {
    const page = await isles.open(t, view, params);
    assert.match(await page.getByRole("alert").textContent(), /"gone.md"/);
  }
});
