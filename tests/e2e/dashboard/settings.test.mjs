// The pages of Settings, with Chromium as the owner, at a desk and on a phone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { after, before, describe, test } from "node:test";
import { WIDTHS, checkPage } from "../support/audit_page.mjs";
import { launch } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { LAB_IS_ALLOWED, newUser, sitDown } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world, browser;
before(async () => ([world, browser] = await Promise.all([World.start(LAB_IS_ALLOWED), launch()])));
after(() => Promise.all([browser.close(), world.stop()]));

// An address for documentation (RFC 5737). It is stored, and never looked up or called.
const PUBLIC = "https://203.0.113.7";

for (const width of Object.keys(WIDTHS)) {
  // checkPage looks at both widths itself.
  const check = (page, name) => width === "desktop" && checkPage(page, name);

  describe(`settings, ${width}`, () => {
    test("an account is tested, added, changed and removed", async (t) => {
      const { lab, home } = world;
      const owner = await newUser(home);
      const address = `${owner.name}@example.com`;
      await lab.deliver(address, "INBOX", [mail(), mail()]);
      const accounts = () => home.json("account", "list", "--user", owner.name);
      const user = await sitDown(t, browser, owner, width);
      const { page } = user;
      await user.follow("Agents");
      await user.sees(/Add a mail account first/);
      await user.follow("Settings");
      await check(page, "accounts-empty");
      await user.follow("Add an account", "Enter the servers myself");
      await page.getByText("Trust a private certificate").click();
      await user.fill({
        "Mail address": address,
        Name: "work",
        "IMAP server": lab.imap.replace("imaps://", ""),
        "SMTP server": lab.smtp_misnamed,
        Password: "not the password",
        "Certificate authority": readFileSync(lab.ca_file, "utf8"),
        Signature: "Me\nAt work",
      });
      await user.press("Test and add");
      await user.isToldAt("Password", /refused the login.*app password/);
      assert.ok(!(await page.content()).includes("not the password"));
      await check(page, "account-new");
      await user.fill({ Password: lab.password });
      await user.press("Test and add");
      await user.isToldAt("SMTP server", /certificate/);
      assert.deepEqual(await accounts(), []);
      await user.fill({ "SMTP server": lab.smtp_starttls, Password: lab.password });
      await user.press("Test and add");
      await page.getByText("2 messages", { exact: true }).waitFor();
      await page.waitForLoadState();
      await check(page, "accounts");
      assert.equal((await accounts())[0].signature, "Me\nAt work");

      await user.follow("Change");
      await check(page, "account");
      await user.fill({ "Your name": "Mia Example", "SMTP server": lab.smtp });
      await user.press("Save");
      await user.isToldAt("Password", /again/);
      await user.fill({ Password: lab.password });
      await user.press("Save");
      const [{ display_name, smtp }] = await accounts();
      assert.deepEqual([display_name, smtp], ["Mia Example", lab.smtp]);

      await lab.deliver(address, "Archive", [mail()]);
      await user.press("Sync now");
      await until("it has synced", async () => (await accounts())[0].messages === 3);
      await user.follow("Change", "Remove");
      await user.press("Remove");
      await user.sees(/No account yet/);
      assert.deepEqual(await accounts(), []);
    });

    test("the profile, services and models are set", async (t) => {
      const owner = await newUser(world.home);
      const user = await sitDown(t, browser, owner, width);
      const { page } = user;
      await user.follow("Settings", "Profile");
      await user.fill({ "Working hours": "late" });
      await user.field("Time zone").selectOption("Asia/Tokyo");
      await user.press("Save");
      await user.isToldAt("Working hours", /late/);
      await user.fill({ "Working hours": "8-16" });
      await user.press("Save");
      await check(page, "profile");
      const stored = (await world.home.json("user", "list")).find((u) => u.name === owner.name);
      assert.deepEqual(
        [stored.time_zone, stored.working_hours],
        ["Asia/Tokyo", "Mon-Fri 08:00-16:00"],
      );

      for (const [noun, section, secret] of [
        ["service", "Services", "Secret"],
        ["model", "Models", "Key"],
      ]) {
        const listed = () => world.home.json(noun, "list", "--user", owner.name);
        await user.follow(section);
        await check(page, `${noun}s-empty`);
        await user.follow(`Add a ${noun}`);
        const local = world.lab.imap.replace("imaps", "https").replace("localhost", "127.0.0.1");
        await user.fill({ Name: "first", "Base URL": local, [secret]: "s3cret-value" });
        await user.press("Add");
        await user.isToldAt("Base URL", /private network/);
        assert.ok(!(await page.content()).includes("s3cret-value"));
        await check(page, `${noun}-new`);
        await user.fill({ "Base URL": PUBLIC, [secret]: "s3cret-value" });
        await user.press("Add");
        await check(page, `${noun}s`);
        assert.deepEqual(
          (await listed()).map((item) => [item.name, item.has_secret]),
          [["first", true]],
        );
        await user.follow("Remove");
        await user.press("Remove");
        assert.deepEqual(await listed(), []);
      }
    });

    test("an admin adds, pauses and removes a user", async (t) => {
      const admin = await newUser(world.home, "--admin");
      const user = await sitDown(t, browser, admin, width);
      const added = { name: `guest-${width}`, password: "the first password" };
      const stored = async () =>
        (await world.home.json("user", "list")).find((u) => u.name === added.name);
      const inRow = (name) =>
        user.leaveBy(user.page.locator("tr", { hasText: added.name }).getByRole("link", { name }));
      await user.follow("Settings", "Users", "Add a user");
      await user.fill({ "User name": admin.name.toUpperCase(), "First password": added.password });
      await user.press("Add");
      await user.isToldAt("User name", /taken/);
      await check(user.page, "user-new");
      await user.fill({ "User name": added.name, "First password": added.password });
      await user.press("Add");
      const session = await logIn(world.home, added);
      assert.equal((await stored()).admin, false);
      await inRow("Pause");
      await user.press("Pause");
      assert.equal((await stored()).paused, true);
      await check(user.page, "users");
      await inRow("Remove");
      await user.press("Remove");
      assert.equal(await stored(), undefined);
      assert.equal((await session.get("/settings")).status, 401);
    });
  });
}

test("an account that cannot sync says why, and what to do", async (t) => {
  const owner = await world.ownerAlone(t, { INBOX: [mail()] }, LAB_IS_ALLOWED);
  await owner.home.stop();
  await owner.home.sql("UPDATE accounts SET secret = x'00'");
  await owner.home.serve();
  await owner.home.run(["sync"]);
  const user = await sitDown(t, browser, owner, "desktop");
  await user.follow("Settings");
  await user.sees(/Cannot sync/, /no password that this home's key opens/);
  await checkPage(user.page, "accounts-failing");
  await user.follow("enter the new one");
  await user.fill({ Password: world.lab.password });
  await user.press("Save");
  await owner.sync();
  await user.follow("Accounts");
  await user.sees(/Up to date/);
});

test("the page follows a first sync to its end", async (t) => {
  const { lab, home } = world;
  // It lets the connection test through to the lab, and keeps the sync waiting.
  let release;
  const released = new Promise((resolve) => (release = resolve));
  let connections = 0;
  const gate = createServer(async (socket) => {
    socket.on("error", () => {});
    if (++connections > 1) await released;
    const onward = connect(new URL(lab.imap).port, "127.0.0.1").on("error", () => {});
    socket.unref().pipe(onward.unref()).pipe(socket);
  });
  await new Promise((resolve) => gate.listen(0, "127.0.0.1", resolve));
  t.after(() => void gate.close());

  const owner = await newUser(home);
  const address = `${owner.name}@example.com`;
  await lab.deliver(address, "INBOX", [mail()]);
  const user = await sitDown(t, browser, owner, "desktop");
  const servers = ["--imap", `imaps://127.0.0.1:${gate.address().port}`, "--smtp", lab.smtp];
  const options = ["--user", owner.name, "--address", address, "--ca-file", lab.ca_file];
  await home.ok(["account", "add", "slow", ...servers, ...options], lab.password);
  await user.follow("Settings");
  await user.page.getByRole("progressbar", { name: "First sync" }).waitFor();
  release();
  await user.page.getByText("1 message", { exact: true }).waitFor();
});
