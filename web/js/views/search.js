// The catalog's packages, narrowed by words or by a provided API.

import * as api from "../api.js";
import { fill, html } from "../dom.js";
import { badge, counted, empty, explain, icon } from "../parts.js";
import * as route from "../route.js";

/** @import { View } from "../page-types.js" */
/** @import { Hit } from "../types.js" */

/** @returns {View} */
export function searchView() {
  const box = html("input", {
    type: "search",
    "aria-label": "Search packages",
    placeholder: "Search by name, keyword or description, or by API, as in api:Kafka",
    spellcheck: "false",
    input: () => route.amend({ q: box.value }),
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      results.querySelector("a")?.focus();
    },
  });
  const count = html("p", { class: "muted", role: "status" });
  const results = html("div");
  const bar = html("div", { class: "search" }, box, html("kbd", { "aria-hidden": "true" }, "/"));

  return {
    element: html("div", { class: "column wide" }, html("h1", {}, "Packages"), bar, count, results),
    async update(query, signal) {
      const text = query.get("q") ?? "";
      document.title = "Packages · opshelf";
      if (document.activeElement !== box) box.value = text;
      const [term = "", provided = ""] = /(?:^|\s)api:(\S*)/.exec(text) ?? [];
      try {
        const { packages } = await api.search(text.replace(term, ""), provided, signal);
        const nothing = text.trim()
          ? empty("No package matches", "Every word must match. Try fewer or shorter words.")
          : empty("This catalog has no packages", "They appear here as soon as the server loads some.");
        fill(count, counted(packages.length, "package"));
        fill(results, packages.length ? html("ul", { class: "cards" }, packages.map(card)) : nothing);
      } catch (error) {
        signal.throwIfAborted();
        fill(count);
        fill(results, empty("The search failed", explain(error)));
      }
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
