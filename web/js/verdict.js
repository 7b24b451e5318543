// What the views that judge bundles share: the headline, the list of what was not checked, and the cluster's version.

import { field } from "./controls.js";
import { html } from "./dom.js";
import { badge, notice, points, prose } from "./parts.js";
import * as route from "./route.js";

/** @import { Child } from "./dom.js" */
/** @import { Tone } from "./parts.js" */
/** @import { Concern, Safety } from "./types.js" */

/**
 * The worst that is known. It is `plain` if nothing is wrong, but OLM may do otherwise.
 * @typedef {{tone: Tone, title: string}} Headline
 */

const CRD_TONES = /** @type {const} */ ({ safe: "good", unknown: "plain", risky: "warn", blocked: "bad" });

/** The field for the version of the user's cluster, which is the key `cluster` of the address. */
export function clusterVersionField() {
  const input = field("cluster", { placeholder: "1.31 or 4.18", size: 10 });
  input.addEventListener("change", () => route.go());
  return html("label", { class: "cluster-version" }, "Kubernetes or OpenShift version", input);
}

/**
 * The cluster's version as the API takes it. Kubernetes is at 1.x, and OpenShift has OLM from 4.x on.
 * @param {URLSearchParams} query
 * @returns {Record<string, string>}
 */
export function clusterParameters(query) {
  const version = query.get("cluster");
  if (!version) return {};
  return /^v?[4-9]/.test(version) ? { openshiftVersion: version } : { kubeVersion: version };
}

/**
 * A link to another view, which is about the same cluster.
 * @param {string} view
 * @param {route.Changes} changes
 */
export function linkForCluster(view, changes) {
  return route.link(view, { ...changes, cluster: route.current().query.get("cluster") ?? "" });
}

/**
 * The headline of an answer in which nothing stops OLM.
 * @param {string} title
 * @param {string[]} warnings Each completes "with …".
 * @param {boolean} isUncertain
 * @returns {Headline}
 */
export function unblocked(title, warnings, isUncertain) {
  if (warnings.length === 0) return { tone: isUncertain ? "plain" : "good", title };
  return { tone: "warn", title: `${title}, with ${new Intl.ListFormat("en-GB").format(warnings)}` };
}

/**
 * Names each kind of thing that does not stop OLM, but that the user must know.
 * @param {Concern[]} concerns
 * @param {Safety[]} crds
 */
export function warningsOf(concerns, crds) {
  const warnings = new Set(concerns.map(warningOf));
  if (crds.some(({ verdict }) => verdict === "risky")) return ["a risky CRD change", ...warnings];
  return [...warnings];
}

/** @param {Concern} concern */
function warningOf({ code }) {
  if (code.startsWith("deprecated-")) return "a deprecation";
  return code === "max-openshift-version" ? "a limit on OpenShift upgrades" : "a warning";
}

/**
 * @param {Headline} headline
 * @param {(Child | Child[])[]} body
 */
export function verdict({ tone, title }, ...body) {
  const element = notice(tone, title, ...body);
  element.classList.add("verdict");
  return element;
}

/** @type {(concern: Concern) => string} */
export const concernText = ({ bundle, message }) => (bundle ? `\`${bundle}\`: ${message}` : message);

/** @type {(label: string, messages: string[]) => Child} */
export const labelledPoints = (label, messages) =>
  messages.length > 0 && html("div", { class: "caveats" }, html("b", {}, label), points(messages));

/**
 * Says which checks were not made for lack of facts about the cluster, as the commands do.
 * @param {URLSearchParams} query
 * @param {Safety[]} crds
 * @param {{olmV1: boolean}} rules
 */
export function notChecked(query, crds, { olmV1 }) {
  const checks = [];
  if (!query.get("cluster")) checks.push("The Kubernetes version: enter it above.");
  if (!olmV1) checks.push("Install modes: they depend on your OperatorGroup.");
  if (crds.some(({ verdict }) => verdict === "unknown")) checks.push("CRDs: the catalog lacks manifests to compare.");
  return labelledPoints("Not checked", checks);
}

/** @type {(crds: Safety) => Child} */
export const crdBadge = ({ verdict }) => verdict !== "unknown" && badge(CRD_TONES[verdict], `CRDs ${verdict}`);

/** @param {Safety["findings"]} findings */
export function crdFindings(findings) {
  const items = findings.map(({ crd, message, verdict }) =>
    html("li", { class: CRD_TONES[verdict] }, "CRD ", html("code", {}, crd), ": ", prose(message)),
  );
  return items.length > 0 && html("ul", { class: "points crds" }, items);
}

/**
 * One line for each concern of a bundle, with a badge that says how grave it is.
 * @param {Concern[]} concerns
 */
export function concernList(concerns) {
  const items = concerns.map(({ code, blocking, message }) => {
    const label = blocking ? "cannot run" : code.startsWith("deprecated-") ? "deprecated" : "warning";
    return html("li", {}, badge(blocking ? "bad" : "warn", label), " ", prose(message));
  });
  return items.length > 0 && html("ul", { class: "concerns" }, items);
}
