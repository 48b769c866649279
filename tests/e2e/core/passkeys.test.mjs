// Proof that it is the owner: the first login, passkeys, recovery codes, passwords and sessions.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { WIDTHS, checkPage } from "../support/audit_page.mjs";
import { launch, openDashboard, openPage } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { logIn, postForm } from "../support/http.mjs";
import { assertGuarded, localOwner } from "../support/local_owner.mjs";
import { PRESENT, SoftPasskey, VERIFIED, plugIn } from "../support/passkey.mjs";

const SECURITY = "/settings/security";
const CODE = /\b\w{5}-\w{5}-\w{5}-\w{5}\b/g;
const NEW = { password: "another long password", again: "another long password" };

describe("proof of the owner", () => {
  let home, browser;
  before(async () => {
    [home, browser] = await Promise.all([Home.make('[outbox]\nundo = "1s"'), launch()]);
    await home.serve();
  });
  after(async () => {
    await Promise.all([browser.close(), home.stop()]);
    await home.ok(["audit", "verify"]);
  });

  const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
  const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();
  const sees = (page, words) => page.getByText(words).first().waitFor();
  const stateOf = async (id) => (await home.json("actions", "show", id)).state;
  const refused = ({ status, text }, words, expected = 403) => {
    assert.equal(status, expected, text);
    assert.match(text, words);
  };

  /** Sends a step's form, with the hidden field that its page gives it. */
  async function take(session, step, fields) {
    const { text } = await session.get(`${SECURITY}/${step}`);
    const replaces = /name="replaces" value="(\w+)"/.exec(text)?.[1] ?? "";
    return session.post(`${SECURITY}/${step}`, { replaces, ...fields });
  }

  /** An owner with a session and a passkey in software. */
  async function withPasskey({ algorithm, strict } = {}) {
    const owner = await localOwner(home);
    const session = await logIn(home, owner);
    const key = new SoftPasskey(home.dashboard, algorithm);
    const offer = async (digest, from = session) =>
      JSON.parse((await from.post(`${SECURITY}/challenge`, { digest })).text);
    const purpose = (step) => `${SECURITY.slice(1)}/${step}`;
    const confirmed = async (step, fields) => {
      const passkey = key.get(await offer(purpose(step)));
      return take(session, step, { passkey, ...fields });
    };
    const credential = key.create(await offer(purpose("passkeys")));
    const added = await session.post(`${SECURITY}/passkeys`, {
      current: owner.password,
      credential,
    });
    assert.equal(added.status, 303, added.text);
    const [id] = /key_\w+/.exec((await session.get(SECURITY)).text);
    const codes = strict && (await confirmed("approval/on")).text.match(CODE);
    return { owner, session, key, id, codes, offer, purpose, confirmed };
  }

  const loginOffer = async () =>
    JSON.parse((await postForm(`${home.dashboard}/login/challenge`, {})).text);
  const logInBy = (passkey) => postForm(`${home.dashboard}/login`, { passkey });

  test("serve makes a missing home, and its secret makes the first user, once", async (t) => {
    const fresh = new Home();
    await fresh.serve();
    t.after(() => fresh.stop());
    const [secret] = fresh.server.out.match(CODE);
    const first = (fields) =>
      postForm(`${fresh.dashboard}/login/first`, { user: "eve", ...NEW, ...fields });
    refused(await first({}), /not the secret/, 401);
    refused(await first({ secret: "00000-00000-00000-00000" }), /not the secret/, 401);

    const page = await openPage(browser, fresh.dashboard, { timezoneId: "Asia/Tokyo" });
    t.after(() => page.context().close());
    await page.getByLabel("One-time secret").fill(secret.toUpperCase());
    await page.getByLabel("User name").fill("ana");
    const choose = async (again) => {
      await page.getByLabel("Password").fill(NEW.password);
      await page.getByLabel("Once more").fill(again);
      await press(page, "Make the user");
    };
    await choose("a slip of the fingers");
    await sees(page, "The two passwords differ");
    await checkPage(page, "first-login");
    await choose(NEW.again);
    await page.getByRole("button", { name: "Log out" }).waitFor();
    const users = await fresh.json("user", "list");
    assert.deepEqual(
      users.map(({ name, admin, time_zone }) => [name, admin, time_zone]),
      [["ana", true, "Asia/Tokyo"]],
    );

    refused(await first({ secret }), /not the secret/, 401);
    await fresh.ok(["user", "remove", "ana"]);
    refused(await first({ secret }), /not the secret/, 401);
  });

  for (const [width, viewport] of Object.entries(WIDTHS)) {
    test(`a passkey logs in and approves, and a code recovers, at ${width} width`, async (t) => {
      const owner = await localOwner(home);
      const elsewhere = await logIn(home, owner);
      const page = await openDashboard(browser, home.dashboard, owner, { viewport });
      t.after(() => page.context().close());
      // Each check covers both widths.
      const check = (name) => width === "desktop" && checkPage(page, name);
      const open = async (path) =>
        page.goto(home.dashboard + (await page.locator("body").getAttribute("data-base")) + path);
      const authenticator = await plugIn(page);

      await open(SECURITY);
      await check("security-empty");
      await follow(page, "Add a passkey");
      await page.getByLabel("Name").fill("<b>Laptop</b>");
      await page.getByLabel("Your current password").fill("not it");
      await page.getByRole("button", { name: "Add the passkey" }).click();
      await page.getByText("That is not your current password.").waitFor();
      assert.deepEqual(await authenticator.keys(), []);
      await check("security-add");
      await page.getByLabel("Your current password").fill(owner.password);
      await press(page, "Add the passkey");
      await sees(page, "<b>Laptop</b>");
      await follow(page, "Turn on");
      await check("security-turn-on");
      await press(page, "Turn on");
      const [code] = (await page.locator("pre").innerText()).match(CODE);
      await check("security-codes");
      await follow(page, "I have saved them");
      await check("security");
      await press(page, "End");
      await sees(page, "Ended.");
      assert.equal((await elsewhere.get("/")).status, 401);

      await press(page, "Log out");
      await sees(page, "You are logged out.");
      await check("login-passkey");
      await press(page, "Use a passkey");
      await page.getByRole("button", { name: "Log out" }).waitFor();

      const id = await owner.hold();
      await open(`/actions/${id}`);
      await authenticator.verifies(false);
      await page.locator("form.approve button").click();
      await sees(page, "The passkey did not confirm");
      await check("approve-unconfirmed");
      assert.equal(await stateOf(id), "held");
      await authenticator.verifies(true);
      await page.locator("form.approve button").click();
      await owner.agent.reaches(id, "done");

      // The button that was pressed says for how long.
      const grant = { mail: { read: { folders: ["Junk"] } } };
      const asked = await owner.agent.call("permission_request", { grant });
      await open(`/actions/${asked.action_id}`);
      await page.getByRole("button", { name: /^Allow until/ }).click();
      await owner.agent.reaches(asked.action_id, "done");
      const choice = await home.sql(`SELECT choice FROM actions WHERE id = '${asked.action_id}'`);
      assert.equal(choice.trim(), "token");

      await open(`${SECURITY}/password`);
      await check("security-password");
      await page.getByLabel("New password").fill(NEW.password);
      await page.getByLabel("Once more").fill(NEW.again);
      await press(page, "Change the password");
      await sees(page, "The password is changed");
      await follow(page, "Remove");
      await press(page, "Remove the passkey");
      await sees(page, "This is your only passkey");
      await check("security-remove");

      await press(page, "Log out");
      await follow(page, "Use a recovery code");
      await check("recover");
      await page.getByLabel("User name").fill(owner.name);
      await page.getByLabel("Recovery code").fill(code);
      await page.getByLabel("New password").fill(owner.password);
      await page.getByLabel("Once more").fill(owner.password);
      await press(page, "Reset my login");
      await sees(page, "You have no passkey yet.");
      await sees(page, "7 unused codes left.");
      assert.deepEqual(page.faults, []);
    });
  }

  test("ES256, RS256 and EdDSA log in, each by its own key alone", async () => {
    const { session, offer, purpose, confirmed } = await withPasskey();
    const add = async (key, odd) =>
      confirmed("passkeys", { credential: key.create(await offer(purpose("passkeys")), odd) });
    for (const algorithm of ["ES256", "RS256", "EdDSA"]) {
      const [key, other] = [1, 2].map(() => new SoftPasskey(home.dashboard, algorithm));
      assert.equal((await add(key)).status, 303);
      refused(await add(key), /added already/, 409);
      const { privateKey } = other;
      refused(await logInBy(key.get(await loginOffer(), { privateKey })), /does not know/);
      refused(await logInBy(other.get(await loginOffer())), /does not know/);
      assert.equal((await logInBy(key.get(await loginOffer()))).status, 303, algorithm);
      const extensions = Buffer.from("\xa1\x63uvm\x80", "latin1");
      const extended = key.get(await loginOffer(), { flags: 0x85, extensions });
      assert.equal((await logInBy(extended)).status, 303, algorithm);
    }
    refused(await add(new SoftPasskey(home.dashboard, "ES384")), /kind of key/);
    const key = new SoftPasskey(home.dashboard);
    refused(await add(key, { origin: "http://localhost:1" }), /another page/);
    refused(await add(key, { host: "example.org" }), /another page/);
    refused(await add(key, { flags: 0x40 | PRESENT }), /did not check/);
    refused(await confirmed("passkeys", { credential: key.create(await loginOffer()) }), /else/);
    assert.equal((await session.get(SECURITY)).text.match(/passkeys\/key_/g).length, 4);

    // As synced passkeys do, it keeps no counter.
    assert.equal((await add(key, { counter: 0 })).status, 303);
    for (const round of [1, 2]) {
      const passkey = key.get(await loginOffer(), { counter: 0 });
      assert.equal((await logInBy(passkey)).status, 303, `round ${round}`);
      refused(await logInBy(passkey), /used already/);
    }
  });

  test("an approval takes a fresh signature over its own digest, and no other", async () => {
    const { owner, session, key, offer } = await withPasskey({ strict: true });
    const stranger = await withPasskey();
    const [id, otherId] = [await owner.hold(), await owner.hold()];
    const { digest } = await home.json("actions", "show", id);
    const other = await home.json("actions", "show", otherId);
    const { seen } = await session.shown(`/actions/${id}`);
    const approve = (passkey, headers) =>
      session.post(`/actions/${id}/approve`, { digest, seen, passkey }, headers);
    const own = await offer(digest);
    assert.ok(Buffer.from(own.challenge, "base64").toString().endsWith(`.${digest}`));

    for (const [passkey, words] of [
      ["", /needs your passkey/],
      ["{", /cannot be read/],
      ['{"id":"***"}', /cannot be read/],
      [stranger.key.get(own), /does not know/],
      [key.get(own, { user: Buffer.from("someone") }), /does not know/],
      [key.get(own, { host: "example.org" }), /does not know/],
      [key.get(await offer(other.digest)), /something else/],
      [key.get(await offer(digest, await logIn(home, owner))), /something else/],
      [key.get(await loginOffer()), /something else/],
      [key.get(own, { type: "webauthn.create" }), /cannot be read/],
      [key.get(own, { crossOrigin: true }), /another page/],
      [key.get(own, { flags: PRESENT }), /did not check/],
      [key.get(own, { flags: VERIFIED }), /did not check/],
      [key.get(await offer(digest), { counter: 2 }), /counter has gone back/],
    ]) {
      refused(await approve(passkey), words);
    }
    // A page on another port of this host shares the relying party.
    const origin = "http://localhost:1";
    const relayed = await approve(key.get(own, { origin }), {
      Host: "localhost:1",
      Origin: origin,
    });
    refused(relayed, /another page/);
    const command = ["actions", "approve", id, "--digest", digest];
    await home.fails(command, /only with a passkey/, { input: owner.password });
    assert.equal(await stateOf(id), "held");

    assert.equal((await approve(key.get(own))).status, 303);
    await owner.agent.reaches(id, "done");
    assert.equal(await stateOf(otherId), "held");

    const { draft_id } = await owner.agent.call("mail_draft", { to: ["a@example.org"], text: "A" });
    const [, drafted] = /name="digest" value="(\w+)"/.exec(
      (await session.get(`/drafts/${draft_id}`)).text,
    );
    refused(await session.post(`/drafts/${draft_id}/send`, { digest: drafted }), /your passkey/);
  });

  test("with approval by passkey, a password opens no side door", async () => {
    const { owner, session, key, id, offer, purpose, confirmed } = await withPasskey();
    const byPassword = (step, fields) =>
      take(session, step, { current: owner.password, ...NEW, ...fields });
    const steps = ["passkeys", `passkeys/${id}`, "approval/off", "codes", "password"];
    for (const step of steps.filter((name) => name !== "approval/off")) {
      refused(await byPassword(step, { current: "" }), /not your current password/);
    }
    const [early] = (await byPassword("codes")).text.match(CODE);
    refused(await byPassword("approval/on"), /needs your passkey/);
    const codes = (await confirmed("approval/on")).text.match(CODE);

    const credential = new SoftPasskey(home.dashboard).create(await offer(purpose("passkeys")));
    for (const step of steps) {
      refused(await byPassword(step, { credential }), /needs your passkey/);
      const passkey = key.get(await offer(purpose("approval/on")));
      refused(await byPassword(step, { credential, passkey }), /something else/);
    }
    const recover = (secret, user = owner.name) =>
      postForm(`${home.dashboard}/login/recover`, { user, secret, ...NEW });
    refused(await recover(early), /Wrong user name or recovery code/, 401);
    refused(await recover(codes[0], (await localOwner(home)).name), /Wrong user name/, 401);
    await home.ok(["user", "passwd", owner.name], owner.password);
    assert.match((await (await logIn(home, owner)).get("/")).text, /data-approval="passkey"/);

    const open = await logIn(home, owner);
    assert.equal((await recover(codes[0])).status, 303);
    assert.equal((await open.get("/")).status, 401);
    refused(await recover(codes[0]), /works once/, 401);
    refused(await logInBy(key.get(await loginOffer())), /does not know/);
    const state = ["state.db", "state.db-wal"].map((name) => readFileSync(join(home.path, name)));
    assert.ok(state.every((bytes) => !bytes.includes(codes[1].replaceAll("-", ""))));
  });

  test("a passkey turns it off, and the home's owner can reset it", async () => {
    const { owner, key, id, confirmed } = await withPasskey({ strict: true });
    const approves = async () => {
      const action = await owner.hold();
      const { digest } = await home.json("actions", "show", action);
      const command = ["actions", "approve", action, "--digest", digest];
      return (await home.run(command, owner.password)).code === 0;
    };
    refused(await confirmed(`passkeys/${id}`), /only passkey/, 409);
    assert.equal((await confirmed("approval/off")).status, 303);
    assert.ok(await approves());
    await confirmed("approval/on");
    assert.ok(!(await approves()));
    await home.ok(["user", "reset-passkeys", owner.name]);
    assert.ok(await approves());
    refused(await logInBy(key.get(await loginOffer())), /does not know/);
  });

  test("reloading the recovery codes leaves them as they were shown", async (t) => {
    const owner = await localOwner(home);
    const page = await openDashboard(browser, home.dashboard, owner);
    t.after(() => page.context().close());
    const base = await page.locator("body").getAttribute("data-base");
    await page.goto(home.dashboard + base + SECURITY);
    let codes;
    for (const link of ["Make codes", "Make new codes"]) {
      await follow(page, link);
      await page.getByLabel("Your current password").fill(owner.password);
      await press(page, "Make the codes");
      codes = (await page.locator("pre").innerText()).match(CODE);
      await page.reload();
      await sees(page, "Nothing was changed.");
    }
    await checkPage(page, "security-codes-kept");
    const fields = { user: owner.name, secret: codes[0], ...NEW };
    assert.equal((await postForm(`${home.dashboard}/login/recover`, fields)).status, 303);
  });

  test("a new password ends the other sessions", async () => {
    const owner = await localOwner(home);
    const [session, other] = [await logIn(home, owner), await logIn(home, owner)];
    const change = (fields) =>
      session.post(`${SECURITY}/password`, { current: owner.password, ...NEW, ...fields });
    refused(await change({ password: "short", again: "short" }), /Choose a password of/, 400);
    assert.equal((await change()).status, 303);
    assert.deepEqual([(await session.get("/")).status, (await other.get("/")).status], [200, 401]);
    await assert.rejects(logIn(home, owner), /401/);
    const third = await logIn(home, { ...owner, ...NEW });
    await session.post(`${SECURITY}/sessions/others`);
    assert.deepEqual([(await session.get("/")).status, (await third.get("/")).status], [200, 401]);
  });

  test("every route refuses no session, another's, a token and a cross-site form", async () => {
    const { owner, session, id } = await withPasskey();
    const stranger = await localOwner(home);
    await logIn(home, owner);
    const [ending] = /sessions\/[0-9a-f]{16}/.exec((await session.get(SECURITY)).text);
    const steps = [
      "passkeys",
      `passkeys/${id}`,
      "approval/on",
      "approval/off",
      "codes",
      "password",
    ];
    const below = (paths) => paths.map((path) => `${SECURITY}/${path}`);
    const { theirs } = await assertGuarded(home, owner, stranger, {
      pages: [SECURITY, ...below(steps)],
      forms: below([...steps, "challenge", "sessions/others", ending]),
    });
    for (const path of below([`passkeys/${id}`, ending])) {
      assert.equal((await theirs.post(path, { current: stranger.password })).status, 404);
    }
    for (const path of ["", "/first", "/recover", "/challenge"]) {
      const form = { user: owner.name, password: owner.password };
      const headers = { Origin: "http://localhost:1" };
      refused(await postForm(`${home.dashboard}/login${path}`, form, headers), /another site/);
    }
  });
});
