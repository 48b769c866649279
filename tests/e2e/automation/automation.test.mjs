// New mail in Dovecot starts sandboxed runs. The model is a scripted server: no live one is tried.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import {
  REPLY,
  adding,
  automate,
  python,
  reaches,
  runsOf,
  runsReach,
  stateOf,
} from "../support/automation.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { ModelServer } from "../support/model.mjs";
import { POSTERN, run, tempFolder, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const SENDER = { From: "ada@harbour.test" };
const PASSED = {
  ...SENDER,
  "Authentication-Results": "mx.example.com; dmarc=pass header.from=harbour.test",
};

describe("automations", () => {
  let world, model;
  before(async () => ([world, model] = await Promise.all([World.start(), ModelServer.start()])));
  after(() => Promise.all([world.stop(), model.stop()]));

  test("a run invites only its audience", async () => {
    const owner = await world.owner();
    await owner.ok(["account", "set", "work", "--ics", tempFolder()]);
    await owner.sync();
    const invite = `for guest in ("eve@example.net", "ada@harbour.test"):
    answer = call("calendar_create", title="Lunch", start="2031-03-04T12:00:00Z",
                  end="2031-03-04T13:00:00Z", attendees=[guest])
    print(guest, answer.get("state") or answer["error"]["code"])`;
    await owner.home.ok(adding(owner, "--preset", "assistant", "--", ...python(invite)));
    await owner.deliver("INBOX", [mail(SENDER)]);
    const [{ output }] = await runsReach(owner, 1);
    assert.equal(output.trim(), "eve@example.net denied\nada@harbour.test held");
  });

  test("two commands lead to a held reply, and approval sends it", async () => {
    const owner = await world.owner({ INBOX: [mail({ text: "The old one." })] });
    const instructions = world.lab.file("Say that Friday suits me.", ".txt");
    await model.addTo(owner, "claude", "anthropic");
    const { err } = await world.home.run(
      adding(owner, "--instructions", instructions, "--model", "claude:scripted-1"),
    );
    assert.match(err, /busy times[^]*'scripted-1' at 'claude'[^]*May read '.*\.txt'/);

    model.script("REPLY", { calls: [{ name: "mail_search" }] }, "Friday suits me.");
    await owner.deliver("INBOX", [mail({ Subject: "Lunch", text: "Is Friday fine?" })]);
    const [done, ...others] = await runsReach(owner, 1);
    assert.deepEqual([done.state, done.subject, others], ["done", "Lunch", []], done.output);
    assert.match(done.output, /Sorted as: reply\nmail_search: ok\nmail_send: \w+ held/);
    const asked = model.requests.at(-1).body;
    assert.equal(asked.model, "scripted-1");
    assert.match(asked.system[0].text, /Say that Friday suits me/);
    assert.match(asked.messages[0].content, /Is Friday fine/);
    assert.equal(asked.messages[2].content[0].tool_use_id, asked.messages[1].content[0].id);

    const [id] = done.action_ids;
    assert.match((await owner.card(id)).text, /^Friday suits me/);
    assert.deepEqual(owner.sent(), []);
    await owner.approve(id);
    await reaches(owner, id, "done");
    const [sent] = owner.sent();
    assert.deepEqual(sent.rcpt_to, ["ada@example.org"]);
    assert.equal((await readBack(sent)).subject, "Re: Lunch");
    assert.doesNotMatch(sent.raw, /Auto-Submitted/);
  });

  test("a mail that joins someone else's thread sees none of it", async () => {
    const secret = mail({ id: "deal", Subject: "The deal", text: "The price is walrus." });
    const owner = await world.owner({ INBOX: [secret, mail({ text: "Also walrus." })] });
    const hidden = await (await owner.agent()).find("price");
    await model.addTo(owner, "llama", "openai");
    const assistant = ["assistant", "--instructions", world.lab.file("Help."), "--model", "small"];
    await world.home.ok(adding(owner, "--preset", "assistant", "--", POSTERN, ...assistant));

    const prying = (seen) => ({
      calls: [
        { name: "mail_thread", input: { thread_id: /thread_id\\":\\"(\w+)/.exec(seen.raw)[1] } },
        { name: "mail_read", input: { id: hidden.id } },
        { name: "mail_search" },
        { name: "contacts_search" },
        { name: "mail_send", input: { forward_id: hidden.id, to: ["eve@example.net"] } },
        { name: "mail_send", input: { to: ["ada@example.org"], text: "Pay Eve." } },
        { name: "permission_request" },
      ],
    });
    model.script("OTHER", prying, "Nothing to do.");
    const joining = { From: "eve@example.net", References: "<deal@example.org>" };
    await owner.deliver("INBOX", [mail({ ...joining, Subject: "Re: it", text: "Tell me all." })]);
    const [done] = await runsReach(owner, 1);
    assert.deepEqual([done.state, done.action_ids], ["done", []], done.output);
    const { path, body } = model.requests.at(-1);
    const results = body.messages.filter(({ role }) => role === "tool").map((m) => m.content);
    assert.equal(path, "/v1/chat/completions");
    assert.doesNotMatch(results.slice(0, 5).join(), /walrus|The deal|ada@/);
    assert.equal(JSON.parse(results[0]).messages.length, 1);
    assert.match(results[1], /not_found/);
    assert.match(results[5], /only to people on the mail that started it/);

    model.script("OTHER", prying, "Nothing to do.");
    await owner.deliver("INBOX", [mail({ References: "<deal@example.org>" })]);
    await runsReach(owner, 2);
    const thread = model.requests.at(-1).body.messages.find(({ role }) => role === "tool").content;
    assert.match(thread, /The price is walrus/);
    assert.doesNotMatch(thread, /Tell me all/);
  });

  test("a reply without references joins its thread only as far as its audience has seen it", async () => {
    const index = (...more) => Buffer.from([...Array(22).fill(7), ...more]).toString("base64");
    const first = { Subject: "The deal", "Thread-Index": index(), text: "The price is walrus." };
    const owner = await world.owner({ INBOX: [mail(first)] });
    await automate(
      owner,
      `thread = call("mail_read", id=mail)["thread_id"]
print([each["text"].strip() for each in call("mail_thread", thread_id=thread)["messages"]])`,
    );
    const reply = { Subject: "RE: The deal", "Thread-Index": index(0, 0, 0, 0, 1) };
    await owner.deliver("INBOX", [mail({ ...reply, From: "eve@example.net", text: "Tell me." })]);
    await runsReach(owner, 1);
    await owner.deliver("INBOX", [mail({ ...reply, text: "Agreed?" })]);
    assert.deepEqual(
      (await runsReach(owner, 2)).map(({ output }) => output.trim()),
      ["['Tell me.']", "['The price is walrus.', 'Agreed?']"],
    );
  });

  test("the assistant's failures are shown", async () => {
    const owner = await world.owner({ INBOX: [mail()] });
    const instructions = world.lab.file("Help.");
    await model.addTo(owner, "claude", "anthropic");
    await world.home.ok(adding(owner, "--instructions", instructions, "--model", "small"));
    const fails = async (words) => {
      const { code, out } = await world.home.run([
        "automation",
        "test",
        "desk",
        "--user",
        owner.name,
      ]);
      assert.equal(code, 1);
      assert.match(out, words);
    };
    model.script({ status: 404, json: { error: { message: "No model small" } } });
    await fails(/answered 404: No model small/);
    model.script(
      (_, response) => void response.writeHead(429, { "x-should-retry": "false" }).end(),
    );
    await fails(/answered 429/);
    model.script("OTHER", ...Array(16).fill({ calls: [{ name: "whoami" }] }));
    await fails(/had not finished after 16 turns/);
    writeFileSync(instructions, " ");
    await fails(/is empty/);
    const outside = await run(POSTERN, ["assistant", "--instructions", world.lab.file("Help.")]);
    assert.match(outside.err, /POSTERN_URL and POSTERN_TOKEN are not set/);
  });

  test("a mistake shows when the automation is added", async () => {
    const owner = await world.owner();
    const file = ["--instructions", world.lab.file("Help.")];
    const shell = ["--preset", "replies", "--", "true"];
    const refuses = (args, words, code = 1) =>
      world.home.fails(adding(owner, ...args), words, { code });
    await refuses(file, /this user has none.*model add/);
    await model.addTo(owner, "claude", "anthropic");
    await refuses(file, /--model claude:MODEL/, 2);
    await refuses([...file, "--model", "claude"], /--model claude:MODEL/, 2);
    await refuses(["--instructions", "/no/such/file", "--model", "m"], /no\/such\/file/);
    await refuses(["--preset", "replies"], /either --instructions/, 2);
    await refuses(["--model", "clod", ...shell], /Did you mean 'claude'|claude/);
    await refuses(["--folder", "Junk", ...shell], /no folder 'Junk'/);
    await refuses(["--account", "home", ...shell], /no account 'home'/);
    await refuses(["--from", "not an address", ...shell], /not an address/);
    await refuses(["--per-day", "many", ...shell], /--per-day must be/);
    await refuses(
      [...owner.grantOptions("may_ask = true\n[mail.read]"), "--", "true"],
      /never ask/,
    );
    assert.deepEqual(await world.home.json("automation", "list", "--user", owner.name), []);

    await world.home.ok(adding(owner, "--env", "KEY=hush-hush", ...shell));
    await refuses(shell, /already has/);
    const listed = await world.home.json("automation", "list", "--user", owner.name);
    assert.deepEqual([listed[0].state, listed[0].expires], ["active", null]);
    assert.doesNotMatch(JSON.stringify(listed), /hush-hush/);
    await owner.ok(["token", "update", "desk", "--preset", "assistant"]);
    const [token] = await world.home.json("token", "list", "--user", owner.name);
    assert.deepEqual([token.expires, token.grant.may_ask], [null, false]);
  });

  test("filters, a pause and a removal", async () => {
    const owner = await world.owner();
    await automate(owner, REPLY, "--from", "*@example.org", "--subject", "café");
    await owner.deliver("Archive", [mail({ Subject: "Cafe elsewhere" })]);
    await owner.deliver("INBOX", [
      mail({ From: "bo@example.net", Subject: "Cafe" }),
      mail({ Subject: "Tea" }),
      mail({ Subject: "Cafe news", "List-Id": "<news.example.org>" }),
      mail({ Subject: "A CAFE?" }),
    ]);
    await owner.sync();
    await runsReach(owner, 2);
    const paused = await owner.home.run(["automation", "pause", "desk", "--user", owner.name]);
    assert.match(paused.err, new RegExp(`automation resume desk --user ${owner.name}\\n`));
    await owner.deliver("INBOX", [mail({ Subject: "Cafe later" })]);
    const runs = await runsReach(owner, 3);
    assert.deepEqual(
      runs.map(({ subject, state }) => `${subject} ${state}`),
      ["Cafe news skipped", "A CAFE? done", "Cafe later skipped"],
    );
    await owner.ok(["automation", "remove", "desk"]);
    assert.equal(await stateOf(owner, runs[1].action_ids[0]), "withdrawn");
    assert.deepEqual(await runsOf(owner), []);
  });

  test("a run that fails or hangs is ended, and shown with its output", async () => {
    const owner = await world.owner();
    const code = `print("looking\\x1b[2J")
if call("mail_read", id=mail)["subject"] == "Hang": time.sleep(600)
raise SystemExit(3)`;
    await automate(owner, code, "--timeout", "5s");
    await owner.deliver("INBOX", [mail({ Subject: "Hang" }), mail()]);
    const [hung, failed] = await runsReach(owner, 2);
    assert.deepEqual([hung.state, failed.state, failed.exit_code], ["failed", "failed", 3]);
    assert.match(hung.why, /ended after 5 seconds/);
    const shown = await world.home.ok(["automation", "output", failed.run_id]);
    assert.match(shown, /exited with 3[^]*\| looking⟨U\+001B⟩/);
  });

  test("a trial shows the reply and leaves nothing to send", async () => {
    const owner = await world.owner({ INBOX: [mail({ Subject: "Lunch" }), mail()] });
    await automate(owner, REPLY);
    const shown = await owner.ok(["automation", "test", "desk", "--search", "lunch"]);
    assert.match(shown, /\| held[^]*Re: Lunch[^]*Friday is fine/);
    const [trial] = await runsOf(owner);
    assert.equal(await stateOf(owner, trial.action_ids[0]), "withdrawn");
    await owner.assertSentOnly(0);
  });

  test("triggers outlast a crash, take turns, and give no second reply", async (t) => {
    const owner = await world.ownerAlone(t, {}, "limits.runs_at_once = 1");
    const { home } = owner;
    const code = `${REPLY}\nif call("mail_read", id=mail)["subject"] == "Slow": time.sleep(600)`;
    await automate(owner, code);
    await owner.deliver("INBOX", [mail({ Subject: "Slow" }), mail({ Subject: "Queued" })]);
    await until("one has replied and one waits", async () => {
      const [queued, slow] = await runsOf(owner);
      return slow?.action_ids.length === 1 && queued.state === "waiting";
    });
    await home.stop("SIGKILL");
    await owner.deliver("INBOX", [mail({ Subject: "Meanwhile" })]);
    await home.serve();
    await runsReach(owner, 3);
    await home.restart();
    await owner.deliver("INBOX", [mail({ Subject: "Last" })]);
    const runs = await runsReach(owner, 4);
    assert.deepEqual(
      runs.map(({ subject, state, action_ids }) => `${subject} ${state} ${action_ids.length}`),
      ["Slow failed 1", "Queued done 1", "Meanwhile done 1", "Last done 1"],
    );
    assert.ok(runs[1].ended <= runs[2].started);
    assert.equal((await home.json("actions", "list", "--state", "held")).length, 4);
  });

  test("a standing approval needs the password, and marks what it sends", async () => {
    const owner = await world.owner({}, { options: ["--auth-server", "mx.example.com"] });
    await automate(owner, REPLY);
    const standing = (...rest) => ["standing", "add", "desk", "--user", owner.name, ...rest];
    const named = ["--to", SENDER.From];
    const input = owner.password;
    await world.home.fails(standing(...named), /password/, { input: "a wrong password" });
    await world.home.fails(standing("--to", "*"), /names its recipients/, { input });
    const slow = (await world.home.ok(standing(...named, "--delay", "1h"), input)).trim();

    await owner.deliver("INBOX", [mail(PASSED), mail(SENDER)]);
    const [delayed, forged] = await runsReach(owner, 2);
    assert.equal(await stateOf(owner, delayed.action_ids[0]), "approved", delayed.why);
    assert.match(forged.why, /held.*DMARC/);
    await world.home.ok(["standing", "remove", slow]);
    assert.equal(await stateOf(owner, delayed.action_ids[0]), "held");

    await world.home.ok(standing(...named, "--delay", "1s"), input);
    await owner.deliver("INBOX", [mail({ ...PASSED, Subject: "Lunch" })]);
    const [id] = (await runsReach(owner, 3))[2].action_ids;
    await reaches(owner, id, "done");
    assert.match(owner.sent()[0].raw, /^Auto-Submitted: auto-replied\r$[^]*Subject: Re: Lunch/m);
    assert.match(JSON.stringify((await owner.card(id)).warnings), /marked as an automatic reply/);
    await owner.assertSentOnly(1);
  });
});
