// Addresses, such as `#/search?q=ferry`. Each holds all that its view needs to be shown again.

/** @import { Catalog } from "./catalog.js" */
/** @import { Row } from "./server.js" */

/**
 * One showing of an address.
 * @typedef {object} Visit
 * @property {URLSearchParams} params
 * @property {AbortSignal} signal Aborted when the user goes elsewhere.
 * @property {Catalog} catalog
 * @property {Record<string, any>} memory Stays with this entry of the history, until the page is reloaded.
 */

/**
 * A view lives as long as the address names it, and is shown again whenever its parameters change.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(visit: Visit) => Promise<void>} show
 */

/**
 * @param {string} view
 * @param {Record<string, string | number | string[] | null | undefined>} [values] Empty ones are left out.
 */
export function address(view, values = {}) {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    for (const item of [value ?? []].flat()) {
      if (item !== "") {
        params.append(name, `${item}`);
      }
    }
  }
  return params.size > 0 ? `#/${view}?${params}` : `#/${view}`;
}

/** The view and the parameters of the present address. */
export function currentAddress() {
  const [, view = "", query] = location.hash.match(/^#\/?([^?]*)\??(.*)$/) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/**
 * Goes to an address, as a link does.
 * @param {string} href
 * @param {{replace?: boolean}} [options] `replace` leaves no step for the back button.
 */
export function go(href, { replace = false } = {}) {
  if (replace || href === location.hash) {
    history.replaceState(null, "", href);
  } else {
    history.pushState(null, "", href);
  }
  dispatchEvent(new PopStateEvent("popstate"));
}

/**
 * The parameter as a whole number, if it is one.
 * @param {URLSearchParams} params
 * @param {string} name
 */
export function numberIn(params, name) {
  const text = params.get(name) ?? "";
  return /^\d{1,12}$/.test(text) ? Number(text) : undefined;
}

/**
 * Where a passage stands in its document.
 * @param {Row} passage A row of ASK, or the properties of a chunk.
 */
export function passageAddress({ document, byte_start, byte_end }) {
  return address("document", { id: document, from: byte_start, to: byte_end });
}

/**
 * Where a document or a chunk is read. Other nodes have no such address.
 * @param {Row} node With its `id`, `type` and `properties`.
 * @param {Catalog} catalog
 */
export function readingAddress({ id, type, properties }, catalog) {
  if (type === "document" && catalog.stats.documents > 0) {
    return address("document", { id });
  }
  if (type === "chunk" && typeof properties?.document === "string" && "byte_start" in properties) {
    return passageAddress(properties);
  }
  return undefined;
}
