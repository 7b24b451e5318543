// The operators of a cluster, from the output of `kubectl get`: what `opshelf status` says of each.

import * as api from "../api.js";
import { choice, form, toggle } from "../controls.js";
import { fill, html } from "../dom.js";
import { answerArea, counted, failure, notice, prose } from "../parts.js";
import * as route from "../route.js";
import { clusterParameters, clusterVersionField, labelledPoints, verdict } from "../verdict.js";
import { CONDITIONS, conditionOf, operatorList } from "./operators.js";

/** @import { Child } from "../dom.js" */
/** @import { View } from "../page-types.js" */
/** @import { Cluster } from "../types.js" */

/** The server refuses more, and a browser that is still sending may not get to see its answer. */
const MAX_UPLOAD_MIB = 8;
/** The selector leaves out the copies of CSVs, which are most of a cluster's output. */
const COMMAND = `kubectl get -A -o yaml -l '!olm.copiedFrom' \\
  subscriptions.operators.coreos.com,clusterserviceversions,catalogsources,\\
operatorgroups,installplans,operatorconditions,jobs,deployments > state.yaml`;

/**
 * It outlasts the view, so that Back from a graph returns to the report. It is never stored, and a reload forgets it.
 * @type {{name: string, content: Blob, id: number} | undefined}
 */
let upload;

/** @returns {View} */
export function clusterView() {
  const lead = "See whether each operator is current, and why it is stuck if it is. The server stores nothing.";
  const loaded = html("p", { class: "loaded" });
  const inputs = uploadArea();
  const options = form(
    html("div", { class: "options" }, clusterVersionField(), toggle("v1", "Check a move to OLM v1")),
  );
  const outcome = answerArea();
  const element = html(
    "div",
    { class: "column cluster", dragover: allowDrop, drop },
    html("h1", {}, "Cluster"),
    html("p", { class: "muted" }, lead),
    inputs,
    loaded,
    options,
    outcome.element,
  );

  return {
    element,
    async update(query, signal) {
      document.title = "Cluster · opshelf";
      inputs.hidden = Boolean(upload);
      options.hidden = !upload;
      const clear = html("button", { click: forget, "data-key": "clear" }, "Clear");
      fill(loaded, upload && [html("span", {}, "Showing ", html("b", {}, upload.name)), clear]);
      if (!upload) return outcome.show(null);

      const parameters = {
        catalog: query.get("catalog") ?? "",
        olmV1: String(query.has("v1")),
        ...clusterParameters(query),
      };
      const question = [upload.id, parameters];
      if (upload.content.size > MAX_UPLOAD_MIB * 2 ** 20) return outcome.show(question, tooLarge());
      try {
        const [report, served] = await Promise.all([
          api.cluster(parameters, upload.content, signal),
          api.search("", signal),
        ]);
        outcome.show(
          question,
          summary(report),
          catalogChooser(report, parameters.catalog),
          operatorList(report.operators, served.packages),
        );
      } catch (error) {
        outcome.show(question, failure("The cluster cannot be checked", error));
      }
    },
  };
}

function uploadArea() {
  const picker = html("input", { type: "file", id: "state-file" });
  picker.addEventListener("change", async () => {
    await useFile(picker.files?.[0]);
    picker.value = "";
  });
  const text = html("textarea", { id: "state-text", rows: 4, spellcheck: "false" });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    use("the pasted text", new Blob([text.value]));
    text.value = "";
  };
  return html(
    "form",
    { class: "panel upload", submit },
    html("p", {}, "Save the cluster's objects as YAML or JSON. For OLM v1, add clusterextensions and clustercatalogs."),
    html("pre", { class: "scrolls", tabindex: 0 }, COMMAND),
    html("label", { for: picker.id }, "Drop the file on this page, or choose it"),
    picker,
    html("label", { for: text.id }, "Or paste the output"),
    text,
    html("button", { class: "primary" }, "Check"),
  );
}

/** @param {DragEvent} event */
function allowDrop(event) {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
}

/** @param {DragEvent} event */
function drop(event) {
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  useFile(file);
}

/** @param {File | undefined} file */
async function useFile(file) {
  if (!file) return;
  // A browser will not send a file that has changed on disk, so one that is small enough is copied.
  const bytes = file.size <= MAX_UPLOAD_MIB * 2 ** 20 && (await file.arrayBuffer().catch(() => null));
  use(file.name, bytes ? new Blob([bytes]) : file);
}

/**
 * @param {string} name
 * @param {Blob} content
 */
function use(name, content) {
  upload = { name, content, id: performance.now() };
  route.amend({ catalog: "" });
}

function forget() {
  upload = undefined;
  route.amend({ catalog: "" });
}

function tooLarge() {
  const advice = "Ask for one namespace, leave out copied CSVs and CRDs, or run `opshelf status --state FILE`.";
  return notice("bad", `The output is over the limit of ${MAX_UPLOAD_MIB} MiB`, prose(advice));
}

/** @param {Cluster} report */
function summary({ operators, notes }) {
  const groups = Object.groupBy(operators, conditionOf);
  const present = CONDITIONS.flatMap(({ name, tone }) => {
    const count = groups[name]?.length;
    return count ? { tone, text: `${count.toLocaleString("en")} ${name}` } : [];
  });
  if (present.length === 0) {
    return verdict(
      { tone: "plain", title: "No operators found" },
      "The output has no Subscription, CSV or ClusterExtension.",
    );
  }
  const title = `${counted(operators.length, "operator")}: ${present.map(({ text }) => text).join(", ")}`;
  return verdict({ tone: present[0].tone, title }, labelledPoints("Assumed or not checked", notes));
}

/**
 * Only the user knows which of the cluster's catalogs this server is.
 * @param {Cluster} report
 * @param {string} chosen
 * @returns {Child}
 */
function catalogChooser({ catalogs }, chosen) {
  /** @type {(catalog: string, label: string) => Child} */
  const option = (catalog, label) => {
    const attributes = { "aria-current": catalog === chosen && "true", "data-key": `catalog ${catalog}` };
    return html("li", {}, choice({ catalog }, attributes, label));
  };
  return (
    catalogs.length > 0 &&
    html(
      "nav",
      { class: "catalog-chooser", "aria-label": "The cluster's catalogs" },
      html("span", { class: "muted" }, "Which of the cluster's catalogs is this one?"),
      html(
        "ul",
        {},
        option("", "Assume all"),
        catalogs.map((catalog) => option(catalog, catalog)),
      ),
    )
  );
}
