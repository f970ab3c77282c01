// Numbers and text, as people read them.

/** @param {number} number */
export function formatNumber(number) {
  return number.toLocaleString("en");
}

/**
 * "1 node", "1,200 nodes".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/**
 * Joins the lines that were broken only to fit a page. The text keeps its length, so offsets into it still hold.
 * @param {string} text
 */
export function unwrap(text) {
  return text.replace(/\n(?=[\p{L}([])(?<=.{50}[^.:!?|;{}\n]\n)/gu, " ");
}
