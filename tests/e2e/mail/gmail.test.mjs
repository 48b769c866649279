// An account at the double of Gmail: its labels, its archive, its Sent and its limits.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { CloudWorld, GOOGLE_CLIENT } from "../support/cloud.mjs";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { output, until } from "../support/process.mjs";

const [INBOX, SENT, DRAFT] = ["\\Inbox", "\\Sent", "\\Draft"];
const ORGANIZER = '[mail.read]\n[mail.organize]\nfolders = ["INBOX", "Archive", "Trash", "Work"]';

describe("Gmail", () => {
  let world;
  before(async () => (world = await CloudWorld.start()));
  after(() => world.stop());

  const steer = (owner, changes) => world.cloud.steer(`gmail/${owner.address}`, changes);
  const labelsAt = async (owner) =>
    Object.fromEntries((await steer(owner)).mails.map((one) => [one.subject, one.labels]));
  const subjects = async (agent, search = {}) =>
    (await agent.search(search)).map((one) => one.subject).sort();

  /** `mails` maps subjects to labels. */
  async function signedIn(mails, settings = {}) {
    const owner = await world.person("gmail.com");
    const deliver = Object.entries(mails).map(([Subject, labels]) => ({
      raw: mail({ Subject, To: owner.address }),
      labels,
    }));
    await steer(owner, { ...settings, deliver });
    await world.signIn(owner, "--no-calendar");
    return owner;
  }

  async function undo(owner, action) {
    const [id] = (await world.home.ok(["actions", "undo", action])).split(" ");
    await until("it is undone", async () => (await owner.card(id)).state === "done");
  }

  test("All Mail, Important and Starred are no way round a grant", async () => {
    const marks = ["\\Important", "\\Starred"];
    const owner = await signedIn(
      {
        both: [INBOX, "Work", ...marks],
        archived: marks,
        secret: ["Private", ...marks],
        unlisted: ["Hidden"],
        draft: [DRAFT],
        sent: [SENT],
        spam: ["\\Spam"],
      },
      { hidden: ["Hidden"] },
    );
    const usual = await owner.agent("[mail.read]");
    assert.deepEqual(await subjects(usual), ["archived", "both", "secret", "sent"]);
    const { id } = await usual.find("secret");
    const views = ["Archive", "[Gmail]/All Mail", "[Gmail]/Important", "[Gmail]/Starred"];
    const narrow = await owner.agent(`[mail.read]\nfolders = ${JSON.stringify(views)}`);
    assert.deepEqual(await subjects(narrow), ["archived"]);
    await narrow.refused("not_found", "mail_read", { id });

    await steer(owner, { relabel: { archived: ["Private"], both: [] } });
    await owner.sync();
    assert.deepEqual(await subjects(narrow), ["both"]);
    await steer(owner, { relabel: { both: ["\\Trash"], secret: [] } });
    await owner.sync();
    assert.deepEqual(await subjects(narrow), ["secret"]);
    const downloads = (await steer(owner)).mails.map((one) => one.downloads);
    assert.deepEqual(downloads, [1, 1, 1, 0, 1, 1, 1]);
  });

  test("archiving keeps the other labels, and each move is undone exactly", async () => {
    const mails = { plain: [INBOX], labelled: ["Work", INBOX], note: [INBOX, SENT] };
    Object.assign(mails, { filed: ["Private"], old: [], sent: [SENT] });
    const owner = await signedIn(mails, { prefix: "[Google Mail]" });
    const agent = await owner.agent(ORGANIZER);
    const ids = (await agent.search({})).map((one) => one.id);
    const start = (await steer(owner)).mails;
    const every = (labels) => Object.fromEntries(Object.keys(mails).map((name) => [name, labels]));
    const expected = {
      Archive: { ...mails, plain: [], labelled: ["Work"], note: [SENT] },
      Trash: every(["\\Trash"]),
      Work: { ...every(["Work"]), note: ["Work", SENT], sent: ["Work", SENT] },
    };
    for (const [move_to, labels] of Object.entries(expected)) {
      const done = await agent.call("mail_organize", { ids, move_to, unread: false });
      assert.equal(done.state, "done", JSON.stringify(done));
      assert.deepEqual(await labelsAt(owner), labels, move_to);
      assert.deepEqual(await subjects(agent, { unread: true }), []);
      await undo(owner, done.action_id);
      assert.deepEqual((await steer(owner)).mails, start, move_to);
    }
    await agent.call("mail_organize", { ids: [(await agent.find("old")).id], move_to: "INBOX" });
    assert.deepEqual((await labelsAt(owner)).old, [INBOX]);
    assert.deepEqual(await subjects(agent, { folder: "Archive" }), []);
  });

  test("labels are Gmail's own, are made when missing, and are undone exactly", async () => {
    const mails = { plain: [INBOX], filed: ["Old label"], archived: [] };
    const owner = await signedIn(mails);
    const agent = await owner.agent();
    const ids = (await agent.search({})).map((one) => one.id);
    const wish = { ids, add_labels: ["To do"], remove_labels: ["old label"] };
    const done = await agent.call("mail_organize", wish);
    assert.deepEqual(await labelsAt(owner), {
      plain: ["To do", INBOX],
      filed: ["To do"],
      archived: ["To do"],
    });
    assert.deepEqual((await agent.find("label:to-do plain")).labels, ["To do"]);
    await undo(owner, done.action_id);
    assert.deepEqual(await labelsAt(owner), mails);
    for (const label of [SENT, "[Gmail]/Sent Mail", "Inbox", "Papierkorb"])
      await agent.refused("denied", "mail_organize", { ids, add_labels: [label] });
  });

  test("a label that changes what any token reads, or hides a code, is held", async () => {
    const owner = await signedIn({ plain: [INBOX], shared: [INBOX, "Team"] });
    await steer(owner, {
      deliver: [{ raw: mail({ text: "Your verification code is 482913." }), labels: ["Bank"] }],
    });
    await owner.sync();
    const agent = await owner.agent();
    const state = async (query, wish) =>
      (await agent.call("mail_organize", { ids: [(await agent.find(query)).id], ...wish })).state;
    const team = await owner.agent('[mail.read]\nfolders = ["Team"]');
    assert.equal(await state("plain", { add_labels: ["Team"] }), "held");
    assert.equal(await state("shared", { remove_labels: ["Team"] }), "held");
    assert.equal(await state("label:bank", { remove_labels: ["Bank"] }), "held");
    assert.equal(await state("plain", { add_labels: ["Other"] }), "done");
    assert.deepEqual(await subjects(team), ["shared"]);
  });

  test("snoozed mail keeps its labels, and returns", async () => {
    const mails = { plain: [INBOX], labelled: ["Work", INBOX] };
    const owner = await signedIn(mails);
    const agent = await owner.agent();
    const ids = (await agent.search({})).map((one) => one.id);
    await agent.call("mail_organize", {
      ids,
      unread: false,
      snooze_until: new Date(Date.now() + 6000).toISOString(),
    });
    await until(
      "both are back",
      async () => (await agent.search("in:inbox is:unread")).length === 2,
    );
    assert.deepEqual(await labelsAt(owner), mails);
  });

  test("a hundred labels cost a pass few commands, and no change is missed", async () => {
    const owner = await signedIn(
      Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`m${n}`, [`L${n}`]])),
    );
    const agent = await owner.agent();
    async function cost(changes) {
      await steer(owner, { ...changes, commands: 0 });
      await owner.sync();
      return (await steer(owner)).commands;
    }
    await owner.sync();
    assert.ok((await cost({})) <= 15);
    assert.ok((await cost({ deliver: [{ raw: mail() }] })) <= 45);
    assert.ok(
      (await cost({ reflag: { m7: ["\\Seen"] }, relabel: { m8: ["L9"], m10: ["\\Trash"] } })) <= 60,
    );
    assert.deepEqual(await subjects(agent, "is:read"), ["m7"]);
    assert.deepEqual(await subjects(agent, "label:L8 OR label:L9 OR label:L10"), ["m8", "m9"]);
    assert.deepEqual((await agent.find("m8")).labels, ["L9"]);
  });

  test("a throttled account keeps to its inbox, and a locked one is left alone", async () => {
    const owner = await signedIn({ old: ["Work"] });
    const agent = await owner.agent();
    const sync = async () => (await world.home.run(["sync", "--user", owner.name])).err;
    const deliver = Object.entries({ urgent: INBOX, filed: "Work" }).map(([Subject, label]) => ({
      raw: mail({ Subject }),
      labels: [label],
    }));
    await steer(owner, { throttled: true, deliver });
    assert.match(await sync(), /throttling/);
    assert.match(
      (await (await logIn(world.home, owner)).get("/")).text,
      /work is behind.*throttling/,
    );
    assert.deepEqual(await subjects(agent), ["old", "urgent"]);
    assert.match(`${(await agent.call("mail_search", {})).notes}`, /out of date/);
    await steer(owner, { throttled: false });
    await owner.sync();
    assert.deepEqual(await subjects(agent), ["filed", "old", "urgent"]);

    await steer(owner, { daily_limit: 0, logins: 0 });
    for (let round = 0; round < 3; ++round) assert.match(await sync(), /leaves it alone until/);
    assert.equal((await steer(owner)).logins, 0);
  });

  test("nothing is archived while All Mail is hidden", async () => {
    const owner = await signedIn({ plain: [INBOX] }, { hidden: ["\\All"] });
    const agent = await owner.agent(ORGANIZER);
    const wish = { ids: [(await agent.find({})).id], move_to: "Archive" };
    await agent.refused("not_found", "mail_organize", wish, /hides All Mail/);
    assert.deepEqual(await labelsAt(owner), { plain: [INBOX] });
  });

  test("a rewritten draft that is sent leaves one mail, which Gmail filed", async () => {
    const owner = await signedIn({ Plan: [INBOX] });
    const agent = await owner.agent();
    const reply = { reply_to_id: (await agent.find({})).id, text: "First." };
    const { draft_id } = await agent.call("mail_draft", reply);
    await agent.call("mail_draft", { draft_id, text: "Second." });
    const all = async () => (await steer(owner)).mails.map((one) => one.labels.join());
    assert.deepEqual(await all(), [INBOX, DRAFT]);
    const id = await agent.propose({ draft_id, text: "Final." });
    assert.match((await owner.release(agent, id)).raw, /Final\./);
    assert.deepEqual(await all(), [INBOX, SENT]);
    assert.deepEqual((await steer(owner)).mails[0].flags, ["\\Answered"]);
    assert.equal((await steer(owner)).most_connections, 2);
  });

  test("a first sync is spread over days, also across a restart", async (t) => {
    const limit = 1_000_000;
    const settings = world.cloud.settings.replace("gmail]\n", `$&daily_download = ${limit}\n`);
    const home = await Home.make(`[mirror]\nwhole_message_bytes = 2000\n${settings}`);
    await home.serve();
    t.after(() => home.stop());
    const owner = await world.person("gmail.com", home);
    const large = (length) =>
      Array.from({ length }, () => ({ raw: mail({ text: "a long line\n".repeat(2000) }) }));
    await steer(owner, { daily_limit: limit, deliver: large(40) });
    const add = ["account", "add", "work", "--address", owner.address, "--no-calendar"];
    const client = ["--client-id", GOOGLE_CLIENT.id];
    await world.cloud.signIn(owner, [...add, ...client], `${GOOGLE_CLIENT.secret}\n`);
    const sync = async () => (await home.run(["sync"])).err;
    const count = async () => (await home.json("account", "list"))[0].messages;
    const age = async (hours) => {
      await home.stop();
      const older = `UPDATE downloads SET hour = hour - ${hours}`;
      await output("sqlite3", [join(home.path, "mirrors/1.db"), older]);
      await home.serve();
    };

    assert.match(await sync(), /older mail is paused.*new mail still arrives/);
    assert.match((await (await logIn(home, owner)).get("/")).text, /work is still filling/);
    const first = await count();
    assert.ok(first > 15 && (await steer(owner)).downloaded < 0.67 * limit, `${first} mails`);
    await age(22);
    await steer(owner, { deliver: [{ raw: mail() }] });
    assert.match(await sync(), /older mail is paused/);
    assert.equal(await count(), first + 1);

    await steer(owner, { deliver: large(12) });
    assert.match(await sync(), /All work on the mailbox is paused/);
    assert.ok((await steer(owner)).downloaded < 0.9 * limit);
    await steer(owner, { downloaded: 0 });
    await age(25);
    await owner.sync();
    assert.equal(await count(), 53);
  });

  test("new mail arrives after a token's end, and a full account is explained", async () => {
    const owner = await signedIn({});
    const agent = await owner.agent();
    await world.cloud.steer(`oauth/${owner.address}`, { revoke: "access" });
    await steer(owner, { deliver: [{ raw: mail({ Subject: "later" }) }] });
    await until("it arrives", async () => (await subjects(agent)).length === 1);

    await steer(owner, { other_connections: 15, expiries: 1 });
    const { code, err } = await world.home.run(["sync", "--user", owner.name]);
    assert.equal(code, 1);
    assert.match(err, /Too many simultaneous connections.*Close one of the others/);
    await steer(owner, { other_connections: 0 });
    await owner.sync();
  });
});
