// Labels, new folders, snoozing, whose turn it is, and the owner's summary of it all.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch, press, screenshot, visit } from "../support/browser.mjs";
import { mail } from "../support/mail.mjs";
import { output, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const NEWSLETTER = { From: "news@shop.example", "List-Id": "<news.shop.example>" };
const CODE = {
  From: "id@bank.example",
  Subject: "Sign in",
  text: "Your verification code is 482913.",
};
const organizer = (keys) => `[mail.read]\n[mail.organize]\n${keys}`;
const subjects = async (agent, search) =>
  (await agent.search(search)).map((one) => one.subject).sort();
const inSeconds = (count) => new Date(Date.now() + count * 1000).toISOString();

describe("a tended inbox", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  async function undo(owner, action) {
    const [id] = (await owner.home.ok(["actions", "undo", action])).split(" ");
    await until("it is undone", async () => (await owner.card(id)).state === "done");
  }

  test("labels are keywords on the server, and are found, changed elsewhere and undone", async () => {
    const owner = await world.owner({
      INBOX: [mail({ Subject: "one" }), mail({ Subject: "two" })],
    });
    const imap = (...commands) => world.lab.run("imap", owner.address, "SELECT INBOX", ...commands);
    const agent = await owner.agent();
    const ids = [(await agent.find("one")).id];
    await agent.call("mail_organize", { ids, add_labels: ["To-do", "Work"] });
    assert.match(await imap("FETCH 1 FLAGS"), /To-do Work/);
    assert.deepEqual((await agent.find("label:to-do")).labels, ["To-do", "Work"]);
    assert.deepEqual(await subjects(agent, "-label:Work"), ["two"]);

    const wish = {
      ids,
      add_labels: ["work", "Done"],
      remove_labels: ["TO-DO"],
      move_to: "Archive",
    };
    const done = await agent.call("mail_organize", wish);
    const moved = await agent.find("one");
    assert.deepEqual([moved.labels, moved.folders], [["Done", "Work"], ["Archive"]]);
    await undo(owner, done.action_id);
    const back = await agent.find("one");
    assert.deepEqual([back.labels, back.folders], [["To-do", "Work"], ["INBOX"]]);

    await imap("STORE 1:* FLAGS (Later $Forwarded NonJunk)");
    await owner.sync();
    assert.deepEqual((await agent.find("two")).labels, ["Later"]);
  });

  test("a label needs its grant, and is never one that a server acts on", async () => {
    const owner = await world.owner({ INBOX: [mail()] });
    const agent = await owner.agent();
    const ids = [(await agent.find({})).id];
    const before = world.lab.snapshot(owner.address);
    for (const label of ["\\Deleted", "$Junk", "Junk", "Sent", "Trash/Old", "[Gmail]/Spam"]) {
      await agent.refused("denied", "mail_organize", { ids, add_labels: [label] }, /mail server/);
      await agent.refused("denied", "mail_organize", { ids, remove_labels: [label] });
    }
    for (const label of ["To do", "x) (\\Deleted", "a\r\nb", "Grün", "", "NonJunk"])
      await agent.refused("invalid", "mail_organize", { ids, add_labels: [label] }, /cannot be/);
    const none = await owner.agent(organizer('folders = ["Archive"]'));
    await none.refused(
      "denied",
      "mail_organize",
      { ids, add_labels: ["Work"] },
      /not change labels/,
    );
    const some = await owner.agent(organizer('labels = ["Agent/*"]'));
    await some.refused("denied", "mail_organize", { ids, remove_labels: ["Work"] }, /only 'Agent/);
    assert.deepEqual(world.lab.snapshot(owner.address), before);
    assert.equal(
      (await some.call("mail_organize", { ids, add_labels: ["Agent/Seen"] })).state,
      "done",
    );
  });

  test("an account without labels points to folders", async () => {
    const owner = await world.owner();
    const maildir = `${world.lab.scratch}/plain`;
    await world.lab.deliver("plain@example.com", "INBOX", [mail()]);
    await output("cp", ["-r", `${world.lab.path}/mail/plain@example.com/Maildir`, maildir]);
    await owner.ok([
      "account",
      "add",
      "local",
      "--address",
      "plain@example.com",
      "--maildir",
      maildir,
    ]);
    await owner.sync();
    const agent = await owner.agent();
    const ids = [(await agent.find({})).id];
    await agent.refused(
      "invalid",
      "mail_organize",
      { ids, add_labels: ["Work"] },
      /no labels.*move_to/,
    );
  });

  test("a granted folder is made, but never one that would get a role", async () => {
    await world.lab.run("without", "bare@example.com", "FOLDERS");
    const owner = await world.owner({ INBOX: [mail(), mail()] }, { address: "bare@example.com" });
    const agent = await owner.agent(organizer('folders = ["Archive", "Filed/*", "Sent Items"]'));
    const [first, second] = (await agent.search({})).map(({ id }) => [id]);
    for (const move_to of ["Filed", "Elsewhere", "Filedx/a", "Sent Items"])
      await agent.refused("denied", "mail_organize", { ids: first, move_to });
    await agent.refused("invalid", "mail_organize", { ids: first, move_to: "Filed/../Trash" });
    await agent.call("mail_organize", { ids: first, move_to: "Filed/Receipts" });
    await agent.call("mail_organize", { ids: second, move_to: "archive" });
    assert.deepEqual(
      [owner.folder("Filed.Receipts").length, owner.folder("Archive").length],
      [1, 1],
    );
    const { folders } = await agent.call("mail_folders");
    assert.deepEqual(
      folders.map(({ role }) => role),
      ["INBOX", "Archive", null],
    );
  });

  test("of ten mails nine move, and the one with a code is held", async () => {
    const owner = await world.owner({
      INBOX: [...Array.from({ length: 9 }, () => mail()), mail(CODE)],
    });
    const agent = await owner.agent();
    const wish = { ids: (await agent.search({})).map(({ id }) => id), move_to: "Archive" };
    const held = await agent.call("mail_organize", wish);
    assert.deepEqual([held.state, held.ids], ["held", [(await agent.find("from:bank")).id]]);
    assert.match(held.why_held, /sign-in code/);
    assert.deepEqual(
      held.others.map(({ state, ids }) => [state, ids.length]),
      [["done", 9]],
    );
    assert.equal(owner.folder("Archive").length, 9);
    assert.equal((await agent.call("mail_organize", wish)).action_id, held.action_id);
    await owner.release(agent, held.action_id);
    assert.equal(owner.folder("Archive").length, 10);
  });

  test("snoozed mail returns unread, after a restart and its token's end", async (t) => {
    const names = ["sleeper", "undone", "moved", "longer"];
    const owner = await world.ownerAlone(t, {
      INBOX: [...names.map((Subject) => mail({ Subject })), mail(CODE)],
    });
    const [agent, reader] = [await owner.agent(), await owner.agent()];
    const ids = async (query) => [(await agent.find(query)).id];
    const snooze = async (query, seconds) =>
      agent.call("mail_organize", {
        ids: await ids(query),
        unread: false,
        snooze_until: inSeconds(seconds),
      });
    const past = { ids: await ids("sleeper"), snooze_until: "2020-01-01" };
    await agent.refused("invalid", "mail_organize", past, /coming year/);
    const marker = await owner.agent(organizer("labels = []"));
    await marker.refused("denied", "mail_organize", { ...past, snooze_until: inSeconds(60) });
    assert.equal((await snooze("from:bank", 60)).state, "held");

    // The hour passes below.
    await undo(owner, (await snooze("undone", 3600)).action_id);
    for (const name of ["moved", "longer", "sleeper"]) await snooze(name, 3600);
    await snooze("longer", 7200);
    for (const name of ["moved", "undone"]) {
      for (const move_to of ["INBOX", "Archive"])
        await agent.call("mail_organize", { ids: await ids(name), move_to });
    }
    assert.deepEqual(await subjects(reader, "in:inbox"), ["Sign in"]);
    await owner.ok(["token", "revoke", agent.name]);
    await owner.home.stop();
    await owner.home.sql(
      "UPDATE actions SET not_before = not_before - 3600;" +
        "UPDATE action_versions SET payload = json_set(payload, '$.changes[0].wakes', " +
        "(payload ->> '$.changes[0].wakes') - 3600) WHERE payload ->> '$.changes[0].wakes'",
    );
    await owner.home.serve();
    await until("one is back", async () => (await reader.search("in:inbox")).length > 1);
    assert.deepEqual(await subjects(reader, "in:inbox is:unread"), ["Sign in", "sleeper"]);
    assert.deepEqual(await subjects(reader, "in:archive"), ["longer", "moved", "undone"]);
  });

  test("whose turn it is follows from the headers of the mail in the grant", async () => {
    const mine = { From: "me@example.com", To: "ada@example.org" };
    const re = (id, more) =>
      mail({ Subject: `Re: ${id}`, References: `<${id}@example.org>`, ...more });
    const start = (id, more) => mail({ id, Subject: id, ...more });
    const Sent = ["waiting", "replied", "away"].map((id) => start(id, mine));
    const INBOX = [
      ...["asked", "settled", "twice"].map((id) => start(id)),
      start("copied", { To: "bo@example.org", Cc: "me@example.com" }),
      start("offer", NEWSLETTER),
      start("receipt", { From: "no-reply@shop.example" }),
      start("forged", mine),
      re("twice"),
      re("replied"),
      re("away", { "Auto-Submitted": "auto-replied" }),
    ];
    Sent.push(re("settled", mine), start("note", { ...mine, To: "me@example.com" }));
    const owner = await world.owner({ INBOX, Sent, Drafts: [re("asked", mine)] });
    const agent = await owner.agent();
    assert.deepEqual(await subjects(agent, "is:needs-reply"), [
      "Re: replied",
      "Re: twice",
      "asked",
    ]);
    assert.deepEqual(await subjects(agent, "is:awaiting-reply"), [
      "Re: settled",
      "away",
      "waiting",
    ]);
    assert.equal((await agent.find("is:bulk")).bulk, true);

    const narrow = await owner.agent('[mail.read]\nfolders = ["INBOX"]\nbodies = false');
    const found = await narrow.call("mail_search", { query: "is:needs-reply subject:settled" });
    assert.deepEqual([found.messages.length, /cannot read Sent/.test(found.notes)], [1, true]);

    const { id } = await agent.find("is:needs-reply asked");
    await owner.release(agent, await agent.propose({ reply_to_id: id }));
    assert.equal((await agent.call("mail_read", { id })).answered, true);
    assert.deepEqual(await narrow.search("is:needs-reply subject:asked"), []);
  });

  test("the day's tidying is summed up, names unread mail from people, and is undone", async (t) => {
    const INBOX = [mail({ Subject: "Lunch <b>today</b>?" }), mail(NEWSLETTER), mail(NEWSLETTER)];
    const owner = await world.owner({ INBOX });
    const before = world.lab.snapshot(owner.address);
    const agent = await owner.agent();
    const ids = (await agent.search({})).map(({ id }) => id);
    await agent.call("mail_organize", { ids: ids.slice(0, 2), flagged: true });
    await agent.call("mail_organize", { ids, move_to: "Archive" });
    const browser = await launch();
    const page = await visit(t, browser, owner);
    t.after(() => browser.close());
    await screenshot(page, "tidied-queue");
    await page
      .getByRole("link", { name: /agents tidied 3 mails, with 1 unread from people/ })
      .click();
    const named = page.getByRole("table", { name: "Unread mail from people" });
    assert.match(
      await named.innerText(),
      /ada@example.org, 'Lunch <b>today<\/b>\?': move from INBOX/,
    );
    assert.doesNotMatch(await named.innerText(), /shop/);
    await screenshot(page, "tidied");
    await named.getByRole("button", { name: "Undo" }).click();
    await until("they are back", () => owner.folder("INBOX").length === 3);
    await page.setViewportSize({ width: 390, height: 800 });
    await screenshot(page, "tidied-phone");
    await press(page, "Undo all");
    await until("all is as it was", () => `${world.lab.snapshot(owner.address)}` === `${before}`);
    assert.equal(await page.getByRole("button", { name: /Undo/ }).count(), 0);
    await page.getByRole("link", { name: "The day before" }).click();
    await page.getByText("No agent tidied anything").waitFor();
  });
});
