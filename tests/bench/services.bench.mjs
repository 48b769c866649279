// What the gateway adds to an allowed HTTP request, and to the first byte of a model's answer.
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

/** The medians of a direct call and of one through the gateway, taken in turns. */
async function compare(direct, through) {
  const agent = new Agent({ keepAlive: true });
  const times = [[], []];
  for (let run = -100; run < 500; run++) {
    for (const [index, call] of [direct, through].entries()) {
      const time = await firstByte(agent, ...call);
      if (run >= 0) times[index].push(time);
    }
  }
  agent.destroy();
  return times.map(median);
}

async function measure(folder) {
  const home = new Home();
  if (folder) home.path = join(folder, "home");
  await home.ok(["init"]);
  home.configure(NO_LIMITS);
  const [service, model] = await Promise.all([Service.start(), ModelServer.start(), home.serve()]);
  const owner = await bareOwner(home);
  await owner.ok(["service", "add", "tracker", "--url", service.url, "--secret-stdin"], model.key);
  await model.addTo(owner, "claude", "anthropic");
  const { token } = await owner.agent(GRANT);
  service.answer = (_, response) =>
    response.end(JSON.stringify({ title: "An issue ".repeat(200) }));
  const call = JSON.stringify({ service: "tracker", method: "GET", path: "/issues/7" });
  const bearer = { Authorization: `Bearer ${token}` };
  const http = await compare(
    [`${service.url}/issues/7`, {}, undefined, "An issue"],
    [`${home.url}/v1/tools/http_request`, bearer, call, "An issue"],
  );
  const relay = await compare(
    [`${model.url}/v1/messages`, { "x-api-key": model.key }, CONVERSATION, "message_stop"],
    [`${home.url}/model/claude/v1/messages`, bearer, CONVERSATION, "message_stop"],
  );
  await Promise.all([home.stop(), service.stop(), model.stop()]);
  return [http, relay];
}

export async function benchmark() {
  assert(CONVERSATION.length >= 100000);
  // A home in memory leaves the disk's syncs out.
  const memory = mkdtempSync("/dev/shm/postern-bench-");
  const unsynced = await measure(memory).finally(() => rmSync(memory, { recursive: true }));
  const synced = await measure();
  const names = ["an allowed HTTP request", "a model's first byte, 100 KB request"];
  const bounds = [8, 3];
  table(
    ["median, ms", "direct", "through Postern", "added", "added with disk syncs", "target"],
    unsynced.map(([direct, through], row) => [
      names[row],
      ...[direct, through, through - direct, synced[row][1] - synced[row][0]].map(figure),
      atMost(bounds[row], "direct", through, direct),
    ]),
  );
}
