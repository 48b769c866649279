// Writes format-N.tar.gz: a home with something of each kind in it.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CloudWorld } from "../../e2e/support/cloud.mjs";
import { logIn } from "../../e2e/support/http.mjs";
import { mail } from "../../e2e/support/mail.mjs";
import { PlainClient } from "../../e2e/support/oauth.mjs";
import { output } from "../../e2e/support/process.mjs";
import { folderWith, startRun } from "../../e2e/support/runs.mjs";
import { addUpstream, grantOf } from "../../e2e/support/upstream.mjs";

// A secret is bound to its server, so the test must be able to listen there.
const SERVICE = "http://127.74.20.1:17420";
const SETTINGS = '[outbox]\nhold = "36500d"\n[retention]\nactions = "forever"\naudit = "forever"\n';
const GRANT = `expires = "never"\nmay_ask = true\n[mail.read]
[mail.send]\nmode = "approve"\nrecipients = ["*"]\n[mail.organize]\nfolders = ["Archive"]
[calendar]\nread = "details"\nwrite = "approve"\nattendees = ["*"]
[[http]]\nservice = "tracker"\nmethods = ["POST"]\npaths = ["/issues"]\n${grantOf("notes", ["add"])}`;
// An MCP server that needs no file, and has one answer for every request.
const NOTES = `import json, sys
answer = {"protocolVersion": "2025-06-18", "capabilities": {},
          "tools": [{"name": "add", "inputSchema": {"type": "object"}}],
          "content": [{"type": "text", "text": "Noted."}]}
for request in map(json.loads, iter(sys.stdin.readline, "")):
    known = request["method"] != "server/discover"
    reply = {"result": answer} if known else {"error": {"code": -32601, "message": "Unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)`;
const LISTS = [
  "user",
  "account",
  "token",
  "service",
  "model",
  "upstream",
  "notice",
  "automation",
  "actions",
  "audit",
];

const world = await CloudWorld.start(SETTINGS);
const { home, lab } = world;
const inbox = [mail({ Subject: "Lunch" }), mail({ Subject: "Old news" })];
const owner = await world.owner({ INBOX: inbox }, { options: ["--ics", folderWith({})] });
await world.signIn(await world.person("outlook.com"), "--via", "imap");
await owner.ok(
  ["service", "add", "tracker", "--url", SERVICE, "--secret-stdin"],
  "Bearer stored-secret",
);
await owner.ok(["model", "add", "claude", "--api", "anthropic", "--url", SERVICE], "sk-stored");
await addUpstream(owner, "notes", ["--", "/usr/bin/python3", "-c", NOTES]);
await owner.ok(["notice", "add", "phone", "--webhook", `${SERVICE}/hook`]);
await home.ok([
  "automation",
  "add",
  "desk",
  "--user",
  owner.name,
  ...owner.grantOptions('expires = "never"\n[mail.read]'),
  "--",
  "echo",
  "stored",
]);
const agent = await owner.agent(GRANT);
const [lunch, news] = [await agent.find("Lunch"), await agent.find("news")];
await owner.release(agent, await agent.propose({ reply_to_id: lunch.id, text: "Sent then." }));
await home.ok([
  "actions",
  "reject",
  await agent.propose({ reply_to_id: news.id }),
  "--note",
  "No.",
]);
await home.ok(["key", "rotate"]);
await agent.call("mail_draft", { reply_to_id: lunch.id, text: "A draft." });
await agent.call("mail_organize", { ids: [news.id], flagged: true });
await agent.call("permission_request", { grant: { mail: { read: { attachments: true } } } });
await agent.call("calendar_create", {
  title: "Lunch",
  start: "2031-03-04T12:00:00Z",
  end: "2031-03-04T13:00:00Z",
  attendees: ["ada@example.org"],
});
await startRun(owner, ["--workdir", folderWith({})], "echo new > notes.txt").ended;
const held = await agent.propose({ reply_to_id: lunch.id, text: "Held since then." });
const call = await agent.call("http_request", {
  service: "tracker",
  method: "POST",
  path: "/issues",
  body: "{}",
});
const child = await agent.narrow({ expires: "never", mail: { read: {} } });
const note = await agent.call("notes__add", { text: "Held since then." });
const client = await PlainClient.register(home);
const { refresh_token } = await client.signIn(await logIn(home, owner), { expires: "never" });

home.configure(SETTINGS);
const folder = dirname(home.path);
await home.ok(["backup", join(folder, "backup"), "--passphrase"], owner.password);
await home.stop();
const printed = [];
for (const args of LISTS.map((list) => [list, "list"]))
  printed.push([args, await home.json(...args)]);
for (const { action_id } of await home.json("actions", "list")) {
  const { digest, state, kind, subject, text, lines } = await owner.card(action_id);
  printed.push([["actions", "show", action_id], { digest, state, kind, subject, text, lines }]);
}
const facts = {
  ...{
    user: owner.name,
    address: owner.address,
    password: owner.password,
    mailPassword: lab.password,
  },
  ...{ token: agent.token, child: child.token, inbox, mail: lunch.id, held, call: call.action_id },
  ...{ note: note.action_id, signIn: { client_id: client.id, refresh_token } },
  ...{ service: SERVICE, head: (await home.ok(["audit", "head"])).trim(), printed },
};
writeFileSync(join(folder, "facts.json"), JSON.stringify(facts, null, 1));
const name = `format-${Number(await home.sql("PRAGMA user_version"))}.tar.gz`;
const archive = fileURLToPath(new URL(name, import.meta.url));
await output("tar", [
  "-czf",
  archive,
  "--numeric-owner",
  "-C",
  folder,
  "home",
  "backup",
  "facts.json",
]);
await world.stop();
console.log(archive);
