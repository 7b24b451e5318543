// The steps of an upgrade path, each with the edge that allows it and whatever bears on its bundle.

import { html } from "../dom.js";
import { badge, prose } from "../parts.js";
import { concernList, crdBadge, crdFindings, linkForCluster } from "../verdict.js";

/** @import { Step } from "../page-types.js" */
/** @import { Package, Path } from "../types.js" */

/** @type {(path: Path, bundle: string) => Path["concerns"]} */
const concernsOf = (path, bundle) => path.concerns.filter((concern) => concern.bundle === bundle);

/** @type {(path: Path, step: Step) => boolean} */
const cannotRun = (path, step) => concernsOf(path, step.bundle).some(({ blocking }) => blocking);

/**
 * The steps that OLM completes by itself: those before the first bundle that cannot run or whose CRDs it refuses.
 * @param {Path} path
 */
export function completedSteps(path) {
  const failed = path.steps.findIndex((step) => step.crds.verdict === "blocked" || cannotRun(path, step));
  return failed < 0 ? path.steps : path.steps.slice(0, failed);
}

/**
 * The bundle that is left running at the end of a path, whose last step may be one that fails.
 * @param {Path} path
 */
export function lastRunning(path) {
  return path.steps.findLast((step) => !cannotRun(path, step)) ?? path.from;
}

/**
 * @param {Path} path
 * @param {Package} listing
 * @param {string} keyPrefix Tells this list's links from those of another.
 */
export function stepList(path, listing, keyPrefix) {
  const stops = [path.from, ...path.steps].map(({ bundle, version }) => version || bundle);
  const inCatalog = new Set(listing.bundles.map(({ name }) => name));
  const failedIndex = completedSteps(path).length;
  const usesOtherChannels = path.steps.some((step) => step.channel !== path.channel);

  /** @type {(bundle: string, index: number) => HTMLElement} */
  const release = (bundle, index) => {
    const label = html("code", {}, stops[index]);
    if (!inCatalog.has(bundle)) return label;
    const href = linkForCluster("release", { name: listing.name, bundle });
    return html("a", { href, title: "Release details", "data-key": `${keyPrefix} ${index}` }, label);
  };
  const start = html(
    "li",
    {},
    html("header", {}, release(path.from.bundle, 0), badge("plain", "installed")),
    concernList(concernsOf(path, path.from.bundle)),
  );
  const steps = path.steps.map((step, index) =>
    html(
      "li",
      { class: index >= failedIndex && (index === failedIndex ? "failed" : "unreached") },
      html(
        "header",
        {},
        release(step.bundle, index + 1),
        html("span", { class: `badge ${step.via}` }, step.via),
        usesOtherChannels && badge("plain", `in ${step.channel}`),
        crdBadge(step.crds),
        html("small", {}, `step ${index + 1}`),
      ),
      html("p", {}, prose(edgeText(step, stops[index], listing))),
      concernList(concernsOf(path, step.bundle)),
      crdFindings(step.crds.findings),
    ),
  );
  return html("ol", { class: "steps" }, start, steps);
}

/**
 * @param {Step} step
 * @param {string} before
 * @param {Package} listing
 */
function edgeText(step, before, listing) {
  switch (step.via) {
    case "sameVersion":
      return "It has the same version, and OLM v1 prefers it.";
    case "replaces":
      return `It replaces \`${before}\`.`;
    case "skips":
      return `It lists \`${before}\` in its skips.`;
    case "skipRange": {
      const channel = listing.channels.find(({ name }) => name === step.channel);
      const range = channel?.entries.find(({ bundle }) => bundle === step.bundle)?.skipRange;
      return range ? `Its skipRange \`${range}\` covers \`${before}\`.` : `Its skipRange covers \`${before}\`.`;
    }
  }
}
