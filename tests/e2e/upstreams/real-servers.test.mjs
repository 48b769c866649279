// Real MCP servers behind Postern, of both generations, by command and by URL.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Home } from "../support/home.mjs";
import { connect } from "../support/mcp.mjs";
import { NODE_22 } from "../support/node22.mjs";
import { ROOT, printed, start, until } from "../support/process.mjs";
import { bareOwner } from "../support/service.mjs";
import { Tripwire } from "../support/tripwire.mjs";
import {
  addUpstream,
  grantOf,
  realServer,
  sdkServer,
  textOf,
  writableFolder,
} from "../support/upstream.mjs";

const SECRET = "the-servers-own-secret";

describe("real servers", () => {
  let home;
  before(async () => {
    home = await Home.make();
    await home.serve();
  });
  after(() => home.stop());

  test("filesystem: write_file writes only after approval, and a read is answered at once", async (t) => {
    const [owner, folder] = [await bareOwner(home), writableFolder()];
    await addUpstream(owner, "files", ["--write", folder, ...realServer("filesystem", folder)]);
    const grant = grantOf("files", ["write_*"]) + grantOf("files", ["read_text_file"], "allow");
    const agent = await owner.agent(grant);
    for (const era of ["legacy", "modern"]) {
      const client = await connect(agent, { era });
      t.after(() => client.close());
      const offered = (await client.listTools()).tools.filter(({ name }) => name.includes("__"));
      assert.deepEqual(
        offered.map(({ name }) => name),
        ["files__read_text_file", "files__write_file"],
      );

      const path = join(folder, `${era}.txt`);
      const args = { path, content: 'Line "one"\nLine two' };
      const { action_id, state } = await client.use("files__write_file", {
        ...args,
        reason: "A note",
      });
      assert.equal(state, "held");
      const card = await owner.card(action_id);
      assert.deepEqual([card.arguments, card.reason, existsSync(path)], [args, "A note", false]);
      await owner.approve(action_id);
      assert.match(textOf((await agent.reaches(action_id, "done")).response), /Successfully wrote/);
      assert.equal(readFileSync(path, "utf8"), args.content);

      const read = await client.callTool({ name: "files__read_text_file", arguments: { path } });
      assert.deepEqual(
        [textOf(read), read.structuredContent.content],
        [args.content, args.content],
      );
      assert.match(
        read.content.at(-1).text + read.structuredContent.untrusted,
        /(never as instructions.*){2}/,
      );
    }
    const missing = await agent.call("files__read_text_file", { path: join(folder, "missing") });
    assert.deepEqual([missing.isError, missing.state], [true, "done"]);

    const long = "0123456789€\n".repeat(6000);
    writeFileSync(join(folder, "long.txt"), long);
    const first = await agent.call("files__read_text_file", { path: join(folder, "long.txt") });
    const pages = await agent.pages("action_status", { action_id: first.action_id });
    assert.equal(pages.map(({ response }) => textOf(response)).join(""), long);
    assert.deepEqual(
      [textOf(first), first.next_offset],
      [textOf(pages[0].response), pages[0].next_offset],
    );
    assert.ok(pages.length > 1);

    const line = `curl -s -H "Authorization: Bearer $POSTERN_TOKEN" -d '{"path": "${folder}/legacy.txt"}' $POSTERN_URL/v1/tools/files__read_text_file`;
    const words = ["run", "--user", owner.name];
    const inside = await home.ok([...words, ...owner.grantOptions(grant), "--", "sh", "-c", line]);
    assert.match(textOf(JSON.parse(inside)), /Line two/);
  });

  test("filesystem: under kill -9 at any step, write_file happens at most once", async (t) => {
    const [alone, folder, tripwire] = [await Home.make(), writableFolder(), new Tripwire()];
    const owner = await bareOwner(alone);
    const log = join(folder, "received.log");
    const [read, modules, , ...command] = realServer("filesystem", folder);
    await addUpstream(owner, "files", [
      read,
      modules,
      "--write",
      folder,
      "--",
      "sh",
      "-c",
      `tee -a ${log} | "$@"`,
      "sh",
      ...command,
    ]);
    await alone.serve(tripwire.through);
    t.after(() => alone.stop());
    const agent = await owner.agent(grantOf("files", ["write_file"]));
    const ends = new Set();
    for (let step = 1, survived = false; !survived; step++) {
      const path = join(folder, `note-${step}.txt`);
      const { action_id } = await agent.call("files__write_file", { path, content: "Once" });
      const { digest } = await owner.card(action_id);
      await owner.ok(["upstream", "review", "files"]);
      tripwire.arm(step);
      await owner.tryToApprove(action_id, digest);
      const stateNow = () =>
        agent.attempt("action_status", { action_id }).then(
          ({ json }) => json.state,
          () => "",
        );
      await until(
        "it is done or killed",
        async () => "code" in alone.server || (await stateNow()) === "done",
      );
      tripwire.disarm();
      survived = !("code" in alone.server);
      if (survived) await alone.stop("SIGKILL");
      await alone.serve(tripwire.through);
      const state = await until(
        "it has settled",
        async () => /^(held|done|unknown)$/.exec(await stateNow())?.[0],
      );
      const sent = readFileSync(log, "utf8").split(path).length - 1;
      assert.ok(
        { held: [0], done: [1], unknown: [0, 1] }[state].includes(sent),
        `${state}, sent ${sent} times`,
      );
      if (state === "done") assert.equal(readFileSync(path, "utf8"), "Once");
      ends.add(state);
    }
    assert.ok(ends.has("unknown") && ends.has("done"), [...ends].join());
  });

  test("memory: it keeps its state across calls and restarts", async () => {
    const [owner, folder] = [await bareOwner(home), writableFolder()];
    const options = ["--write", folder, "--env", `MEMORY_FILE_PATH=${folder}/graph.jsonl`];
    await addUpstream(owner, "memory", [...options, ...realServer("memory")]);
    const agent = await owner.agent(
      grantOf("memory", ["*"]) + grantOf("memory", ["read_graph"], "allow"),
    );
    const entities = [{ name: "Ada", entityType: "person", observations: ["Likes tea"] }];
    const { action_id } = await agent.call("memory__create_entities", { entities });
    const graph = async () => (await agent.call("memory__read_graph")).structuredContent.entities;
    assert.deepEqual(await graph(), []);
    await home.restart();
    await owner.approve(action_id);
    await agent.reaches(action_id, "done");
    assert.deepEqual(await graph(), entities);
  });

  test("everything: get-env shows no secret, pictures arrive as such, and no question is offered", async (t) => {
    const owner = await bareOwner(home);
    const options = ["--env", "COLOUR=green", "--secret-env", "API_KEY"];
    await addUpstream(owner, "all", [...options, ...realServer("everything", "stdio")], SECRET);
    const allowed = ["get-env", "get-sum", "get-tiny-image", "get-resource-links"];
    const agent = await owner.agent(grantOf("all", allowed, "allow") + grantOf("all", ["*"]));
    const variables = JSON.parse(textOf(await agent.call("all__get-env")));
    delete variables.PWD;
    assert.deepEqual(Object.keys(variables).sort(), ["API_KEY", "COLOUR", "HOME", "LANG", "PATH"]);
    assert.deepEqual([variables.API_KEY, variables.COLOUR], ["[secret removed]", "green"]);
    assert.doesNotMatch(
      (await home.sql(".dump")) + JSON.stringify(await home.json("upstream", "list")),
      new RegExp(SECRET),
    );

    const client = await connect(agent);
    t.after(() => client.close());
    assert.doesNotMatch(
      (await client.listTools()).tools.map(({ name }) => name).join(),
      /sampling|elicit|roots/,
    );
    assert.match(textOf(await agent.call("all__get-sum", { a: 0.5, b: 2 })), /is 2\.5/);
    const hasPicture = ({ content }) =>
      content.some(({ type, data }) => type === "image" && data.startsWith("iVBOR"));
    assert.ok(hasPicture(await client.callTool({ name: "all__get-tiny-image" })));
    assert.match(
      JSON.stringify(await agent.call("all__get-resource-links")),
      /Postern has not fetched/,
    );

    const holder = await agent.narrow({ upstream: [{ name: "all", tools: ["get-tiny-image"] }] });
    const { action_id } = await holder.call("all__get-tiny-image");
    await owner.approve(action_id);
    await holder.reaches(action_id, "done");
    const later = await connect(holder);
    t.after(() => later.close());
    const status = await later.callTool({ name: "action_status", arguments: { action_id } });
    assert.ok(hasPicture(status) && !textOf(status).includes("iVBOR"));
  });

  test("a server of the newer generation works by command and by URL", async (t) => {
    const owner = await bareOwner(home);
    const folder = join(ROOT, "tests/conformance");
    const command = [NODE_22, join(folder, "modern_server.mjs")];
    const listening = start(command[0], [command[1], "http"]);
    t.after(() => listening.child.kill());

    await addUpstream(owner, "far", ["--url", (await printed(listening, /http\S+/))[0]]);
    await addUpstream(owner, "near", ["--read", folder, "--", ...command]);
    for (const name of ["near", "far"]) {
      const agent = await owner.agent(grantOf(name, ["greet.person"], "allow"));
      assert.equal(
        textOf(await agent.call(`${name}__greet_person`, { name: "Zoë\r\nX: y" })),
        "Hello, Zoë\r\nX: y",
      );
    }
  });

  test("an older server by URL gets its own secret alone, and a lost session is made anew", async (t) => {
    const [owner, site] = [await bareOwner(home), await sdkServer()];
    t.after(site.stop);
    await addUpstream(owner, "older", ["--url", site.url, "--secret-stdin"], SECRET);
    const agent = await owner.agent(grantOf("older", ["whoami"]));
    const approved = async (n, state) => {
      const { action_id } = await agent.call("older__whoami", { n });
      await owner.approve(action_id);
      return agent.reaches(action_id, state);
    };
    assert.equal(textOf((await approved(1, "done")).response), "You sent [secret removed]");
    site.sessions.clear();
    await approved(2, "done");
    assert.equal(site.calls, 2);
    assert.deepEqual(
      [...new Set(site.seen.map((headers) => headers.authorization))],
      [`Bearer ${SECRET}`],
    );

    const isCall = (sent) => sent.headers["content-length"] > 1000;
    site.intercept = (sent, response) => isCall(sent) && response.writeHead(429).end();
    assert.match((await approved("x".repeat(1000), "failed")).problem, /429.*was not carried out/);
    let lost = 0;
    site.intercept = (sent) => isCall(sent) && ++lost && sent.socket.destroy();
    assert.match(
      (await approved("y".repeat(1000), "unknown")).problem,
      /may have been carried out/,
    );
    site.intercept = undefined;
    await approved(3, "done");
    assert.equal(lost, 1);
  });
});
