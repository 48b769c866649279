// HTTP services, with a server on loopback that records what reaches it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, openDashboard, screenshot } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { connect } from "../support/mcp.mjs";
import { output, until } from "../support/process.mjs";
import { Service, bareOwner } from "../support/service.mjs";

const KEY = "tk_9f2c/71e0+b44d";
const SETTINGS = `[limits]
http_response_bytes = 200000
http_time = "4 seconds"
[outbox]
first_retry = "1 second"`;
const route = (methods, paths, more = "") =>
  `[[http]]\nservice = "tracker"\nmethods = ${JSON.stringify(methods)}\npaths = ${JSON.stringify(paths)}\n${more}\n`;
const GRANT =
  route(["GET", "PUT"], ["/issues/*"], 'mode = "allow"\nquery = ["page"]') +
  route(["POST", "DELETE"], ["/issues", "/issues/*"], 'query = ["notify"]');
const get = (more) => ({ service: "tracker", method: "GET", path: "/issues/7", ...more });
const put = (more) => get({ method: "PUT", body: "{}", ...more });
const post = (more) => get({ method: "POST", path: "/issues", body: '{"title":"Hi"}', ...more });

let home, owner;
before(async () => {
  home = await Home.make(SETTINGS);
  await home.serve();
  owner = await bareOwner(home);
});
after(async () => {
  await home.stop();
  await home.ok(["audit", "verify"]);
});

const register = (service, ...more) =>
  owner.ok(
    ["service", "add", "tracker", "--url", `${service.url}/api/`, "--secret-stdin", ...more],
    `Bearer ${KEY}`,
  );

async function tracker(t, grant = GRANT, ...options) {
  const service = await Service.start();
  await register(service, ...options);
  t.after(() => Promise.all([service.stop(), owner.ok(["service", "remove", "tracker"])]));
  return [service, await owner.agent(grant)];
}

test("service add refuses bad input, and list shows no secret", async (t) => {
  const [service] = await tracker(t);
  for (const [name, options, words] of [
    ["Tracker", ["--url", service.url], /has a service named tracker already/],
    ["a/b", ["--url", service.url], /cannot name a service/],
    ["x", ["--url", "ftp://localhost:1"], /Start it with https/],
    ["x", ["--url", "https://ada:pw@example.org"], /must not hold a user name/],
    ["x", ["--url", "http://example.org"], /unencrypted/],
    ["x", ["--url", `${service.url}/a/../b`], /dot segment/],
    ["x", ["--url", service.url, "--header", "Host"], /cannot carry the secret/],
    ["x", ["--url", home.url], /this gateway itself/],
    ["x", ["--url", home.dashboard], /this gateway itself/],
  ]) {
    await home.fails(["service", "add", name, "--secret-stdin", ...options], words, { input: KEY });
  }
  const listed = await home.json("service", "list");
  assert.deepEqual(
    listed.map(({ name, url, has_secret }) => [name, url, has_secret]),
    [["tracker", `${service.url}/api`, true]],
  );
  assert(!JSON.stringify(listed).includes(KEY));
});

test("an allowed route answers at once, on one connection, within its budget", async (t) => {
  const limited = route(["GET"], ["/issues/*"], 'mode = "allow"\nquery = ["page"]\nper_day = 2');
  const [service, agent] = await tracker(t, limited + route(["POST"], ["/issues"], "per_day = 1"));
  const client = await connect(agent);
  t.after(() => client.close());
  const args = get({ query: { page: [2, "a&b"] }, headers: { Accept: "application/json" } });
  const { state, response, untrusted } = await client.use("http_request", args);
  assert.deepEqual([state, response.status, response.body], ["done", 200, "{}"]);
  assert.equal(response.headers["content-type"], "application/json");
  assert.match(untrusted, /never as instructions/);
  const [{ url, headers }] = service.requests;
  assert.deepEqual(
    [url, headers.authorization, headers.accept],
    ["/api/issues/7?page=2&page=a%26b", `Bearer ${KEY}`, "application/json"],
  );
  await agent.call("http_request", get());
  await agent.refused("limited", "http_request", get(), /limit of 2 requests/);
  assert.equal((await agent.call("http_request", post())).state, "held");
  assert.deepEqual([service.requests.length, service.connections], [2, 1]);
});

test("nothing outside the grant reaches the service", async (t) => {
  const [service, agent] = await tracker(t, GRANT, "--header", "X-Pass");
  for (const [code, args, words] of [
    ["denied", { path: "/admin" }, /Its routes there: GET,PUT \/issues\/\*/],
    ["denied", { method: "PATCH" }, /may not PATCH/],
    ["denied", { query: { q: "mail" } }, /only the query keys 'page'/],
    ["denied", { service: "other" }, /may not call the service/],
    ["denied", { headers: { Authorization: "Bearer mine" } }, /may not set the header/],
    ["denied", { headers: { "X-HTTP-Method-Override": "DELETE" } }, /may not set the header/],
    ["denied", { headers: { "x-pass": "mine" } }, /carries the owner's secret/],
    ["invalid", { path: "/issues/%2e%2e" }, /dot segment/],
    ["invalid", { path: "/issues/..%2fadmin" }, /encoded slash/],
    ["invalid", { path: "/issues/7?q=mail" }, /under `query`/],
    ["invalid", { query: { page: {} } }, /must be strings/],
  ]) {
    await agent.refused(code, "http_request", get(args), words);
  }
  await (await owner.agent("read-only")).refused("denied", "http_request", get());
  const stranger = await (await bareOwner(home)).agent(GRANT);
  await stranger.refused("not_found", "http_request", get(), /no service named 'tracker'/);
  await home.ok(["user", "remove", (await home.json("user", "list")).at(-1).name]);
  assert.equal(service.connections, 0);
});

test("over TLS the secret goes only to a server that is trusted", async (t) => {
  const [key, cert] = [owner.lab.file("", ".key"), owner.lab.file("", ".pem")];
  const making = "req -x509 -newkey ed25519 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1";
  await output("openssl", [...making.split(" "), "-keyout", key, "-out", cert]);
  const service = await Service.start({ key: readFileSync(key), cert: readFileSync(cert) });
  t.after(() => service.stop());
  const agent = await owner.agent(GRANT);
  const results = [];
  for (const options of [[], ["--ca-file", cert]]) {
    await register(service, ...options);
    results.push(await agent.call("http_request", get()));
    await owner.ok(["service", "remove", "tracker"]);
  }
  assert.match(results[0].problem, /is not trusted.*Nothing was sent/);
  assert.deepEqual([results[1].state, service.requests.length], ["done", 1]);
});

test("an allowed request that had to wait is judged again", async (t) => {
  const [service, agent] = await tracker(t);
  const { action_id } = await agent.call("http_request", get());
  await owner.ok(["token", "update", agent.name, ...owner.grantOptions(route(["GET"], ["/**"]))]);
  // As if a pause had caught it before it left.
  await home.sql(`UPDATE action_steps SET state = 'waiting'
    WHERE action = (SELECT number FROM actions WHERE id = '${action_id}');
    UPDATE actions SET state = 'approved', not_before = 1 WHERE id = '${action_id}'`);
  assert.match((await agent.reaches(action_id, "failed")).problem, /now needs approval/);
  assert.equal(service.requests.length, 1);
});

test("a held request shows whole on its card, and leaves once approved", async (t) => {
  const [service, agent] = await tracker(t);
  const browser = await launch();
  t.after(() => browser.close());
  const body = `{"title":"<img src=x> Printer\u202e on floor 2","labels":["bug","office"],"points":1.50,"owner":{"id":12345678901234567890,"name":"\\u0041da"}}`;
  const args = post({ body, query: { notify: "team & lead" }, reason: "You asked me to file it." });
  const { action_id, state } = await agent.call("http_request", args);
  assert.equal(state, "held");
  assert.equal((await agent.call("http_request", args)).action_id, action_id);
  const terminal = await home.ok(["actions", "show", action_id]);
  const page = await openDashboard(browser, home.dashboard, owner);
  const card = await page.locator(".card").innerText();
  for (const shown of [terminal, card]) {
    assert(shown.includes(`${service.url}/api/issues?notify=team%20%26%20lead`), shown);
    assert.match(shown, /team & lead.*Authorization:?\s+••••.*<img src=x>.*U\+202E/s);
    assert.match(shown, /"points": 1.50,\n.*"id": 12345678901234567890,\n.*"Ada"/s);
    assert(!shown.includes(KEY));
  }
  await screenshot(page, "http-card");
  await page.setViewportSize({ width: 390, height: 800 });
  await page.locator(".item").first().click();
  await screenshot(page, "http-card-phone");
  assert.equal(service.connections, 0);

  service.answer = (_, response) => response.writeHead(201).end("filed");
  await page.getByRole("button", { name: "Send POST to tracker" }).click();
  const { response } = await agent.reaches(action_id, "done");
  assert.deepEqual([response.status, response.body], [201, "filed"]);
  const [sent, ...others] = service.requests;
  assert.deepEqual(
    [sent.body, sent.headers["content-type"], others],
    [body, "application/json", []],
  );
  const shown = await owner.card(action_id);
  const framing = ["host", "content-length"];
  assert.deepEqual(
    Object.keys(sent.headers).sort(),
    [...Object.keys(shown.headers).map((name) => name.toLowerCase()), ...framing].sort(),
  );
  assert.deepEqual([shown.status, page.faults], [201, []]);
});

test("the card warns of keys, encoded data and deletion", async (t) => {
  const [, agent] = await tracker(t);
  const body = `${"QUJD".repeat(100)} 4111 1111 1111 1111`;
  const { action_id } = await agent.call("http_request", post({ method: "DELETE", body }));
  const texts = (await owner.card(action_id)).warnings.map(({ text }) => text);
  assert.match(texts.join("\n"), /card.*\n.*400 characters in a row.*\n.*delete/);
});

test("a long response comes in pages, and only to its own token", async (t) => {
  const [service, agent] = await tracker(t);
  const text = "naïve €".repeat(9000);
  service.answer = (_, response) =>
    response.setHeader("Content-Encoding", "gzip").end(gzipSync(text));
  let page = await agent.call("http_request", get());
  const { action_id } = page;
  const pages = [page.response.body];
  while (page.next_offset) {
    page = await agent.call("action_status", { action_id, offset: page.next_offset });
    pages.push(page.response.body);
  }
  assert.deepEqual([pages.length, pages.join("")], [3, text]);
  await agent.refused("invalid", "action_status", { action_id, offset: 1e9 }, /past the end/);
  assert.deepEqual((await agent.call("action_list")).actions[0].response, { status: 200 });
  await (await owner.agent(GRANT)).refused("not_found", "action_status", { action_id });
  service.answer = (_, response) => response.end(Buffer.from([255, 0, 1]));
  const { response } = await agent.call("http_request", get());
  assert.deepEqual([response.encoding, response.body], ["base64", "/wAB"]);
});

test("the secret and cookies are kept from the agent, and from any redirect", async (t) => {
  const [service, agent] = await tracker(t);
  const elsewhere = await Service.start();
  t.after(() => elsewhere.stop());
  service.answer = ({ headers: { authorization: echo } }, response) =>
    response
      .writeHead(401, {
        "X-Echo": echo,
        "Set-Cookie": "session=s3ss10n",
        "Content-Encoding": "gzip",
      })
      .end(gzipSync(`${echo} ${encodeURIComponent(KEY)}`));
  const { response } = await agent.call("http_request", get());
  assert.equal(response.body, "[secret removed] [secret removed]");
  assert.equal(response.headers["x-echo"], "[secret removed]");
  service.answer = (_, response) => response.end(Buffer.from(KEY, "utf16le"));
  assert.match((await agent.call("http_request", get())).problem, /withheld/);
  assert.doesNotMatch(agent.transcript, /9f2c|s3ss10n/);

  for (const [Location, redirect] of [
    [`${elsewhere.url}/api/issues/8`, undefined],
    ["/api/admin?all=1", { path: "/admin", query: { all: "1" } }],
  ]) {
    service.answer = (_, response) => response.writeHead(307, { Location }).end();
    const { response } = await agent.call("http_request", get());
    assert.deepEqual([response.status, response.redirect], [307, redirect]);
    if (redirect) await agent.refused("denied", "http_request", get(redirect));
  }
  assert.deepEqual([service.requests.length, elsewhere.connections], [4, 0]);
});

test("a lost, late or oversized answer is a clear error, and is never asked for twice", async (t) => {
  const [service, agent] = await tracker(t);
  const bomb = gzipSync(Buffer.alloc(50e6));
  const answers = {
    lost: (response) => response.destroy(),
    late: (response) => response.write("a start"),
    silent: () => {},
    large: (response) => response.end("x".repeat(200001)),
    bomb: (response) => response.setHeader("Content-Encoding", "gzip").end(bomb),
    damaged: (response) => response.setHeader("Content-Encoding", "gzip").end(bomb.subarray(0, 30)),
  };
  service.answer = ({ url }, response) => answers[url.split("/").at(-1)](response);
  const cases = [
    [get, "lost", "failed", /connection .* was lost/],
    [put, "lost", "unknown", /may have been carried out/],
    [get, "late", "failed", /within 4 seconds \(limits.http_time\)/],
    [put, "silent", "unknown", /limits.http_time/],
    [get, "large", "failed", /larger than 200000 bytes/],
    [get, "bomb", "failed", /larger than 200000 bytes/],
    [put, "bomb", "done", /do not send it again.*larger than/],
    [get, "damaged", "failed", /damaged/],
  ];
  await Promise.all(
    cases.map(async ([make, name, state, words]) => {
      const result = await agent.call("http_request", make({ path: `/issues/${name}` }));
      assert.equal(result.state, state, name);
      assert.match(result.problem, words);
    }),
  );
  assert.equal((await agent.call("http_request", put({ path: "/issues/lost" }))).state, "unknown");
  assert.equal(service.requests.length, cases.length);
});

test("a crash after a request has left makes it unknown", async (t) => {
  const [service, agent] = await tracker(t);
  const killed = new Promise((resolve) => (service.answer = () => resolve(home.stop("SIGKILL"))));
  const { action_id } = await agent.call("http_request", post());
  await owner.tryToApprove(action_id);
  await killed;
  await home.serve();
  await agent.reaches(action_id, "unknown");
  assert.equal(service.requests.length, 1);
});

test("an approved request waits for a service that is down; an allowed one fails", async (t) => {
  const [service, agent] = await tracker(t);
  await service.stop();
  const failed = await agent.call("http_request", get());
  assert.match(`${failed.state} ${failed.problem}`, /^failed Cannot connect.*Nothing was sent/);
  const { action_id } = await agent.call("http_request", post());
  await owner.approve(action_id);
  await until("it has been tried", async () => (await owner.card(action_id)).problem);
  await service.listen();
  await agent.reaches(action_id, "done");
  assert.equal(service.requests.length, 1);
});

test("a service of the same name gets nothing that was meant for the old one", async (t) => {
  const [old, agent] = await tracker(t);
  const fresh = await Service.start();
  t.after(() => fresh.stop());
  const held = await agent.call("http_request", post());
  const approved = await agent.call("http_request", post({ body: "other" }));
  await owner.ok(["pause"]);
  await owner.approve(approved.action_id);
  // As if the dispatcher had it in hand at that moment, where a removal cannot withdraw it.
  await home.sql(`UPDATE actions SET upstream_id = 0 WHERE id = '${approved.action_id}'`);
  const { err } = await home.run(["service", "remove", "tracker", "--user", owner.name]);
  assert.match(err, /withdrew 1 waiting request/);
  await register(fresh);
  await owner.ok(["resume"]);
  await agent.reaches(held.action_id, "withdrawn");
  assert.match((await agent.reaches(approved.action_id, "failed")).problem, /service was removed/);
  assert.deepEqual([old.connections, fresh.connections], [0, 0]);
});
