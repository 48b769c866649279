// An automation is changed, tried, stopped and run again, and its trouble finds its owner.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { REPLY, automate, runsOf, runsReach, stateOf } from "../support/automation.mjs";
import { launch } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { ModelServer } from "../support/model.mjs";
import { hurry, receiver } from "../support/notices.mjs";
import { sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser, model;
before(async () => {
  [world, browser, model] = await Promise.all([World.start(), launch(), ModelServer.start()]);
});
after(() => Promise.all([browser.close(), world.stop(), model.stop()]));

const SENDER = { From: "ada@harbour.test" };
const PASSED = {
  ...SENDER,
  "Authentication-Results": "mx.example.com; dmarc=pass header.from=harbour.test",
};
const stored = async (owner) =>
  (await world.home.json("automation", "list", "--user", owner.name))[0];

async function arrive(owner, message, address) {
  await owner.deliver("INBOX", [message], address);
  await owner.sync();
}

test("a change keeps replies and standing approvals, and a run that is repeated releases nothing", async (t) => {
  const owner = await world.owner({}, { options: ["--auth-server", "mx.example.com"] });
  await automate(owner, REPLY);
  await owner.ok(["standing", "add", "desk", "--to", SENDER.From, "--delay", "1h"], owner.password);
  await arrive(owner, mail({ ...SENDER, Subject: "Forged" }));
  await runsReach(owner, 1);
  await owner.ok(["automation", "set", "desk", "--subject", "lunch", "--per-day", "9"]);
  await world.home.fails(
    ["automation", "set", "desk", "--user", owner.name, "--folder", "Clinets"],
    /Clinets/,
  );
  await arrive(owner, mail({ ...PASSED, Subject: "Other" }));
  await arrive(owner, mail({ ...PASSED, Subject: "Lunch" }));
  const [forged, released] = await runsReach(owner, 2);
  assert.deepEqual(
    [await stateOf(owner, forged.action_ids[0]), await stateOf(owner, released.action_ids[0])],
    ["held", "approved"],
  );
  assert.equal((await stored(owner)).per_day, 9);

  const user = await sitDown(t, browser, owner, "desktop");
  await user.sees(/No standing approval released it\. Its sender did not pass DMARC/);
  assert.match(
    await user.page.locator(".items").innerText(),
    /Re: Forged[^]*Released, and about to leave[^]*Re: Lunch/,
  );
  await checkPage(user.page, "queue-released");

  await world.home.ok(["actions", "reject", released.action_ids[0]]);
  await world.home.ok(["automation", "retry", released.run_id]);
  const again = (await runsReach(owner, 3))[2];
  assert.match(again.why, /You started its run again/);
  assert.equal(await stateOf(owner, again.action_ids[0]), "held");

  await user.follow(
    "Agents",
    "Automations",
    "desk",
    "What it read, asked and was denied",
    "Revoke",
  );
  await user.sees(/The automation desk goes with it, and its 1 standing approval/);
});

test("a run is stopped, whether it waits or is under way", async (t) => {
  const owner = await world.owner();
  await automate(owner, "time.sleep(600)", "--per-day", "1");
  await arrive(owner, mail());
  await runsReach(owner, 1, /running/);
  await arrive(owner, mail());
  const [running, waiting] = await runsReach(owner, 2, /running|waiting/);
  const stranger = await logIn(world.home, await world.owner());
  for (const verb of ["stop", "retry"])
    assert.equal((await stranger.post(`/agents/run/${verb}?id=${running.run_id}`)).status, 404);
  await world.home.fails(["automation", "retry", running.run_id], /has not ended/);
  await world.home.ok(["automation", "stop", waiting.run_id]);
  const user = await sitDown(t, browser, owner, "phone");
  await user.follow("Agents", "Automations");
  await user.leaveBy(user.page.locator(`a[href$="${running.run_id}"]`));
  await user.press("Stop");
  await user.page.getByRole("button", { name: "Run again" }).waitFor();
  assert.deepEqual(
    (await runsOf(owner)).map(({ state }) => state),
    ["stopped", "stopped"],
  );
  assert.equal((await stored(owner)).state, "active");
});

test("a refused key is named, with the way to its fix, and the assistant is changed and tried", async (t) => {
  const owner = await world.owner({ INBOX: [mail({ Subject: "An old question" })] });
  const inbox = await receiver(t);
  await hurry(owner);
  await owner.ok(["notice", "add", "hook", "--webhook", inbox.url]);
  await owner.ok(
    ["model", "add", "claude", "--api", "anthropic", "--url", model.url, "--secret-stdin"],
    "an old key",
  );
  await owner.ok(["automation", "add", "desk", "--ready", "answer", "--model", "claude:small"]);
  await arrive(owner, mail({ Subject: "Thanks" }));
  const [failed] = await runsReach(owner, 1);
  assert.match(failed.why, /^The model's vendor refused the key/);
  assert.equal((await stored(owner)).state, "failing");
  assert.equal(JSON.parse((await inbox.nth(1)).body).type, "agents.attention");

  const user = await sitDown(t, browser, owner, "desktop");
  await user.sees(/The automation desk has failed\. The model's vendor refused the key/);
  await user.follow("Enter a new key");
  await checkPage(user.page, "model-key");
  await user.fill({ Key: model.key });
  await user.press("Save");
  await user.follow("Remove");
  await user.sees(/These tokens and automations lose it: desk/);
  await user.follow("Agents", "Automations", "Thanks");
  model.script("THANKS");
  await user.press("Run again");
  await user.page.getByText("Done", { exact: true }).waitFor();
  assert.doesNotMatch(await user.text(), /Needs attention/);

  model.offers = ["small", "large"];
  await user.follow("Automations", "desk", "Change");
  await user.field("Model").selectOption("claude:large");
  await user.fill({ Instructions: "Sign as Sam.", "For one sender": "3" });
  await checkPage(user.page, "automation-change");
  await user.press("Save");
  assert.equal((await stored(owner)).per_sender, 3);
  await user.follow("desk", "Try it");
  await user.fill({ Words: "old" });
  await user.press("Search");
  await checkPage(user.page, "automation-try");
  model.script("OTHER");
  await user.press("Try it");
  await user.page.getByText("Done", { exact: true }).waitFor();
  const { raw, body } = model.requests.at(-1);
  assert.equal(body.model, "large");
  for (const words of [/Sign as Sam/, /An old question/]) assert.match(raw, words);

  await user.follow("Tokens", "New token", "Right by right");
  await user.field("Pick for Models of claude").selectOption("large");
  assert.equal(await user.field("Models of claude").inputValue(), "large");
});

test("a new account is offered to an automation, which has it only once its owner agrees", async (t) => {
  const owner = await world.owner();
  await automate(owner, REPLY);
  const address = `second-${owner.address}`;
  await owner.addAccount("home", address, { INBOX: [mail()] });
  assert.deepEqual((await stored(owner)).accounts, ["work"]);
  const user = await sitDown(t, browser, owner, "desktop");
  await user.follow("Settings");
  await user.page.goto(`${user.page.url()}?done=connected`);
  await checkPage(user.page, "account-join");
  await user.follow("Add it to desk");
  await user.press("Save");
  assert.deepEqual((await stored(owner)).accounts, ["home", "work"]);
  await arrive(owner, mail({ From: "bo@harbour.test" }), address);
  assert.deepEqual(
    (await runsReach(owner, 1)).map(({ sender, state }) => [sender, state]),
    [["bo@harbour.test", "done"]],
  );
});
