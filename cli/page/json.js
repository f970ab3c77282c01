// JSON that keeps Clew's 64-bit integers exact, as `bigint`s.

/**
 * @param {string} text
 * @returns {any}
 */
export function parseJson(text) {
  // A reviver is slow, and an integer of fewer digits is exact without one.
  return /(?<![.\d])\d{16}/.test(text) ? JSON.parse(text, keepInteger) : JSON.parse(text);
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepInteger(_key, value, context) {
  const source = context?.source ?? "";
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
}

/**
 * @param {unknown} value
 * @param {number} [indent]
 */
export function toJson(value, indent) {
  const { rawJSON } = /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON);
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? rawJSON(`${item}`) : item), indent);
}

/**
 * A value as a table shows it: text as it is, and anything else as JSON.
 * @param {unknown} value
 */
export function toText(value) {
  return typeof value === "string" ? value : toJson(value);
}
