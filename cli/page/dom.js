// Builds elements from text and other elements, so that nothing from a file is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Child[]} children
 * @returns {NoInfer<HTMLElementTagNameMap[Tag]>}
 */
export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  fill(element, ...children);
  return element;
}

/**
 * Replaces the children of `parent`. If the focus was inside, it goes to the new element with the same id.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.id : undefined;
  parent.replaceChildren(...children.flatMap((child) => child || []));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @param {ParentNode} [parent]
 */
export function find(selector, kind, parent = document) {
  const element = parent.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * A button that shows a 16 by 16 outline.
 * @param {string} title
 * @param {string} outline
 * @param {() => void} onclick
 */
export function iconButton(title, outline, onclick) {
  const icon = svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: outline }));
  return html("button", { id: title.replace(/\W/g, ""), className: "icon", title, ariaLabel: title, onclick }, icon);
}

/**
 * A message in which `backticks` mark code.
 * @param {string} message
 */
export function prose(message) {
  return message.split("`").map((part, at) => (at % 2 ? html("code", {}, part) : part));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
