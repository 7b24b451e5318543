// One release of a package: whether it can run, what it needs and provides, and its images.

import * as api from "../api.js";
import { form } from "../controls.js";
import { fill, html } from "../dom.js";
import { answerArea, failure, points, prose } from "../parts.js";
import { installLink } from "../picks.js";
import * as route from "../route.js";
import {
  clusterParameters,
  clusterVersionField,
  concernList,
  labelledPoints,
  linkForCluster,
  notChecked,
  unblocked,
  verdict,
  warningsOf,
} from "../verdict.js";

/** @import { Child } from "../dom.js" */
/** @import { View } from "../page-types.js" */
/** @import { Bundle } from "../types.js" */

const NOT_GIVEN = "The catalog does not say";

/** @returns {View} */
export function releaseView() {
  const heading = html("header", { class: "package" });
  const controls = form(html("div", { class: "options" }, clusterVersionField(), html("button", {}, "Check")));
  const verdicts = answerArea();
  const facts = html("div");

  return {
    element: html("div", { class: "column" }, heading, controls, verdicts.element, facts),
    async update(query, signal) {
      const [name, bundle] = [query.get("name") ?? "", query.get("bundle") ?? ""];
      const question = { package: name, bundle, ...clusterParameters(query) };
      document.title = `${bundle} · opshelf`;
      try {
        const release = await api.bundle(question, signal);
        fill(heading, header(release));
        verdicts.show(question, olmV0Verdict(release, query), olmV1Verdict(release, query));
        fill(facts, factList(release));
      } catch (error) {
        verdicts.show(question, failure("This release cannot be shown", error));
        fill(heading, html("h1", {}, bundle || "Release"));
        fill(facts);
      }
    },
  };
}

/** @param {Bundle} release */
function header(release) {
  const [channel] = release.channels;
  const packageLink = html(
    "a",
    { href: linkForCluster("package", { name: release.package }), "data-key": "package" },
    release.package,
  );
  const install = installLink(`${release.package}/${channel}@${release.name}`);
  return [
    html(
      "div",
      { class: "titles" },
      html("h1", {}, packageLink, ` ${release.version}`),
      html("code", {}, release.name),
    ),
    channel && html("a", { class: "button", href: install, "data-key": "install" }, "Add to install plan"),
  ];
}

/**
 * @param {Bundle} release
 * @param {URLSearchParams} query
 */
function olmV0Verdict(release, query) {
  const faults = release.requires.filter(({ malformed }) => malformed).map(({ text }) => text);
  if (release.hasDeprecatedProperty) faults.push("it has the property `olm.deprecated`, so OLM never chooses it");
  if (release.installModes?.length === 0) faults.push("it supports no install mode");
  if (faults.length > 0 || release.concerns.some(({ blocking }) => blocking)) {
    return verdict({ tone: "bad", title: "OLM v0 cannot run it" }, points(faults), concernList(release.concerns));
  }
  const uncertain = [...release.uncertain];
  if (release.requires.length > 0) uncertain.push("an install plan shows whether its requirements can be met");
  return verdict(
    unblocked("No known obstacle for OLM v0", warningsOf(release.concerns, []), uncertain.length > 0),
    concernList(release.concerns),
    labelledPoints("Caveats", uncertain),
    notChecked(query, [], { olmV1: false }),
  );
}

/**
 * @param {Bundle} release
 * @param {URLSearchParams} query
 */
function olmV1Verdict({ olmV1, concerns }, query) {
  if (olmV1.verdict === "refused") {
    return verdict({ tone: "bad", title: "OLM v1 cannot run it" }, concernList(olmV1.concerns));
  }
  const title = olmV1.verdict === "supported" ? "No known obstacle for OLM v1" : "Too little is known for OLM v1";
  const warnings = concerns.filter(({ blocking }) => !blocking);
  return verdict(
    unblocked(title, warningsOf(warnings, []), olmV1.uncertain.length > 0),
    labelledPoints("Caveats", olmV1.uncertain),
    notChecked(query, [], { olmV1: true }),
  );
}

/** @param {Bundle} release */
function factList(release) {
  const { image, installModes, minKubeVersion, maxOpenshiftVersion, maxOpenshiftVersionProblem: problem } = release;
  /** @type {(term: string, value: Child | Child[]) => Child[]} */
  const fact = (term, value) => [html("dt", {}, term), html("dd", {}, value)];
  const channels = release.channels.map((channel) => {
    const href = linkForCluster("package", { name: release.package, channel, from: release.name });
    return html("a", { href, "data-key": `channel ${channel}` }, channel);
  });
  const related = release.relatedImages.map(({ name, image }) => [name && `${name}: `, html("code", {}, image)]);
  return html(
    "dl",
    { class: "panel facts release" },
    fact("Image", image ? html("code", {}, image) : "None: its manifests are in the catalog"),
    fact("Channels", lines(channels)),
    fact("Install modes", installModes ? installModes.join(", ") || "None" : NOT_GIVEN),
    fact("Minimum Kubernetes", minKubeVersion ?? (release.hasCsv ? "None" : NOT_GIVEN)),
    fact(
      "Maximum OpenShift",
      problem ? prose(`${problem}, so it blocks every upgrade of OpenShift`) : (maxOpenshiftVersion ?? "None"),
    ),
    fact("Requires", lines(release.requires.map(requirement))),
    fact("Provides", lines(release.provides.map((provided) => html("code", {}, apiName(provided))))),
    fact("Related images", lines(related)),
  );
}

/** @param {(Child | Child[])[]} items */
function lines(items) {
  if (items.length === 0) return "None";
  return html(
    "ul",
    {},
    items.map((item) => html("li", {}, item)),
  );
}

/** @type {(api: Bundle["provides"][number]) => string} */
const apiName = ({ group, version, kind }) => `${group && `${group}/`}${version} ${kind}`;

/**
 * A requirement, as a link to what may meet it.
 * @param {Bundle["requires"][number]} required
 */
function requirement({ text, package: name, api: needed }) {
  const search = needed && route.link("", { q: `api:${needed.group}/${needed.version}/${needed.kind}` });
  const href = name ? linkForCluster("package", { name }) : search;
  return href ? html("a", { href, "data-key": text }, prose(text)) : prose(text);
}
