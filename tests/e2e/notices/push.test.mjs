// Web Push. A server on loopback stands in for the push service, and http_ece decrypts.
import assert from "node:assert/strict";
import { createECDH, createPublicKey, randomBytes, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import ece from "http_ece";
import { checkPage } from "../support/audit_page.mjs";
import { launch, launchProfile, logInOn, openDashboard, press } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { assertGuarded, localOwner } from "../support/local_owner.mjs";
import { hurry, receiver } from "../support/notices.mjs";
import { output, tempFolder, until } from "../support/process.mjs";

const NOTICES = "/settings/notices";
const SETTINGS = '[serve]\nprivate_hosts = ["127.0.0.1"]\n[outbox]\nfirst_retry = "1s"';
const [CERT, KEY] = ["cert", "key"].map((name) => join(tempFolder(), name));
const TRUSTING = ["env", `SSL_CERT_FILE=${CERT}`];

const bytesOf = (text) => Buffer.from(text, "base64url");

/** A push service, and one browser's subscription there. */
async function subscription(t) {
  const service = await receiver(t, { cert: readFileSync(CERT), key: readFileSync(KEY) });
  service.status = 201;
  const privateKey = createECDH("prime256v1");
  const form = {
    endpoint: `${service.url}/push/${randomBytes(8).toString("hex")}`,
    p256dh: privateKey.generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  const decrypt = ({ bytes }) =>
    `${ece.decrypt(bytes, { version: "aes128gcm", privateKey, authSecret: form.auth })}`;
  return { service, form, decrypt };
}

/** The key and the claims of a message, once its signature is checked (RFC 8292). */
function signerOf({ headers }) {
  const [, head, claims, signature, key] = /^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/.exec(
    headers.authorization,
  );
  const [x, y] = [1, 33].map((at) => bytesOf(key).toString("base64url", at, at + 32));
  const publicKey = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
  const checker = { key: publicKey, dsaEncoding: "ieee-p1363" };
  assert.ok(verify("sha256", Buffer.from(`${head}.${claims}`), checker, bytesOf(signature)));
  assert.equal(JSON.parse(bytesOf(head)).alg, "ES256");
  return { key, ...JSON.parse(bytesOf(claims)) };
}

/** Runs in the page. Chromium itself would subscribe at Google's service. */
function subscribeAt({ endpoint, ...keys }) {
  const { PushManager, localStorage } = globalThis;
  const bytes = (text) =>
    Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const current = async () =>
    localStorage.serverKey && {
      endpoint,
      getKey: (name) => bytes(keys[name]).buffer,
      options: { applicationServerKey: bytes(localStorage.serverKey).buffer },
      unsubscribe: async () => (localStorage.unsubscribed = "yes"),
    };
  PushManager.prototype.getSubscription = current;
  PushManager.prototype.subscribe = ({ applicationServerKey }) => {
    localStorage.serverKey = applicationServerKey;
    return current();
  };
}

describe("Web Push", () => {
  let home;
  before(async () => {
    const shape = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t";
    const rest = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", CERT, "-keyout", KEY];
    await output("openssl", [...shape.split(" "), ...rest]);
    home = await Home.make(SETTINGS);
    await home.serve(TRUSTING);
  });
  after(() => home.stop());

  async function subscribed(t, at = home) {
    const [owner, device] = [await localOwner(at), await subscription(t)];
    await hurry(owner);
    const session = await logIn(at, owner);
    const added = await session.post(`${NOTICES}/device`, device.form);
    assert.equal(added.status, 303, added.text);
    const channels = () => at.json("notice", "list", "--user", owner.name);
    return { owner, session, channels, ...device };
  }

  test("a message is signed, only the browser can read it, and its words are fixed", async (t) => {
    const { owner, session, channels, service, form, decrypt } = await subscribed(t);
    await session.post(`${NOTICES}/device`, form);
    assert.equal((await channels()).length, 1, "the same subscription is one channel");
    const id = await owner.hold({ subject: "PLANTED", text: "PLANTED", reason: "PLANTED" });
    const message = await service.nth(1);
    assert.deepEqual(JSON.parse(decrypt(message)), {
      web_push: 8030,
      notification: {
        title: "Postern",
        body: "1 action waits for you.",
        navigate: `${home.dashboard}/actions/${id}`,
      },
    });
    assert.deepEqual(
      [service.url + message.url, message.headers["content-encoding"], message.headers.ttl],
      [form.endpoint, "aes128gcm", "604800"],
    );
    const { aud, exp, sub } = signerOf(message);
    assert.deepEqual([aud, sub], [service.url, "mailto:postern@example.org"]);
    assert.ok(exp > Date.now() / 1000 && exp < Date.now() / 1000 + 86400);
    assert.doesNotMatch(JSON.stringify(message), /act_|waits|PLANTED/);

    const kept = [
      ...["state.db", "state.db-wal"].map((name) => readFileSync(join(home.path, name), "latin1")),
      JSON.stringify(await channels()),
      (await session.get(NOTICES)).text,
      home.server.err,
    ].join();
    for (const hidden of [message.url, form.auth]) assert.ok(!kept.includes(hidden));
  });

  test("a subscription that is gone is shown and left alone, and a busy one retried", async (t) => {
    const { owner, session, channels, service } = await subscribed(t);
    service.status = 503;
    await owner.hold();
    await service.nth(1);
    service.status = 410;
    await until("every page says so", async () =>
      /Notices to Browser do not arrive. Its subscription has ended/.test(
        (await session.get("/")).text,
      ),
    );
    const tries = service.got.length;
    await home.sql("UPDATE channels SET tried = tried - 86400");
    const witness = await receiver(t);
    await owner.ok(["notice", "add", "witness", "--ntfy", witness.url]);
    await witness.nth(1);
    await owner.hold();
    await witness.nth(2);
    assert.equal(service.got.length, tries);

    const anew = await subscription(t);
    await session.post(`${NOTICES}/device`, anew.form);
    assert.match(anew.decrypt(await anew.service.nth(1)), /2 actions wait for you/);
    assert.deepEqual(
      (await channels()).map(({ name, problem }) => name + problem),
      ["witness", "Browser"],
    );
  });

  test("bad input is explained, no redirect is followed, and the form is guarded", async (t) => {
    const { owner, session, channels, service, form } = await subscribed(t);
    for (const [change, words] of [
      [{ endpoint: form.endpoint.replace("127.0.0.1", "localhost") }, /serve.private_hosts/],
      [{ endpoint: form.endpoint.replace("https", "http") }, /must begin with https/],
      [{ endpoint: `${form.endpoint}\r\nA: b` }, /cannot be used/],
      [{ endpoint: "" }, /Write it like/],
      [{ p256dh: Buffer.alloc(65, 4).toString("base64url") }, /no keys that can be used/],
      [{ auth: "AAAA" }, /no keys that can be used/],
    ]) {
      const { text } = await session.post(`${NOTICES}/device`, { ...form, ...change });
      assert.match(text, /This device was not added/);
      assert.match(text, words);
    }
    const stranger = await localOwner(home);
    await assertGuarded(home, owner, stranger, { pages: [], forms: [`${NOTICES}/device`] });
    service.status = 307;
    await home.fails(["notice", "test", "Browser", "--user", owner.name], /status 307/);
    assert.deepEqual([(await channels()).length, service.got.length], [1, 1]);
  });

  test("the key outlives a rotation and a restore, and the address is checked anew", async (t) => {
    const [first, second] = [await Home.make(SETTINGS), new Home()];
    t.after(() => Promise.all([first.stop(), second.stop()]));
    await first.serve(TRUSTING);
    const { owner, service, decrypt } = await subscribed(t, first);
    const tryIt = ["notice", "test", "Browser", "--user", owner.name];
    await first.ok(tryIt);
    await first.ok(["key", "rotate"]);
    await first.ok(tryIt);
    const backup = join(tempFolder(), "backup");
    await first.ok(["backup", backup, "--no-passphrase"]);
    await second.ok(["restore", backup]);
    second.configure(SETTINGS);
    await second.serve(TRUSTING);
    await second.ok(tryIt);
    assert.equal(new Set(service.got.map((message) => signerOf(message).key)).size, 1);
    assert.match(decrypt(service.got[2]), /This is a test/);

    await second.stop();
    second.configure("");
    await second.serve(TRUSTING);
    await second.fails(tryIt, /serve.private_hosts/);
    assert.equal(service.connections, 3);
  });

  test("Chromium can install the app, subscribes, shows a notice and opens its card", async (t) => {
    const [owner, { service, form, decrypt }] = [await localOwner(home), await subscription(t)];
    await hurry(owner);
    const context = await launchProfile(t);
    await context.grantPermissions(["notifications"], { origin: home.dashboard });
    await context.addInitScript(subscribeAt, form);
    const page = await context.openPage(home.dashboard);
    const devtools = await context.newCDPSession(page);
    assert.deepEqual((await devtools.send("Page.getAppManifest")).errors, []);
    assert.deepEqual(await devtools.send("Page.getInstallabilityErrors"), {
      installabilityErrors: [],
    });

    await page.goto(home.dashboard + NOTICES);
    await logInOn(page, owner);
    await page.getByRole("button", { name: "Turn on notices here" }).waitFor();
    await checkPage(page, "push-off");
    await press(page, "Turn on notices here");
    await page.getByText("This device gets notices.").waitFor();
    await checkPage(page, "push-on");
    await owner.hold({ subject: "Another" });
    await service.nth(1);
    const id = await owner.hold({ subject: "The one" });
    const message = await service.nth(2);
    assert.equal(signerOf(message).key, await page.evaluate("localStorage.serverKey"));

    const registered = new Promise((resolve) =>
      devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) =>
        registrations.forEach(resolve),
      ),
    );
    await devtools.send("ServiceWorker.enable");
    const { registrationId } = await registered;
    const worker = await until("the worker runs", () => context.serviceWorkers()[0]);
    await until("it is active", () =>
      worker.evaluate("registration.active?.state === 'activated'"),
    );
    // Only a person's click may open a window, so the test notes what the worker asks to open.
    const shownAndClicked = async (data) => {
      const delivery = { origin: home.dashboard, registrationId, data };
      await devtools.send("ServiceWorker.deliverPushMessage", delivery);
      return until("a notice is shown", () =>
        worker.evaluate(async () => {
          const { registration, clients, NotificationEvent } = globalThis;
          const [notification] = await registration.getNotifications();
          if (!notification) return null;
          const opened = await new Promise((resolve) => {
            clients.openWindow = async (url) => resolve(url);
            const click = new NotificationEvent("notificationclick", { notification });
            globalThis.dispatchEvent(Object.assign(click, { waitUntil() {} }));
          });
          return [notification.title, notification.body, opened];
        }),
      );
    };
    const card = `${home.dashboard}/actions/${id}`;
    const shown = await shownAndClicked(decrypt(message));
    assert.deepEqual(shown, ["Postern", "2 actions wait for you.", card]);
    const opened = await context.openPage(card);
    assert.match(await opened.locator(".card").innerText(), /The one/);

    const foreign = { notification: { body: "x", navigate: `${service.url}//elsewhere` } };
    assert.equal(
      (await shownAndClicked(JSON.stringify(foreign)))[2],
      `${home.dashboard}/elsewhere`,
    );
    assert.equal((await shownAndClicked("not JSON"))[1], "Something waits for you.");
    const stores = "Promise.all([caches.keys(), indexedDB.databases()])";
    assert.deepEqual(await worker.evaluate(stores), [[], []]);

    service.status = 410;
    await page.bringToFront();
    await press(page, "Test");
    await page.getByText("Ended", { exact: true }).waitFor();
    await checkPage(page, "push-gone");
    await press(page, "Turn on notices here");
    await page.getByText("This device gets notices.").waitFor();
    assert.equal(await page.evaluate("localStorage.unsubscribed"), "yes");
  });

  test("a browser that refuses is explained, and no other page may start a worker", async (t) => {
    const [browser, owner] = [await launch(), await localOwner(home)];
    t.after(() => browser.close());
    const page = await openDashboard(browser, home.dashboard, owner);
    const session = await logIn(home, owner);
    const policyOf = async (path) => (await session.get(path)).headers["content-security-policy"];
    assert.match(await policyOf("/"), /worker-src 'none'; trusted-types 'none'$/);
    assert.match(await policyOf(NOTICES), /'script'; worker-src 'self'; trusted-types worker$/);
    await page.context().grantPermissions([]);
    await page.goto(home.dashboard + NOTICES);
    await press(page, "Turn on notices here");
    await page.getByText("does not allow notifications").waitFor();
    await checkPage(page, "push-refused");
  });
});
