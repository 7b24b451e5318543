// Which catalog is in service, what was wrong with the last change, and the warnings.

import * as api from "../api.js";
import { fill, html } from "../dom.js";
import { badge, counted, empty, failure, notice, prose } from "../parts.js";

/** @import { Child } from "../dom.js" */
/** @import { Finding, View } from "../page-types.js" */

const checked = (/** @type {{verified: boolean}} */ image) =>
  image.verified ? "with a verified signature" : "with no signature checked";

/** @returns {View} */
export function statusView() {
  const [summary, list] = [html("div"), html("div")];
  return {
    element: html("div", { class: "column" }, html("h1", {}, "Status"), summary, list),
    async update(_, signal) {
      document.title = "Status · opshelf";
      const status = await api.status(signal);
      /** @type {(term: string, value: Child) => Child[]} */
      const fact = (term, value) => [html("dt", {}, term), html("dd", {}, value)];
      const address = (/** @type {string} */ path) => html("a", { href: path }, html("code", {}, `/${path}`));
      fill(
        summary,
        status.reloadError && notice("bad", "Last reload error", prose(status.reloadError)),
        status.fallback && notice("bad", "Served from the cache", "Its sources have not been read since the start."),
        html(
          "dl",
          { class: "panel facts" },
          fact("Catalog", status.name),
          fact("Digest", html("code", {}, status.digest)),
          ...(status.images ?? []).map((image) =>
            fact("Image", html("span", {}, html("code", {}, image.source), ` is ${image.digest}, ${checked(image)}`)),
          ),
          fact("Loaded", new Date(status.loadedAt * 1000).toLocaleString()),
          fact("Contents", `${counted(status.packages, "package")}, ${counted(status.bundles, "bundle")}`),
          fact("OLM v1 API", address(`catalogs/${status.name}/api/v1/all`)),
          fact("JSON API", address("api/v1/openapi.json")),
        ),
      );
      if (status.warnings === 0 && !status.reloadError)
        return fill(list, empty("No warnings", "The catalog in service passes every check."));
      const heading = html("h2", {}, status.reloadError ? "Findings" : counted(status.warnings, "warning"));
      if (!list.firstChild) fill(list, heading, html("p", { class: "muted" }, "Finding their files and lines…"));
      try {
        const { findings } = await api.findings(signal);
        const errorsFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity));
        const groups = [...Map.groupBy(errorsFirst, (finding) => finding.code)].map(([code, same]) =>
          group(code, same),
        );
        fill(list, groups.length > 0 && heading, groups);
      } catch (error) {
        fill(list, heading, failure("They cannot be listed just now", error));
      }
    },
  };
}

/** @type {(code: string, findings: Finding[]) => Child} */
const group = (code, findings) =>
  html(
    "details",
    { class: "panel findings", open: findings.length <= 5 },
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
