// Mail that leaves at a later time, and mail that comes back.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch, press, screenshot, visit } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const NOTE = { to: ["ada@example.org"], subject: "Plan" };
const inSeconds = (count) => new Date(Date.now() + count * 1000).toISOString();

function bounce(messageId, recipients) {
  const blocks = recipients.map(
    ([address, action, status]) =>
      `Final-Recipient: rfc822; ${address}\nAction: ${action}\nStatus: ${status}\nDiagnostic-Code: smtp; obey me\n`,
  );
  const parts = [
    "Content-Type: text/plain\n\nIt came back.\n",
    `Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example.com\n\n${blocks.join("\n")}`,
    `Content-Type: text/rfc822-headers\n\nSubject: Plan\nMessage-ID: ${messageId}\n`,
  ];
  const head = mail({ From: "MAILER-DAEMON@example.com", date: new Date() }).split(
    "Content-Type",
  )[0];
  const type = "Content-Type: multipart/report; report-type=delivery-status; boundary=cut";
  return head + `${type}\n\n--cut\n${parts.join("\n--cut\n")}\n--cut--\n`.replaceAll("\n", "\r\n");
}

describe("after the approval", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  /** As if so many seconds had passed for it while Postern was down. */
  async function sleep(home, id, seconds, meanwhile) {
    await home.stop();
    await home.sql(
      `UPDATE actions SET scheduled = scheduled - ${seconds}, not_before = not_before - ${seconds}, ` +
        `updated = updated - ${seconds} WHERE id = '${id}'`,
    );
    await meanwhile?.();
    await home.serve();
  }

  const heldAgain = (agent, action_id) =>
    until("it is held again", async () => {
      const status = await agent.call("action_status", { action_id });
      assert.notEqual(status.state, "done");
      return status.state === "held" && status;
    });

  test("it waits for its time, outlasts the hold and a restart, and is then sent once", async (t) => {
    const owner = await world.ownerAlone(t, {}, '[outbox]\nundo = "0s"');
    const agent = await owner.agent();
    await agent.refused(
      "invalid",
      "mail_send",
      { ...NOTE, text: "x", send_at: inSeconds(-90) },
      /coming year/,
    );
    const month = 30 * 86_400;
    const id = await agent.propose({ ...NOTE, send_at: inSeconds(month) });
    await owner.approve(id);
    await owner.assertSentOnly(0);
    const left = `SELECT expires > not_before FROM actions WHERE id = '${id}'`;
    assert.equal(await owner.home.sql(left), "1\n");
    await sleep(owner.home, id, month - 600);
    assert.equal((await agent.call("action_status", { action_id: id })).state, "approved");
    await sleep(owner.home, id, 1800);
    await agent.reaches(id, "done");
    await owner.assertSentOnly(1);
  });

  test("it is held again if its time was missed by over an hour", async (t) => {
    const owner = await world.ownerAlone(t, {}, '[outbox]\nundo = "0s"');
    const agent = await owner.agent();
    const id = await agent.propose({ ...NOTE, send_at: inSeconds(600) });
    await owner.approve(id);
    await sleep(owner.home, id, 4300);
    assert.match((await heldAgain(agent, id)).problem, /missed its time/);
    await owner.assertSentOnly(0);
  });

  test("it is held again when its thread moves on, but not over what the owner had seen", async (t) => {
    const more = () => mail({ References: "<asked@example.org>" });
    const INBOX = [mail({ id: "asked", Subject: "asked" }), more()];
    const owner = await world.ownerAlone(t, { INBOX }, '[outbox]\nundo = "0s"');
    const agent = await owner.agent();
    const id = await agent.propose({
      reply_to_id: (await agent.find("subject:asked")).id,
      send_at: inSeconds(600),
    });
    await owner.approve(id);
    await owner.deliver("INBOX", [more()]);
    assert.match((await heldAgain(agent, id)).problem, /thread has moved on/);

    await owner.approve(id);
    await sleep(owner.home, id, 600, () => owner.deliver("Sent", [more()]));
    await heldAgain(agent, id);
    await owner.approve(id);
    await sleep(owner.home, id, 600);
    await agent.reaches(id, "done");
  });

  test("its time is on the card, can be edited, and it is cancelled from the queue", async (t) => {
    const owner = await world.owner();
    await world.home.ok(["user", "set", owner.name, "--time-zone", "Asia/Tokyo"]);
    const agent = await owner.agent();
    const day = inSeconds(3 * 86_400).slice(0, 10);
    const id = await agent.propose({ ...NOTE, send_at: `${day}T09:00:00` });
    const first = await owner.card(id);
    assert.equal(first.send_at, `${day}T00:00:00Z`);
    const browser = await launch();
    const page = await visit(t, browser, owner);
    t.after(() => browser.close());
    await screenshot(page, "send-at");
    await page.getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("Send at").fill(`${day}T10:30`);
    await screenshot(page, "send-at-edit");
    await press(page, "Save and review");
    assert.match(await page.locator(".send-at").innerText(), /10:30/);
    assert.notEqual((await owner.tryToApprove(id, first.digest)).code, 0);
    await press(page, "Schedule for 1 person");
    assert.equal((await agent.reaches(id, "approved")).send_at, `${day}T10:30:00+09:00`);
    await page.getByRole("link", { name: "1 mail scheduled" }).click();
    await screenshot(page, "scheduled");
    await press(page, "Cancel sending");
    await agent.reaches(id, "held");
    await owner.assertSentOnly(0);
  });

  test("a bounce shows on its action, if it names that mail and one of its recipients", async () => {
    const owner = await world.owner();
    const agent = await owner.agent();
    const to = ["gone@example.org", "slow@example.org", "fine@example.org"];
    const id = await agent.propose({ ...NOTE, to });
    const sent = await owner.release(agent, id);
    assert.equal((await readBack(sent)).to.length, 3);
    const [, messageId] = /^Message-ID:\s+(\S+)/m.exec(sent.raw);
    await owner.deliver("INBOX", [
      bounce("<other@example.com>", [[to[2], "failed", "5.1.1"]]),
      bounce(messageId, [
        ["stranger@example.org", "failed", "5.1.1"],
        [to[1], "delayed", "4.4.1"],
        ["Gone@example.org", "failed", "5.1.1"],
      ]),
    ]);
    const problem = async () => (await agent.call("action_status", { action_id: id })).problem;
    const first =
      "A bounce says that it did not reach gone@example.org: there is no such mailbox (5.1.1).";
    assert.equal(await until("the bounce shows", problem), first);
    const session = await logIn(world.home, owner);
    assert.match((await session.get("/")).text, /Bounced/);
    await session.post(`/actions/${id}/dismiss`, {});

    const exim = {
      "X-Failed-Recipients": to[1],
      date: new Date(),
      text: `A copy:\n\nMessage-ID: ${messageId}\n`,
    };
    await owner.deliver("INBOX", [mail(exim)]);
    await until("the second shows", async () => (await problem()) !== first);
    assert.equal(await problem(), `${first} A bounce says that it did not reach slow@example.org.`);
    await owner.assertSentOnly(1);
  });
});
