// "I am on this version": the steps that OLM would take from it, each with its reason, or why there are none.

import * as api from "../api.js";
import { choice, field, form, toggle } from "../controls.js";
import { fill, html } from "../dom.js";
import { answerArea, counted, failure, points, prose } from "../parts.js";
import {
  clusterParameters,
  clusterVersionField,
  concernText,
  crdFindings,
  labelledPoints,
  notChecked,
  unblocked,
  verdict,
  warningsOf,
} from "../verdict.js";
import { completedSteps, lastRunning, stepList } from "./steps.js";

/** @import { Child } from "../dom.js" */
/** @import { Channel } from "../page-types.js" */
/** @import { Package, Path } from "../types.js" */
/** @import { Headline } from "../verdict.js" */

/** How the server starts the caveat for a CRD that OLM refuses. A caveat has no code to know it by. */
const BLOCKED_CRD_CAVEAT = "OLM rejects a CRD change in ";

export function pathPanel() {
  const versions = html("datalist", { id: "versions" });
  const box = field("from", { id: "from", list: versions.id, placeholder: "version or bundle" });
  const onlyThisChannel = toggle("only", "Only this channel");
  const controls = form(
    html("h2", {}, html("label", { for: box.id }, "I am on this version")),
    html("div", { class: "search" }, box, versions, html("button", { class: "primary" }, "Show path")),
    clusterVersionField(),
    html("div", { class: "options" }, toggle("v1", "OLM v1 rules"), onlyThisChannel),
  );
  const outcome = answerArea("outcome");

  return {
    element: html("section", { class: "path", "aria-label": "Upgrade path" }, controls, outcome.element),
    /**
     * @param {Package} listing
     * @param {Channel} channel
     * @param {URLSearchParams} query
     * @param {AbortSignal} signal
     * @returns {Promise<Path | undefined>} The path for the graph to draw, as far as OLM gets.
     */
    async update(listing, channel, query, signal) {
      onlyThisChannel.hidden = !query.has("v1");
      fill(
        versions,
        listing.bundles.toReversed().map(({ name, version }) => html("option", { value: version || name })),
      );
      if (!query.get("from")) {
        const advice = "Pick a release in the graph, or type any version, even one that has left the catalog.";
        return void outcome.show(null, html("p", { class: "muted" }, advice));
      }
      const question = pathQuestion(listing, channel, query);
      try {
        const path = await api.path(question, signal);
        const wayOut = await findWayOut(path, question, signal).catch((/** @type {Error} */ error) => error);
        signal.throwIfAborted();
        outcome.show(
          question,
          pathVerdict(path, query),
          stepList(path, listing, "step"),
          wayOut && wayOutSection(wayOut, listing, query),
        );
        const drawn = query.has("detour") && wayOut && !(wayOut instanceof Error) ? wayOut : path;
        return { ...drawn, steps: completedSteps(drawn) };
      } catch (error) {
        return void outcome.show(question, failure("No path can be worked out", error));
      }
    },
  };
}

/**
 * @param {Package} listing
 * @param {Channel} channel
 * @param {URLSearchParams} query
 * @returns {Record<string, string>}
 */
function pathQuestion(listing, channel, query) {
  // A Subscription follows one channel, but a ClusterExtension takes from all unless it names some.
  const followsChannel = !query.has("v1") || query.has("only");
  return {
    package: listing.name,
    from: query.get("from") ?? "",
    channel: followsChannel ? channel.name : "",
    olmV1: String(query.has("v1")),
    ...clusterParameters(query),
  };
}

/**
 * Asks for a path through other channels, if this one is stuck in its own.
 * @param {Path} path
 * @param {Record<string, string>} question
 * @param {AbortSignal} signal
 */
async function findWayOut(path, question, signal) {
  if (path.outcome !== "stuck" || !question.channel) return undefined;
  /** @type {Record<string, string>} */
  const anyChannel = question.olmV1 === "true" ? { channel: "" } : { switchChannels: "true" };
  const other = await api.path({ ...question, ...anyChannel }, signal);
  return other.steps.some((step) => step.channel !== question.channel) ? other : undefined;
}

/**
 * @param {Path | Error} wayOut
 * @param {Package} listing
 * @param {URLSearchParams} query
 */
function wayOutSection(wayOut, listing, query) {
  const heading = html("h3", {}, "Through other channels");
  if (wayOut instanceof Error) {
    return html("section", { class: "way-out" }, heading, failure("The path cannot be predicted", wayOut));
  }
  const drawing = query.has("detour")
    ? choice({ detour: "" }, { "data-key": "detour" }, "Hide it in the graph")
    : choice({ detour: "1", others: "1" }, { "data-key": "detour" }, "Show it in the graph");
  return html(
    "section",
    { class: "way-out" },
    html("header", {}, heading, drawing),
    pathVerdict(wayOut, query),
    stepList(wayOut, listing, "detour"),
  );
}

/**
 * @param {Path} path
 * @param {URLSearchParams} query
 * @returns {Child}
 */
function pathVerdict(path, query) {
  const olmV1 = query.has("v1");
  const crds = path.steps.map((step) => step.crds);
  const refused = crds.find((safety) => safety.verdict === "blocked")?.findings ?? [];
  // The list of steps has the concerns of its bundles, and the cause has that of a bundle that cannot run.
  const listed = new Set([path.from, ...path.steps].map(({ bundle }) => bundle));
  const unlisted = path.concerns.filter(({ bundle }) => bundle === undefined || !listed.has(bundle));
  const others = unlisted.filter(({ message }) => !path.cause?.includes(message));
  // The headline already says that a CRD is refused.
  const caveats = path.uncertain.filter((text) => !text.startsWith(BLOCKED_CRD_CAVEAT));
  return verdict(
    headline(path, olmV1),
    path.cause && prose(path.cause),
    crdFindings(refused.filter((finding) => finding.verdict === "blocked")),
    points(others.map(concernText)),
    points(path.hints, "hints"),
    labelledPoints("Caveats", caveats),
    path.outcome === "reachesHead" && notChecked(query, crds, { olmV1 }),
  );
}

/**
 * A CRD that OLM refuses changes neither the `outcome` nor the steps, so the steps are searched for one.
 * @param {Path} path
 * @param {boolean} olmV1
 * @returns {Headline}
 */
function headline(path, olmV1) {
  const blockedStep = path.steps.findIndex((step) => step.crds.verdict === "blocked") + 1;
  if (path.outcome === "stuck") {
    const { version, bundle } = lastRunning(path);
    const earlier = blockedStep > 0 ? `, and blocked at step ${blockedStep} by a CRD` : "";
    return { tone: "bad", title: `Stuck at ${version || bundle}${earlier}` };
  }
  if (blockedStep > 0) return { tone: "bad", title: `Blocked at step ${blockedStep} by a CRD` };

  const within = path.channel && ` in ${path.channel}`;
  const goal = olmV1 ? `the newest eligible version${within}` : `the head of ${path.channel}`;
  const title = path.outcome === "atHead" ? `You are at ${goal}` : `${counted(path.steps.length, "step")} to ${goal}`;
  const crds = path.steps.map((step) => step.crds);
  return unblocked(title, warningsOf(path.concerns, crds), path.uncertain.length > 0);
}
