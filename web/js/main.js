// Picks the view that the address names, and updates it when the address or the catalog changes.

import { syncControls } from "./controls.js";
import { byId, fill, html } from "./dom.js";
import { showState } from "./header.js";
import { follow } from "./live.js";
import { failure } from "./parts.js";
import { installLink } from "./picks.js";
import { entryId, restorePosition, savePosition } from "./position.js";
import { isNotFound } from "./request.js";
import * as route from "./route.js";
import { setUpTheme } from "./theme.js";
import { chooserView } from "./views/chooser.js";
import { clusterView } from "./views/cluster.js";
import { installView } from "./views/install.js";
import { packageView } from "./views/package.js";
import { releaseView } from "./views/release.js";
import { searchView } from "./views/search.js";
import { statusView } from "./views/status.js";

/** @import { ServerState, View } from "./page-types.js" */

/**
 * Each view by its name in the address. `section` is the `data-section` of its link in the header.
 * @type {Map<string, {create: () => View, section: string}>}
 */
const VIEWS = new Map([
  ["", { create: searchView, section: "packages" }],
  ["package", { create: packageView, section: "packages" }],
  ["release", { create: releaseView, section: "packages" }],
  ["install", { create: installView, section: "install" }],
  ["cluster", { create: clusterView, section: "cluster" }],
  ["status", { create: statusView, section: "status" }],
]);
const CHOOSER = { create: () => chooserView(() => server ?? { catalogs: [] }), section: "" };
const UNKNOWN = { create: unknownView, section: "" };

const main = byId("view");

/**
 * Nothing is drawn before it is known.
 * @type {ServerState | undefined}
 */
let server;
/** @type {{key: string, view: View} | undefined} */
let open;
/** The entry of the history that is shown, and whether it has been drawn since the user came to it. */
let entry = { id: entryId(), isDrawn: false };
let latest = new AbortController();

async function show() {
  if (!server) return;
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
  // The state that ends the load updates the view, so that it is never drawn under a banner that says otherwise.
  if (server.kind === "loading") return;
  try {
    await view.update(query, signal);
  } catch (error) {
    if (signal.aborted) return;
    fill(main, failurePage(name, error));
  }
  if (signal.aborted) return;
  main.ariaBusy = null;
  syncControls(view.element);
  byId("to-install").setAttribute("href", installLink());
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
  const isChoosing = server?.kind === "no-catalog";
  const { create, section } = isChoosing ? CHOOSER : (VIEWS.get(name) ?? UNKNOWN);
  const key = JSON.stringify([isChoosing, name, subject]);
  if (open?.key !== key) {
    if (open) main.focus({ preventScroll: true });
    open = { key, view: create() };
    scrollTo(0, 0);
  }
  if (!open.view.element.isConnected) fill(main, open.view.element);
  for (const link of byId("sections").querySelectorAll("a")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  return open.view;
}

/** @returns {View} */
function unknownView() {
  return {
    element: messagePage("There is no such page"),
    async update() {
      document.title = "Not found · opshelf";
    },
  };
}

/**
 * @param {string} view The name of the view that could not be drawn.
 * @param {unknown} error
 */
function failurePage(view, error) {
  if (view === "package" && isNotFound(error)) {
    document.title = "Not found · opshelf";
    return messagePage("No such package", failure("This package is not in the catalog", error));
  }
  return messagePage("This cannot be shown", failure("The request failed", error));
}

/**
 * @param {string} title
 * @param {Node} [explanation]
 */
function messagePage(title, explanation) {
  const home = html("p", {}, html("a", { href: "#/" }, "See all packages"));
  return html("div", { class: "column" }, html("h1", {}, title), explanation, home);
}

/** @param {ServerState} state */
function serverChanged(state) {
  const before = server;
  server = state;
  showState(state);
  // A view outlasts an outage, and is not redrawn for a change to another catalog.
  const isOutage = state.kind === "offline" && before !== undefined;
  const isSameStatus =
    before?.kind === "serving" &&
    state.kind === "serving" &&
    JSON.stringify(before.status) === JSON.stringify(state.status);
  if (!isOutage && !isSameStatus) show();
}

/** @param {KeyboardEvent} event */
function searchOnSlash(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
  event.preventDefault();
  if (route.current().view !== "") route.open("#/");
  main.querySelector("input")?.focus();
}

setUpTheme(byId("theme"));
addEventListener("keydown", searchOnSlash);
addEventListener("pagehide", leaveEntry);
route.onChange(show);
follow(serverChanged);
