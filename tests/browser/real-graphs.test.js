// The largest graphs of real catalogs. DATA names the folder that holds them.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { drawn, goTo, serve, settles, shows, tab } from "./support.js";

const skip = !process.env.DATA && "needs DATA";

/** How many releases the graph stands for, after checking that no two boxes overlap and no text leaves its box. */
async function legibleReleases(page) {
  const nodes = await page.locator(".node").evaluateAll((all) =>
    all.map((node) => {
      const place = (part) => part.getBoundingClientRect().toJSON();
      const label = node.querySelector(".label").textContent;
      const count = node.matches(".absent") ? 0 : Number(/(\d+) releases/.exec(label)?.[1] ?? 1);
      return {
        label,
        count,
        body: place(node.querySelector(".body")),
        texts: [...node.querySelectorAll("text")].map(place),
      };
    }),
  );
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  for (const node of nodes) {
    assert.ok(
      !nodes.some((other) => other !== node && overlap(node.body, other.body)),
      `${node.label} overlaps another`,
    );
    assert.ok(
      node.texts.every((text) => text.left >= node.body.left && text.right <= node.body.right),
      `${node.label} overflows`,
    );
  }
  return nodes.reduce((sum, node) => sum + node.count, 0);
}

for (const [catalog, name] of [
  ["community-full", "hive-operator"],
  ["community-v4.21", "sailoperator"],
]) {
  test(`${name} fits on one screen, and unfolds to every release`, { skip }, async (t) => {
    const { origin } = await serve(t, join(process.env.DATA, catalog, name));
    const page = await tab(t, origin);
    const listing = await (await fetch(`${origin}/api/v1/package?package=${name}`)).json();
    const { entries } = listing.channels.find((channel) => channel.isDefault);
    await goTo(page, `${origin}/#/package?name=${name}&from=${entries[1].bundle}`);
    await shows(page, ".node.lit.head .label", [listing.version]);
    await settles(page, () => legibleReleases(page), entries.length);
    const fits = (canvas) => canvas.scrollWidth <= canvas.clientWidth && canvas.querySelectorAll(".node").length <= 12;
    await settles(page, () => page.locator(".canvas").evaluate(fits), true);

    await page.getByLabel("Other channels").check();
    await drawn(page);
    await page.getByLabel("Every release").check();
    await shows(page, ".node.fold", []);
    await settles(page, () => legibleReleases(page), listing.bundles.length);
  });
}
