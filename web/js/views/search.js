// The catalog's packages, narrowed by words or by a provided API.

import * as api from "../api.js";
import { choice, liveField } from "../controls.js";
import { fill, html } from "../dom.js";
import { badge, counted, empty, failure, icon } from "../parts.js";
import * as route from "../route.js";

/** @import { Child } from "../dom.js" */
/** @import { View } from "../page-types.js" */
/** @import { Hit, Search } from "../types.js" */

/** A card shows this many of the APIs that match. */
const MOST_KINDS = 3;

/** @returns {View} */
export function searchView() {
  const box = liveField("q", {
    type: "search",
    "aria-label": "Search packages",
    "data-key": "search field",
    placeholder: "Name, keyword or api:Kafka",
    keydown,
  });
  const bar = html("div", { class: "search" }, box, html("kbd", { "aria-hidden": "true" }, "/"));
  const summary = html("p", { class: "muted", role: "status" });
  const results = html("div");

  /** The text whose results are shown. */
  let searched = /** @type {string | undefined} */ (undefined);
  /** The text on which Enter was pressed before its results had come. */
  let entered = /** @type {string | undefined} */ (undefined);

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    if (event.isComposing || (event.key !== "ArrowDown" && event.key !== "Enter")) return;
    event.preventDefault();
    entered = box.value;
    if (entered === searched) moveToResults();
  }

  function moveToResults() {
    if (entered === searched && document.activeElement === box) results.querySelector("a")?.focus();
    entered = undefined;
  }

  return {
    element: html("div", { class: "column wide" }, html("h1", {}, "Packages"), bar, summary, results),
    async update(query, signal) {
      const text = query.get("q") ?? "";
      document.title = "Packages · opshelf";
      try {
        const answer = await api.search(text, signal);
        const hits = answer.packages.length > 0 ? answer.packages : (answer.suggestion?.packages ?? []);
        fill(summary, summarize(answer));
        fill(results, hits.length > 0 ? html("ul", { class: "cards" }, hits.map(card)) : nothingFound(text));
      } catch (error) {
        fill(results, failure("The search failed", error));
        fill(summary);
      }
      searched = text;
      moveToResults();
    },
  };
}

/**
 * @param {Search} answer
 * @returns {Child[]}
 */
function summarize({ packages, suggestion }) {
  const count = counted(packages.length, "package");
  const complete = packages.filter((hit) => !hit.missingWords?.length).length;
  const found = complete === packages.length ? count : `${count}, ${complete || "none"} with every word`;
  if (!suggestion) return [found];
  const question = ["Did you mean ", choice({ q: suggestion.query }, {}, suggestion.query), "?"];
  return packages.length > 0
    ? [`${found}. `, ...question]
    : ["Nothing matches. ", ...question, " Showing its results."];
}

/** @param {string} text */
function nothingFound(text) {
  return text.trim()
    ? empty("No package matches", "Try other words, or the start of a word.")
    : empty("This catalog has no packages", "They appear here as soon as the server loads some.");
}

/** @param {Hit} hit */
function card(hit) {
  const current = hit.apis.filter((provided) => provided.atHead);
  // Where the head has none of the APIs, the card stands for the newest release that has the first.
  const older = current.length === 0 ? hit.apis.at(0) : undefined;
  const apis = older ? hit.apis.filter((provided) => provided.bundle === older.bundle) : current;
  const kinds = [...new Set(apis.map((provided) => provided.kind))].slice(0, MOST_KINDS);
  const version = older ? older.bundleVersion : hit.version;
  const href = route.link("package", { name: hit.name, channel: older?.channel ?? "", from: older?.bundle ?? "" });
  return html(
    "li",
    {},
    html(
      "a",
      { class: "card", href, "data-key": hit.name },
      icon(hit),
      html("div", { class: "titles" }, html("h2", {}, hit.displayName || hit.name), html("code", {}, hit.name)),
      html("p", {}, hit.summary),
      html(
        "footer",
        {},
        hit.deprecation !== null && badge("warn", "deprecated"),
        version && badge("plain", version),
        kinds.map((kind) => badge(older ? "plain" : "good", kind)),
        older && badge("warn", "not at the head"),
        html("span", {}, `${counted(hit.channels.length, "channel")} · ${counted(hit.bundles, "release")}`),
        !!hit.missingWords?.length && html("span", { class: "missing" }, `Missing: ${hit.missingWords.join(", ")}`),
      ),
    ),
  );
}
