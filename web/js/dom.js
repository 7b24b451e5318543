// Builds elements. A string only ever becomes a text node, which is what keeps catalog text from being markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes A function is a listener for the event of that name.
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Built
 * @param {Built} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Replaces an element's children, and keeps its scroll position. A new descendant takes over from the old one with the
 * same `data-key`: it gets the focus, and if it is the summary of a `details`, that stays open or closed.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  const focus = focusedKey(parent);
  const wasOpen = new Map(keyedDetails(parent).map(({ key, details }) => [key, details.open]));
  const hadFocus = parent.contains(document.activeElement);
  parent.replaceChildren(...children.flat().flatMap((child) => child || []));
  for (const { key, details } of keyedDetails(parent)) details.open = wasOpen.get(key) ?? details.open;
  if (!hadFocus || parent.contains(document.activeElement)) return;
  // Without a successor the focus stays nearby, so that the next Tab does not start from the top of the page.
  const successor = (focus && keyed(parent, focus)) || parent.closest("[tabindex]");
  if (successor instanceof HTMLElement || successor instanceof SVGElement) successor.focus({ preventScroll: true });
}

/** @param {Element} parent */
function keyedDetails(parent) {
  return [...parent.querySelectorAll("details")].flatMap((details) => {
    const key = details.querySelector("summary")?.dataset.key;
    return key ? { key, details } : [];
  });
}

/**
 * The `data-key` of the descendant that has the focus.
 * @param {Element} parent
 */
export function focusedKey(parent) {
  const focused = document.activeElement;
  return (parent.contains(focused) && focused?.getAttribute("data-key")) || undefined;
}

/**
 * @param {Element} parent
 * @param {string} key
 * @returns {HTMLElement | SVGElement | null}
 */
export function keyed(parent, key) {
  return parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
}

/**
 * The names whose value is true, as a `class` attribute.
 * @param {Record<string, unknown>} flags
 */
export function classes(flags) {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

/**
 * An element of `index.html`.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Scrolls a frame until an element in it is visible. Unlike `scrollIntoView`, it leaves the page where it is.
 * @param {Element} frame
 * @param {Element} element
 * @param {number} margin How far from the frame's edge the element ends up, if it has to move.
 */
export function scrollWithin(frame, element, margin) {
  const inner = element.getBoundingClientRect();
  const outer = frame.getBoundingClientRect();
  /** @type {(before: number, after: number) => number} How far to move, given the room on each side. */
  const shift = (before, after) => (before < 0 ? before - margin : after < 0 ? margin - after : 0);
  frame.scrollBy(
    shift(inner.left - outer.left, outer.right - inner.right),
    shift(inner.top - outer.top, outer.bottom - inner.bottom),
  );
}
