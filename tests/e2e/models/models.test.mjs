// The model route, with the vendors' own clients on one side and a scripted server on the other.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request as send } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { Home } from "../support/home.mjs";
import { request } from "../support/http.mjs";
import { ModelServer } from "../support/model.mjs";
import { ROOT, run, tempFolder, until } from "../support/process.mjs";
import { bareOwner } from "../support/service.mjs";

const MESSAGES = "/model/claude/v1/messages";
const CHAT = "/model/gpt/v1/chat/completions";
const RESPONSES = "/model/gpt/v1/responses";
const table = (name, rest = 'models = ["*"]') => `[[model]]\nname = "${name}"\n${rest}\n`;
const hello = { model: "m", max_tokens: 9, messages: [{ role: "user", content: "Hello" }] };
const schema = { type: "object", properties: { url: { type: "string" } } };

let home, model, owner, agent;
before(async () => {
  [home, model] = await Promise.all([
    Home.make("[limits]\nmodel_request_bytes = 2000000"),
    ModelServer.start(),
  ]);
  await home.serve();
  owner = await bareOwner(home);
  await model.addTo(owner, "claude", "anthropic");
  await owner.ok(
    ["model", "add", "gpt", "--api", "openai", "--url", `${model.url}/v1/`, "--secret-stdin"],
    model.key,
  );
  agent = await owner.agent(table("claude") + table("gpt"));
});
after(async () => {
  await Promise.all([home.stop(), model.stop()]);
  await home.ok(["audit", "verify"]);
});

const post = (path, body, by = agent, headers = {}) =>
  by.request(path, { headers, body: typeof body === "string" ? body : JSON.stringify(body) });
const last = () => model.requests.at(-1);
const logged = (name) =>
  home.sql(`SELECT event, verdict, rule, ids FROM audit WHERE token = '${name}' ORDER BY number`);

async function refused(path, body, status, words, by = agent) {
  const before = model.requests.length;
  const answer = await post(path, body, by);
  assert.equal(answer.status, status, answer.text);
  assert.match(answer.json.error.message, words);
  assert.equal(model.requests.length, before);
  return answer;
}

/** Starts a streamed request. Gives the vendor's side of it, and the client's. */
async function openStream() {
  const vendor = new Promise((resolve) => model.script((_, response) => resolve(response)));
  const client = send(home.url + MESSAGES, {
    method: "POST",
    headers: { "x-api-key": agent.token },
    agent: false,
  });
  client.on("error", () => {}).end(JSON.stringify({ ...hello, stream: true }));
  return [await vendor, client];
}

test("model add warns, lists without the key, and refuses bad input", async () => {
  const add = (...more) => ["model", "add", "x", "--user", owner.name, "--api", ...more];
  const { code, err } = await home.run(add("openai", "--url", model.url));
  assert.equal(code, 0);
  assert.match(err, /without a secret.*vendor will read whatever an agent/s);
  await home.fails(add("openai", "--url", model.url), /has a model named x already/);
  await owner.ok(["model", "remove", "x"]);
  await home.fails(add("gemini", "--url", model.url), /Use anthropic, or openai/);
  await home.fails(add("openai", "--url", home.url), /this gateway itself/);
  await home.fails(["model", "remove", "x"], /no model named 'x'/);
  const listed = await home.json("model", "list");
  assert.deepEqual(
    listed.map(({ name, api, url }) => [name, api, url]),
    [
      ["claude", "anthropic", `${model.url}/v1`],
      ["gpt", "openai", `${model.url}/v1`],
    ],
  );
  assert(!JSON.stringify(listed).includes(model.key));
  assert(!(await home.sql("SELECT secret FROM upstreams")).includes(model.key));
});

test("Anthropic's SDK runs a tool loop, streamed and not", async () => {
  const client = new Anthropic({ baseURL: `${home.url}/model/claude`, apiKey: agent.token });
  const tools = [{ name: "look", input_schema: schema }];
  const input = { type: "url", url: "https://example.org/", share: 0.25 };
  model.script({ text: "Looking.", calls: [{ name: "look", input }] }, "Found it.");
  const { content } = await client.messages.stream({ ...hello, tools }).finalMessage();
  assert.deepEqual(content[1].input, input);
  const result = { type: "tool_result", tool_use_id: content[1].id, content: "It is there." };
  const messages = [
    ...hello.messages,
    { role: "assistant", content },
    { role: "user", content: [result] },
  ];
  const answer = await client.beta.messages.create({ ...hello, tools, messages, betas: ["a-b"] });
  assert.equal(answer.content[0].text, "Found it.");
  assert.deepEqual(last().body.messages, messages);
  assert.equal(last().headers["anthropic-beta"], "a-b");
  const counted = await client.messages.countTokens({ model: "m", messages });
  assert.equal(counted.input_tokens, 11);
  await assert.rejects(
    client.messages.create({ ...hello, tools: [{ type: "web_search_20250305", name: "s" }] }),
    (error) => error instanceof Anthropic.PermissionDeniedError && /search/.test(error.message),
  );
});

test("OpenAI's SDK runs a tool loop on both APIs, with storage off", async () => {
  const client = new OpenAI({ baseURL: `${home.url}/model/gpt/v1`, apiKey: agent.token });
  const look = { name: "look", parameters: schema };
  const turns = [{ text: "Looking.", calls: [{ name: "look" }] }, "Found it."];
  model.script(...turns, ...turns);
  const chat = { ...hello, tools: [{ type: "function", function: look }] };
  const asked = await client.chat.completions.stream(chat).finalMessage();
  const result = { role: "tool", tool_call_id: asked.tool_calls[0].id, content: "There." };
  const done = await client.chat.completions.create({ ...chat, messages: [asked, result] });
  assert.deepEqual([done.choices[0].message.content, last().body.store], ["Found it.", false]);

  const base = { model: "m", input: "Hello", tools: [{ type: "function", ...look }] };
  const { output } = await client.responses.stream(base).finalResponse();
  const reply = { type: "function_call_output", call_id: output[1].call_id, output: "There." };
  const response = await client.responses.create({ ...base, input: [...output, reply] });
  assert.deepEqual([response.output_text, last().body.store], ["Found it.", false]);
  await assert.rejects(
    client.responses.create({ ...base, previous_response_id: response.id }),
    (error) => error.code === "denied" && /previous_response_id.*stored/.test(error.message),
  );
});

test("the Codex CLI gets through a turn with a tool call", async () => {
  for (const chosen of ['model = "scripted"', ""]) {
    const folder = tempFolder();
    writeFileSync(
      join(folder, "config.toml"),
      `${chosen}
      model_provider = "postern"
      web_search = "disabled"
      check_for_update_on_startup = false
      analytics.enabled = false
      features.plugins = false
      [model_providers.postern]
      name = "Postern"
      base_url = "${home.url}/model/gpt/v1"
      env_key = "POSTERN_TOKEN"
      stream_max_retries = 0`,
    );
    model.script({ text: "Looking.", calls: [{ name: "list_agent_models" }] }, "Found it.");
    const { code, out, err } = await run(
      join(ROOT, "node_modules/.bin/codex"),
      ["exec", "--skip-git-repo-check", "--cd", folder, "Hello"],
      { env: { HOME: folder, CODEX_HOME: folder, POSTERN_TOKEN: agent.token } },
    );
    assert.deepEqual([code, out.trim()], [0, "Found it."], err);
    assert.equal(last().body.input.at(-1).type, "function_call_output");
  }
});

test("what Claude Code is documented to send passes unchanged", async () => {
  const cache_control = { type: "ephemeral", ttl: "1h" };
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AA" } };
  const results = [image, { type: "tool_reference", tool_name: "Read" }];
  const body = {
    model: "claude-opus-4-5",
    max_tokens: 32000,
    stream: true,
    temperature: 1,
    system: [{ type: "text", text: "x".repeat(200000), cache_control }],
    metadata: { user_id: "{}" },
    thinking: { type: "adaptive" },
    output_config: { effort: "high", format: { type: "json_schema", schema } },
    context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] },
    tools: [{ name: "Read", input_schema: schema, strict: true, defer_loading: true }],
    messages: [
      { role: "assistant", content: [{ type: "thinking", thinking: "", signature: "c2ln" }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: results }] },
    ],
  };
  const answer = await post(`${MESSAGES}?beta=true`, body);
  assert.match(answer.text, /event: ping.*message_stop/s);
  assert.deepEqual([last().query, last().body], ["beta=true", body]);
});

test("`store` is left out only for a vendor that does not know it", async () => {
  await model.addTo(owner, "gemini", "openai");
  const user = await owner.agent(table("gemini"));
  const ask = async () => (await post("/model/gemini/v1/chat/completions", hello, user)).status;
  const refusal = { status: 400, json: [{ error: { message: 'Unknown name "store"' } }] };
  // An agent can cause an error that has the word, but not one that then goes away.
  model.script(refusal, refusal);
  assert.deepEqual([await ask(), await ask(), last().body.store], [400, 200, false]);
  model.script(refusal);
  assert.deepEqual([await ask(), await ask(), last().body], [200, 200, hello]);
  assert.notEqual(model.requests.at(-2).body.store, false);
});

test("only what was checked reaches the vendor", async () => {
  const search = '"tools":[{"type":"web_search_20250305"}]';
  const headers = { Cookie: "a=b", "x-api-key": "another-key", "OpenAI-Organization": "other" };
  const rest = JSON.stringify(hello).slice(1);
  assert.equal((await post(MESSAGES, `{${search},"tools":[],${rest}`, agent, headers)).status, 200);
  assert.doesNotMatch(last().raw, /web_search/);
  assert.doesNotMatch(JSON.stringify(last().headers), /a=b|other|authorization/);
  await refused(MESSAGES, `{"tools":[],${search},${rest}`, 403, /tools\[0\].*search, fetch/);
  for (const path of ["/v1/files", "/v1/messages/batches", "/v1/messages/%2e%2e/files", ""]) {
    await refused(`/model/claude${path}`, hello, 404, /only \/v1\/messages/);
  }
  await refused(`${CHAT}?key=1`, hello, 400, /no query/);
  await refused("/model/claude/v1/responses", hello, 404, /speaks the anthropic API/);
  await refused(RESPONSES, "[", 400, /one JSON object/);
  const large = await refused(MESSAGES, " ".repeat(2000001), 413, /model_request_bytes/);
  assert.deepEqual([large.json.type, large.json.error.type], ["error", "request_too_large"]);
});

test("the grant's names, models and daily budget hold, also for a narrowed token", async () => {
  const small = await owner.agent(table("claude", 'models = ["small-*"]\nper_day = 2'));
  const child = await small.narrow({ model: [{ name: "claude", models: ["*"] }] });
  const unknown = await request(home.url + MESSAGES, { body: "{}" });
  assert.deepEqual([unknown.status, unknown.json.error.type], [401, "authentication_error"]);
  await refused(CHAT, hello, 403, /no model of 'gpt'/, small);
  await refused(MESSAGES, hello, 403, /may use 'small-\*'/, child);
  const allowed = { ...hello, model: "small-1", stream: true };
  for (const by of [small, child]) assert.equal((await post(MESSAGES, allowed, by)).status, 200);
  const spent = await refused(MESSAGES, allowed, 429, /limit of 2 requests/, small);
  assert.equal(spent.headers["x-should-retry"], "false");
  await refused(MESSAGES, allowed, 429, /limit of 2 requests/, child);
  const log = await logged(small.name);
  assert.match(log, /model.request\|allow\|model.models\|claude small-1\n/);
  assert.match(log, /model.answer\|allow\|\|claude small-1 .*input_tokens=11 output_tokens=7/);
  assert.match(log, /model.request\|limited\|model.per_day/);
});

test("a pause and a revocation stop the route", async () => {
  const doomed = await owner.agent(table("claude"));
  await owner.ok(["pause"]);
  await refused(MESSAGES, hello, 403, /paused/, doomed).finally(() => owner.ok(["resume"]));
  await owner.ok(["token", "revoke", doomed.name]);
  await refused(MESSAGES, hello, 401, /revoked/, doomed);
});

test("the key never comes back", async () => {
  const { key } = model;
  model.script(
    { status: 400, json: { error: { message: `Bad header: ${key}` } } },
    { status: 401, json: { error: { message: `Wrong key ${key.slice(0, 20)}***` } } },
    (_, response) =>
      void response.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync(key)),
    (_, response) => void response.writeHead(307, { Location: `${model.url}/v1/messages` }).end(),
  );
  for (const [status, words] of [
    [400, /Bad header: \[secret removed\]/],
    [401, /refused the owner's key/],
    [502, /compressed/],
    [502, /no redirect/],
  ]) {
    const answer = await post(MESSAGES, hello);
    assert.equal(answer.status, status);
    assert.match(answer.text, words);
  }
  assert(!agent.transcript.includes(key.slice(0, 20)));
});

test("each piece of a stream passes at once, and a broken one is seen to break", async () => {
  const [vendor, client] = await openStream();
  vendor.writeHead(200, { "request-id": model.key }).write(`one ${model.key.slice(0, 9)}`);
  const [response] = await once(client, "response");
  assert.equal(response.headers["request-id"], "[secret removed]");
  let text = "";
  response.on("data", (piece) => (text += piece));
  await until("the first piece has passed", () => text === "one ");
  vendor.write(`${model.key.slice(9)} two\n`);
  await until("the second has passed", () => text === "one [secret removed] two\n");
  vendor.destroy();
  assert.match((await once(response, "error"))[0].message, /aborted/);
});

test("a client that goes ends the vendor's request, before the answer or within it", async () => {
  for (const begun of [false, true]) {
    const [vendor, client] = await openStream();
    if (begun) {
      vendor.write("event: ping\n\n");
      await once(client, "response");
    }
    client.destroy();
    await once(vendor, "close");
  }
  await until("both are on record", async () =>
    /cancelled.*cancelled/s.test(await logged(agent.name)),
  );
});

test("a client that does not read holds the vendor back, and delays no stop", async () => {
  const [vendor, client] = await openStream();
  client.on("response", (response) => response.on("error", () => {}).pause());
  const megabyte = Buffer.alloc(1 << 20, "\n");
  let sent = 0;
  for (let flowing = true; flowing && sent < 200; ++sent) {
    vendor.write(megabyte);
    flowing = await once(vendor, "drain", { signal: AbortSignal.timeout(1000) }).catch(() => false);
  }
  assert(sent < 200);
  await home.restart();
  client.destroy();
});
