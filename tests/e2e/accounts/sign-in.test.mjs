// OAuth from the command line, against doubles of the sign-in services and real Dovecot.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { CloudWorld, GOOGLE_CLIENT, MICROSOFT_CLIENT } from "../support/cloud.mjs";
import { Home } from "../support/home.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";

let world, cloud;
before(async () => ({ cloud } = world = await CloudWorld.start()));
after(() => world.stop());

const LETTER = { to: ["ana@example.net"], subject: "Hello", text: "Hello." };
const SECRET = `${GOOGLE_CLIENT.secret}\n`;
const adding = (owner, client, ...more) => [
  "account",
  "add",
  "work",
  "--address",
  owner.address,
  "--client-id",
  client.id,
  ...more,
];
const byImap = (owner, ...more) => adding(owner, MICROSOFT_CLIENT, "--via", "imap", ...more);
const accounts = (owner) => owner.home.json("account", "list", "--user", owner.name);
const steer = (owner, changes) => cloud.steer(`oauth/${owner.address}`, changes);

async function signedIn(changes = {}, home = world.home) {
  const owner = await world.person("outlook.com", home);
  await steer(owner, changes);
  await world.signIn(owner, "--via", "imap");
  return owner;
}

async function ownHome(t, more = "") {
  const home = await Home.make(more + cloud.settings);
  t.after(() => home.stop());
  return home;
}

test("a sign-in on loopback reads and sends by XOAUTH2, and no token is stored or shown in clear", async () => {
  const owner = await world.person("outlook.com");
  await owner.deliver("INBOX", [mail({ Subject: "By token" })]);
  await world.signIn(owner, "--via", "imap");
  const agent = await owner.agent();
  assert.equal((await agent.call("mail_search")).messages[0].subject, "By token");
  assert.deepEqual((await owner.release(agent, await agent.propose(LETTER))).rcpt_to, LETTER.to);
  const { access_tokens, refresh_tokens } = await steer(owner);
  const { path, server } = world.home;
  const kept = readdirSync(path).filter((name) => name.startsWith("state.db"));
  const seen = [
    server.err,
    JSON.stringify(await accounts(owner)),
    ...kept.map((name) => readFileSync(join(path, name), "latin1")),
  ].join();
  for (const token of [...access_tokens, ...refresh_tokens]) assert.ok(!seen.includes(token));
});

test("with no gateway running, the redirect can be pasted, and only its own is taken", async (t) => {
  const owner = await world.person("outlook.com", await ownHome(t));
  const running = await cloud.beginSignIn(owner, byImap(owner));
  const redirect = await cloud.consent(running.link);
  const forged = redirect.replace(/state=./, "state=%21");
  assert.match(await (await fetch(forged)).text(), /not the sign-in/);
  running.child.stdin.write(`${forged}\n`);
  await until("it objects", () => /not the address/.test(running.err));
  running.child.stdin.end(`  ${redirect}\r\n`);
  assert.equal((await running.ended).code, 0, running.err);
  await owner.sync();
  await assert.rejects(fetch(redirect));
});

test("Microsoft's device code signs in, or is declined", async () => {
  for (const [answer, code, words] of [
    ["", 1, /declined/],
    ["yes", 0, /Added work/],
  ]) {
    const owner = await world.person("outlook.com");
    const running = await cloud.beginSignIn(owner, byImap(owner, "--device-code"));
    const form = { code: /enter the code (\w+)/.exec(running.err)[1], user: owner.address, answer };
    await cloud.send("POST", running.link, new URLSearchParams(form).toString());
    assert.equal((await running.ended).code, code, running.err);
    assert.match(running.err, words);
    assert.equal((await accounts(owner)).length, 1 - code);
  }
});

test("a sign-in that goes wrong is explained, and stores nothing", async () => {
  const [google, microsoft] = [await world.person("gmail.com"), await world.person("outlook.com")];
  await cloud.steer("oauth/staff@outlook.com", { fault: "needs-admin" });
  for (const [owner, input, choice, words] of [
    [google, SECRET, { answer: "" }, /declined/],
    [google, "wrong\n", {}, /invalid_client.*Check the client id and its secret/],
    [
      google,
      SECRET,
      { without: "https://mail.google.com/" },
      /did not grant https:..mail.*Tick every box/,
    ],
    [microsoft, "", { without: "offline_access" }, /no lasting access/],
    [microsoft, "", { user: "staff@outlook.com" }, /AADSTS65001.*administrator/],
    [microsoft, "", { user: "another@outlook.com" }, /refused/],
  ]) {
    const args = owner === google ? adding(owner, GOOGLE_CLIENT) : byImap(owner);
    const { code, err } = await cloud.signIn(owner, args, input, choice);
    assert.equal(code, 1, err);
    assert.match(err, words);
    assert.deepEqual(await accounts(owner), []);
  }
});

test("a token goes to no server but its provider's", async () => {
  const owner = await signedIn();
  for (const [option, url] of [
    ["--imap", world.lab.imap_starttls],
    ["--smtp", world.lab.smtp],
    ["--caldav", cloud.url],
  ]) {
    await world.home.fails(
      ["account", "set", "work", "--user", owner.name, option, url],
      /no other server/,
    );
  }
  await owner.ok(["account", "set", "work", "--display-name", "Ada"]);
  await owner.sync();
});

test("callers at the same time share one refresh, whose token survives kill -9", async (t) => {
  const home = await ownHome(t);
  const owner = await signedIn({ strict: true }, home);
  await home.serve();
  const agent = await owner.agent();
  for (let round = 0; round < 3; round++) {
    await home.stop("SIGKILL");
    const before = await steer(owner);
    await home.serve();
    await Promise.all([owner.sync(), agent.call("mail_draft", { ...LETTER, text: `${round}` })]);
    const now = await steer(owner);
    assert.deepEqual([now.refreshes - before.refreshes, now.refused], [1, 0]);
    // It came with the token that the last process was given, so all before that are dead.
    assert.deepEqual(now.refresh_tokens.slice(0, -1), before.refresh_tokens.slice(-1));
  }
});

test("a token that has run out is renewed", async () => {
  const owner = await signedIn({ life: 4 });
  const agent = await owner.agent();
  const { access_tokens } = await steer(owner, { life: 3600 });
  const { exp } = JSON.parse(Buffer.from(access_tokens.at(-1).split(".")[1], "base64url"));
  await until("it has run out", () => Date.now() > exp * 1000);
  await owner.release(agent, await agent.propose(LETTER));
  assert.equal(owner.sent().length, 1);
});

test("a busy or silent sign-in service does not end the sign-in", async (t) => {
  const owner = await signedIn({}, await ownHome(t));
  for (const [fault, words] of [
    ["busy", /status 429.*later/],
    ["empty", /status 200.*later/],
  ]) {
    await steer(owner, { fault });
    assert.match((await owner.home.run(["sync"])).err, words);
    assert.equal((await accounts(owner))[0].sign_in_again, false);
  }
  await steer(owner, { fault: "" });
  await owner.sync();
});

test("a revoked sign-in says so, is not tried again, and what was approved waits for the next", async (t) => {
  const home = await ownHome(t, '[outbox]\nfirst_retry = "15 minutes"\n');
  const owner = await signedIn({}, home);
  await steer(owner, { revoke: "all" });
  await home.serve();
  await until("it is known", async () => (await accounts(owner))[0].sign_in_again);
  assert.match((await accounts(owner))[0].problem, /^Sign in again.*account sign-in work.*revoked/);
  const agent = await owner.agent();
  const [approved, held] = [
    await agent.propose(LETTER),
    await agent.propose({ ...LETTER, text: "Two" }),
  ];
  assert.match(JSON.stringify(await owner.card(held)), /until you sign in again/);
  await owner.approve(approved);
  await until("it waits", async () => /Sign in again/.test((await owner.card(approved)).problem));
  await home.restart();
  assert.equal((await home.run(["sync"])).code, 1);
  assert.deepEqual([(await steer(owner)).refused, owner.sent()], [1, []]);

  const { code, err } = await cloud.signIn(owner, ["account", "sign-in", "work"]);
  assert.equal(code, 0, err);
  await agent.reaches(approved, "done");
  assert.deepEqual([owner.sent().length, (await owner.card(held)).state], [1, "held"]);
  await owner.sync();
  await owner.ok(["account", "remove", "work"]);
  assert.equal(await home.sql("SELECT count(*) FROM sign_ins"), "0\n");
});
