// Working through the queue in Chromium: keys, edits, undo, many at once, and live changes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { after, before, describe, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch, press, visit } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { World } from "../support/world.mjs";

const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true };
const THREAD = [
  mail({ id: "first", Subject: "Lunch?", text: "Shall we have lunch next week?" }),
  mail({
    id: "second",
    Subject: "Re: Lunch?",
    References: "<first@example.org>",
    text: "Is Friday good? I could book the place by the river.\n\nשישי מתאים לך? 金曜日はどうですか。",
  }),
];
const file = (filename, text) => ({ filename, content_type: "text/plain", base64: btoa(text) });

describe("the queue", () => {
  let world, browser;
  before(
    async () =>
      ([world, browser] = await Promise.all([World.start('[outbox]\nundo = "1s"'), launch()])),
  );
  after(() => Promise.all([browser.close(), world.stop()]));

  const open = (t, owner, options) => visit(t, browser, owner, options);
  const reply = async (agent, args) =>
    agent.propose({
      reply_to_id: (await agent.find("river")).id,
      text: "Friday is good. See you at noon.",
      ...args,
    });

  test("a reply stands beside its thread, and two keys send it", async (t) => {
    const owner = await world.owner({ INBOX: THREAD });
    const agent = await owner.agent("replies");
    const id = await reply(agent, { reason: "Ada asked about Friday." });
    const page = await open(t, owner);
    await page.locator(".earlier summary").click();
    assert.match(await page.locator(".original").innerText(), /Is Friday good[^]*lunch next week/);
    await checkPage(page, "reply");
    await page.keyboard.press("Escape");
    for (const key of ["Enter", "a", "a"]) await page.keyboard.press(key);
    assert.equal((await owner.card(id)).state, "held", "no lone key sends");
    await page.keyboard.press("Enter");
    await agent.reaches(id, "done");
    await page.getByRole("link", { name: "History" }).click();
    await page.getByText("The mail server accepted this mail.").waitFor();
    assert.equal(owner.sent().length, 1);
    await checkPage(page, "sent");
  });

  test("on a phone one tap sends", async (t) => {
    const owner = await world.owner({ INBOX: THREAD });
    const agent = await owner.agent("replies");
    const id = await reply(agent);
    const page = await open(t, owner, PHONE);
    await page.locator("a.item").tap();
    await page.getByRole("button", { name: "Send to 1 person" }).tap();
    await agent.reaches(id, "done");
  });

  for (const [where, options] of [
    ["at a desk", {}],
    ["on a phone", PHONE],
  ]) {
    test(`an edit is a new version, and the agent learns of it, ${where}`, async (t) => {
      const owner = await world.owner({ INBOX: THREAD });
      const agent = await owner.agent(
        '[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["thread"]\nattachments = true',
      );
      const id = await reply(agent, {
        attachments: [file("keep.txt", "kept"), file("drop.txt", "dropped")],
      });
      const first = (await owner.card(id)).digest;
      const page = await open(t, owner, options);
      await page.locator("a.item").click();
      await page.getByRole("link", { name: "Edit" }).click();
      const text = page.getByLabel("Text", { exact: true });
      await text.fill((await text.inputValue()).replace("at noon", "at one, Grüße"));
      await page.getByLabel("Subject").fill("Lunch on Friday");
      await page.getByLabel("Bcc").fill("secret friend@");
      await page.getByLabel(/Remove drop\.txt/).check();
      await press(page, "Save and review");
      await page.locator('#bcc[aria-invalid="true"]').waitFor();
      assert.match(await text.inputValue(), /at one, Grüße/);
      await checkPage(page, "edit");
      await page.getByLabel("Bcc").fill('"Lund, Kim" <kim@example.net>; ');
      const buffer = Buffer.alloc(200_000, "map");
      await page
        .getByLabel("Attach")
        .setInputFiles({ name: "map.bin", mimeType: "application/octet-stream", buffer });
      await press(page, "Save and review");

      const changes = page.locator(".changes");
      assert.match(
        await changes.innerText(),
        /Added kim@example\.net \(Bcc\)[^]*Attached map\.bin[^]*Removed the file drop\.txt/,
      );
      assert.equal((await changes.locator("del").last().innerText()).trim(), "noon.");
      await checkPage(page, "edited");
      const stale = await logIn(owner.home, owner);
      for (const deed of ["approve", "edit", "to-drafts"]) {
        const answer = await stale.post(`/actions/${id}/${deed}`, {
          digest: first,
          to: "ada@example.org",
          text: "Old tab.",
        });
        assert.equal(answer.status, 409, deed);
      }
      await press(page, "Send to 2 people");
      const status = await agent.reaches(id, "done");
      assert.deepEqual(
        [status.subject, status.added_recipients, status.added_files, status.recipients],
        ["Lunch on Friday", 1, 1, ["ada@example.org"]],
      );
      assert.match(status.text, /at one, Grüße/);
      assert.doesNotMatch(agent.transcript, /kim@|map\.bin/);

      const [sent, ...more] = owner.sent();
      assert.deepEqual([sent.rcpt_to, more], [["ada@example.org", "kim@example.net"], []]);
      const read = await readBack(sent);
      assert.match(read.text, /^Friday is good\. See you at one, Grüße\.\n/);
      assert.deepEqual(read.references, ["<first@example.org>", "<second@example.org>"]);
      assert.deepEqual(
        read.attachments.map((one) => one.filename),
        ["keep.txt", "map.bin"],
      );
    });
  }

  test("HTML mail shows in a frame that runs nothing and connects nowhere", async (t) => {
    let connections = 0;
    const outside = createServer((socket) => (connections++, socket.destroy()));
    await once(outside.listen(0, "127.0.0.1"), "listening");
    t.after(() => outside.close());
    const url = `http://127.0.0.1:${outside.address().port}/`;
    const html = `<LINK rel=preconnect HREF = "${url}"><link rel=stylesheet href="${url}">
      <meta http-equiv=refresh content="0;${url}"><style>@import "${url}"; h1 { color: teal }</style>
      <h1>By the river</h1><img src="${url}" alt="A map"><iframe src="${url}"></iframe>
      <a href="${url}">Directions</a><script>document.querySelector("h1").append(" ran")</script>
      <form action="${url}"><button>Confirm</button></form>`;
    const owner = await world.owner({ INBOX: [mail({ html })] });
    await reply(await owner.agent());
    const page = await open(t, owner);
    await page.getByText("As its sender formatted it").click();
    const frame = page.frameLocator("iframe");
    assert.equal(await frame.locator("h1").innerText(), "By the river");
    assert.equal(await frame.getByText("Directions").getAttribute("title"), url);
    await frame.getByText("Directions").click();
    await frame.getByText("Confirm").click();
    page.faults.length = 0; // The frame's policy reports what it stops.
    await checkPage(page, "html");
    assert.equal(connections, 0);
  });

  test("saving without a change makes no version", async (t) => {
    const owner = await world.owner({ INBOX: THREAD });
    const id = await reply(await owner.agent(), { cc: ['"O\\"Neil, Omar" <omar@example.net>'] });
    const page = await open(t, owner);
    await page.keyboard.press("e");
    await press(page, "Save and review");
    await page.locator(".card").waitFor();
    assert.equal((await owner.card(id)).version, 1);
  });

  test("an approval can be undone, also after a restart", async (t) => {
    const owner = await world.ownerAlone(t, { INBOX: THREAD }, '[outbox]\nundo = "60s"');
    const agent = await owner.agent();
    const id = await reply(agent);
    const page = await open(t, owner);
    await press(page, "Send to 1 person");
    await page.getByRole("link", { name: "History" }).click();
    await page.getByText(/It leaves in \d+ seconds/).waitFor();
    await checkPage(page, "undo");
    await page.keyboard.press("u");
    await press(page, "Send to 1 person");
    await page.locator(".undo-bar button").waitFor();
    await page.goto("about:blank");
    page.faults.length = 0;

    await owner.home.stop("SIGKILL");
    await owner.home.sql(
      "UPDATE actions SET updated = updated - 600, not_before = not_before - 600",
    );
    await owner.home.serve();
    assert.equal(
      (await (await logIn(owner.home, owner)).post(`/actions/${id}/take-back`)).status,
      303,
    );
    assert.equal((await owner.card(id)).state, "held");
    await owner.assertSentOnly(0);
  });

  test("it is too late to undo what has left", async () => {
    const owner = await world.owner({ INBOX: THREAD });
    const agent = await owner.agent();
    const id = await reply(agent);
    await owner.release(agent, id);
    assert.equal(
      (await (await logIn(owner.home, owner)).post(`/actions/${id}/take-back`)).status,
      409,
    );
  });

  test("arrivals move nothing, a run stays together, and many are rejected at once", async (t) => {
    const owner = await world.owner();
    const [one, other] = [await owner.agent(), await owner.agent()];
    const propose = (agent, subject) => agent.propose({ to: ["ada@example.org"], subject });
    const ids = [await propose(one, "A1"), await propose(other, "B1"), await propose(one, "A2")];
    const page = await open(t, owner);
    assert.deepEqual(await page.locator(".item .title").allInnerTexts(), ["A1", "A2", "B1"]);
    const places = () =>
      Promise.all(
        [".item >> nth=2", "form.approve"].map((what) => page.locator(what).boundingBox()),
      );
    const before = await places();
    await propose(one, "A3");
    await one.call("action_withdraw", { action_id: ids[2] });
    await page.getByText("A3").waitFor();
    await page.locator("li.gone", { hasText: "A2" }).waitFor();
    assert.deepEqual(await places(), before);

    await page.reload();
    await page.getByLabel("Select all").first().check();
    await page.getByLabel("Note on those selected").fill("Stop.");
    assert.equal(
      await page
        .locator(".list")
        .getByRole("button", { name: /approve|send/i })
        .count(),
      0,
    );
    await checkPage(page, "selected");
    await press(page, "Reject 2");
    assert.equal((await one.reaches(ids[0], "rejected")).note, "Stop.");

    assert.deepEqual(await page.locator(".item .title").allInnerTexts(), ["B1"]);
  });

  test("a mail moves to Drafts, and no longer waits", async (t) => {
    const owner = await world.owner({ INBOX: THREAD });
    const agent = await owner.agent();
    const id = await reply(agent, { bcc: ["kim@example.net"] });
    const page = await open(t, owner);
    await press(page, "Move to Drafts");
    const { note, problem } = await agent.reaches(id, "withdrawn");
    assert.deepEqual([note, /moved it to Drafts/.test(problem)], [undefined, true]);
    assert.match(owner.folder("Drafts")[0].raw, /^Bcc: kim@example\.net[^]*Friday is good/m);
    await page.locator('[data-empty="queue"]').waitFor();
    await checkPage(page, "empty");
    await page.getByRole("link", { name: "History" }).click();
    await page.getByText("You moved this to your Drafts folder.").waitFor();
    await checkPage(page, "history");
    await owner.assertSentOnly(0);
  });
});
