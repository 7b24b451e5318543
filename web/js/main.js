// Picks the view that the address names, and updates it when the address or the catalog changes.

import { fill, html } from "./dom.js";
import { follow } from "./live.js";
import { empty, explain } from "./parts.js";
import * as route from "./route.js";
import { installLink, installView } from "./views/install.js";
import { packageView } from "./views/package.js";
import { searchView } from "./views/search.js";
import { statusView } from "./views/status.js";

/** @import { View } from "./page-types.js" */

/** @type {Map<string, () => View>} */
const VIEWS = new Map([
  ["", searchView],
  ["package", packageView],
  ["install", installView],
  ["status", statusView],
]);
const THEMES = ["auto", "light", "dark"];

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const main = part("view");
/** @type {{key: string, view: View | undefined} | undefined} */
let open;
let latest = new AbortController();

async function show() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const { view: name, query } = route.current();
  const key = `${name} ${query.get("name")}`;
  if (open?.key !== key) {
    if (open) main.focus({ preventScroll: true });
    open = { key, view: VIEWS.get(name)?.() };
    scrollTo(0, 0);
  }
  const section = name === "install" || name === "status" ? name : "packages";
  for (const id of ["packages", "install", "status"]) part(`to-${id}`).ariaCurrent = id === section ? "page" : null;

  const home = html("a", { href: "#/" }, "See all packages");
  const { view } = open;
  if (!view) return fill(main, empty("There is no such page", home));
  if (!view.element.isConnected) fill(main, view.element);
  main.ariaBusy = "true";
  try {
    await view.update(query, signal);
  } catch (error) {
    if (!signal.aborted) fill(main, empty("This cannot be shown", explain(error), html("br"), home));
  }
  if (signal.aborted) return;
  main.ariaBusy = null;
  part("to-install").setAttribute("href", installLink());
}

/** @param {string} theme */
function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  part("theme").textContent = `Theme: ${theme}`;
}

part("theme").addEventListener("click", () => {
  const theme = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme ?? "") + 1) % THEMES.length];
  setTheme(theme);
  localStorage.setItem("theme", theme);
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  if (route.current().view !== "") {
    history.pushState(null, "", "#/");
    show();
  }
  main.querySelector("input")?.focus();
});

addEventListener("hashchange", show);
show();
follow(part("pulse"), part("banner"), show);
// Last, since a browser that forbids storage throws here.
setTheme(localStorage.getItem("theme") ?? "auto");
