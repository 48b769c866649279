// A full disk, and mail servers that stall, drop the line or answer nonsense.
import assert from "node:assert/strict";
import { readdirSync, rmSync, statSync, statfsSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Faulty } from "../support/faulty.mjs";
import { Ledger, labWithPostfix } from "../support/ledger.mjs";
import { NEEDS_ROOT, output, run, tempFolder, until } from "../support/process.mjs";

const END_OF_MAIL = /\r\n\.\r\n$/;
const HOW = ["stall", "drop", "nonsense", "flood"];

let lab;
before(async () => (lab = await labWithPostfix()));
after(() => lab.stop());

async function behindProxies(t, path) {
  const [imap, smtp] = await Promise.all(
    [lab.imap, lab.postfix ?? lab.smtp].map((url) => Faulty.start(lab, url)),
  );
  const ledger = await Ledger.open(lab, { imap: imap.url, smtp: smtp.url, path });
  t.after(async () => {
    await ledger.home.stop("SIGKILL");
    for (const proxy of [imap, smtp]) proxy.stop();
  });
  return { ledger, imap, smtp };
}

/** Sends one mail, of which that answer is spoilt. Gives the state in which it ends. */
async function sendSpoilt(ledger, proxy, question, how) {
  const entry = ledger.add();
  const spoilt = proxy.spoil(question, how);
  proxy.hangUp();
  assert.ok(await ledger.advance(entry, "decided"));
  const connection = await spoilt;
  // Meanwhile the gateway goes on with all else. The connectors' own tests wait for the time-out.
  assert.ok(await ledger.advance(ledger.add("reject")));
  connection.destroy();
  assert.ok(await ledger.advance(entry));
  await until("it is filed", () => ledger.isIdle());
  return entry.state;
}

for (const how of HOW) {
  test(`an SMTP answer spoilt by a ${how} is retried, but the last one leaves it unknown`, async (t) => {
    const { ledger, smtp } = await behindProxies(t);
    for (const question of [/^GREETING/, /EHLO/, /AUTH/, /MAIL FROM/, /RCPT TO/, /DATA/]) {
      assert.equal(await sendSpoilt(ledger, smtp, question, how), "done", `${question}`);
    }
    assert.equal(await sendSpoilt(ledger, smtp, END_OF_MAIL, how), "unknown");
    assert.equal((await ledger.close())["unknown, sent 1, filed 0"], 1);
  });

  test(`an IMAP answer spoilt by a ${how} still files one copy`, async (t) => {
    const { ledger, imap } = await behindProxies(t);
    for (const question of [/LOGIN|AUTHENTICATE/, /(EXAMINE|SELECT|STATUS) "?Sent/, /-tag/]) {
      assert.equal(await sendSpoilt(ledger, imap, question, how), "done", `${question}`);
    }
    assert.equal((await ledger.close())["done, sent 1, filed 1"], 4);
  });
}

test("a stop lets the send that is under way finish", async (t) => {
  const { ledger, smtp } = await behindProxies(t);
  const { home } = ledger;
  const entry = ledger.add();
  const spoilt = smtp.spoil(END_OF_MAIL, "stall");
  await ledger.advance(entry, "decided");
  const [connection, { server }] = [await spoilt, home];
  const stopped = home.stop();
  await until("it is stopping", () => server.err.includes("event=serve.stopping"));
  connection.end("250 Taken\r\n");
  await stopped;
  assert.equal((await ledger.owner.card(entry.id)).state, "done");
  await home.serve();
  assert.deepEqual(await ledger.close(), { "done, sent 1, filed 1": 2 });
});

test(
  "a full disk loses nothing, says so, and all goes on once there is room",
  { skip: NEEDS_ROOT },
  async (t) => {
    const disk = tempFolder();
    await output("mount", ["-t", "tmpfs", "-o", "size=24m", "tmpfs", disk]);
    t.after(() => output("umount", ["--lazy", disk]));
    const { ledger, smtp } = await behindProxies(t, join(disk, "home"));
    const { home } = ledger;
    const filler = join(disk, "filler");
    const mirrors = join(home.path, "mirrors");
    const files = [
      join(home.path, "state.db"),
      ...readdirSync(mirrors).flatMap((name) => (name.endsWith(".db") ? join(mirrors, name) : [])),
    ];
    // A log that is not empty has pages to use again, and a mirror that rests gives them back.
    const fill = async (room = 0) => {
      await until("the disk is full, and every log empty", async () => {
        rmSync(filler, { force: true });
        for (const file of files) await run("sqlite3", [file, "PRAGMA wal_checkpoint(TRUNCATE)"]);
        await run("dd", ["if=/dev/zero", `of=${filler}`, "bs=4k"]);
        const isEmpty = files.every((file) => statSync(`${file}-wal`).size === 0);
        return isEmpty && statfsSync(disk).bfree === 0;
      });
      truncateSync(filler, statSync(filler).size - room);
    };

    // With ever more room, each write of a send is the one that fails.
    let [room, whole] = [0, false];
    for (; !whole; room += 32 << 10) {
      const { server } = home;
      const [logged, entry] = [server.err.length, ledger.add()];
      const hasFailed = () => server.err.slice(logged).includes("disk is full");
      await fill(room);
      if (await ledger.advance(entry, "decided")) {
        const isDone = () => ledger.owner.folder("Sent").some(({ raw }) => raw.includes(entry.tag));
        await until("it is filed or has failed", () => isDone() || hasFailed());
        whole = !hasFailed();
      }
      rmSync(filler);
      assert.ok(await ledger.advance(entry));
      assert.equal(entry.state, "done");
    }
    assert.ok(room > 128 << 10);
    assert.ok(ledger.faults.length > 0);
    for (const text of ledger.faults) assert.match(text, /disk that holds Postern.+ is full/);

    // However often a draft is tried, and wherever it fails, one copy is filed.
    const draft = { to: ["ada@example.org"], text: "One copy." };
    for (let status, left = 0; status !== 200; left += 16 << 10) {
      await fill(left);
      ({ status } = await ledger.agent.attempt("mail_draft", draft));
      rmSync(filler);
    }
    await until(
      "it is filed",
      async () => Number(await home.sql("SELECT count(*) FROM drafts WHERE filing = ''")) > 0,
    );
    assert.equal(ledger.owner.folder("Drafts").length, 1);

    // The disk fills while the server has the mail, and the gateway dies before there is room.
    const entry = ledger.add();
    const spoilt = smtp.spoil(END_OF_MAIL, "stall");
    await ledger.advance(entry, "decided");
    const connection = await spoilt;
    await fill();
    connection.end("250 Taken\r\n");
    await until("it cannot write", () => home.server.err.includes(`id=${entry.id} problem=`));
    assert.match((await home.run(["doctor"])).out, /failed +disk +0 MiB are free/);
    await home.stop("SIGKILL");
    rmSync(filler);
    await home.serve();
    assert.equal((await ledger.close())["unknown, sent 1, filed 0"], 1);
  },
);
