// Any link to the dashboard leads to its page, after a login if need be, and grants nothing.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch, logInOn, openPage, press, visit } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { logIn, postForm, request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { plugIn } from "../support/passkey.mjs";

describe("links", () => {
  let home, browser;
  before(async () => {
    [home, browser] = await Promise.all([Home.make(), launch()]);
    await home.serve();
  });
  after(() => Promise.all([browser.close(), home.stop()]));

  async function ownerWithCard() {
    const owner = Object.assign(await localOwner(home), { home });
    await owner.hold({ subject: "Another" });
    const id = await owner.hold({ subject: "The one" });
    return { owner, id, card: `${home.dashboard}/actions/${id}` };
  }
  const showsTheCard = (page) => page.locator(".card", { hasText: "The one" }).waitFor();
  const endSessions = () => home.sql("UPDATE sessions SET expires = 0");

  test("an old bookmark opens its page, and leaves the live session alone", async (t) => {
    const { owner, id } = await ownerWithCard();
    const page = await visit(t, browser, owner);
    const old = page.url();
    await endSessions();
    await page.goto(`${old}actions/${id}`);
    await page.getByRole("button", { name: "Log in" }).waitFor();
    await checkPage(page, "login-for-a-link");
    await logInOn(page, { ...owner, password: "a wrong password" });
    await page.getByRole("alert").waitFor();
    await logInOn(page, owner);
    await showsTheCard(page);

    const live = page.url().replace(/actions.*/, "");
    assert.notEqual(live, old);
    for (const [link, target] of [
      [old, ""],
      [`${old}activity?q=mail+send`, "activity?q=mail%20send"],
      [`${home.dashboard}/login?ended=1`, ""],
      [`${home.dashboard}/history`, "history"],
      [home.dashboard, ""],
    ]) {
      await page.goto(link, { waitUntil: "commit" });
      await page.waitForURL(live + target);
    }
    await page.goBack();
    await page.waitForURL(`${live}history`);
  });

  test("a link on another site opens the card, and that site learns nothing", async (t) => {
    const { owner, id, card } = await ownerWithCard();
    const page = await visit(t, browser, owner);
    const cookies = [];
    const links = [card, `${page.url()}actions/${id}`];
    const site = createServer(({ headers }, response) => {
      cookies.push(headers.cookie);
      response.setHeader("Content-Type", "text/html");
      response.end(links.map((link) => `<a href="${link}">Open</a>`).join());
    });
    await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
    t.after(() => site.close());
    const tab = await page.context().newPage();
    // The first host is another site, and the second another port of the same.
    for (const host of ["127.0.0.1", "localhost"]) {
      for (const index of links.keys()) {
        await tab.goto(`http://${host}:${site.address().port}/actions/${id}`);
        await tab.getByRole("link").nth(index).click();
        await showsTheCard(tab);
      }
    }
    assert.deepEqual([...new Set(cookies)], [undefined]);
  });

  test("a login in one tab serves the others, and repeats no form", async (t) => {
    const { owner, id, card } = await ownerWithCard();
    const stale = await visit(t, browser, owner);
    await stale.goto(card);
    await showsTheCard(stale);
    await endSessions();
    const [waiting, other] = [await stale.context().newPage(), await stale.context().newPage()];
    await waiting.goto(card);
    await waiting.getByRole("button", { name: "Log in" }).waitFor();
    await other.goto(home.dashboard);
    await logInOn(other, owner);
    await showsTheCard(waiting);

    await stale.bringToFront();
    await stale.locator("form.approve button").first().click();
    await stale.getByText("so nothing was done").waitFor();
    const back = stale.getByRole("link", { name: "Go back to the page" });
    await back.waitFor();
    await checkPage(stale, "login-after-a-form");
    await back.click();
    await showsTheCard(stale);
    assert.equal((await home.json("actions", "show", id)).state, "held");
  });

  test("a passkey, and a login without JavaScript, lead to the page too", async (t) => {
    const { owner, card } = await ownerWithCard();
    const page = await visit(t, browser, owner);
    await plugIn(page);
    await page.goto(`${home.dashboard}/settings/security`);
    await page.getByRole("link", { name: "Add a passkey" }).click();
    await page.getByLabel("Your current password").fill(owner.password);
    await press(page, "Add the passkey");
    await page.getByRole("link", { name: "Turn on" }).waitFor();
    await press(page, "Log out");
    await page.getByText("You are logged out.").waitFor();
    await page.goto(card);
    await press(page, "Use a passkey");
    await showsTheCard(page);

    const plain = await openPage(browser, card, { javaScriptEnabled: false });
    t.after(() => plain.context().close());
    await logInOn(plain, owner);
    await showsTheCard(plain);
  });

  test("a login goes on only to a page of its own session", async () => {
    const { owner, id } = await ownerWithCard();
    for (const [next, target] of [
      ["https://example.org/", "/"],
      ["//example.org", "/"],
      ["/\\example.org", "/"],
      ["/logout", "/"],
      ["/settings/../../..//example.org", "/settings/-/-/-/example.org"],
      ["/settings/%2e%2e\r\nA: b", "/settings/%252e%252e%0D%0AA:%20b"],
      [`/settings?q=${"x".repeat(8000)}`, "/"],
      [`/actions/${id}/approve?did=approve`, `/actions/${id}`],
      [`/actions/${id}/files/1`, `/actions/${id}`],
      [`/actions/${id}/edit`, `/actions/${id}/edit`],
      ["/settings?done=added", "/settings"],
      ["/?all=1", "/?all=1"],
    ]) {
      const form = { user: owner.name, password: owner.password, next };
      const { location } = (await postForm(`${home.dashboard}/login`, form)).headers;
      assert.equal(/^\/s\/\w+(.*)/.exec(location)[1], target, next);
    }
  });

  test("a link shows nothing, even with the cookie", async () => {
    const { owner, id, card } = await ownerWithCard();
    const { base, cookie, csrf } = await logIn(home, owner);
    const { digest } = await home.json("actions", "show", id);
    for (const link of [card, home.dashboard, `${home.dashboard}/s/0/actions/${id}`]) {
      const { text, headers } = await request(link, { headers: cookie });
      assert.match(text, /<h1>Log in/);
      assert.doesNotMatch(text + JSON.stringify(headers), new RegExp(`The one|${base}|${csrf}`));
    }
    assert.equal((await postForm(`${card}/approve`, { csrf, digest }, cookie)).status, 404);
    assert.equal((await home.json("actions", "show", id)).state, "held");
  });
});
