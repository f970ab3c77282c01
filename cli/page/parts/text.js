// A document's text as headings, paragraphs and code. No markup in it takes effect.

import { h } from "./dom.js";
import { unwrap } from "./format.js";

/** @typedef {{kind: "heading" | "prose" | "code" | "page", start: number, text: string}} Block */

/** About how many characters, and at most how many blocks, are shown at once. More take seconds to lay out. */
const PART_LENGTH = 150_000;
const PART_BLOCKS = 3000;

const SOURCE_FILE =
  /\.(c|cc|cpp|cs|css|go|h|hpp|ini|java|[cm]?[jt]sx?|kt|php|py|rb|rs|sh|sql|toml|xml|ya?ml)$/;
const HEADING = /^#{1,6} /;
const FENCE = /^ {0,3}(```|~~~)/;

/**
 * The text's blocks, in parts of a size that can be shown.
 * @param {string} text
 * @param {string} id
 */
export function partsOf(text, id) {
  /** @type {Block[][]} */
  const parts = [[]];
  for (const block of blocksOf(text, SOURCE_FILE.test(id))) {
    const part = parts[parts.length - 1];
    if (part.length === PART_BLOCKS || block.start - (part[0]?.start ?? block.start) > PART_LENGTH) {
      parts.push([block]);
    } else {
      part.push(block);
    }
  }
  return parts;
}

/**
 * @param {string} text
 * @param {boolean} isSource
 */
function blocksOf(text, isSource) {
  /** @type {Block[]} */
  const blocks = [];
  /** @type {Block | undefined} */
  let open;
  let isFenced = false;
  let page = 1;
  for (const { 0: line, index: start } of text.matchAll(/\f|[^\n\f]{1,20000}\n?|\n/gu)) {
    if (line === "\f") {
      blocks.push({ kind: "page", start, text: `Page ${++page}` });
      open = undefined;
    } else if (!isSource && FENCE.test(line)) {
      isFenced = !isFenced;
      open = undefined;
    } else if (!isSource && !isFenced && !line.trim()) {
      open = undefined;
    } else if (!isSource && !isFenced && HEADING.test(line)) {
      blocks.push({ kind: "heading", start, text: line.trimEnd() });
      open = undefined;
    } else {
      const kind = isSource || isFenced || line.startsWith("|") ? "code" : "prose";
      if (open?.kind === kind && open.text.length < PART_LENGTH / 4) {
        open.text += line;
      } else {
        open = { kind, start, text: line };
        blocks.push(open);
      }
    }
  }
  return blocks;
}

/**
 * @param {Block} block
 * @param {{from: number, to: number}} passage What to mark, as offsets into the whole text.
 */
export function blockElement({ kind, start, text }, passage) {
  if (kind === "page") {
    return h("p", { className: "page-break" }, text);
  }
  const hashes = kind === "heading" ? text.indexOf(" ") + 1 : 0;
  const shown = kind === "prose" ? unwrap(text) : text.slice(hashes);
  const [from, to] = [passage.from, passage.to].map((offset) => Math.max(offset - start - hashes, 0));
  const marked = shown.slice(from, to);
  const pieces = marked.trim() ? [shown.slice(0, from), h("mark", {}, marked), shown.slice(to)] : [shown];
  const heading = hashes <= 3 ? "h2" : "h3";
  return h(kind === "heading" ? heading : kind === "code" ? "pre" : "p", { dir: "auto" }, pieces);
}
