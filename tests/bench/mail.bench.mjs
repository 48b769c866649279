// Postern beside its peers on one Dovecot, and beside itself on a mailbox ten times as large.
import assert from "node:assert/strict";
import { join } from "node:path";
import { Home } from "../e2e/support/home.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { connect } from "../e2e/support/mcp.mjs";
import { besidePostern, output } from "../e2e/support/process.mjs";
import { Owner } from "../e2e/support/world.mjs";
import {
  NO_LIMITS,
  figure,
  mebibytes,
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
  const seconds = (await milliseconds(addAndSync)) / 1000;
  assert.equal((await home.json("account", "list"))[0].messages, count);
  const mailbox = await mebibytes(join(lab.path, "mail", owner.address, "Maildir/cur"));
  const disk = (await mebibytes(join(home.path, "mirrors"))) / mailbox;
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
    rate: count / seconds,
    disk,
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

async function newMailDelay({ owner, agent }) {
  const delays = [];
  for (let run = 0; run < 9; run++) {
    const { cursor } = await agent.call("updates_wait");
    const arrival = agent.call("updates_wait", { cursor, wait_seconds: 50 });
    const delivery = owner.deliver("INBOX", [mail()]);
    delays.push(await milliseconds(async () => assert.equal((await arrival).messages.length, 1)));
    await delivery;
  }
  return median(delays);
}

async function policyCosts({ owner, client: open }) {
  const scoped = await connect(await owner.agent(SCOPED), { transport: "stdio" });
  const rows = [];
  const { decide_us } = JSON.parse(await output(besidePostern("decide_bench"), []));
  rows.push([
    "a decision: 10 recipients, 1,000 entries",
    `${figure(decide_us)} µs`,
    target("under 10 µs", decide_us < 10),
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
      target("at most twice", narrow <= 2 * wide),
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
  const [send] = await medians([reply], 200, 20);
  rows.push([
    "`mail_send`, after reading 1,000 mails",
    `${figure(send)} ms`,
    target("under 20 ms", send < 20),
  ]);
  const [card] = await medians([() => owner.card(last.action_id)], 9, 2);
  rows.push(["`actions show` of that mail, with its warnings", `${figure(card)} ms`, ""]);
  await scoped.close();
  return rows;
}

export async function benchmark(lab) {
  const small = await mirrored(lab, "user1@example.com", 20_000);
  const keys = Object.keys(OPERATIONS);
  const times = await medians([...keys.map((key) => small.calls[key]), small.oneByOne]);
  const memory = small.memory();
  const peers = [];
  for (const name of Object.keys(PEERS)) peers.push(await measurePeer(name, lab, small));
  table(
    ["20,000 messages", ...peers.map((peer) => peer.title), "Postern", "times faster", "target"],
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

  const large = await mirrored(
    lab,
    "user2@example.com",
    Number(process.env.POSTERN_LARGE ?? 200_000),
  );
  const rows = [];
  for (const key of keys) {
    const pair = await medians([small.calls[key], large.calls[key]]);
    rows.push([
      OPERATIONS[key][0],
      ...pair.map((time) => `${figure(time)} ms`),
      target("at most twice", pair[1] <= 2 * pair[0]),
    ]);
  }
  const both = [small, large];
  const sizes = both.map((each) => each.memory());
  const delays = [await newMailDelay(small), await newMailDelay(large)];
  table(
    ["the mirror", "20,000 messages", "200,000 messages", "target"],
    [
      ...rows,
      [
        "peak memory",
        ...sizes.map((size) => `${figure(size)} MiB`),
        target("the same, within a tenth", sizes[1] <= 1.1 * sizes[0]),
      ],
      [
        "first sync",
        ...both.map((each) => `${figure(each.rate)} a second`),
        target(
          "1,500 a second",
          both.every((each) => each.rate >= 1500),
        ),
      ],
      [
        "disk, against the mailbox",
        ...both.map((each) => figure(each.disk)),
        target(
          "at most 1.5",
          both.every((each) => each.disk <= 1.5),
        ),
      ],
      [
        "new mail is readable",
        ...delays.map((delay) => `${figure(delay)} ms`),
        target("within 1 s, then at most twice", delays[0] < 1000 && delays[1] <= 2 * delays[0]),
      ],
    ],
  );
  table(["policy", "measured", "target"], await policyCosts(small));
  for (const { client, home } of both) await Promise.all([client.close(), home.stop()]);
}
