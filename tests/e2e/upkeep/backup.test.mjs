// Backups, restores and a new key.
import assert from "node:assert/strict";
import {
  copyFileSync,
  existsSync,
  readFileSync,
  readdirSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { checkPage } from "../support/audit_page.mjs";
import { launch, press, visit } from "../support/browser.mjs";
import { CloudWorld } from "../support/cloud.mjs";
import { Home } from "../support/home.mjs";
import { logIn, request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { mail } from "../support/mail.mjs";
import { POSTERN, start, tempFolder, until } from "../support/process.mjs";
import { folderWith } from "../support/runs.mjs";
import { Service } from "../support/service.mjs";
import { Tripwire } from "../support/tripwire.mjs";
import { Owner } from "../support/world.mjs";

const LETTER = { to: ["ana@example.net"], subject: "Hello" };
const TO_TRACKER =
  '[[http]]\nservice = "tracker"\nmethods = ["GET"]\npaths = ["/*"]\nmode = "allow"';
const newFile = () => join(tempFolder(), "postern.backup");

let world;
before(async () => (world = await CloudWorld.start()));
after(() => world.stop());

async function restored(t, file, input) {
  const home = new Home();
  await home.ok(["restore", file], input);
  await home.serve();
  t.after(() => home.stop());
  return home;
}

test("a restored home sends nothing twice, and waits for each user's look", async (t) => {
  const owner = await world.ownerAlone(
    t,
    { INBOX: [mail({ Subject: "Old" })] },
    'outbox.first_retry = "1s"',
  );
  const [first, agent] = [owner.home, await owner.agent()];
  const old = await agent.find("Old");
  await first.ok(["automation", "add", "desk", "--preset", "replies", "--", "true"]);
  const [done, held, approved] = await Promise.all(
    [1, 2, 3].map((n) => agent.propose({ ...LETTER, text: `${n}` })),
  );
  await owner.release(agent, done);
  await owner.fault("tempfail");
  await owner.approve(approved);
  const session = await logIn(first, owner);
  const file = newFile();
  const made = await first.run(["backup", file, "--no-passphrase"]);
  assert.match(made.err, /whoever can read it has every stored password/);
  assert.equal(statSync(file).mode & 0o777, 0o600);

  // The first home goes on, and sends both.
  await owner.fault("none");
  await agent.reaches(approved, "done");
  await owner.release(agent, held);
  await first.stop();
  await owner.deliver("INBOX", [mail({ Subject: "Between" })]);
  const second = Math.floor(Date.now() / 1000);
  await until("the next second", () => Date.now() / 1000 > second + 1);

  const home = (owner.home = agent.home = await restored(t, file));
  assert.match(readFileSync(join(home.path, "settings.toml"), "utf8"), /first_retry/);
  const states = () =>
    Promise.all([done, held, approved].map(async (id) => (await owner.card(id)).state));
  assert.deepEqual(await states(), ["done", "unknown", "unknown"]);
  assert.equal(
    (await request(`${home.dashboard}${session.base}/`, { headers: session.cookie })).status,
    401,
  );
  await agent.refused("denied", "whoami", {}, /paused/);
  await owner.sync();

  const browser = await launch();
  t.after(() => browser.close());
  const page = await visit(t, browser, owner);
  await page.getByText(/restored from a backup of .* look over your tokens/).waitFor();
  await checkPage(page, "restored");
  await page.getByRole("link", { name: "Agents", exact: true }).click();
  await press(page, "Resume");
  await page.getByRole("button", { name: "Pause" }).first().waitFor();
  assert.equal(await page.getByText("restored from a backup").count(), 0);

  assert.equal((await agent.find("Old")).id, old.id);
  await home.ok(["actions", "settle", approved, "--sent"]);
  await home.ok(["actions", "settle", held, "--sent"]);
  await owner.assertSentOnly(3);
  assert.deepEqual(await states(), ["done", "done", "done"]);
  assert.equal(owner.folder("Sent").length, 4);
  // It came between the backup and the restore, and shows up only now.
  const late = world.lab.file(mail({ To: owner.address, From: "late@example.org" }));
  utimesSync(late, second, second);
  renameSync(late, join(world.lab.path, "mail", owner.address, "Maildir/new/late"));
  await until("the late mail is there", async () => (await agent.search({ from: "late" })).length);
  await owner.deliver("INBOX", [mail({ From: "new@example.org" })]);
  const runs = await until("new mail starts a run", async () => {
    const found = await home.json("automation", "runs");
    return found.length > 0 && found;
  });
  assert.deepEqual(
    runs.map((run) => run.sender),
    ["new@example.org"],
  );
  await home.ok(["audit", "verify"]);
});

test("a passphrase hides the backup, and no bad file makes a home", async (t) => {
  const first = await Home.make();
  await first.serve();
  t.after(() => first.stop());
  const owner = await localOwner(first);
  const base64 = Buffer.alloc(2_000_000, "filling").toString("base64");
  await owner.hold({ attachments: [{ filename: "a.txt", content_type: "text/plain", base64 }] });
  const [open, locked] = [newFile(), newFile()];
  await first.ok(["backup", open, "--no-passphrase"]);
  await first.ok(["backup", locked], "correct horse\n");
  await first.fails(["backup", open], /exists already.*--force/);
  await first.fails(["backup", join(first.path, "copy")], /inside the home/);
  await first.fails(["backup", "/nowhere/copy"], /Cannot write \/nowhere\/copy/, { input: "any" });
  await first.fails(["restore", open], /overwrites nothing/);
  assert.ok(!readdirSync(first.path).includes("postern-scratch"));

  const bytes = readFileSync(open);
  const piece = (1 << 20) + 88;
  const flipped = Buffer.from(bytes);
  flipped[bytes.length - 5] ^= 1;
  const home = new Home();
  for (const [content, words] of [
    ["", /not a backup/],
    [readFileSync(join(first.path, "state.db")), /not a backup/],
    [Buffer.concat([Buffer.from("postern backup 2"), bytes.subarray(16)]), /newer Postern/],
    [bytes.subarray(0, 50 + piece), /cut short/],
    [Buffer.concat([bytes.subarray(0, 50 + piece), bytes.subarray(50 + 2 * piece)]), /damaged/],
    [flipped, /damaged/],
    [Buffer.from(bytes).fill("Q", 17, 18), /damaged/],
  ]) {
    await home.fails(["restore", world.lab.file(content)], words);
  }
  await home.fails(["restore", locked], /passphrase is wrong/, { input: "wrong\n" });
  await home.fails(["restore", open, "--passphrase"], /has no passphrase/, { input: "any\n" });
  assert.ok(!existsSync(home.path));
  const used = Object.assign(new Home(), { path: folderWith({ "mirrors/own.txt": "Mine." }) });
  await used.fails(["restore", open], /has `mirrors` already/);

  const second = await restored(t, locked, "correct horse\n");
  assert.match((await second.run(["resume"])).err, /as in the backup: helper/);
  assert.equal(
    (await new Agent(second, owner.agent.token).call("action_list")).actions[0].state,
    "unknown",
  );
});

test("only --no-passphrase makes a backup without one", async () => {
  const [home, file] = [await Home.make(), newFile()];
  const onTerminal = async (typed) => {
    const command = `${POSTERN} --home ${home.path} backup ${file}`;
    const terminal = start("script", ["-qec", command, "/dev/null"], { keepInput: true });
    for (const prompt of ["Passphrase for the backup: ", "Once more: "]) {
      await until(`it asks ${prompt}`, () => terminal.out.includes(prompt) || "code" in terminal);
      terminal.child.stdin.write(`${typed}\n`);
    }
    return terminal.ended;
  };
  for (const input of ["", "\n", " \n"]) {
    await home.fails(["backup", file], /passphrase.*pass --no-passphrase/, { input });
  }
  await home.fails(["backup", file, "--passphrase", "--no-passphrase"], /either/, { code: 2 });
  assert.match((await onTerminal("")).out, /passphrase is empty/);
  assert.ok(!existsSync(file));

  assert.doesNotMatch((await onTerminal("typed in the dark")).out, /dark/);
  await new Home().fails(["restore", file], /No password came/);
  await new Home().ok(["restore", file], "typed in the dark");
  await home.ok(["backup", file, "--force", "--passphrase"], "piped");
  assert.doesNotMatch(
    (await new Home().run(["restore", file, "--passphrase"], "piped")).err,
    /no passphrase|postern:/,
  );
  await home.ok(["backup", file, "--force", "--no-passphrase"]);
  assert.match((await new Home().run(["restore", file])).err, /Restored[^]*had no passphrase/);
});

test("after a rotation under `serve` every secret works, and the old key opens nothing", async (t) => {
  const { home } = world;
  const service = await Service.start();
  t.after(() => service.stop());
  const [owner, signedIn] = [
    await world.owner({ INBOX: [mail()] }),
    await world.person("outlook.com"),
  ];
  await world.signIn(signedIn, "--via", "imap");
  await owner.ok(
    ["service", "add", "tracker", "--url", service.url, "--secret-stdin"],
    "Bearer the-secret",
  );
  await owner.ok(["notice", "add", "phone", "--webhook", `${service.url}/hook`]);
  await home.ok([
    "automation",
    "add",
    "desk",
    "--user",
    owner.name,
    "--preset",
    "replies",
    "--",
    "echo",
    "ran",
  ]);
  const [agent, caller, other] = [
    await owner.agent(),
    await owner.agent(TO_TRACKER),
    await signedIn.agent(),
  ];
  const [{ id }] = await agent.search({});
  const held = await agent.propose(LETTER);
  const session = await logIn(home, owner);
  const head = (await home.ok(["audit", "head"])).trim();
  const keyFile = join(home.path, "key");
  const oldKey = readFileSync(keyFile);

  const ids = [await home.ok(["key", "rotate"]), await home.ok(["key", "rotate"])];
  assert.notEqual(ids[0], ids[1]);
  assert.equal((await session.get("/")).status, 401);
  await agent.call("mail_read", { id });
  await owner.release(agent, held);
  await signedIn.release(other, await other.propose(LETTER));
  await caller.call("http_request", { service: "tracker", method: "GET", path: "/a" });
  assert.equal(
    service.requests.find(({ url }) => url === "/a").headers.authorization,
    "Bearer the-secret",
  );
  await owner.ok(["notice", "test", "phone"]);
  await owner.deliver("INBOX", [mail()]);
  await until(
    "a run has ended",
    async () => (await home.json("automation", "runs"))[0]?.state === "done",
  );
  await home.ok(["audit", "verify", "--head", head]);

  const copy = await Home.make();
  await home.sql(`VACUUM INTO '${copy.path}/copy.db'`);
  copyFileSync(join(copy.path, "copy.db"), join(copy.path, "state.db"));
  writeFileSync(join(copy.path, "key"), oldKey);
  await copy.fails(["user", "list"], /not the key of this home's state/);
  // Whoever has the old key could sign any log that ends before the rotation.
  copyFileSync(keyFile, join(copy.path, "key"));
  await copy.sql(
    "DELETE FROM audit WHERE number >= (SELECT min(number) FROM audit WHERE event = 'key.rotated')",
  );
  assert.match((await copy.run(["audit", "verify"])).out, /the log was cut/);
});

test("a rotation that is killed at any step leaves a home that opens", async () => {
  const home = await Home.make();
  await Owner.make(world.lab, home);
  const wire = new Tripwire();
  const rotations = new Set();
  for (let step = 1, code; code !== 0; step++) {
    const before = readFileSync(join(home.path, "key"), "utf8");
    wire.arm(step);
    ({ code } = await home.run(["key", "rotate"], "", wire.through));
    await home.ok(["sync"]);
    await home.ok(["audit", "verify"]);
    assert.ok(!existsSync(join(home.path, "key.next")));
    rotations.add(
      `${code} ${readFileSync(join(home.path, "key"), "utf8") === before ? "old" : "new"}`,
    );
  }
  assert.deepEqual([...rotations], ["SIGKILL old", "SIGKILL new", "0 new"]);
});
