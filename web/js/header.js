// Shows the state of the server above every view: the catalog's name, a menu of the others, and a banner if something
// is wrong.

import { catalogLink, isPageOf } from "./catalogs.js";
import { byId, fill, html } from "./dom.js";
import { badge, counted, notice, prose } from "./parts.js";
import * as route from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { CatalogEntry, ServerState } from "./page-types.js" */
/** @import { Status } from "./types.js" */

/** The banner names this many packages, and counts the rest. */
const MOST_NAMES = 3;

/** @type {CatalogEntry[]} */
let catalogs = [];

// The menu is filled as it opens, so that its links lead to the present view.
byId("catalog-menu").addEventListener("beforetoggle", () => {
  // Picks belong to one catalog.
  const fragment = route.current().view === "install" ? "" : location.hash;
  const items = catalogs.map((catalog) => html("li", {}, catalogLink(catalog, fragment)));
  fill(byId("catalog-menu"), html("ul", { class: "catalogs" }, items));
});

/** @param {ServerState} state */
export function showState(state) {
  catalogs = state.catalogs;
  const hasCatalog = state.kind !== "no-catalog";
  byId("sections").hidden = !hasCatalog;
  byId("pulse").hidden = !hasCatalog;
  byId("switch-catalog").hidden = !hasCatalog || catalogs.length < 2;
  const { pulse, banner } = describe(state);
  fill(byId("pulse"), pulse);
  // A screen reader reads the banner out each time that it is filled.
  if (html("div", {}, banner).textContent !== byId("banner").textContent) fill(byId("banner"), banner);
}

/**
 * @param {ServerState} state
 * @returns {{pulse: Child[], banner: Child[]}}
 */
function describe(state) {
  switch (state.kind) {
    case "serving":
      return describeStatus(state.status);
    case "no-catalog":
      return { pulse: [], banner: [] };
    case "offline": {
      const advice = "What you see may be out of date. The page keeps trying.";
      return { pulse: [dot("bad"), "offline"], banner: [notice("bad", "The server cannot be reached", advice)] };
    }
    case "loading": {
      const { name, error } = state.catalogs.find((catalog) => isPageOf(catalog.name)) ?? {};
      const banner = error
        ? notice("bad", "The catalog cannot be loaded", prose(error))
        : notice("warn", "The catalog is loading", "This page fills in as soon as it is ready.");
      return {
        pulse: [dot(error ? "bad" : "warn"), html("span", { class: "name" }, name ?? "loading")],
        banner: [banner],
      };
    }
  }
}

/** @param {Status} status */
function describeStatus({ name, digest, warnings, reloadError, leftOut = [] }) {
  const details = () => html("a", { href: "#/status" }, "See what is wrong");
  return {
    pulse: [
      dot(reloadError ? "bad" : leftOut.length > 0 ? "warn" : "good"),
      html("span", { class: "name" }, name),
      html("code", { title: digest }, digest.replace(/^.*:/, "").slice(0, 12)),
      warnings > 0 && badge("warn", counted(warnings, "warning")),
    ],
    banner: [
      reloadError &&
        notice("bad", "The latest change was refused", "The last good catalog is still in service. ", details()),
      leftOut.length > 0 &&
        notice(
          "warn",
          `${counted(leftOut.length, "package")} with errors ${leftOut.length === 1 ? "is" : "are"} not served`,
          prose(`\`--permissive\` left out ${firstNames(leftOut)}. `),
          details(),
        ),
    ],
  };
}

/** @param {string[]} names */
function firstNames(names) {
  const shown = names.slice(0, MOST_NAMES).map((name) => `\`${name}\``);
  if (names.length > MOST_NAMES) shown.push(`${names.length - MOST_NAMES} more`);
  return new Intl.ListFormat("en-GB").format(shown);
}

/** @type {(tone: string) => HTMLElement} */
const dot = (tone) => html("span", { class: `dot ${tone}` });
