// Notices, as a server on loopback receives them. It stands in for ntfy, by its published API.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { WIDTHS, checkPage } from "../support/audit_page.mjs";
import { launch, openDashboard } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { assertGuarded, localOwner } from "../support/local_owner.mjs";
import { hurry, receiver } from "../support/notices.mjs";
import { until } from "../support/process.mjs";

const NOTICES = "/settings/notices";
const SETTINGS = '[outbox]\nfirst_retry = "1s"';

/** Quiet hours around the present, in a zone so many hours east of UTC. */
function quietNow(east = 0) {
  const hour = (ahead) => (new Date().getUTCHours() + east + ahead + 24) % 24;
  return `${hour(-1)}-${hour(2)}`;
}

describe("notices", () => {
  let home, browser;
  before(async () => {
    [home, browser] = await Promise.all([Home.make(SETTINGS), launch()]);
    await home.serve();
  });
  after(() => Promise.all([browser.close(), home.stop()]));

  async function prompt(at = home) {
    const owner = await localOwner(at);
    await hurry(owner);
    owner.channels = () => at.json("notice", "list", "--user", owner.name);
    return owner;
  }

  /** Once another owner has been told of a later action, anything due before has been sent. */
  async function laterNotice(t, at = home) {
    const [witness, inbox] = [await prompt(at), await receiver(t)];
    await witness.ok(["notice", "add", "witness", "--ntfy", `${inbox.url}/topic`]);
    await witness.hold();
    await inbox.nth(1);
  }

  test("both kinds hold a count and a link, and nothing of the agent's", async (t) => {
    const [owner, ntfy, hook] = [await prompt(), await receiver(t), await receiver(t)];
    const add = ["notice", "add"];
    const topic = await owner.ok([...add, "phone", "--ntfy", ntfy.url, "--token-stdin"], "tk_abc9");
    const secret = await owner.ok([...add, "hook", "--webhook", "-"], `${hook.url}/in/?k=hush7`);
    const id = await owner.hold({ subject: "PLANTED", text: "PLANTED", reason: "PLANTED" });
    const link = `${home.dashboard}/actions/${id}`;

    const push = await ntfy.nth(1);
    assert.match(push.url, /^\/postern-[0-9a-f]{24}$/);
    assert.deepEqual(
      [push.method, ntfy.url + push.url, push.body, push.headers.title, push.headers.click],
      ["POST", topic.trim(), "1 action waits for you.", "Postern", link],
    );
    assert.equal(push.headers.authorization, "Bearer tk_abc9");

    const { url, headers, body } = await hook.nth(1);
    const { type, data } = JSON.parse(body);
    assert.deepEqual(
      [url, type, data],
      [
        "/in/?k=hush7",
        "actions.waiting",
        { count: 1, troubled: 0, accounts: 0, link, text: push.body },
      ],
    );
    const key = secret.trim().replace("whsec_", "");
    const mac = createHmac("sha256", Buffer.from(key, "base64"))
      .update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`)
      .digest("base64");
    assert.equal(headers["webhook-signature"], `v1,${mac}`);
    assert.doesNotMatch(JSON.stringify([ntfy.got, hook.got]), /PLANTED|ada@|helper/);

    const kept = [
      ...["state.db", "state.db-wal"].map((name) => readFileSync(join(home.path, name), "latin1")),
      JSON.stringify(await owner.channels()),
      (await (await logIn(home, owner)).get(NOTICES)).text,
      home.server.err,
    ].join();
    for (const hidden of ["tk_abc9", "hush7", push.url, key]) assert.ok(!kept.includes(hidden));
  });

  test("quiet hours, in the owner's zone, and the rate make one notice of many", async (t) => {
    const [owner, inbox] = [await prompt(), await receiver(t)];
    await home.ok(["user", "set", owner.name, "--time-zone", "Asia/Tokyo"]);
    await owner.ok(["notice", "times", "--quiet", quietNow(9), "--every", "1h"]);
    await owner.ok(["notice", "add", "phone", "--ntfy", `${inbox.url}/topic`]);
    const [rejected] = [await owner.hold(), await owner.hold(), await owner.hold()];
    await laterNotice(t);
    assert.deepEqual(inbox.got, []);
    await home.ok(["actions", "reject", rejected]);
    await owner.ok(["notice", "times", "--quiet", quietNow(0)]);
    assert.equal((await inbox.nth(1)).body, "2 actions wait for you.");

    await owner.hold();
    await laterNotice(t);
    assert.equal(inbox.got.length, 1);
    await owner.ok(["notice", "times", "--every", "1s"]);
    assert.equal((await inbox.nth(2)).body, "3 actions wait for you.");
  });

  test("a failure is shown and retried, and a restart neither loses nor repeats", async (t) => {
    const alone = await Home.make(SETTINGS);
    await alone.serve();
    t.after(() => alone.stop());
    const [owner, inbox] = [await prompt(alone), await receiver(t)];
    await owner.ok(["notice", "add", "hook", "--webhook", inbox.url]);
    inbox.status = 503;
    await owner.hold();
    const session = await logIn(alone, owner);
    const shows = async (path, words) => words.test((await session.get(path)).text);
    await until("the page says so", () => shows(NOTICES, /Failing.*status 503/));
    await until("the queue says so", () => shows("/", /Notices to hook do not arrive/));
    assert.doesNotMatch((await owner.channels())[0].problem, /theirs/);

    await alone.stop("SIGKILL");
    inbox.status = 200;
    await alone.serve();
    await until("it has arrived", async () => (await owner.channels())[0].last_notice);
    assert.equal((await owner.channels())[0].problem, "");
    await alone.restart();
    await laterNotice(t, alone);
    assert.equal(inbox.got.filter(({ status }) => status === 200).length, 1);
    assert.equal(new Set(inbox.got.map(({ headers }) => headers["webhook-id"])).size, 1);
  });

  test("a server that hangs holds up no mail and no other notice", async (t) => {
    const [owner, silent, inbox] = [await prompt(), await receiver(t), await receiver(t)];
    silent.status = 0;
    await owner.ok(["notice", "add", "silent", "--webhook", silent.url]);
    const id = await owner.hold();
    await silent.nth(1);
    await owner.ok(["notice", "add", "phone", "--ntfy", inbox.url]);
    await inbox.nth(1);
    const { digest } = await home.json("actions", "show", id);
    await home.ok(["actions", "approve", id, "--digest", digest], owner.password);
    await owner.agent.reaches(id, "done");
    await owner.ok(["notice", "remove", "silent"]);
    assert.equal((await owner.channels()).length, 1);
  });

  test("the commands explain a mistake, and follow no redirect", async (t) => {
    const [owner, inbox] = [await prompt(), await receiver(t)];
    const fails = (args, words, options) =>
      home.fails(["notice", ...args, "--user", owner.name], words, options);
    await owner.ok(["notice", "add", "phone", "--ntfy", `${inbox.url}/topic`]);
    await fails(["add", "x"], /either --ntfy or --webhook/, { code: 2 });
    await fails(["add", "x", "--ntfy", "topic"], /Write it like https/);
    await fails(["add", "x", "--webhook", `${inbox.url}/a b`], /cannot be used/);
    await fails(["add", "Phone", "--ntfy", inbox.url], /already/);
    await fails(["remove", "phnoe"], /Did you mean 'phone'/);
    await fails(["times", "--quiet", "late"], /like 22:00-07:00/);
    await fails(["times", "--every", "2d"], /a day at most/);
    inbox.status = 307;
    await fails(["test", "phone"], /status 307. Redirects are not followed/);
    assert.deepEqual(
      inbox.got.map(({ url }) => url),
      ["/topic"],
    );
  });

  test("a private address takes the command line, and is checked again to connect", async (t) => {
    const [owner, inbox] = [await prompt(), await receiver(t)];
    const session = await logIn(home, owner);
    const { port } = new URL(inbox.url);
    for (const host of ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"]) {
      const form = { kind: "webhook", name: "x", url: `https://${host}:${port}/` };
      const { status, text } = await session.post(`${NOTICES}/new`, form);
      assert.equal(status, 403);
      assert.match(text, /Only whoever owns the home/);
    }
    // As if it had been added in the dashboard, under a name that has since moved to loopback.
    await owner.ok(["notice", "add", "moved", "--webhook", `http://localhost:${port}/`]);
    await home.sql("UPDATE channels SET may_be_private = 0 WHERE name = 'moved'");
    const { text } = await session.post(`${NOTICES}/channels/moved/test`);
    assert.match(text, /Only whoever owns the home/);
    assert.equal(inbox.connections, 0);
  });

  for (const [width, viewport] of Object.entries(WIDTHS)) {
    test(`the page adds, tests and removes channels at ${width} width`, async (t) => {
      const [owner, inbox] = [await localOwner(home), await receiver(t)];
      const page = await openDashboard(browser, home.dashboard, owner, { viewport });
      t.after(() => page.context().close());
      // Each check covers both widths.
      const check = (name) => width === "desktop" && checkPage(page, name);
      const click = (role, name) => page.getByRole(role, { name, exact: true }).first().click();
      const sees = (words) => page.getByText(words).first().waitFor();
      await page.goto(page.url().slice(0, -1) + NOTICES);
      await check("notices-empty");
      await owner.ok(["notice", "add", "desk", "--ntfy", inbox.url]);

      // Nothing waits for this owner, so nothing is ever sent to this name.
      await click("link", "Add a channel");
      await page.getByRole("radio", { name: "Webhook" }).check();
      await page.getByLabel("Name").fill("chat");
      await page.getByLabel("URL").fill("http://hooks.example.invalid/in");
      await click("button", "Add the channel");
      await sees("must begin with https://");
      await check("notices-new");
      await page.getByLabel("URL").fill("https://hooks.example.invalid/in");
      await click("button", "Add the channel");
      await sees(/^whsec_/);
      await check("notices-secret");
      await click("link", "Done");

      await page.getByLabel("Quiet hours").fill("evenings");
      await click("button", "Save");
      await sees("is not quiet hours");
      assert.equal(await page.locator('[aria-invalid="true"]').inputValue(), "evenings");
      await page.getByLabel("Quiet hours").fill("22-7");
      await click("button", "Save");
      await sees("Saved.");
      assert.equal(await page.getByLabel("Quiet hours").inputValue(), "22:00-07:00");

      const row = (name) => page.locator("tr", { hasText: name });
      inbox.status = 403;
      await row("desk").getByRole("button", { name: "Test" }).click();
      await sees("The test did not arrive");
      await check("notices");
      inbox.status = 200;
      await row("desk").getByRole("button", { name: "Test" }).click();
      await sees("The server took the test notice.");
      await row("chat").getByRole("link", { name: "Remove" }).click();
      await check("notices-remove");
      await click("button", "Remove the channel");
      await sees("The channel is removed.");
      assert.deepEqual([await row("chat").count(), inbox.got.length, page.faults], [0, 2, []]);
    });
  }

  test("every route refuses no session, another's, a token and a cross-site form", async (t) => {
    const [owner, stranger, inbox] = [await prompt(), await localOwner(home), await receiver(t)];
    await owner.ok(["notice", "add", "phone", "--ntfy", inbox.url]);
    const own = ["test", "remove"].map((deed) => `${NOTICES}/channels/phone/${deed}`);
    const { theirs } = await assertGuarded(home, owner, stranger, {
      pages: [NOTICES, `${NOTICES}/new`, own[1]],
      forms: [`${NOTICES}/new`, `${NOTICES}/times`, ...own],
    });
    for (const path of own) assert.equal((await theirs.post(path)).status, 404);
    assert.deepEqual([(await owner.channels()).length, inbox.got], [1, []]);
  });
});
