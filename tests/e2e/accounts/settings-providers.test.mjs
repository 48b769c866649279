// Chromium goes from the dashboard through each provider's sign-in, to a synced account.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch } from "../support/browser.mjs";
import { CloudWorld, GOOGLE_CLIENT, MICROSOFT_CLIENT } from "../support/cloud.mjs";
import { startNameServer } from "../support/dns.mjs";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { LAB_IS_ALLOWED, sitDown } from "../support/settings.mjs";

let world, browser, dns;
before(async () => {
  dns = await startNameServer([["firm.example", "MX", 0, "firm.mail.protection.outlook.com"]]);
  const discovery = `[discovery]\nnameserver = "${dns.address}"\nautoconfig = []\n`;
  world = await CloudWorld.start(LAB_IS_ALLOWED + discovery);
  browser = await launch(["--ignore-certificate-errors"]);
});
after(() => Promise.all([browser.close(), world.stop(), dns.stop()]));

const account = async (owner) =>
  (await world.home.json("account", "list", "--user", owner.name))[0];

async function enterAddress(t, domain, width = "desktop") {
  const owner = await world.person(domain);
  const user = await sitDown(t, browser, owner, width);
  await user.follow("Settings", "Add an account");
  await user.fill({ "Mail address": owner.address });
  await user.press("Continue");
  return [owner, user];
}

async function openProvider({ page }, name) {
  const link = page.getByRole("link", { name: `Open ${name}` });
  const [tab] = await Promise.all([page.context().waitForEvent("page"), link.click()]);
  await tab.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.deepEqual(await tab.evaluate("[document.referrer, window.opener]"), ["", null]);
  return tab;
}

async function consent(user, name, button = "Allow") {
  const tab = await openProvider(user, name);
  await tab.getByRole("button", { name: button }).click();
  await tab.getByText("Postern has the answer").waitFor();
  await tab.close();
}

async function isSynced({ page }, holds) {
  await page.getByText("Up to date").waitFor();
  await page.waitForLoadState();
  assert.match(await page.getByRole("table").innerText(), holds);
}

test("Gmail, by a link, and again once the sign-in is revoked", async (t) => {
  const [owner, user] = await enterAddress(t, "gmail.com");
  await world.cloud.deliver(owner.address, [mail(), mail()]);
  await user.sees(/Sign in to Gmail/, /console\.cloud\.google\.com/);
  await checkPage(user.page, "sign-in-client");
  await user.press("Continue");
  await user.isToldAt("Client id", /missing/);
  await user.fill({ "Client id": GOOGLE_CLIENT.id });
  await user.press("Continue");
  await user.isToldAt("Client secret", /missing/);
  await user.fill({ "Client secret": GOOGLE_CLIENT.secret });
  await user.press("Continue");
  await checkPage(user.page, "sign-in-waiting");
  await consent(user, "Gmail");
  await isSynced(user, /2 messages, \d calendar/);

  await world.cloud.steer(`oauth/${owner.address}`, { revoke: "all" });
  await user.press("Sync now");
  await until("it is known", async () => (await account(owner)).sign_in_again);
  await user.page.reload();
  await user.sees(/The sign-in of gmail has ended/, /revoked/);
  await checkPage(user.page, "sign-in-ended");
  await user.follow("Sign in again");
  await user.press("Continue");
  await consent(user, "Gmail");
  await isSynced(user, /2 messages/);
  await user.follow("Change");
  await user.sees(/Postern has no password for it/);
  await user.fill({ "Your name": "Mia Example" });
  await user.press("Save");
  assert.equal((await account(owner)).display_name, "Mia Example");
});

test("Outlook.com, on a phone, by pasting where the browser ended up", async (t) => {
  const [owner, user] = await enterAddress(t, "outlook.com", "phone");
  await world.cloud.deliver(owner.address, [mail()]);
  await user.fill({ "Client id": MICROSOFT_CLIENT.id });
  await user.press("Continue");
  const link = await user.page.getByRole("link", { name: "Open Outlook.com" }).getAttribute("href");
  const redirect = await world.cloud.consent(link);
  await user.fill({ "Address of that page": link });
  await user.press("Finish");
  await user.isToldAt("Address of that page", /not the address/);

  const id = new URL(user.page.url()).search;
  const stranger = await logIn(world.home, await world.person("outlook.com"));
  assert.equal((await stranger.get(`/settings/accounts/signing-in${id}`)).status, 404);
  await stranger.post(`/settings/accounts/signing-in${id}`, { redirect });
  assert.equal(await account(owner), undefined);

  await user.fill({ "Address of that page": redirect });
  await user.press("Finish");
  await isSynced(user, /1 message, \d calendar/);
});

test("Microsoft 365, found by its MX record, with a device code", async (t) => {
  const [owner, user] = await enterAddress(t, "firm.example");
  await world.cloud.deliver(owner.address, [mail()]);
  await user.sees(/Sign in to Microsoft 365/);
  await user.fill({ "Client id": MICROSOFT_CLIENT.id });
  await user.page.getByLabel("Sign in with a code").check();
  await checkPage(user.page, "sign-in-microsoft");
  await user.press("Continue");
  await checkPage(user.page, "sign-in-code");
  const tab = await openProvider(user, "Microsoft 365");
  await tab.getByLabel("Code").fill(await user.page.locator(".snippet pre").innerText());
  await tab.getByLabel("Email").fill(owner.address);
  await tab.getByRole("button", { name: "Allow" }).click();
  await isSynced(user, /1 message, \d calendar/);
  assert.equal((await account(owner)).provider, "microsoft365");
});

test("a declined sign-in stores nothing, and says so", async (t) => {
  const [owner, user] = await enterAddress(t, "outlook.com");
  await user.fill({ "Client id": MICROSOFT_CLIENT.id });
  await user.press("Continue");
  await consent(user, "Outlook.com", "Cancel");
  await user.page.getByText("The request was declined").waitFor();
  await checkPage(user.page, "sign-in-failed");
  assert.equal(await account(owner), undefined);
});

for (const [domain, words] of [
  ["icloud.com", /servers of iCloud[^]*account\.apple\.com/],
  ["fastmail.com", /servers of Fastmail[^]*app password/],
  ["yahoo.com", /servers of Yahoo[^]*login\.yahoo\.com/],
  ["proton.me", /servers of Proton Bridge[^]*Bridge shows/],
  ["gmail.com", /servers of Gmail[^]*apppasswords/],
]) {
  test(`${domain}, with an app password, after its servers were shown`, async (t) => {
    const [owner, user] = await enterAddress(t, domain);
    const isGmail = domain === "gmail.com";
    if (isGmail) await user.press("Use an app password");
    await (isGmail
      ? world.cloud.deliver(owner.address, [mail()])
      : owner.deliver("INBOX", [mail()]));
    await user.sees(words);
    if (domain === "icloud.com") await checkPage(user.page, "account-found");
    await user.fill({ Password: world.lab.password });
    await user.press("Test and add");
    await isSynced(user, /1 message/);
  });
}

test("an address whose servers cannot be found leads to the form for them", async (t) => {
  const [, user] = await enterAddress(t, "nowhere.example");
  await user.isToldAt("Mail address", /No settings were found for nowhere.example/);
  assert.doesNotMatch(await user.text(), /--imap/);
  await checkPage(user.page, "account-address");
  await user.follow("Enter the servers myself");
  await user.sees(/IMAP server/);
});
