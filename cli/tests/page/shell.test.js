import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { back, click, ISLES, press, serve, settled, submit, texts } from "./site.js";

const isles = await serve(ISLES);

/** Shows each view with something in it, and calls `check` there. */
async function inEveryView(page, { words, document }, check) {
  const views = [
    ["ask", { q: words }],
    ["search", { q: words }],
    ["topics"],
    ["documents"],
    ["document", { id: document }],
    ["graph"],
    ["graph", { node: document }],
    ["schema"],
    ["query", { q: "NODES | RETURN *; EDGES" }],
  ];
  for (const [view, params] of views) {
    await page.evaluate((hash) => (location.hash = hash), `#/${view}?${new URLSearchParams(params)}`);
    await settled(page);
    if (view === "query") {
      await click(page, "button", "Run");
    }
    assert.deepEqual(await texts(page, ".error"), [], view);
    await check(view);
  }
}

test("the token leaves the address, and a new tab still works", async (t) => {
  const page = await isles.open(t, "documents");
  assert.doesNotMatch(page.url(), /token/);
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await settled(tab);
  assert.equal(await tab.locator("tbody tr").count(), 16);
});

test("with a wrong token the page asks for one, and then shows the address", async (t) => {
  const page = await isles.open(t, "ask");
  await page.goto(`${isles.url.origin}/?token=wrong#/documents`);
  await settled(page);
  assert.deepEqual(await texts(page, "h1"), ["This page needs a valid token"]);
  await submit(page, "Token or address", isles.url.href);
  assert.equal(await page.locator("tbody tr").count(), 16);
});

test("a server that has stopped is reported", async (t) => {
  const site = await serve('PUT NODE "a"');
  const page = await site.open(t, "ask");
  await site.stop();
  await click(page, "link", "Search");
  assert.match(await page.getByRole("alert").textContent(), /does not answer/);
});

test("going back restores the view and how far it was scrolled", async (t) => {
  const page = await isles.open(t, "documents");
  await page.evaluate(() => scrollTo(0, 300));
  await click(page, "link", "Schema");
  assert.equal(await page.title(), "Schema · Clew");
  await back(page);
  assert.deepEqual(await texts(page, "[aria-current=page]"), ["Documents"]);
  assert.equal(await page.evaluate(() => scrollY), 300);
});

test("the theme follows the system until it is chosen, and the choice lasts", async (t) => {
  const page = await isles.open(t, "schema", {}, { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64);
  assert.equal(await isDark(), true);
  await click(page, "button", "Use the light theme");
  await page.reload();
  await settled(page);
  assert.equal(await isDark(), false);
});

test("a question is asked and its source opened with the keyboard alone", async (t) => {
  const page = await isles.open(t, "ask");
  await page.locator("main").focus();
  await page.keyboard.type("/Where was Odile Varnish born?");
  for (const key of ["Enter", "Tab", "Tab", "Enter"]) {
    await press(page, key);
  }
  assert.match(await page.textContent("mark:focus"), /born in Skerrow/);
});

test("no view is wider than a phone", async (t) => {
  const page = await isles.open(t, "ask", {}, { viewport: { width: 360, height: 700 } });
  const subject = { words: "Who directed The Lantern Keeper?", document: "institutions/ferry-handbook.md" };
  await inEveryView(page, subject, async (view) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  });
});

test("markup and quotes in ids, types, titles, text and questions stay text in every view", async (t) => {
  const odd = `<u id="x">O'Neil</u> "; & 100% #1`;
  const script = `EXTRACT TEXT $text AS $odd {title: $odd, author: $odd};
    PUT NODE "__proto__" TYPE $odd {name: $odd}; PUT EDGE "__proto__" $odd $odd`;
  const site = await serve(script, { params: { odd, text: `# ${odd}\n\nIt was ${odd} who wrote this.` } });
  const page = await site.open(t, "ask");
  await inEveryView(page, { words: odd, document: odd }, async (view) => {
    assert.equal(await page.locator("u").count(), 0, view);
    assert.ok((await page.textContent("main")).includes(odd), view);
  });
});

test("the page is served under a policy that allows nothing from outside", async () => {
  const policy = (await fetch(isles.url)).headers.get("Content-Security-Policy");
  assert.match(policy, /^default-src 'none';/);
  assert.doesNotMatch(policy, /unsafe|\*|http/);
});

test("the vendored library is the pinned release, unchanged", () => {
  const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url));
  assert.ok(
    read("page/vendor/cytoscape.js").equals(read("node_modules/cytoscape/dist/cytoscape.esm.min.mjs")),
  );
});
