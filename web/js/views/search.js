// The catalog's packages, narrowed by words or by a provided API.

import * as api from "../api.js";
import { liveField } from "../controls.js";
import { fill, html } from "../dom.js";
import { badge, counted, empty, failure, icon } from "../parts.js";
import * as route from "../route.js";

/** @import { View } from "../page-types.js" */
/** @import { Hit } from "../types.js" */

/** @returns {View} */
export function searchView() {
  /** The text whose results are shown. */
  let searched = "";
  /** The text that was in the field when the user asked to move to the results, until they are there. */
  let entered = /** @type {string | undefined} */ (undefined);

  const box = liveField("q", {
    type: "search",
    "aria-label": "Search packages",
    "data-key": "search field",
    placeholder: "Name, keyword, or an API such as api:Kafka",
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.isComposing || (event.key !== "ArrowDown" && event.key !== "Enter")) return;
      event.preventDefault();
      entered = box.value;
      if (searched === entered) enterResults();
    },
  });
  function enterResults() {
    if (entered === searched && document.activeElement === box) results.querySelector("a")?.focus();
    entered = undefined;
  }
  const count = html("p", { class: "muted", role: "status" });
  const results = html("div");
  const bar = html("div", { class: "search" }, box, html("kbd", { "aria-hidden": "true" }, "/"));

  return {
    element: html("div", { class: "column wide" }, html("h1", {}, "Packages"), bar, count, results),
    async update(query, signal) {
      const text = query.get("q") ?? "";
      document.title = "Packages · opshelf";
      const [term = "", provided = ""] = /(?:^|\s)api:(\S*)/.exec(text) ?? [];
      try {
        const { packages } = await api.search(text.replace(term, ""), provided, signal);
        const nothing = text.trim()
          ? empty("No package matches", "Every word must match. Try fewer or shorter words.")
          : empty("This catalog has no packages", "They appear here as soon as the server loads some.");
        fill(count, counted(packages.length, "package"));
        fill(results, packages.length ? html("ul", { class: "cards" }, packages.map(card)) : nothing);
      } catch (error) {
        fill(results, failure("The search failed", error));
        fill(count);
      }
      searched = text;
      enterResults();
    },
  };
}

/** @param {Hit} hit */
function card(hit) {
  const kinds = [...new Set(hit.apis.map((provided) => provided.kind))].slice(0, 3);
  const facts = `${counted(hit.channels.length, "channel")} · ${counted(hit.bundles, "release")}`;
  return html(
    "li",
    {},
    html(
      "a",
      { class: "card", href: route.link("package", { name: hit.name }), "data-key": hit.name },
      icon(hit),
      html("div", { class: "titles" }, html("h2", {}, hit.displayName || hit.name), html("code", {}, hit.name)),
      html("p", {}, hit.summary),
      html(
        "footer",
        {},
        hit.deprecation !== null && badge("warn", "deprecated"),
        hit.version && badge("plain", hit.version),
        kinds.map((kind) => badge("good", kind)),
        html("span", {}, facts),
      ),
    ),
  );
}
