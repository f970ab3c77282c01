// A database, a real `clew --serve` on it, and a browser. `scripts/test-page` names the two programs.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const ISLES = 'EXTRACT FROM "examples/isles";';
export const MEDICINE = 'IMPORT FROM "examples/medicine";';

/** The browser logs each request that fails. Some tests send a bad query or token, or stop the server. */
const MAY_FAIL = /\/(query$|icon\.svg$|\?token=wrong)/;

const BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: BROWSER_FLAGS });
const folder = mkdtempSync(join(tmpdir(), "clew-page-"));
const servers = [];
after(async () => {
  await browser.close();
  await Promise.all(servers.map(stop));
  rmSync(folder, { recursive: true });
});

async function stop(server) {
  if (server.kill()) {
    await once(server, "exit");
  }
}

/** Writes a file for a script to read, and gives its path. */
export function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** Serves a new database that `script` has filled. */
export async function serve(script, { params = {}, flags = [], env = {} } = {}) {
  const database = join(folder, `database-${servers.length}`);
  const clew = (...args) =>
    execFileSync(process.env.CLEW, [database, ...args], { cwd: ROOT, env }).toString();
  const values = Object.entries(params).flatMap(([name, value]) => ["--param", `${name}=${value}`]);
  if (script) {
    clew("-c", script, ...values);
  }
  const stdio = ["ignore", "pipe", "inherit"];
  const server = spawn(process.env.CLEW, [database, "--serve", "0", ...flags], { stdio, env });
  servers.push(server);
  const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  const url = new URL(line.match(/http\S+/)[0]);
  return { url, clew, stop: () => stop(server), open: (...args) => open(url, ...args) };
}

/** A page at `#/view`. The test fails if it throws, breaks its policy or asks another origin for anything. */
async function open(url, test, view, params = {}, options = {}) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => new URL(request.url()).origin === url.origin || faults.push(request.url()));
  page.on("console", (message) => {
    if (message.type() === "error" && !MAY_FAIL.test(message.location().url)) {
      faults.push(`${message.location().url}: ${message.text()}`);
    }
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${url}#/${view}?${new URLSearchParams(params)}`);
  await settled(page);
  return page;
}

/** Waits until nothing is being loaded or laid out. */
export async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  await page.locator("main[aria-busy=false]:not(:has([aria-busy=true], .waiting, .stale))").waitFor();
}

export async function click(page, role, name) {
  await page.getByRole(role, { name, exact: true }).first().click();
  await settled(page);
}

export async function press(page, key) {
  await page.keyboard.press(key);
  await settled(page);
}

export async function back(page) {
  await page.goBack();
  await settled(page);
}

export async function submit(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await press(page, "Enter");
}

export function texts(page, selector) {
  return page.locator(selector).allTextContents();
}

/** The nodes' ids and the edges on the canvas, sorted. */
export function drawn(page) {
  return page.locator(".canvas").evaluate(({ _cyreg: { cy } }) => {
    const spell = (edge) =>
      [edge.source().data("key"), edge.data("label"), edge.target().data("key")].join(" ");
    return {
      nodes: cy
        .nodes()
        .map((node) => node.data("key"))
        .sort(),
      edges: cy.edges().map(spell).sort(),
    };
  });
}

/** What pressing a button downloads. */
export async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), click(page, "button", name)]);
  return readFileSync(await download.path());
}
