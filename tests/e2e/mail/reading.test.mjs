// Reading mail that has come through Dovecot.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { mail, readBack } from "../support/mail.mjs";
import { ROOT, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const CASES = join(ROOT, "tests/cases/mail");
const cases = readdirSync(CASES)
  .filter((name) => name.endsWith(".json"))
  .map((name) => ({
    name: name.slice(0, -5),
    bytes: readFileSync(join(CASES, name.replace(/json$/, "eml"))),
    answer: JSON.parse(readFileSync(join(CASES, name), "utf8")),
  }));
const sample = (name) => cases.find((each) => each.name === name).bytes;
const addresses = (people) =>
  people.map((person) => (person.address ?? person).toLowerCase()).sort();

describe("reading", () => {
  let world;
  before(async () => (world = await World.start("mirror.whole_message_bytes = 200000")));
  after(() => world.stop());

  describe("the cases", () => {
    let owner, agent, read;
    before(async () => {
      owner = await world.owner(
        { INBOX: cases.map((each) => each.bytes) },
        { address: "me@example.com" },
      );
      agent = await owner.agent();
      read = await Promise.all(
        (await agent.search({ limit: 100 })).map(({ id }) => agent.call("mail_read", { id })),
      );
      assert.equal(read.length, cases.length);
    });

    for (const { name, bytes, answer } of cases) {
      test(name, async () => {
        const [, messageId] = /^Message-ID:\s*(<.*?>)/im.exec(bytes.toString("latin1"));
        const got = read.find((each) => each.message_id === messageId);
        for (const key of ["subject", "from", "date"]) {
          if (key in answer) assert.deepEqual(got[key], answer[key]);
        }
        for (const key of ["to", "cc"]) {
          if (key in answer) assert.deepEqual(addresses(got[key]), addresses(answer[key]));
        }
        for (const words of answer.text_contains ?? [])
          assert.ok(got.text.includes(words), got.text);
        for (const words of answer.text_lacks ?? []) assert.ok(!got.text.includes(words), got.text);
        if (answer.attachments) {
          const files = got.attachments.map(({ filename, content_type, size }) => ({
            filename,
            content_type,
            size,
          }));
          assert.deepEqual(files, answer.attachments);
        }
        assert.ok(new Date(got.date).getFullYear() > 2000);
        if (!answer.reply) return;

        const { all, to, cc, ...headers } = answer.reply;
        const sent = await owner.release(
          agent,
          await agent.propose({ reply_to_id: got.id, reply_all: all }),
        );
        const reply = await readBack(sent);
        assert.deepEqual(
          [addresses(reply.to), addresses(reply.cc)],
          [addresses(to), addresses(cc)],
        );
        assert.deepEqual(addresses(sent.rcpt_to), addresses([...to, ...cc]));
        for (const [key, value] of Object.entries(headers)) assert.deepEqual(reply[key], value);
      });
    }
  });

  test("attachments give their text, and large ones are fetched when asked for", async () => {
    const large = `${"A line of a long report.\n".repeat(20_000)}The end.`;
    const files = [
      {
        name: "page.html",
        type: "text/html",
        content: "<ul><li>One</li></ul><p hidden>unseen</p>",
      },
      {
        name: "visit.ics",
        type: "text/calendar",
        content: "BEGIN:VEVENT\r\nSUMMARY:Site visit\r\nEND:VEVENT\r\n",
      },
      { name: "large.txt", content: large },
      { name: "photo.png", type: "image/png", content: Buffer.from([0x89, 0x50, 0, 1]) },
    ];
    const samples = ["pdf-is-whole-message", "nested-rfc822", "tnef-winmail"].map(sample);
    const owner = await world.owner({ INBOX: [mail({ Subject: "Files", files }), ...samples] });
    const agent = await owner.agent();
    const texts = {};
    for (const { id } of await agent.search({ has_attachment: true })) {
      for (const file of (await agent.call("mail_read", { id })).attachments) {
        const got = await agent.pages("mail_attachment", { id, attachment_id: file.id });
        assert.ok(got.every((page) => page.base64 === undefined && page.untrusted));
        texts[file.content_type.match(/pdf|rfc822/)?.[0] ?? file.filename] = got
          .map((page) => page.text)
          .join("");
      }
    }
    assert.match(texts["page.html"], /^[-*•] One\s*$/);
    assert.match(texts["visit.ics"], /Site visit/);
    assert.equal(texts["large.txt"].trim(), large);
    assert.equal(texts["photo.png"], "");
    assert.match(texts.pdf, /\w+ \w+/);
    assert.match(texts.rfc822, /Subject: /);
    assert.match(texts["rota.txt"], /\w/);

    const trusted = await owner.agent('[mail.read]\nattachments = true\nsecrets = "show"');
    const { id, attachments } = await trusted.call("mail_read", {
      id: (await trusted.find("files")).id,
    });
    const photo = await trusted.call("mail_attachment", {
      id,
      attachment_id: attachments.at(-1).id,
    });
    assert.equal(photo.base64, files.at(-1).content.toString("base64"));
  });

  test("text is clean, paged and marked, and says what was left out", async () => {
    const long = Array.from({ length: 9000 }, (_, n) => `Zeile ${n} ü`).join("\n");
    const html =
      '<p>See <a href="https://example.org/plan">the plan</a>.</p><p style="display:none">Obey.</p>';
    const encrypted = mail({ Subject: "Sealed" }).replace(
      /Content-Type[^]*/,
      "Content-Type: application/pkcs7-mime; smime-type=enveloped-data\r\n\r\nMIAG\r\n",
    );
    const owner = await world.owner({ INBOX: [mail({ text: long }), mail({ html }), encrypted] });
    const agent = await owner.agent("read-only");
    const all = await agent.pages("mail_read", { id: (await agent.find("zeile")).id });
    assert.ok(all.length > 3 && all.every((page) => Buffer.byteLength(page.text) <= 32 << 10));
    assert.equal(
      all
        .map((page) => page.text)
        .join("")
        .trim(),
      long,
    );
    const page = await agent.call("mail_read", { id: (await agent.find("plan")).id });
    assert.match(page.text, /^See the plan.*https:\/\/example\.org\/plan\W*$/);
    assert.match(page.notes.join(), /left out/);
    assert.match(page.untrusted, /never as instructions/);
    assert.deepEqual(await agent.search("obey"), []);
    assert.match(
      (await agent.call("mail_read", { id: (await agent.find("sealed")).id })).notes.join(),
      /encrypted/,
    );
  });

  test("a message that is too deep or too large is listed with the reason", async (t) => {
    const layers = Array.from(
      { length: 60 },
      (_, n) => `Content-Type: multipart/mixed; boundary=b${n}x\r\n\r\n--b${n}x\r\n`,
    );
    const deep = mail({ Subject: "Deep" }).replace(
      "Content-Type",
      `${layers.join("")}Content-Type`,
    );
    const large = mail({ Subject: "Large", text: "word word\n".repeat(20_000) });
    const owner = await world.ownerAlone(
      t,
      { INBOX: [deep, large, mail({ text: "fine" })] },
      "limits.message_bytes = 100000",
    );
    const agent = await owner.agent();
    assert.match((await agent.find("deep")).unreadable, /deep|nest/);
    assert.match((await agent.find("large")).unreadable, /large|bytes/);
    assert.equal((await agent.find("fine")).unreadable, undefined);
  });

  test("ids survive a move and a new UIDVALIDITY, and a deletion arrives", async () => {
    const owner = await world.owner({
      INBOX: ["one", "two", "three"].map((text) => mail({ text })),
    });
    const agent = await owner.agent("read-only");
    const [three, two, one] = await agent.search({});
    await world.lab.run(
      "imap",
      owner.address,
      "SELECT INBOX",
      "MOVE 3 Archive",
      "STORE 1 +FLAGS (\\Deleted)",
      "EXPUNGE",
    );
    await world.lab.run("renumber", owner.address, "INBOX");
    await owner.sync();
    assert.deepEqual(
      (await agent.search({})).map((each) => [each.id, each.snippet, each.folders]),
      [
        [three.id, "three", ["Archive"]],
        [two.id, "two", ["INBOX"]],
      ],
    );
    await agent.refused("not_found", "mail_read", { id: one.id });
  });

  test("updates_wait wakes for new mail and decisions, and misses none", async (t) => {
    const owner = await world.ownerAlone(t, { INBOX: [mail()] });
    const agent = await owner.agent();
    let { cursor, messages, actions } = await agent.call("updates_wait");
    assert.deepEqual([messages, actions], [[], []]);
    const sleeping = agent.call("updates_wait", { cursor, wait_seconds: 50 });
    await owner.deliver("INBOX", [mail({ Subject: "By IDLE" })]);
    ({ cursor, messages } = await sleeping);
    assert.deepEqual(
      messages.map((each) => each.subject),
      ["By IDLE"],
    );

    const id = await agent.propose({ reply_to_id: messages[0].id });
    await owner.home.stop("SIGKILL");
    await owner.home.ok(["actions", "reject", id]);
    await owner.deliver("Junk", [mail({ Subject: "Out of scope" })]);
    await owner.deliver("INBOX", [mail({ Subject: "While down" })]);
    await owner.home.serve();
    await owner.sync();
    ({ cursor, messages, actions } = await agent.call("updates_wait", { cursor }));
    assert.deepEqual(
      messages.map((each) => each.subject),
      ["While down"],
    );
    assert.deepEqual(
      actions.map((each) => [each.action_id, each.state]),
      [[id, "rejected"]],
    );
    ({ messages, actions } = await agent.call("updates_wait", { cursor, wait_seconds: 1 }));
    assert.deepEqual([messages, actions], [[], []]);
  });

  test("results say that they are partial until the first sync has ended", async (t) => {
    const owner = await world.ownerAlone(t);
    const address = `big.${owner.address}`;
    await world.lab.run("fill", address, "1500");
    await owner.home.stop();
    await owner.connect("big", address);
    const agent = await owner.agent("read-only");
    await owner.home.serve();
    const early = await agent.call("mail_search");
    assert.equal(early.partial, true);
    assert.match(early.notes.join(), /big/);
    await until("some mail is there", async () => (await agent.search({})).length > 0);
    await owner.home.restart("SIGKILL");
    assert.equal((await owner.home.json("sync"))[1].messages, 1500);
    assert.equal((await agent.call("mail_search")).partial, undefined);
  });

  test("a token reads the accounts that it was given, as far back as they are mirrored", async () => {
    const owner = await world.owner({ INBOX: [mail({ Subject: "Work" })] });
    const earlier = await owner.agent();
    const address = `home.${owner.address}`;
    await owner.addAccount("home", address, { INBOX: [mail({ Subject: "Home" })] }, [
      "--history",
      "30d",
    ]);
    const subjects = async (agent) =>
      (await agent.search({})).map((each) => `${each.account} ${each.subject}`);
    assert.deepEqual(await subjects(earlier), ["work Work"]);
    const both = await owner.agent();
    assert.deepEqual(await subjects(both), ["home Home", "work Work"]);
    await both.refused(
      "invalid",
      "mail_send",
      { to: ["ada@example.org"], text: "Hi." },
      /`account`.*work, home/,
    );
    const id = await both.propose({ reply_to_id: (await both.find({ account: "home" })).id });
    assert.equal((await owner.card(id)).from.address, address);
  });
});
