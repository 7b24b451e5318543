// The address's fragment, `#/VIEW?QUERY`, holds the state of a view. A control changes the address, and the view is
// then drawn from the address alone. So links, reloads and the Back button need no code in any view.

/** @typedef {Record<string, string | string[]>} Changes An empty value removes its key. */

/**
 * Text that was typed into a field and not yet submitted, by the field's key. The next `go` takes it along.
 * @type {Record<string, string>}
 */
let drafts = {};
let listener = () => {};

/**
 * Sets the function that draws the page.
 * @param {() => void} draw
 */
export function onChange(draw) {
  listener = draw;
  addEventListener("hashchange", arrive);
}

function arrive() {
  drafts = {};
  listener();
}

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
  query.sort();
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
 * Follows a link, and draws at once. The browser's own event comes later, and an older update could undo a tick
 * meanwhile.
 * @param {string} href
 */
export function open(href) {
  if (href !== changed({})) history.pushState(null, "", href);
  arrive();
}

/**
 * Changes the present view's query, as a step that Back undoes.
 * @param {Changes} changes
 */
export function go(changes = {}) {
  const submitted = Object.entries(drafts).map(([key, text]) => [key, text.trim()]);
  open(changed({ ...Object.fromEntries(submitted), ...changes }));
}

/**
 * Like `go`, but leaves no step in the history. For a field that acts as the user types.
 * @param {Changes} changes
 */
export function amend(changes) {
  history.replaceState(history.state, "", changed(changes));
  listener();
}

/** Fetches and draws the present view again. */
export function refresh() {
  listener();
}

/**
 * @param {string} key
 * @param {string} text
 */
export function setDraft(key, text) {
  drafts[key] = text;
}

/**
 * What a field should show: its draft, or else its value in the address.
 * @param {string} key
 */
export function typed(key) {
  return drafts[key] ?? current().query.get(key) ?? "";
}
