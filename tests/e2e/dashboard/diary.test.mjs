// The diary says what agents read and were refused, in words that the audit log does not hold.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch } from "../support/browser.mjs";
import { mail } from "../support/mail.mjs";
import { MARKUP, encodedWord, sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser;
before(async () => ([world, browser] = await Promise.all([World.start(), launch()])));
after(() => Promise.all([browser.close(), world.stop()]));

test("it names what was read and refused, and the agent cannot tell refused from missing", async (t) => {
  const owner = await world.owner({
    INBOX: [
      mail({ From: "Tom Kessler <tom@harbour.test>", Subject: "The discount" }),
      mail({ Subject: encodedWord(MARKUP) }),
      mail({ Subject: "Unopened" }),
    ],
    Private: [mail({ From: "desk@clinic.test", Subject: "Your results" })],
  });
  const wide = await owner.agent("read-only");
  const agent = await owner.agent(
    '[mail.read]\nfolders = ["INBOX"]\n[mail.send]\nmode = "approve"\nrecipients = ["*"]\nper_day = 1',
  );
  const { id } = await wide.find({ folder: "Private" });
  for (const found of await agent.search({}))
    if (found.subject !== "Unopened") await agent.call("mail_read", { id: found.id });
  const missing = id.replace(/.{8}$/, "00000000");
  for (const [tool, withheld, absent] of [
    ["mail_read", { id }, { id: missing }],
    ["mail_search", { folder: "Private" }, { folder: "Nowhere" }],
  ]) {
    const answer = async (args) => {
      const { status, text } = await agent.attempt(tool, args);
      return [status, text.replaceAll(Object.values(args)[0], "")];
    };
    assert.deepEqual(await answer(withheld), await answer(absent));
  }
  await agent.propose({ to: ["tom@harbour.test"], subject: "Fifteen percent" });
  await agent.refused("limited", "mail_send", {
    to: ["bo@example.org"],
    subject: "More",
    text: "More.",
  });
  await world.home.fails(
    ["standing", "add", "none", "--to", "a@b.test", "--user", owner.name],
    /./,
    { input: "a mistyped password" },
  );
  assert.doesNotMatch(
    await world.home.ok(["audit", "list", "--jsonl"]),
    /Your results|The discount|clinic/,
  );

  const user = await sitDown(t, browser, owner, "desktop");
  const unfold = async () => {
    for (const summary of await user.page.locator(".diary summary").all()) await summary.click();
  };
  await user.follow("Activity");
  await user.sees(
    /Today[^]*agent2\s+Read 2 mails\s+Saw 1 other mail in lists\s+Made 1 request\s+Was refused 3 times/,
  );
  await unfold();
  await user.sees(
    /The discount\s+tom@harbour.test Tom Kessler/,
    /Beyond its grant\s+Your results/,
    /It had reached a limit/,
  );
  await user.seesMarkupAsText();
  await checkPage(user.page, "diary");
  await user.fill({ Person: "Kessler" });
  await user.press("Show");
  await user.sees(/agent2\s+Read 1 mail\s+Made 1 request\s*$/);
  await user.fill({ Person: "" });
  await user.field("Agent").selectOption(wide.name);
  await user.press("Show");
  await user.sees(/Today\s+agent1\s+Saw 1 other mail in lists\s*$/);
  for (const days of [{ "Up to": "2001-01-01" }, { "Up to": "", From: "2101-01-01" }]) {
    await user.fill(days);
    await user.press("Show");
    await user.sees(/No agent did anything that matches/);
  }
  await user.follow("Audit trail");
  assert.equal(await user.page.locator(".chart b").last().innerText(), "3");
});
