// Pick subscriptions, and see what OLM would install for them in an empty namespace.

import * as api from "../api.js";
import { choice, form } from "../controls.js";
import { fill, html } from "../dom.js";
import { answerArea, badge, counted, empty, failure, notice, points, prose } from "../parts.js";
import { packageOf, rememberPicks } from "../picks.js";
import { RequestError } from "../request.js";
import * as route from "../route.js";
import {
  clusterParameters,
  clusterVersionField,
  crdBadge,
  crdFindings,
  labelledPoints,
  linkForCluster,
  notChecked,
  unblocked,
  verdict,
  warningsOf,
} from "../verdict.js";

/** @import { Child } from "../dom.js" */
/** @import { View } from "../page-types.js" */
/** @import { Resolution } from "../types.js" */
/** @import { Headline } from "../verdict.js" */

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
    const added = box.value.trim();
    const others = route
      .current()
      .query.getAll("subscribe")
      .filter((pick) => packageOf(pick) !== packageOf(added));
    if (added) route.go({ subscribe: [...others, added] });
    box.value = "";
  };
  const adder = html("form", { class: "search", submit }, box, names, html("button", { class: "primary" }, "Add"));
  const chips = html("ul", { class: "chips", "aria-label": "Subscriptions" });
  const options = form(clusterVersionField());
  const outcome = answerArea();
  const lead = html("p", { class: "muted" }, "What OLM would install for these subscriptions in an empty namespace.");

  return {
    element: html(
      "div",
      { class: "column" },
      html("h1", {}, "Install plan"),
      lead,
      adder,
      chips,
      options,
      outcome.element,
    ),
    async update(query, signal) {
      document.title = "Install plan · opshelf";
      const picks = query.getAll("subscribe");
      rememberPicks(picks);
      fill(
        chips,
        picks.map((pick) => chip(pick, picks)),
      );
      const question = [picks, query.get("cluster")];
      try {
        if (picks.length) outcome.show(question, await answer(query, signal));
        else outcome.show(null, empty("Nothing is picked yet", "Add a package above, or from its own page."));
      } catch (error) {
        outcome.show(question, failure("The plan cannot be predicted", error));
      }
      if (names.firstChild) return;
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
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Child[]>}
 */
async function answer(query, signal) {
  const picks = query.getAll("subscribe");
  const resolution = await api.resolve(picks, clusterParameters(query), signal);
  if (!resolution.satisfiable) return [refusal(resolution, await findCorrections(picks, signal))];
  const { install, stuck, notes, uncertain } = resolution;
  const crds = install.map((item) => item.crds);
  const top = headline(resolution, picks);
  const rows = install.map((item) => row(item, resolution, picks));
  return [
    verdict(
      top,
      points([...stuck, ...notes]),
      labelledPoints("Caveats", uncertain),
      top.tone !== "bad" && notChecked(query, crds, { olmV1: false }),
    ),
    html("ol", { class: "panel plan" }, rows),
  ];
}

/**
 * @param {Resolution} resolution
 * @param {string[]} picks
 * @returns {Headline}
 */
function headline({ install, stuck, concerns, heldBack, uncertain, dependsOnOrder }, picks) {
  const bundles = counted(install.length, "bundle");
  const crds = install.map((item) => item.crds);
  // A bundle that stays Pending for its `minKubeVersion` is not among the `stuck`.
  const blocker = concerns.find(({ blocking }) => blocking);
  if (blocker) return { tone: "bad", title: `OLM would plan ${bundles}, but ${blocker.bundle} cannot run` };
  if (stuck.length > 0) return { tone: "bad", title: `OLM would plan ${bundles}, and then be stuck` };
  if (crds.some((safety) => safety.verdict === "blocked")) {
    return { tone: "bad", title: `OLM would plan ${bundles}, and be blocked by a CRD` };
  }
  const warnings = warningsOf(concerns, crds);
  if (heldBack.some((held) => !startsAt(held.bundle, picks))) warnings.push("a package held back");
  return unblocked(`OLM would install ${bundles}`, warnings, uncertain.length > 0 || dependsOnOrder);
}

/**
 * Whether the user asked to start at this bundle, which then is no fault for being below the head.
 * @type {(bundle: string, picks: string[]) => boolean}
 */
const startsAt = (bundle, picks) => picks.some((pick) => pick.endsWith(`@${bundle}`));

/**
 * @param {Resolution["install"][number]} item
 * @param {Resolution} resolution
 * @param {string[]} picks
 */
function row(item, { concerns, heldBack }, picks) {
  const graph = linkForCluster("package", { name: item.package, channel: item.channel, from: item.bundle });
  const details = linkForCluster("release", { name: item.package, bundle: item.bundle });
  const own = concerns.filter(({ bundle }) => bundle === item.bundle);
  const held = heldBack.find((other) => other.package === item.package);
  return html(
    "li",
    {},
    html(
      "header",
      {},
      html("a", { href: graph, "data-key": `graph ${item.bundle}` }, item.package),
      html("code", {}, item.version || item.bundle),
      badge("plain", item.channel),
      !picks.some((pick) => packageOf(pick) === item.package) && badge("good", "dependency"),
      own.some(({ blocking }) => blocking) && badge("bad", "cannot run"),
      own.some(({ code }) => code === "deprecated-bundle") && badge("warn", "deprecated"),
      crdBadge(item.crds),
      html("a", { class: "details", href: details, "data-key": `details ${item.bundle}` }, "Release details"),
    ),
    html("p", {}, prose(item.reason)),
    points(item.notes),
    crdFindings(item.crds.findings),
    held && notice(startsAt(held.bundle, picks) ? "plain" : "warn", `Held back from ${held.head}`, points(held.causes)),
  );
}

/**
 * @param {Resolution} resolution
 * @param {Map<string, route.Changes>} corrections
 */
function refusal({ failure: why, notes, uncertain }, corrections) {
  const hints = (why?.hints ?? []).map((hint) => html("li", {}, prose(hint, corrections)));
  const summary = html("summary", { "data-key": "olm-message" }, "In OLM's words");
  return verdict(
    { tone: "bad", title: "OLM would install nothing" },
    points(why?.causes ?? []),
    hints.length > 0 && html("ul", { class: "points hints" }, hints),
    points(notes),
    labelledPoints("Caveats", uncertain),
    why && html("details", {}, summary, html("pre", {}, why.olmMessage)),
  );
}

/**
 * To the resolver an unknown name is an answer, whose hint is only text. The graph's route suggests names as data.
 * @param {string[]} picks
 * @param {AbortSignal} signal
 */
async function findCorrections(picks, signal) {
  /** @type {Map<string, route.Changes>} */
  const corrections = new Map();
  for (const [index, pick] of picks.entries()) {
    const [, name = "", channel = "", start = ""] = /^([^/@]*)(?:\/([^@]*))?(@.*)?$/s.exec(pick) ?? [];
    const error = await api.graph(name, channel, signal).catch((/** @type {unknown} */ error) => error);
    signal.throwIfAborted();
    if (!(error instanceof RequestError)) continue;
    for (const { parameter, value } of error.suggestions) {
      const parts = parameter === "package" ? [value, channel] : [name, value];
      corrections.set(value, { subscribe: picks.with(index, parts.filter(Boolean).join("/") + start) });
    }
  }
  return corrections;
}
