// A gateway that anyone can reach: floods, strangers' passwords, and the recipe with Caddy. All of it
// is on loopback, where each address of 127.0.0.0/8 stands for another visitor.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Agent as Pool } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { WIDTHS } from "../support/audit_page.mjs";
import { launch, logInOn, openPage, press } from "../support/browser.mjs";
import { FREE_PORTS, Home } from "../support/home.mjs";
import { freePort, logIn, postForm, request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { PlainClient, register, signInBySdk } from "../support/oauth.mjs";
import { ROOT, start, tempFolder, until } from "../support/process.mjs";

const BEHIND_A_PROXY = '[serve]\nproxies = ["127.0.0.1"]\n';
const TIGHT = "[limits]\nanonymous_per_second = 1\nanonymous_per_second_in_all = 3";
const from = (address) => ({ "X-Forwarded-For": `10.9.9.9, ${address}` });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));
const served = (answers) => answers.filter(({ status }) => status !== 429).length;

async function serve(t, settings) {
  const home = await Home.make(settings);
  await home.serve();
  t.after(() => home.stop());
  return home;
}

/** Asks until it is refused, and gives that answer. */
async function exhaust(ask) {
  for (let n = 0; n < 300; n++) {
    const answer = await ask(n);
    if (answer.status === 429) return answer;
  }
  assert.fail("it was never refused");
}

test("each route that needs no token is limited by address, and all addresses together", async (t) => {
  const home = await serve(t, BEHIND_A_PROXY + TIGHT);
  const routes = [
    "/healthz",
    "/openapi.json",
    "/mcp",
    "/nothing",
    "/.well-known/oauth-authorization-server",
    "/oauth/token",
  ];
  for (const [origin, paths] of [
    [home.url, routes],
    [home.dashboard, ["/login", "/authorize", "/assets/icon.svg", "/s/0/"]],
  ]) {
    const alone = await exhaust(() => request(origin + paths[0], { headers: from("192.0.2.1") }));
    assert.match(alone.text, /from your address/);
    for (const [n, path] of paths.entries()) {
      const headers = from(`198.51.100.${n}`);
      const { headers: told } = await exhaust(() => request(origin + path, { headers }));
      assert.equal(told["retry-after"], "1", path);
    }
    const together = await exhaust((n) =>
      request(origin + paths[0], { headers: from(`2001:db8:${n}::1`) }),
    );
    assert.match(together.text, /from all addresses together/);
    assert.equal((await request(origin + paths[0])).status, 200, "this machine is still served");
  }
});

test("a visitor cannot choose an address, and an IPv6 network is one visitor", async (t) => {
  const home = await serve(t, `${BEHIND_A_PROXY}[limits]\nanonymous_per_second = 1`);
  const ask = (headers, localAddress) => request(`${home.url}/healthz`, { headers, localAddress });
  for (const forge of [
    (n) => ask(from(`203.0.113.${n % 250}`), "127.0.0.2"),
    (n) => ask({ "X-Forwarded-For": `203.0.113.${n % 250}, 198.51.100.1` }),
    (n) => ask(from(`2001:db8::${n}`)),
  ]) {
    assert.match((await exhaust(forge)).text, /from your address/);
  }
  assert.equal((await ask(from("198.51.100.2"))).status, 200);
});

test("a flood leaves a signed-in client and the owner served, even at the flood's address", async (t) => {
  const home = await serve(t, TIGHT);
  const owner = await localOwner(home);
  const form = { user: owner.name, password: owner.password };
  const mark = (await postForm(`${home.dashboard}/login`, form)).headers["set-cookie"][1].split(
    ";",
  )[0];
  const [session, client] = [await logIn(home, owner), await PlainClient.register(home)];
  const { agent, refresh_token } = await client.signIn(session, { preset: "assistant" });

  const pool = new Pool({ keepAlive: true });
  const refused = new Set();
  let flooding = true;
  const floods = [
    (via) => register(home, { redirect_uris: [client.redirect] }, via),
    (via) => postForm(`${home.url}/oauth/token`, { grant_type: "refresh_token" }, {}, via),
    (via) =>
      request(`${home.url}/mcp`, { body: "{}", headers: { Authorization: "Bearer no" }, ...via }),
    (via) => request(`${home.url}/openapi.json`, via),
    (via) =>
      postForm(`${home.dashboard}/login`, { ...form, password: "a wrong password" }, {}, via),
    (via) => postForm(`${home.dashboard}/login/recover`, { ...form, secret: "0" }, {}, via),
    (via) => request(`${home.dashboard}/assets/icon.svg`, via),
  ];
  const flood = times(4 * floods.length, async (n) => {
    const via = { agent: pool, localAddress: `127.0.0.${1 + (n % 4)}`, family: 4 };
    while (flooding)
      if ((await floods[n % floods.length](via)).status === 429) refused.add(n % floods.length);
  });
  try {
    await until("every kind is refused", () => refused.size === floods.length);
    const id = await agent.propose({ to: ["ada@example.org"], subject: "Through the flood" });
    assert.equal((await client.refresh(refresh_token)).status, 200);
    await owner.agent.call("whoami");
    await session.post(`/actions/${id}/approve`, await session.shown(`/actions/${id}`));
    await agent.reaches(id, "done");
    assert.equal(
      (await request(`${home.dashboard}/assets/icon.svg`, { headers: { Cookie: mark } })).status,
      200,
    );
    assert.equal((await postForm(`${home.dashboard}/login`, form, { Cookie: mark })).status, 303);
  } finally {
    flooding = false;
    await flood;
    pool.destroy();
  }
});

test("a stranger's wrong passwords lock out only that stranger", async (t) => {
  const home = await serve(t, BEHIND_A_PROXY);
  const owner = await localOwner(home);
  const attempt = (password, headers) =>
    postForm(`${home.dashboard}/login`, { user: owner.name, password }, headers);
  const stranger = from("198.51.100.7");
  assert.equal(served(await times(8, () => attempt("wrong", stranger))), 5);
  assert.match((await attempt(owner.password, stranger)).text, /Too many wrong passwords/);
  const forged = { ...stranger, Cookie: `postern_browser=1.0.${"0".repeat(64)}` };
  assert.equal((await attempt(owner.password, forged)).status, 429);
  assert.equal((await attempt(owner.password, from("203.0.113.1"))).status, 303);
  const id = await owner.hold();
  await home.ok(
    ["actions", "approve", id, "--digest", (await home.json("actions", "show", id)).digest],
    owner.password,
  );
});

test("a proxy that is no address, and a public URL with a path, are refused", async () => {
  const home = await Home.make();
  for (const [line, words] of [
    ['proxies = ["caddy"]', /serve.proxies.*'caddy' is not an IP address/],
    ['proxies = ["0.0.0.0/0"]', /serve.proxies/],
    ['agents_url = "https://a.example/mcp"', /serve.agents_url.*no path/],
  ]) {
    home.configure(`[serve]\n${line}`);
    await home.fails(["serve", ...FREE_PORTS], words);
  }
});

test("with the manual's Caddyfile, a client signs in over TLS, from a phone, and doctor agrees", async (t) => {
  const [outer, agents] = [`localhost:${await freePort()}`, `localhost:${await freePort()}`];
  const recipe = readFileSync(join(ROOT, "deploy/Caddyfile"), "utf8")
    .replaceAll("agents.postern.example.org", agents)
    .replaceAll("postern.example.org", outer);
  const [listen, dashboard] = [await freePort(), await freePort()];
  const settings = recipe.match(/(?<=^# {3}).*/gm).join("\n");
  const home = await Home.make(settings);
  const listeners = ["--listen", `127.0.0.1:${listen}`, "--dashboard", `localhost:${dashboard}`];
  await home.serve([], listeners);
  t.after(() => home.stop());

  const folder = tempFolder();
  const root = join(folder, "caddy/pki/authorities/local/root.crt");
  const doctor = async () => {
    const { out } = await home.run(["doctor", "--json"], "", ["env", `SSL_CERT_FILE=${root}`]);
    const own = JSON.parse(out).filter(({ check }) => /public|sign-in/.test(check));
    return own.map(({ state, text, remedy }) => `${state} ${text} ${remedy}`).join("\n");
  };
  assert.match(await doctor(), /^failed .* cannot be reached.*\nfailed .* cannot be reached/);

  // Caddy's own authority signs for localhost, in the place of a public one.
  const alone =
    "admin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1";
  writeFileSync(
    join(folder, "Caddyfile"),
    recipe
      .replace(/^\{$/m, `{\n${alone}`)
      .replace(":7420", `:${listen}`)
      .replace(":7421", `:${dashboard}`),
  );
  const env = { HOME: folder, XDG_DATA_HOME: folder, XDG_CONFIG_HOME: folder };
  const caddy = start("caddy", ["run", "--config", join(folder, "Caddyfile")], { env });
  t.after(() => caddy.child.kill() && caddy.ended);
  const trusting = () => ({ ca: readFileSync(root), family: 4 });
  for (const name of [outer, agents]) {
    await until("Caddy has a certificate", () => {
      assert.equal(caddy.code, undefined, caddy.err);
      return existsSync(root) && request(`https://${name}/healthz`, trusting()).catch(() => false);
    });
  }
  assert.match(await doctor(), /^ok .*dashboard.*\nok .*agents.*\nok Clients sign in at https:/);

  const [owner, browser] = [await localOwner(home), await launch()];
  t.after(() => browser.close());
  const fetch = async (url, { method, headers, body } = {}) => {
    const sent = {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      body: body && `${body}`,
    };
    const answer = await request(url, { ...sent, ...trusting() });
    return new Response(answer.text || null, answer);
  };
  const consent = async (link) => {
    const page = await openPage(browser, link, { ignoreHTTPSErrors: true, viewport: WIDTHS.phone });
    await logInOn(page, owner);
    await press(page, "Connect");
  };
  const { whoami } = await signInBySdk(t, `https://${agents}/mcp`, consent, { fetch });
  assert.equal((await whoami()).user, owner.name);

  await home.stop();
  assert.equal((await request(`https://${outer}/s/5ec2e7/`, trusting())).status, 502);
  home.configure(settings.replace(/proxies.*/, ""));
  await home.serve([], listeners);
  assert.match(
    await doctor(),
    /failed .*every visitor for 127.0.0.1.*Add "127.0.0.1" to serve.proxies/,
  );
  home.configure(`[serve]\npublic_url = "https://${agents}"`);
  assert.match(await doctor(), /failed .*does not lead to the listener for dashboard/);
  assert.ok(!caddy.err.includes("5ec2e7"), "Caddy logs no session's key");
});
