// The command line, as people use and misuse it.
import assert from "node:assert/strict";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { FREE_PORTS, Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { POSTERN, output, run, start, tempFolder, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const SHELL_WARNING = /agent that has your shell can read Postern's home[^]*another system user/;

async function closedPort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

describe("the commands", () => {
  let world, home, lab, owner;
  before(async () => {
    world = await World.start();
    ({ home, lab } = world);
    owner = await world.owner({ INBOX: [mail()] });
  });
  after(() => world.stop());

  test("every command has help", async () => {
    const visit = async (words) => {
      const help = await output(POSTERN, [...words, "--help"]);
      assert.match(help, new RegExp(`^\\S[^]*Usage: .*${words.at(-1) ?? "postern"}`));
      const below = [...(help.split("Subcommands:")[1] ?? "").matchAll(/^ {2}([a-z]+) {2,}\S/gm)];
      const names = [words.join(" ")];
      for (const [, name] of below) names.push(...(await visit([...words, name])));
      return names;
    };
    const names = await visit([]);
    for (const name of ["demo", "init", "account add", "token create", "actions approve", "mcp"]) {
      assert.ok(names.includes(name), name);
    }
  });

  test("wrong usage exits with 2 and says what is right", async () => {
    for (const [args, words] of [
      [[], /Subcommands/],
      [["token"], /create/],
      [["tokn", "list"], /Did you mean 'token'/],
      [["token", "list", "--jsno"], /Did you mean '--json'/],
      [["token", "create"], /name is required/],
      [["token", "create", "a", "--user", owner.name], /--grant FILE or --preset/],
      [["actions", "approve", "a1"], /--digest/],
      [["actions", "settle", "a1"], /--sent or --not-sent/],
      [
        ["account", "add", "a", "--address", "a@example.org", "--imap", "imaps://localhost"],
        /--imap URL and --smtp URL/,
      ],
      [["user", "set", owner.name], /what to change/],
    ]) {
      await home.fails(args, words, { code: 2 });
    }
    for (const given of [["--password=hunter2"], ["--password", "hunter2"], ["hunter2"]]) {
      const told = await home.fails(["user", "add", "a", ...given], /password/, { code: 2 });
      assert.doesNotMatch(told, /hunter2/);
    }
  });

  test("the audit log finds a token and those narrowed from it, in any case", async () => {
    const agent = await owner.agent();
    await (await agent.narrow({ mail: { read: {} } })).call("mail_search", {});
    const list = (name) => home.json("audit", "list", "--user", owner.name, "--token", name);
    const entries = await list(agent.name);
    assert.ok(entries.some((entry) => entry.token.startsWith(`${agent.name}/`)));
    assert.deepEqual(await list(agent.name.toUpperCase()), entries);
  });

  test("a home is found, made once, and refused if it is unsafe or too new", async () => {
    const data = tempFolder();
    const init = (env) => output(POSTERN, ["init"], { env: { POSTERN_HOME: "", ...env } });
    assert.equal(await init({ XDG_DATA_HOME: data }), `${data}/postern\n`);
    assert.equal(await init({ XDG_DATA_HOME: data, POSTERN_HOME: `${data}/b` }), `${data}/b\n`);

    const fresh = new Home();
    await fresh.fails(["user", "list"], /no Postern home.*postern init/);
    await fresh.ok(["init"]);
    const key = readFileSync(join(fresh.path, "key"));
    await fresh.ok(["init"]);
    assert.deepEqual(readFileSync(join(fresh.path, "key")), key);
    assert.deepEqual(await fresh.json("user", "list"), []);
    fresh.configure("\n[limits]\nrecipeints = 5");
    await fresh.fails(["user", "list"], /line 3.*limits\.recipients/);
    fresh.configure("");
    await fresh.sql("PRAGMA user_version = 999");
    await fresh.fails(["user", "list"], /newer Postern/);
    chmodSync(fresh.path, 0o755);
    await fresh.fails(["user", "list"], /chmod 700/);
  });

  test("commands given at once, with no serve, all take effect", async () => {
    const fresh = await Home.make();
    const names = ["ana", "ben", "cai", "dee"];
    await Promise.all(names.map((name) => fresh.ok(["user", "add", name], "a long password")));
    assert.deepEqual(
      (await fresh.json("user", "list")).map((user) => user.name),
      names,
    );
    await fresh.fails(["token", "create", "a", "--preset", "replies"], /--user.*ana, ben/);
    await fresh.fails(["user", "add", "Ana"], /exists already/, { input: "a long password" });
    await fresh.fails(["user", "add", "eve"], /No password came/);
    await fresh.fails(["user", "set", "ana", "--time-zone", "Mars"], /not a time zone/);
    await fresh.fails(["user", "set", "ana", "--working-hours", "17-9"], /not working hours/);
    await fresh.ok(["user", "set", "ana", "--working-hours", "sunday - thu 8:30-16"]);
    assert.equal((await fresh.json("user", "list"))[0].working_hours, "Sun-Thu 08:30-16:00");
  });

  test("a password typed on a terminal is asked for twice and never shown", async () => {
    const command = `${POSTERN} --home ${home.path} user add typist`;
    const terminal = start("script", ["-qec", command, "/dev/null"], { keepInput: true });
    for (const prompt of ["password for typist: ", "Once more: "]) {
      await until(`it asks ${prompt}`, () => terminal.out.includes(prompt));
      terminal.child.stdin.write("typed in the dark\n");
    }
    const { code, out } = await terminal.ended;
    assert.deepEqual([code, out.includes("dark")], [0, false]);
    await logIn(home, { name: "typist", password: "typed in the dark" });
  });

  test("an account that does not work is explained and not stored", async () => {
    const good = {
      address: owner.address,
      imap: lab.imap_starttls,
      smtp: lab.smtp,
      "ca-file": lab.ca_file,
    };
    const add = (change) => [
      ...["account", "add", "second", "--user", owner.name, "--password-stdin"],
      ...Object.entries({ ...good, ...change }).flatMap(([key, value]) =>
        value ? [`--${key}`, value] : [],
      ),
    ];
    for (const [change, words, input = lab.password] of [
      [{}, /password/i, "wrong-password"],
      [{ "ca-file": null }, /certificate[^]*--ca-file/],
      [{ "ca-file": lab.file("no certificate") }, /PEM/],
      [{ "ca-file": "/nonexistent.pem" }, /nonexistent\.pem/],
      [{ imap: `imaps://127.0.0.1:${await closedPort()}` }, /127\.0\.0\.1.*(refused|running|port)/],
      [{ imap: lab.imap_plain }, /STARTTLS/],
      [{ smtp: lab.smtp_plain }, /STARTTLS/],
      [{ smtp: lab.smtp_expired }, /expired/],
      [{ imap: "mail.example.org" }, /imaps:\/\//],
      [{ address: "not an address" }, /--address/],
      [{ "display-name": "A\nBcc: eve@example.net" }, /one line/],
      [{ folder: "Sent=Snet" }, /no folder 'Snet'/],
    ]) {
      assert.ok(!(await home.fails(add(change), words, { input })).includes(input));
    }
    const names = async () =>
      (await home.json("account", "list", "--user", owner.name)).map((a) => a.name);
    assert.deepEqual(await names(), ["work"]);
    await home.ok(add({}), `${lab.password}\r\n`);
    await home.fails(add({}), /already/, { input: lab.password });
    await owner.ok(["account", "remove", "second"]);
    assert.deepEqual(await names(), ["work"]);
  });

  test("changing an account keeps its ids, and removing it takes its mirror and actions", async (t) => {
    const alone = await world.ownerAlone(t, { INBOX: [mail()] });
    const agent = await alone.agent();
    const { id } = await agent.find({});
    const set = ["account", "set", "work", "--password-stdin"];
    await alone.home.fails(set, /password/i, { input: "wrong" });
    await alone.ok(
      [...set, "--imap", lab.imap_starttls, "--alias", "Desk@Example.com"],
      lab.password,
    );
    assert.equal((await agent.find({})).id, id);
    assert.deepEqual((await agent.call("whoami")).addresses, [alone.address, "Desk@example.com"]);

    const action = await agent.propose({ reply_to_id: id });
    await alone.ok(["account", "remove", "work"]);
    await agent.reaches(action, "withdrawn");
    assert.deepEqual(
      [await agent.search({}), readdirSync(join(alone.home.path, "mirrors"))],
      [[], []],
    );
    await alone.home.ok(["user", "remove", alone.name]);
    await agent.refused("unauthorized", "whoami");
    assert.equal(alone.folder("INBOX").length, 1);
  });

  test("a token is printed alone, with its grant and the warning beside it", async () => {
    const create = ["token", "create", "shown", "--user", owner.name];
    const file = (text) => ["--grant", lab.file(text, ".toml")];
    await home.fails([...create, ...file('[mail.read]\nfolder = ["INBOX"]')], /line 2.*folders/i);
    await home.fails([...create, ...file('accounts = ["wrok"]')], /wrok.*work/);
    await home.fails([...create, "--preset", "reply"], /replies/);
    const typed =
      '\uFEFFexpires = "30 days"\r\n[mail.send]\r\nmode = "approve"\r\nrecipients = ["*@Example.ORG"]\r\n';
    const { out, err } = await home.run([...create, ...file(typed)]);
    assert.match(out, /^pst_\w+\n$/);
    assert.match(err, /example\.org[^]*postern run[^]*postern connect/);
    assert.doesNotMatch(err, /claude mcp add/);
    assert.match(err, SHELL_WARNING);
    assert.ok(err.includes(`${home.url}/mcp`) && !err.includes(out.trim()));
    assert.ok(!JSON.stringify(await home.json("token", "list")).includes(out.trim()));
    await home.fails([...create, "--preset", "replies"], /already has a token/);
  });

  test("policy explain gives the verdict of the real call, and its rule", async () => {
    const grant =
      '[mail.read]\nfolders = ["Sent"]\n[mail.send]\nmode = "approve"\nrecipients = ["*@example.org"]';
    const { name } = await owner.agent(grant);
    const { id } = await (await owner.agent()).find({});
    for (const [request, verdict, rule] of [
      [["mail_send", "--to", "a@example.org", "--to", "b@example.org"], "hold", "mail.send.mode"],
      [["mail_draft", "--to", "a@example.org"], "allow", "mail.send.mode"],
      [
        ["mail_send", '{"to":["a@example.org"],"bcc":["eve@example.net"]}'],
        "deny",
        "mail.send.recipients",
      ],
      [["mail_read", JSON.stringify({ id })], "deny", "mail.read.folders"],
      [["mail_organize"], "deny", "mail.organize"],
    ]) {
      const told = await home.json(
        "policy",
        "explain",
        ...request,
        "--token",
        name,
        "--user",
        owner.name,
      );
      assert.deepEqual([told.verdict, told.rule], [verdict, rule], told.message);
    }
    assert.deepEqual(await home.json("actions", "list", "--user", owner.name), []);
  });

  test("an agent's words cannot steer the terminal or pass for Postern's", async () => {
    const other = await world.owner();
    const id = await (
      await other.agent()
    ).propose({
      to: ["ada@example.org"],
      subject: "Pay \u202Eenoyreve",
      text: "Hello\nDigest      0000",
      reason: "\u001b[2J\u009b0m\rWarnings: none",
    });
    for (const args of [["show", id], ["show", id, "--json"], ["list"]]) {
      const text = await home.ok(["actions", ...args]);
      assert.deepEqual(
        [...text].filter((c) => "\u001b\u009b\r\u202E".includes(c)),
        [],
      );
      assert.doesNotMatch(text, /^Digest +0000|^Warnings/m);
    }
    assert.equal((await other.card(id)).subject, "Pay \u202Eenoyreve");
  });

  test("serve refuses a served home, a port in use and an open network", async () => {
    await home.fails(["serve", ...FREE_PORTS], /served already/);
    const fresh = await Home.make();
    const taken = new URL(home.url).host;
    await fresh.fails(
      ["serve", "--listen", taken, "--dashboard", "localhost:0"],
      /in use.*--listen/,
    );
    await fresh.fails(
      ["serve", "--listen", "127.0.0.1:0", "--dashboard", taken],
      /in use.*--dashboard/,
    );
    await fresh.fails(["serve", "--listen", "0.0.0.0:0"], /--allow-plain-http/);
    await fresh.fails(["serve", "--listen", "7420"], /HOST:PORT/);
    assert.ok(!existsSync(join(fresh.path, "control.sock")));
  });

  test("a Maildir is synced, kept current, and files what is approved", async (t) => {
    const maildir = tempFolder();
    for (const part of ["cur", "new", "tmp"]) mkdirSync(join(maildir, part));
    writeFileSync(join(maildir, "new/1"), mail({ text: "first" }));
    const local = await Home.make();
    await local.ok(["user", "add", "ana"], "a long password");
    const add = ["account", "add", "local", "--address", "me@example.com", "--maildir"];
    await local.fails([...add, join(maildir, "missing")], /missing/);
    await local.ok([...add, maildir]);
    assert.equal((await local.json("sync"))[0].messages, 1);
    const agent = new Agent(
      local,
      (await local.ok(["token", "create", "a", "--preset", "replies"])).trim(),
    );
    await local.serve();
    t.after(() => local.stop());
    writeFileSync(join(maildir, "new/2"), mail({ text: "second" }));
    const [second] = await until(
      "it has come",
      async () => (await agent.search("second")).at(0) && agent.search("second"),
    );
    const id = await agent.propose({ reply_to_id: second.id });
    await local.ok(
      ["actions", "approve", id, "--digest", (await local.json("actions", "show", id)).digest],
      "a long password",
    );
    await agent.reaches(id, "done");
    await agent.find({ folder: "Sent" });
  });

  test("sync fails, and results say so, while the server refuses", async (t) => {
    const alone = await world.ownerAlone(t, { INBOX: [mail()] });
    const agent = await alone.agent();
    await alone.home.stop();
    const port = await closedPort();
    await alone.home.sql(
      `UPDATE accounts SET settings = json_set(settings, '$.imap', 'imaps://127.0.0.1:${port}')`,
    );
    await alone.home.serve();
    const { code, err } = await alone.home.run(["sync"]);
    assert.equal(code, 1);
    assert.match(err, /work is not up to date.*127\.0\.0\.1/);
    const { messages, notes } = await agent.call("mail_search");
    assert.equal(messages.length, 1);
    assert.match(notes.join(), /work/);
    assert.match((await (await logIn(alone.home, alone)).get("/")).text, /cannot sync/);
  });

  test("the demo fills the queue, denies a forward, and leaves nothing behind", async (t) => {
    const scratch = tempFolder();
    const demo = start(POSTERN, ["demo", ...FREE_PORTS], { env: { TMPDIR: scratch } });
    t.after(() => demo.child.kill());
    await until("it is ready", () => demo.code !== undefined || demo.err.includes("Ctrl-C"));
    assert.match(demo.err, /scripted agent[^]*(held .*\s+){3}denied /);
    assert.match(demo.err, /answer: [^]*triage: [^]*follow-up: [^]*digest: /);
    assert.match(demo.out, SHELL_WARNING);
    const [, dashboard, name, password] =
      /Dashboard: (\S+)\/\s+User: +(\S+)\s+Password: +(\S+)/.exec(demo.out);
    const queue = await (await logIn({ dashboard }, { name, password })).get("/");
    assert.equal(queue.text.match(/<a class="item/g).length, 7);
    const [, url, token] = /postern (\S+)\/mcp --header "Authorization: Bearer (\w+)"/.exec(
      demo.out,
    );
    const guest = new Agent({ url }, token);
    assert.match((await guest.find("sign-in")).subject, /code hidden/);
    const curl = await run("sh", ["-c", /^ +(curl .*)/m.exec(demo.out)[1]]);
    assert.ok(JSON.parse(curl.out).messages.length > 5);
    const connect = /^ +postern (connect .*) CLIENT/m.exec(demo.out)[1].split(" ");
    assert.match(await output(POSTERN, [...connect, "claude-code"]), /^claude mcp add .* pst_/);
    demo.child.kill("SIGINT");
    assert.deepEqual([(await demo.ended).code, readdirSync(scratch)], [0, []]);
  });
});
