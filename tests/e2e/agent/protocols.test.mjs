// The same tools over REST, OpenAPI and MCP, and what each says to bad input.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { request } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { connect } from "../support/mcp.mjs";
import { POSTERN, run, start, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const MODERN = "2026-07-28";
const META = {
  "io.modelcontextprotocol/protocolVersion": MODERN,
  "io.modelcontextprotocol/clientCapabilities": {},
};
const rpc = (method, params, id = 1) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const NOTE = { to: ["ada@example.org"], subject: "Hello", text: "Hello." };

describe("the agent's listener", () => {
  let world, owner, agent;
  before(async () => {
    world = await World.start();
    owner = await world.owner({ INBOX: [mail({ text: "Grüße from the harbour." })] });
    agent = await owner.agent();
  });
  after(() => world.stop());

  for (const era of ["legacy", "modern"]) {
    for (const transport of ["http", "stdio"]) {
      test(`the ${era} SDK over ${transport} gets what REST gives`, async (t) => {
        const replier = await owner.agent("replies");
        const client = await connect(replier, { era, transport });
        t.after(() => client.close());
        if (era === "modern") assert.equal(client.getNegotiatedProtocolVersion(), MODERN);
        const listed = (await replier.request("/v1/tools")).json.tools;
        assert.deepEqual(
          (await client.listTools()).tools.map((tool) => [tool.name, tool.inputSchema]),
          listed.map((tool) => [tool.name, tool.input_schema]),
        );
        const { id } = await replier.find("grüße");
        for (const [name, args] of [
          ["mail_search", { query: "grüße" }],
          ["mail_read", { id }],
          ["mail_read", { id: "missing" }],
          ["mail_read", { identity: id }],
          ["mail_send", { ...NOTE, to: ["eve@example.net"] }],
          ["mail_organize", { ids: [id], unread: false }],
        ]) {
          const result = await client.callTool({ name, arguments: args });
          const { status, json } = await replier.attempt(name, args);
          assert.deepEqual(result.structuredContent, json);
          assert.deepEqual(JSON.parse(result.content[0].text), json);
          assert.equal(result.isError ?? false, status !== 200);
        }
        await assert.rejects(client.callTool({ name: "approve", arguments: {} }), /no tool/);

        // A call that sleeps holds up no other.
        const { action_id } = await client.use("mail_send", { reply_to_id: id, text: "Hi." });
        const sleeping = client.use("action_status", { action_id, wait_seconds: 50 });
        await client.use("action_withdraw", { action_id });
        assert.equal((await sleeping).state, "withdrawn");
      });
    }
  }

  test("each older revision is answered in its own terms", async () => {
    for (const [asked, given] of [
      ["2024-11-05", "2024-11-05"],
      ["2025-03-26", "2025-03-26"],
      ["2025-06-18", "2025-06-18"],
      ["1999-01-01", "2025-11-25"],
    ]) {
      const { json } = await agent.request("/mcp", {
        body: rpc("initialize", { protocolVersion: asked }),
      });
      assert.equal(json.result.protocolVersion, given);
    }
    const batch = await agent.request("/mcp", {
      body: `[${rpc("ping", {}, 1)},${rpc("ping", {}, 2)}]`,
    });
    assert.deepEqual(
      batch.json.map((reply) => reply.id),
      [1, 2],
    );
    const told = await agent.request("/mcp", {
      body: '{"jsonrpc":"2.0","method":"notifications/initialized"}',
    });
    assert.deepEqual([told.status, told.text], [202, ""]);
    assert.equal((await agent.request("/mcp")).status, 405);
  });

  test("a modern request is checked against its headers", async () => {
    const call = { name: "whoami", _meta: META };
    const good = {
      "MCP-Protocol-Version": MODERN,
      "Mcp-Method": "tools/call",
      "Mcp-Name": "whoami",
    };
    const future = { ...META, "io.modelcontextprotocol/protocolVersion": "2099-01-01" };
    for (const [body, headers, status, code] of [
      [rpc("tools/call", call), {}, 200, undefined],
      [rpc("tools/call", call), { "Mcp-Name": `=?base64?${btoa("whoami")}?=` }, 200, undefined],
      [rpc("tools/call", call), { "Mcp-Name": "mail_read" }, 400, -32020],
      [rpc("tools/list", { _meta: META }), {}, 400, -32020],
      [rpc("tools/call", { name: "whoami" }), {}, 400, -32602],
      [
        rpc("tools/call", { ...call, _meta: future }),
        { "MCP-Protocol-Version": "2099-01-01" },
        400,
        -32022,
      ],
      [rpc("ping", { _meta: META }), { "Mcp-Method": "ping" }, 404, -32601],
      ["{", {}, 400, -32700],
    ]) {
      const answer = await agent.request("/mcp", { body, headers: { ...good, ...headers } });
      assert.deepEqual([answer.status, answer.json.error?.code], [status, code], body);
    }
  });

  test("the relay answers what it cannot relay, and ends with its input", async () => {
    const relay = (env, input) =>
      run(POSTERN, ["mcp"], { input, env: { POSTERN_HOME: "/nonexistent", ...env } });
    const env = { POSTERN_URL: `${world.home.url}/mcp`, POSTERN_TOKEN: agent.token };
    const { code, out } = await relay(env, `nonsense\n\n${rpc("ping", {})}\r\n`);
    const replies = out.trim().split("\n").map(JSON.parse);
    assert.deepEqual(
      [code, replies.map((reply) => reply.error?.code ?? 0).sort()],
      [0, [-32700, 0]],
    );
    for (const [change, words] of [
      [{ POSTERN_TOKEN: "pst_wrong" }, /token is missing or unknown/],
      [{ POSTERN_URL: world.home.dashboard }, /dashboard has another port/],
    ]) {
      assert.match(
        JSON.parse((await relay({ ...env, ...change }, rpc("ping", {}))).out).error.message,
        words,
      );
    }
    assert.match((await relay({ ...env, POSTERN_TOKEN: "" })).err, /POSTERN_TOKEN is not set/);
  });

  test("the relay says when the gateway has stopped", async (t) => {
    const alone = await world.ownerAlone(t);
    const env = { POSTERN_URL: alone.home.url, POSTERN_TOKEN: (await alone.agent()).token };
    const relay = start(POSTERN, ["mcp"], { env, keepInput: true });
    relay.child.stdin.write(`${rpc("ping", {})}\n`);
    await until("it has answered", () => relay.out.includes('"result"'));
    await alone.home.stop();
    relay.child.stdin.end(`${rpc("ping", {}, 2)}\n`);
    assert.match((await relay.ended).out, /"id":2,"error".*postern serve/);
  });

  test("OpenAPI and the health check need no token, and the rest does", async () => {
    const { url } = world.home;
    assert.equal((await request(`${url}/healthz`)).status, 200);
    const { openapi, paths } = (await request(`${url}/openapi.json`)).json;
    assert.match(openapi, /^3\.1/);
    for (const tool of (await agent.request("/v1/tools")).json.tools) {
      const { requestBody } = paths[`/v1/tools/${tool.name}`].post;
      assert.deepEqual(requestBody.content["application/json"].schema, tool.input_schema);
    }
    for (const path of ["/mcp", "/v1/tools/whoami"]) {
      const { status, json } = await request(url + path, { body: "{}" });
      assert.deepEqual([status, json.error.code], [401, "unauthorized"]);
    }
  });

  test("whoami and mail_folders describe the mailbox and the grant", async () => {
    await world.home.ok(["user", "set", owner.name, "--time-zone", "Asia/Tokyo"]);
    const me = await agent.call("whoami");
    assert.deepEqual([me.addresses, me.time_zone], [[owner.address], "Asia/Tokyo"]);
    assert.match(me.grant, /approv/);
    const { folders } = await agent.call("mail_folders");
    assert.deepEqual(folders.map((folder) => folder.role).sort(), ["Archive", "INBOX", "Sent"]);
  });

  test("bad input names its cause, and stores nothing", async () => {
    const fresh = await owner.agent();
    for (const [tool, args, words] of [
      ["mail_search", { qeury: "x" }, /qeury.*query/],
      ["mail_search", { limit: 101 }, /limit.*100/],
      ["mail_search", { limit: "ten" }, /limit/],
      ["mail_search", { since: "last week" }, /since|last week/],
      ["mail_search", { cursor: "x" }, /cursor/],
      ["mail_read", {}, /id/],
      ["mail_send", { ...NOTE, to: ["ada"] }, /`to`.*ada/],
      ["mail_send", { ...NOTE, to: "ada@example.org" }, /`to`.*(list|array)/],
      ["mail_send", { ...NOTE, to: [] }, /no recipient/],
      ["mail_send", { ...NOTE, text: " " }, /empty/],
      ["mail_send", { ...NOTE, subject: "Hi\r\nBcc: eve@example.net" }, /subject.*line break/i],
      ["mail_draft", { ...NOTE, cc: ["A\nB <a@example.org>"] }, /`cc`.*line break/],
      ["mail_send", { ...NOTE, attachments: [{ filename: "a", base64: "*" }] }, /base64/],
      ["action_list", { state: "sent" }, /state/],
      ["token_narrow", { grant: { mail: { raed: {} } } }, /raed.*read/],
    ]) {
      await fresh.refused("invalid", tool, args, words);
    }
    for (const [body, words] of [
      ['{"query": ', /not valid JSON/],
      ["[]", /JSON object/],
      [Buffer.from('{"query":"\xff"}', "latin1"), /UTF-8/],
      [`{"query":${"[".repeat(100)}${"]".repeat(100)}}`, /64 levels/],
    ]) {
      const { status, json } = await fresh.request("/v1/tools/mail_search", { body });
      assert.equal(status, 400);
      assert.match(json.error.message, words);
    }
    await fresh.refused(
      "too_large",
      "mail_send",
      { ...NOTE, text: "x".repeat(1 << 20) },
      /request_bytes/,
    );
    const crowd = Array.from({ length: 101 }, (_, n) => `p${n}@example.org`);
    await fresh.refused("too_large", "mail_send", { ...NOTE, to: crowd }, /limits\.recipients/);
    await fresh.refused("not_found", "mail_serch", {}, /mail_search/);
    assert.deepEqual([(await fresh.call("action_list")).actions, owner.folder("Drafts")], [[], []]);
  });

  test("a large body is refused on its header alone", async () => {
    const headers = { "Content-Length": 40 << 20 };
    assert.equal((await agent.request("/mcp", { method: "POST", headers })).status, 413);
    assert.equal((await request(`${world.home.url}/mcp`, { method: "POST", headers })).status, 401);
  });
});
