// Which catalog is in service, what was wrong with the last change, and the warnings.

import * as api from "../api.js";
import { catalogAddress } from "../catalogs.js";
import { fill, html } from "../dom.js";
import { badge, counted, empty, failure, notice, prose } from "../parts.js";

/** @import { Child } from "../dom.js" */
/** @import { Finding, View } from "../page-types.js" */
/** @import { Findings, Status } from "../types.js" */

/** A group with more findings than this starts closed. */
const MOST_OPEN = 5;

/** @returns {View} */
export function statusView() {
  const summary = html("div");
  const list = html("div");
  return {
    element: html("div", { class: "column" }, html("h1", {}, "Status"), summary, list),
    async update(_, signal) {
      document.title = "Status · opshelf";
      const status = await api.status(signal);
      fill(summary, problems(status), facts(status));
      if (!list.firstChild) fill(list, html("p", { class: "muted" }, "Looking for errors and warnings…"));
      try {
        fill(list, report(await api.findings(signal), status));
      } catch (error) {
        fill(list, failure("Errors and warnings cannot be listed", error));
      }
    },
  };
}

/**
 * @param {Status} status
 * @returns {Child[]}
 */
function problems({ reloadError, fallback, leftOut = [] }) {
  const names = leftOut.map((name) => `\`${name}\``).join(", ");
  return [
    reloadError && notice("bad", "Last reload error", prose(reloadError)),
    fallback && notice("bad", "Served from the cache", "Its sources have not been read since the server started."),
    leftOut.length > 0 && notice("warn", "Left out because of errors", prose(names)),
  ];
}

/** @param {Status} status */
function facts(status) {
  /** @type {(term: string, ...value: Child[]) => Child[]} */
  const fact = (term, ...value) => [html("dt", {}, term), html("dd", {}, value)];
  /** @type {(href: string) => Child} */
  const address = (href) => html("a", { href }, html("code", {}, new URL(href, location.href).pathname));
  const images = (status.images ?? []).flatMap(({ source, digest, verified }) => {
    const signature = verified ? "with a verified signature" : "with no signature checked";
    return fact("Image", html("code", {}, source), ` is ${digest}, ${signature}`);
  });
  return html(
    "dl",
    { class: "panel facts" },
    fact("Catalog", status.name),
    fact("Digest", html("code", {}, status.digest)),
    images,
    fact("Loaded", new Date(status.loadedAt * 1000).toLocaleString()),
    fact("Contents", `${counted(status.packages, "package")}, ${counted(status.bundles, "bundle")}`),
    fact("OLM v1 API", address(`${catalogAddress(status.name)}api/v1/all`)),
    fact("JSON API", address("api/v1/openapi.json")),
  );
}

/**
 * @param {Findings} answer
 * @param {Status} status
 * @returns {Child[]}
 */
function report({ findings, errors, warnings, leftOut = [], note }, status) {
  const caveat = note && html("p", { class: "muted" }, prose(note));
  if (errors === 0 && warnings === 0) {
    // A snapshot does not record what was left out of it, and then has a note that says so.
    const isClean = leftOut.length === 0 && !note && !status.reloadError;
    return [isClean && empty("No warnings", "The catalog in service passes every check."), caveat];
  }
  const counts = [errors > 0 && counted(errors, "error"), warnings > 0 && counted(warnings, "warning")];
  const errorsFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const byCode = Map.groupBy(errorsFirst, (finding) => finding.code);
  const groups = [...byCode].map(([code, same]) => group(code, same));
  return [html("h2", {}, counts.filter(Boolean).join(" and ")), caveat, ...groups];
}

/** @type {(code: string, findings: Finding[]) => Child} */
const group = (code, findings) =>
  html(
    "details",
    { class: "panel findings", open: findings.length <= MOST_OPEN },
    html(
      "summary",
      { "data-key": code },
      html("code", {}, code),
      badge(findings[0].severity === "error" ? "bad" : "warn", counted(findings.length, findings[0].severity)),
    ),
    findings.map((finding) =>
      html(
        "article",
        {},
        html("p", {}, prose(finding.message)),
        html("code", { class: "muted" }, finding.line ? `${finding.file}:${finding.line}` : finding.file),
        finding.excerpt && html("pre", {}, finding.excerpt.trim()),
        finding.hint && html("p", { class: "muted" }, "Hint: ", prose(finding.hint)),
      ),
    ),
  );
