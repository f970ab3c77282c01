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
 * A day as "Mar 1, 2023", and a moment with the reader's own time of day. Other text stays as it is.
 * @param {string} text
 */
export function formatDate(text) {
  const date = new Date(text);
  if (!/^\d{4}-\d\d-\d\d(T|$)/.test(text) || Number.isNaN(date.getTime())) {
    return text;
  }
  return text.includes("T")
    ? date.toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })
    : date.toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });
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
