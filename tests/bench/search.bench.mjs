// Postern beside mu and notmuch on one Maildir, and beside itself on ten times the mail.
// POSTERN_MESSAGES sets the size (at least 1,000), and POSTERN_TENFOLD=no leaves the larger one out.
// POSTERN_MAILDIRS names a folder that keeps the generated mail for the next run.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { until } from "../e2e/support/process.mjs";
import { Client } from "./client.mjs";
import { Indexers } from "./indexers.mjs";
import { largeMail } from "./large_mail.mjs";
import { longThread } from "./long_thread.mjs";
import { addMaildir, assertMirrors, generated, newOwner } from "./maildir.mjs";
import { MESSAGES, figure, mebibytes, medians, ownPeak, peakMemory } from "./measure.mjs";
import { median, milliseconds, procFile, table, target, watchWorkers } from "./measure.mjs";

// Postern and the peers take turns at each query, so a busy moment slows all alike. A round goes
// through all the queries, so no query is measured in one such moment alone.
const ROUNDS = 5;
const READER = "[mail.read]\nattachments = true";
const DOMAINS = "abbott berg costa diaz evans fischer gupta haddad ito jensen kim lopez".split(" ");
const NOTHING = `${READER}\nexclude_addresses = [${DOMAINS.map((name) => `"*@${name}.example"`)}]`;

/**
 * A query must find the same mail as notmuch's library, unless it has `hits`: how many it finds, up
 * to 100. `mu` and `notmuch` are the like query, where it is written otherwise. Neither command
 * ranks, mu knows no word forms, and notmuch reads no attachment.
 */
function queries(newest) {
  const day = (ago) => new Date(newest - ago * 86_400_000).toISOString().slice(0, 10);
  const days = `date:${day(400)}..${day(301)}`;
  return Object.entries({
    "a rare word": { query: "zeppelin" },
    "a common word": { query: "invoice" },
    "another form of a word": { query: "invoices", mu: "invoice" },
    "a phrase": { query: '"the invoice before"' },
    "a prefix": { query: "invoi*" },
    "a prefix of many words": { query: "kal*", hits: 100 },
    OR: { query: "invoice OR voucher" },
    negation: { query: "invoice -voucher", mu: "invoice AND NOT voucher" },
    "`from:` an address": { query: "from:greta.haddad@haddad.example" },
    "`from:` a name": { query: 'from:"Greta Haddad"', mu: "from:greta from:haddad" },
    "`subject:`": { query: "subject:budget" },
    "`in:`": { query: "in:Archive", mu: "maildir:/.Archive", notmuch: "folder:.Archive" },
    "`is:unread`": { query: "is:unread", mu: "flag:unread" },
    "`has:attachment`": { query: "has:attachment", mu: "flag:attach", notmuch: "tag:attachment" },
    "`filename:`": {
      query: "filename:minutes",
      mu: "file:minutes*",
      notmuch: "attachment:minutes",
    },
    "a word in an attachment": { query: "zebra", mu: "embed:zebra", hits: 40 },
    dates: { query: `after:${day(400)} before:${day(300)}`, mu: days, notmuch: days },
    "a miss": { query: "vuvuzela", hits: 0 },
    "a rare word, best first": { query: "zeppelin", order: "best" },
    "a common word, best first": { query: "invoice", order: "best", hits: 100, mayGrow: true },
  });
}

const search = (client, { query, order }) => client.send("mail_search", { query, order });

async function datesFound(client, { query, order }, limit) {
  const { messages, partial } = await client.call("mail_search", { query, order, limit });
  assert.ok(!partial);
  return messages.map(({ date }) => Date.parse(date) / 1000).sort((a, b) => b - a);
}

/** Waits until the gateway has merged its index, which it does once a sync has ended. */
async function resting({ home }) {
  const ticks = () => procFile(home.server.child.pid, "stat").split(" ").slice(13, 15).join();
  for (let before; before !== (before = ticks());) await setTimeout(500);
}

/** A served home that has mirrored so many messages, and what that cost. */
async function mirrored(lab, count) {
  const { path, newest } = await generated(count);
  const owner = await newOwner(lab);
  const { home } = owner;
  const workers = watchWorkers(home.server.child.pid);
  const began = performance.now();
  await addMaildir(owner, path);
  const synced = owner.sync().then(() => performance.now() - began);
  const agent = await owner.agent(READER);
  await until("the newest mail can be read", async () => {
    const [first] = await agent.search({ limit: 1 });
    return Date.parse(first?.date) === newest && agent.call("mail_read", { id: first.id });
  });
  const usable = performance.now() - began;
  const sync = await synced;
  const merging = await milliseconds(() => resting(owner));
  assert.equal((await agent.search({ query: "zebra", limit: 100 })).length, 40);
  await assertMirrors(owner, count);
  const syncMemory = [ownPeak(home.server.child.pid), workers()];
  await home.restart();
  await owner.sync();
  const disk = (await mebibytes(join(home.path, "mirrors"))) / (await mebibytes(path));
  return { path, newest, count, owner, home, agent, sync, usable, merging, syncMemory, disk };
}

/** The milliseconds of a first sync that, like the peers' own, nothing watches or asks meanwhile. */
async function undisturbedSync(lab, path, count) {
  const owner = await newOwner(lab);
  const time = await milliseconds(() => addMaildir(owner, path).then(() => owner.sync()));
  await assertMirrors(owner, count);
  await owner.home.stop();
  return time;
}

const ms = (time) => `${figure(time)} ms`;
const mib = (size) => `${figure(size)} MiB`;
const rate = (count, time) => `${figure((1000 * count) / time)} a second`;

async function besidePeers(lab, { path, newest, count, agent, usable }) {
  // The peers need minutes, which evens out a busy moment. Postern gets a turn around each.
  const indexers = new Indexers(path);
  const [indexing, syncs] = [[], [await undisturbedSync(lab, path, count)]];
  for (const peer of ["mu", "notmuch"]) {
    indexing.push(await indexers.index(peer, count));
    syncs.push(await undisturbedSync(lab, path, count));
  }
  const sync = median(syncs);
  const gain = indexing[0] / sync;
  const rows = [
    [
      "first sync",
      ...indexing.map((time) => rate(count, time)),
      "",
      rate(count, sync),
      figure(gain),
      target("12 times mu", gain >= 12),
    ],
    [
      "the newest mail is usable after",
      ...["", "", ""],
      ms(usable),
      "",
      target("a quarter of the sync", usable <= sync / 4),
    ],
  ];
  const kinds = queries(newest).map(([what, kind]) => ({ what, kind, rounds: [] }));
  const client = await Client.open(agent);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { kind, rounds } of kinds) {
      const { query, mu = query, notmuch = query } = kind;
      const [time] = await medians([() => search(client, kind)], 100);
      rounds.push({ time, ...(await indexers.search(mu, notmuch)) });
    }
  }
  for (const { what, kind, rounds } of kinds) {
    const { hits } = kind;
    const [{ peers, dates }] = rounds;
    const found = await datesFound(client, kind, hits === undefined ? 20 : 100);
    const isRight =
      hits === undefined ? dates.length > 0 && `${found}` === `${dates}` : found.length === hits;
    const time = median(rounds.map((round) => round.time));
    // A command that finds nothing where there is something has not done the work.
    const able = peers.map((peer, index) =>
      peer.hits > 0 || hits === 0
        ? median(rounds.map((round) => round.peers[index].time))
        : Infinity,
    );
    const best = Math.min(able[0], able[1]);
    assert.ok(Number.isFinite(best), what);
    rows.push([
      what,
      ...able.map((each) => (Number.isFinite(each) ? ms(each) : "finds nothing")),
      ms(time),
      figure(best / time),
      isRight ? target("10 times", best >= 10 * time) : target("the right mail", false),
    ]);
  }
  client.close();
  const titles = await indexers.titles();
  table([`${figure(count)} messages`, ...titles, "Postern", "times faster", "target"], rows);
}

async function tenfold(sites) {
  const rows = [];
  const compare = async (what, works, mayGrow) => {
    const [small, large] = await medians(works, ...(mayGrow ? [20, 3] : []));
    const met = mayGrow ? "an exception" : target("at most twice", large <= 2 * small);
    rows.push([what, ms(small), ms(large), figure(large / small), met]);
  };
  const clients = await Promise.all(sites.map(({ agent }) => Client.open(agent)));
  const kinds = sites.map(({ newest }) => queries(newest));
  for (const [row, [what, { hits, mayGrow }]] of kinds[0].entries()) {
    const found = await datesFound(clients[1], kinds[1][row][1]);
    const works = clients.map((client, site) => () => search(client, kinds[site][row][1]));
    if (found.length === Math.min(hits ?? 20, 20)) await compare(what, works, mayGrow);
    else rows.push([what, "", `${found.length} hits`, "", target("the right mail", false)]);
  }
  const newest = await Promise.all(sites.map(async ({ agent }) => (await agent.search({}))[0]));
  for (const [what, tool, args] of [
    ["the newest 20", "mail_search", () => ({})],
    ["read one", "mail_read", ({ id }) => ({ id })],
    ["read a thread", "mail_thread", ({ thread_id }) => ({ thread_id })],
  ]) {
    const calls = newest.map(args);
    await compare(
      what,
      clients.map((client, site) => () => client.send(tool, calls[site])),
    );
  }
  const blind = [];
  for (const { owner } of sites) blind.push(await Client.open(await owner.agent(NOTHING)));
  const common = { query: "invoice" };
  assert.deepEqual(await datesFound(blind[1], common), []);
  const works = blind.map((client) => () => search(client, common));
  await compare("a common word, for a token that excludes everything", works, true);
  for (const client of [...clients, ...blind]) client.close();
  const [small, large] = sites;
  rows.push([
    "first sync",
    ...sites.map(({ count, sync }) => rate(count, sync)),
    "",
    target("at least half the rate", large.sync <= 20 * small.sync),
  ]);
  rows.push(["merging the index afterwards", ...sites.map(({ merging }) => ms(merging)), "", ""]);
  table(["Postern alone", ...sites.map(({ count }) => figure(count)), "ratio", "target"], rows);
}

function footprint(sites) {
  const row = (what, values, unit, words, isMet) => [
    what,
    ...values.map(unit),
    words ? target(words, values.every(isMet)) : "",
  ];
  const small = ["under 50 MiB", (size) => size < 50];
  const [own, workers] = [0, 1].map((index) => sites.map(({ syncMemory }) => syncMemory[index]));
  const answering = sites.map(({ home }) => peakMemory(home.server.child.pid));
  const disks = sites.map(({ disk }) => disk);
  table(
    ["messages", ...sites.map(({ count }) => figure(count)), "target"],
    [
      row("peak memory in the first sync, the gateway", own, mib, ...small),
      row("the same, its workers", workers, mib),
      row("peak memory in those calls, with its workers", answering, mib, ...small),
      row("disk, against the mailbox", disks, figure, "at most 1.5", (disk) => disk <= 1.5),
    ],
  );
}

export async function benchmark(lab) {
  const sites = [await mirrored(lab, MESSAGES)];
  await besidePeers(lab, sites[0]);
  if (process.env.POSTERN_TENFOLD !== "no") {
    sites.push(await mirrored(lab, 10 * MESSAGES));
    await tenfold(sites);
  }
  footprint(sites);
  for (const { home } of sites) await home.stop();
  await longThread(lab, MESSAGES / 4);
  await largeMail(lab);
}
