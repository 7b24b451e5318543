// A server of a catalog, and Chromium looking at it. OPSHELF names the binary, and CHROMIUM the browser if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
after(() => browser.close());

/** Serves a folder on loopback until the test ends. */
export async function serve(t, folder, http = "127.0.0.1:0") {
  const binary = process.env.OPSHELF ?? join(import.meta.dirname, "../../target/debug/opshelf");
  const flags = ["--host", "127.0.0.1", "-p", "0", "--http", http];
  const child = spawn(binary, ["serve", folder, ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close");
  const stop = () => (child.kill(), ended);
  t.after(stop);
  let log = "";
  const address = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log += `${line}\n`;
      const found = / http=(\S+)/.exec(line);
      if (found) resolve(found[1]);
    });
    ended.then(() => reject(new Error(`the server ended:\n${log}`)), reject);
  });
  return { address, origin: `http://${address}`, stop };
}

/** A tab. The test fails if the page throws, or asks for anything from another origin. */
export async function tab(t, origin, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  context.setDefaultTimeout(30_000);
  const faults = [];
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      faults.push(`a request for ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.stack));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** Serves these documents and opens the page at `link`. `save` replaces the documents. */
export async function visit(t, documents, link = "", options = {}) {
  const folder = mkdtempSync(join(tmpdir(), "opshelf-browser-"));
  const save = (all) =>
    writeFileSync(join(folder, "catalog.json"), all.map((each) => `${JSON.stringify(each)}\n`).join(""));
  save(documents);
  const server = await serve(t, folder);
  t.after(() => rmSync(folder, { recursive: true }));
  const page = await tab(t, server.origin, options);
  await page.goto(`${server.origin}/${link}`);
  return { ...server, folder, page, save };
}

/**
 * A package's documents. The first channel is the default, and each reads like
 * "1.0.0; 1.2.0 replaces 1.0.0 skips 1.1.0 skipRange >=0.1.0 <1.2.0".
 */
export function operator(name, channels, { csv = {}, properties = [], ...declared } = {}) {
  const versions = new Set();
  const entry = (text) => {
    const [edges, skipRange] = text.trim().split(" skipRange ");
    const named = (verb) =>
      [...edges.matchAll(new RegExp(`${verb} (\\S+)`, "g"))].map((match) => `${name}.v${match[1]}`);
    const [version] = edges.split(" ");
    versions.add(version);
    return { name: `${name}.v${version}`, replaces: named("replaces")[0], skips: named("skips"), skipRange };
  };
  const bundle = (version) => ({
    schema: "olm.bundle",
    package: name,
    name: `${name}.v${version}`,
    image: `registry.example.com/${name}:v${version}`,
    properties: [
      { type: "olm.package", value: { packageName: name, version } },
      { type: "olm.csv.metadata", value: csv },
      ...properties,
    ],
  });
  const listed = Object.entries(channels).map(([channel, text]) => ({
    schema: "olm.channel",
    package: name,
    name: channel,
    entries: text.split(";").map(entry),
  }));
  return [
    { schema: "olm.package", name, defaultChannel: listed[0].name, ...declared },
    ...listed,
    ...[...versions].map(bundle),
  ];
}

/** Waits until the elements' texts are exactly these. */
export async function shows(page, selector, expected) {
  const deadline = Date.now() + 30_000;
  const texts = () => page.locator(selector).allTextContents();
  while (JSON.stringify(await texts()) !== JSON.stringify(expected) && Date.now() < deadline)
    await page.waitForTimeout(25);
  assert.deepEqual(await texts(), expected);
}

/** The box of a release in the graph. */
export const release = (page, bundle) => page.locator(`.node[data-key="${bundle}"]`);
