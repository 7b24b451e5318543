// Pick subscriptions, and see what OLM would install for them in an empty namespace.

import * as api from "../api.js";
import { fill, html } from "../dom.js";
import { badge, counted, empty, explain, notice, points, prose } from "../parts.js";
import * as route from "../route.js";

/** @import { Child } from "../dom.js" */
/** @import { View } from "../page-types.js" */
/** @import { Resolution } from "../types.js" */

/**
 * The last plan shown, kept while the user goes to look for more packages.
 * @type {string[]}
 */
let picked = [];

const packageOf = (/** @type {string} */ subscription) => subscription.split(/[/@]/)[0];

/**
 * A link to the plan. `added` takes the place of any other subscription to its package.
 * @param {string} added
 */
export function installLink(added = "") {
  return route.link("install", {
    subscribe: [...picked.filter((text) => packageOf(text) !== packageOf(added)), added],
  });
}

/** @returns {View} */
export function installView() {
  const names = html("datalist", { id: "package-names" });
  const box = html("input", {
    list: names.id,
    "aria-label": "Package to add",
    placeholder: "package, package/channel or package/channel@bundle",
    autocomplete: "off",
    spellcheck: "false",
  });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (box.value.trim()) location.hash = installLink(box.value.trim());
    box.value = "";
  };
  const form = html("form", { class: "search", submit }, box, names, html("button", { class: "primary" }, "Add"));
  const chips = html("ul", { class: "chips", "aria-label": "Subscriptions" });
  const outcome = html("div", { "aria-live": "polite" });
  const lead = html("p", { class: "muted" }, "What OLM would install for these subscriptions in an empty namespace.");

  return {
    element: html("div", { class: "column" }, html("h1", {}, "Install plan"), lead, form, chips, outcome),
    async update(query, signal) {
      document.title = "Install plan · opshelf";
      picked = query.getAll("subscribe");
      fill(chips, picked.map(chip));
      try {
        const nothing = empty("Nothing is picked yet", "Add a package above, or from its own page.");
        fill(outcome, picked.length ? plan(await api.resolve(picked, signal)) : nothing);
      } catch (error) {
        signal.throwIfAborted();
        fill(outcome, notice("bad", "This cannot be worked out", explain(error)));
      }
      const { packages } = await api.search("", "", signal);
      fill(
        names,
        packages.map((hit) => html("option", { value: hit.name }, hit.displayName)),
      );
    },
  };
}

/** @param {string} subscription */
function chip(subscription) {
  const href = route.changed({ subscribe: picked.filter((other) => other !== subscription) });
  return html(
    "li",
    {},
    html("code", {}, subscription),
    html("a", { href, "aria-label": `Remove ${subscription}` }, "×"),
  );
}

/**
 * @param {Resolution} resolution
 * @returns {Child[]}
 */
function plan({ satisfiable, install, heldBack, notes, failure }) {
  if (!satisfiable) {
    const original =
      failure && html("details", {}, html("summary", {}, "In OLM's words"), html("pre", {}, failure.olmMessage));
    const why = [points(failure?.causes ?? []), points(failure?.hints ?? [], "hints"), points(notes)];
    return [notice("bad", "OLM would install nothing", why, original)];
  }
  const rows = install.map((item) => {
    const href = route.link("package", { name: item.package, channel: item.channel, from: item.bundle });
    const held = heldBack.find((other) => other.package === item.package);
    return html(
      "li",
      {},
      html(
        "header",
        {},
        html("a", { href }, item.package),
        html("code", {}, item.version || item.bundle),
        badge("plain", item.channel),
        !picked.some((text) => packageOf(text) === item.package) && badge("good", "dependency"),
      ),
      html("p", {}, prose(item.reason)),
      points(item.notes),
      held && notice("warn", `Held back from ${held.head}`, points(held.causes)),
    );
  });
  return [
    notice("good", `OLM would install ${counted(install.length, "bundle")}`, points(notes)),
    html("ol", { class: "panel plan" }, rows),
  ];
}
