// The audit log: what it records, how it is exported, and that any alteration shows.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Home } from "../support/home.mjs";
import { mail } from "../support/mail.mjs";
import { output, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

describe("the audit log", () => {
  let world, home, agent, action, mailId;
  before(async () => {
    world = await World.start();
    home = world.home;
    const owner = await world.owner({
      INBOX: [mail({ Subject: "Merger", text: "Walrus plans." })],
    });
    agent = await owner.agent("replies");
    mailId = (await agent.find("walrus")).id;
    await agent.call("mail_read", { id: mailId });
    await agent.refused("denied", "mail_send", { to: ["=1+1@example.net"], text: "Narwhal." });
    await agent.refused("invalid", "mail_read", { walrus: true });
    await agent.refused("not_found", "walrus");
    action = await agent.propose({ reply_to_id: mailId, text: "Narwhal.", reason: "Narwhal." });
    await owner.release(agent, action);
    await home.stop();
  });
  after(() => world.stop());

  const list = (...filters) => home.json("audit", "list", ...filters);
  const events = (entries) => entries.map((entry) => `${entry.event} ${entry.verdict}`);
  const altered = async (sql) => {
    const copy = new Home();
    await output("cp", ["-a", home.path, copy.path]); // Node 22's cpSync drops a folder's mode.
    await copy.sql(sql);
    return copy;
  };

  test("holds every call and decision, and no subject, body or search", async () => {
    const entries = await list("--token", agent.name);
    assert.deepEqual(events(entries.filter((entry) => entry.event !== "action_status")), [
      "token.created allow",
      "mail_search allow",
      "mail_read allow",
      "mail_send deny",
      "mail_read invalid",
      "unknown_tool not_found",
      "action.held hold",
      "mail_send hold",
      "action.approved allow",
      "action.sending allow",
      "action.done allow",
    ]);
    assert.doesNotMatch(JSON.stringify(await list()), /merger|walrus|narwhal/i);
  });

  test("is filtered", async () => {
    const [denial, ...more] = await list("--verdict", "deny");
    assert.deepEqual(
      [denial.rule, denial.addresses, more],
      ["mail.send.recipients", ["=1+1@example.net"], []],
    );
    assert.equal((await list("--event", "action", "--mentions", action)).length, 4);
    assert.deepEqual(events(await list("--mentions", mailId, "--event", "mail_read")), [
      "mail_read allow",
    ]);
    assert.deepEqual(await list("--since", "1h"), await list());
    assert.deepEqual(
      [await list("--before", "2020-01-01"), await list("--user", "nobody")],
      [[], []],
    );
  });

  test("is exported as JSON Lines, and as CSV whose cells stay text", async () => {
    const entries = await list();
    const lines = await home.ok(["audit", "list", "--format", "jsonl"]);
    assert.deepEqual(lines.trim().split("\n").map(JSON.parse), entries);
    const read = "import csv, json, sys; print(json.dumps(list(csv.DictReader(sys.stdin))))";
    const input = await home.ok(["audit", "list", "--format", "csv"]);
    const rows = JSON.parse(await output("/usr/bin/python3", ["-c", read], { input }));
    assert.equal(rows.length, entries.length);
    assert.equal(rows.find((row) => row.verdict === "deny").addresses, "'=1+1@example.net");
  });

  for (const [what, sql, first] of [
    ["an edited entry", "UPDATE audit SET verdict = 'deny' WHERE number = 4", 4],
    ["an edited time", "UPDATE audit SET at = at - 1 WHERE number = 1", 1],
    ["a removed entry", "DELETE FROM audit WHERE number = 5", 5],
    ["a removed start", "DELETE FROM audit WHERE number < 3", 1],
    [
      "a removed entry whose gap is closed",
      "DELETE FROM audit WHERE number = 5; UPDATE audit SET number = number - 1 WHERE number > 5",
      5,
    ],
    [
      "two swapped entries",
      "UPDATE audit SET number = -number WHERE number IN (6, 7); UPDATE audit SET number = 13 + number WHERE number < 0",
      6,
    ],
  ]) {
    test(`shows ${what}`, async () => {
      const { code, out } = await (await altered(sql)).run(["audit", "verify"]);
      assert.equal(code, 1);
      assert.match(out, new RegExp(`^Entry ${first} `));
    });
  }

  const CUT = "DELETE FROM audit WHERE number = (SELECT max(number) FROM audit)";
  const NO_HEAD = "DELETE FROM sealed_facts WHERE name = 'audit head'";
  const failsForGood = async (copy) => {
    for (const words of [/the log was cut/, /was removed/, /was removed/]) {
      const { code, out } = await copy.run(["audit", "verify"]);
      assert.equal(code, 1, out);
      assert.match(out, words);
      await copy.ok(["pause"]);
    }
  };

  for (const [what, sql] of [
    ["a cut tail", CUT],
    ["an emptied log", "DELETE FROM audit"],
    ["a removed head", NO_HEAD],
    ["an edited head", "UPDATE sealed_facts SET secret = x'00' WHERE name = 'audit head'"],
    ["a cut tail without its head", `${CUT}; ${NO_HEAD}`],
    ["an emptied log without its head", `DELETE FROM audit; ${NO_HEAD}`],
  ]) {
    test(`shows ${what} by the database alone, even once it has grown again`, async () => {
      const copy = await altered(sql);
      rmSync(join(copy.path, "audit.length"), { force: true });
      await failsForGood(copy);
    });
  }

  test("shows a database that was put back, and a whole home to whoever saved its head", async () => {
    const [early, later] = [await altered("SELECT 1"), await altered("SELECT 1")];
    await later.serve();
    await later.ok(["pause"]);
    await later.stop();
    const head = (await later.ok(["audit", "head"])).trim();
    assert.equal(readFileSync(join(later.path, "audit.length"), "utf8"), `${parseInt(head)}\n`);

    await early.ok(["audit", "verify"]);
    cpSync(join(early.path, "state.db"), join(later.path, "state.db"));
    await failsForGood(later);
    const verify = ["audit", "verify", "--head", head];
    assert.match((await early.run(verify)).out, /was cut/);
    await early.ok(["resume"]);
    assert.match((await early.run(verify)).out, /was cut/);
  });

  test("verifies after a restore into the folder of a longer log", async () => {
    const copy = await altered("SELECT 1");
    const file = join(copy.path, "..", "backup");
    await copy.ok(["backup", file, "--no-passphrase"]);
    await copy.serve();
    for (const command of ["pause", "resume", "pause"]) await copy.ok([command]);
    await copy.stop();
    for (const name of ["key", "state.db", "state.db-wal", "state.db-shm", "mirrors"]) {
      rmSync(join(copy.path, name), { recursive: true, force: true });
    }
    await copy.ok(["restore", file]);
    await copy.ok(["audit", "verify"]);
  });

  test("must take its entry before a call is answered or a mail is sent", async (t) => {
    const owner = await world.ownerAlone(t, { INBOX: [mail()] });
    const other = await owner.agent();
    const id = await other.propose({ to: ["ada@example.org"], subject: "Unrecorded" });
    const fail = "SELECT RAISE(FAIL, 'disk full')";
    await owner.home.sql(
      `CREATE TRIGGER full BEFORE INSERT ON audit WHEN new.event IN ('mail_search', 'action.sending') BEGIN ${fail}; END`,
    );
    const { status, text } = await other.attempt("mail_search");
    assert.deepEqual([status, text.includes("ada@")], [500, false]);
    await owner.approve(id);
    await until("the dispatcher has tried", () =>
      owner.home.server.err.includes(`part=dispatcher id=${id}`),
    );
    assert.deepEqual(owner.sent(), []);
    await owner.home.sql("DROP TRIGGER full");
    await other.reaches(id, "done");
  });
});
