// A home with many users, and load on it from wrk.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Agent } from "../e2e/support/agent.mjs";
import { output } from "../e2e/support/process.mjs";
import { family, procFile } from "./measure.mjs";

const SCRIPT = fileURLToPath(new URL("load.lua", import.meta.url));
const GRANT = {
  mail: { read: {}, send: { mode: "approve", recipients: ["*"], per_day: 1_000_000 } },
};

/** A command, without starting a process for it. */
function command(home, name, args) {
  const socketPath = join(home.path, "control.sock");
  return new Promise((resolve, reject) => {
    const sent = request(
      { socketPath, method: "POST", path: `/v1/commands/${name}` },
      async (answer) => {
        let text = "";
        for await (const piece of answer) text += piece;
        answer.statusCode === 200 ? resolve(JSON.parse(text)) : reject(new Error(text));
      },
    );
    sent.on("error", reject).end(JSON.stringify(args));
  });
}

/** Adds a user with an account at the lab, and gives their agent. The home has a first user. */
export async function addMember(lab, home, user) {
  await home.sql(`INSERT INTO users (name, password_hash, admin, paused, time_zone, working_hours)
    SELECT '${user}', password_hash, 0, 0, time_zone, working_hours FROM users LIMIT 1`);
  const { imap, smtp, password } = lab;
  const [address, ca_pem] = [`${user}@example.com`, readFileSync(lab.ca_file, "utf8")];
  await command(home, "account.add", { user, name: "work", address, imap, smtp, password, ca_pem });
  const made = await command(home, "token.create", {
    user,
    name: "bot",
    grant: JSON.stringify(GRANT),
  });
  return new Agent(home, made.token, "bot");
}

/** Of a process and its children: processor time in seconds, and resident memory in MB. */
export function usage(pid) {
  const sum = (read) => family(pid).reduce((total, member) => total + read(member), 0);

  const ticks = (member) => procFile(member, "stat").split(") ")[1]?.split(" ").slice(11, 15) ?? [];
  return {
    cpu: sum((member) => ticks(member).reduce((a, b) => a + Number(b), 0)) / 100,
    memory:
      sum((member) => (/VmRSS:\s*(\d+)/.exec(procFile(member, "status"))?.[1] ?? 0) * 1024) / 1e6,
  };
}

/** Calls flat out. Gives `calls`, their `rate`, `p50` and `p99` in ms, and the gateway's `cpu` a call in µs. */
export async function flatOut(
  lab,
  home,
  path,
  agents,
  bodies,
  { seconds = 5, connections = 32 } = {},
) {
  const files = [
    agents.map((agent) => agent.token),
    bodies.map((body) => JSON.stringify(body)),
  ].map((lines) => lab.file(lines.join("\n")));
  const before = usage(home.server.child.pid).cpu;
  const options = ["-t1", `-c${connections}`, `-d${seconds}s`, "-s", SCRIPT];
  const printed = await output("wrk", [...options, home.url, "--", path, ...files, randomUUID()]);
  const result = JSON.parse(printed.trim().split("\n").at(-1));
  assert.equal(result.failed, 0, printed + home.server.err.match(/.*level=(warning|error).*/g));
  const cpu = ((usage(home.server.child.pid).cpu - before) * 1e6) / result.calls;
  return { ...result, rate: result.calls / result.seconds, cpu };
}
