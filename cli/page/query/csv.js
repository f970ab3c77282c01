// Rows as CSV, written as `clew --format csv` writes them.

import { toJson } from "../json.js";

/** @import { Row } from "../server.js" */

/**
 * @param {string[]} columns
 * @param {Row[]} rows
 */
export function toCsv(columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  // An empty line would be read as no row.
  return lines.map((values) => `${values.map(cell).join(",") || '""'}\n`).join("");
}

/** @param {unknown} value */
function cell(value) {
  if (value === null) {
    return "";
  }
  // A spreadsheet would run text that starts like a formula.
  const text = typeof value === "string" ? value.replace(/^'*[=+\-@\t\r]/, "'$&") : toJson(value);
  return /[,"\n\r;\t]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
