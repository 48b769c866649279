// A mirror that is rebuilt or refetched, a mail server that stalls, and an account that is removed.
import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { MAY_HANG, output, until } from "../support/process.mjs";
import { Owner, World } from "../support/world.mjs";

/** Stands before the lab's IMAP server. While `stall()` lasts, no byte passes either way. */
async function stallable(t, lab) {
  const sockets = new Set();
  let stalled = false;
  const server = createServer((near) => {
    const far = connect(Number(new URL(lab.imap).port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on("data", (bytes) => to.write(bytes)).on("error", () => {}));
      from.on("close", () => (sockets.delete(from), to.destroy()));
      if (stalled) from.pause();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  const set = (on) => ((stalled = on), sockets.forEach((one) => (on ? one.pause() : one.resume())));
  return {
    url: lab.imap.replace(/\d+\/?$/, server.address().port),
    stall: () => set(true),
    resume: () => set(false),
  };
}

describe("a mirror that is behind", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  async function behindProxy(t, folders) {
    const proxy = await stallable(t, world.lab);
    const home = await Home.make();
    await home.serve();
    t.after(() => home.stop("SIGKILL"));
    const lab = Object.assign(Object.create(world.lab), {
      imap: proxy.url,
      file: (...args) => world.lab.file(...args),
      deliver: (...args) => world.lab.deliver(...args),
    });
    return [await Owner.make(lab, home, folders), proxy];
  }
  const dropMirror = (home) => rmSync(join(home.path, "mirrors"), { recursive: true });
  const automate = ({ home, name }) =>
    home.ok(["automation", "add", "desk", "--user", name, "--preset", "replies", "--", "true"]);
  const subjects = ({ messages }) => messages.map(({ subject }) => subject);

  // The second is a mirror as the last release left it: an older schema, and no ledger in the state.
  for (const [how, spoil] of [
    ["deleted", dropMirror],
    [
      "of an earlier version",
      async (home) => {
        const [file] = (await output("sh", ["-c", `ls ${home.path}/mirrors/*.db`])).split("\n");
        await output("sqlite3", [file, "PRAGMA user_version = 4"]);
        await home.sql("DELETE FROM arrivals");
      },
    ],
  ]) {
    test(`new mail is told of once, though the mirror was ${how}`, async (t) => {
      const owner = await world.ownerAlone(t, { INBOX: [mail({ Subject: "Old" })] });
      const agent = await owner.agent();
      await automate(owner);
      const runs = async () =>
        (await owner.home.json("automation", "runs"))
          .map((run) => `${run.subject} ${run.state}`)
          .sort();
      let { cursor } = await agent.call("updates_wait", {});
      await owner.deliver("INBOX", [mail({ Subject: "Seen" })]);
      const first = await agent.call("updates_wait", { cursor, wait_seconds: 40 });
      assert.deepEqual(subjects(first), ["Seen"]);
      await owner.deliver("INBOX", [mail({ Subject: "Unseen" })]);
      await until(
        "both have had their run",
        async () => `${await runs()}` === "Seen done,Unseen done",
      );
      await owner.home.stop();
      await owner.deliver("INBOX", [mail({ Subject: "While down" })]);
      await spoil(owner.home);
      await owner.home.serve();

      const told = [];
      cursor = first.cursor;
      await until("it has been told of both", async () => {
        const update = await agent.call("updates_wait", { cursor, wait_seconds: 1 });
        cursor = update.cursor;
        return told.push(...subjects(update)) >= 2;
      });
      await owner.sync();
      told.push(...subjects(await agent.call("updates_wait", { cursor })));
      assert.deepEqual(told, ["Unseen", "While down"]);
      await until("it has its run", async () => (await runs()).includes("While down done"));
      assert.deepEqual(await runs(), ["Seen done", "Unseen done", "While down done"]);
    });
  }

  test("what was approved waits for a refetch, and a draft stays open", async (t) => {
    const [owner, proxy] = await behindProxy(t, {
      INBOX: [mail({ text: "Your verification code is 482913." })],
      Sent: [mail({ From: "me@example.com", To: "kim@example.org" })],
    });
    const agent = await owner.agent(
      '[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["known"]\n[mail.organize]\nfolders = ["Archive"]',
    );
    const to = ["kim@example.org"];
    const send = await agent.propose({ to });
    const move = (
      await agent.call("mail_organize", {
        ids: [(await agent.find("verification")).id],
        move_to: "Archive",
      })
    ).action_id;
    const { draft_id } = await agent.call("mail_draft", { to, text: "Later." });
    await owner.home.stop();
    for (const id of [send, move]) await owner.approve(id);
    dropMirror(owner.home);
    proxy.stall();
    await owner.home.serve();
    const session = await logIn(owner.home, owner);
    for (const id of [send, move])
      assert.match((await session.get(`/actions/${id}`)).text, /It waits until/);
    assert.match((await session.get(`/drafts/${draft_id}`)).text, /data-state="draft"/);
    proxy.resume();
    for (const id of [send, move]) await agent.reaches(id, "done");
    await owner.lab.run("renumber", owner.address, "Drafts");
    await owner.sync();
    assert.match((await session.get(`/drafts/${draft_id}`)).text, /data-state="draft"/);
  });

  // A wait for the server's timeout, which is a minute, would fail this.
  test("a stalled IMAP server holds up no send and no draft", MAY_HANG, async (t) => {
    const [owner, proxy] = await behindProxy(t, {});
    const agent = await owner.agent();
    proxy.stall();
    const ids = [];
    for (const subject of ["One", "Two", "Three"]) {
      ids.push(await agent.propose({ to: ["ada@example.org"], subject }));
      await owner.approve(ids.at(-1));
    }
    await until("all have left", () => owner.sent().length === 3);
    for (const text of ["First.", "First."])
      await agent.call("mail_draft", { to: ["ada@example.org"], text });
    proxy.resume();
    await until(
      "all is filed",
      () => owner.folder("Sent").length === 3 && owner.folder("Drafts").length === 1,
    );
  });

  test("History outlives its account, and a reused name opens no mailbox to an old token", async () => {
    const owner = await world.owner({ INBOX: [mail()] });
    const agent = await owner.agent();
    await automate(owner);
    const id = await agent.propose({ to: ["ada@example.org"], subject: "Kept" });
    await owner.release(agent, id);
    const { err } = await owner.home.run(["account", "remove", "work", "--user", owner.name]);
    assert.match(err, /History was kept[^]*have lost it.*: agent1, desk\./);
    assert.match((await owner.card(id)).text, /Yes, gladly/);

    await owner.addAccount("work", `other.${owner.address}`, {
      INBOX: [mail({ text: "Private." })],
    });
    const found = await agent.call("mail_search", {});
    assert.deepEqual(found.messages, []);
    assert.match(found.notes.join(), /account work has been removed/);
    await agent.refused("denied", "mail_send", { to: ["ada@example.org"], text: "Hi." });
    const [automation] = await owner.home.json("automation", "list", "--user", owner.name);
    assert.match(automation.problem, /account work has been removed/);
    assert.match(
      (await (await logIn(owner.home, owner)).get("/")).text,
      /automation desk has lost an account/,
    );
    const update = (grant) =>
      owner.ok(["token", "update", agent.name, ...owner.grantOptions(grant)]);
    await update("[mail.read]");
    assert.deepEqual(await agent.search({}), []);
    await update('accounts = ["work"]\n[mail.read]');
    await agent.find("Private");
  });
});
