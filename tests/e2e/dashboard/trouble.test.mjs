// What goes wrong after an approval comes back to the queue, with its cause and a way on.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch, press, visit } from "../support/browser.mjs";
import { icsFolder, readFolder } from "../support/calendar.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { Service } from "../support/service.mjs";
import { World } from "../support/world.mjs";

describe("trouble", () => {
  let world, browser;
  before(
    async () =>
      ([world, browser] = await Promise.all([World.start('[outbox]\nundo = "0s"'), launch()])),
  );
  after(() => Promise.all([browser.close(), world.stop()]));

  async function approvedUnder(fault, to = "ada@example.org") {
    const owner = await world.owner();
    const agent = await owner.agent();
    await agent.propose({ to: ["kim@example.org"], subject: "Waiting" });
    await owner.fault(fault);
    const id = await agent.propose({ to: [to], subject: "Plans" });
    await owner.approve(id);
    return { owner, agent, id };
  }
  const offered = (page) => page.locator(".decision :is(button, a):visible").allInnerTexts();
  const firstRow = (page) => page.locator(".item").first().innerText();

  test("a refused mail leads the queue, and is corrected and sent once", async (t) => {
    const { owner, agent, id } = await approvedUnder("reject", "reject@example.org");
    await agent.reaches(id, "failed");
    const page = await visit(t, browser, owner);
    assert.match(await firstRow(page), /Plans[^]*550[^]*Failed/);
    assert.deepEqual(await offered(page), ["Retry", "Edit", "Dismiss"]);
    await checkPage(page, "trouble-failed");
    await page.getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("To", { exact: true }).fill("ada@example.org");
    await press(page, "Save and review");
    await press(page, "Send to 1 person");
    await agent.reaches(id, "done");
    assert.deepEqual(
      owner.sent().map((sent) => sent.rcpt_to),
      [["ada@example.org"]],
    );
    await page.reload();
    assert.equal(await page.locator(".item").count(), 1);
  });

  test("a send that is being retried says so, and can be cancelled", async (t) => {
    const { owner, agent, id } = await approvedUnder("tempfail");
    await until(
      "it was tried",
      async () => (await agent.call("action_status", { action_id: id })).problem,
    );
    const page = await visit(t, browser, owner);
    assert.match(await firstRow(page), /451[^]*Stuck/);
    assert.match(await page.locator(".outcome").innerText(), /keeps trying[^]*tries again/);
    await checkPage(page, "trouble-stuck");
    await press(page, "Cancel sending");
    await page.locator('.card[data-state="held"]').waitFor();
    await owner.fault("none");
    await owner.assertSentOnly(0);
  });

  test("one that expires after its approval is not lost, and can be dismissed", async (t) => {
    const { owner, agent, id } = await approvedUnder("refuse-login");
    await until(
      "it was tried",
      async () => (await agent.call("action_status", { action_id: id })).problem,
    );
    await owner.home.sql(`UPDATE actions SET expires = 1 WHERE id = '${id}'`);
    await agent.reaches(id, "expired");
    const page = await visit(t, browser, owner);
    assert.match(await firstRow(page), /Expired after approval/);
    assert.match(
      await page.locator(".outcome").innerText(),
      /You approved this, but it expired[^]*535/,
    );
    await press(page, "Dismiss");
    await page.getByText("Dismissed.").waitFor();
    assert.match(await firstRow(page), /Waiting/);
  });

  test("an unknown one can only be settled, and its card then says whose word that is", async (t) => {
    const { owner, agent, id } = await approvedUnder("drop-after-data");
    await agent.reaches(id, "unknown");
    await owner.home.fails(["actions", "retry", id], /is unknown, so it cannot be retried/);
    const page = await visit(t, browser, owner);
    assert.deepEqual(await offered(page), ["It was sent", "It was not sent"]);
    await press(page, "It was sent");
    await page.getByText("You found that this mail was sent.").waitFor();
  });

  test("a retry repeats no step that has happened, and needs a new approval", async () => {
    const owner = await world.owner();
    const calendars = icsFolder({ Work: {} });
    await owner.ok(["account", "set", "work", "--ics", calendars]);
    await owner.sync();
    const agent = await owner.agent();
    const times = { start: "2031-03-04T12:00:00Z", end: "2031-03-04T13:00:00Z" };
    const { action_id: id } = await agent.call("calendar_create", {
      title: "Lunch",
      ...times,
      attendees: ["ada@example.org"],
    });
    await owner.fault("reject-data");
    await owner.approve(id);
    await agent.reaches(id, "failed");
    const stored = readFolder(`${calendars}/Work`);
    await owner.fault("none");
    assert.equal((await owner.home.ok(["actions", "retry", id])).trim(), id);
    const card = await owner.card(id);
    assert.deepEqual(
      [card.state, card.steps.slice(0, 2).map((step) => step.state)],
      ["held", ["done", "waiting"]],
    );
    await owner.home.ok(["actions", "reject", id]);
    assert.match(
      (await agent.reaches(id, "failed")).problem,
      /after some of its steps had happened/,
    );
    await owner.home.ok(["actions", "retry", id]);
    await owner.release(agent, id);
    assert.deepEqual([readFolder(`${calendars}/Work`), owner.sent().length], [stored, 1]);
    await owner.home.fails(["actions", "retry", id], /is done, so it cannot be retried/);
  });

  test("what a revoked token proposed is not retried", async () => {
    const { owner, agent, id } = await approvedUnder("reject-data");
    await agent.reaches(id, "failed");
    await owner.ok(["token", "revoke", agent.name]);
    await owner.home.fails(["actions", "retry", id], /token was revoked/);
  });

  test("a request that the service refuses is not shown as done", async (t) => {
    const owner = await world.owner();
    const service = await Service.start();
    t.after(() => service.stop());
    service.answer = (_, response) => response.writeHead(422).end("<b>title</b> is missing");
    await owner.ok(["service", "add", "tracker", "--url", service.url]);
    const agent = await owner.agent(
      '[[http]]\nservice = "tracker"\nmethods = ["POST"]\npaths = ["/**"]',
    );
    const { action_id } = await agent.call("http_request", {
      service: "tracker",
      method: "POST",
      path: "/issues",
      body: "{}",
    });
    await owner.approve(action_id);
    assert.equal((await agent.reaches(action_id, "done")).response.status, 422);
    const page = await visit(t, browser, owner);
    assert.match(await firstRow(page), /error 422[^]*Answered with an error/);
    assert.match(await page.locator(".card").innerText(), /<b>title<\/b> is missing/);
    assert.doesNotMatch(await page.locator("main").innerText(), /Done|carried out/);
    await checkPage(page, "trouble-http");
  });

  test("History is searched and filtered, and says who did what", async (t) => {
    const owner = await world.owner({ INBOX: [mail({ Subject: "Receipt" })] });
    const agent = await owner.agent();
    const moved = await agent.call("mail_organize", {
      ids: [(await agent.find({})).id],
      move_to: "Archive",
    });
    await owner.home.ok(["actions", "undo", moved.action_id]);
    await owner.release(
      agent,
      await agent.propose({ to: ["ada@example.org"], subject: "Grüße", text: "From Tromsø." }),
    );
    await owner.home.ok([
      "actions",
      "reject",
      await agent.propose({ to: ["kim@example.org"], subject: "Lease" }),
    ]);
    const page = await visit(t, browser, owner);
    await page.getByRole("link", { name: "History" }).click();
    const search = async (words, outcome = "") => {
      await page.getByLabel("Search History").fill(words);
      await page.getByLabel("Outcome").selectOption(outcome);
      await Promise.all([page.waitForEvent("load"), press(page, "Search")]);
      return (await page.locator(".item").allInnerTexts()).join("|");
    };
    assert.match(await search("GRÜSSE tromsø"), /^[^|]*ada@example.org[^|]*$/);
    assert.match(await search("", "rejected"), /^[^|]*Lease[^|]*$/);
    assert.equal(await search("100% ' nothing"), "");
    assert.match(await search("receipt"), /^Undo: Move[^|]*you[^|]*\|Move 1 message[^|]*agent1/);
    assert.match(
      await page.locator(".card").innerText(),
      /^Undo by you[^]*ada@example.org, 'Receipt'/,
    );
    assert.doesNotMatch(await page.locator(".card").innerText(), /\bm[0-9a-f]{12}/);
    await checkPage(page, "history-search");
  });

  test("a permission card shows what is new, and until when", async (t) => {
    const owner = await world.owner();
    const agent = await owner.agent("may_ask = true\n[mail.read]");
    await agent.call("permission_request", {
      grant: { mail: { read: {}, organize: { folders: ["Archive"] } } },
    });
    const page = await visit(t, browser, owner);
    assert.deepEqual(
      (await page.locator(".request li").allInnerTexts()).filter((line) => !/Archive/.test(line)),
      [],
    );
    await checkPage(page, "permission");
    await page
      .getByRole("button", { name: /^Allow for 1 hour, until \w+ \d+ \w+ \d+, \d\d:\d\d$/ })
      .waitFor();
  });
});
