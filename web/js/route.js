// Everything that a link must carry is in the address's fragment: `#/VIEW?QUERY`.

/** @typedef {Record<string, string | string[]>} Changes An empty value removes its key. */

export function current() {
  const [, view = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { view, query: new URLSearchParams(query) };
}

/**
 * @param {string} view
 * @param {Changes} changes
 * @param {URLSearchParams} query What to start from.
 */
export function link(view, changes = {}, query = new URLSearchParams()) {
  for (const [key, values] of Object.entries(changes)) {
    query.delete(key);
    for (const value of [values].flat()) if (value) query.append(key, value);
  }
  return `#/${view}${query.size ? "?" : ""}${query}`;
}

/**
 * A link to the present view with some of its query changed.
 * @param {Changes} changes
 */
export function changed(changes) {
  const { view, query } = current();
  return link(view, changes, query);
}

/**
 * Tells the page at once. The browser's own event comes later, and an older update could undo a tick meanwhile.
 * @param {Changes} changes
 */
export function go(changes) {
  if (changed(changes) === changed({})) return;
  history.pushState(null, "", changed(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * Like `go`, but leaves no step in the history. For typing.
 * @param {Changes} changes
 */
export function amend(changes) {
  location.replace(changed(changes));
}
