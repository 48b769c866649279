// Postern beside other mail MCP servers and a plain IMAP client, on one Dovecot.
// POSTERN_MESSAGES sets the size (at least 3,000).
import assert from "node:assert/strict";
import { Home } from "../e2e/support/home.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { connect } from "../e2e/support/mcp.mjs";
import { besidePostern, output } from "../e2e/support/process.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { PlainImap } from "./imap.mjs";
import {
  MESSAGES,
  NO_LIMITS,
  atMost,
  figure,
  median,
  medians,
  milliseconds,
  peakMemory,
  table,
  target,
} from "./measure.mjs";
import { PEERS, startPeer } from "./peers.mjs";

const EVERYTHING =
  '[mail.read]\nfolders = ["INBOX", "Sent", "Archive", "Junk", "Trash", "Drafts"]\nsecrets = "show"';
const colleagues = Array.from({ length: 1000 }, (_, n) => `"person${n}@example.org"`);
const SCOPED = `[mail.read]
folders = ["INBOX", "Sent"]
max_age = "365d"
exclude_addresses = ["*@abbott.example", "*@berg.example", ${colleagues.slice(0, 50)}]
[mail.send]
mode = "approve"
recipients = ["thread", "known", ${colleagues}]
per_day = 100000`;
const OPERATIONS = {
  rare: ["search, rare word", 100],
  common: ["search, common word", 100],
  newest: ["newest 20", 10],
  read: ["read one", 3],
  thread: ["a thread of 4"],
};

/** A served home whose mirror holds a mailbox of that size, and what that cost. */
async function mirrored(lab, address, count) {
  const home = await Home.make(NO_LIMITS);
  await lab.run("fill", address, String(count));
  let owner;
  const addAndSync = async () => (owner = await Owner.make(lab, home, {}, { address }));
  const sync = await milliseconds(addAndSync);
  assert.equal((await home.json("account", "list"))[0].messages, count);
  await home.serve();
  await owner.sync();
  const agent = await owner.agent(EVERYTHING);
  const client = await connect(agent, { transport: "stdio" });

  let members;
  for (const { thread_id } of await agent.search({ limit: 100 })) {
    members = (await agent.call("mail_thread", { thread_id })).messages;
    if (members.length === 4) break;
  }
  assert.equal(members.length, 4);
  const { id, thread_id, message_id } = members.at(-1);
  const full = (args) => async () =>
    assert.equal((await client.use("mail_search", args)).messages.length, 20);
  const calls = {
    rare: full({ query: "zeppelin" }),
    common: full({ query: "invoice" }),
    newest: full({}),
    read: () => client.use("mail_read", { id }),
    thread: () => client.use("mail_thread", { thread_id }),
  };
  const oneByOne = async () => {
    for (const member of members) await client.use("mail_read", { id: member.id });
  };
  const memory = () => peakMemory(home.server.child.pid, client.transport.pid);
  return {
    home,
    owner,
    agent,
    client,
    calls,
    oneByOne,
    memory,
    messageId: message_id,
    count,
    sync,
  };
}

async function measurePeer(name, lab, { owner, messageId }) {
  const search = `UID SEARCH HEADER Message-ID "${messageId}"`;
  const uid = Number(
    /SEARCH (\d+)/.exec(await lab.run("imap", owner.address, "EXAMINE INBOX", search))[1],
  );
  const { client, version } = await startPeer(name, lab, owner.address);
  const result = { title: `${name} ${version}` };
  for (const [operation, [tool, args]] of Object.entries(PEERS[name].calls({ uid, messageId }))) {
    const call = async () =>
      assert.ok(
        !(await client.callTool({ name: tool, arguments: args }, undefined, { timeout: 20_000 }))
          .isError,
      );
    const runs = operation === "read" ? [100, 20] : [5, 1];
    [result[operation]] = await medians([call], ...runs).catch(() => [undefined]);
  }
  result.memory = peakMemory(client.transport.pid);
  await client.close();
  return result;
}

/** From the start of a delivery until a plain client is told of the mail, and until an agent is. */
async function newMailDelays(lab, { owner, agent }) {
  const plain = await PlainImap.open(lab, owner.address);
  await plain.idle();
  const delays = [[], []];
  for (let run = 0; run < 9; run++) {
    const { cursor } = await agent.call("updates_wait");
    const arrival = async () =>
      assert.equal(
        (await agent.call("updates_wait", { cursor, wait_seconds: 50 })).messages.length,
        1,
      );
    const waits = [() => plain.nextMail(), arrival].map(milliseconds);
    await owner.deliver("INBOX", [mail()]);
    for (const [index, wait] of waits.entries()) delays[index].push(await wait);
  }
  plain.close();
  return delays.map(median);
}

async function mirrorCosts(lab, site) {
  const plain = await PlainImap.open(lab, site.owner.address);
  const [download] = await medians([() => plain.download()], 3, 0);
  plain.close();
  const [told, readable] = await newMailDelays(lab, site);
  return [
    [
      "first sync",
      ...[download, site.sync].map((time) => `${figure((1000 * site.count) / time)} a second`),
      atMost(15, "as long", site.sync, download),
    ],
    [
      "new mail is there after",
      ...[told, readable].map((delay) => `${figure(delay)} ms`),
      atMost(1.25, "as long", readable, told),
    ],
  ];
}

async function policyCosts({ owner, client: open }) {
  const scoped = await connect(await owner.agent(SCOPED), { transport: "stdio" });
  const rows = [];
  const { few, many } = JSON.parse(await output(besidePostern("decide_bench"), []));
  rows.push([
    "a decision: 10 recipients, 1,000 entries",
    `${figure(many)} µs`,
    atMost(3, "with 10 entries", many, few),
  ]);
  for (const [what, args] of [
    ["a rare word", { query: "zeppelin" }],
    ["a common word", { query: "invoice" }],
    ["the newest 20", {}],
  ]) {
    const [narrow, wide] = await medians(
      [scoped, open].map((client) => () => client.use("mail_search", args)),
    );
    rows.push([
      `scoped search for ${what}`,
      `${figure(narrow)} ms, against ${figure(wide)}`,
      atMost(2, "that", narrow, wide),
    ]);
  }
  const read = [];
  for (let cursor; read.length < 1000;) {
    const page = await scoped.use("mail_search", { limit: 100, cursor });
    for (const { id } of page.messages) read.push(await scoped.use("mail_read", { id }));
    cursor = page.next_cursor;
  }
  let last;
  const reply = async (run) =>
    (last = await scoped.use("mail_send", { reply_to_id: read.at(run).id, text: `Reply ${run}.` }));
  const readOne = (run) => scoped.use("mail_read", { id: read.at(run).id });
  const [send, one] = await medians([reply, readOne], 200, 20);
  rows.push([
    "`mail_send`, after reading 1,000 mails",
    `${figure(send)} ms`,
    atMost(10, "`mail_read`", send, one),
  ]);
  const [card] = await medians([() => owner.card(last.action_id)], 9, 2);
  rows.push(["`actions show` of that mail, with its warnings", `${figure(card)} ms`, ""]);
  await scoped.close();
  return rows;
}

export async function benchmark(lab) {
  const site = await mirrored(lab, "user1@example.com", MESSAGES);
  const keys = Object.keys(OPERATIONS);
  const times = await medians([...keys.map((key) => site.calls[key]), site.oneByOne]);
  const memory = site.memory();
  const peers = [];
  for (const name of Object.keys(PEERS)) peers.push(await measurePeer(name, lab, site));
  table(
    [
      `${figure(MESSAGES)} messages`,
      ...peers.map((peer) => peer.title),
      "Postern",
      "times faster",
      "target",
    ],
    [
      ...keys.map((key, index) => {
        const [words, factor] = OPERATIONS[key];
        const gain = Math.min(...peers.map((peer) => peer[key] ?? Infinity)) / times[index];
        return [
          words,
          ...peers.map((peer) => (peer[key] ? `${figure(peer[key])} ms` : "no answer")),
          `${figure(times[index])} ms`,
          Number.isFinite(gain) ? figure(gain) : "",
          factor
            ? target(`${factor} times`, Number.isFinite(gain) && gain >= factor)
            : target(`its 4 reads: ${figure(times.at(-1))} ms`, times[index] <= times.at(-1)),
        ];
      }),
      [
        "peak memory",
        ...[...peers.map((peer) => peer.memory), memory].map((size) => `${figure(size)} MiB`),
        "",
        target("under 50 MiB", memory < 50),
      ],
    ],
  );

  table(["the mirror", "a plain IMAP client", "Postern", "target"], await mirrorCosts(lab, site));
  table(["policy", "measured", "target"], await policyCosts(site));
  await Promise.all([site.client.close(), site.home.stop()]);
}
