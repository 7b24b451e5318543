// A server that is still loading, and one of many catalogs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { test } from "node:test";
import {
  appears,
  assertAccessible,
  catalogFolder,
  eventually,
  goTo,
  operator,
  serve,
  shows,
  startBinary,
  tab,
} from "./support.js";

const OLD = operator("db", { stable: "1.0.0" });
const NEW = operator("db", { stable: "1.0.0; 2.0.0 replaces 1.0.0" });
const TWO_HEADS = operator("db", { stable: "1.0.0; 2.0.0" });

/** The view stays busy for as long as there is no catalog, so `shows` would wait for ever. */
const bannerSays = (page, title) => eventually(() => page.locator("#banner strong").allTextContents(), [title]);

async function listen(t, onConnection) {
  const server = createServer(onConnection);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { server, address: `127.0.0.1:${server.address().port}` };
}

/** A grpc:// source of these documents that does not answer until `open` is called. */
async function gatedSource(t, documents) {
  const { grpcAddress } = await serve(t, catalogFolder(documents).folder);
  const [host, port] = grpcAddress.split(":");
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const { server, address } = await listen(t, async (socket) => {
    await opened;
    pipeline(socket, connect(port, host), socket, () => {});
  });
  return { source: `grpc://${address}`, asked: once(server, "connection"), open };
}

test("a link opened while the catalog loads is shown once it has", async (t) => {
  const { source, asked, open } = await gatedSource(t, NEW);
  // The server logs its address only after the load, so it is given one.
  const { server, address } = await listen(t);
  const page = await tab(t, `http://${address}`);
  await once(server.close(), "close");
  const started = startBinary(t, [source], address);
  await Promise.race([asked, started]);
  await page.goto(`http://${address}/#/package?name=db&from=1.0.0`);
  await bannerSays(page, "The catalog is loading");
  open();
  await started;
  await shows(page, ".node.lit .label", ["2.0.0", "1.0.0"]);
  await shows(page, "#banner strong", []);
});

/** Serves each list of documents as a catalog of that name, and opens the page at `link`. */
async function visitMany(t, catalogs, link) {
  const folders = Object.entries(catalogs).map(([name, documents]) => [name, catalogFolder(documents)]);
  const flags = folders.flatMap(([name, { folder }]) => ["--catalog", `${name}=${folder}`]);
  const { origin } = await serve(t, flags);
  const page = await tab(t, origin);
  await goTo(page, `${origin}/${link}`);
  return { page, origin, folders: Object.fromEntries(folders) };
}

async function switchTo(page, name) {
  await page.getByRole("button", { name: "Switch catalog" }).click();
  await page.locator("#catalog-menu").getByRole("link", { name }).click();
  await shows(page, "#pulse .name", [name]);
}

test("the root lists the catalogs, the header switches between them, and each has its own picks", async (t) => {
  const { page } = await visitMany(t, { new: NEW, old: OLD }, "#/package?name=db");
  await shows(page, "main .catalogs .name", ["new", "old"]);
  await page.getByRole("link", { name: /^old/ }).click();
  await shows(page, ".node.head .label", ["1.0.0"]);
  await switchTo(page, "new");
  await shows(page, ".node.head .label", ["2.0.0"]);

  await page.getByRole("link", { name: "Add to install plan" }).click();
  await shows(page, ".chips code", ["db/stable"]);
  await switchTo(page, "old");
  await page.getByRole("link", { name: "Install plan" }).click();
  await appears(page.getByText("Nothing is picked yet"));
  await switchTo(page, "new");
  await page.getByRole("link", { name: "Install plan" }).click();
  await shows(page, ".chips code", ["db/stable"]);

  await page.getByRole("link", { name: "Status" }).click();
  await shows(page, ".facts a", ["/catalogs/new/api/v1/all", "/catalogs/new/api/v1/openapi.json"]);
});

test("a catalog that cannot be loaded says why, and its link works once it is mended", async (t) => {
  const { page, folders } = await visitMany(t, { bad: TWO_HEADS, good: OLD }, "#/package?name=db");
  await shows(page, "main .catalogs .badge", ["cannot be loaded"]);
  await assertAccessible(page);
  await page.getByRole("link", { name: /^bad/ }).click();
  await bannerSays(page, "The catalog cannot be loaded");
  await page.evaluate(() => {
    const observer = new MutationObserver(() => {
      if (document.querySelector(".node")) window.bannerOverGraph ??= document.querySelector("#banner").textContent;
    });
    observer.observe(document.body, { childList: true, subtree: true });
  });
  folders.bad.save(NEW);
  await shows(page, ".node.head .label", ["2.0.0"]);
  assert.doesNotMatch(await page.evaluate(() => window.bannerOverGraph), /cannot be loaded/);
  await shows(page, "#banner strong", []);
  await page.getByRole("button", { name: "Switch catalog" }).click();
  await shows(page, "#catalog-menu .name", ["bad", "good"]);
  await assertAccessible(page);
});
