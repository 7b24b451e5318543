// The page's verdicts on real catalogs are those of the commands. DATA names the folder that holds the catalogs.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { appears, goTo, serve, shows, tab } from "./support.js";
import { BINARY } from "./support/server.js";

const skip = !process.env.DATA && "needs DATA";

/** Runs a command, for which a verdict of "no" is an answer too. */
function opshelf(...args) {
  return new Promise((resolve, reject) => {
    execFile(BINARY, args, (error, stdout) => (error && !stdout ? reject(error) : resolve(stdout)));
  });
}

/**
 * Runs in the page, and returns the tone and title of a view's first verdict. The views stay off the screen and draw no
 * graph, since laying out a thousand pages takes minutes.
 */
async function headline([view, parameters]) {
  const load = (name) => import(new URL(`assets/js/${name}.js`, location.href));
  const query = new URLSearchParams(parameters);
  const { signal } = new AbortController();
  window.views ??= { path: (await load("views/path")).pathPanel(), plan: (await load("views/install")).installView() };
  if (view === "path") {
    const listing = await (await load("api")).listing(query.get("name"), signal);
    const channel = listing.channels.find(({ isDefault }) => isDefault);
    await window.views.path.update(listing, channel, query, signal);
  } else {
    await window.views.plan.update(query, signal);
  }
  const verdict = window.views[view].element.querySelector(".notice");
  return { tone: verdict.classList[1], title: verdict.firstChild.textContent };
}

/** Reads the tone that a command's text calls for, if nothing blocks it. */
function unblockedTone(text) {
  if (/^ +risky: |is deprecated: |blocks the cluster's upgrade/m.test(text)) return "warn";
  return /^uncertain: /m.test(text) ? "plain" : "good";
}

/** Reads what `path` prints for people, so that the page's reading of the JSON is not compared with itself. */
function pathVerdict(text) {
  const [first] = text.split("\n");
  if (first.includes(" is stuck")) return { tone: "bad", title: /^Stuck at / };
  const blockedStep = /CRD.* at step (\d+)/.exec(first)?.[1];
  if (blockedStep) return { tone: "bad", title: new RegExp(`^Blocked at step ${blockedStep} by a CRD$`) };
  const steps = / in (\d+ steps?)/.exec(first)?.[1];
  return { tone: unblockedTone(text), title: new RegExp(steps ? `^${steps} to ` : "^You are at ") };
}

function planVerdict(text) {
  const bundles = /^OLM installs (\d+ bundles?)/.exec(text)?.[1];
  if (!bundles) return { tone: "bad", title: /^OLM would install nothing$/ };
  if (/^stuck: |^ +blocked: |stays Pending/m.test(text))
    return { tone: "bad", title: new RegExp(`^OLM would plan ${bundles}`) };
  const isHeldBack = /, because$/m.test(text);
  return { tone: isHeldBack ? "warn" : unblockedTone(text), title: new RegExp(`^OLM would install ${bundles}`) };
}

for (const [catalog, cluster] of [
  ["community-v4.16", "4.16"],
  ["community-full", ""],
]) {
  test(`each package of ${catalog} has the headlines of path and resolve`, { skip }, async (t) => {
    const folder = mkdtempSync(join(tmpdir(), "opshelf-browser-"));
    t.after(() => rmSync(folder, { recursive: true }));
    const snapshot = join(folder, "catalog.db");
    await opshelf("build", join(process.env.DATA, catalog), "--to", snapshot);
    const { origin } = await serve(t, snapshot);
    const get = async (route) => (await fetch(`${origin}/api/v1/${route}`)).json();
    const page = await tab(t, origin);
    await goTo(page, `${origin}/#/status`);

    const tones = new Set();
    async function compare(view, query, command, read) {
      const flags = cluster ? ["--openshift-version", cluster] : [];
      const [shown, text] = await Promise.all([
        page.evaluate(headline, [view, { ...query, cluster }]),
        opshelf(command[0], snapshot, ...command.slice(1), ...flags),
      ]);
      const expected = read(text);
      const context = `${command.join(" ")}: the page says "${shown.title}", and the command\n${text}`;
      assert.match(shown.title, expected.title, context);
      assert.equal(shown.tone, expected.tone, context);
      tones.add(shown.tone);
    }
    for (const { name } of (await get("search")).packages) {
      const from = (await get(`package?package=${name}`)).bundles[0].name;
      const path = ["path", name, "--from", from];
      await compare("path", { name, from }, path, pathVerdict);
      await compare("path", { name, from, v1: "1" }, [...path, "--olm-v1"], pathVerdict);
      await compare("plan", { subscribe: name }, ["resolve", "--subscribe", name], planVerdict);
    }
    assert.ok(tones.has("good") && tones.has("bad"));
  });
}

async function openPackage(t, catalog, name, query) {
  const { origin } = await serve(t, join(process.env.DATA, catalog, name));
  const page = await tab(t, origin);
  await goTo(page, `${origin}/#/package?name=${name}&${query}`);
  return page;
}

test("koku-metrics-operator is blocked at step 5 by a CRD", { skip }, async (t) => {
  const page = await openPackage(t, "community-v4.16", "koku-metrics-operator", "from=0.9.0");
  await shows(page, ".verdict.bad > strong", ["Blocked at step 5 by a CRD"]);
  await appears(page.locator(".verdict").getByText("kokumetricsconfigs.koku-metrics-cfg.openshift.io"));
  await shows(page, ".verdict .caveats:has(b:text-is('Caveats')) li", ["A CRD change may fail or lose data"]);
});

test("cert-manager takes 15 steps with OLM v1", { skip }, async (t) => {
  const page = await openPackage(t, "community-full", "cert-manager", "from=1.8.0-rc1&v1=1");
  await shows(page, ".verdict > strong", ["15 steps to the newest eligible version"]);
});
