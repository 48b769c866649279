// Notices of what has gone wrong: each once, and none of what is old.
import assert from "node:assert/strict";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { hurry, receiver } from "../support/notices.mjs";
import { tempFolder, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const SETTINGS = '[outbox]\nundo = "1s"\n[mirror]\npoll = "1s"';

describe("notices of trouble", () => {
  let world;
  before(async () => (world = await World.start(SETTINGS)));
  after(() => world.stop());

  async function listening(t, owner) {
    const inbox = await receiver(t);
    await hurry(owner);
    await owner.ok(["notice", "add", "hook", "--webhook", inbox.url]);
    const all = () => inbox.got.map(({ body }) => JSON.parse(body));
    const about = (id) => all().filter(({ data }) => data.link.endsWith(id));
    const agent = await owner.agent();
    let mails = 0;
    const hold = async () => {
      const letter = { to: ["ada@example.org"], subject: `Mail ${++mails}`, account: "work" };
      const id = await agent.propose(letter);
      await until("it is announced", () => about(id)[0]);
      return id;
    };
    const goWrong = async (fault, state) => {
      await owner.fault(fault);
      const id = await hold();
      await owner.approve(id);
      await agent.reaches(id, state);
      return id;
    };
    return { inbox, all, about, hold, goWrong };
  }

  test("a failed and an unknown send are each told once, with their card", async (t) => {
    const owner = await world.owner();
    const { all, about, hold, goWrong } = await listening(t, owner);
    for (const [fault, state] of [
      ["reject-data", "failed"],
      ["drop-after-data", "unknown"],
    ]) {
      const id = await goWrong(fault, state);
      assert.deepEqual((await until("the trouble is told", () => about(id)[1], 20)).data, {
        count: 1,
        troubled: 1,
        accounts: 0,
        link: `${world.home.dashboard}/actions/${id}`,
        text: "1 action has run into trouble.",
      });
    }
    await world.home.restart();
    await hold();
    assert.deepEqual(
      all().map(({ data }) => data.troubled),
      [0, 1, 0, 1, 0],
    );
  });

  test("neither an upgrade nor a new channel announces an old failure", async (t) => {
    const owner = await world.ownerAlone(t, {}, SETTINGS);
    const { home } = owner;
    const { all, about, hold, goWrong } = await listening(t, owner);
    const old = await goWrong("reject-data", "failed");
    await until("it is told", () => about(old)[1], 20);
    await home.stop();
    // As a version that told of no failures left it.
    await home.sql(`UPDATE channels SET told = 'h1', failures = 0;
      UPDATE actions SET updated = updated - 60`);
    await owner.ok(["notice", "test", "hook"]);
    await home.serve();
    const later = await receiver(t);
    await owner.ok(["notice", "add", "later", "--ntfy", later.url]);
    await hold();
    assert.equal((await later.nth(1)).body, "1 action waits for you.");
    assert.deepEqual(
      all().map(({ data }) => data.troubled),
      [0, 1, 0, 0],
    );
    const fresh = await goWrong("reject-data", "failed");
    assert.equal((await until("a new one is told", () => about(fresh)[1])).data.troubled, 1);
  });

  test("an account that keeps failing to sync is told once", async (t) => {
    const owner = await world.owner();
    const maildir = join(tempFolder(), "mail");
    for (const part of ["cur", "new", "tmp"]) mkdirSync(join(maildir, part), { recursive: true });
    await owner.ok(["account", "add", "disk", "--address", "me@example.net", "--maildir", maildir]);
    await owner.sync();
    const { inbox, all, hold } = await listening(t, owner);
    renameSync(maildir, `${maildir}.away`);
    const { type, data } = JSON.parse((await inbox.nth(1)).body);
    assert.deepEqual(
      [type, data.text, data.link],
      ["accounts.failing", "1 account cannot sync.", `${world.home.dashboard}/settings`],
    );
    await hold();
    assert.deepEqual(
      all().map(({ data }) => data.accounts),
      [1, 0],
    );
  });
});
