// One document to read, with its outline. `from` and `to` mark a passage, and `at` is a place to go to.

import { address, go, numberIn } from "../address.js";
import { pager, propertyList } from "../parts/controls.js";
import { fill, h } from "../parts/dom.js";
import { formatBytes, shorten } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { errorNotice } from "../parts/notices.js";
import { blockElement, partsOf } from "../parts/text.js";
import { run } from "../server.js";

/** @import { View, Visit } from "../address.js" */
/** @import { Block } from "../parts/text.js" */
/** @import { Row } from "../server.js" */

/** @typedef {{id: string, name: string, properties: Row, bytes: Uint8Array, parts: Block[][], outline: Row[]}} Text */

/** @returns {View} */
export function documentView() {
  const element = h("div", { className: "view document" });
  /** @type {Text | undefined} */
  let text;

  /** @param {Visit} visit */
  async function show({ params, signal }) {
    const id = params.get("id") ?? "";
    try {
      text = text?.id === id ? text : await read(id, signal);
    } catch (error) {
      signal.throwIfAborted();
      fill(element, errorNotice(error), h("a", { href: address("documents") }, "All documents"));
      return;
    }
    const outlineScroll = element.querySelector("aside")?.scrollTop ?? 0;
    const target = showPart(element, text, params);
    element.querySelector("aside")?.scrollTo(0, outlineScroll);
    if (target) {
      target.tabIndex = -1;
      target.focus({ preventScroll: true });
      target.scrollIntoView();
    } else {
      scrollTo(0, 0);
    }
  }
  return { element, show };
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Text>}
 */
async function read(id, signal) {
  const script = "SHOW OUTLINE OF $id; NODES $id | RETURN name, text, properties";
  const [outline, node] = await run(script, { id }, signal);
  const { name, text, properties } = node.rows[0];
  const bytes = new TextEncoder().encode(text);
  return { id, name, properties, bytes, parts: partsOf(text, id), outline: outline.rows };
}

/**
 * Shows the part that the address points into, and gives the element that it points at.
 * @param {HTMLElement} element
 * @param {Text} text
 * @param {URLSearchParams} params
 */
function showPart(element, text, params) {
  const { id, name, bytes, parts } = text;
  // The database counts bytes of UTF-8, and JavaScript units of UTF-16.
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const [from, to, at] = ["from", "to", "at"].map((key) => {
    const offset = numberIn(params, key);
    return offset === undefined ? undefined : decoder.decode(bytes.subarray(0, offset)).length;
  });
  const place = at ?? from;
  /** @param {Block} block */
  const isReached = (block) => place !== undefined && block.start + block.text.length > place;
  const page = parts.findIndex((part) => part.some(isReached)) + 1 || numberIn(params, "page") || 1;
  const passage = { from: from ?? 0, to: to ?? 0 };
  const rest = parts[page]?.filter((block) => block.start < passage.to) ?? [];
  const blocks = [...(parts[page - 1] ?? []), ...rest];
  const elements = blocks.map((block) => blockElement(block, passage));
  const article = h("article", {}, elements);
  const turner = pager({ page, size: 1, total: parts.length }, (next) =>
    go(address("document", { id, page: next })),
  );
  const header = h(
    "header",
    { className: "view-header" },
    h("a", { className: "back", href: address("documents") }, icon("in"), "Documents"),
    h("h1", { dir: "auto" }, name),
    h("p", {}, `${id} · ${formatBytes(bytes.length)}`),
  );
  // The title has just been shown.
  elements[0]?.classList.toggle("repeated", page === 1 && elements[0].textContent === name);
  fill(element, header, h("div", {}, article, turner), aside(text));
  return article.querySelector("mark") ?? elements[blocks.findIndex(isReached)];
}

/** @param {Text} text */
function aside({ id, properties, outline }) {
  const top = outline.reduce((least, { level }) => Math.min(least, level), Infinity);
  const links = outline.map(({ section, level, byte_start }) => {
    const href = address("document", { id, at: byte_start });
    const title = shorten(section.split(" > ").at(-1), 80);
    return h("a", { href, dir: "auto", style: { "--level": `${level - top}` } }, title);
  });
  const facts = propertyList(properties);
  return h(
    "aside",
    {},
    h("a", { className: "button", href: address("graph", { node: id }) }, icon("graph"), "Show in the graph"),
    facts && [h("h2", {}, "Properties"), facts],
    links.length > 1 && [h("h2", {}, "Outline"), h("nav", { ariaLabel: "Outline" }, links)],
  );
}
