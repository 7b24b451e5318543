import assert from "node:assert/strict";
import { test } from "node:test";
import {
  appears,
  back,
  counts,
  eventually,
  goTo,
  isFirefox,
  operator,
  release,
  serve,
  settles,
  shows,
  visit,
} from "./support.js";

const STABLE =
  "1.0.0; 1.1.0 replaces 1.0.0; 1.1.1; 1.2.0 replaces 1.1.0 skips 1.1.1; 2.0.0 replaces 1.2.0 skipRange >=1.2.0 <2.0.0";
const SQUARE = btoa('<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"><rect width="8" height="8"/></svg>');

const db = (stable = STABLE) =>
  operator(
    "db",
    { stable, fast: "3.0.0" },
    {
      icon: { mediatype: "image/svg+xml", base64data: SQUARE },
      csv: {
        displayName: "Tidy Database",
        description: "Keeps **rows**.",
        annotations: { description: "A relational store" },
      },
    },
  );
const app = operator(
  "app",
  { stable: "1.0.0" },
  {
    properties: [
      { type: "olm.package.required", value: { packageName: "db", versionRange: "<2.0.0" } },
      { type: "olm.gvk", value: { group: "example.com", version: "v1", kind: "Shop" } },
    ],
  },
);

test("search, open a package, pick a version, see the path, edit the catalog, see the change", async (t) => {
  const { page, save } = await visit(t, [...app, ...db()]);
  await shows(page, ".card h2", ["app", "Tidy Database"]);
  await page.getByRole("searchbox").fill("api:Shop");
  await shows(page, ".card h2", ["app"]);
  await page.getByRole("searchbox").fill("relational");
  await shows(page, ".card > p", ["A relational store"]);
  await settles(page, () => page.locator(".card img").evaluate((image) => image.naturalWidth), 8);

  await page.locator(".card").click();
  await shows(page, ".about strong", ["rows"]);
  await release(page, "db.v1.1.1").click();
  await shows(page, ".steps p", ["It lists 1.1.1 in its skips.", "It replaces 1.2.0."]);
  await shows(page, ".node.lit .label", ["2.0.0", "1.2.0", "1.1.1"]);
  await counts(page.locator(".graph .edge.lit"), 2);

  const digest = await page.locator("#pulse code").textContent();
  save([...app, ...db(`${STABLE}; 2.1.0 replaces 2.0.0 skipRange <2.1.0`)]);
  await shows(page, ".steps p", ["Its skipRange <2.1.0 covers 1.1.1."]);
  await shows(page, ".node.head .label", ["2.1.0"]);
  await counts(page.locator("#pulse code", { hasNotText: digest }), 1);
});

test("a refused change is shown with its place, until it is mended", async (t) => {
  const { page, save } = await visit(t, db(), "#/package?name=db");
  await shows(page, ".node.head .label", ["2.0.0"]);
  save(db(`${STABLE}; 2.5.0`));
  await appears(page.getByRole("alert").getByText("The latest change was refused"));
  await shows(page, ".node.head .label", ["2.0.0"]);
  await page.getByRole("link", { name: "See what is wrong" }).click();
  await appears(page.locator(".findings article", { hasText: "db.v2.5.0" }).getByText("catalog.json:2"));

  save(db("1.0.0; 2.0.0 replaces 1.0.0 skipRange >=1.0.0 <1.0.0"));
  await shows(page, "#banner strong", []);
  await appears(page.locator("#pulse").getByText(/\d warnings?/));
  await appears(page.locator(".findings article", { hasText: "matches no version" }));
});

test("edges differ in more than colour, and heads, deprecations and dead ends are marked", async (t) => {
  const stable =
    "0.5.0; 1.0.0; 1.1.0 replaces 1.0.0; 1.1.1 skips 0.5.0; 1.2.0 replaces 1.1.0 skips 1.1.1; 2.0.0 replaces 1.2.0 skipRange >=1.0.0 <1.1.0";
  const entries = [{ reference: { schema: "olm.bundle", name: "db.v1.1.0" }, message: "It loses rows." }];
  const { page } = await visit(
    t,
    [...db(stable), { schema: "olm.deprecations", package: "db", entries }],
    "#/package?name=db",
  );
  await shows(page, '[data-key="db.v2.0.0"] .mark', ["head of stable"]);
  await shows(page, '[data-key="db.v1.1.0"] .mark', ["deprecated"]);
  await shows(page, ".node.dead-end .label", ["0.5.0"]);
  const dash = (via) =>
    page
      .locator(`.graph .${via} .line`)
      .first()
      .evaluate((line) => getComputedStyle(line).strokeDasharray);
  const dashes = async () => new Set([await dash("replaces"), await dash("skips"), await dash("skipRange")]).size;
  await settles(page, dashes, 3);

  await release(page, "db.v0.5.0").click();
  await appears(page.locator(".outcome .notice.bad", { hasText: "Stuck at 0.5.0" }).getByText("db.v1.1.1").first());
  await release(page, "db.v1.1.0").click();
  await appears(page.locator(".steps").getByText("It loses rows."));
  await page.getByLabel("Other channels").check();
  await shows(page, ".node.other .mark", ["head of fast"]);
});

test("a link opens the same path, and Back undoes a choice", async (t) => {
  const { page } = await visit(t, db(), "#/package?name=db");
  await page.getByLabel("I am on this version").fill("1.5.0");
  await page.getByRole("button", { name: "Show path" }).click();
  await shows(page, ".node.start.absent .label", ["1.5.0"]);
  await page.getByRole("link", { name: /^fast/ }).click();
  await shows(page, ".outcome strong", ["Stuck at 1.5.0"]);
  await back(page);
  await shows(page, ".outcome strong", ["1 step to the head of stable"]);

  const link = await page.evaluate(() => location.href);
  await page.goto("about:blank");
  await goTo(page, link);
  await shows(page, ".steps header code", ["1.5.0", "2.0.0"]);
});

test("the keyboard alone leads from the search to a path, through a fold", async (t) => {
  const chain = Array.from({ length: 30 }, (_, patch) => `1.0.${patch + 1} replaces 1.0.${patch}`).join(";");
  const { page } = await visit(t, [...app, ...db(`1.0.0; ${chain}`)], "#/status");
  await appears(page.getByText("Digest"));
  await page.keyboard.press("/");
  await page.keyboard.type("tidy");
  await shows(page, ".card h2", ["Tidy Database"]);
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await shows(page, ".node .label", ["1.0.30", "1.0.x · 29 releases", "1.0.0"]);
  for (let presses = 0; !(await page.locator(".node:focus").count()); presses++) {
    assert.ok(presses < 12, "Tab does not reach the graph");
    await page.keyboard.press("Tab");
  }
  for (const key of ["ArrowDown", "Enter", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await shows(page, ".outcome strong", ["3 steps to the head of stable"]);
  await shows(page, ".node.start:focus .label", ["1.0.27"]);
  await page.keyboard.press("Escape");
  await shows(page, ".node.lit", []);
});

test("picked packages give what OLM would install, or the conflict", async (t) => {
  const { page } = await visit(t, [...app, ...db()], "#/package?name=app");
  await page.getByRole("link", { name: "Add to install plan" }).click();
  await appears(page.getByText("OLM would install 2 bundles"));
  const needed = page.locator(".plan > li", { hasText: "dependency" });
  await settles(page, () => needed.locator("header code").allTextContents(), ["1.2.0"]);
  await appears(needed.locator("> p", { hasText: /app/ }));
  await appears(needed.getByText("Held back from db.v2.0.0"));

  await page.getByLabel("Package to add").fill("db/fast");
  await page.keyboard.press("Enter");
  await appears(page.locator(".notice.bad", { hasText: "OLM would install nothing" }).getByText("<2.0.0").first());
  await page.getByRole("link", { name: "Remove app" }).click();
  await shows(page, ".plan header code", ["3.0.0"]);
});

test("the theme follows the system until the user picks one", async (t) => {
  const { page } = await visit(t, db(), "", { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  // Playwright cannot set the system's theme in Firefox.
  if (!isFirefox) await eventually(isDark, true);
  await page.getByRole("button", { name: "Theme: auto" }).click();
  await eventually(isDark, false);
  await page.reload();
  await appears(page.getByRole("button", { name: "Theme: light" }));
  await eventually(isDark, false);
});

test("nothing found, a wrong link and a lost server each say so", async (t) => {
  const { page, origin, address, folder, save, stop } = await visit(t, db(), "#/?q=zebra");
  await shows(page, ".empty h2", ["No package matches"]);
  for (const [link, words] of [
    ["nowhere", "There is no such page"],
    ["install", "Nothing is picked yet"],
    ["package?name=db&channel=beta", "This package has no channel beta"],
    ["package?name=app", "This package is not in the catalog"],
  ]) {
    await goTo(page, `${origin}/#/${link}`);
    await appears(page.getByText(words));
  }
  await stop();
  await shows(page, "#banner strong", ["The server cannot be reached"]);
  save(app);
  await serve(t, folder, address);
  await shows(page, ".node .label", ["1.0.0"]);
  await shows(page, "#banner strong", []);
});
