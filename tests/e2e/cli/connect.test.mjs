// `postern connect`: each printed configuration is read as its client would, and then used.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { parseArgs } from "node:util";
import { Agent } from "../support/agent.mjs";
import { Home } from "../support/home.mjs";
import { localOwner } from "../support/local_owner.mjs";
import "../support/mcp.mjs"; // It gives Node 18 what the SDK needs.
import { ModelServer } from "../support/model.mjs";
import { NODE_22, installed } from "../support/node22.mjs";
import { ROOT, output, tempFolder } from "../support/process.mjs";

const PLACES = {
  "claude-code": /where you start Claude Code/,
  "claude-desktop": /claude_desktop_config\.json/,
  codex: /~\/\.codex\/config\.toml/,
  cursor: /~\/\.cursor\/mcp\.json/,
  vscode: /MCP: Open User Configuration/,
};
// A name that needs quoting in a shell, in JSON and in TOML.
const CERTIFICATE = `it's "my" $cert.pem`;
const TLS = `[serve]\ntls_certificate = ${JSON.stringify(CERTIFICATE)}\ntls_key = "key.pem"\n`;

async function homeWithTls() {
  const home = await Home.make(TLS);
  const shape = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=t";
  const files = ["-out", join(home.path, CERTIFICATE), "-keyout", join(home.path, "key.pem")];
  await output("openssl", [
    ...shape.split(" "),
    "-addext",
    "subjectAltName=IP:127.0.0.1",
    ...files,
  ]);
  return home;
}

/** A shell splits the line, and its words are read as `claude mcp add` is documented to. */
async function readClaudeCommand(line) {
  const words = await output("sh", ["-c", `claude() { printf '%s\\n' "$@"; }\n${line}`]);
  const list = { type: "string", multiple: true };
  const { values, positionals } = parseArgs({
    args: words.trimEnd().split("\n"),
    options: { transport: { type: "string" }, header: list, env: list },
    allowPositionals: true,
  });
  const [mcp, add, name, target, ...args] = positionals;
  assert.deepEqual([mcp, add, name], ["mcp", "add", "postern"]);
  const pairs = (texts, mark) => Object.fromEntries(texts.map((text) => text.split(mark)));
  return values.transport === "http"
    ? { type: "http", url: target, headers: pairs(values.header, ": ") }
    : { type: values.transport, command: target, args, env: pairs(values.env, "=") };
}

/** What npx would fetch is installed already. Only a certificate's file ties it to this machine. */
function readDesktopEntry(text) {
  const { command, args, env } = JSON.parse(text).mcpServers.postern;
  if (env.POSTERN_CA_FILE) return { type: "stdio", command, args, env };
  const { version } = JSON.parse(readFileSync(installed("mcp-remote/package.json")));
  assert.deepEqual([command, ...args.slice(0, 2)], ["npx", "-y", `mcp-remote@${version}`]);
  assert.doesNotMatch(text, /"\//, "it names no path");
  const words = [installed(".bin/mcp-remote"), ...args.slice(2)];
  return { type: "stdio", command: NODE_22, args: words, env: { ...env, HOME: tempFolder() } };
}

const READERS = {
  "claude-code": readClaudeCommand,
  "claude-desktop": readDesktopEntry,
  cursor: (text) => ({ type: "http", ...JSON.parse(text).mcpServers.postern }),
  vscode: (text) => JSON.parse(text).servers.postern,
};

async function whoamiBySdk({ type, url, headers, command, args, env }) {
  assert.match(type, /^(http|stdio)$/);
  const client = new Client({ name: "postern-tests", version: "1" });
  await client.connect(
    type === "http"
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
      : new StdioClientTransport({ command, args, env }),
  );
  try {
    return JSON.stringify((await client.callTool({ name: "whoami" })).structuredContent);
  } finally {
    await client.close();
  }
}

/** The real Codex CLI, whose scripted model calls whoami. Gives what the model got back. */
async function whoamiByCodex(t, configuration) {
  const [model, folder] = [await ModelServer.start(), tempFolder()];
  t.after(() => model.stop());
  writeFileSync(
    join(folder, "config.toml"),
    `model = "scripted"
    model_provider = "scripted"
    web_search = "disabled"
    check_for_update_on_startup = false
    analytics.enabled = false
    features.plugins = false
    [model_providers.scripted]
    name = "Scripted"
    base_url = "${model.url}/v1"
    env_key = "MODEL_KEY"
    ${configuration}
    required = true # Or the turn may begin before the server has answered.`,
  );
  model.script({ calls: [{ namespace: "mcp__postern", name: "whoami" }] });
  await output(
    join(ROOT, "node_modules/.bin/codex"),
    ["exec", "--skip-git-repo-check", "--cd", folder, "Who am I?"],
    { env: { HOME: folder, CODEX_HOME: folder, MODEL_KEY: model.key } },
  );
  const { output: result } = model.requests.at(-1).body.input.at(-1);
  return JSON.stringify(result).replaceAll("\\", "");
}

for (const [listener, makeHome] of [
  ["plain", () => Home.make()],
  ["TLS", homeWithTls],
]) {
  describe(`connect, to a ${listener} listener`, () => {
    let home, owner;
    before(async () => {
      home = await makeHome();
      await home.serve();
      assert.equal(home.url.startsWith("https:"), listener === "TLS");
      owner = await localOwner(home);
    });
    after(() => home.stop());

    for (const [client, place] of Object.entries(PLACES)) {
      test(`${client} gets a configuration that works`, async (t) => {
        const { code, out, err } = await home.run([
          "connect",
          client,
          "--user",
          owner.name,
          ...(client === "claude-desktop" ? [] : ["--unconfined"]),
        ]);
        assert.equal(code, 0, err);
        assert.match(err, place);
        assert.match(err, /may do:[^]*approv[^]*an agent that has your shell/);
        assert.doesNotMatch(err, /pst_|not serving|no account|earlier token|must trust/);
        const me =
          client === "codex"
            ? await whoamiByCodex(t, out)
            : await whoamiBySdk(await READERS[client](out));
        assert.ok(me.includes(`"token_name":"${client}"`) && me.includes("me@example.com"), me);
      });
    }

    test("the curl line beside a new token works", async () => {
      const { out, err } = await home.run(["token", "create", "curl", "--preset", "replies"]);
      const line = /^ +(curl .*)/m.exec(err)[1].replace("Bearer TOKEN", `Bearer ${out.trim()}`);
      assert.deepEqual(JSON.parse(await output("sh", ["-c", line])).messages, []);
    });
  });
}

describe("connect", () => {
  let home, owner;
  const connect = (...args) => ["connect", ...args, "--user", owner.name, "--unconfined"];
  const agentIn = (text) => new Agent(home, /pst_\w+/.exec(text)[0]);
  const cursorOf = async (other, ...args) => {
    const { code, out, err } = await other.run(["connect", "cursor", "--unconfined", ...args]);
    assert.equal(code, 0, err);
    const server = JSON.parse(out).mcpServers.postern;
    return { url: server.url ?? server.env.POSTERN_URL, err };
  };
  before(async () => {
    home = await Home.make();
    await home.serve();
    owner = await localOwner(home);
  });
  after(() => home.stop());

  test("a client with a shell is refused a home that it could read, and gets no token", async () => {
    const tokens = await home.json("token", "list");
    for (const [client, ...more] of [
      ["claude-code"],
      ["codex"],
      ["cursor", "--url", "https://postern.example"],
      ["vscode", "--preset", "read-only"],
    ]) {
      const err = await home.fails(
        ["connect", client, "--user", owner.name, ...more],
        /has your shell[^]*1\. .*sandbox:\s+postern run [^]*2\. .*service[^]*deploy\/install[^]*--unconfined/,
      );
      assert.ok(err.includes(`--home ${home.path} --user ${owner.name}`), err);
    }
    assert.deepEqual(await home.json("token", "list"), tokens);
  });

  test("a second run makes a second token, and the first goes on working", async () => {
    const first = agentIn(await home.ok(connect("cursor")));
    const { out, err } = await home.run(connect("cursor"));
    assert.equal((await agentIn(out).call("whoami")).token_name, "cursor-2");
    assert.equal((await first.call("whoami")).token_name, "cursor");
    await home.ok(/To end it: postern (.*)/.exec(err)[1].split(" "));
    await first.refused("unauthorized", "whoami");
  });

  test("the grant is `replies`, or the preset or file that is given", async () => {
    const file = join(tempFolder(), "grant.toml");
    writeFileSync(file, "[mail.read]\nbodies = false");
    for (const [name, options, same] of [
      ["usual", [], ["--preset", "replies"]],
      ["preset", ["--preset", "read-only"]],
      ["file", ["--grant", file]],
    ]) {
      await home.ok(connect("vscode", "--name", name, ...options));
      await owner.ok(["token", "create", `${name}-twin`, ...(same ?? options)]);
      const grantOf = async (token) => (await home.json("token", "show", token)).grant;
      const twin = { ...(await grantOf(`${name}-twin`)), may_ask: name !== "file" };
      assert.deepEqual(await grantOf(name), twin);
    }
  });

  test("bad input names its cause, and makes no token", async () => {
    const tokens = await home.json("token", "list");
    for (const [args, words, code] of [
      [[], /client is required/, 2],
      [["cursr"], /Did you mean 'cursor'/, 2],
      [["emacs"], /claude-code, claude-desktop, codex, cursor, vscode[^]*token create/, 2],
      [["codex", "--preset", "replies", "--grant", "x"], /either --grant FILE or --preset/, 2],
      [["codex", "--url", "postern.example"], /Write it like https:/, 2],
      [["codex", "--url", "ftp://postern.example"], /must begin with http/, 2],
      [["codex", "--preset", "reply"], /replies/, 1],
      [["codex", "--grant", "/nonexistent"], /No such file/, 1],
      [["codex", "--name", "helper"], /already has a token named 'helper'/, 1],
    ]) {
      await home.fails(connect(...args), words, { code });
    }
    await home.fails(["connect", "codex", "--unconfined", "--user", "nobody"], /no user 'nobody'/);
    assert.deepEqual(await home.json("token", "list"), tokens);
  });

  test("a hosted client gets steps and no token, once Postern has a public name", async () => {
    const fresh = await Home.make();
    await fresh.ok(["user", "add", "ada"], owner.password);
    await fresh.fails(["connect", "claude-ai"], /cannot reach http:..127.0.0.1:7420.*agents_url/);
    fresh.configure('[serve]\nagents_url = "https://Agents.example.org/"');
    for (const [client, host] of [
      ["claude-ai", "claude.ai"],
      ["chatgpt", "chatgpt.com"],
    ]) {
      const steps = await fresh.ok(["connect", client]);
      assert.match(steps, / https:\/\/agents.example.org\/mcp\n/);
      assert.ok(steps.includes(`the token goes to ${host}`), steps);
    }
    await fresh.fails(["connect", "chatgpt", "--preset", "replies"], /Leave out --preset/, {
      code: 2,
    });
    assert.deepEqual(await fresh.json("token", "list"), []);
    assert.equal((await cursorOf(fresh)).url, "https://agents.example.org/mcp");
  });

  test("--url names the listener as the client reaches it", async () => {
    const { url, err } = await cursorOf(home, "--url", "https://Postern.example/agents/mcp/");
    assert.equal(url, "https://postern.example/agents/mcp");
    assert.match(err, /must trust the certificate/);
  });

  test("it says when there is no user, no account, or nothing serving", async () => {
    const fresh = await Home.make();
    await fresh.fails(["connect", "cursor", "--unconfined"], /postern user add/);
    await fresh.ok(["user", "add", "ada"], owner.password);
    const { url, err } = await cursorOf(fresh);
    assert.equal(url, "http://127.0.0.1:7420/mcp");
    assert.match(err, /not serving\. Start `postern serve`[^]*no account yet/);
  });

  test("without serve, the address is the one that the settings would give", async () => {
    const fresh = await homeWithTls();
    await fresh.ok(["user", "add", "ada"], owner.password);
    for (const [settings, url] of [
      ['[serve]\nlisten = "0.0.0.0:81"', "http://127.0.0.1:81/mcp"],
      ['[serve]\nlisten = "[::]:81"', "http://[::1]:81/mcp"],
      [TLS, "https://127.0.0.1:7420"],
      [`${TLS}listen = "0.0.0.0:81"`, "https://127.0.0.1:81/mcp"],
      [`${TLS}listen = "localhost:81"`, "http://localhost:81/mcp"], // Not in the certificate.
      [`${TLS}listen = "0.0.0.0:81"\npublic_url = "https://a.example"`, "https://a.example:81/mcp"],
    ]) {
      fresh.configure(settings);
      assert.equal((await cursorOf(fresh)).url, url);
    }
    const tokens = await fresh.json("token", "list");
    for (const [settings, words] of [
      ['[serve]\nlisten = "127.0.0.1:0"', /port 0.*start `postern serve` first/],
      [TLS.replace("key.pem", "missing.pem"), /missing\.pem/],
    ]) {
      fresh.configure(settings);
      await fresh.fails(["connect", "cursor", "--unconfined"], words);
    }
    assert.deepEqual(await fresh.json("token", "list"), tokens);
    const { code, err } = await fresh.run(["token", "create", "early", "--preset", "replies"]);
    assert.equal(code, 0);
    assert.match(err, /No agent can connect yet.*missing\.pem[^]*has your shell/);
  });
});
