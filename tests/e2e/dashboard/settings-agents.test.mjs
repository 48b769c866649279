// The pages of Agents and Activity, with Chromium as the owner, at a desk and on a phone.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { WIDTHS, checkPage } from "../support/audit_page.mjs";
import { launch } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { connect } from "../support/mcp.mjs";
import { MARKUP, encodedWord, sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser;
before(async () => ([world, browser] = await Promise.all([World.start(), launch()])));
after(() => Promise.all([browser.close(), world.stop()]));

const encoded = encodedWord(MARKUP);
const mailbox = () => ({
  INBOX: [
    mail({ Subject: "Lunch on Friday?" }),
    mail({ Subject: "Your statement", From: "Bank <post@bank.example>" }),
    mail({ Subject: encoded, From: `${encoded} <eve@example.net>`, text: "Odd." }),
  ],
  Junk: [mail({ Subject: "You have won" })],
});

for (const width of Object.keys(WIDTHS)) {
  // checkPage looks at both widths itself.
  const check = (page, name) => width === "desktop" && checkPage(page, name);

  describe(`agents and activity, ${width}`, () => {
    test("a token is made from a preset, used, paused and revoked", async (t) => {
      const owner = await world.owner(mailbox());
      const user = await sitDown(t, browser, owner, width);
      const { page } = user;
      await user.follow("Agents");
      await user.sees(/No agent is connected/);
      await check(page, "tokens-empty");
      await user.follow("New token");
      await user.fill({ Name: "my/desk" });
      await page.getByRole("radio", { name: /^Assistant/ }).check();
      await user.press("Preview");
      await user.isToldAt("Name", /cannot name a token/);
      assert.equal(await user.field("Name").inputValue(), "my/desk");
      await check(page, "token-new");
      await user.fill({ Name: "desk" });
      await user.press("Preview");
      await user.sees(/May ask the owner for more/, /Expires in 90 days/, /Lunch on Friday/);
      assert.doesNotMatch(await user.text(), /You have won|Junk\n/);
      await user.seesMarkupAsText();
      await check(page, "token-preview");
      assert.deepEqual(await world.home.json("token", "list", "--user", owner.name), []);

      await user.press("Make the token");
      await user.sees(
        /postern run --user \w+ --preset assistant/,
        /can read Postern's home, and with it your mail passwords\. To prevent/,
      );
      const lines = async (client) => {
        const fold = page.locator("details", { has: page.getByText(client, { exact: true }) });
        await fold.locator("summary").click();
        return fold.locator("pre").innerText();
      };
      const secret = await page.locator("pre").first().innerText();
      const url = `${world.home.url}/mcp`;
      const headers = { Authorization: `Bearer ${secret}` };
      assert.ok(
        (await lines("Claude Code")).endsWith(`${url} --header "Authorization: Bearer ${secret}"`),
      );
      assert.deepEqual(JSON.parse(await lines("Claude Desktop")).mcpServers.postern.env, {
        POSTERN_AUTHORIZATION: headers.Authorization,
      });
      assert.ok(
        (await lines("Codex")).includes(
          `url = "${url}"\nhttp_headers = { Authorization = "Bearer ${secret}" }`,
        ),
      );
      assert.deepEqual(JSON.parse(await lines("Cursor")).mcpServers.postern, { url, headers });
      assert.deepEqual(JSON.parse(await lines("VS Code")).servers.postern, {
        type: "http",
        url,
        headers,
      });
      await check(page, "token-secret");
      await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
      await page.getByRole("button", { name: "Copy: The token" }).click();
      await page.getByText("Copied").waitFor();
      assert.equal(await page.evaluate("navigator.clipboard.readText()"), secret);

      const agent = new Agent(world.home, secret, "desk");
      const client = await connect(agent);
      t.after(() => client.close());
      const { messages } = await client.use("mail_search", {});
      await agent.call("mail_read", { id: messages[0].id });
      const held = await agent.propose({
        to: ["ada@example.org"],
        subject: "Friday is good <script>alert(3)</script>",
      });
      await agent.refused("denied", "mail_organize", { ids: [messages[0].id], move_to: "Trash" });
      await user.follow("Done");
      await user.sees(
        /saw 3 mails in lists, and opened 1 mail/,
        /Friday is good <script>/,
        /mail_organize/,
        /Sandboxed\s+No/,
      );
      assert.ok(!(await page.content()).includes(secret));
      await user.seesMarkupAsText();
      await check(page, "token");

      await user.follow("Tokens");
      await check(page, "tokens");
      await user.press("Pause everything");
      await agent.refused("denied", "whoami", {}, /paused/);
      await check(page, "tokens-paused");
      await user.press("Resume");
      await agent.call("whoami");

      await user.follow("desk", "Revoke");
      await check(page, "token-revoke");
      await agent.call("whoami");
      await user.press("Revoke");
      await user.sees(/Recently ended/);
      await agent.refused("unauthorized", "whoami");
      assert.equal((await owner.card(held)).state, "withdrawn");
    });

    test("a token is made right by right, or from TOML", async (t) => {
      const owner = await world.owner(mailbox());
      // Never called.
      await owner.ok(
        [
          "service",
          "add",
          "tracker",
          "--url",
          world.lab.imap.replace("imaps", "https"),
          "--secret-stdin",
        ],
        "key",
      );
      const user = await sitDown(t, browser, owner, width);
      await user.follow("Agents", "New token", "Right by right");
      await user.fill({
        Name: "narrow",
        "No older than": "a while",
        "Never mail from or to": "*@bank.example",
        Paths: "/issues/../admin",
      });
      await user.field("It may write").selectOption("approve");
      await user.field("It may see").selectOption("busy");
      await user.press("Preview");
      await user.isToldAt("No older than", /a while/);
      await check(user.page, "token-form");
      await user.fill({ "No older than": "30 days" });
      await user.press("Preview");
      await user.isToldAt("Paths", /./);
      await user.fill({ Paths: "/issues/*" });
      await user.press("Preview");
      await user.sees(/Lunch on Friday/, /tracker/);
      assert.doesNotMatch(await user.text(), /Your statement/);
      await user.press("Change");
      await user.fill({ "Mails a day, at most": "7" });
      await user.press("Preview");
      await user.press("Make the token");
      const { grant } = await world.home.json("token", "show", "narrow", "--user", owner.name);
      assert.deepEqual(
        [
          grant.mail.read.exclude_addresses,
          grant.mail.send.per_day,
          grant.calendar.read,
          grant.accounts,
        ],
        [["*@bank.example"], 7, "busy", ["work"]],
      );
      assert.deepEqual([grant.http[0].paths, grant.http[0].mode], [["/issues/*"], "approve"]);

      await user.follow("Tokens", "New token", "Paste a grant file");
      const toml = '\n# </textarea> & "so on"\n[mail.read]\nfoldrs = ["Junk"]\n';
      await user.fill({ Name: "pasted", Grant: toml });
      await user.press("Preview");
      await user.isToldAt("Grant", /line 4.*Did you mean 'folders'/);
      assert.equal(await user.field("Grant").inputValue(), toml);
      await check(user.page, "token-toml");
      await user.fill({ Grant: toml.replace("foldrs", "folders") });
      await user.press("Preview");
      await user.sees(/You have won/);
      await user.press("Make the token");
      const agent = new Agent(world.home, await user.page.locator("pre").first().innerText());
      assert.deepEqual(
        (await agent.search({})).map((found) => found.subject),
        ["You have won"],
      );
    });

    test("the trail is charted, searched and paged", async (t) => {
      const owner = await world.owner(mailbox());
      const [agent, reader] = [await owner.agent(), await owner.agent("read-only")];
      const ids = [];
      for (const to of [
        "ada@example.org",
        "omar@example.net",
        '"<b>x</b>"@example.net',
        "li@example.net",
      ]) {
        const { json } = await agent.attempt("mail_send", {
          to: [to],
          subject: "Hello",
          text: "Hello.",
        });
        if (json.action_id) ids.push(json.action_id);
      }
      await owner.release(agent, ids[0]);
      await world.home.ok(["actions", "reject", ids[1]]);
      await reader.refused("denied", "mail_send", { to: ["ada@example.org"] });
      await Promise.all(Array.from({ length: 50 }, () => reader.call("whoami")));
      // No tool takes such an address, so it is put where one would land.
      const odd = MARKUP.replaceAll(" ", "/");
      const [{ number }] = (
        await world.home.json("audit", "list", "--user", owner.name, "--event", "whoami")
      ).slice(-1);
      const setAddress = (text) =>
        world.home.sql(`UPDATE audit SET addresses = '${text}' WHERE number = ${number}`);
      await setAddress(odd);
      t.after(() => setAddress(""));

      const user = await sitDown(t, browser, owner, width);
      const { page } = user;
      await user.follow("Activity", "Audit trail");
      assert.deepEqual(await page.locator(".chart b").allInnerTexts(), [
        `${ids.length}`,
        "1",
        "0",
        "2",
      ]);
      const rows = page.getByRole("table", { name: "Audit entries" }).locator("tbody tr");
      assert.equal(await rows.count(), 50);
      await user.sees(/<img\/src=x\/onerror=alert\(1\)><script>/, /U\+202E/);
      assert.equal(await page.locator("main img, main script, td b").count(), 0);
      await page.getByText("Show as a table").click();
      await page.getByRole("table", { name: "Decisions by day" }).waitFor();
      await user.follow("Older");
      await user.sees(/user\.added/);
      await check(page, "activity-older");

      await user.fill({ Words: "OMAR rejected" });
      await user.press("Search");
      assert.equal(await rows.count(), 1);
      await user.fill({ Words: "%" });
      await user.press("Search");
      await user.sees(/Nothing matches/);
      await user.follow("Show everything");
      await check(page, "activity");
      await user.field("Token").selectOption(reader.name);
      await user.field("Verdict").selectOption("Denied");
      await user.press("Search");
      assert.deepEqual(await rows.locator("code").allInnerTexts(), ["mail_send"]);
      await user.fill({ "Up to": "2001-01-01" });
      await user.press("Search");
      await user.sees(/Nothing matches/);
      await check(page, "activity-empty");
      await user.follow("Hidden codes");
      await user.sees(/Nothing has been hidden/);
    });
  });
}

test("an edit is charted as an edit, and an old page revokes no newer token", async () => {
  const owner = await world.owner();
  const agent = await owner.agent();
  const session = await logIn(world.home, owner);
  const id = await agent.propose({ to: ["ada@example.org"], subject: "Hello" });
  const edit = {
    digest: (await owner.card(id)).digest,
    to: "ada@example.org",
    subject: "Hi",
    text: "No.",
  };
  assert.equal((await session.post(`/actions/${id}/edit`, edit)).status, 303);
  const totals = [...(await session.get("/trail")).text.matchAll(/<b>(\d+)<\/b>/g)];
  assert.deepEqual(
    totals.map((found) => found[1]),
    ["1", "0", "1", "0"],
  );

  const [, query] = /agents\/token(\?id=\d+)/.exec((await session.get("/agents")).text);
  await owner.ok(["token", "revoke", agent.name]);
  const newer = await owner.ok(["token", "create", agent.name, "--preset", "read-only"]);
  await session.post(`/agents/token/revoke${query}`);
  await new Agent(world.home, newer.trim()).call("whoami");
});
