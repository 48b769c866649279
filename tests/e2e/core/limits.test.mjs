// Each limit refuses before the work is done, in a gateway whose memory is capped. No crowd of
// connections, and no token, keeps others from being served.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { mail } from "../support/mail.mjs";
import { MAY_HANG, isSanitized, tempFolder, until } from "../support/process.mjs";
import { Service, bareOwner } from "../support/service.mjs";

const MIB = 1 << 20;
// A sanitizer reserves terabytes, so there it must keep the cap itself. Stacks count as data.
const CAPPED = isSanitized()
  ? ["env", "ASAN_OPTIONS=hard_rss_limit_mb=600:quarantine_size_mb=16"]
  : ["prlimit", `--data=${600 * MIB}`, `--stack=${MIB}`];
const GRANT = `[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["*"]\nmax_recipients = 100
per_day = 1000\nattachments = true\n[calendar]\nread = "details"
[[http]]\nservice = "files"\nmethods = ["GET"]\npaths = ["/**"]\nmode = "allow"
[[model]]\nname = "claude"\nmodels = ["*"]`;

const multipart = (name, parts) =>
  `Content-Type: multipart/mixed; boundary=${name}\r\n\r\n` +
  `${parts.map((part) => `--${name}\r\n${part}\r\n`).join("")}--${name}--\r\n`;
const headed = (Subject, body) => mail({ Subject }).split("Content-Type")[0] + body;

function writeMailbox() {
  const maildir = tempFolder();
  for (const part of ["cur", "new", "tmp"]) mkdirSync(join(maildir, part));
  let deep = "\r\nThe core.";
  for (let level = 0; level < 5000; level++) deep = multipart(`level${level}x`, [deep]);
  const mails = {
    huge: mail({ Subject: "huge" }),
    many: headed("many", multipart("cut", Array(100_000).fill("\r\nA part."))),
    deep: headed("deep", deep),
    long: mail({ Subject: "long", text: "Another line of it.\n".repeat(10_000) }),
  };
  for (const [name, text] of Object.entries(mails)) writeFileSync(join(maildir, "new", name), text);
  truncateSync(join(maildir, "new/huge"), 2000 * MIB);
  return maildir;
}

function writeCalendar() {
  const folder = tempFolder();
  const lines = `BEGIN:VCALENDAR VERSION:2.0 PRODID:test BEGIN:VEVENT UID:tick SUMMARY:Tick
    DTSTAMP:20300101T000000Z DTSTART:20300101T000000Z DURATION:PT1M RRULE:FREQ=HOURLY END:VEVENT END:VCALENDAR`;
  writeFileSync(join(folder, "tick.ics"), `${lines.split(/\s+/).join("\r\n")}\r\n`);
  return folder;
}

async function cappedHome(settings) {
  const made = await Home.make(settings);
  await made.serve(CAPPED);
  return made;
}

let home, owner, agent, service;
before(async () => {
  [home, service] = await Promise.all([cappedHome(""), Service.start()]);
  owner = await bareOwner(home);
  const places = ["--maildir", writeMailbox(), "--ics", writeCalendar()];
  await owner.ok(["account", "add", "work", "--address", "me@example.com", ...places]);
  await owner.ok(["service", "add", "files", "--url", service.url]);
  await owner.ok(["model", "add", "claude", "--api", "anthropic", "--url", service.url], "sk-key");
  await owner.sync();
  agent = await owner.agent(GRANT);
});
after(() => Promise.all([home.stop(), service.stop()]));

async function dial(url) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  await once(socket, "connect");
  return socket;
}

/** Announces a body, sends none of it, and gives the answer. */
async function announce(path, bytes, token) {
  const socket = await dial(home.url);
  socket.write(`POST ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${token}\r\n`);
  socket.write(`Expect: 100-continue\r\nContent-Length: ${bytes}\r\n\r\n`);
  const [answer] = await once(socket, "data");
  socket.destroy();
  return `${answer}`;
}

for (const [path, limit, setting] of [
  ["/v1/tools/mail_search", MIB, "request_bytes"],
  ["/v1/tools/mail_send", 36 * MIB, "attachment_request_bytes"],
  ["/model/claude/v1/messages", 32 * MIB, "model_request_bytes"],
]) {
  test(`limits.${setting} is checked after the token and before the body`, async () => {
    assert.match(await announce(path, limit, agent.token), /^HTTP\/1.1 100/);
    assert.match(
      await announce(path, limit + 1, agent.token),
      new RegExp(`^HTTP/1.1 413[^]*${setting}`),
    );
    assert.match(await announce(path, 1e12, agent.token), /^HTTP\/1.1 413/);
    assert.match(await announce(path, 1e12, "wrong"), /^HTTP\/1.1 401/);
  });
}

test("JSON is refused below a depth of 64", async () => {
  const { json } = await agent.request("/v1/tools/mail_search", { body: "[".repeat(1e6) });
  assert.match(json.error.message, /64/);
});

test("a message that is too large, too deep or in too many parts is listed as unreadable", async () => {
  assert.match((await agent.find("huge")).unreadable, /67108864 bytes \(limits.message_bytes/);
  assert.match((await agent.find("many")).unreadable, /1000 parts \(limits.message_parts/);
  assert.match((await agent.find("deep")).unreadable, /50 deep \(limits.message_depth/);
});

test("a text answer is paged at 32 KiB", async () => {
  const { text, next_offset } = await agent.call("mail_read", {
    id: (await agent.find("long")).id,
  });
  assert.ok(text.length <= 32 << 10 && text.length > 30_000 && next_offset > 0);
});

test("a mail has at most 100 recipients", async () => {
  const people = (count) => Array.from({ length: count }, (_, n) => `p${n}@example.net`);
  await agent.propose({ subject: "All", to: people(100) });
  for (const count of [101, 40_000]) {
    const { status, text } = await agent.attempt("mail_send", {
      subject: "All",
      text: "Hi",
      to: people(count),
    });
    assert.ok([400, 413].includes(status), text);
    assert.match(text, /100.*limits\.recipients/);
  }
});

test("a token holds at most 200 actions", async () => {
  const eager = await owner.agent(GRANT);
  const letter = (n) => ({ to: ["ada@example.org"], subject: `Mail ${n}`, text: "Hello." });
  for (let n = 0; n < 200; n++) await eager.propose(letter(n));
  await eager.refused("limited", "mail_send", letter(200), /limits\.held_actions/);
});

test("a calendar query covers at most 10,000 occurrences", async () => {
  const years = { start: "2030-01-01T00:00:00Z", end: "2039-01-01T00:00:00Z" };
  const { text } = await agent.attempt("calendar_events", years);
  assert.match(text, /limit of 10000 occurrences \(limits\.occurrences/);
});

test("an endless HTTP response is cut off at 8 MiB", async () => {
  const block = Buffer.alloc(MIB, "a");
  let closed;
  service.answer = (_, response) => {
    closed = once(response, "close");
    response.on("drain", () => response.write(block)).write(block);
  };
  const { text } = await agent.attempt("http_request", {
    service: "files",
    method: "GET",
    path: "/a",
  });
  assert.match(text, /limits\.http_response_bytes/);
  await closed;
});

test("a held action expires", async (t) => {
  const hasty = await cappedHome('outbox.hold = "1s"');
  t.after(() => hasty.stop());
  const other = await localOwner(hasty);
  await other.agent.reaches(await other.hold(), "expired");
});

/** Another user's agent proposes a mail, and its owner logs in and sees it. */
async function assertServed(at, other) {
  const id = await other.hold();
  assert.match((await (await logIn(at, other)).get("/")).text, new RegExp(id));
}

test("a token that calls flat out is limited, and starves nobody", async (t) => {
  const strict = await cappedHome("[limits]\ncalls_per_second = 1\ncall_burst = 150");
  t.after(() => strict.stop());
  const [{ agent: greedy }, other] = [await localOwner(strict), await localOwner(strict)];
  const { cursor } = await greedy.call("updates_wait");
  const refusals = new Set();
  let flooding = true;
  const flood = Array.from({ length: 80 }, async () => {
    while (flooding) {
      const { status, json } = await greedy.attempt("updates_wait", { cursor, wait_seconds: 2 });
      greedy.transcript = "";
      if (status !== 200) refusals.add(`${status} ${/limits\.\w+/.exec(json.error.message)}`);
    }
  });
  await until("both limits are met", () => refusals.size > 1);
  await assertServed(strict, other);
  flooding = false;
  await Promise.all(flood);
  assert.deepEqual([...refusals].sort(), [
    "429 limits.calls_at_once",
    "429 limits.calls_per_second",
  ]);
});

for (const [crowd, count, files] of [
  ["1,000 idle and 1,000 trickling connections", 1000, []],
  ["more connections than it has descriptors for", 300, ["prlimit", "--nofile=512"]],
]) {
  test(`${crowd} on each listener starve nobody`, MAY_HANG, async (t) => {
    const crowded = await Home.make();
    await crowded.serve([...files, ...CAPPED]);
    t.after(() => crowded.stop());
    const other = await localOwner(crowded);
    const [idle, trickling] = [[], []];
    for (const url of [crowded.url, crowded.dashboard]) {
      for (let n = 0; n < count; n++) {
        const pair = await Promise.all([dial(url), dial(url)]);
        idle.push(pair[0]);
        trickling.push(pair[1]);
        pair[1].write(
          n % 2
            ? "GET / HTTP/1.1\r\nA: "
            : "POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n",
        );
      }
    }
    const drip = setInterval(() => trickling.forEach((socket) => socket.write("a")), 500);
    try {
      await assertServed(crowded, other);
    } finally {
      clearInterval(drip);
      for (const socket of [...idle, ...trickling]) socket.destroy();
    }
  });
}
