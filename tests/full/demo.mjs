// What a started `postern demo` must show.
import assert from "node:assert/strict";
import { Agent } from "../e2e/support/agent.mjs";
import { until } from "../e2e/support/process.mjs";

/** The demo must come up with its scripted agent's work done. */
export async function assertDemo(running) {
  await until("the demo is ready", () => "code" in running || running.err.includes("Ctrl-C"), 3600);
  assert.match(running.err, /(held .*\s+){3}denied /);
  const [, url, token] = /postern (\S+)\/mcp --header "Authorization: Bearer (\w+)"/.exec(
    running.out,
  );
  return new Agent({ url }, token);
}
