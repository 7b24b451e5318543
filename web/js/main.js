// Picks the view that the address names, and updates it when the address or the catalog changes.

import { syncControls } from "./controls.js";
import { fill, html } from "./dom.js";
import { follow } from "./live.js";
import { empty, failure } from "./parts.js";
import { installLink } from "./picks.js";
import { entryId, restorePosition, savePosition } from "./position.js";
import * as route from "./route.js";
import { setUpTheme } from "./theme.js";
import { installView } from "./views/install.js";
import { packageView } from "./views/package.js";
import { searchView } from "./views/search.js";
import { statusView } from "./views/status.js";

/** @import { View } from "./page-types.js" */

/**
 * Each view by its name in the address. `section` is the `data-section` of its link in the header.
 * @type {Map<string, {create: () => View, section: string}>}
 */
const VIEWS = new Map([
  ["", { create: searchView, section: "packages" }],
  ["package", { create: packageView, section: "packages" }],
  ["install", { create: installView, section: "install" }],
  ["status", { create: statusView, section: "status" }],
]);

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const homeLink = () => html("a", { href: "#/" }, "See all packages");
const main = part("view");

/** @type {{key: string, view: View} | undefined} */
let open;
/** The entry of the history that is shown, and whether it has been drawn since the user came to it. */
let entry = { id: entryId(), isDrawn: false };
let latest = new AbortController();

async function show() {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  if (entry.id !== entryId()) {
    leaveEntry();
    entry = { id: entryId(), isDrawn: false };
  }
  const { view: name, query } = route.current();
  const view = openView(name, query.get("name"));
  syncControls(view.element);

  main.ariaBusy = "true";
  try {
    await view.update(query, signal);
  } catch (error) {
    if (signal.aborted) return;
    const heading = html("h1", {}, "This cannot be shown");
    fill(main, html("div", { class: "column" }, heading, failure("The request failed", error), homeLink()));
  }
  if (signal.aborted) return;
  main.ariaBusy = null;
  syncControls(view.element);
  part("to-install").setAttribute("href", installLink());
  if (!entry.isDrawn) restorePosition(entry.id, main);
  entry.isDrawn = true;
}

function leaveEntry() {
  if (entry.isDrawn) savePosition(entry.id, main);
}

/**
 * Puts a view on the page. The open one is kept for as long as it shows the same subject.
 * @param {string} name
 * @param {string | null} subject
 */
function openView(name, subject) {
  const { create, section } = VIEWS.get(name) ?? { create: unknownView, section: "" };
  const key = JSON.stringify([name, subject]);
  if (open?.key !== key) {
    if (open) main.focus({ preventScroll: true });
    open = { key, view: create() };
    scrollTo(0, 0);
  }
  if (!open.view.element.isConnected) fill(main, open.view.element);
  for (const link of part("sections").querySelectorAll("a")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  return open.view;
}

/** @returns {View} */
function unknownView() {
  return {
    element: empty("There is no such page", homeLink()),
    async update() {
      document.title = "Not found · opshelf";
    },
  };
}

/** @param {KeyboardEvent} event */
function searchOnSlash(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
  event.preventDefault();
  if (route.current().view !== "") route.open("#/");
  main.querySelector("input")?.focus();
}

setUpTheme(part("theme"));
addEventListener("keydown", searchOnSlash);
addEventListener("pagehide", leaveEntry);
route.onChange(show);
show();
follow(part("pulse"), part("banner"), show);
