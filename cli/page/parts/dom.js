// Builds elements. A string always becomes a text node, so that nothing stored can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">> & {style?: Record<string, string>}} [properties]
 * @param {...(Child | Child[])} children
 */
export function h(tag, { style = {}, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) {
    element.style.setProperty(name, value);
  }
  return /** @type {HTMLElementTagNameMap[Tag]} */ (fill(element, ...children));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, `${value}`);
  }
  return fill(element, ...children);
}

/**
 * Replaces the children of `element`.
 * @template {Element} Parent
 * @param {Parent} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child) {
      element.append(child);
    }
  }
  return element;
}
