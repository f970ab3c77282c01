// The controls and small pieces that several views share.

import { colorOf } from "../catalog.js";
import { toText } from "../json.js";
import { h } from "./dom.js";
import { formatNumber, shorten } from "./format.js";
import { icon } from "./icons.js";

/** @import { Catalog } from "../catalog.js" */
/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/**
 * @param {string} title
 * @param {string} summary
 */
export function viewHeader(title, summary) {
  return h("header", { className: "view-header" }, h("h1", {}, title), h("p", {}, summary));
}

/**
 * A field that is submitted with Enter, or with its button if it has an `action`.
 * @param {{label: string, action?: string, autofocus?: boolean}} options
 * @param {(text: string) => void} submit
 */
export function searchBox({ label, action, autofocus = false }, submit) {
  const input = h("input", { type: "search", placeholder: label, ariaLabel: label, dir: "auto", autofocus });
  const button = action && h("button", { className: "primary" }, action);
  const form = h("form", { className: "search-box", role: "search" }, icon("search"), input, button);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(input.value.trim());
  });
  return { form, input };
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  return h("button", { className: "square", title: label, ariaLabel: label, onclick }, icon(name));
}

/**
 * The dot in a node type's colour.
 * @param {Catalog} catalog
 * @param {string} type
 */
export function typeDot(catalog, type) {
  return h("span", { className: "dot", style: { "--type": colorOf(catalog, type) } });
}

/**
 * @param {Catalog} catalog
 * @param {string} type
 */
export function typeTag(catalog, type) {
  return h("span", { className: "tag" }, typeDot(catalog, type), type);
}

/** @param {number} count */
export function countBadge(count) {
  return h("span", { className: "count" }, formatNumber(count));
}

/**
 * A bar as long as `count` is of `most`.
 * @param {number} count
 * @param {number} most
 */
export function bar(count, most) {
  return h("span", { className: "bar", style: { "--share": `${(100 * count) / most}%` } });
}

/**
 * Previous and next, unless everything is on one page. Pages count from 1.
 * @param {{page: number, size: number, total: number}} place
 * @param {(page: number) => void} turnTo
 */
export function pager({ page, size, total }, turnTo) {
  if (page === 1 && total <= size) {
    return null;
  }
  const last = Math.max(Math.ceil(total / size), 1);
  return h(
    "nav",
    { className: "pager", ariaLabel: "Pages" },
    h("button", { disabled: page <= 1, onclick: () => turnTo(Math.min(page - 1, last)) }, "Previous"),
    h("span", {}, `${formatNumber(page)} of ${formatNumber(last)}`),
    h("button", { disabled: page >= last, onclick: () => turnTo(page + 1) }, "Next"),
  );
}

/**
 * A value that opens to its full length if it is long.
 * @param {unknown} value
 */
export function foldedValue(value) {
  const text = toText(value);
  if (text.length <= 240) {
    return h("span", { className: "value", dir: "auto" }, text);
  }
  const more = h("button", { className: "link", onclick: () => element.replaceChildren(text) }, "Show all");
  const element = h("span", { className: "value", dir: "auto" }, shorten(text, 200), " ", more);
  return element;
}

/** @param {Record<string, unknown>} properties */
export function propertyList(properties) {
  const items = Object.entries(properties).flatMap(([name, value]) => [
    h("dt", {}, name),
    h("dd", {}, foldedValue(value)),
  ]);
  return items.length > 0 && h("dl", { className: "properties" }, items);
}

/**
 * A table that scrolls sideways by itself where the screen is narrow.
 * @param {string} label
 * @param {{name: string, isNumeric?: boolean}[]} columns
 * @param {(Child | Child[])[][]} rows
 */
export function table(label, columns, rows) {
  const classes = columns.map(({ isNumeric }) => (isNumeric ? "number" : ""));
  const heads = columns.map(({ name }, at) => h("th", { scope: "col", className: classes[at] }, name));
  const lines = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, at) => h("td", { className: classes[at] }, cell)),
    ),
  );
  const element = h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, lines));
  return h("div", { className: "table card", role: "region", ariaLabel: label, tabIndex: 0 }, element);
}
