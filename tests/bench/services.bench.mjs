// What the gateway adds to an allowed HTTP request, to an allowed call of another MCP server's tool,
// and to the first byte of a model's answer.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { Home } from "../e2e/support/home.mjs";
import { ModelServer } from "../e2e/support/model.mjs";
import { Service, bareOwner } from "../e2e/support/service.mjs";
import { NO_LIMITS, atMost, figure, median, table } from "./measure.mjs";

const GRANT = `[[http]]
service = "tracker"
methods = ["GET"]
paths = ["/issues/*"]
mode = "allow"
per_day = 100000
[[upstream]]
name = "issues"
tools = ["get_issue"]
mode = "allow"
per_day = 100000
[[model]]
name = "claude"
models = ["*"]
per_day = 100000`;
const turn = (n) => ({
  role: n % 2 ? "assistant" : "user",
  content: [{ type: "text", text: 'A line of the "conversation" so far.\n'.repeat(24) }],
});
const CONVERSATION = JSON.stringify({
  model: "m",
  max_tokens: 100,
  stream: true,
  messages: Array.from({ length: 101 }, (_, n) => turn(n)),
});

/** The milliseconds to the first byte of the answer's body, which must hold those words. */
function firstByte(agent, url, headers, body, words) {
  return new Promise((resolve, reject) => {
    const began = performance.now();
    const sent = request(url, { agent, headers, method: body ? "POST" : "GET" }, (response) => {
      let time;
      let text = "";
      response.on("data", (piece) => {
        time ??= performance.now() - began;
        text += piece;
      });
      response.on("end", () => (text.includes(words) ? resolve(time) : reject(new Error(text))));
    });
    sent.on("error", reject).end(body);
  });
}

/** The medians of each call, taken in turns. */
async function compare(...calls) {
  const agent = new Agent({ keepAlive: true });
  const times = calls.map(() => []);
  for (let run = -100; run < 1000; run++) {
    for (const [index, call] of calls.entries()) {
      const time = await firstByte(agent, ...call);
      if (run >= 0) times[index].push(time);
    }
  }
  agent.destroy();
  return times.map(median);
}

/** The same words as a web API, and at /mcp as an MCP server. */
function answerWithIssue({ url, body }, response) {
  const issue = { title: "An issue ".repeat(200) };
  if (url !== "/mcp") return response.end(JSON.stringify(issue));
  const { id, method } = JSON.parse(body);
  const result = {
    "server/discover": { supportedVersions: ["2026-07-28"] },
    "tools/list": { tools: [{ name: "get_issue", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: JSON.stringify(issue) }] },
  }[method];
  response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
}

async function measure(folder) {
  const home = new Home();
  if (folder) home.path = join(folder, "home");
  await home.ok(["init"]);
  home.configure(NO_LIMITS);
  const [service, model] = await Promise.all([Service.start(), ModelServer.start(), home.serve()]);
  const owner = await bareOwner(home);
  await owner.ok(["service", "add", "tracker", "--url", service.url, "--secret-stdin"], model.key);
  service.answer = answerWithIssue;
  await owner.ok(
    ["upstream", "add", "issues", "--url", `${service.url}/mcp`, "--secret-stdin"],
    model.key,
  );
  await model.addTo(owner, "claude", "anthropic");
  const { token } = await owner.agent(GRANT);
  const call = JSON.stringify({ service: "tracker", method: "GET", path: "/issues/7" });
  const bearer = { Authorization: `Bearer ${token}` };
  /** That call, after the same request as the server gets from it, so the server's work is equal. */
  const besideDirect = async (tool, args) => {
    const through = [`${home.url}/v1/tools/${tool}`, bearer, args, "An issue"];
    await firstByte(false, ...through);
    const { url, headers, body } = service.requests.at(-1);
    return [[service.url + url, headers, body, "An issue"], through];
  };
  const both = await compare(
    ...(await besideDirect("http_request", call)),
    ...(await besideDirect("issues__get_issue", '{"number":7}')),
  );
  const relay = await compare(
    [`${model.url}/v1/messages`, { "x-api-key": model.key }, CONVERSATION, "message_stop"],
    [`${home.url}/model/claude/v1/messages`, bearer, CONVERSATION, "message_stop"],
  );
  await Promise.all([home.stop(), service.stop(), model.stop()]);
  return [both.slice(0, 2), both.slice(2), relay];
}

export async function benchmark() {
  assert(CONVERSATION.length >= 100000);
  // A home in memory leaves the disk's syncs out.
  const memory = mkdtempSync("/dev/shm/postern-bench-");
  const unsynced = await measure(memory).finally(() => rmSync(memory, { recursive: true }));
  const synced = await measure();
  const names = [
    "an allowed HTTP request",
    "an allowed tool of an MCP server",
    "a model's first byte, 100 KB request",
  ];
  const added = ([direct, through]) => through - direct;
  const targets = [
    atMost(8, "direct", unsynced[0][1], unsynced[0][0]),
    atMost(1, "the HTTP request's", added(unsynced[1]), added(unsynced[0])),
    atMost(3, "direct", unsynced[2][1], unsynced[2][0]),
  ];
  table(
    ["median, ms", "direct", "through Postern", "added", "added with disk syncs", "target"],
    unsynced.map(([direct, through], row) => [
      names[row],
      ...[direct, through, through - direct, synced[row][1] - synced[row][0]].map(figure),
      targets[row],
    ]),
  );
}
