// The page says what the commands say: of a path, an install plan, a release and a cluster.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  appears,
  assertAccessible,
  back,
  counts,
  goTo,
  operator,
  PHONE,
  REPOSITORY,
  serve,
  settles,
  shows,
  tab,
  visit,
} from "./support.js";

const HEADLINE = ".outcome > .verdict > strong";

/** Waits until the verdicts have these tones and titles. */
function verdicts(page, expected) {
  const read = (all) => all.map((each) => `${each.classList[1]}: ${each.firstChild.textContent}`);
  return settles(page, () => page.locator(".verdict").evaluateAll(read), expected);
}

const bundleOf = (documents, name) => documents.find((document) => document.name === name);

/** Embeds a CSV and a CRD that has one version. */
function giveCrd(bundle, version, schema = { type: "object" }) {
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "tables.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Table", plural: "tables" },
      versions: [{ name: version, served: true, storage: true, schema: { openAPIV3Schema: schema } }],
    },
  };
  const csv = {
    apiVersion: "operators.coreos.com/v1alpha1",
    kind: "ClusterServiceVersion",
    metadata: { name: bundle.name },
  };
  const embedded = [crd, csv].map((object) => ({
    type: "olm.bundle.object",
    value: { data: btoa(JSON.stringify(object)) },
  }));
  bundle.properties = [bundle.properties[0], ...embedded];
}

/** Its last release needs Kubernetes 1.30. */
function demanding() {
  const documents = operator("db", { stable: "1.0.0; 1.1.0 replaces 1.0.0; 2.0.0 replaces 1.1.0" });
  bundleOf(documents, "db.v2.0.0").properties[1].value = { minKubeVersion: "1.30.0" };
  return documents;
}

async function example(t, source, link, options) {
  const { origin } = await serve(t, join(REPOSITORY, "catalogs", source));
  const page = await tab(t, origin, options);
  await goTo(page, `${origin}/#/${link}`);
  return page;
}

test("a CRD that OLM refuses is the headline of a path, and is not repeated as a caveat", async (t) => {
  const documents = operator("db", {
    stable: "1.0.0; 1.1.0 replaces 1.0.0; 2.0.0 replaces 1.1.0; 2.1.0 replaces 2.0.0",
  });
  for (const bundle of documents.slice(2)) giveCrd(bundle, bundle.name.includes("v1.") ? "v1alpha1" : "v1");
  const { page } = await visit(t, documents, "#/package?name=db&from=1.0.0");
  await verdicts(page, ["bad: Blocked at step 2 by a CRD"]);
  await appears(page.locator(".verdict").getByText("tables.example.com"));
  await shows(page, ".verdict .caveats > b", ["Not checked"]);
  await shows(page, ".steps .failed header code", ["2.0.0"]);
  await shows(page, ".node.lit .label", ["1.1.0", "1.0.0"]);
  await shows(page, ".steps .failed .crds > li > code:first-child", ["tables.example.com"]);
  await assertAccessible(page);
});

test("a risky CRD change is a warning", async (t) => {
  const documents = operator("db", { stable: "1.0.0; 1.1.0 replaces 1.0.0" });
  const schema = { type: "object", properties: { size: { type: "string" } } };
  giveCrd(documents[2], "v1", schema);
  giveCrd(documents[3], "v1", { ...schema, required: ["size"] });
  const { page } = await visit(t, documents, "#/package?name=db&from=1.0.0");
  await verdicts(page, ["warn: 1 step to the head of stable, with a risky CRD change"]);
});

test("OLM v1 takes from every channel, unless the user limits it to the open one", async (t) => {
  const csv = { installModes: [{ type: "AllNamespaces", supported: true }] };
  const documents = operator("db", { stable: "2.0.0 replaces 1.1.0", old: "1.0.0; 1.1.0 replaces 1.0.0" }, { csv });
  const { page } = await visit(t, documents, "#/package?name=db&from=1.0.0&v1=1");
  await verdicts(page, ["plain: 2 steps to the newest eligible version"]);
  await page.getByLabel("Only this channel").check();
  await verdicts(page, ["bad: Stuck at 1.0.0", "plain: 2 steps to the newest eligible version"]);
});

test("the way out through other channels is a path with its own verdict", async (t) => {
  const documents = operator("db", { stable: "2.0.0 replaces 1.1.0", old: "1.0.0; 1.1.0 replaces 1.0.0" });
  bundleOf(documents, "db.v2.0.0").properties[1].value = { minKubeVersion: "1.30.0" };
  const { page } = await visit(t, documents, "#/package?name=db&from=1.0.0");
  await verdicts(page, ["bad: Stuck at 1.0.0", "good: 2 steps to the head of stable"]);
  await shows(page, ".way-out .steps .badge.plain", ["installed", "in old", "in stable"]);
  await page.getByRole("link", { name: "Show it in the graph" }).click();
  await counts(page.locator(".canvas .edge.lit"), 2);
  await assertAccessible(page);
});

test("a way out that a CRD blocks says so", async (t) => {
  const documents = operator("db", { stable: "2.0.0 replaces 1.1.0", old: "1.0.0; 1.1.0 replaces 1.0.0" });
  for (const bundle of documents.slice(3)) giveCrd(bundle, bundle.name.includes("v1.") ? "v1alpha1" : "v1");
  const { page } = await visit(t, documents, "#/package?name=db&from=1.0.0");
  await verdicts(page, ["bad: Stuck at 1.0.0", "bad: Blocked at step 2 by a CRD"]);
});

test("a path says what was not checked, and is checked against the cluster's version", async (t) => {
  const { page } = await visit(t, demanding(), "#/package?name=db&from=1.0.0");
  await appears(page.locator(".verdict").getByText("The Kubernetes version"));
  await page.getByLabel("Kubernetes or OpenShift version").fill("4.16");
  await page.keyboard.press("Enter");
  await shows(page, HEADLINE, ["Stuck at 1.1.0"]);
  await appears(page.locator(".steps .failed").getByText("cannot run"));

  await page.getByRole("link", { name: "2.0.0", exact: true }).click();
  await appears(page.locator(".verdict.bad", { hasText: "OLM v0 cannot run it" }).getByText("1.30.0"));
});

test("a deprecation is told in a path and in a plan", async (t) => {
  const page = await example(t, "example", "package?name=beacon&channel=fast&from=1.0.0");
  await verdicts(page, ["warn: 1 step to the head of fast, with a deprecation"]);
  await appears(page.locator(".steps").getByText("gets no more fixes"));
  await goTo(page, new URL("#/install?subscribe=beacon/stable@beacon.v1.0.0", page.url()).href);
  await verdicts(page, ["warn: OLM would install 1 bundle, with a deprecation"]);
  await appears(page.locator(".plan").getByText("gets no more fixes"));
  await assertAccessible(page);
});

test("a plan whose bundle cannot run is no success", async (t) => {
  const { page } = await visit(t, demanding(), "#/install?subscribe=db&cluster=1.29");
  await verdicts(page, ["bad: OLM would plan 1 bundle, but db.v2.0.0 cannot run"]);
  await appears(page.locator(".plan").getByText("minKubeVersion"));
});

test("a misspelt pick is corrected with a click", async (t) => {
  const { page } = await visit(t, operator("database", { stable: "1.0.0" }), "#/install?subscribe=databse/stabel");
  await page.locator(".verdict").getByRole("link", { name: "database" }).first().click();
  await shows(page, ".chips code", ["database/stabel"]);
  await page.locator(".verdict").getByRole("link", { name: "stable" }).first().click();
  await verdicts(page, ["good: OLM would install 1 bundle"]);
});

test("a release shows its images, APIs, requirements and limits", async (t) => {
  const documents = operator(
    "app",
    { stable: "1.0.0" },
    {
      csv: { minKubeVersion: "1.25.0", installModes: [{ type: "OwnNamespace", supported: true }] },
      properties: [
        { type: "olm.gvk", value: { group: "example.com", version: "v1", kind: "Shop" } },
        { type: "olm.package.required", value: { packageName: "db", versionRange: ">=1.0.0" } },
        { type: "olm.maxOpenShiftVersion", value: "4.16" },
      ],
    },
  );
  documents[2].relatedImages = [{ name: "manager", image: "registry.example.com/manager:1" }];
  const { page } = await visit(t, [...documents, ...demanding()], "#/install?subscribe=app&cluster=4.17", PHONE);
  await page.getByRole("link", { name: "Release details" }).first().click();
  await shows(page, ".release dd", [
    "registry.example.com/app:v1.0.0",
    "stable",
    "OwnNamespace",
    "1.25.0",
    "4.16",
    "Package db in >=1.0.0",
    "example.com/v1 Shop",
    "manager: registry.example.com/manager:1",
  ]);
  await verdicts(page, [
    "warn: No known obstacle for OLM v0, with a limit on OpenShift upgrades",
    "bad: OLM v1 cannot run it",
  ]);
  await assertAccessible(page);
});

const STATE = join(REPOSITORY, "catalogs/stuck/state.yaml");
const STUCK = ["bad: 3 operators: 1 blocked, 1 behind, 1 current"];

test("a cluster's operators are listed from a file, each with a link to its graph", async (t) => {
  const page = await example(t, "stuck/catalog.yaml", "cluster");
  await appears(page.getByLabel("choose it"));
  await assertAccessible(page);
  await page.getByLabel("choose it").setInputFiles(STATE);
  await verdicts(page, STUCK);
  await shows(page, ".operators header a", ["nickel", "quartz", "zinc"]);
  await appears(page.locator(".reason pre", { hasText: "kubectl -n ledger patch" }));
  await assertAccessible(page);

  await page.getByRole("link", { name: "quartz" }).click();
  await shows(page, ".steps header code", ["4.1.3", "4.2.0"]);
  await back(page);
  await verdicts(page, STUCK);
  // Its channel has left the catalog, so the default channel's healthy path is not the one it is on.
  await page.getByRole("link", { name: "nickel" }).click();
  await appears(page.getByText("This package has no channel stable-1"));
  await page.getByRole("link", { name: /^stable-2/ }).click();
  await shows(page, ".steps header code", ["3.2.0", "3.3.0", "4.0.0"]);
  await page.getByRole("link", { name: "Cluster", exact: true }).click();
  await verdicts(page, STUCK);
  await page.reload();
  await appears(page.getByLabel("choose it"));
  await verdicts(page, []);
});

test("a cluster can be dropped or pasted, and bad input gets its cause", async (t) => {
  const page = await example(t, "stuck/catalog.yaml", "cluster");
  const drop = (text, times = 1) =>
    page.locator(".cluster").evaluate(
      (view, [text, times]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text.repeat(times)], "state.yaml"));
        view.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
      },
      [text, times],
    );
  await drop(readFileSync(STATE, "utf8"));
  await verdicts(page, STUCK);
  await drop("#", 8 * 2 ** 20 + 1);
  await appears(page.getByText("over the limit of 8 MiB"));

  for (const [text, expected] of [
    ["NAME  AGE\netcd  4d\n", "line 1"],
    [readFileSync(STATE, "utf8"), "3 operators"],
  ]) {
    await page.getByRole("button", { name: "Clear" }).click();
    await page.getByLabel("paste").fill(text);
    await page.getByRole("button", { name: "Check" }).click();
    await appears(page.locator(".notice.bad", { hasText: expected }));
  }
});

test("a cluster's report says which catalog it assumes, until the user names it", async (t) => {
  const subscription = (namespace, source) => ({
    apiVersion: "operators.coreos.com/v1alpha1",
    kind: "Subscription",
    metadata: { name: "db", namespace },
    spec: { name: "db", source, sourceNamespace: "olm" },
  });
  const items = [subscription("a", "ours"), subscription("b", "theirs")];
  const { page } = await visit(t, demanding(), "#/cluster");
  await page.getByLabel("paste").fill(JSON.stringify({ kind: "List", items }));
  await page.getByRole("button", { name: "Check" }).click();
  await appears(page.locator(".verdict").getByText("is assumed to be"));

  await page.getByRole("link", { name: "olm/ours" }).click();
  await appears(page.locator(".verdict").getByText("olm/theirs"));
  await counts(page.locator(".verdict", { hasText: "is assumed to be" }), 0);
  await shows(page, ".operators header a", ["db"]);
});

test("a ClusterExtension links to no path outside the channels and versions that it names", async (t) => {
  const csv = { installModes: [{ type: "AllNamespaces", supported: true }] };
  const documents = operator("db", { stable: "1.0.0; 2.0.0 replaces 1.0.0", old: "1.0.0", older: "1.0.0" }, { csv });
  const { page } = await visit(t, documents, "#/cluster");
  for (const [channels, open, expected, version] of [
    [[], ["stable"], [], "1.0.0"],
    [[], ["stable"], ["plain: 1 step to the newest eligible version"]],
    [["gone"], [], []],
    [["gone", "old"], ["old"], ["plain: You are at the newest eligible version in old"]],
    [["old", "older"], ["old"], []],
  ]) {
    const extension = {
      apiVersion: "olm.operatorframework.io/v1",
      kind: "ClusterExtension",
      metadata: { name: "db" },
      spec: { namespace: "db", source: { sourceType: "Catalog", catalog: { packageName: "db", channels, version } } },
      status: { install: { bundle: { name: "db.v1.0.0", version: "1.0.0" } } },
    };
    await page.getByLabel("paste").fill(JSON.stringify(extension));
    await page.getByRole("button", { name: "Check" }).click();
    await page.locator(".operators header a").click();
    await shows(page, "h1 code", ["db"]);
    await verdicts(page, expected);
    await shows(page, ".channels [aria-current] .name", open);
    await shows(page, ".canvas h2", open.length > 0 ? [] : ["No such channel"]);
    await back(page);
    await shows(page, ".operators header a", ["db"]);
    await page.getByRole("button", { name: "Clear" }).click();
  }
});
