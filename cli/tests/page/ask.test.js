import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { back, click, file, ISLES, MEDICINE, serve, submit, texts } from "./site.js";

const QUESTION = "Where was the director of The Lantern Keeper born?";
const isles = await serve(`${ISLES} SET top_k = 2`);
const medicine = await serve(MEDICINE);

const columnsOf = (page) =>
  page.$$eval(".chain .column", (columns) =>
    columns.slice(1).map((column) => [...column.querySelectorAll("bdi")].map((name) => name.textContent)),
  );

test("a citation opens its passage, and going back does not ask again", async (t) => {
  const page = await isles.open(t, "ask");
  let asked = 0;
  page.on("request", (request) => (asked += Number(request.postData()?.includes("ASK ") ?? 0)));
  await submit(page, "Ask a question", QUESTION);
  const quotations = await texts(page, ".answer blockquote");
  assert.match(quotations[1], /She was born in Skerrow/);

  await click(page, "link", "Source 2: Odile Varnish");
  assert.deepEqual(await texts(page, "h1"), ["Odile Varnish"]);
  assert.deepEqual(await texts(page, "article mark"), [quotations[1]]);

  await back(page);
  assert.deepEqual(await texts(page, ".answer blockquote"), quotations);
  assert.equal(asked, 1);
});

test("the chain leads from one passage through a name to the next", async (t) => {
  const page = await isles.open(t, "ask", { q: QUESTION });
  assert.deepEqual(await columnsOf(page), [["The Lantern Keeper"], ["Odile Varnish"], ["Odile Varnish"]]);
  assert.deepEqual((await texts(page, ".chain text")).filter(Boolean), ["mentions", "about"]);
});

test("the chain of a typed graph starts from each node that the question names", async (t) => {
  const page = await medicine.open(t, "ask", { q: "Which drug treats both asthma and COPD?" });
  const [named, found] = await columnsOf(page);
  assert.deepEqual([named.sort(), found[0]], [["Asthma", "COPD"], "Salbutamol"]);
  await click(page, "link", "Source 1: Salbutamol");
  assert.deepEqual(await texts(page, ".inspector h2"), ["Salbutamol"]);
});

test("the statement that a question was read as opens in the editor, and gives the answer", async (t) => {
  const page = await medicine.open(t, "ask", { q: "Which drug treats both asthma and COPD?" });
  await click(page, "link", "Edit as a query");
  assert.match(await page.getByRole("textbox", { name: "Query" }).inputValue(), /INTERSECT/);
  await click(page, "button", "Run");
  assert.deepEqual(await texts(page, "td a"), ["salbutamol"]);
});

test("notes are quoted once, the later first, with their dates in the reader's time", async (t) => {
  const site = await serve(`EXTRACT TEXT "Ann lives in Leeds." AS "a" {date: "2023-03-01"};
    EXTRACT TEXT "Ann lives in Oslo." AS "b" {date: "2024-06-01T02:30:00Z"}`);
  const page = await site.open(t, "ask", { q: "Where does Ann live?" }, { timezoneId: "America/Lima" });
  assert.deepEqual(await texts(page, ".answer blockquote"), ["Ann lives in Oslo.", "Ann lives in Leeds."]);
  assert.match((await texts(page, ".answer time")).join("|"), /^May 31, 2024, 9:30\sPM\|Mar 1, 2023$/);
});

test("a question with no answer cites nothing", async (t) => {
  const page = await isles.open(t, "ask", { q: "Who founded Quuxcorp in Zanzibar?" });
  assert.match(await page.textContent(".answer"), /No answer was found|Nothing in the database/);
  assert.equal(await page.locator(".citation, .chain").count(), 0);
});

test("a passage far into a long document of wide characters is marked and in view", async (t) => {
  const sentence = "The zeppelin Aurelia is moored at Kettle Wharf.";
  const path = file("long.md", `${"Ωμέγα 🐟 漢字 and filler.\n\n".repeat(9000)}## End\n\n${sentence}\n`);
  const site = await serve("EXTRACT FROM $path", { params: { path } });
  const page = await site.open(t, "ask", { q: "Where is the zeppelin Aurelia moored?" });
  await page.locator("a.citation").first().click();
  const mark = page.locator("article p mark");
  assert.equal(await mark.textContent(), sentence);
  const { y } = await mark.boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height);
});

test("a model's answer stands above its sources", async (t) => {
  const message = { role: "assistant", content: "In <b>Skerrow</b>\nSources: 2" };
  const model = createServer((_, response) => response.end(JSON.stringify({ choices: [{ message }] })));
  await once(model.listen(0, "127.0.0.1"), "listening");
  t.after(() => model.close());
  const env = { CLEW_LLM_MODEL: "scripted", CLEW_LLM_URL: `http://127.0.0.1:${model.address().port}/v1` };
  const site = await serve(`${ISLES} SET top_k = 2, answerer = llm`, { env });
  const page = await site.open(t, "ask", { q: QUESTION });
  assert.deepEqual(await texts(page, ".answer"), ["In <b>Skerrow</b>1"]);
  assert.match(await page.textContent("ol.sources blockquote"), /born in Skerrow/);
});
