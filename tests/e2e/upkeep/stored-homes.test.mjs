// Every home that an earlier version wrote still opens, and one from a later version is left alone.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { FREE_PORTS, Home } from "../support/home.mjs";
import { logIn, postForm } from "../support/http.mjs";
import { Lab } from "../support/lab.mjs";
import { mail } from "../support/mail.mjs";
import { ROOT, output, tempFolder, until } from "../support/process.mjs";
import { Service } from "../support/service.mjs";
import { Owner } from "../support/world.mjs";

const FOLDER = join(ROOT, "tests/data/homes");
const archives = readdirSync(FOLDER).filter((name) => name.endsWith(".tar.gz"));

// Every column, foreign key, index and trigger, however the statements that made them were laid out.
const SCHEMA = `
  SELECT t.name, c.* FROM sqlite_schema t, pragma_table_xinfo(t.name) c ORDER BY 1, 2;
  SELECT t.name, k."from", k."table", k.on_delete
    FROM sqlite_schema t, pragma_foreign_key_list(t.name) k ORDER BY 1, 2;
  SELECT name, replace(replace(sql, char(10), ''), ' ', '') FROM sqlite_schema
    WHERE type <> 'table' ORDER BY 1`;

/** Of `now`, what `then` has too: a later version may add fields. */
function within(now, then) {
  if (typeof then !== "object" || !then || !now) return now;
  if (Array.isArray(then)) return now.map((item, index) => within(item, then[index]));
  return Object.fromEntries(Object.keys(then).map((key) => [key, within(now[key], then[key])]));
}

/** The servers of that day are gone, so the account is pointed at the lab's, in the state itself. */
async function moveTo(lab, home) {
  const servers = {
    imap: lab.imap,
    smtp: lab.smtp,
    ca_pem: readFileSync(lab.ca_file, "utf8"),
    ics: tempFolder(),
  };
  await home.sql(`UPDATE accounts SET settings = json_patch(settings, '${JSON.stringify(servers)}') WHERE id = 1;
    DELETE FROM accounts WHERE id > 1`);
}

test("there is a stored home of today's format", async () => {
  const format = Number(await (await Home.make()).sql("PRAGMA user_version"));
  assert.ok(archives.includes(`format-${format}.tar.gz`), "see tests/data/homes/README.md");
});

for (const archive of archives) {
  test(`the home and the backup in ${archive} open whole`, async (t) => {
    const folder = tempFolder();
    await output("tar", ["-xzf", join(FOLDER, archive), "--no-same-owner", "-C", folder]);
    const facts = JSON.parse(readFileSync(join(folder, "facts.json"), "utf8"));
    const home = Object.assign(new Home(), { path: join(folder, "home") });
    for (const [args, then] of facts.printed) {
      const now = await home.json(...args);
      // A permission's card leaves out what its token may do already.
      if (then.kind === "permission")
        then.lines = then.lines.filter((line) => now.lines.includes(line));
      assert.notDeepEqual(then.kind === "permission" && then.lines, []);
      // What is known of a guest is worked out anew, since format 10 stored no warnings.
      for (const card of then.kind === "calendar" ? [then, now] : [])
        card.lines = card.lines.map((line) => line.replace(/^(Told: \S+) \(.*/, "$1"));
      // A mirror may be rebuilt, and a run's token leaves the list in time.
      if (args[0] === "account")
        for (const one of then)
          for (const key of ["messages", "synced", "events", "calendars", "problem"])
            delete one[key];
      assert.deepEqual(within(now, then), then, args.join(" "));
    }
    await home.ok(["audit", "verify", "--head", facts.head]);
    assert.equal(await home.sql(SCHEMA), await (await Home.make()).sql(SCHEMA));

    const [lab, service] = [await Lab.start(facts.mailPassword), await Service.start()];
    await service.stop();
    await service.listen(Number(new URL(facts.service).port), new URL(facts.service).hostname);
    t.after(() => Promise.all([home.stop(), lab.stop(), service.stop()]));
    const owner = Object.assign(new Owner(), {
      lab,
      home,
      name: facts.user,
      address: facts.address,
      password: facts.password,
    });
    await owner.deliver("INBOX", facts.inbox);
    await moveTo(lab, home);
    await home.serve();
    await owner.sync();
    const agent = new Agent(home, facts.token);
    assert.equal(
      (await new Agent(home, facts.child).call("mail_read", { id: facts.mail })).subject,
      "Lunch",
    );
    assert.match((await owner.release(agent, facts.held)).raw, /Held since then/);
    await owner.release(agent, facts.call);
    assert.equal(
      service.requests.find(({ url }) => url === "/issues").headers.authorization,
      "Bearer stored-secret",
    );
    // Format 10 has neither other MCP servers nor clients that signed in.
    if (archive !== "format-10.tar.gz") {
      await owner.approve(facts.note);
      assert.equal((await agent.reaches(facts.note, "done")).response.content[0].text, "Noted.");
      const fields = { grant_type: "refresh_token", ...facts.signIn };
      const { json } = await postForm(`${home.url}/oauth/token`, fields);
      assert.equal((await new Agent(home, json.access_token).find("Lunch")).id, facts.mail);
    }
    await owner.ok(["notice", "test", "phone"]);
    await owner.deliver("INBOX", [mail({ id: "later" })]);
    await until("the automation has run", async () =>
      (await home.json("automation", "runs")).some((run) => run.output === "stored\n"),
    );
    assert.equal((await (await logIn(home, owner)).get("/history")).status, 200);

    const restored = new Home();
    await restored.ok(["restore", join(folder, "backup")], facts.password);
    assert.equal((await restored.json("actions", "show", facts.held)).state, "unknown");
    await restored.ok(["audit", "verify", "--head", facts.head]);
  });
}

test("a home from a newer version is refused untouched, also with a crashed writer's log", async () => {
  for (const ending of [[], [".dbconfig no_ckpt_on_close on"]]) {
    const home = await Home.make();
    await output("sqlite3", [join(home.path, "state.db"), ...ending, "PRAGMA user_version = 999"]);
    // The -shm file is only an index of the log, which every reader rebuilds.
    const files = () =>
      readdirSync(home.path)
        .filter((name) => !name.endsWith("-shm"))
        .map(
          (name) =>
            `${name} ${createHash("sha256")
              .update(readFileSync(join(home.path, name)))
              .digest("hex")}`,
        );
    const before = files();
    assert.equal(before.length, 3 + ending.length);
    for (const args of [
      ["serve", ...FREE_PORTS],
      ["user", "list"],
      ["init"],
      ["key", "rotate"],
      ["backup", join(tempFolder(), "copy")],
    ]) {
      await home.fails(args, /written by a newer Postern.*Upgrade/);
    }
    assert.deepEqual(files(), before);
  }
});
