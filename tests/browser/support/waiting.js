// Ways to wait for what a tab shows. A view is drawn in parts, as each answer of the server comes, so one part says
// nothing of the others. A test that reads or clicks a view which is still being drawn fails on a slow machine.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 60_000);
const RETRY_DELAY_MS = 25;

/** Waits until `read` returns the expected value. It may throw meanwhile, as it does while the tab loads a page. */
export async function eventually(read, expected) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    await sleep(RETRY_DELAY_MS);
  }
}

/** Waits until the page has drawn what its address asks for. */
export function drawn(page) {
  const progress = () => {
    // The page hears of a new address only after the browser has gone there, and then gives it an id in the history.
    if (!history.state?.id) return "the page has not seen its address";
    return document.querySelector("main:not([aria-busy]) h1") ? "drawn" : "the view is busy";
  };
  return eventually(() => page.evaluate(progress), "drawn");
}

/** Goes to an address, and waits until it is drawn. */
export async function goTo(page, address) {
  await page.goto(address);
  await drawn(page);
}

/**
 * Like `eventually`, for a view that is drawn. The wait before keeps an unfinished view from passing a check that
 * something is absent. The wait after lets a redraw end, so that it cannot swallow the next click.
 */
export async function settles(page, read, expected) {
  await drawn(page);
  await eventually(read, expected);
  await drawn(page);
}

/** Waits until the elements' texts are exactly these. */
export const shows = (page, selector, expected) =>
  settles(page, () => page.locator(selector).allTextContents(), expected);

/** Waits until there are exactly this many elements. */
export const counts = (locator, expected) => settles(locator.page(), () => locator.count(), expected);

/** Waits until an element is visible. */
export const appears = (locator) => settles(locator.page(), () => locator.isVisible(), true);

/** Waits until the middle of an element is on the screen, and neither clipped nor covered. */
export function inView(locator) {
  const isOnTop = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  return settles(locator.page(), () => locator.evaluate(isOnTop), true);
}
