// An owner whose mailbox is an empty Maildir, for tests that need no mail server.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Agent } from "./agent.mjs";
import { logIn, postForm, request } from "./http.mjs";
import { tempFolder } from "./process.mjs";

let owners = 0;

export async function localOwner(home) {
  const owner = { name: `local${++owners}`, password: "a long dashboard password" };
  owner.ok = (args, input) => home.ok([...args, "--user", owner.name], input);
  const maildir = tempFolder();
  for (const part of ["cur", "new", "tmp"]) mkdirSync(join(maildir, part));
  await home.ok(["user", "add", owner.name, "--time-zone", "UTC"], owner.password);
  await owner.ok(["account", "add", "work", "--address", "me@example.com", "--maildir", maildir]);
  await owner.ok(["sync"]);
  const token = await owner.ok(["token", "create", "helper", "--preset", "assistant"]);
  owner.agent = new Agent(home, token.trim());
  let mails = 0;
  owner.hold = (more) =>
    owner.agent.propose({ to: ["ada@example.org"], subject: `Mail ${++mails}`, ...more });
  return owner;
}

/** Each of the session's pages and forms must refuse everyone and everything else. */
export async function assertGuarded(home, owner, stranger, { pages, forms }) {
  const [session, theirs] = [await logIn(home, owner), await logIn(home, stranger)];
  const token = owner.agent.token;
  const others = [
    {},
    theirs.cookie,
    { Authorization: `Bearer ${token}`, Cookie: `postern_session=${token}` },
  ];
  const url = (path) => home.dashboard + session.base + path;
  for (const path of pages) {
    assert.equal((await session.get(path)).status, 200, path);
    for (const headers of others) {
      assert.equal((await request(url(path), { headers })).status, 401, path);
    }
  }
  for (const path of forms) {
    for (const headers of others) {
      assert.equal((await postForm(url(path), { csrf: session.csrf }, headers)).status, 401, path);
    }
    for (const [fields, headers] of [
      [{}, { Origin: "http://localhost:1" }],
      [{}, { "Sec-Fetch-Site": "cross-site" }],
      [{ csrf: theirs.csrf }, {}],
    ]) {
      const { status, text } = await session.post(path, fields, headers);
      assert.equal(status, 403, path);
      assert.match(text, /another site|not from this session/, path);
    }
  }
  return { session, theirs };
}
