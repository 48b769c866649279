// The owner's side of messages, questions, redoing and memories, in a real browser.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { WIDTHS, checkPage } from "../support/audit_page.mjs";
import { automate, reaches, runsReach, stateOf } from "../support/automation.mjs";
import { launch } from "../support/browser.mjs";
import { assertGuarded, localOwner } from "../support/local_owner.mjs";
import { mail } from "../support/mail.mjs";
import { ModelServer } from "../support/model.mjs";
import { hurry, receiver } from "../support/notices.mjs";
import { LAB_IS_ALLOWED, MARKUP, sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser, model;
before(async () => {
  [world, browser, model] = await Promise.all([
    World.start(LAB_IS_ALLOWED),
    launch(),
    ModelServer.start(),
  ]);
});
after(() => Promise.all([browser.close(), world.stop(), model.stop()]));

const ASKS_THEN_REPLIES = `if env("POSTERN_ANSWER"):
    call("mail_send", reply_to_id=mail, text=env("POSTERN_ANSWER") + " it is. " + env("POSTERN_NOTE", ""))
else:
    call("owner_ask", text="Ada asks which day suits you for lunch. See https://example.net/menu", choices=["Thursday", "Friday"])`;

for (const width of Object.keys(WIDTHS)) {
  const check = (page, name) => width === "desktop" && checkPage(page, name);

  test(`a question is answered, and its reply redone in the card's place, ${width}`, async (t) => {
    const owner = await world.owner();
    await automate(owner, ASKS_THEN_REPLIES);
    await owner.deliver("INBOX", [mail({ Subject: "Lunch", text: "Which day suits you?" })]);
    const [question] = (await runsReach(owner, 1))[0].action_ids;
    const later = await (await owner.agent()).propose({ to: ["bo@example.org"], subject: "Later" });
    assert.equal((await owner.tryToApprove(question)).code, 1);
    const user = await sitDown(t, browser, owner, width);
    const rows = () =>
      user.page.locator("li[data-id]").evaluateAll((all) => all.map((row) => row.dataset.id));
    const open = async (id) => {
      await user.follow(
        (
          await user.page
            .getByRole("link", { name: /^Queue/ })
            .first()
            .innerText()
        ).replace(/\s+/, " "),
      );
      await user.leaveBy(user.page.locator(`li[data-id="${id}"] a`));
    };
    await open(question);
    await user.sees(
      /It can write to ada@example\.org/,
      /Which day suits you\?/,
      /a stranger may have chosen/,
    );
    assert.equal(await user.page.locator('a[href*="example.net"]').count(), 0);
    await check(user.page, "question");
    await user.press("Friday");

    const [reply] = (await runsReach(owner, 2))[1].action_ids;
    await open(reply);
    assert.deepEqual(await rows(), [reply, later]);
    await user.press("Redo with this note");
    await user.sees(/Write a note/, /Friday it is/);
    await check(user.page, "redo");
    await user.fill({
      "Note for the agent": "Bring the 4 cover drafts and the signed harbour lease along.",
    });
    await user.press("Redo with this note");
    const [redone] = (await runsReach(owner, 3))[2].action_ids;
    await open(redone);
    assert.deepEqual([await rows(), await stateOf(owner, reply)], [[redone, later], "rejected"]);
    await user.sees(/Friday it is\. Bring/, /copied word for word from your note/);
  });

  test(`memories are proposed quietly, edited and removed, ${width}`, async (t) => {
    const owner = await world.owner();
    const agent = await owner.agent();
    const { action_id } = await agent.call("memory_propose", {
      text: "I sign as Sam.",
      for: "everyone",
    });
    const user = await sitDown(t, browser, owner, width);
    await user.sees(/Nothing is waiting/);
    await user.follow("1 memory proposed");
    await check(user.page, "memories-proposed");
    await user.follow("Decide");
    await check(user.page, "memory-card");
    await user.follow("Edit");
    await user.fill({ For: "example.org" });
    await user.leaveBy(user.page.getByRole("button", { name: /^Save/ }));
    await user.sees(/anyone at example\.org/);
    await user.press("Remember");
    await reaches(owner, action_id, "done");

    await user.fill({
      "What agents should know": MARKUP.split("\u202E")[0],
      "Who may be told it": "*@gmail.com",
    });
    await user.press("Remember");
    await user.isToldAt("Who may be told it", /Anyone can get an address/);
    await user.fill({ "Who may be told it": "Ada@Example.org" });
    await user.press("Remember");
    await user.seesMarkupAsText();
    await check(user.page, "memories");
    await user.follow("Edit");
    await user.fill({ "What agents should know": "Ada likes tea." });
    await user.press("Save");
    const listed = async () =>
      (await world.home.json("memory", "list", "--user", owner.name)).map(
        (one) => `${one.for}: ${one.text}`,
      );
    assert.deepEqual(await listed(), [
      "ada@example.org: Ada likes tea.",
      "*@example.org: I sign as Sam.",
    ]);
    await user.follow("Remove");
    await user.press("Remove");
    assert.equal((await listed()).length, 1);
  });
}

test("a message needs no decision, and only an urgent one sends a notice", async (t) => {
  const owner = await world.owner();
  const inbox = await receiver(t);
  await owner.ok(["notice", "add", "hook", "--webhook", inbox.url]);
  await hurry(owner);
  const agent = await owner.agent();
  await agent.call("memory_propose", { text: "Quiet.", for: "everyone" });
  assert.equal((await agent.call("owner_tell", { text: MARKUP })).state, "done");
  await agent.call("owner_tell", { text: "Production is down.", urgent: true });
  const notice = JSON.parse((await inbox.nth(1)).body);
  assert.equal(notice.data.text, "1 urgent message waits for you.");
  const user = await sitDown(t, browser, owner, "desktop");
  await user.sees(/Urgent/, /Production is down/);
  await checkPage(user.page, "message");
  await user.press("Got it");
  await user.seesMarkupAsText(".card");
  await user.press("Got it");
  await user.sees(/Nothing is waiting/);
  await (await owner.agent("[mail.read]")).refused("denied", "owner_tell", { text: "Hello." });
});

test("a ready automation needs only a model", async (t) => {
  const owner = await world.owner();
  await model.addTo(owner, "claude", "anthropic");
  const user = await sitDown(t, browser, owner, "desktop");
  await user.follow("Agents", "Automations");
  for (let left = 4; left > 0; --left) {
    await user.follow("Set up");
    await user.fill({ Model: "small" });
    if (left === 1) await checkPage(user.page, "automation-ready");
    await user.press("Start it");
  }
  await checkPage(user.page, "automations-ready");
  const listed = await world.home.json("automation", "list", "--user", owner.name);
  assert.deepEqual(
    listed.map(({ starts_on }) => starts_on),
    [
      "New mail in INBOX",
      "New mail in INBOX, bulk mail too",
      "Your mail with no answer after 3 days",
      "Mon-Fri 07:30",
    ],
  );
  model.script("QUESTION", "Yes.");
  await owner.ok(["automation", "pause", "triage"]);
  await owner.deliver("INBOX", [mail()]);
  assert.equal(
    (await runsReach(owner, 1, /done/)).flatMap(({ action_ids }) => action_ids).length,
    1,
  );
});

test("the new forms take only their own session", async () => {
  const [owner, stranger] = [await localOwner(world.home), await localOwner(world.home)];
  const id = (await owner.ok(["memory", "add", "Mine.", "--for", "everyone"])).trim();
  const { action_id } = await owner.agent.call("owner_ask", { text: "Well?" });
  const forms = [
    `/agents/memory/edit?id=${id}`,
    `/agents/memory/remove?id=${id}`,
    `/actions/${action_id}/answer`,
  ];
  const { theirs } = await assertGuarded(world.home, owner, stranger, {
    pages: ["/agents/memory"],
    forms: [...forms, "/agents/memory/study"],
  });
  for (const path of forms)
    assert.notEqual(
      (await theirs.post(path, { text: "Theirs.", for: "everyone" })).status,
      303,
      path,
    );
  assert.deepEqual(
    (await world.home.json("memory", "list"))
      .filter(({ text }) => /Mine|Theirs/.test(text))
      .map(({ text }) => text),
    ["Mine."],
  );
  await world.home.ok(["actions", "answer", action_id, "--text", "Yes."]);
  const { state, answer } = await owner.agent.call("action_status", { action_id });
  assert.deepEqual([state, answer], ["done", "Yes."]);
  await stranger.agent.refused("not_found", "action_status", { action_id });
  await world.home.fails(
    ["actions", "answer", await owner.hold(), "--text", "Yes."],
    /no question/,
  );
});
