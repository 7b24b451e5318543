// "I am on this version": the steps that OLM would take from it, each with its reason, or why there are none.

import * as api from "../api.js";
import { field, form, toggle } from "../controls.js";
import { fill, html } from "../dom.js";
import { answerArea, badge, counted, failure, notice, points, prose } from "../parts.js";

/** @import { Child } from "../dom.js" */
/** @import { Channel, Entry, Step } from "../page-types.js" */
/** @import { Package, Path } from "../types.js" */

const CRD_TONES = /** @type {const} */ ({ safe: "good", unknown: "plain", risky: "warn", blocked: "bad" });

export function pathPanel() {
  const versions = html("datalist", { id: "versions" });
  const box = field("from", { id: "from", list: versions.id, placeholder: "version or bundle" });
  const controls = form(
    html("h2", {}, html("label", { for: box.id }, "I am on this version")),
    html("div", { class: "search" }, box, versions, html("button", { class: "primary" }, "Show path")),
    html("div", { class: "options" }, toggle("v1", "OLM v1 rules"), toggle("crds", "Check CRDs")),
  );
  const outcome = answerArea("outcome");

  return {
    element: html("section", { class: "path", "aria-label": "Upgrade path" }, controls, outcome.element),
    /**
     * @param {Package} listing
     * @param {Channel} channel
     * @param {URLSearchParams} query
     * @param {AbortSignal} signal
     * @returns {Promise<Path | undefined>}
     */
    async update(listing, channel, query, signal) {
      const from = query.get("from") ?? "";
      fill(
        versions,
        listing.bundles.toReversed().map(({ name, version }) => html("option", { value: version || name })),
      );
      if (!from) {
        const advice = "Pick a release in the graph, or type any version, even one that has left the catalog.";
        return void outcome.show(null, html("p", { class: "muted" }, advice));
      }
      const flags = { olmV1: String(query.has("v1")), skipCrds: String(!query.has("crds")) };
      const question = { package: listing.name, channel: channel.name, from, ...flags };
      try {
        const way = await api.path(question, signal);
        outcome.show(question, story(way, channel, query.has("crds")));
        return way;
      } catch (error) {
        return void outcome.show(question, failure("No path can be worked out", error));
      }
    },
  };
}

/**
 * @param {Path} way
 * @param {Channel} channel
 * @param {boolean} withCrds
 * @returns {Child[]}
 */
function story(way, channel, withCrds) {
  const entries = new Map(channel.entries.map((entry) => [entry.bundle, entry]));
  const stops = [way.from, ...way.steps].map(({ bundle, version }) => version || bundle);
  const hints = points(way.hints, "hints");
  // A bundle's deprecation has a badge of its own.
  const badged = way.concerns.filter(({ code }) => code === "deprecated-bundle").map(({ message }) => message);
  const verdict = {
    atHead: () => notice("good", "You are at the head", prose(`Nothing in \`${way.channel}\` is newer.`), hints),
    reachesHead: () => notice("good", `${counted(way.steps.length, "step")} to the head of ${way.channel}`, hints),
    stuck: () => notice("bad", `Stuck at ${stops.at(-1)}`, prose(way.cause ?? ""), hints),
  }[way.outcome]();
  /** @type {(bundle: string) => Child} */
  const deprecation = (bundle) => {
    const message = entries.get(bundle)?.deprecation;
    return typeof message === "string" && html("p", {}, badge("warn", "deprecated"), " ", message);
  };
  const start = html(
    "li",
    {},
    html("header", {}, html("code", {}, stops[0]), badge("plain", "installed")),
    deprecation(way.from.bundle),
  );
  const steps = way.steps.map((step, index) =>
    html(
      "li",
      {},
      html(
        "header",
        {},
        html("code", {}, stops[index + 1]),
        html("span", { class: `badge ${step.via}` }, step.via),
        withCrds && badge(CRD_TONES[step.crds.verdict], `CRDs ${step.crds.verdict}`),
      ),
      html("p", {}, prose(reason(step, stops[index], entries.get(step.bundle)))),
      deprecation(step.bundle),
      points([
        ...step.notes.filter((note) => !badged.includes(note)),
        ...step.crds.findings.map((finding) => finding.message),
      ]),
    ),
  );
  return [verdict, html("ol", { class: "steps" }, start, steps), points(way.uncertain)];
}

/**
 * @param {Step} step
 * @param {string} before
 * @param {Entry | undefined} entry
 */
function reason(step, before, entry) {
  if (step.via === "sameVersion") return "It has the same version, and OLM v1 prefers it.";
  if (step.via === "skipRange") return `Its skipRange \`${entry?.skipRange}\` covers \`${before}\`.`;
  return step.via === "skips" ? `It lists \`${before}\` in its skips.` : `It replaces \`${before}\`.`;
}
