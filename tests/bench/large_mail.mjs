// The memory that a mail with a 25 MB file needs, from the agent's call to the copy in Sent.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { Home } from "../e2e/support/home.mjs";
import { logIn } from "../e2e/support/http.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { connect } from "../e2e/support/mcp.mjs";
import { until } from "../e2e/support/process.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { figure, ownPeak, table, target, watchWorkers } from "./measure.mjs";

const FILE = { name: "film.bin", type: "application/octet-stream", size: 25_000_000 };
const LETTER = { to: ["ana@example.net"], subject: "The film", text: "Here it is." };

async function send(owner, agent, { action_id }) {
  const session = await logIn(owner.home, owner);
  assert.match((await session.get("/")).text, /film\.bin/);
  return (await owner.release(agent, action_id)).raw;
}

/** Each gives the mail as the server got it. */
const WAYS = {
  "an upload over REST": async (owner, agent, upload) =>
    send(owner, agent, await agent.call("mail_send", upload)),
  "an upload over MCP": async (owner, agent, upload) => {
    const client = await connect(agent);
    const held = await client.use("mail_send", upload);
    await client.close();
    return send(owner, agent, held);
  },
  "an upload into a draft": async (owner, agent, upload) => {
    await agent.call("mail_draft", upload);
    return (await until("the draft is filed", () => owner.folder("Drafts")[0])).raw;
  },
  "a forward": async (owner, agent) => {
    const forward_id = (await agent.find({ folder: "INBOX" })).id;
    return send(owner, agent, await agent.call("mail_send", { ...LETTER, forward_id }));
  },
};

export async function largeMail(lab) {
  const content = randomBytes(FILE.size);
  const base64 = content.toString("base64");
  const attachments = [{ filename: FILE.name, content_type: FILE.type, base64 }];
  const rows = [];
  for (const [what, way] of Object.entries(WAYS)) {
    const home = await Home.make();
    await home.serve();
    const INBOX = [mail({ files: what === "a forward" ? [{ ...FILE, content }] : [] })];
    const owner = await Owner.make(lab, home, { INBOX });
    const { pid } = home.server.child;
    const workers = watchWorkers(pid);
    const raw = await way(owner, await owner.agent(), { ...LETTER, attachments });
    assert.ok(raw.replaceAll(/\r?\n/g, "").includes(base64));
    await until("the copy is filed", () => owner.folder("Sent")[0] ?? owner.folder("Drafts")[0]);
    await owner.sync();
    const peak = ownPeak(pid);
    const sizes = [peak, workers()].map((size) => `${figure(size)} MiB`);
    rows.push([what, ...sizes, target("the gateway under 100 MiB", peak < 100)]);
    await home.stop();
  }
  table(["peak memory for a file of 25 MB", "the gateway", "its workers", "target"], rows);
}
