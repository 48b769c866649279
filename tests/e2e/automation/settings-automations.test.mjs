// Automations and standing approvals in the dashboard, with a scripted model behind the assistant.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { WIDTHS, checkPage } from "../support/audit_page.mjs";
import { launch } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { ModelServer } from "../support/model.mjs";
import { until } from "../support/process.mjs";
import { MARKUP, encodedWord, newUser, sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser, model;
before(async () => {
  [world, browser, model] = await Promise.all([World.start(), launch(), ModelServer.start()]);
});
after(() => Promise.all([browser.close(), world.stop(), model.stop()]));

const listed = (owner, ...command) => world.home.json(...command, "--user", owner.name);

async function runOn(owner, message) {
  await owner.deliver("INBOX", [message]);
  await owner.sync();
  return until("the run has ended", async () => {
    const [run] = await listed(owner, "automation", "runs");
    return run?.ended && run;
  });
}

for (const width of Object.keys(WIDTHS)) {
  // checkPage looks at both widths itself.
  const check = (page, name) => width === "desktop" && checkPage(page, name);

  describe(`automations, ${width}`, () => {
    test("the assistant is set up, runs, gets a standing approval and is removed", async (t) => {
      const owner = await world.owner();
      const user = await sitDown(t, browser, owner, width);
      const { page } = user;
      await user.follow("Agents", "Standing approvals");
      await check(page, "standing-empty");
      await user.follow("New standing approval");
      await user.sees(/Add an automation first/);
      await user.follow("Automations");
      await check(page, "automations-empty");
      await user.follow("New automation");
      await user.sees(/Add a model first/);
      await model.addTo(owner, "claude", "anthropic");
      await page.reload();
      const instructions = "Say yes. '$(echo no)' \"%s\" `date`\nBe brief.";
      await user.fill({
        Name: "inbox",
        Instructions: instructions,
        Model: "small",
        Folders: "Nowhere",
      });
      await user.press("Start it");
      await user.isToldAt("Folders", /Nowhere/);
      await check(page, "automation-new");
      await user.fill({ Folders: "INBOX" });
      await user.press("Start it");

      const replying = ({ raw }) => {
        const [, reply_to_id] = /new mail:\\n{\\"id\\":\\"(\w+)/.exec(raw);
        return { calls: [{ name: "mail_send", input: { reply_to_id, text: "Yes." } }] };
      };
      model.script("OTHER", replying, MARKUP);
      const run = await runOn(owner, mail({ Subject: encodedWord(MARKUP) }));
      assert.equal(run.action_ids.length, 1, JSON.stringify(run));
      assert.ok(model.requests.at(-1).raw.includes(JSON.stringify(instructions).slice(1, -1)));
      await user.follow("Automations");
      await user.seesMarkupAsText();
      await check(page, "automations");
      await user.leaveBy(page.getByRole("table", { name: "Runs" }).getByRole("link"));
      await user.sees(/Done/, /Open its card/);
      await user.seesMarkupAsText("pre");
      await user.sees(/U\+202E/);
      await check(page, "run");
      await user.follow("Automations", "inbox");
      await user.sees(/Be brief/);
      await check(page, "automation");
      await user.follow("What it read, asked and was denied");
      await user.sees(/Sandboxed\s+Yes/, /opened 1 mail/, /Waiting for you/);

      await user.follow("Standing approvals", "New standing approval");
      await user.fill({ Recipients: "*@example.org", "Your password": "a guess" });
      await user.press("Approve these replies");
      await user.isToldAt("Your password", /Wrong/);
      await check(page, "standing-new");
      await user.fill({ Delay: "soon", "Your password": owner.password });
      await user.press("Approve these replies");
      await user.isToldAt("Delay", /^'soon'/);
      assert.deepEqual(await listed(owner, "standing", "list"), []);
      await user.fill({ Delay: "10 minutes", "Your password": owner.password });
      await user.press("Approve these replies");
      await check(page, "standing");
      const [{ recipients, delay, release }] = await listed(owner, "standing", "list");
      assert.deepEqual([recipients, delay, release], [["*@example.org"], "10 minutes", []]);
      await user.follow("Remove");
      await user.press("Remove");
      assert.deepEqual(await listed(owner, "standing", "list"), []);

      for (const [button, state] of [
        ["Pause", "paused"],
        ["Resume", "active"],
      ]) {
        await user.follow("Automations", "inbox");
        await user.press(button);
        assert.equal((await listed(owner, "automation", "list"))[0].state, state);
      }
      await user.follow("inbox", "Remove");
      await user.press("Remove");
      assert.deepEqual(await listed(owner, "automation", "list"), []);
    });
  });
}

test("a form sets no command or path, and a run is its owner's alone", async () => {
  const owner = await world.owner();
  await model.addTo(owner, "claude", "anthropic");
  const session = await logIn(world.home, owner);
  const form = {
    name: "inbox",
    instructions: "Wait.",
    vendor: "claude",
    model: "small",
    "accounts.work": "on",
  };
  const extras = { command: "true", read: world.lab.scratch, sandbox: '{"command":["true"]}' };
  assert.equal((await session.post("/agents/automations/new", { ...form, ...extras })).status, 303);
  const [{ command, opens }] = await listed(owner, "automation", "list");
  assert.match(command.join(" "), /^postern assistant$/);
  assert.ok(!opens.join().includes(world.lab.scratch));

  const { run_id } = await runOn(owner, mail());
  const approval = { automation: "inbox", recipients: "ada@example.org", password: owner.password };
  assert.match((await session.post("/agents/standing/new", approval)).text, /sends no mail/);
  const admin = await logIn(world.home, await newUser(world.home, "--admin"));
  assert.equal((await session.get(`/agents/run?id=${run_id}`)).status, 200);
  assert.equal((await admin.get(`/agents/run?id=${run_id}`)).status, 404);
  assert.equal((await admin.get("/agents/automation?name=inbox")).status, 404);
  assert.equal((await admin.post("/agents/automation/remove?name=inbox")).status, 404);
});
