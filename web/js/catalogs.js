// Links between the catalogs of a server. Each has its page at `catalogs/NAME/`, below the server's root.

import { html } from "./dom.js";
import { badge } from "./parts.js";

/** @import { CatalogEntry } from "./page-types.js" */

/** @type {(name: string) => string} */
const folderOf = (name) => `catalogs/${encodeURIComponent(name)}/`;

/** @type {(name: string) => boolean} */
export const isPageOf = (name) => location.pathname.endsWith(`/${folderOf(name)}`);

/** The way from this page to the server's root, which a proxy may have put under a prefix. */
export const rootAddress = () => (/\/catalogs\/[^/]+\/$/.test(location.pathname) ? "../../" : "./");

/** @type {(name: string) => string} */
export const catalogAddress = (name) => rootAddress() + folderOf(name);

/**
 * @param {CatalogEntry} catalog
 * @param {string} fragment The view to open there.
 */
export function catalogLink({ name, ready, error }, fragment) {
  return html(
    "a",
    { href: catalogAddress(name) + fragment, "aria-current": isPageOf(name) && "true", "data-key": name },
    html("span", { class: "name" }, name),
    error && badge("bad", ready ? "change refused" : "cannot be loaded"),
    !error && !ready && badge("warn", "loading"),
  );
}
