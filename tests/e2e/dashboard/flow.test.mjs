// How many inputs a decision takes at each width, and what is on screen while it is made.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch, press, visit } from "../support/browser.mjs";
import { icsFolder, readFolder } from "../support/calendar.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true };
const LONG = "The minutes of the meeting go on, line after line.\n".repeat(200);
const FORGED = { "Authentication-Results": "mx.example.com; dmarc=fail header.from=example.org" };
const SLOW = '[outbox]\nundo = "60s"';

describe("deciding", () => {
  let world, browser;
  before(async () => ([world, browser] = await Promise.all([World.start(SLOW), launch()])));
  after(() => Promise.all([browser.close(), world.stop()]));

  /** An owner with a held reply to each of these mails. */
  async function withReplies(...mails) {
    const Sent = [mail({ From: "me@example.com", To: "ada@example.org" })];
    const owner = await world.owner(mails.length ? { INBOX: mails.map(mail), Sent } : { Sent });
    const agent = await owner.agent();
    const ids = [];
    for (const { id, subject } of (await agent.search({ folder: "INBOX" })).reverse()) {
      ids.push(await agent.propose({ reply_to_id: id, text: `On ${subject}: yes, gladly.` }));
    }
    return { owner, agent, ids };
  }
  const subjects = (...all) => all.map((Subject) => ({ Subject, text: LONG }));
  const opens = (page, id) => page.locator(`.card[data-id="${id}"]`).waitFor();
  const states = (owner, ids) => Promise.all(ids.map(async (id) => (await owner.card(id)).state));
  async function assertOnScreen(page, locator) {
    const { y, height } = await locator.boundingBox();
    assert.ok(y >= 0 && y + height <= page.viewportSize().height, `it is at ${y}`);
  }
  async function type(page, ...keys) {
    await page.waitForLoadState();
    for (const key of keys) await page.keyboard.press(key);
  }

  test("at a desk two keys decide a card, the next one opens, and one key undoes it", async (t) => {
    const { owner, agent, ids } = await withReplies(
      ...subjects("Lunch", "Lease", "Budget", "Visit"),
    );
    const page = await visit(t, browser, owner);
    assert.match(
      await page.locator(".item").first().innerText(),
      /Ada Lund[^]*ada@example.org[^]*Reply\s+Re: Lunch\s+On Lunch: yes/,
    );
    await assertOnScreen(page, page.getByRole("button", { name: "Send to 1 person" }));
    assert.doesNotMatch(
      await page.locator(".proposal").innerText(),
      /minutes of the meeting|written to/,
    );
    await checkPage(page, "flow-card");
    await type(page, "j");
    await opens(page, ids[1]);
    await type(page, "a", "Enter");
    await opens(page, ids[2]);
    await type(page, "r", "Enter");
    await opens(page, ids[3]);
    await assertOnScreen(page, page.locator(".undo-bar > div", { hasText: "Rejected" }));
    await checkPage(page, "flow-undo");
    assert.equal((await agent.call("action_status", { action_id: ids[2] })).state, "held");
    assert.equal((await owner.tryToApprove(ids[2])).code, 1, "it was rejected");
    await type(page, "u");
    await opens(page, ids[2]);
    await type(page, "u");
    await opens(page, ids[1]);
    assert.deepEqual(await states(owner, ids), ["held", "held", "held", "held"]);
    assert.equal(await page.locator(".item").count(), 4);
  });

  test("on a phone one tap decides a card", async (t) => {
    const { owner, ids } = await withReplies(...subjects("Lunch", "Lease", "Budget"));
    const page = await visit(t, browser, owner, PHONE);
    await page.locator("a.item").first().tap();
    for (const [i, name] of ["Send to 1 person", "Reject"].entries()) {
      await opens(page, ids[i]);
      const button = page.getByRole("button", { name, exact: true });
      for (const part of [page.locator(".glimpse"), button]) await assertOnScreen(page, part);
      await button.tap();
    }
    await opens(page, ids[2]);
    await assertOnScreen(page, page.getByRole("button", { name: "Undo" }));
    assert.deepEqual(await states(owner, ids), ["approved", "held", "held"]);
  });

  for (const [where, options] of [
    ["at a desk", {}],
    ["on a phone", PHONE],
  ]) {
    test(`a Danger is in the list, stays in view, and takes a second step, ${where}`, async (t) => {
      const { owner, agent } = await withReplies();
      await owner.deliver("INBOX", [mail({ ...FORGED, Subject: "Invoice" })]);
      await owner.sync();
      const id = await agent.propose({ reply_to_id: (await agent.find("Invoice")).id, text: LONG });
      const page = await visit(t, browser, owner, options);
      assert.match(
        await page.locator(".item").innerText(),
        /Danger The mail being answered failed/,
      );
      await page.locator("a.item").click();
      await page.getByRole("button", { name: "There is more of it below" }).click();
      await assertOnScreen(page, page.locator(".danger-line"));
      await page.getByText("Send anyway").dblclick();
      await type(page, "Escape", "a", "Enter");
      assert.equal((await owner.card(id)).state, "held");
      await checkPage(page, "flow-danger");
      const shown = { digest: (await owner.card(id)).digest };
      shown.seen = await page.locator("[name=seen]").first().getAttribute("value");
      const oneStep = await (await logIn(owner.home, owner)).post(`/actions/${id}/approve`, shown);
      assert.equal(oneStep.status, 409);
      assert.match(oneStep.text, /confirm in the second step/);
      await press(page, "Send to 1 person despite the danger");
      await page.locator(".undo-bar button").waitFor();
      assert.equal((await owner.card(id)).state, "approved");
    });
  }

  test("a selection survives moving about, and all of a long queue is rejected and restored", async (t) => {
    const { owner, ids } = await withReplies(...subjects("Lunch", "Lease", "Budget"));
    await owner.home.sql(`CREATE TEMP TABLE copy AS SELECT a.*, i FROM actions a,
        (WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 4997) SELECT i FROM n) WHERE id = '${ids[2]}';
      CREATE TEMP TABLE version AS SELECT v.*, i FROM action_versions v JOIN copy ON action = number;
      CREATE TEMP TABLE line AS SELECT s.*, i FROM assessments s JOIN copy USING (id);
      UPDATE copy SET number = number + 10000 + i, id = id || i; UPDATE version SET action = action + 10000 + i;
      UPDATE line SET id = id || i, thread = '';
      ALTER TABLE copy DROP i; ALTER TABLE version DROP i; ALTER TABLE line DROP i;
      INSERT INTO actions SELECT * FROM copy; INSERT INTO action_versions SELECT * FROM version;
      INSERT INTO assessments SELECT * FROM line`);
    const page = await visit(t, browser, owner);
    await type(page, "x", "j");
    await opens(page, ids[1]);
    await type(page, "x", "j");
    await opens(page, ids[2]);
    await page.getByRole("button", { name: "Reject 2", exact: true }).waitFor();
    await page.getByLabel("Select all 5000").check();
    await checkPage(page, "flow-selected");
    await press(page, "Reject 5,000");
    await page.getByText("Rejected 5000 actions").waitFor();
    await page.getByText("Nothing is waiting").waitFor();
    await press(page, "Undo");
    await page.getByRole("link", { name: "4950 more" }).waitFor();
  });

  test("what was typed survives a withdrawal and the end of a session", async (t) => {
    const { owner, agent, ids } = await withReplies(...subjects("Lunch"));
    const page = await visit(t, browser, owner);
    await type(page, "e");
    const text = page.getByLabel("Text", { exact: true });
    assert.equal(await text.inputValue(), "On Lunch: yes, gladly.");
    await text.fill("Only after two.");
    await checkPage(page, "flow-edit");
    await agent.call("action_withdraw", { action_id: ids[0] });
    await page.getByText("What you typed is kept").waitFor();
    await press(page, "Save and review");
    await page.getByText("This is withdrawn now").waitFor();
    assert.equal(await text.inputValue(), "Only after two.");

    await owner.home.sql(
      `DELETE FROM sessions WHERE user_id = (SELECT id FROM users WHERE name = '${owner.name}')`,
    );
    await press(page, "Save and review");
    await page.getByLabel("User name").fill(owner.name);
    await page.getByLabel("Password").fill(owner.password);
    await press(page, "Log in");
    await page.getByRole("link", { name: "Show them" }).or(text).click();
    assert.equal(await text.inputValue(), "Only after two.");
  });

  test("an open card follows what happens to it elsewhere", async (t) => {
    const { owner, agent, ids } = await withReplies({ id: "ask", Subject: "Lunch" });
    const page = await visit(t, browser, owner);
    const { digest } = await owner.card(ids[0]);
    const elsewhere = await logIn(owner.home, owner);
    await elsewhere.post(`/actions/${ids[0]}/edit`, {
      digest,
      to: "ada@example.org",
      subject: "Re: Lunch",
      text: "No.",
    });
    await page.getByText("There is a new version").waitFor();
    assert.equal(await page.locator("form.approve").count(), 0);
    await page.getByRole("link", { name: "Show it" }).click();
    await page.getByText("edited by you").waitFor();

    const row = page.locator(`li[data-id="${ids[0]}"]`);
    await agent.propose({
      reply_to_id: (await agent.find({ folder: "INBOX" })).id,
      text: "Maybe.",
    });
    await row.getByText("A newer proposal answers this thread").waitFor();
    await owner.deliver("Sent", [
      mail({ From: "me@example.com", To: "ada@example.org", References: "<ask@example.org>" }),
    ]);
    await owner.sync();
    await row.getByText("You have answered this yourself").waitFor();
    await owner.home.ok(["actions", "reject", ids[0]]);
    await page.getByText("You rejected this.").waitFor();
    await page.getByRole("link", { name: "Open the newer one" }).waitFor();
  });

  test("a draft and an event are edited on their cards, and a discard can be undone", async (t) => {
    const { owner, agent } = await withReplies();
    const calendars = icsFolder({ Work: {} });
    await owner.ok(["account", "set", "work", "--ics", calendars]);
    await owner.home.ok(["user", "set", owner.name, "--time-zone", "Europe/Oslo"]);
    await owner.sync();
    const { draft_id } = await agent.call("mail_draft", {
      to: ["ada@example.org"],
      subject: "Plans",
      text: "At noon.",
    });
    const { action_id } = await agent.call("calendar_create", {
      title: "Board",
      start: "2031-03-31T09:00:00+02:00",
      end: "2031-03-31T10:00:00+02:00",
      recurrence: "FREQ=MONTHLY;BYMONTHDAY=-1;COUNT=3",
    });
    const page = await visit(t, browser, owner);
    await page.getByText("Every month on the last day of the month, 3 times").waitFor();
    await type(page, "e");
    await page.getByLabel("Title").fill("Board meeting");
    await page.getByLabel("End").fill("2031-03-31T11:30");
    await checkPage(page, "flow-edit-event");
    await press(page, "Save and review");
    await page.locator(".card").getByText("Mon 31 Mar 2031, 09:00–11:30").waitFor();
    await owner.approve(action_id);
    assert.equal((await agent.reaches(action_id, "done")).edited, true);
    assert.match(Object.values(readFolder(`${calendars}/Work`)).join(), /SUMMARY:Board meeting/);

    await page.getByRole("link", { name: /^Drafts/ }).click();
    await page.getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("Text", { exact: true }).fill("At one.");
    await press(page, "Save and review");
    const filed = () => owner.folder("Drafts").map(({ raw }) => /At \w+/.exec(raw)[0]);
    await until("only the edit is in Drafts", () => `${filed()}` === "At one");
    await agent.refused(
      "conflict",
      "mail_draft",
      { draft_id, text: "At noon!" },
      /owner has edited/,
    );
    await press(page, "Discard draft");
    await page.getByText("No drafts").waitFor();
    assert.deepEqual(filed(), ["At one"]);
    await press(page, "Undo");
    await opens(page, draft_id);
  });
});
