// Pick subscriptions, and see what OLM would install for them in an empty namespace.

import * as api from "../api.js";
import { choice } from "../controls.js";
import { fill, html } from "../dom.js";
import { answerArea, badge, counted, empty, failure, notice, points, prose } from "../parts.js";
import { installLink, packageOf, rememberPicks } from "../picks.js";
import * as route from "../route.js";

/** @import { Child } from "../dom.js" */
/** @import { View } from "../page-types.js" */
/** @import { Resolution } from "../types.js" */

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
    if (box.value.trim()) route.open(installLink(box.value.trim()));
    box.value = "";
  };
  const form = html("form", { class: "search", submit }, box, names, html("button", { class: "primary" }, "Add"));
  const chips = html("ul", { class: "chips", "aria-label": "Subscriptions" });
  const outcome = answerArea();
  const lead = html("p", { class: "muted" }, "What OLM would install for these subscriptions in an empty namespace.");

  return {
    element: html("div", { class: "column" }, html("h1", {}, "Install plan"), lead, form, chips, outcome.element),
    async update(query, signal) {
      document.title = "Install plan · opshelf";
      const picks = query.getAll("subscribe");
      rememberPicks(picks);
      fill(
        chips,
        picks.map((pick) => chip(pick, picks)),
      );
      try {
        if (picks.length) outcome.show(picks, plan(await api.resolve(picks, signal), picks));
        else outcome.show(null, empty("Nothing is picked yet", "Add a package above, or from its own page."));
      } catch (error) {
        outcome.show(picks, failure("This cannot be worked out", error));
      }
      // The field works without its suggestions.
      const { packages } = await api.search("", signal).catch(() => ({ packages: [] }));
      signal.throwIfAborted();
      fill(
        names,
        packages.map((hit) => html("option", { value: hit.name }, hit.displayName)),
      );
    },
  };
}

/**
 * @param {string} pick
 * @param {string[]} picks
 */
function chip(pick, picks) {
  const subscribe = picks.filter((other) => other !== pick);
  const remove = choice({ subscribe }, { "aria-label": `Remove ${pick}`, "data-key": pick }, "×");
  return html("li", {}, html("code", {}, pick), remove);
}

/**
 * @param {Resolution} resolution
 * @param {string[]} picks
 * @returns {Child[]}
 */
function plan({ satisfiable, install, heldBack, notes, failure }, picks) {
  if (!satisfiable) {
    const original =
      failure &&
      html(
        "details",
        {},
        html("summary", { "data-key": "olm-message" }, "In OLM's words"),
        html("pre", {}, failure.olmMessage),
      );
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
        !picks.some((text) => packageOf(text) === item.package) && badge("good", "dependency"),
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
