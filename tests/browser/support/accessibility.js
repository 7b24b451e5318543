// Checks what a tab shows with axe-core.

import assert from "node:assert/strict";
import axe from "axe-core";

/** Fails if the page, as it is now, breaks a rule of WCAG 2.1 AA or one of axe's best practices, in either theme. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(`${axe.source}; null`);
  const violations = await page.evaluate(async () => {
    const found = [];
    const { dataset } = document.documentElement;
    const chosen = dataset.theme;
    // The themes differ only in colour.
    const colourRules = { runOnly: ["color-contrast", "link-in-text-block"] };
    for (const [theme, options] of Object.entries({ light: {}, dark: colourRules })) {
      dataset.theme = theme;
      const { violations } = await window.axe.run({ ...options, resultTypes: ["violations"], preload: false });
      for (const { id, nodes } of violations) {
        found.push(
          ...nodes.map((node) => `${location.hash}, ${theme}: ${id} at ${node.target}: ${node.failureSummary}`),
        );
      }
    }
    dataset.theme = chosen;
    return found;
  });
  assert.deepEqual(violations, []);
}
