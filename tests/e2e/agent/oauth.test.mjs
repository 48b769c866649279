// MCP clients that sign in, given only Postern's URL.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { checkPage } from "../support/audit_page.mjs";
import { launch, logInOn, openDashboard, openPage, press } from "../support/browser.mjs";
import { makeCertificate } from "../support/certificate.mjs";
import { Home } from "../support/home.mjs";
import { freePort, logIn, postForm, request } from "../support/http.mjs";
import { assertGuarded, localOwner } from "../support/local_owner.mjs";
import { CONFORMANCE, NODE_22 } from "../support/node22.mjs";
import { hurry, receiver } from "../support/notices.mjs";
import { PlainClient, register, signInBySdk } from "../support/oauth.mjs";
import { plugIn } from "../support/passkey.mjs";
import { ROOT, output, printed, start, tempFolder } from "../support/process.mjs";
import { startRun } from "../support/runs.mjs";
import { MARKUP } from "../support/settings.mjs";

describe("signing in", () => {
  let home, browser, certificate;
  before(async () => {
    [browser, certificate, home] = await Promise.all([
      launch(),
      makeCertificate("DNS:localhost,IP:127.0.0.1"),
      Home.make('[serve]\nprivate_hosts = ["localhost"]'),
    ]);
    await home.serve(["env", `SSL_CERT_FILE=${certificate.cert}`]);
  });
  after(() => Promise.all([browser.close(), home.stop()]));

  const tokensOf = async (owner) =>
    (await home.json("token", "list", "--user", owner.name)).slice(1);
  async function atDesk() {
    const owner = await localOwner(home);
    return { owner, session: await logIn(home, owner), client: await PlainClient.register(home) };
  }

  /** Opens the link in a browser that has no session, and logs in. */
  async function arrive(t, owner, link) {
    const page = await openPage(browser, home.dashboard);
    t.after(() => page.context().close());
    await page.goto(link);
    await logInOn(page, owner);
    await page.getByRole("button", { name: "Log out" }).waitFor();
    return page;
  }
  const consentAs = (t, owner) => async (link) => press(await arrive(t, owner, link), "Connect");

  /** Serves what `describe(url)` gives as a client's document. */
  async function documentServer(t, describe) {
    const tls = { cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) };
    const site = { connections: 0 };
    const server = createServer(tls, (sent, response) => {
      const answer = describe(site.origin + sent.url, response);
      if (answer) response.end(JSON.stringify(answer));
    }).on("connection", () => ++site.connections);
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    t.after(() => server.close());
    return Object.assign(site, { origin: `https://localhost:${server.address().port}` });
  }

  test("the SDK registers, and its token is listed, changed and revoked like any", async (t) => {
    const owner = await localOwner(home);
    const { kept, whoami, client } = await signInBySdk(t, `${home.url}/mcp`, async (link) => {
      const page = await arrive(t, owner, link);
      assert.match(
        await page.locator("main").innerText(),
        /program on the device[^]*127\.0\.0\.1[^]*SDK client/,
      );
      await checkPage(page, "consent-loopback");
      await page.getByLabel("Read only").check();
      await press(page, "Connect");
    });
    assert.equal((await whoami()).token_name, "sdk-client");
    const tools = async () => (await client.listTools()).tools.map(({ name }) => name);
    assert.ok(!(await tools()).includes("mail_send"));
    await owner.ok(["token", "update", "sdk-client", "--preset", "replies"]);
    assert.ok((await tools()).includes("mail_send"));

    const first = kept.tokens.refresh_token;
    kept.tokens.access_token = "psa_lapsed";
    assert.equal((await whoami()).token_name, "sdk-client");
    assert.notEqual(kept.tokens.refresh_token, first);

    await owner.ok(["token", "revoke", "sdk-client"]);
    await assert.rejects(whoami(), /expired, or was revoked|Unauthorized/);
    assert.deepEqual(
      (await tokensOf(owner)).map(({ state }) => state),
      ["revoked"],
    );
  });

  test("a client's document is fetched only once the owner goes on", async (t) => {
    const owner = await localOwner(home);
    const site = await documentServer(t, (client_id) => ({
      client_id,
      client_name: "Documented",
      redirect_uris: ["http://127.0.0.1/callback"],
    }));
    const consent = async (link) => {
      assert.equal((await request(link)).status, 200);
      const page = await arrive(t, owner, link);
      await checkPage(page, "consent-document");
      assert.equal(site.connections, 0);
      await press(page, "Go on");
      await press(page, "Connect");
    };
    const clientMetadataUrl = `${site.origin}/client.json`;
    const { whoami, kept } = await signInBySdk(t, `${home.url}/mcp`, consent, {
      clientMetadataUrl,
    });
    assert.equal((await whoami()).token_name, "documented");
    assert.deepEqual([kept.client.client_id, site.connections], [clientMetadataUrl, 1]);
  });

  test("a document that is wrong, moved, huge or at a private address connects nothing", async (t) => {
    const { session, client } = await atDesk();
    const good = (client_id) => ({ client_id, client_name: "A", redirect_uris: [client.redirect] });
    const answers = {
      other: [() => good("https://claude.example/client"), /not its own URL/],
      nameless: [(id) => ({ ...good(id), client_name: "" }), /no `client_name`/],
      huge: [(id) => ({ ...good(id), more: "x".repeat(40_000) }), /larger than/],
      moved: [
        (_, response) => void response.writeHead(302, { Location: "/other" }).end(),
        /status 302/,
      ],
    };
    const site = await documentServer(t, (url, response) =>
      answers[url.split("/").at(-1)][0](url, response),
    );
    const goOn = async (client_id) =>
      (await session.post(client.link({ client_id }), { answer: "fetch" })).text;
    for (const [path, [, words]] of Object.entries(answers))
      assert.match(await goOn(`${site.origin}/${path}`), words);
    assert.equal(site.connections, 4);
    assert.match(
      await goOn(`${site.origin.replace("localhost", "127.0.0.1")}/other`),
      /private network/,
    );
    for (const path of ["", "/a/../other", "/other#x"])
      assert.match(await goOn(site.origin + path), /cannot be a client/);
    assert.equal(site.connections, 4);
  });

  test("the page shows where a client really leads, whatever it calls itself", async (t) => {
    const owner = await localOwner(home);
    const client = await PlainClient.register(home, { client_name: `Claude ${MARKUP}` });
    const page = await arrive(t, owner, home.dashboard + client.link());
    assert.equal(await page.locator(".destination strong").innerText(), "client.example");
    assert.equal(await page.locator("main img, main script").count(), 0);
    await checkPage(page, "consent");
    await page.getByLabel("Name", { exact: true }).fill("a/b");
    await press(page, "Connect");
    assert.match(await page.locator(".control .mistake").innerText(), /cannot name a token/);

    const session = await logIn(home, owner);
    await client.signIn(session);
    await client.signIn(session, { "accounts.work": "" });
    assert.deepEqual(
      (await tokensOf(owner)).map(({ name, grant }) => [name, grant.accounts]),
      [
        ["plain", ["work"]],
        ["plain-2", []],
      ],
    );
    await page.getByRole("link", { name: "Tokens" }).click();
    await page.getByText("Signed in from client.example").first().waitFor();
    await checkPage(page, "tokens-signed-in");
  });

  test("the redirects of Claude, ChatGPT, Claude Code, Cursor and VS Code are taken", async () => {
    const { session } = await atDesk();
    for (const [redirect_uris, redirect = redirect_uris[0], token_endpoint_auth_method] of [
      [["https://claude.ai/api/mcp/auth_callback"]],
      [["https://chatgpt.com/connector_platform_oauth_redirect"], undefined, "client_secret_post"],
      [
        ["http://localhost/callback", "http://127.0.0.1/callback"],
        "http://localhost:53111/callback",
      ],
      [
        ["cursor://anysphere.cursor-mcp/oauth/callback", "http://localhost:8787/callback"],
        "http://localhost:8787/callback",
      ],
      [["http://127.0.0.1:33418/", "https://vscode.dev/redirect"], "http://127.0.0.1:40000"],
    ]) {
      const client = Object.assign(
        await PlainClient.register(home, { redirect_uris, token_endpoint_auth_method }),
        { redirect },
      );
      const { code, state, iss } = await client.answer(
        session,
        {},
        { resource: home.url.toUpperCase() },
      );
      assert.deepEqual([state, iss], ["a state & more", home.url]);
      if (client.secret) assert.equal((await client.redeem(code)).json.error, "invalid_client");
      assert.equal((await client.redeem(code, { client_secret: client.secret ?? "" })).status, 200);
    }
  });

  test("a link that is not the client's own leads nowhere, and a flawed one gives no code", async () => {
    const { owner, session, client } = await atDesk();
    for (const [query, status] of [
      [{ client_id: "client_0" }, 404],
      [{ redirect_uri: "https://client.example/back" }, 400],
      [{ redirect_uri: "https://client.example:8443/back?from=postern" }, 400],
      [{ redirect_uri: "https://client.example@thief.example/back?from=postern" }, 400],
    ]) {
      const answer = await session.post(client.link(query), { answer: "decline" });
      assert.deepEqual([answer.status, answer.headers.refresh], [status, undefined]);
    }
    for (const [query, error] of [
      [{}, "access_denied"],
      [{ code_challenge_method: "plain" }, "invalid_request"],
      [{ code_challenge: "" }, "invalid_request"],
      [{ response_type: "token" }, "unsupported_response_type"],
      [{ resource: "https://another.example/mcp" }, "invalid_target"],
    ]) {
      const back = await client.answer(session, { answer: "decline" }, query);
      assert.deepEqual(
        [back.error, back.iss, back.from, back.code],
        [error, home.url, "postern", undefined],
      );
      if (error !== "access_denied")
        await assert.rejects(client.answer(session, {}, query), /cannot connect/);
    }
    for (const uri of [
      "http://client.example/",
      "javascript:alert(1)",
      "https://a.example/#b",
      "https://a.example\\.b.example/",
    ]) {
      assert.equal(
        (await register(home, { redirect_uris: [uri] })).json.error,
        "invalid_redirect_uri",
      );
    }
    assert.deepEqual(await tokensOf(owner), []);
  });

  test("a code needs its verifier, client, redirect and resource, and works once", async () => {
    const { owner, session, client } = await atDesk();
    const { code } = await client.answer(session);
    for (const [wrong, error = "invalid_grant"] of [
      [{ code_verifier: "v".repeat(43) }],
      [{ client_id: (await PlainClient.register(home)).id }],
      [{ redirect_uri: "https://client.example/other" }],
      [{ resource: "https://another.example/mcp" }, "invalid_target"],
      [{ grant_type: "password" }, "unsupported_grant_type"],
    ]) {
      assert.equal((await client.redeem(code, wrong)).json.error, error);
    }
    assert.deepEqual(await tokensOf(owner), []);
    const { json, headers } = await client.redeem(code);
    assert.equal(headers["cache-control"], "no-store");
    const agent = new Agent(home, json.access_token);
    await agent.call("whoami");
    assert.equal((await client.redeem(code)).json.error, "invalid_grant");
    await agent.refused("unauthorized", "whoami");
  });

  test("a spent refresh token revokes the token, withdraws its mail and tells the owner", async (t) => {
    const { owner, session, client } = await atDesk();
    const { refresh_token: first, agent } = await client.signIn(session, { preset: "assistant" });
    const held = await agent.propose({ to: ["ada@example.org"], subject: "A" });

    const racing = await Promise.all([client.refresh(first), client.refresh(first)]);
    const second = racing[0].json.refresh_token;
    assert.equal(racing[1].json.refresh_token, second);
    for (const { json } of racing) await new Agent(home, json.access_token).call("whoami");
    assert.equal((await client.refresh(second, { client_id: "client_0" })).status, 400);
    assert.equal((await client.refresh(second.replace(".2.", ".3."))).status, 400);
    await home.stop();
    await home.serve(["env", `SSL_CERT_FILE=${certificate.cert}`]);
    const third = (await client.refresh(second)).json;

    assert.equal((await client.refresh(first)).json.error, "invalid_grant");
    assert.equal((await client.refresh(third.refresh_token)).json.error, "invalid_grant");
    await new Agent(home, third.access_token).refused("unauthorized", "whoami");
    assert.equal((await home.json("actions", "show", held)).state, "withdrawn");
    const again = await logIn(home, owner);
    assert.match((await again.get("/")).text, /revoked the token plain, because/);
    const inbox = await receiver(t);
    await hurry(owner);
    await owner.ok(["notice", "add", "phone", "--ntfy", `${inbox.url}/topic`]);
    assert.match((await inbox.nth(1)).body, /1 token was revoked for safety/);
    await client.signIn(again);
    assert.doesNotMatch((await again.get("/")).text, /revoked the token/);
  });

  test("a client that signs out ends its token", async () => {
    const { owner, session, client } = await atDesk();
    const { refresh_token, agent } = await client.signIn(session);
    assert.equal((await client.post("revoke", { token: refresh_token })).status, 200);
    await agent.refused("unauthorized", "whoami");
    assert.equal((await client.refresh(refresh_token)).json.error, "invalid_grant");
    assert.equal((await tokensOf(owner))[0].state, "expired");
  });

  test("nothing that a client holds works on the dashboard, or is stored", async () => {
    const { owner, session, client } = await atDesk();
    const { agent, access_token, refresh_token } = await client.signIn(session);
    const guarded = { pages: [client.link()], forms: [client.link()] };
    await assertGuarded(home, { ...owner, agent }, await localOwner(home), guarded);
    for (const password of [access_token, refresh_token]) {
      assert.equal(
        (await postForm(`${home.dashboard}/login`, { user: owner.name, password })).status,
        401,
      );
    }
    await new Agent(home, refresh_token).refused("unauthorized", "whoami");
    assert.doesNotMatch(await home.sql(".dump"), /ps[acr]_[0-9a-f]{48}/);
  });

  test("an owner who approves by passkey consents by passkey", async (t) => {
    const { owner, session, client } = await atDesk();
    const page = await openDashboard(browser, home.dashboard, owner);
    t.after(() => page.context().close());
    await plugIn(page);
    await page.goto(`${page.url()}settings/security/passkeys`);
    await page.getByLabel("Your current password").fill(owner.password);
    await press(page, "Add the passkey");
    await page.getByRole("cell", { name: "localhost" }).waitFor();
    await home.sql(
      `INSERT INTO passkey_approvers SELECT id FROM users WHERE name = '${owner.name}'`,
    );
    await assert.rejects(client.answer(session), /needs your passkey/);
    const { whoami } = await signInBySdk(t, `${home.url}/mcp`, async (link) => {
      await page.goto(link); // The browser has a session, so it is not asked to log in.
      await press(page, "Connect");
    });
    assert.equal((await whoami()).user, owner.name);
  });

  test("the resource is the URL as typed, and an unknown name says what to set", async () => {
    const byName = home.url.replace("127.0.0.1", "localhost");
    const { headers } = await request(`${home.url}/mcp`, {
      body: "{}",
      headers: { Host: new URL(byName).host },
    });
    assert.ok(headers["www-authenticate"].includes(`resource_metadata="${byName}/.well-known/`));
    const metadata = (Host) =>
      request(`${home.url}/.well-known/oauth-protected-resource`, { headers: { Host } });
    assert.equal((await metadata(new URL(byName).host)).json.resource, `${byName}/mcp`);
    assert.match((await metadata("127.0.0.1:1")).text, /serve.agents_url/);
    assert.equal((await metadata("rebound.example")).status, 403);
  });

  test("a sandbox has no sign-in route", async () => {
    const routes =
      ".well-known/oauth-protected-resource .well-known/oauth-authorization-server oauth/register oauth/token oauth/revoke";
    const script = `for r in ${routes}; do curl -so /dev/null -w '%{http_code} ' $POSTERN_URL/$r; done; curl -sid {} $POSTERN_URL/mcp`;
    const { out } = await startRun({ ...(await localOwner(home)), home }, [], script).ended;
    assert.match(out, /^(404 ){5}HTTP\/1.1 401/);
    assert.doesNotMatch(out, /resource_metadata/);
  });

  test("the conformance suite's authorization scenarios pass", async (t) => {
    const [owner, port] = [await localOwner(home), await freePort()];
    const { id } = await PlainClient.register(home, {
      redirect_uris: [`http://127.0.0.1:${port}/callback`],
    });
    const options = [
      "--url",
      home.url,
      "--client-id",
      id,
      "--port",
      `${port}`,
      "--resource",
      `${home.url}/mcp`,
    ];
    const suite = start(NODE_22, [CONFORMANCE, "authorization", ...options, "-o", tempFolder()]);
    await consentAs(t, owner)((await printed(suite, /(http:\S+\/authorize\?\S+)\s/))[1]);
    const { code, out, err } = await suite.ended;
    assert.equal(code, 0, out + err);
    for (const scenario of ["authorization-server-metadata-endpoint", "authorization-code-grant"]) {
      assert.match(out, new RegExp(`${scenario}: [1-9]\\d* passed, 0 failed`));
    }
  });

  test("real Codex signs in", async (t) => {
    const [owner, folder] = [await localOwner(home), tempFolder()];
    writeFileSync(
      join(folder, "config.toml"),
      `mcp_oauth_credentials_store = "file"\n[mcp_servers.postern]\nurl = "${home.url}/mcp"`,
    );
    const words = ["mcp", "login", "postern", "--oauth-client-registration", "dcr"];
    const codex = start(join(ROOT, "node_modules/.bin/codex"), words, {
      env: { HOME: folder, CODEX_HOME: folder, BROWSER: "true" },
    });
    await consentAs(t, owner)((await printed(codex, /(http:\S+\/authorize\?\S+)\s/))[1]);
    assert.equal((await codex.ended).code, 0, codex.err);
    const [{ access_token }] = Object.values(
      JSON.parse(readFileSync(join(folder, ".credentials.json"))),
    );
    assert.equal((await new Agent(home, access_token).call("whoami")).token_name, "codex");
  });

  test("real Claude Code signs in by its document, and connects", async (t) => {
    const owner = await localOwner(home);
    const site = await documentServer(t, (client_id) => ({
      client_id,
      client_name: "Claude Code",
      redirect_uris: ["http://localhost/callback", "http://127.0.0.1/callback"],
    }));
    const claude = join(
      ROOT,
      `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    );
    const env = {
      HOME: tempFolder(),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      MCP_OAUTH_CLIENT_METADATA_URL: `${site.origin}/claude-code`,
    };
    await output(claude, ["mcp", "add", "--transport", "http", "postern", `${home.url}/mcp`], {
      env,
    });
    const login = start(
      "script",
      ["-qec", `stty cols 2000; ${claude} mcp login --no-browser postern`, "/dev/null"],
      { env, keepInput: true },
    );
    t.after(() => login.child.kill());
    const page = await arrive(
      t,
      owner,
      (await printed(login, /(http:[!-~]+\/authorize\?[!-~]+)[^!-~]/))[1],
    );
    assert.match(await page.locator("main").innerText(), /described at localhost/);
    await press(page, "Go on");
    await press(page, "Connect");
    assert.equal((await login.ended).code, 0, login.out);
    assert.match(await output(claude, ["mcp", "list"], { env }), /postern: .* Connected/);
    assert.deepEqual(
      (await tokensOf(owner)).map(({ name }) => name),
      ["claude-code"],
    );
  });
});
