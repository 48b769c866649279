// Who can reach what, on both listeners and on the disk.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { logIn, postForm, request } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { World } from "../support/world.mjs";

const NOTE = { to: ["ada@example.org"], subject: "Private subject", text: "Private words." };

describe("access", () => {
  let world, home, owner, agent, id, digest, session;
  before(async () => {
    world = await World.start();
    home = world.home;
    owner = await world.owner({ INBOX: [mail({ text: "Only for the first user." })] });
    agent = await owner.agent();
    id = await agent.propose(NOTE);
    ({ digest } = await owner.card(id));
    session = await logIn(home, owner);
  });
  after(() => world.stop());

  const stillHeld = async () => assert.equal((await owner.card(id)).state, "held");

  test("a draft-only token cannot send, and is told what it can do", async () => {
    const drafter = await owner.agent("draft-only");
    const reply = { reply_to_id: (await drafter.find({})).id, text: "Hello." };
    await drafter.refused("denied", "mail_send", reply, /mail_draft/);
    const names = (await drafter.request("/v1/tools")).json.tools.map((tool) => tool.name);
    assert.deepEqual([names.includes("mail_draft"), names.includes("mail_send")], [true, false]);
    assert.deepEqual((await drafter.call("action_list")).actions, []);
  });

  test("one user cannot see another's mail or actions", async () => {
    const { id: mailId, thread_id } = await agent.find({ folder: "INBOX" });
    const stranger = await world.owner();
    const theirs = await stranger.agent();
    assert.deepEqual(await theirs.search({}), []);
    assert.deepEqual((await theirs.call("action_list")).actions, []);
    for (const [tool, key, real] of [
      ["mail_read", "id", mailId],
      ["mail_thread", "thread_id", thread_id],
      ["action_status", "action_id", id],
      ["action_withdraw", "action_id", id],
    ]) {
      assert.equal(
        await theirs.refused("not_found", tool, { [key]: real }),
        await theirs.refused("not_found", tool, { [key]: "missing" }),
      );
    }
    const theirSession = await logIn(home, stranger);
    assert.doesNotMatch((await theirSession.get("/")).text, /Private subject/);
    assert.equal((await theirSession.get(`/actions/${id}`)).status, 404);
    for (const deed of ["approve", "reject"]) {
      assert.equal((await theirSession.post(`/actions/${id}/${deed}`, { digest })).status, 404);
    }
    await home.ok(["user", "passwd", stranger.name], "the other password");
    await home.fails(["actions", "approve", id, "--digest", digest], /Wrong/, {
      input: "the other password",
    });
    await stillHeld();
  });

  test("a draft is its own token's and its own user's, and is sent by digest", async () => {
    const [writer, colleague] = [await owner.agent(), await owner.agent()];
    const { draft_id } = await writer.call("mail_draft", NOTE);
    await colleague.refused("not_found", "mail_draft", { draft_id, text: "Replaced." });
    const stranger = await logIn(home, await world.owner());
    assert.equal((await stranger.get(`/drafts/${draft_id}`)).status, 404);
    assert.equal((await session.post(`/drafts/${draft_id}/send`, { digest })).status, 409);
    assert.match(
      (await session.get(`/drafts/${draft_id}`)).text,
      /data-state="draft"[^]*Private words/,
    );
  });

  test("every page and form of a decision refuses all but its owner", async () => {
    const { draft_id } = await agent.call("mail_draft", { ...NOTE, text: "A private draft." });
    const stranger = await logIn(home, await world.owner());
    const own = [
      `/actions/${id}`,
      `/actions/${id}/edit`,
      `/actions/${id}/files/1`,
      `/actions/${id}/original`,
      `/drafts/${draft_id}`,
    ];
    const bearer = {
      Authorization: `Bearer ${agent.token}`,
      Cookie: `postern_session=${agent.token}`,
    };
    for (const path of ["/", "/drafts", "/history", "/hidden", "/stamp", ...own]) {
      for (const headers of [{}, bearer, stranger.cookie]) {
        assert.equal(
          (await request(home.dashboard + session.base + path, { headers })).status,
          401,
          path,
        );
      }
    }
    for (const path of own) assert.equal((await stranger.get(path)).status, 404, path);
    const deeds = ["approve", "reject", "settle", "undo", "take-back", "to-drafts", "edit"];
    const forms = [
      ...deeds.map((deed) => `/actions/${id}/${deed}`),
      `/drafts/${draft_id}/send`,
      `/drafts/${draft_id}/discard`,
      "/reject",
    ];
    const fields = { digest, pick: id, outcome: "sent", to: "eve@example.net", text: "Changed." };
    for (const path of forms) {
      for (const headers of [{}, bearer, stranger.cookie]) {
        const answer = await postForm(
          home.dashboard + session.base + path,
          { ...fields, csrf: session.csrf },
          headers,
        );
        assert.equal(answer.status, 401, path);
      }
      assert.equal((await stranger.post(path, fields)).status, 404, path);
      assert.equal(
        (await session.post(path, fields, { Origin: "https://other.example" })).status,
        403,
        path,
      );
      assert.equal((await session.post(path, { ...fields, csrf: "" })).status, 403, path);
    }
    assert.equal((await owner.card(id)).digest, digest);
    await stillHeld();
  });

  test("a token opens nothing on the owner's listener", async () => {
    const headers = {
      Authorization: `Bearer ${agent.token}`,
      Cookie: `postern_session=${agent.token}`,
    };
    for (const base of ["", session.base, `/s/${agent.token}`]) {
      for (const path of ["/", "/history", `/actions/${id}`, "/v1/tools", "/mcp"]) {
        const page = await request(home.dashboard + base + path, { headers });
        assert.doesNotMatch(page.text, /Private|name="csrf"|mail_search/);
      }
      const fields = { digest, csrf: session.csrf };
      const answer = await postForm(
        `${home.dashboard}${base}/actions/${id}/approve`,
        fields,
        headers,
      );
      assert.ok([401, 404].includes(answer.status));
    }
    const login = await postForm(`${home.dashboard}/login`, {
      user: owner.name,
      password: agent.token,
    });
    assert.deepEqual([login.status, login.headers["set-cookie"]], [401, undefined]);
    await stillHeld();
  });

  test("a session opens nothing on the agent's listener", async () => {
    const tools = await request(`${home.url}/v1/tools`, { headers: session.cookie });
    assert.equal(tools.status, 401);
    for (const path of [`${session.base}/actions/${id}/approve`, "/v1/commands/actions.approve"]) {
      const answer = await agent.request(path, { headers: session.cookie, body: "{}" });
      assert.equal(answer.status, 404);
    }
  });

  test("neither the cookie nor the path is a session alone", async () => {
    const other = await logIn(home, owner);
    for (const [base, headers] of [
      ["", session.cookie],
      [other.base, session.cookie],
      [session.base, {}],
    ]) {
      assert.doesNotMatch(
        (await request(`${home.dashboard}${base}/`, { headers })).text,
        /Private/,
      );
    }
    assert.match((await session.get("/")).text, /Private subject/);
  });

  test("a form needs its session's token and this origin", async () => {
    const approve = `/actions/${id}/approve`;
    const other = await logIn(home, owner);
    for (const [fields, headers] of [
      [{ csrf: "" }, {}],
      [{ csrf: other.csrf }, {}],
      [{}, { Origin: home.url }],
      [{}, { Origin: "null" }],
      [{}, { "Sec-Fetch-Site": "same-site" }],
    ]) {
      assert.equal((await session.post(approve, { digest, ...fields }, headers)).status, 403);
    }
    assert.equal(
      (await session.get(`${approve}?digest=${digest}&csrf=${session.csrf}`)).status,
      404,
    );
    await stillHeld();
  });

  test("both listeners refuse a name that is not theirs", async () => {
    const Host = "rebound.example";
    const page = await request(`${home.dashboard}${session.base}/`, {
      headers: { ...session.cookie, Host },
    });
    assert.equal(page.status, 403);
    for (const headers of [{ Host }, { Origin: "https://site.example" }]) {
      assert.equal((await agent.request("/v1/tools", { headers })).status, 403);
    }
  });

  test("pages come with a strict policy, and the cookie is shut in", async () => {
    const { headers } = await session.get("/");
    assert.match(headers["content-security-policy"], /default-src 'none'.*frame-ancestors 'none'/);
    assert.doesNotMatch(headers["content-security-policy"], /unsafe|\*|https?:/);
    assert.match(headers["cache-control"], /no-store/);
    const login = await postForm(`${home.dashboard}/login`, {
      user: owner.name,
      password: owner.password,
    });
    assert.match(login.headers["set-cookie"][0], /Path=\/s\/\w+;.*HttpOnly; SameSite=Strict/);
  });

  test("guesses are throttled, and a new password ends every session", async () => {
    const target = await world.owner();
    const open = await logIn(home, target);
    const attempt = async (password) =>
      (await postForm(`${home.dashboard}/login`, { user: target.name, password })).status;
    const guesses = await Promise.all(Array.from({ length: 12 }, () => attempt("guess")));
    assert.equal(guesses.filter((status) => status === 401).length, 5);
    assert.equal(await attempt(target.password), 429);
    await home.ok(["user", "passwd", target.name], "a better password");
    assert.equal((await open.get("/")).status, 401);
    assert.equal(await attempt("a better password"), 303);
  });

  test("the home is private, and holds no secret in the clear", async () => {
    const files = (path) =>
      statSync(path).isDirectory()
        ? [path, ...readdirSync(path).flatMap((name) => files(join(path, name)))]
        : [path];
    const secrets = [
      world.lab.password,
      owner.password,
      agent.token,
      session.cookie.Cookie.split("=")[1],
    ];
    for (const path of files(home.path).filter((file) => !file.endsWith("settings.toml"))) {
      const status = statSync(path);
      assert.equal(status.mode & 0o077, 0, path);
      if (!status.isFile()) continue;
      for (const secret of secrets) assert.ok(!readFileSync(path).includes(secret), path);
    }
    const told = [
      home.server.err,
      home.server.out,
      await home.ok(["audit", "list", "--json"]),
    ].join();
    for (const secret of [...secrets, "Private"]) assert.ok(!told.includes(secret));
    assert.ok(!agent.transcript.includes(world.lab.password));
  });

  test("after all this, nothing has left", () => owner.assertSentOnly(0));
});
