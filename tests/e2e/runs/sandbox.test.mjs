// `postern run`: what is inside, what is not, and how long it lasts.
import assert from "node:assert/strict";
import { once } from "node:events";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { FREE_PORTS } from "../support/home.mjs";
import { mail } from "../support/mail.mjs";
import { ModelServer } from "../support/model.mjs";
import {
  POSTERN,
  besidePostern,
  ROOT,
  output,
  run,
  start,
  tempFolder,
  until,
} from "../support/process.mjs";
import { folderWith, runArguments, startOnTerminal, startRun } from "../support/runs.mjs";
import { World } from "../support/world.mjs";

const PYTHON = "/usr/bin/python3";
const PROBE = readFileSync(join(ROOT, "tests/e2e/support/probe.py"), "utf8");
const MODULES = join(ROOT, "node_modules");
const NODE = ["--read", process.execPath, "--read", MODULES];
const REPLY = { text: "Noon suits me.", reason: "She asked." };
const FORKS = `import os, time
made = 0
try:
    while made < 100:
        if os.fork() == 0: time.sleep(600)
        made += 1
except OSError: pass
print(made)`;

let world, owner, model;
before(async () => {
  [world, model] = await Promise.all([World.start(), ModelServer.start()]);
  owner = await world.owner({ INBOX: [mail({ Subject: "Lunch", text: "Does noon suit you?" })] });
  await model.addTo(owner, "claude", "anthropic");
  await model.addTo(owner, "gpt", "openai");
});
after(() => Promise.all([world.stop(), model.stop()]));

const inside = (options, command, more) => startRun(owner, options, command, more).ended;

async function printed(options, command, more) {
  const { code, out, err } = await inside(options, command, more);
  assert.equal(code, 0, err);
  return out;
}

/** Sets up one of each thing outside, all open to every user, some of them below `granted`. */
async function plant(t, home) {
  const granted = folderWith({ "open.txt": "granted" });
  const other = folderWith({ "secret.txt": "not granted" });
  const [pipe, datagrams, marker] = [join(granted, "pipe"), join(granted, "dgram"), tempFolder()];
  const sockets = [join(granted, "socket"), join(other, "socket")];
  const servers = [...sockets, { host: "127.0.0.1", port: 0 }].map((address) =>
    createServer((socket) => socket.destroy()).listen(address),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  const script = `import socket, sys, time
a = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); a.bind(sys.argv[1])
b = socket.socket(socket.AF_UNIX); b.bind("\\0" + sys.argv[2]); b.listen()
print("bound", flush=True); time.sleep(600)`;
  const bystander = start(PYTHON, ["-c", script, datagrams, marker]);
  t.after(() => [bystander.child.kill(), servers.forEach((server) => server.close())]);
  await Promise.all([output("mkfifo", [pipe]), until("it has bound", () => bystander.out)]);
  symlinkSync(join(home, "key"), join(granted, "to-key"));
  symlinkSync(join(other, "secret.txt"), join(granted, "to-secret"));
  const open = join(granted, "open.txt");
  for (const path of [...sockets, pipe, datagrams, open]) chmodSync(path, 0o666);
  const secrets = [join(home, "key"), join(home, "state.db"), join(other, "secret.txt")];
  const things = {
    files: [open, ...secrets, join(granted, "to-key"), join(granted, "to-secret")],
    written: [open, pipe],
    sockets: [...sockets, `\0${marker}`, join(home, "control.sock")],
    datagrams: [datagrams],
    ports: [servers[2].address().port, Number(new URL(model.url).port)],
    processes: [marker],
    variables: ["PLANTED"],
    descriptors: [9],
  };
  const nothing = Object.fromEntries(Object.keys(things).map((kind) => [kind, []]));
  return { granted, things, allowed: { ...nothing, files: [open] } };
}

/** Runs that program with the planted variable and descriptor, and gives the probe's report. */
async function probe(words, things) {
  const options = { input: JSON.stringify(things), env: { PLANTED: "outside" } };
  const shell = ["-c", 'exec "$@" 9</dev/null', "sh", ...words];
  return JSON.parse(await output("sh", shell, options));
}

async function assertConfined(t, postern, user) {
  const { granted, things, allowed } = await plant(t, user.home.path);
  assert.deepEqual((await probe([PYTHON, "-c", PROBE], things)).reached, things, "outside");
  const options = ["--model", "claude", "--read", granted, "--read", dirname(user.home.path)];
  const words = [...postern, ...runArguments(user, options, [PYTHON, "-c", PROBE])];
  const { whoami, model: answer, ...rest } = await probe(words, things);
  assert.match(JSON.stringify(whoami), /claude/);
  assert.equal(answer.content[0].text, "Done.");
  const none = "0000000000000000";
  assert.deepEqual(rest, {
    reached: allowed,
    status: [none, none, "1", "2"],
    interfaces: ["lo"],
    home: [],
    resolver: false,
  });
}

function copyOfPrograms(helpers = ["postern-sandbox", "postern-inside"]) {
  const folder = tempFolder();
  for (const path of ["bin/postern", ...helpers.map((name) => `libexec/postern/${name}`)]) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    copyFileSync(besidePostern(`../${path}`), join(folder, path));
    chmodSync(join(folder, path), 0o755);
  }
  return join(folder, "bin/postern");
}

test("a probe reaches the gateway and the model, and nothing that was planted", (t) =>
  assertConfined(t, [POSTERN], owner));

test("no other program of the same user can read the gateway's memory", async (t) => {
  const user = process.getuid() === 0 ? ["setpriv", "--reuid=65534"] : [];
  const [folder, program] = [tempFolder(), copyOfPrograms()];
  chmodSync(folder, 0o777);
  const postern = [...user, program, "--home", join(folder, "home")];
  await output("env", [...postern, "init"]);
  const server = start("env", [...postern, "serve", ...FREE_PORTS]);
  const other = start("env", [...user, "sh", "-c", "echo started; exec sleep 600"]);
  t.after(() => other.child.kill() && server.child.kill() && server.ended);
  await until("both run", () => server.out.includes("Dashboard") && other.out);
  const peek = ({ child }) => run("env", [...user, "head", "-c1", `/proc/${child.pid}/environ`]);
  assert.equal((await peek(other)).code, 0);
  assert.match((await peek(server)).err, /Permission denied/);
});

const onlyAsRoot = { skip: process.getuid() !== 0 && "every other test is an ordinary user's" };
test("an ordinary user's sandbox holds as root's does", onlyAsRoot, async (t) => {
  const postern = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", copyOfPrograms()];
  const [folder, workdir] = [tempFolder(), folderWith({ "a.txt": "one\n" })];
  await output("chown", ["-R", "65534:65534", folder, workdir]);
  const path = join(folder, "home");
  const as = (args, input) => output("env", [...postern, ...args, "--home", path], { input });
  await as(["init"]);
  await as(["user", "add", "ann", "--password-stdin"], owner.password);
  const server = start("env", [...postern, "serve", "--home", path, ...FREE_PORTS]);
  t.after(() => server.child.kill() && server.ended);
  await until("serve listens", () => server.out.includes("Dashboard"));
  const user = { name: "ann", home: { path }, ok: as };
  await model.addTo(user, "claude", "anthropic");
  await assertConfined(t, postern, user);

  const work = [
    "sh",
    "-c",
    `echo two >a.txt; mkdir d; echo x >d/b; chmod 0 d/b d .; "$@"; :`,
    "sh",
  ];
  const options = ["--workdir", workdir, "--processes", "10"];
  const args = runArguments(user, options, [...work, PYTHON, "-Ic", FORKS]);
  assert.equal(await output("env", [...postern, ...args]), "8\n");
  const [{ action_id, digest }] = JSON.parse(await as(["actions", "list", "--json"]));
  await as(["actions", "approve", action_id, "--digest", digest], owner.password);
  await as(["actions", "apply", action_id]);
  const texts = ["a.txt", "d/b"].map((name) => readFileSync(join(workdir, name), "utf8"));
  assert.deepEqual(texts, ["two\n", "x\n"]);
});

test("streams and the exit code pass through, and variables only if named", async () => {
  const input = "line\n".repeat(100000);
  const script = 'cat; printf "\\033[1m$A $B" >/dev/stderr; exit 7';
  const options = ["--env", "A", "--env", "B=x=y"];
  const result = await inside(options, script, { input, env: { A: "a" } });
  assert.deepEqual(result, { code: 7, out: input, err: "\x1b[1ma x=y" });
  assert.equal((await inside([], "kill -SEGV $$")).code, 139);
  const ask = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  assert.match(await printed([], ["postern", "mcp"], { input: `${ask}\n` }), /mail_search/);
});

test("the sandbox cannot be nested, and the system cannot be written", async () => {
  const script = 'for c in "unshare -U true" "touch /usr/x" "touch /x"; do $c && echo $c; done; :';
  assert.equal(await printed([], script), "");
});

test("a command that is not inside is refused with what to pass", async () => {
  const tools = folderWith({ "hello.sh": "#!/bin/sh\necho hello", "data.txt": "" });
  const script = join(tools, "hello.sh");
  chmodSync(script, 0o700);
  const refusals = [
    [[], [script], `add: --read ${script}`],
    [[], [join(MODULES, ".bin/codex")], /add: --read \S+\/node_modules\b/],
    [[], ["no-such-program"], "There is no program 'no-such-program'"],
    [[], ["cat", join(tools, "data.txt")], `add --read ${tools}/data.txt`],
    [["--read", world.home.path], "true", "never inside"],
    [["--workdir", join(world.home.path, "mirrors")], "true", "never inside"],
    [["--read", "/"], "true", "something below it"],
    [["--read", join(tools, "missing")], "true", "No such file"],
    [["--env", "NOT_SET_ANYWHERE"], "true", "--env NAME=VALUE"],
    [["--model", "nobody"], "true", "no model named 'nobody'"],
  ];
  for (const [options, command, words] of refusals) {
    const { code, err } = await inside(options, command);
    assert.equal(code, 1, err);
    assert.match(err, new RegExp(words));
  }
  assert.equal((await inside(["--memory", "lots"], "true")).code, 2);
  const env = { PATH: `${tools}:${process.env.PATH}` };
  assert.equal(await printed(["--read", tools], ["hello.sh"], { env }), "hello\n");
});

test("a missing layer is refused with its remedy", async () => {
  const args = runArguments(owner, [], "echo ran");
  // Starts the program with one system call answered by an error, as a kernel without it would.
  const without = `import ctypes, os, sys
lib = ctypes.CDLL("libseccomp.so.2"); lib.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(lib.seccomp_init(0x7FFF0000))
lib.seccomp_rule_add(rules, 0x50026, lib.seccomp_syscall_resolve_name(sys.argv[1].encode()), 0)
assert lib.seccomp_load(rules) == 0
os.execv(sys.argv[2], sys.argv[2:])`;
  const cases = [
    [PYTHON, ["-c", without, "landlock_create_ruleset", POSTERN, ...args], /no Landlock.*lsm=/],
    [
      PYTHON,
      ["-c", without, "unshare", copyOfPrograms(), ...args],
      /user namespaces.*apparmor\/install/,
    ],
    [copyOfPrograms([]), args, /postern-sandbox is missing.*Install it beside/],
  ];
  for (const [program, words, remedy] of cases) {
    const { code, out, err } = await run(program, words);
    assert.deepEqual([code, out], [1, ""], err);
    assert.match(err, remedy);
  }
});

test("the limits on processes, disk, memory and time hold", async () => {
  assert.equal(await printed(["--processes", "10"], [PYTHON, "-c", FORKS]), "9\n");

  const fill =
    "for n in 1 2 3; do head -c 900000 /dev/zero >$1/$n; done; cat $1/? | wc -c; rm $1/?";
  for (const place of ["/tmp", "/postern/home", "."]) {
    const options = ["--disk", "2M", "--workdir", tempFolder()];
    const bytes = Number(await printed(options, ["sh", "-c", fill, "sh", place]));
    assert.ok(bytes >= 1800000 && bytes <= 2 << 20, `${place}: ${bytes}`);
  }
  const many = await inside(["--disk", "1M"], "seq 3000 | xargs touch; sleep 600");
  assert.deepEqual([many.code, /more files/.test(many.err)], [137, true]);

  const hog = `${PYTHON} -c 'import time; a = b"x" * (40 << 20); time.sleep(600)'`;
  const hogs = await inside(["--memory", "100M"], `${hog} & ${hog} & ${hog} & wait`);
  assert.deepEqual([hogs.code, /more memory.*--memory/.test(hogs.err)], [137, true]);

  const stubborn = "trap '' TERM; setsid sleep 600 & kill -STOP 1; sleep 600";
  const late = await inside(["--timeout", "3s"], stubborn);
  assert.deepEqual([late.code, /ended after 3 seconds/.test(late.err)], [124, true]);
});

test("the token ends with the run, however that ends, and its proposals stay", async (t) => {
  const alone = await world.ownerAlone(t, {});
  const endings = {
    exit: (running) => running.child.stdin.end("\n"),
    SIGTERM: (running) => running.child.kill("SIGTERM"),
    SIGKILL: (running) => running.child.kill("SIGKILL"),
    restart: () => alone.home.restart("SIGKILL"),
  };
  let id;
  for (const [how, end] of Object.entries(endings)) {
    const script = `trap 'exit 3' TERM; echo $POSTERN_TOKEN; read line # ${alone.home.path}`;
    const running = startRun(alone, ["--preset", "assistant"], script, { keepInput: true });
    const agent = new Agent(alone.home, await until("it starts", () => running.out.trim()));
    id = await agent.propose({ to: ["ada@example.org"], subject: how });
    await end(running);
    await until(`${how} expires it`, async () => (await agent.attempt("whoami")).status === 401);
    if (how === "restart") endings.exit(running);
    const codes = { SIGTERM: 3, SIGKILL: "SIGKILL" };
    assert.equal((await running.ended).code, codes[how] ?? 0);
    assert.equal((await alone.card(id)).state, "held");
    const left = () => run("pgrep", ["-f", `read line # ${alone.home.path}`]);
    await until("no process is left", async () => (await left()).code === 1);
  }
  await alone.approve(id);
  await until("it is sent", () => alone.sent().length === 1);
  await alone.home.stop();
  assert.match((await startRun(alone, [], "true").ended).err, /Start it first.*postern serve/);
});

test("an interactive program has a terminal of its own, without the clipboard", async () => {
  const script = `tty; stty size; printf '\\033[1mbold\\033]52;c;aGk=\\007 name? '
    read name; echo "hello $name"; trap 'exit 5' INT; echo waiting; read more`;
  const terminal = startOnTerminal(owner, [], script);
  await terminal.answer("name? ", "Ada\r");
  await terminal.answer("waiting", "\x03");
  const { code, out } = await terminal.ended;
  assert.equal(code, 5, out);
  assert.ok(out.startsWith("/dev/pts/0\r\n31 97\r\n\x1b[1mbold name? Ada\r\nhello Ada"), out);
  assert.ok(out.endsWith("\x1b[0m"));
});

test("otherwise a terminal gets plain text alone", async () => {
  const script = "test -t 0 -o -t 1 -o -t 2 || printf 'a\\033[2Jb\\rc'";
  const { out } = await startOnTerminal(owner, ["--no-terminal"], script).ended;
  assert.equal(out, "a⟨U+001B⟩[2Jb⟨U+000D⟩c");
});

async function assertReplyHeld(token) {
  const held = await world.home.json("actions", "list", "--state", "held");
  const card = await owner.card(held.find((action) => token.test(action.token)).action_id);
  assert.deepEqual([card.to[0].address, card.text.split("\n")[0]], ["ada@example.org", REPLY.text]);
  assert.deepEqual(owner.sent(), []);
}

const lunch = async () => (await (await owner.agent()).find("Lunch")).id;

test("the Codex CLI runs inside as it is, and gets a reply held", async () => {
  const input = { ...REPLY, reply_to_id: await lunch() };
  model.script(
    { calls: [{ name: "exec_command", input: { cmd: "echo $((6 * 7))-from-the-shell" } }] },
    { calls: [{ namespace: "mcp__postern", name: "mail_send", input }] },
    "The reply waits for you.",
  );
  const options = ["--preset", "replies", "--model", "gpt:scripted", ...NODE];
  const codex = [join(MODULES, ".bin/codex"), "exec", "--skip-git-repo-check", "Answer Ada."];
  assert.equal(await printed(options, codex), "The reply waits for you.\n");
  const { body, raw } = model.requests.at(-1);
  assert.equal(body.model, "scripted");
  assert.match(raw, /42-from-the-shell/);
  await assertReplyHeld(/^run-codex-/);
});

test("Codex can start a sub-agent", async () => {
  const spawn = {
    name: "spawn_agent",
    namespace: "collaboration",
    input: { task_name: "helper", message: "Count to three." },
  };
  const wait = { name: "wait_agent", namespace: "collaboration", input: {} };
  const turns = [{ calls: [spawn] }, { calls: [wait] }, "It has counted."];
  const isHelpers = ({ raw }) => /"recipient":"\/root\/helper"/.test(raw);
  model.script(...Array(6).fill((seen) => (isHelpers(seen) ? "One, two, three." : turns.shift())));
  const options = ["--preset", "replies", "--model", "gpt:scripted", ...NODE];
  const codex = [
    join(MODULES, ".bin/codex"),
    "exec",
    "--skip-git-repo-check",
    "--enable",
    "multi_agent_v2",
    "Delegate.",
  ];
  assert.equal(await printed(options, codex), "It has counted.\n");
  const messages = model.requests.at(-1).body.input.filter(({ type }) => type === "agent_message");
  assert.match(JSON.stringify(messages), /One, two, three/);
});

test("Claude Code runs inside as it is, and gets a reply held", async () => {
  const input = { ...REPLY, reply_to_id: await lunch() };
  const turns = [
    { calls: [{ name: "mcp__postern__mail_send", input }] },
    "The reply waits for you.",
  ];
  // It also asks small things on the side, without tools.
  model.script(...Array(8).fill(({ body }) => (body.tools?.length ? turns.shift() : "Lunch")));
  const claude = join(MODULES, `@anthropic-ai/claude-code-linux-${process.arch}/claude`);
  const options = ["--preset", "replies", "--model", "claude:scripted", "--read", MODULES];
  assert.equal(
    await printed(options, [claude, "--print", "Answer Ada."]),
    "The reply waits for you.\n",
  );
  await assertReplyHeld(/^run-claude-/);
});

test("a Python agent runs inside with the official MCP SDK, and gets a reply held", async () => {
  const agent = `import asyncio, os, httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
async def main():
    http = httpx2.AsyncClient(headers={"Authorization": "Bearer " + os.environ["POSTERN_TOKEN"]})
    async with Client(streamable_http_client(os.environ["POSTERN_URL"] + "/mcp", http_client=http)) as postern:
        found = await postern.call_tool("mail_search", {"query": "Lunch"})
        mail = found.structured_content["messages"][0]["id"]
        held = await postern.call_tool("mail_send", {"reply_to_id": mail, "text": "${REPLY.text}"})
        print(held.structured_content["state"])
asyncio.run(main())`;
  const python = join(ROOT, "build-python");
  assert.equal(
    await printed(
      ["--preset", "replies", "--read", python],
      [join(python, "bin/python"), "-c", agent],
    ),
    "held\n",
  );
  await assertReplyHeld(/^run-python-/);
});

test("Anthropic's SDK runs inside as it is, and gets a reply held", async () => {
  const agent = join(tempFolder(), "agent.cjs");
  writeFileSync(
    agent,
    `const Anthropic = require(${JSON.stringify(join(MODULES, "@anthropic-ai/sdk"))});
    const { POSTERN_URL, POSTERN_TOKEN, POSTERN_MODEL } = process.env;
    const messages = [{ role: "user", content: "Answer Ada." }];
    const stream = new Anthropic().messages.stream({ model: POSTERN_MODEL, max_tokens: 99, messages });
    stream.finalMessage().then(async ({ content: [{ name, input }] }) => {
      const headers = { Authorization: "Bearer " + POSTERN_TOKEN };
      const request = { method: "POST", headers, body: JSON.stringify(input) };
      console.log((await (await fetch(POSTERN_URL + "/v1/tools/" + name, request)).json()).state);
    });`,
  );
  model.script({ calls: [{ name: "mail_send", input: { ...REPLY, reply_to_id: await lunch() } }] });
  const options = ["--preset", "replies", "--model", "claude:scripted", "--read", agent, ...NODE];
  assert.equal(await printed(options, [process.execPath, agent]), "held\n");
  await assertReplyHeld(/^run-node-/);
});

test("Claude Code's configuration names the gateway, and no vendor's key is inside", async () => {
  const script = 'cat "$CLAUDE_CONFIG_DIR/.claude.json"; echo ===; env; cat /postern/config/*/*';
  const [state, rest] = (await printed(["--model", "claude:scripted"], script)).split("===");
  const { url, headers } = JSON.parse(state).mcpServers.postern;
  const token = /^ANTHROPIC_API_KEY=(pst_\w+)$/m.exec(rest)[1];
  assert.deepEqual([url, headers.Authorization], ["http://127.0.0.1:7420/mcp", `Bearer ${token}`]);
  assert.match(rest, /"ANTHROPIC_MODEL": "scripted"/);
  assert.doesNotMatch(rest, new RegExp(`OPENAI_|${model.key}`));
});

test("the connection lines offer `run` first", async () => {
  const { err } = await world.home.run(["token", "create", "t", "--preset", "replies"]);
  assert.match(err, /postern run --home [^]*postern connect --home/);
  assert.doesNotMatch(err, /claude mcp add/, "a shell could read this home");
});

test("with two vendors, POSTERN_MODEL is of the one that the assistant asks", async () => {
  const other = await world.owner();
  await model.addTo(other, "gpt", "openai");
  await model.addTo(other, "claude", "anthropic");
  const options = ["--model", "gpt:first", "--model", "claude:second"];
  const { out, err } = await startRun(other, options, 'echo "$POSTERN_MODEL"').ended;
  assert.equal(out, "second\n", err);
});
