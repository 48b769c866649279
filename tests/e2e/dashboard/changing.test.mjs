// Tokens are changed and renewed, and forms take a person's words and lose none of them.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { checkPage } from "../support/audit_page.mjs";
import { launch } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { connect } from "../support/mcp.mjs";
import { hurry, receiver } from "../support/notices.mjs";
import { until } from "../support/process.mjs";
import { newUser, sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser;
before(async () => ([world, browser] = await Promise.all([World.start(), launch()])));
after(() => Promise.all([browser.close(), world.stop()]));

const shown = (owner, name) => world.home.json("token", "show", name, "--user", owner.name);
const subjects = async (agent) => (await agent.search({})).map(({ subject }) => subject).sort();
const mailbox = () => ({
  INBOX: [mail({ Subject: "Lunch" })],
  Clients: [mail({ Subject: "Offer" })],
});

test("a token is widened and narrowed, and keeps its secret and what the form does not show", async (t) => {
  const owner = await world.owner(mailbox());
  await owner.ok(
    ["service", "add", "crm", "--url", "https://crm.example", "--secret-stdin"],
    "key",
  );
  const agent = await owner.agent(`[mail.read]\nfolders = ["INBOX"]
[mail.send]\nmode = "approve"\nrecipients = ["thread"]\nmax_recipients = 2
[[http]]\nservice = "crm"\nmethods = ["GET"]\npaths = ["/a"]\nper_day = 3
[[http]]\nservice = "crm"\nmethods = ["POST"]\npaths = ["/b"]`);
  const first = await shown(owner, agent.name);
  const user = await sitDown(t, browser, owner, "desktop");
  await user.follow("Agents", agent.name, "Change");
  await user.press("Preview");
  await user.sees(/Its rights stay as they are/);
  await user.press("Change");
  await user.fill({ Folders: "INBOX, Clinets" });
  await user.press("Preview");
  await user.isToldAt("Folders", /no folder named 'Clinets'/);
  await user.fill({ Folders: "INBOX", "Mails a day, at most": "5", Paths: "/c" });
  await user.field("Pick for Folders").selectOption("Clients");
  await checkPage(user.page, "token-change");
  await user.press("Preview");
  await user.sees(/No longer[^]*INBOX[^]*From now on[^]*Clients/);
  await checkPage(user.page, "token-difference");
  assert.deepEqual(await subjects(agent), ["Lunch"]);
  await user.press("Save the change");
  assert.deepEqual(await subjects(agent), ["Lunch", "Offer"]);
  const expected = structuredClone(first.grant);
  expected.mail.read.folders.push("Clients");
  expected.mail.send.per_day = 5;
  expected.http[0].paths = ["/c"];
  const { grant, expires } = await shown(owner, agent.name);
  assert.deepEqual([grant, expires], [expected, first.expires]);

  await user.follow("Change");
  await user.field("It may write").selectOption("none");
  await user.press("Preview");
  await user.press("Save the change");
  await agent.refused("denied", "mail_send", { to: ["ada@example.org"] });
});

test("its owner hears before a token expires, and renews it", async (t) => {
  const owner = await world.owner();
  const agent = await owner.agent("read-only");
  const inbox = await receiver(t);
  await hurry(owner);
  await owner.ok(["notice", "add", "hook", "--webhook", inbox.url]);
  await world.home.sql(
    `UPDATE tokens SET expires = unixepoch() + 7 * 86400 WHERE user_id = (SELECT id FROM users WHERE name = '${owner.name}')`,
  );
  await owner.agent("read-only");
  assert.equal(JSON.parse((await inbox.nth(1)).body).type, "agents.attention");
  const user = await sitDown(t, browser, owner, "phone");
  await user.sees(/The token agent1 expires in 7 days/);
  await user.follow("Renew it");
  await user.sees(/From now on\s+Expires in 90 days\.\s+What it may do/);
  await user.press("Save the change");
  assert.doesNotMatch(await user.text(), /Needs attention/);
  assert.ok(Date.parse((await shown(owner, agent.name)).expires) > Date.now() + 89 * 86400_000);
  await agent.call("whoami");
});

test("the form for a token takes a person's words, and drops none", async (t) => {
  const owner = await world.owner(mailbox());
  const user = await sitDown(t, browser, owner, "desktop");
  await user.sees(
    /Next: connect an agent\s+Next: switch on a ready automation\s+Next: get notices/,
  );
  await checkPage(user.page, "next-steps");
  await user.follow("Next: connect an agent", "Right by right");
  await user.fill({
    Name: "Work mail",
    "No older than": "6 months",
    "Other recipients": "bo@example.org",
  });
  await user.follow("Paste a grant file", "A preset", "Right by right");
  await user.press("Preview");
  await user.isToldAt("It may write", /need this right/);
  await user.field("It may write").selectOption("draft");
  await user.press("Preview");
  await user.press("Make the token");
  await user.sees(/Next: switch on a ready automation/);
  const { read, send } = (await shown(owner, "Work-mail")).grant.mail;
  assert.deepEqual(
    [read.max_age, send.recipients],
    ["180 days", ["thread", "known", "bo@example.org"]],
  );
  await user.page.reload();
  await user.sees(/has been made already/);

  await user.follow("Settings", "Profile");
  await user.field("Time zone").selectOption("Asia/Tokyo");
  await user.press("Save");
  await user.page.getByRole("button", { name: /as this browser does/ }).click();
  assert.equal(
    await user.field("Time zone").inputValue(),
    await user.page.evaluate("Intl.DateTimeFormat().resolvedOptions().timeZone"),
  );
});

test("a code of the home's owner lets one user add one local server", async () => {
  const { home, lab } = world;
  const [owner, other] = [await newUser(home, "--admin"), await newUser(home, "--admin")];
  const [own, foreign] = [await logIn(home, owner), await logIn(home, other)];
  const code = async () => (await home.ok(["user", "allow-local", owner.name])).trim();
  const model = { name: "local", api: "openai", url: lab.imap.replace("imaps", "https") };
  const add = (session, fields) => session.post("/settings/models/new", { ...model, ...fields });
  const local_code = await code();
  assert.match((await add(own, {})).text, /needs a code/);
  assert.match((await add(own, { local_code: "a guess" })).text, /That code is wrong/);
  assert.match((await add(foreign, { local_code })).text, /That code is wrong/);
  assert.equal((await add(own, { local_code, name: "not/a/name" })).status, 400);
  assert.equal((await add(own, { local_code })).status, 303);
  assert.match((await add(own, { local_code, name: "second" })).text, /That code is wrong/);

  const bridge = {
    name: "My bridge",
    address: `${owner.name}@example.com`,
    imap: lab.imap,
    smtp: lab.smtp,
    password: lab.password,
    ca_pem: readFileSync(lab.ca_file, "utf8"),
  };
  assert.match((await own.post("/settings/accounts/new", bridge)).text, /private network/);
  assert.equal(
    (await own.post("/settings/accounts/new", { ...bridge, local_code: await code() })).status,
    303,
  );
  await home.ok(["sync", "--user", owner.name]);
  assert.match(
    (await own.post("/settings/accounts/new", { ...bridge, name: "again" })).text,
    /added this mailbox already, as My-bridge/,
  );
  const moved = { ...bridge, smtp: lab.smtp_starttls, password: "", local_code: await code() };
  assert.match((await own.post("/settings/account?name=My-bridge", moved)).text, /password again/);
});

test("a broken account that is saved unchanged is not called up to date", async () => {
  const owner = await world.owner();
  await world.home.sql(
    `UPDATE accounts SET settings = json_set(settings, '$.ca_pem', '') WHERE settings ->> 'address' = '${owner.address}'`,
  );
  await world.home.restart();
  const session = await logIn(world.home, owner);
  const [{ imap, smtp }] = await world.home.json("account", "list", "--user", owner.name);
  const form = { address: owner.address, imap, smtp };
  assert.equal((await session.post("/settings/account?name=work", form)).status, 303);
  await until("it is shown as failing", async () => {
    const { text } = await session.get("/settings");
    assert.doesNotMatch(text, /Up to date/);
    return /Cannot sync/.test(text);
  });
});

test("a paused user is told by whom, and their token keeps one list of tools", async (t) => {
  const owner = await world.owner();
  const agent = await owner.agent();
  const admin = await newUser(world.home, "--admin");
  await (await logIn(world.home, admin)).post(`/settings/users/pause?name=${owner.name}`);
  assert.match(
    (await (await logIn(world.home, owner)).get("/")).text,
    new RegExp(`Paused by the admin ${admin.name}:`),
  );
  const client = await connect(agent);
  t.after(() => client.close());
  const names = ({ tools }) => tools.map(({ name }) => name);
  assert.deepEqual(names((await agent.request("/v1/tools")).json), names(await client.listTools()));
});

test("a token from `connect` may ask for more, unless its grant file says otherwise", async () => {
  const owner = await world.owner();
  for (const [options, asks] of [
    [[], true],
    [owner.grantOptions("[mail.read]"), false],
  ]) {
    const [token] = /pst_[\w-]+/.exec(await owner.ok(["connect", "claude-desktop", ...options]));
    const { tools } = (await new Agent(world.home, token).request("/v1/tools")).json;
    assert.equal(
      tools.some(({ name }) => name === "permission_request"),
      asks,
    );
  }
});

test("`serve` takes an empty folder for its home", async () => {
  const home = new Home();
  mkdirSync(home.path, { mode: 0o755 });
  await home.serve();
  await home.stop();
  assert.deepEqual(await home.json("user", "list"), []);
});
