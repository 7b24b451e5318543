// What a test needs: a server of a catalog, a tab that looks at it, and ways to wait for what the tab shows.

import assert from "node:assert/strict";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { browser } from "./support/browser.js";
import { serve } from "./support/server.js";
import { goTo, TIMEOUT_MS } from "./support/waiting.js";

export { assertAccessible } from "./support/accessibility.js";
export { isFirefox } from "./support/browser.js";
export { operator } from "./support/catalog.js";
export { REPOSITORY, serve, startBinary } from "./support/server.js";
export { appears, counts, drawn, eventually, goTo, inView, settles, shows } from "./support/waiting.js";

const DESKTOP = { viewport: { width: 1440, height: 900 } };
export const PHONE = { viewport: { width: 375, height: 667 } };

/** Tests take turns with one tab, since opening another costs about half as much again as a short test. */
let sharedTab;

async function newTab(options) {
  const context = await browser.newContext({ ...DESKTOP, ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  return context.newPage();
}

/**
 * A tab, for one test at a time. The test fails if the page throws, or asks for anything from another origin, unless
 * `allowFaults`. Other options are those of Playwright's `newContext`.
 */
export async function tab(t, origin, { allowFaults = false, viewport = DESKTOP.viewport, ...options } = {}) {
  const isShared = Object.keys(options).length === 0;
  const page = isShared ? (sharedTab ??= await newTab()) : await newTab(options);
  await page.setViewportSize(viewport);
  const faults = [];
  const onError = (error) => faults.push(error.stack);
  const onRequest = (request) => {
    if (/^https?:/.test(request.url()) && !request.url().startsWith(`${origin}/`)) {
      faults.push(`a request for ${request.url()}`);
    }
  };
  page.on("pageerror", onError).on("request", onRequest);
  t.after(async () => {
    page.off("pageerror", onError).off("request", onRequest);
    if (isShared) {
      await page.unrouteAll({ behavior: "ignoreErrors" });
      // A later server may get the same port. A page with no origin has no storage, and throws.
      await page.evaluate(() => [localStorage, sessionStorage].forEach((storage) => storage.clear())).catch(() => {});
      await page.goto("about:blank");
    } else {
      await page.context().close();
    }
    if (!allowFaults) assert.deepEqual(faults, []);
  });
  return page;
}

const FOLDERS = mkdtempSync(join(tmpdir(), "opshelf-browser-"));
process.on("exit", () => rmSync(FOLDERS, { recursive: true }));

/** Writes these documents into a new folder. `save` replaces them. */
export function catalogFolder(documents) {
  const folder = mkdtempSync(join(FOLDERS, "catalog-"));
  const save = (all) => {
    // The server must never see half a file, so it is written outside the folder first.
    const draft = `${folder}.draft`;
    writeFileSync(draft, all.map((each) => `${JSON.stringify(each)}\n`).join(""));
    renameSync(draft, join(folder, "catalog.json"));
  };
  save(documents);
  return { folder, save };
}

/** Serves these documents and opens the page at `link`. `flags` go to the server, and other options to the tab. */
export async function visit(t, documents, link = "", { flags = [], ...options } = {}) {
  const { folder, save } = catalogFolder(documents);
  const server = await serve(t, [folder, ...flags]);
  const page = await tab(t, server.origin, options);
  await goTo(page, `${server.origin}/${link}`);
  return { ...server, folder, page, save };
}

/** Presses Back. Playwright's `goBack` never returns in Firefox when only the fragment changes. */
export const back = (page) => page.evaluate(() => history.back());

/** The box of a release in the graph. */
export const release = (page, bundle) => page.locator(`.node[data-key="${bundle}"]`);
