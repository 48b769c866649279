// `connect`, `run` and `actions` by someone who does not own the home, through serve.shared_folder.
// tests/full/package.test.mjs does it as another system user.
import assert from "node:assert/strict";
import { chmodSync, mkdirSync, readFileSync } from "node:fs";
import { request as send } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { FREE_PORTS, Home } from "../support/home.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { MAY_HANG, POSTERN, run, start, tempFolder, until } from "../support/process.mjs";
import { folderWith } from "../support/runs.mjs";

const folder = join(tempFolder(), "shared");
const CALL = 'curl -s -H "Authorization: Bearer $POSTERN_TOKEN" $POSTERN_URL/v1/tools';
const MORE = { name: "more", grant: '{"mail": {"read": {}}}' };

let home, ada, bob;
before(async () => {
  home = await Home.make(`serve.shared_folder = "${folder}"`);
  await home.serve();
  [ada, bob] = [await localOwner(home), await localOwner(home)];
});
after(() => home.stop());

const env = (more) => ({ POSTERN_SERVICE: folder, HOME: tempFolder(), ...more });
const as = (owner, [command, ...args], input = owner.password) => {
  const [first, rest] =
    command === "actions" ? [[command, args[0]], args.slice(1)] : [[command], args];
  return run(POSTERN, [...first, "--user", owner.name, ...rest], { input, env: env() });
};

/** Gives the status and the JSON of one command on the socket. */
function command(name, args, bearer = "") {
  const to = {
    socketPath: join(folder, "users.sock"),
    path: `/v1/commands/${name}`,
    method: "POST",
  };
  return new Promise((resolve, reject) => {
    const sent = send({ ...to, headers: { Authorization: `Bearer ${bearer}` } }, async (answer) => {
      let text = "";
      for await (const piece of answer) text += piece;
      resolve({ status: answer.statusCode, ...JSON.parse(text) });
    });
    sent.on("error", reject).end(JSON.stringify(args));
  });
}

test("its sandboxes have no sign-in route either", async () => {
  const script = "curl -so /dev/null -w '%{http_code}' -d {} $POSTERN_URL/oauth/register";
  const { out } = await as(ada, ["run", "--preset", "read-only", "--", "sh", "-c", script]);
  assert.equal(out, "404");
});

test("a password starts a run, whose files come back by approval", async () => {
  const workdir = folderWith({ "notes.txt": "old\n" });
  const script = `${CALL}; echo new > notes.txt; ls ${folder} ${home.path}`;
  const running = ["run", "--preset", "replies", "--workdir", workdir, "--", "sh", "-c", script];
  assert.match((await as(ada, running, "wrong")).err, /password/);
  const { out, err } = await as(ada, running);
  assert.match(out, /"mail_send"/);
  assert.equal(err.match(/No such file/g).length, 2);
  const [, id] = /held as action (\w+)/.exec(err);

  for (const theirs of [
    ["show", id],
    ["reject", id],
    ["apply", id],
  ]) {
    assert.match((await as(bob, ["actions", ...theirs])).err, /There is no action/);
  }
  assert.deepEqual(JSON.parse((await as(bob, ["actions", "list", "--json"])).out), []);
  const { digest } = JSON.parse((await as(ada, ["actions", "show", id, "--json"])).out);
  assert.match(
    (await as(ada, ["actions", "approve", id, "--digest", digest])).err,
    /actions apply \w+ --user/,
  );
  assert.equal((await as(ada, ["actions", "apply", id])).code, 0);
  assert.equal(readFileSync(join(workdir, "notes.txt"), "utf8"), "new\n");
});

test("a token starts a run that can do no more than it, and that ends with its process", async (t) => {
  const token = (await ada.ok(["token", "create", "reader", "--preset", "read-only"])).trim();
  const script = `${CALL}; echo " $POSTERN_TOKEN."; sleep 600`;
  const args = ["run", "--preset", "assistant", "--", "sh", "-c", script];
  const running = start(POSTERN, args, { env: env({ POSTERN_TOKEN: token }) });
  t.after(() => running.child.kill("SIGKILL"));
  const [, inner] = await until(
    "it runs",
    () => / (\w+)\.\n/.exec(running.out) ?? assert.equal(running.code, undefined, running.err),
  );
  assert.match(running.out, /"mail_read"/);
  assert.doesNotMatch(running.out, /"name":"mail_send"/);
  const agent = new Agent(home, inner);
  await agent.call("whoami");
  running.child.kill("SIGKILL");
  await until("its token has ended", async () => (await agent.attempt("whoami")).status === 401);
});

test("a password connects a client, unless its owner approves by passkey", async () => {
  const connect = ["connect", "cursor", "--unconfined"];
  const { out, err } = await as(ada, connect);
  assert.equal(JSON.parse(out).mcpServers.postern.url, `${home.url}/mcp`);
  assert.doesNotMatch(err, /not serving/);
  const token = /pst_\w+/.exec(out)[0];
  assert.equal((await new Agent(home, token).call("whoami")).token_name, "cursor");
  assert.match((await as(ada, connect)).err, /earlier token .* in the dashboard/);

  const careful = await localOwner(home);
  await home.sql(
    `INSERT INTO passkey_approvers SELECT id FROM users WHERE name = '${careful.name}'`,
  );
  const tokens = await home.json("token", "list");
  const byToken = { env: env({ POSTERN_TOKEN: token }) };
  for (const [result, words] of [
    [await as(careful, connect), /only with a passkey.*in the dashboard/],
    [await as(ada, connect, "wrong"), /Wrong user name or password/],
    [await run(POSTERN, [...connect, "--user", ada.name], byToken), /No password came/],
    // This system user owns the service's home.
    [await as(ada, ["connect", "cursor"]), /postern run[^]*as an ordinary system user/],
  ]) {
    assert.deepEqual([result.code, result.out], [1, ""]);
    assert.match(result.err, words);
  }
  assert.deepEqual(await home.json("token", "list"), tokens);
});

test("the socket gives each caller their own few commands and no more", async () => {
  const id = await ada.hold();
  const { digest } = await home.json("actions", "show", id);
  const { ticket } = await command("login", { user: ada.name, password: ada.password });
  assert.equal((await command("actions.show", { id }, ticket)).status, 200);
  const forged = ticket.replace(/\.\d+\./, ".2.");
  for (const [status, name, args, bearer] of [
    [401, "actions.list", {}, ""],
    [401, "actions.list", {}, forged],
    [403, "actions.list", { user: bob.name }, ticket],
    [403, "actions.show", { id }, ada.agent.token],
    [403, "actions.approve", { id, digest, password: ada.password }, ada.agent.token],
    [401, "actions.approve", { id, digest }, ticket],
    [401, "token.create", MORE, ""],
    [403, "token.create", MORE, ada.agent.token],
    [403, "token.create", { ...MORE, user: bob.name }, ticket],
    [403, "address", {}, ada.agent.token],
    [404, "run.finish", { token_id: 1 }, ticket],
    ...["account.add", "token.update", "automation.add", "user.passwd", "key.rotate", "about"].map(
      (other) => [403, other, {}, ticket],
    ),
  ]) {
    assert.equal((await command(name, args, bearer)).status, status, name);
  }
  await home.ok(["user", "passwd", ada.name], ada.password);
  assert.equal((await command("actions.show", { id }, ticket)).status, 401);
  assert.equal((await home.json("actions", "show", id)).state, "held");
});

test("a folder that others could write to, or that is in use, is refused", MAY_HANG, async () => {
  const loose = join(tempFolder(), "loose");
  mkdirSync(loose);
  chmodSync(loose, 0o777);
  folderWith({ "users.sock": "" }, loose);
  const trusting = await run(POSTERN, ["actions", "list"], {
    env: env({ POSTERN_SERVICE: loose }),
  });
  assert.match(trusting.err, /Others can write/);
  for (const [path, words] of [
    [loose, /writable by no other/],
    [folder, /in use by another gateway/],
  ]) {
    await (
      await Home.make(`serve.shared_folder = "${path}"`)
    ).fails(["serve", ...FREE_PORTS], words);
  }
});
