// Checks what a tab shows with axe-core.

import axe from "axe-core";
import { settles } from "./waiting.js";

/**
 * Fails if the page breaks a rule of WCAG 2.1 AA or one of axe's best practices, in either theme. A busy view is dimmed
 * and so lacks contrast, which is why a run that meets a redraw is repeated.
 */
export const assertAccessible = (page) => settles(page, () => findViolations(page), []);

async function findViolations(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(`${axe.source}; null`);
  return page.evaluate(async () => {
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
}
