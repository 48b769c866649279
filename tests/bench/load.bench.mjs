// One home as it grows tenfold, under load and at rest.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Home } from "../e2e/support/home.mjs";
import { logIn, request } from "../e2e/support/http.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { POSTERN, output, until } from "../e2e/support/process.mjs";
import { addMember, flatOut, usage } from "./load.mjs";
import {
  NO_LIMITS,
  atMost,
  figure,
  median,
  medians,
  milliseconds,
  table,
  target,
} from "./measure.mjs";

const LETTER = {
  to: ["ana@example.net"],
  subject: "Plan #",
  text: "Thank you. Tuesday suits me.\n".repeat(10),
};
const PASSWORD = "a long dashboard password";
// Each waits for the disk, and one sync serves all who wait.
const WRITERS = 128;
const LARGE = { users: 200, actions: 50_000, entries: 1_000_000 };

class Site {
  members = [];
  ids = [];

  static async make(lab) {
    const site = Object.assign(new Site(), { lab, home: await Home.make(NO_LIMITS) });
    await site.home.ok(["user", "add", "admin", "--password-stdin"], PASSWORD);
    await site.home.serve();
    await lab.run("fill", "member0@example.com", "2000");
    await site.addMembers(1);
    for (let cursor; site.ids.length < 1000;) {
      const page = await site.members[0].call("mail_search", { limit: 100, cursor });
      site.ids.push(...page.messages.map(({ id }) => ({ id })));
      cursor = page.next_cursor;
    }
    return site;
  }

  async count(table) {
    return Number(await this.home.sql(`SELECT count(*) FROM ${table}`));
  }

  async addMembers(total) {
    while (this.members.length < total) {
      const user = `member${this.members.length}`;
      this.members.push(await addMember(this.lab, this.home, user));
      const inbox = join(this.lab.path, "mail", `${user}@example.com`, "Maildir/new");
      await until("Dovecot has made the mailbox", () => existsSync(inbox));
      for (let n = 0; n < 5; n++) writeFileSync(join(inbox, `${n}`), mail(), { mode: 0o644 });
    }
    await this.home.ok(["sync"]);
  }

  /** Each answered call must have left a row in that table. */
  async load(rows, tool, agents, bodies, options) {
    const before = await this.count(rows);
    const result = await flatOut(this.lab, this.home, `/v1/tools/${tool}`, agents, bodies, options);
    assert.ok((await this.count(rows)) - before >= result.calls);
    return result;
  }

  /** Waits until the gateway has worked out the warnings of all that is held, on its own thread. */
  async assessed() {
    const waiting = "actions WHERE state = 'held' AND id NOT IN (SELECT id FROM assessments)";
    while ((await this.count(waiting)) > 0) await sleep(2000);
  }

  reads(seconds) {
    return this.load("audit", "mail_read", [this.members[0]], this.ids, { seconds });
  }

  holds(seconds) {
    return this.load("actions", "mail_send", this.members.slice(0, 10), [LETTER], {
      seconds,
      connections: WRITERS,
    });
  }

  /** The time of one call of each kind, by a token that has a tenth of all actions. */
  async costs() {
    const [agent] = this.members;
    const action_id = await agent.propose({ ...LETTER, subject: `${performance.now()}` });
    const calls = {
      mail_read: (run) => this.ids.at(run),
      mail_search: () => ({ query: "invoice" }),
      mail_send: () => ({ ...LETTER, subject: `${performance.now()}` }),
      action_status: () => ({ action_id }),
      action_list: () => ({ state: "rejected" }),
    };
    const times = await medians(
      Object.entries(calls).map(([tool, args]) => async (run) => {
        await agent.call(tool, args(run));
        agent.transcript = "";
      }),
      200,
      20,
    );
    const size = [this.members.length, await this.count("actions"), await this.count("audit")];
    return { size, times: Object.keys(calls).map((tool, index) => [tool, times[index]]) };
  }

  async timeToReady() {
    await this.home.stop();
    return milliseconds(async () => {
      await this.home.serve();
      assert.equal((await request(`${this.home.url}/healthz`)).status, 200);
      await this.members[0].call("mail_read", this.ids[0]);
    });
  }

  usage() {
    return usage(this.home.server.child.pid);
  }
}

/** Gives the processor time of one `mail_read`, in µs. */
async function throughput(site) {
  const health = await flatOut(site.lab, site.home, "/healthz", [], []);
  await site.reads(1);
  const reads = await site.reads(10);
  const holds = await site.holds(5);
  const share = ({ rate }, part) =>
    target(
      `1/${part} of /healthz (is 1/${figure(health.rate / rate)})`,
      part * rate >= health.rate,
    );
  const row = (name, { rate, p50, p99, cpu }, aim) => [
    name,
    ...[rate, p50, p99, cpu].map(figure),
    aim,
  ];
  table(
    ["", "a second", "p50, ms", "p99, ms", "processor, µs a call", "target"],
    [
      row("/healthz, 32 connections", health, ""),
      row(
        "mail_read, audited, 32 connections",
        reads,
        `${share(reads, 5)}; p99 ${atMost(4, "p50", reads.p99, reads.p50)}`,
      ),
      row(`mail_send, held durably, ${WRITERS} connections`, holds, share(holds, 25)),
    ],
  );
  return reads.cpu;
}

/** What another user waits for, beside 1,000 silent connections and a token that calls flat out. */
async function fairness(site) {
  const { home, members } = site;
  const session = await logIn(home, { name: "member15", password: PASSWORD });
  const works = [() => members[15].call("mail_search", { limit: 1 }), () => session.get("/")];
  const calm = await medians(works, 50, 5);
  const port = Number(new URL(home.url).port);
  const silent = Array.from({ length: 1000 }, () =>
    connect(port, "127.0.0.1").on("error", () => {}),
  );
  const flood = flatOut(site.lab, home, "/v1/tools/mail_read", [members[0]], site.ids, {
    seconds: 4,
    connections: 64,
  });
  await sleep(500);
  const crowded = await medians(works, 50, 5);
  const { p50 } = await flood;
  for (const socket of silent) socket.destroy();
  table(
    ["ms, for another user", "alone", "beside the crowd", "target"],
    ["mail_search", "the queue"].map((name, index) => [
      name,
      figure(calm[index]),
      figure(crowded[index]),
      atMost(5, "what the crowd's own calls take", crowded[index], p50),
    ]),
  );
}

async function manyCalls(site) {
  await site.reads(5);
  const first = site.usage().memory;
  let calls = 0;
  while (calls < LARGE.entries) calls += (await site.reads(10)).calls;
  const last = site.usage().memory;
  const met = target("grows under 5%", last < first * 1.05);
  table(
    ["calls", "memory before, MB", "after", "target"],
    [[...[calls, first, last].map(figure), met]],
  );
}

function growth(small, large) {
  const sizes = ({ size }) => size.map(figure).join(", ");
  table(
    ["ms, at so many users, actions and audit entries", sizes(small), sizes(large), "target"],
    small.times.map(([tool, time], index) => {
      const later = large.times[index][1];
      return [tool, figure(time), figure(later), target("at most twice", later <= 2 * time)];
    }),
  );
}

async function rest(site, cpuOfARead) {
  const starts = [];
  for (let run = 0; run < 5; run++) starts.push(await site.timeToReady());
  const [bare] = await medians([() => output(POSTERN, ["--version"])], 20, 2);
  await site.home.ok(["sync"]);
  await sleep(2000);
  const accounts = await site.home.json("account", "list");
  assert.equal(
    accounts.filter((account) => account.synced && !account.problem).length,
    LARGE.users,
  );
  // Each account looks at all its folders once in this time.
  const before = site.usage();
  const seconds = (await milliseconds(() => sleep(60_000))) / 1000;
  const { cpu, memory } = site.usage();
  const [ready, idle] = [median(starts), (100 * (cpu - before.cpu)) / seconds];
  table(
    [`${LARGE.users} users, each with a connected account`, "measured", "target"],
    [
      [
        "from the start to a mail_read's answer",
        `${figure(ready)} ms`,
        atMost(15, "`postern --version`", ready, bare),
      ],
      ["memory", `${figure(memory)} MB`, target("under 300 MB", memory < 300)],
      [
        "idle",
        `${figure(idle)}% of a core`,
        atMost(70, "one `mail_read` a second", idle, cpuOfARead / 10_000),
      ],
    ],
  );
}

export async function benchmark(lab) {
  const site = await Site.make(lab);
  await site.addMembers(LARGE.users / 10);
  while ((await site.count("actions")) < LARGE.actions / 10) await site.holds(1);
  while ((await site.count("audit")) < LARGE.entries / 10) await site.reads(1);
  const small = await site.costs();
  await site.assessed();
  const cpuOfARead = await throughput(site);
  await fairness(site);
  await site.addMembers(LARGE.users);
  while ((await site.count("actions")) < 10 * small.size[1]) await site.holds(5);
  await manyCalls(site);
  growth(small, await site.costs());
  await site.assessed();
  await rest(site, cpuOfARead);
  await site.home.stop();
}
