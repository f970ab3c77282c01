import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { KEYWORDS } from "../../page/query/highlight.js";
import { back, click, downloaded, drawn, file, MEDICINE, press, serve, settled, texts } from "./site.js";

const medicine = await serve(MEDICINE);

async function run(page, script) {
  await page.getByRole("textbox", { name: "Query" }).fill(script);
  await press(page, "Control+Enter");
}

test("each statement gets a table, and parameters are values", async (t) => {
  const page = await medicine.open(t, "query");
  await page.getByText("Parameters").click();
  await page.getByRole("textbox", { name: "Parameters" }).fill('{"name": "Crohn\'s disease"}');
  await run(page, "NODES WHERE name = $name | RETURN id; NODES | COUNT");
  assert.deepEqual(await texts(page, "th, td"), ["id", "crohn", "count", "11"]);
});

test("an error is underlined where it is, after the results before it", async (t) => {
  const page = await medicine.open(t, "query");
  await run(page, 'NODES | COUNT;\nSEARCH "🐟 é" | NEIGHBORS VIA treat');
  assert.deepEqual(await texts(page, ".fault"), ["treat"]);
  assert.match(await page.getByRole("alert").textContent(), /did you mean "treats"/);
  assert.deepEqual(await texts(page, "td"), ["11"]);
});

test("the rows of a pipeline are drawn with the edges that led to them", async (t) => {
  const page = await medicine.open(t, "query");
  await run(page, 'NEIGHBORS OF "asthma" VIA treats');
  await click(page, "button", "Graph");
  assert.deepEqual((await drawn(page)).edges, ["budesonide treats asthma", "salbutamol treats asthma"]);
});

test("the nodes, edges and paths of Cypher are drawn, and named in the table", async (t) => {
  const page = await medicine.open(t, "query");
  await run(page, "MATCH p = (:symptom)<--(:disease)<-[r]-(d {name: 'Metformin'}) RETURN d, r, p");
  assert.deepEqual((await drawn(page)).edges, ["diabetes causes fatigue", "metformin treats diabetes"]);
  await click(page, "button", "Table");
  assert.deepEqual(await texts(page, "td > a, td > span"), [
    "Metformin",
    "metformin -treats→ diabetes",
    "Fatigue←causes-Type 2 diabetes←treats-Metformin",
  ]);
  assert.deepEqual(await texts(page, "td dt"), ["text", "year"]);
});

test("a large result is paged as a table, and drawn in part with a warning", async (t) => {
  const path = file("pairs.txt", Array.from({ length: 250 }, (_, at) => `a${at}|to|b${at}\n`).join(""));
  const page = await (await serve("IMPORT FROM $path", { params: { path } })).open(t, "query");
  await run(page, "EDGES");
  await click(page, "button", "Next");
  await click(page, "button", "Next");
  assert.equal(await page.locator("tbody tr").count(), 50);
  await click(page, "button", "Graph");
  assert.equal((await drawn(page)).nodes.length, 300);
  assert.match(await page.textContent(".warning"), /Only the first 300 nodes/);
});

test("downloads hold what the command prints, with formulas disarmed and integers exact", async (t) => {
  const site = await serve(
    `PUT NODE "=1+1" {name: "a, \\"b\\"", big: 9007199254740993, list: [1, "x"], low: -2}`,
  );
  const script = "NODES | RETURN id, name, big, list, low";
  const page = await site.open(t, "query");
  await run(page, script);
  assert.ok((await texts(page, "td")).includes("9007199254740993"));
  assert.equal(`${await downloaded(page, "Download as CSV")}`, site.clew("--format", "csv", "-c", script));
  const json = `${await downloaded(page, "Download as JSON")}`;
  assert.equal(json.replace(/\s/g, ""), site.clew("--format", "json", "-c", script).replace(/\s/g, ""));
});

test("only Run runs a script: an address, the back button and a reload do not", async (t) => {
  const site = await serve('PUT NODE "a"', { flags: ["--allow-write"] });
  const count = () => JSON.parse(site.clew("--format", "json", "-c", "NODES | COUNT")).rows[0].count;
  const page = await site.open(t, "query", { q: "NODES | DELETE" });
  assert.equal(count(), 1);
  await click(page, "button", "Run");
  assert.equal(count(), 0);

  await run(page, 'PUT NODE "b"; PUT EDGE "b" likes "b"');
  await back(page);
  assert.deepEqual(await texts(page, ".result"), ["Changed 1 node and 0 edges"]);
  await page.reload();
  await settled(page);
  assert.equal(await page.getByRole("textbox", { name: "Query" }).inputValue(), "NODES | DELETE");
  assert.equal(count(), 1);
});

test("Stop drops the request", async (t) => {
  const page = await medicine.open(t, "query", { q: "NODES" });
  await page.route("**/query", (route) => route.request().postData().includes("NODES") || route.continue());
  await Promise.all([
    page.waitForRequest((r) => r.postData().includes("NODES")),
    page.click(".console .primary"),
  ]);
  await Promise.all([page.waitForEvent("requestfailed"), click(page, "button", "Stop")]);
  assert.match(await page.getByRole("alert").textContent(), /stopped/);
});

test("both languages are coloured, and -- is an edge only in a pattern", async (t) => {
  const q = 'search "a;b" TYPE drug -- one\n| RETURN type;\nMATCH (a:drug)--(b)<--(c) RETURN $x // two';
  const page = await medicine.open(t, "query", { q });
  assert.deepEqual(await texts(page, ".editor .keyword"), ["search", "TYPE", "RETURN", "MATCH", "RETURN"]);
  assert.deepEqual(await texts(page, ".editor .comment"), ["-- one", "// two"]);
  assert.deepEqual(await texts(page, ".editor :is(.string, .type, .parameter)"), [
    '"a;b"',
    "drug",
    "drug",
    "$x",
  ]);
});

test("the editor knows every keyword of the grammars", () => {
  const folder = new URL("../../../grammar/src/", import.meta.url);
  const grammars = readdirSync(folder).filter((name) => name.endsWith(".pest"));
  const rules = grammars.map((name) => readFileSync(new URL(name, folder))).join("\n");
  const keywords = [...rules.matchAll(/\^"([a-z]{2,})"/gi)].map(([, word]) => word.toUpperCase());
  assert.ok(keywords.includes("NEIGHBORS"));
  assert.deepEqual(
    keywords.filter((word) => !KEYWORDS.has(word)),
    [],
    "add these to cli/page/query/highlight.js",
  );
});
