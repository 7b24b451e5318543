// Stands in for every view where the page has no catalog: at the root of a server of many, or if its own was removed.

import { catalogLink, rootAddress } from "../catalogs.js";
import { fill, html } from "../dom.js";
import { empty, notice, prose } from "../parts.js";

/** @import { CatalogEntry, View } from "../page-types.js" */
/** @import { Catalogs } from "../types.js" */

/**
 * @param {() => Catalogs} listing
 * @returns {View}
 */
export function chooserView(listing) {
  const list = html("div");
  return {
    element: html("div", { class: "column" }, html("h1", {}, "Catalogs"), list),
    async update() {
      document.title = "Catalogs · opshelf";
      if (rootAddress() !== "./") {
        return fill(list, empty("This catalog is not served", html("a", { href: rootAddress() }, "See all catalogs")));
      }
      const { catalogs, listError } = listing();
      fill(
        list,
        listError && notice("bad", "The latest change to the list of catalogs was refused", prose(listError)),
        catalogs.length > 0
          ? html("ul", { class: "panel catalogs" }, catalogs.map(row))
          : empty("There are no catalogs", "They appear here as soon as the server has some."),
      );
    },
  };
}

/** @param {CatalogEntry} catalog */
function row(catalog) {
  const error = catalog.error && html("p", { class: "muted" }, prose(catalog.error));
  return html("li", {}, catalogLink(catalog, location.hash), error);
}
