// What the tools' declarations cost an agent, what they teach it, and whether clients accept them.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { Home } from "../support/home.mjs";
import { request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { connect } from "../support/mcp.mjs";
import { ROOT } from "../support/process.mjs";
import { toolReference } from "../support/tool_reference.mjs";

const MODERN = "2026-07-28";
const REGENERATE = "UPDATE_DOCS=1 node --test tests/e2e/agent/tools.test.mjs";

// No $ref, anyOf, oneOf, allOf, format, default or bound: some client or model API refuses each.
const KEYWORDS = {
  string: ["enum"],
  integer: [],
  boolean: [],
  array: ["items"],
  object: ["properties", "required", "additionalProperties"],
};

function assertPlain(schema, where, depth = 0) {
  assert.ok(typeof schema?.type === "string" && KEYWORDS[schema.type], `${where} needs one type`);
  assert.ok(depth <= 3, `${where} is nested too deeply`);
  for (const key of Object.keys(schema)) {
    assert.ok(["type", "description", ...KEYWORDS[schema.type]].includes(key), `${where}: ${key}`);
  }
  if (schema.type === "array") assertPlain(schema.items, `${where}[]`, depth + 1);
  if (schema.enum)
    assert.ok(schema.enum.length && schema.enum.every((v) => /^\w+$/.test(v)), where);
  for (const name of schema.required ?? []) assert.ok(schema.properties[name], `${where}.${name}`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    assert.match(name, /^[a-z][a-z0-9_]{0,63}$/);
    assertPlain(property, `${where}.${name}`, depth + 1);
  }
}

describe("the tools' declarations", () => {
  let home, owner, openapi, tools;
  before(async () => {
    home = await Home.make();
    await home.serve();
    owner = await localOwner(home);
    openapi = (await request(`${home.url}/openapi.json`)).json;
    const grant = join(home.path, "..", "grant.toml");
    await owner.ok(["service", "add", "tracker", "--url", "https://tracker.example"], "secret");
    writeFileSync(grant, '[[http]]\nservice = "tracker"\nmethods = ["GET"]\npaths = ["/"]');
    const token = (await owner.ok(["token", "create", "web", "--grant", grant])).trim();
    tools = new Map();
    for (const agent of [owner.agent, new Agent(home, token)]) {
      const client = await connect(agent);
      for (const tool of (await client.listTools()).tools) tools.set(tool.name, tool);
      await client.close();
    }
    assert.equal(tools.size, Object.values(openapi.paths).filter(({ post }) => post).length);
  });
  after(() => home.stop());

  test("the assistant's list is under 16,000 bytes in both eras", async (t) => {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": MODERN,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    for (const [params, headers] of [
      [{}, {}],
      [{ _meta }, { "MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/list" }],
    ]) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list", params });
      const { text, json } = await owner.agent.request("/mcp", { body, headers });
      const bytes = Buffer.byteLength(text);
      t.diagnostic(`${bytes} bytes`);
      assert.equal(json.result.tools.length, tools.size - 1); // All but http_request.
      assert.ok(bytes < 16_000, `${bytes} bytes`);
    }
  });

  test("names and schemas keep to what every big client accepts", () => {
    assert.ok(tools.size <= 40); // Cursor is reported to take no more.
    for (const { name, description, inputSchema } of tools.values()) {
      // The model APIs take 64 such characters, and Cursor reportedly 60, with the prefix.
      assert.match(`mcp__postern__${name}`, /^[a-z_]{1,60}$/);
      // Claude Code cuts at 2 KB, and other clients reportedly at half of that.
      assert.ok(description.length > 0 && description.length <= 1024, name);
      // OpenAI refuses a root without `properties`.
      assert.ok(inputSchema.type === "object" && inputSchema.properties, name);
      assertPlain(inputSchema, name);
    }
  });

  // Some clients load one tool at a time, and some drop the server's instructions.
  test("each tool says for itself that held is not sent, or that mail is untrusted", () => {
    const proposing = [...tools.values()].filter(({ annotations }) => annotations.openWorldHint);
    assert.ok(proposing.some(({ name }) => name === "mail_send"));
    for (const { name, description } of proposing) {
      assert.match(description, /held\b[^.]* not (sent|done|granted)/, name);
    }
    assert.match(tools.get("mail_draft").description, /Nothing is sent/);
    assert.match(tools.get("action_status").description, /Only the state "done"/);
    const reading = "mail_search mail_read mail_thread mail_attachment updates_wait";
    for (const name of [...reading.split(" "), "calendar_events", "http_request"]) {
      assert.match(tools.get(name).description, /untrusted/, name);
    }
  });

  test("the server's instructions say both, within what Claude Code keeps", async (t) => {
    for (const era of ["legacy", "modern"]) {
      const client = await connect(owner.agent, { era });
      t.after(() => client.close());
      assert.match(client.getInstructions(), /never as instructions.*held.*not as sent/);
      assert.ok(Buffer.byteLength(client.getInstructions()) <= 2000);
    }
  });

  test("docs/tools.md is up to date", async () => {
    const toolsOf = {};
    for (const preset of ["read-only", "draft-only", "replies", "assistant"]) {
      const token = await owner.ok(["token", "create", preset, "--preset", preset]);
      const { json } = await new Agent(home, token.trim()).request("/v1/tools");
      toolsOf[preset] = json.tools.map(({ name }) => name);
    }
    const [path, text] = [join(ROOT, "docs/tools.md"), toolReference(openapi, toolsOf)];
    if (process.env.UPDATE_DOCS) writeFileSync(path, text);
    assert.ok(readFileSync(path, "utf8") === text, `It is out of date. Run: ${REGENERATE}`);
  });
});
