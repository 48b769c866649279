// What every page of the dashboard must hold to, at a desk and on a phone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { screenshot } from "./browser.mjs";

export const WIDTHS = { desktop: { width: 1280, height: 860 }, phone: { width: 390, height: 800 } };

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

// Runs in the page.
async function findings() {
  const { axe, document } = globalThis;
  const rules = axe.getRules(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]).map((r) => r.ruleId);
  const options = { runOnly: rules, resultTypes: ["violations"], preload: false, iframes: false };
  const found = (await axe.run(document, options)).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html.slice(0, 120)).join(" ")}`);
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) found.push(`${scrollWidth - clientWidth} pixels too wide`);
  return found;
}

/**
 * Fails on a serious or critical axe-core finding, sideways scrolling or one of `page.faults`.
 * The desktop is checked in the light theme and the phone in the dark one. If SCREENSHOTS names a
 * folder, it gets NAME-WIDTH-THEME.png for all four.
 */
export async function checkPage(page, name) {
  const size = page.viewportSize();
  await page.waitForLoadState();
  // The debugger's evaluation is outside the page's policy, which stays in force.
  if (!(await page.evaluate("'axe' in globalThis"))) await page.evaluate(`${AXE};0`);
  for (const [width, viewport] of Object.entries(WIDTHS)) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"]) {
      const checked = (width === "phone") === (colorScheme === "dark");
      if (!checked && !process.env.SCREENSHOTS) continue;
      await page.emulateMedia({ colorScheme });
      await screenshot(page, `${name}-${width}-${colorScheme}`);
      if (checked) assert.deepEqual(await page.evaluate(findings), [], `${name}, ${width}`);
    }
  }
  await page.emulateMedia({ colorScheme: null });
  await page.setViewportSize(size);
  assert.deepEqual(page.faults, [], name);
}
