// What an administrator meets: the log, the metrics, retention, removals and `doctor`.
import assert from "node:assert/strict";
import {
  chmodSync,
  chownSync,
  closeSync,
  openSync,
  readFileSync,
  readdirSync,
  statSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { FREE_PORTS, Home } from "../support/home.mjs";
import { logIn, request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { mail } from "../support/mail.mjs";
import { NEEDS_ROOT, output, tempFolder, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

let world;
before(async () => (world = await World.start('serve.metrics = "127.0.0.1:0"')));
after(() => world.stop());

/** Every byte in the home. Node 18 cannot list a folder recursively if it holds a socket. */
function contents({ path }) {
  const about = statSync(path);
  if (!about.isDirectory()) return about.isFile() ? readFileSync(path, "latin1") : "";
  return readdirSync(path)
    .map((name) => contents({ path: join(path, name) }))
    .join();
}

async function served(t, settings) {
  const home = await Home.make(settings);
  await home.serve();
  t.after(() => home.stop());
  return home;
}

test("the log is key=value lines, and the metrics are totals, neither with a secret or a word of mail", async () => {
  const { home, lab } = world;
  const owner = await world.owner({ INBOX: [mail({ Subject: "Quince", text: "Medlar" })] });
  const agent = await owner.agent();
  const { id } = await agent.find("Quince");
  await owner.release(
    agent,
    await agent.propose({ reply_to_id: id, text: "Damson", reason: "Sloe" }),
  );
  await agent.refused("not_found", 'made"up', {});
  await owner.fault("drop-after-data");
  const doubtful = await agent.propose({ reply_to_id: id });
  await owner.approve(doubtful);
  await agent.reaches(doubtful, "unknown");
  const session = await logIn(home, owner);

  const log = await until(
    "it is logged",
    () => home.server.err.includes("action.unknown") && home.server.err,
  );
  for (const line of log.trimEnd().split("\n")) {
    assert.match(
      line,
      /^time=\S+Z level=(info|warning|error) event=[\w.]+( \w+=([^\s"]+|"([^"\\]|\\.)*"))*$/,
    );
  }
  assert.ok(
    log.includes(`level=warning event=action.unknown id=${doubtful} user=${owner.name} kind=mail`),
  );

  const [, url] = /Metrics: +(\S+)/.exec(home.server.out);
  const { text } = await request(url);
  const parse = `import sys
from prometheus_client.parser import text_string_to_metric_families as families
for family in families(sys.stdin.read()): print(family.type)`;
  assert.match(
    await output("/usr/bin/python3", ["-c", parse], { input: text }),
    /^((counter|gauge|histogram)\n)+$/,
  );
  for (const sample of [
    'postern_calls_total{tool="mail_send",verdict="hold"} 2',
    'postern_calls_total{tool="unknown_tool",verdict="not_found"} 1',
    'postern_action_changes_total{state="held"} 2',
    'postern_actions{state="unknown"} 1',
    "postern_accounts 1",
    "postern_accounts_failing 0",
  ]) {
    assert.ok(text.includes(`\n${sample}\n`), `${sample}\n${text}`);
  }
  assert.ok(!text.includes(owner.name));
  for (const secret of [
    "Quince",
    "Medlar",
    "Damson",
    "Sloe",
    lab.password,
    owner.password,
    agent.token,
    session.base,
  ]) {
    assert.ok(!(log + text).includes(secret), secret);
  }
  assert.equal((await agent.request("/metrics")).status, 404);
  assert.notEqual((await request(`${home.dashboard}/metrics`)).status, 200);
  assert.equal((await request(url, { headers: { Host: "evil.example" } })).status, 403);
  await home.fails(["service", "add", "own", "--url", new URL(url).origin], /this gateway itself/);
});

test("metrics in plain HTTP off loopback need the flag, as all listeners do", async () => {
  const home = await Home.make();
  await home.fails(["serve", ...FREE_PORTS, "--metrics", "0.0.0.0:0"], /--allow-plain-http/);
});

test("systemd is told once it serves", async (t) => {
  const socket = join(tempFolder(), "notify");
  const listen = `import os, socket, sys
link = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
link.bind("${socket}")
if os.fork(): os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "NOTIFY_SOCKET": "${socket}"})
link.settimeout(60)
print("heard", link.recv(99).decode(), file=sys.stderr)`;
  const home = await Home.make();
  await home.serve(["/usr/bin/python3", "-c", listen]);
  t.after(() => home.stop());
  await until("it has heard", () => home.server.err.includes("heard READY=1"));
});

test("removing an account or a user leaves no word of their mail in the home", async (t) => {
  const words = (name) => ({ Subject: `${name}subject`, text: `${name}text `.repeat(2000) });
  const owner = await world.ownerAlone(t, { INBOX: [mail(words("Gone"))] });
  const { home } = owner;
  await owner.addAccount("other", `other-${owner.address}`, { INBOX: [mail(words("Kept"))] });
  const agent = await owner.agent();
  const ids = [(await agent.find("Gonesubject")).id, (await agent.find("Keptsubject")).id];
  assert.equal((await agent.call("mail_organize", { ids, flagged: true })).state, "done");
  const reply = async (name, text) => ({
    reply_to_id: (await agent.find(`${name}subject`)).id,
    text,
    reason: `${name}reason`,
  });
  const [sent, held] = [
    await agent.propose(await reply("Gone", "One")),
    await agent.propose(await reply("Gone", "Two")),
  ];
  const kept = await agent.propose(await reply("Kept", "Three"));
  await agent.call("mail_draft", await reply("Gone", "Four"));
  await owner.release(agent, sent);
  assert.match(contents(home), /Gonesubject/);

  await owner.ok(["account", "remove", "work", "--erase-history"]);
  assert.doesNotMatch(contents(home), /Gone(subject|text|reason)/i);
  const states = await Promise.all(
    [sent, held, kept].map((action_id) => agent.call("action_status", { action_id })),
  );
  assert.deepEqual(
    states.map(({ state }) => state),
    ["done", "withdrawn", "held"],
  );
  assert.match(
    (await (await logIn(home, owner)).get(`/actions/${sent}`)).text,
    /Its account was removed/,
  );
  assert.match((await owner.card(kept)).subject, /Keptsubject/);

  await home.ok(["user", "remove", owner.name]);
  assert.doesNotMatch(contents(home), /Kept(subject|text|reason)/i);
  assert.equal(owner.folder("INBOX").length, 1);
});

test("a span of retention under a day is refused", async () => {
  for (const key of ["actions", "audit"]) {
    const home = await Home.make(`[retention]\n${key} = "24m"`);
    await home.fails(["user", "list"], /line 2.*older than 24 minutes.*"730d"/);
  }
});

test("retention removes what has ended", async (t) => {
  const home = await served(t, '[retention]\nactions = "forever"\naudit = "forever"');
  const { agent, hold, ok } = await localOwner(home);
  const [held, rejected] = [await hold(), await hold({ subject: "Ephemeral" })];
  await home.ok(["actions", "reject", rejected]);
  const { cursor } = await agent.call("updates_wait");
  await ok(["token", "create", "old", "--preset", "read-only"]);
  await ok(["token", "revoke", "old"]);
  await agent.narrow({ expires: "1s" });
  await agent.narrow({});
  await home.sql(`
    UPDATE actions SET created = created - 90000, updated = updated - 90000;
    UPDATE tokens SET revoked = revoked - 90000;
    UPDATE tokens SET expires = expires - 90000 WHERE name = 'helper/1'`);
  home.configure('[retention]\nactions = "1d"');
  await home.restart();
  await until("it has swept", () => home.server.err.includes("event=retention.swept"));

  assert.deepEqual(
    (await home.json("actions", "list")).map((a) => a.action_id),
    [held],
  );
  assert.doesNotMatch(contents(home), /Ephemeral/);
  assert.equal(await home.sql("SELECT name FROM tokens"), "helper\nhelper/2\n");
  await agent.narrow({});
  await home.ok(["actions", "reject", held]);
  assert.equal((await agent.call("updates_wait", { cursor })).actions[0].action_id, held);
});

async function findings(home, through) {
  const { code, out } = await home.run(["doctor", "--json"], "", through);
  const failed = JSON.parse(out).filter(({ state }) => state === "failed");
  assert.equal(code, failed.length > 0 ? 1 : 0);
  return failed.map(({ check, text, remedy }) => `${check}: ${text} ${remedy}`).join("\n");
}

test("doctor passes a sound home, and says what to do about each fault", async (t) => {
  assert.match(await findings(new Home()), /^home: There is no Postern home.*postern init/);
  const owner = await world.ownerAlone(t);
  const { home } = owner;
  const report = await home.ok(["doctor"]);
  for (const check of [
    "home",
    "settings",
    "database",
    "audit log",
    "account",
    "serving",
    "parsers",
    "sandbox",
  ]) {
    assert.match(report, new RegExp(`^ok +${check} `, "m"));
  }
  await home.stop();
  assert.match(
    await home.ok(["doctor"]),
    /warning +serving .*\n +Start it: postern serve[^]*ok +sandbox/,
  );

  await owner.fault("refuse-login");
  assert.match(await findings(home), /^account: work of user\d+: .*account set work --user/);
  await owner.fault("none");
  // The limit is that of a namespace of the test's own.
  const forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"';
  assert.match(
    await findings(home, ["unshare", "-Ur", "sh", "-c", forbid, "sh"]),
    /^sandbox: .*user/,
  );
  home.configure("[limits]\nrecipents = 5");
  assert.match(await findings(home), /^settings: .*line 2.*Did you mean/);
  home.configure("");
  chmodSync(home.path, 0o755);
  assert.match(await findings(home), /^home: .*chmod 700/);
  chmodSync(home.path, 0o700);
  await home.sql("UPDATE audit SET at = at + 9000 WHERE number = (SELECT max(number) FROM audit)");
  assert.match(await findings(home), /^audit log: Entry \d+ was edited.*\nclock: .*set-ntp/);
  const page = await home.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'drafts'");
  const file = openSync(join(home.path, "state.db"), "r+");
  writeSync(file, "nonsense".repeat(100), (page - 1) * 4096);
  closeSync(file);
  assert.match(await findings(home), /^database: It is damaged[^]*restore the latest backup/);
});

test("root does not write into another system user's home", { skip: NEEDS_ROOT }, async () => {
  const home = await Home.make();
  chownSync(home.path, 65534, 65534);
  await home.fails(["user", "list"], /sudo -u nobody postern/);
});
