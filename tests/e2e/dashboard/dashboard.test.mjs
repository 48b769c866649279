// The main job, with the MCP SDK as the agent and Chromium as the owner.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { launch, press, visit, screenshot } from "../support/browser.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { connect } from "../support/mcp.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

describe("the dashboard", () => {
  let world, browser;
  before(
    async () =>
      ([world, browser] = await Promise.all([World.start('[outbox]\nundo = "1s"'), launch()])),
  );
  after(() => Promise.all([browser.close(), world.stop()]));

  const open = (t, owner, options) => visit(t, browser, owner, options);
  const cardText = (page) => page.locator(".card").innerText();
  const question = () =>
    mail({ id: "question", Subject: "Lunch?", Cc: "omar@example.net", text: "Is Friday good?" });

  test("an approved reply leaves once, in its thread, and no other", async (t) => {
    const owner = await world.owner({ INBOX: [question(), mail({ Subject: "Other" })] });
    const untouched = world.lab.snapshot(owner.address);
    const agent = await connect(await owner.agent("replies"));
    t.after(() => agent.close());

    const { messages } = await agent.use("mail_search", { query: "friday" });
    const original = await agent.use("mail_read", { id: messages[0].id });
    assert.equal(original.text.trim(), "Is Friday good?");
    assert.deepEqual(world.lab.snapshot(owner.address), untouched, "reading changes no flag");
    const reply = { reply_to_id: original.id, reason: "Ada asked about Friday." };
    const held = await agent.use("mail_send", {
      ...reply,
      bcc: ["omar@example.net"],
      text: "Friday is good. Grüße!",
    });
    const other = await agent.use("mail_send", { ...reply, text: "Never." });
    assert.deepEqual([held.state, other.state, owner.sent()], ["held", "held", []]);

    const page = await open(t, owner);
    await screenshot(page, "queue");
    const shown = await cardText(page);
    for (const words of ["ada@example.org", "Bcc", "omar@example.net", "Friday is good. Grüße!"]) {
      assert.ok(shown.includes(words), `the card lacks ${words}:\n${shown}`);
    }
    assert.match(await page.locator(".original").innerText(), /Is Friday good\?/);
    const decided = agent.use("action_status", { action_id: held.action_id, wait_seconds: 50 });
    await page.getByRole("button", { name: "Send to 2 people" }).dblclick();
    assert.equal((await decided).state, "done");

    const [sent] = owner.sent();
    assert.equal(sent.mail_from, owner.address);
    assert.deepEqual(sent.rcpt_to, ["ada@example.org", "omar@example.net"]);
    const read = await readBack(sent);
    assert.equal(read.subject, "Re: Lunch?");
    assert.equal(read.in_reply_to, "<question@example.org>");
    assert.deepEqual(read.references, ["<question@example.org>"]);
    assert.ok(!read.headers.includes("bcc"));
    assert.match(read.text, /^Friday is good\. Grüße!\n[^]*> Is Friday good\?/);
    assert.equal(owner.folder("Sent").length, 1);
    assert.deepEqual(
      owner
        .folder("INBOX")
        .map((copy) => copy.flags)
        .sort(),
      ["", "R"],
    );
    const thread = await agent.use("mail_thread", { thread_id: original.thread_id });
    assert.deepEqual(
      thread.messages.map((member) => member.folders),
      [["INBOX"], ["Sent"]],
    );

    await page.getByRole("link", { name: /^Queue|^Waiting/ }).click();
    await page.getByLabel("Note for the agent").fill("Too blunt; soften it.");
    await press(page, "Reject");
    await page.locator('[data-empty="queue"]').waitFor();
    const refused = await agent.use("action_status", {
      action_id: other.action_id,
      wait_seconds: 40,
    });
    assert.deepEqual([refused.state, refused.note], ["rejected", "Too blunt; soften it."]);
    await page.getByRole("link", { name: "History" }).click();
    assert.match(await page.locator(".list").innerText(), /Rejected[^]*Sent/i);
    await screenshot(page, "history");
    await owner.assertSentOnly(1);
  });

  test("a draft is sent or discarded from its card, but not from a stale one", async (t) => {
    const owner = await world.owner({ INBOX: [question()] });
    const agent = await owner.agent("draft-only");
    const reply_to_id = (await agent.find("friday")).id;
    const { draft_id } = await agent.call("mail_draft", { reply_to_id, text: "First wording." });
    await agent.call("mail_draft", { reply_to_id, text: "Not wanted." });
    assert.equal(owner.folder("Drafts").length, 2);

    const page = await open(t, owner);
    await page.getByRole("link", { name: /^Drafts/ }).click();
    assert.match(await cardText(page), /ada@example\.org[^]*First wording\./);
    await screenshot(page, "draft");
    await agent.call("mail_draft", { draft_id, text: "Slipped in." });
    await press(page, "Send to 1 person");
    await page.getByText(/draft has been rewritten/).waitFor();

    await page.getByRole("link", { name: /^Drafts/ }).click();
    await page.locator(`a.item[href$="${draft_id}"]`).click();
    assert.match(await cardText(page), /Slipped in\./);
    await press(page, "Send to 1 person");
    await until("its draft is gone", () => owner.folder("Drafts").length === 1);
    assert.match((await readBack(owner.sent()[0])).text, /^Slipped in\./);

    await page.getByRole("link", { name: /^Drafts/ }).click();
    await press(page, "Discard draft");
    await until("no draft is left", () => owner.folder("Drafts").length === 0);
    await owner.assertSentOnly(1);
  });

  test("mail and the agent's words stay text, and files only download", async (t) => {
    const markup = `<img src="/x" onerror="alert(1)"><script>alert(2)</script></div><b>bold</b>`;
    const owner = await world.owner({ INBOX: [mail({ Subject: markup, text: markup })] });
    const agent = await owner.agent();
    await agent.propose({
      reply_to_id: (await agent.find({})).id,
      cc: [`"${markup.replaceAll('"', "")}" <omar@example.net>`],
      text: `${markup}\nPay \u202Emoc.elpmaxe\u200B`,
      reason: markup,
      attachments: [{ filename: "page.html", content_type: "text/html", base64: btoa(markup) }],
    });
    const page = await open(t, owner);
    assert.equal(await page.locator("main img, main script, .card b").count(), 0);
    const shown = await cardText(page);
    assert.ok(shown.split(markup).length > 4, shown);
    assert.match(shown, /U\+202E[^]*U\+200B/);
    await screenshot(page, "markup");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: /page\.html/ }).click(),
    ]);
    assert.equal(readFileSync(await download.path(), "utf8"), markup);
  });

  test("an unknown send explains itself and is settled, without JavaScript", async (t) => {
    const owner = await world.owner();
    const agent = await owner.agent();
    await owner.fault("drop-after-data");
    const id = await agent.propose({ to: ["ada@example.org"], subject: "Maybe" });
    const page = await open(t, owner, { javaScriptEnabled: false });
    // Playwright's own wait for this needs a timer in the page.
    await until("the button is armed", () =>
      page.evaluate(() => globalThis.document.getAnimations().length === 0),
    );
    await press(page, "Send to 1 person");
    await agent.reaches(id, "unknown");
    await page.reload();
    assert.match(await cardText(page), /cannot tell whether this mail was sent/);
    assert.match(await cardText(page), /No copy is in Sent/);
    await screenshot(page, "unknown");
    await press(page, "It was sent");
    await agent.reaches(id, "done");
    await until("it is filed", () => owner.folder("Sent").length === 1);
    assert.equal(owner.sent().length, 1);
  });

  test("a permission is granted, a move undone and a hidden code shown, on a phone", async (t) => {
    const code = mail({ Subject: "Sign in", text: "Your verification code is 583920." });
    const owner = await world.owner({ INBOX: [question(), code], Junk: [mail({ text: "lost" })] });
    const agent = await owner.agent();
    await agent.call("mail_organize", {
      ids: [(await agent.find("friday")).id],
      move_to: "Archive",
    });
    const { action_id } = await agent.call("permission_request", {
      grant: { mail: { read: { folders: ["Junk"] } } },
      reason: "This only reads your calendar.",
    });
    const phone = { viewport: { width: 390, height: 780 }, colorScheme: "dark" };
    const page = await open(t, owner, phone);
    await page.locator("a.item").click();
    assert.match(await page.locator(".request").innerText(), /Junk/);
    assert.doesNotMatch(await page.locator(".request").innerText(), /calendar/);
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    await screenshot(page, "permission-phone");
    await page.getByRole("button", { name: "Allow for 1 hour" }).click();
    await agent.reaches(action_id, "done");
    await agent.find("lost");

    await page.getByRole("link", { name: "History" }).first().click();
    await page.getByRole("link", { name: /Move 1 message/ }).click();
    await press(page, "Undo");
    await until("it is back", () => owner.folder("INBOX").length === 2);
    await page.getByRole("link", { name: "Activity" }).click();
    await page.getByRole("link", { name: /^Hidden/ }).click();
    assert.match(await page.locator("main").innerText(), /583920/);
    await screenshot(page, "hidden-phone");
  });

  test("a session resumes from the front page, and ends with the log-out", async (t) => {
    const page = await open(t, await world.owner());
    const inside = page.url();
    await screenshot(page, "empty");
    await page.goto(world.home.dashboard);
    await press(page, "Log out");
    await page.getByRole("button", { name: "Log in" }).waitFor();
    await screenshot(page, "login");
    assert.equal((await page.goto(inside)).status(), 401);
  });
});
