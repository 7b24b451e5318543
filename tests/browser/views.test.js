// What the search and the status say, and that every view is accessible.

import { test } from "node:test";
import { appears, assertAccessible, counts, goTo, operator, PHONE, settles, shows, visit } from "./support.js";

const provides = (kind) => ({ type: "olm.gvk", value: { group: "example.com", version: "v1", kind } });
const broker = operator("broker", { stable: "1.0.0" }, { properties: [provides("Kafka")] });

/** Only its older release provides ObjectBucket. */
const store = operator("store", { stable: "1.0.0; 2.0.0 replaces 1.0.0" }, { csv: { displayName: "Object Store" } });
store.find(({ name }) => name === "store.v1.0.0").properties.push(provides("ObjectBucket"));

/** A package with an error: its channel has two heads. */
const broken = (name) => operator(name, { stable: "1.0.0; 2.0.0" });

test("an API that the head lacks is shown with the release that has it", async (t) => {
  const { page } = await visit(t, store, "#/?q=api:ObjectBucket");
  await shows(page, ".card .badge", ["1.0.0", "ObjectBucket", "not at the head"]);
  await page.locator(".card").click();
  await shows(page, ".node.start .label", ["1.0.0"]);
});

test("the search forgives its input, and says which words a package lacks", async (t) => {
  const { page } = await visit(t, [...broker, ...store]);
  for (const [words, name] of [
    ["API: Kafka", "broker"],
    ['"object", store', "Object Store"],
    ["kafkas.example.com", "broker"],
    ["store zebra", "Object Store"],
  ]) {
    await page.getByRole("searchbox").fill(words);
    await shows(page, ".card h2", [name]);
  }
  await shows(page, ".card .missing", ["Missing: zebra"]);
  await shows(page, "[role=status]", ["1 package, none with every word"]);
});

test('"did you mean" is a link, in the search and in an error', async (t) => {
  const { page, origin } = await visit(t, [...broker, ...store], "#/?q=api:Kafak");
  await shows(page, ".card h2", ["broker"]);
  await page.getByRole("status").getByRole("link", { name: "api:Kafka" }).click();
  await shows(page, "[role=status]", ["1 package"]);
  await settles(page, () => page.getByRole("searchbox").inputValue(), "api:Kafka");

  await goTo(page, `${origin}/#/package?name=stroe`);
  await shows(page, "h1, main .notice > strong", ["No such package", "This package is not in the catalog"]);
  await page.getByRole("link", { name: "store", exact: true }).click();
  await shows(page, ".node.head .label", ["2.0.0"]);
});

test("a package that --permissive left out is named in a banner, and its error on Status", async (t) => {
  const { page } = await visit(t, [...store, ...broken("bad")], "", { flags: ["--permissive"] });
  await shows(page, "#banner code", ["--permissive", "bad"]);
  await page.getByRole("link", { name: "See what is wrong" }).click();
  await appears(page.locator(".findings article", { hasText: "bad.v2.0.0" }));
  await counts(page.getByText("passes every check"), 0);
});

test("Status follows one error to the next, and a closed group stays closed", async (t) => {
  const { page, save } = await visit(t, store, "#/status");
  await appears(page.getByText("passes every check"));
  save([...store, ...broken("first")]);
  await appears(page.locator(".findings article", { hasText: "first.v2.0.0" }));
  const isOpen = () =>
    page
      .locator(".findings")
      .first()
      .evaluate((group) => group.open);
  await page.locator(".findings summary").first().click();
  await settles(page, isOpen, false);
  save([...store, ...broken("other")]);
  await counts(page.locator(".findings article", { hasText: "other.v2.0.0" }), 1);
  await counts(page.getByText("first.v2.0.0"), 0);
  await settles(page, isOpen, false);
});

test("every view is accessible in both themes", async (t) => {
  const chain = Array.from({ length: 14 }, (_, patch) => `1.0.${patch + 1} replaces 1.0.${patch}`).join(";");
  const stable = `1.0.0; ${chain}; 1.1.0; 1.2.0 replaces 1.0.14 skips 1.1.0; 2.0.0 replaces 1.2.0 skipRange 1.0.0`;
  const description = "#### Rows\n\nSee [the docs](https://example.com) and `psql`.\n\n|a|b|\n|-|-|\n|1|2|";
  const entries = [{ reference: { schema: "olm.channel", name: "fast" }, message: "Use stable." }];
  const documents = [
    ...operator("db", { stable, fast: "3.0.0" }, { csv: { description } }),
    { schema: "olm.deprecations", package: "db", entries },
    ...store,
    ...broken("bad"),
  ];
  const { page, origin } = await visit(t, documents, "", { flags: ["--permissive"] });
  const check = async (link, selector) => {
    await goTo(page, `${origin}/#/${link}`);
    await appears(page.locator(selector).first());
    await assertAccessible(page);
  };
  await check("?q=api:ObjectBuckte", "[role=status] a");
  await check("package?name=db&from=1.0.0&others=1&openFrom=1.0.1&openTo=1.0.3", ".node.start");
  await check("install?subscribe=db", ".plan");
  await check("status", ".findings");
  await check("package?name=stroe", "main .notice a");
  await page.setViewportSize(PHONE.viewport);
  await check("package?name=db&channel=fast&from=1.0.0", ".node.start");
});
