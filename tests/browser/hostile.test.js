// Catalog text that tries to run a script, or to load something from a second server of the test's own.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { appears, drawn, goTo, isFirefox, operator, settles, shows, visit } from "./support.js";

const MARKUP = `<img src=x onerror="window.pwned=1"><script>window.pwned=1</script>`;

/** Another origin on loopback, which counts the connections made to it. */
async function elsewhere(t) {
  const seen = { connections: 0 };
  const server = createServer((_, response) => response.end()).on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return Object.assign(seen, { url: `http://127.0.0.1:${server.address().port}` });
}

function hostile(url) {
  const icon = `<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8" onload="window.pwned=1">
    <script>window.pwned=1; fetch("${url}/script")</script><style>@import "${url}/style";</style>
    <image href="${url}/image" width="8" height="8"/>
    <foreignObject width="8" height="8"><iframe xmlns="http://www.w3.org/1999/xhtml" src="${url}/frame"/></foreignObject></svg>`;
  const description = [
    MARKUP,
    `<link rel="stylesheet" href="${url}/style"><meta http-equiv="refresh" content="0;url=${url}">`,
    `![pixel](${url}/pixel) [docs](${url}/docs)`,
    "[one](javascript:window.pwned=1) [two](JaVaScRiPt&colon;window.pwned=1) [three](data:text/html,x) <javascript:window.pwned=1> [four](/metrics)",
  ].join("\n\n");
  const csv = { displayName: MARKUP, description, provider: { name: MARKUP }, annotations: { description: MARKUP } };
  const documents = operator(
    "evil",
    { [MARKUP]: "1.0.0; 2.0.0 replaces 1.0.0" },
    { csv, icon: { mediatype: "image/svg+xml", base64data: btoa(icon) } },
  );
  // A range that matches nothing earns a warning, which quotes the channel's name.
  Object.assign(documents[1].entries[1], { skips: [MARKUP, "__proto__"], skipRange: ">=1.0.0 <1.0.0" });
  return [
    ...documents,
    {
      schema: "olm.deprecations",
      package: "evil",
      entries: [{ reference: { schema: "olm.package" }, message: MARKUP }],
    },
  ];
}

// With the policy off, this shows that the page is safe by itself too.
for (const bypassCSP of [false, true]) {
  const skip = bypassCSP && isFirefox && "Playwright cannot turn Firefox's policy off";
  test(
    `catalog text stays text in every view, ${bypassCSP ? "even without" : "under"} the policy`,
    { skip },
    async (t) => {
      const other = await elsewhere(t);
      const { page, origin } = await visit(t, hostile(other.url), "", bypassCSP ? { bypassCSP } : {});
      const assertInert = async () => {
        await drawn(page);
        // Markup that is there for a moment is a fault too, so these checks do not wait for it to go.
        assert.equal(await page.locator("main :is(script, link, meta, iframe, [onerror], img:not(.icon))").count(), 0);
        assert.equal(await page.evaluate(() => window.pwned), undefined);
      };
      await shows(page, ".card h2", [MARKUP]);
      await settles(page, () => page.locator(".card img").evaluate((image) => image.complete && image.naturalWidth), 8);
      await assertInert();

      await page.locator(".card").click();
      await shows(page, ".channels .name", [MARKUP]);
      await page.locator(".node.absent", { hasText: "onerror" }).click();
      await shows(page, ".outcome .steps > li:last-child header code", ["2.0.0"]);
      await settles(
        page,
        () => page.locator(".markdown a").evaluateAll((all) => all.map((link) => [link.href, link.rel])),
        ["pixel", "docs"].map((path) => [`${other.url}/${path}`, "noopener noreferrer"]),
      );
      await assertInert();

      for (const [link, selector] of [
        ["install?subscribe=evil", "main .notice"],
        ["status", ".findings"],
        ["release?name=evil&bundle=evil.v2.0.0", ".release"],
        [`package?name=${encodeURIComponent(MARKUP)}`, "main .notice"],
      ]) {
        await goTo(page, `${origin}/#/${link}`);
        await appears(page.locator(selector, { hasText: "onerror" }).first());
        await assertInert();
      }

      const subscription = { kind: "Subscription", metadata: { name: MARKUP }, spec: { name: "evil", source: MARKUP } };
      await goTo(page, `${origin}/#/cluster`);
      await page.getByLabel("paste").fill(JSON.stringify(subscription));
      await page.getByRole("button", { name: "Check" }).click();
      await appears(page.locator(".operators", { hasText: "onerror" }));
      await assertInert();
      assert.equal(other.connections, 0);
    },
  );
}

test("an icon opened by itself is a download, and loads nothing", async (t) => {
  const other = await elsewhere(t);
  const { page, origin } = await visit(t, hostile(other.url));
  await assert.rejects(page.goto(`${origin}/api/v1/icon?package=evil`), /Download is starting/);
  assert.equal(other.connections, 0);
});

test("the policy would stop markup, scripts and requests that got past the page", async (t) => {
  const other = await elsewhere(t);
  const { page } = await visit(t, operator("a", { stable: "1.0.0" }), "", { allowFaults: true });
  const outcomes = await page.evaluate((url) => {
    const attempts = [
      () => (document.body.innerHTML = "<b>markup</b>"),
      () => document.body.setAttribute("onclick", "window.pwned=1"),
      () => (document.createElement("script").src = `${url}/script`),
      () => fetch(url, { mode: "no-cors" }),
      () => Object.assign(new Image(), { src: url }).decode(),
    ];
    return Promise.allSettled(attempts.map(async (attempt) => attempt())).then((all) =>
      all.map(({ status }) => status),
    );
  }, other.url);
  assert.deepEqual(outcomes, Array(5).fill("rejected"));
  assert.equal(other.connections, 0);
});

test("a description that nests without end is still shown", async (t) => {
  const { page } = await visit(
    t,
    operator("a", { stable: "1.0.0" }, { csv: { description: `${">".repeat(20_000)} deep` } }),
    "#/package?name=a",
  );
  await appears(page.locator(".about", { hasText: "deep" }));
  await shows(page, ".node .label", ["1.0.0"]);
});

test("a paragraph that would take minutes to read is shown as written", async (t) => {
  const slow = "_a*".repeat(20_000);
  const { page } = await visit(
    t,
    operator("a", { stable: "1.0.0" }, { csv: { description: `**first**\n\n${slow}` } }),
    "#/package?name=a",
  );
  await shows(page, ".about p", ["first", slow]);
});

test("a graph that would freeze the tab is refused, and its path is still told", async (t) => {
  const entry = (minor) => `1.${minor}.0 replaces 1.${minor - 1}.0 skipRange 1.${Math.max(0, minor - 150)}.0`;
  const stable = ["1.0.0", ...Array.from({ length: 300 }, (_, index) => entry(index + 1))].join(";");
  const { page } = await visit(t, operator("a", { stable }), "#/package?name=a&from=1.150.0");
  await shows(page, ".canvas h2", ["This graph is too large to draw"]);
  await shows(page, ".outcome strong", ["1 step to the head of stable"]);
});
