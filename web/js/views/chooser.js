// Stands in for every view where the page has no catalog: at the root of a server of many, or if its own was removed.

import { catalogLink, rootAddress } from "../catalogs.js";
import { fill, html } from "../dom.js";
import { empty, prose } from "../parts.js";

/** @import { CatalogEntry, View } from "../page-types.js" */

/**
 * @param {() => CatalogEntry[]} catalogs
 * @returns {View}
 */
export function chooserView(catalogs) {
  const list = html("div");
  return {
    element: html("div", { class: "column" }, html("h1", {}, "Catalogs"), list),
    async update() {
      document.title = "Catalogs · opshelf";
      if (rootAddress() !== "./") {
        return fill(list, empty("This catalog is not served", html("a", { href: rootAddress() }, "See all catalogs")));
      }
      if (catalogs().length === 0) {
        return fill(list, empty("There are no catalogs", "They appear here as soon as the server has some."));
      }
      fill(list, html("ul", { class: "panel catalogs" }, catalogs().map(row)));
    },
  };
}

/** @param {CatalogEntry} catalog */
function row(catalog) {
  const error = catalog.error && html("p", { class: "muted" }, prose(catalog.error));
  return html("li", {}, catalogLink(catalog, location.hash), error);
}
