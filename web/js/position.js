// Remembers the scroll position and the focus of each entry in the history. The browser would restore them too early,
// before the view has its data.

import { focusedKey, keyed } from "./dom.js";
import { tabStorage } from "./storage.js";

/** @typedef {{top: number, focus: string | undefined}} Position */

history.scrollRestoration = "manual";

/** Names the present entry of the history. */
export function entryId() {
  if (!history.state?.id) history.replaceState({ id: Math.random().toString(36).slice(2) }, "");
  return String(history.state.id);
}

/**
 * @param {string} entry
 * @param {Element} view
 */
export function savePosition(entry, view) {
  tabStorage.set(`position ${entry}`, { top: scrollY, focus: focusedKey(view) });
}

/**
 * Does nothing for an entry that the user has never left.
 * @param {string} entry
 * @param {Element} view
 */
export function restorePosition(entry, view) {
  /** @type {Position | null} */
  const position = tabStorage.get(`position ${entry}`);
  if (!position) return;
  const isTyping = document.activeElement instanceof HTMLInputElement;
  if (position.focus && !isTyping) keyed(view, position.focus)?.focus({ preventScroll: true });
  scrollTo(0, position.top);
}
