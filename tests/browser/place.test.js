// The page keeps the user's place: their words, picks, focus and scroll position.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  appears,
  back,
  counts,
  drawn,
  eventually,
  goTo,
  inView,
  operator,
  PHONE,
  release,
  settles,
  shows,
  visit,
} from "./support.js";

const range = (count) => Array.from({ length: count }, (_, index) => index);
/** A channel from 1.0.0 to 1.0.`last`. */
const chain = (last) => ["1.0.0", ...range(last).map((patch) => `1.0.${patch + 1} replaces 1.0.${patch}`)].join(";");
const packages = (...names) => names.flatMap((name) => operator(name, { stable: "1.0.0" }));
const db = operator("db", { stable: "1.0.0; 2.0.0 replaces 1.0.0", fast: "1.0.0; 3.0.0 replaces 1.0.0" });

const scrollTop = (page) => page.evaluate(() => Math.round(scrollY));
const focused = (page) => page.evaluate(() => document.activeElement.dataset.key);

/** Holds back the answers of a route until the returned function is called. */
async function hold(page, route) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(`**/api/v1/${route}?*`, (request) => released.then(() => request.continue()).catch(() => {}));
  return release;
}

test("Back in the search brings back the words together with their results", async (t) => {
  const { page } = await visit(t, packages("apple", "pear"), "#/?q=apple");
  await shows(page, ".card h2", ["apple"]);
  await page.getByRole("link", { name: "Packages" }).click();
  await shows(page, ".card h2", ["apple", "pear"]);
  await page.getByRole("searchbox").fill("pear");
  await shows(page, ".card h2", ["pear"]);
  await back(page);
  await shows(page, ".card h2", ["apple"]);
  await settles(page, () => page.getByRole("searchbox").inputValue(), "apple");
});

test("Back from a package, and a reload, return to the same card of the list", async (t) => {
  const { page } = await visit(t, packages(...range(60).map((index) => `p${100 + index}`)));
  const card = page.locator('.card[data-key="p150"]');
  await card.scrollIntoViewIfNeeded();
  await inView(card);
  const top = await scrollTop(page);
  assert.ok(top > 0);
  await card.click();
  await shows(page, ".node .label", ["1.0.0"]);
  await settles(page, () => scrollTop(page), 0);
  await back(page);
  await settles(page, () => scrollTop(page), top);
  await settles(page, () => focused(page), "p150");
  await page.reload();
  await settles(page, () => scrollTop(page), top);
});

test("Enter in the search waits for the results of what was typed", async (t) => {
  const { page } = await visit(t, packages("apple", "pear"));
  await shows(page, ".card h2", ["apple", "pear"]);
  const answer = await hold(page, "search");
  await page.getByRole("searchbox").fill("pear");
  await page.keyboard.press("Enter");
  await eventually(() => focused(page), "search field");
  answer();
  await settles(page, () => focused(page), "pear");
});

test("a typed version goes along with a click on a channel, and outlasts a change to the catalog", async (t) => {
  const { page, save } = await visit(t, db, "#/package?name=db");
  await shows(page, ".node.head .label", ["2.0.0"]);
  await page.getByLabel("I am on this version").pressSequentially("1.0");
  save([...db, { schema: "olm.channel", package: "db", name: "old", entries: [{ name: "db.v1.0.0" }] }]);
  await shows(page, ".channels .name", ["stable", "fast", "old"].sort());
  await page.keyboard.type(".0");
  await page.getByRole("link", { name: /^fast/ }).click({ delay: 150 });
  await shows(page, ".node.lit .label", ["3.0.0", "1.0.0"]);
});

test("a failed request can be tried again", async (t) => {
  const { page, origin } = await visit(t, db, "#/nowhere");
  for (const [link, route, result] of [
    ["", "search", ".card"],
    ["package?name=db", "package", ".node"],
    ["package?name=db&channel=fast", "graph", ".node"],
    ["package?name=db&from=1.0.0", "path", ".node.lit"],
    ["install?subscribe=db", "resolve", ".plan"],
    ["status", "findings", ".empty"],
  ]) {
    await page.route(`**/api/v1/${route}?*`, (request) => request.abort());
    await goTo(page, `${origin}/#/${link}`);
    await appears(page.locator(".retry"));
    await page.unrouteAll();
    await page.getByRole("button", { name: "Try again" }).click();
    await appears(page.locator(result).first());
    await shows(page, ".retry", []);
  }
});

test("a busy server is asked again", async (t) => {
  const { page } = await visit(t, db);
  await page.route("**/api/v1/graph?*", (request) => request.fulfill({ status: 503, json: {} }), { times: 1 });
  await page.locator(".card").click();
  await shows(page, ".node.head .label", ["2.0.0"]);
});

test("picks keep their channel, and outlast a reload and Back", async (t) => {
  const { page } = await visit(t, [...db, ...packages("app")]);
  const add = async (name) => {
    await page.locator(`.card[data-key="${name}"]`).click();
    await shows(page, "h1 code", [name]);
    await page.getByRole("link", { name: "Add to install plan" }).click();
  };
  await add("db");
  await shows(page, ".chips code", ["db/stable"]);
  await page.evaluate(() => history.go(-2));
  await appears(page.locator(".cards"));
  await page.reload();
  await drawn(page);
  await add("app");
  await shows(page, ".chips code", ["db/stable", "app/stable"]);
});

for (const [screen, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  test(`the open channel, a new verdict and the banner come into view on a ${screen}`, async (t) => {
    const channels = Object.fromEntries(range(30).map((index) => [`c${10 + index}`, "1.0.0"]));
    const documents = operator(
      "db",
      { ...channels, last: chain(40) },
      { csv: { description: "Rows.\n\n".repeat(80) } },
    );
    const { page, save } = await visit(t, documents, "#/package?name=db&channel=last", options);
    await inView(page.locator(".channels [aria-current]"));

    const verdict = page.locator(".outcome strong").first();
    await release(page, "db.v1.0.0").click();
    await appears(verdict.getByText("40"));
    await inView(verdict);
    await page.locator(".steps > li").last().scrollIntoViewIfNeeded();
    await page.evaluate(() => (location.hash = location.hash.replace("from=1.0.0", "from=1.0.1")));
    await appears(verdict.getByText("39"));
    await inView(verdict);

    await page.locator(".about p").last().scrollIntoViewIfNeeded();
    save([...documents, { schema: "olm.channel" }]);
    await inView(page.getByText("The latest change was refused"));
  });
}

test("zooming keeps the user's release in view, far down a long graph", async (t) => {
  const { page } = await visit(t, operator("db", { stable: chain(80) }), "#/package?name=db&unfold=1&from=1.0.20");
  await inView(release(page, "db.v1.0.20"));
  for (const name of ["Zoom in", "Zoom in", "Zoom out", "Zoom out", "Zoom out", "Zoom out"]) {
    await page.getByRole("button", { name }).click();
    await inView(release(page, "db.v1.0.20"));
  }
});

test("an opened fold outlasts a reload, and can be closed", async (t) => {
  const { page } = await visit(t, operator("db", { stable: chain(20) }), "#/package?name=db");
  await page.locator(".node.fold").click();
  await settles(page, () => focused(page), "db.v1.0.19");
  await page.reload();
  await drawn(page);
  await release(page, "db.v1.0.10").click();
  await appears(page.locator(".node.start"));
  await counts(page.locator(".node"), 21);
  await page.getByRole("link", { name: "Collapse 1.0.1 … 1.0.19" }).click();
  await shows(page, ".node.fold .detail", ["1.0.11 … 1.0.19", "1.0.1 … 1.0.9"]);
  await shows(page, ".node:focus .label", ["1.0.10"]);
});

test("Escape in the graph leaves the focus on the fold that takes the release", async (t) => {
  const { page } = await visit(t, operator("db", { stable: chain(20) }), "#/package?name=db&from=1.0.10");
  await release(page, "db.v1.0.10").focus();
  await page.keyboard.press("Escape");
  await shows(page, ".node:focus .label", ["1.0.x · 19 releases"]);
});

test("on a phone, headings are whole, and a table scrolls with its words unbroken", async (t) => {
  const displayName = "The Community Edition of an Operator for a Relational Database";
  const cells = range(8).map(() => "configuration");
  const description = [cells, cells.map(() => "---"), cells].map((row) => `|${row.join("|")}|`).join("\n");
  const documents = operator("db", { stable: "1.0.0" }, { csv: { displayName, description } });
  const { page } = await visit(t, documents, "", PHONE);
  const overflowing = () =>
    page
      .locator("html, .titles > *")
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName));
  await shows(page, ".card h2", [displayName]);
  await settles(page, overflowing, []);
  await page.locator(".card").click();
  await shows(page, ".about td", cells);
  await settles(page, overflowing, []);
  const lineCount = (cell) => {
    const text = new Range();
    text.selectNodeContents(cell);
    return text.getClientRects().length;
  };
  await settles(page, () => page.locator(".about td").first().evaluate(lineCount), 1);
});
