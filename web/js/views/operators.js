// The rows of a cluster's report: each operator with its condition, its reasons and a link to its graph.

import { html } from "../dom.js";
import { badge, prose } from "../parts.js";
import { linkForCluster } from "../verdict.js";

/** @import { Child } from "../dom.js" */
/** @import { Cluster, Hit, Reason } from "../types.js" */
/** @typedef {Cluster["operators"][number]} Operator */

/** The worst comes first. */
export const CONDITIONS = /** @type {const} */ ([
  { name: "blocked", tone: "bad" },
  { name: "behind", tone: "warn" },
  { name: "unsure", tone: "plain" },
  { name: "current", tone: "good" },
]);
const EFFECT_TONES = /** @type {const} */ ({ blocked: "bad", behind: "warn", uncertain: "plain", notice: "warn" });
const MIGRATION_TONES = /** @type {const} */ ({ refused: "bad", unknown: "plain", supported: "good" });

/**
 * An operator is not called current if a check that bears on that could not be made.
 * @param {Operator} operator
 */
export function conditionOf({ condition, uncertain }) {
  return condition === "current" && uncertain ? "unsure" : condition;
}

/**
 * @param {Operator[]} operators
 * @param {Hit[]} served The packages of this catalog.
 * @returns {Child}
 */
export function operatorList(operators, served) {
  const packages = new Map(served.map((hit) => [hit.name, hit]));
  const rows = CONDITIONS.flatMap(({ name, tone }) =>
    operators
      .filter((operator) => conditionOf(operator) === name)
      .map((operator) => row(operator, badge(tone, name), packages.get(operator.package ?? ""))),
  );
  return rows.length > 0 && html("ul", { class: "panel plan operators" }, rows);
}

/**
 * @param {Operator} operator
 * @param {Child} condition
 * @param {Hit | undefined} served
 */
function row(operator, condition, served) {
  const { namespace, kind, name, channel, olmV1 } = operator;
  const label = operator.package ?? name;
  const href = served && graphLink(operator, served);
  const installed = operator.installedVersion ?? operator.installed;
  const latest = operator.latestVersion ?? operator.latest;
  const facts = [
    `${kind} \`${namespace ? `${namespace}/` : ""}${name}\``,
    installed ? `installed \`${installed}\`` : "nothing installed",
    channel && `channel \`${channel}\``,
    latest && `latest \`${latest}\``,
  ];
  const next = operator.next.map(({ version, bundle }) => `\`${version || bundle}\``);
  return html(
    "li",
    {},
    html(
      "header",
      {},
      href ? html("a", { href, "data-key": `${kind} ${namespace} ${name}` }, label) : html("b", {}, label),
      condition,
      olmV1 && badge(MIGRATION_TONES[olmV1.verdict], `OLM v1: ${olmV1.verdict}`),
    ),
    html("p", {}, prose(facts.filter(Boolean).join(" · "))),
    next.length > 0 && html("p", {}, prose(`Next: ${next.join(" → ")}`)),
    operator.reasons.map((reason) => explanation(reason, reason.summary)),
    olmV1?.reasons.map((reason) => explanation(reason, `on a move to OLM v1: ${reason.summary}`)),
  );
}

/**
 * There is none for an operator from another catalog, even if this one has a package of the same name.
 * @param {Operator} operator
 * @param {Hit} served
 */
function graphLink({ kind, channel, versionRange, installed, reasons }, served) {
  if (reasons.some(({ code }) => code === "catalog-not-read")) return undefined;
  const isExtension = kind === "ClusterExtension";
  // A ClusterExtension may name several channels, which the report joins with commas.
  const named = !channel ? [] : isExtension ? channel.split(",") : [channel];
  const remaining = named.filter((name) => served.channels.includes(name));
  return linkForCluster("package", {
    name: served.name,
    // An operator whose channels are gone does not fall back to others, so neither does its link.
    channel: remaining.at(0) ?? named.at(0) ?? "",
    // The page has no path for several channels, nor for a range of versions.
    from: remaining.length > 1 || versionRange ? "" : (installed ?? ""),
    v1: isExtension ? "1" : "",
    only: isExtension && channel ? "1" : "",
  });
}

/**
 * @param {Reason} reason
 * @param {string} title
 */
function explanation({ effect, code, message, remedy, commands, deletes }, title) {
  return html(
    "div",
    { class: `reason ${EFFECT_TONES[effect]}` },
    html("p", {}, html("b", {}, title[0].toUpperCase() + title.slice(1)), " ", html("code", { class: "muted" }, code)),
    html("p", {}, prose(message), "."),
    remedy && html("p", {}, prose(remedy), deletes && " ", deletes && badge("bad", "deletes objects")),
    commands.length > 0 && html("pre", {}, commands.join("\n")),
  );
}
