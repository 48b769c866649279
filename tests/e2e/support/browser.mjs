// Chromium, as the owner.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { tempFolder } from "./process.mjs";

function startOptions(flags = []) {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return {
    executablePath: process.env.CHROMIUM ?? candidates.find(existsSync),
    args: ["--disable-gpu", "--disable-quic", ...flags],
  };
}

export const launch = (flags) => chromium.launch(startOptions(flags));

/** A context that is not a private window, for one test. Its `openPage` takes a URL. */
export async function launchProfile(t) {
  const context = await chromium.launchPersistentContext(tempFolder(), startOptions());
  t.after(() => context.close());
  return Object.assign(context, { openPage: (url) => pageIn(context, url) });
}

/** A page at the URL. `page.faults` gathers script errors, refusals and outside requests. */
export async function openPage(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 860 }, ...options });
  return pageIn(context, url);
}

async function pageIn(context, url) {
  const page = await context.newPage();
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("dialog", (dialog) => page.faults.push(dialog.message()));
  page.on(
    "console",
    (line) => /Content Security|Trusted/.test(line.text()) && page.faults.push(line.text()),
  );
  page.on("request", (sent) => sent.url().startsWith(url) || page.faults.push(sent.url()));
  await page.goto(url);
  return page;
}

export async function logInOn(page, { name, password }) {
  await page.getByLabel("User name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Log in" }).click();
}

/** Such a page that has logged in. */
export async function openDashboard(browser, url, user, options = {}) {
  const page = await openPage(browser, url, options);
  await logInOn(page, user);
  await page.getByRole("button", { name: "Log out" }).waitFor();
  return page;
}

/** The owner's dashboard for one test, which fails if the page met a fault. */
export async function visit(t, browser, owner, options) {
  const page = await openDashboard(browser, owner.home.dashboard, owner, options);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.faults, []);
  });
  return page;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** Saves a picture of the page if SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
