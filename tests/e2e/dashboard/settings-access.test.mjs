// Who is refused by the routes of Agents, Activity and Settings, and what they cannot set.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { logIn, postForm, request } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { ROOT, tempFolder } from "../support/process.mjs";
import { LAB_IS_ALLOWED, newUser } from "../support/settings.mjs";
import { World } from "../support/world.mjs";

let world;
before(async () => (world = await World.start(LAB_IS_ALLOWED)));
after(() => world.stop());

/** Every path in the sources of the routes, so that a new one cannot be left out. */
function routes() {
  const folder = join(ROOT, "gateway/frontends/dashboard/admin");
  const source = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  const found = source.join().matchAll(/"((?:agents|activity|trail|settings)(?:\/[a-z]+)*)"/g);
  return [...new Set([...found].map(([, path]) => `/${path}`))];
}

test("every route refuses no session, another's session, a token and a cross-site form", async () => {
  const { home } = world;
  const [owner, other] = [await newUser(home, "--admin"), await world.owner()];
  const [session, foreign] = [await logIn(home, owner), await logIn(home, other)];
  const { token } = await other.agent();
  const { entries } = await home.json("audit", "verify");
  assert.ok(routes().includes("/agents/token/revoke"));
  for (const path of routes()) {
    const url = `${home.dashboard}${session.base}${path}`;
    for (const headers of [
      {},
      foreign.cookie,
      { Authorization: `Bearer ${token}` },
      { Cookie: `postern_session=${token}` },
    ]) {
      assert.equal((await request(url, { headers })).status, 401, path);
      assert.equal((await postForm(url, { csrf: session.csrf }, headers)).status, 401, path);
    }
    for (const [fields, headers] of [
      [{}, { Origin: "https://elsewhere.example" }],
      [{}, { "Sec-Fetch-Site": "cross-site" }],
      [{ csrf: "" }],
      [{ csrf: foreign.csrf }],
    ]) {
      assert.equal((await session.post(path, fields, headers)).status, 403, path);
    }
    const atAgents = await request(`${home.url}${session.base}${path}`, {
      headers: { ...session.cookie, Authorization: `Bearer ${token}` },
    });
    assert.equal(atAgents.status, 404, path);
  }
  assert.equal((await home.json("audit", "verify")).entries, entries, "nothing was done");
});

test("what is one user's, not even an admin can see or change", async () => {
  const { home } = world;
  const owner = await world.owner({ INBOX: [mail({ Subject: "Private matter" })] });
  const agent = await owner.agent();
  await agent.propose({ to: ["confidant@example.net"], subject: "Private matter" });
  const own = await logIn(home, owner);
  const [, id] = /agents\/token\?id=(\d+)/.exec((await own.get("/agents")).text);
  await owner.ok(["pause"]);
  const admin = await logIn(home, await newUser(home, "--admin"));
  const trail = () => home.json("audit", "list", "--user", owner.name);
  const untouched = await trail();

  for (const path of routes().filter((path) => !path.startsWith("/settings/users"))) {
    for (const name of ["work", agent.name]) {
      const fields = { id, name, user: owner.name };
      const target = `${path}?${new URLSearchParams(fields)}`;
      for (const { text } of [await admin.get(target), await admin.post(target, fields)]) {
        assert.doesNotMatch(text, new RegExp(`Private matter|confidant|${owner.address}`), path);
      }
    }
  }
  assert.equal((await admin.get(`/agents/token?id=${id}`)).status, 404);
  const again = await admin.post("/settings/users/new", {
    name: owner.name,
    password: "it is mine now",
  });
  assert.equal(again.status, 400);
  assert.deepEqual(await trail(), untouched);

  // Nor by becoming a new user of the same name.
  await admin.post(`/settings/users/remove?name=${owner.name}`);
  await admin.post("/settings/users/new", { name: owner.name, password: "it is mine now" });
  const heir = await logIn(home, { name: owner.name, password: "it is mine now" });
  for (const path of ["/activity", "/trail"])
    assert.doesNotMatch(
      (await heir.get(path)).text,
      /confidant|class="chart"|class="box folds diary"/,
    );
});

test("a short password is refused wherever one is set", async () => {
  const { home } = world;
  const user = await newUser(home, "--admin");
  const admin = await logIn(home, user);
  for (const password of ["x", "elevenchars", "ü".repeat(11), "x".repeat(1024)]) {
    for (const [path, fields] of [
      ["/settings/users/new", { name: "brief" }],
      ["/settings/security/password", { again: password, current: user.password }],
    ]) {
      const { status, text } = await admin.post(path, { password, ...fields });
      assert.deepEqual([status, /Choose a password of/.test(text)], [400, true], path);
    }
    await home.fails(["user", "add", "brief"], /at most 1023 bytes/, { input: password });
    await home.fails(["user", "passwd", user.name], /at most 1023 bytes/, { input: password });
  }
  await logIn(home, user);
  await home.ok(["user", "add", "brief"], "ü".repeat(12));
});

test("only an admin manages users, and never removes themselves", async () => {
  const { home } = world;
  const [plain, admin] = [await newUser(home), await newUser(home, "--admin")];
  const session = await logIn(home, plain);
  const users = await home.json("user", "list");
  assert.doesNotMatch((await session.get("/settings")).text, /settings\/users/);
  assert.equal((await session.get("/settings/users")).status, 403);
  for (const deed of ["new", "pause", "remove"]) {
    const path = `/settings/users/${deed}?name=${admin.name}`;
    assert.equal((await session.get(path)).status, 403);
    assert.equal(
      (await session.post(path, { name: "friend", password: "a password" })).status,
      403,
    );
  }
  const own = await logIn(home, admin);
  const removal = await own.post(`/settings/users/remove?name=${admin.name.toUpperCase()}`);
  assert.equal(removal.status, 403);
  assert.deepEqual(await home.json("user", "list"), users);
});

test("host paths and private addresses belong to whoever owns the home", async (t) => {
  const { lab } = world;
  const owner = await world.ownerAlone(t);
  const session = await logIn(owner.home, owner);
  const accounts = () => owner.home.json("account", "list");
  const [before] = await accounts();
  const form = {
    name: "second",
    address: owner.address,
    imap: lab.imap,
    smtp: lab.smtp_starttls,
    ca_pem: readFileSync(lab.ca_file, "utf8"),
    password: lab.password,
  };
  const refused = async (path, fields, words) => {
    const { status, text } = await session.post(path, { ...form, ...fields });
    assert.equal(status, 400);
    assert.match(text, words);
  };
  // All are the lab. The last passes for a name, until it is resolved.
  for (const host of ["localhost", "127.0.0.1", "[::ffff:127.0.0.1]", "127.1"]) {
    const imap = lab.imap.replace(/\/\/.*:/, `//${host}:`);
    await refused(
      "/settings/accounts/new",
      { imap, address: "second@example.com" },
      /imap-notes">[^/]*private network/,
    );
  }
  const folder = tempFolder();
  await refused("/settings/accounts/new", { imap: "", maildir: folder }, /Enter the IMAP server/);
  await refused("/settings/account?name=work", { smtp: lab.smtp }, /private network/);
  const caldav = lab.imap.replace("imaps", "https");
  await refused("/settings/account?name=work", { caldav }, /private network/);
  await refused("/settings/account?name=work", { ca_pem: "", password: "" }, /password again/);

  const kept = { password: "", display_name: "Mia", maildir: folder, ics: folder };
  assert.equal(
    (await session.post("/settings/account?name=work", { ...form, ...kept })).status,
    303,
  );
  assert.deepEqual(await accounts(), [{ ...before, display_name: "Mia" }]);
});
