// Finding mail, people and threads in a mailbox that has come through Dovecot.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { event, icsFolder } from "../support/calendar.mjs";
import { word, wordRun } from "../support/documents.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { assertWarns } from "../support/warnings.mjs";
import { World } from "../support/world.mjs";

const FILLER = "Nothing much has happened here since we last spoke. ".repeat(10);
const subjectsOf = async (agent, args) =>
  (await agent.search(args)).map((each) => each.subject).join("");

describe("search", () => {
  let world;
  before(async () => (world = await World.start("mirror.whole_message_bytes = 200000")));
  after(() => world.stop());

  test("search folds, filters, takes any text, and pages to every hit", async () => {
    const many = Array.from({ length: 45 }, (_, n) =>
      mail({ text: `bulk ${n}`, date: new Date("2025-05-05") }),
    );
    const owner = await world.owner({
      INBOX: [
        ...many,
        mail({
          Subject: "A",
          text: "Café in MÜNCHEN, next quarter",
          From: "Zoë <zoe@example.net>",
        }),
        mail({
          Subject: "B",
          text: "明日の会議は東京で行います。quarter next",
          Cc: "Omar <omar@example.net>",
        }),
      ],
      "Gr\u00fc\u00dfe": [
        mail({ Subject: "C", text: "请查收发票", files: [{ name: "a.txt", content: "a" }] }),
      ],
    });
    await world.lab.run("imap", owner.address, "SELECT INBOX", "STORE 1:46 +FLAGS (\\Seen)");
    await owner.sync();
    const agent = await owner.agent("read-only");
    for (const [args, subjects] of [
      ["cafe munchen", "A"],
      ["quarter next", "BA"],
      ['"next quarter"', "A"],
      ["会議", "B"],
      ["发票", "C"],
      ["zoe@example.net", "A"],
      [{ from: "zoë" }, "A"],
      [{ to: "omar" }, "B"],
      [{ folder: "Grüße" }, "C"],
      [{ unread: true }, "CB"],
      [{ has_attachment: true }, "C"],
      [{ since: "2025-05-06", account: "work" }, "CBA"],
      [{ query: "quarter", before: "2025-05-06" }, ""],
    ]) {
      assert.equal(
        (await agent.search(args)).map((each) => each.subject).join(""),
        subjects,
        JSON.stringify(args),
      );
    }
    for (const query of [
      '"',
      "a OR",
      "NEAR(",
      "*",
      "-x",
      "subject:",
      "'; --",
      "\u0000",
      "^ ( {",
      "🙂",
    ]) {
      assert.ok(Array.isArray(await agent.search(query)));
    }
    const hits = (await agent.pages("mail_search", { query: "bulk", limit: 7 })).flatMap(
      (page) => page.messages,
    );
    assert.deepEqual([hits.length, new Set(hits.map((hit) => hit.id)).size], [45, 45]);
  });

  test("a thread spans folders and does not repeat its quotes", async () => {
    const first = "Shall we meet at the old harbour on Friday?";
    const owner = await world.owner({
      Archive: [mail({ id: "t1", text: first })],
      Sent: [
        mail({ id: "t2", References: "<t1@example.org>", text: `Yes.\n\nAda wrote:\n> ${first}` }),
      ],
      INBOX: [
        mail({
          "In-Reply-To": "<t2@example.org>",
          text: "Good.\n\n> From a letter that you have not seen.",
        }),
      ],
    });
    const agent = await owner.agent("read-only");
    const { messages } = await agent.call("mail_thread", {
      thread_id: (await agent.find("good")).thread_id,
    });
    assert.deepEqual(
      messages.map((each) => each.folders[0]),
      ["Archive", "Sent", "INBOX"],
    );
    assert.equal(
      messages
        .map((each) => each.text)
        .join()
        .split(first).length,
      2,
    );
    assert.match(messages[2].text, /letter that you have not seen/);
  });

  test("a query as Gmail takes it finds what Gmail would, and says what it did not understand", async () => {
    const owner = await world.owner({
      INBOX: [
        mail({ Subject: "A", text: "The budget is late.", From: "Priya Rao <pr@example.net>" }),
        mail({ Subject: "B", text: "Two leases, and a receipt." }),
        mail({
          Subject: "C",
          text: "Budgets, budgets: the budget again.",
          date: new Date(2020, 1),
        }),
      ],
      Sent: [mail({ Subject: "D", From: "me@example.com", To: "pr@example.net" })],
    });
    const agent = await owner.agent("read-only");
    for (const [args, subjects] of [
      ["from:priya", "A"],
      ["from:me to:pr@example.net", "D"],
      ["budget OR lease", "BAC"],
      ["budg* newer_than:2d", "A"],
      ["-receipt in:inbox", "AC"],
      ['"budgets"', "C"],
      [{ query: "budget", order: "best" }, "CA"],
    ]) {
      assert.equal(await subjectsOf(agent, args), subjects, JSON.stringify(args));
    }
    const { messages, notes } = await agent.call("mail_search", { query: "larger:5M" });
    assert.deepEqual(messages, []);
    assert.match(notes[0], /'larger:5M' is not understood, and was searched as words/);
  });

  test("days, and the time above a quotation, are on the owner's clock", async () => {
    const owner = await world.owner({
      INBOX: [mail({ Subject: "A", date: new Date("2026-03-09T22:30:00Z") })],
    });
    await world.home.ok(["user", "set", owner.name, "--time-zone", "Pacific/Auckland"]);
    const agent = await owner.agent();
    for (const [args, subjects] of [
      [{ since: "2026-03-10", before: "2026-03-11" }, "A"],
      [{ since: "2026-03-10T11:31:00" }, ""],
      [{ since: "2026-03-10T00:00:00Z" }, ""],
      ["after:2026/3/10", "A"],
      ["before:2026/3/10", ""],
    ]) {
      assert.equal(await subjectsOf(agent, args), subjects, JSON.stringify(args));
    }
    const id = await agent.propose({ reply_to_id: (await agent.find({})).id });
    assert.match((await readBack(await owner.release(agent, id))).text, /10 Mar 2026 at 11:30/);
  });

  test("attachments are searched for a token that may read them, and never their codes", async () => {
    const large = `${"A line of a long report.\n".repeat(20_000)}The narwhal.`;
    const lease = word(
      `<w:p>${wordRun("The walrus clause. Your verification code is 482913.")}</w:p>`,
    );
    const owner = await world.owner({
      INBOX: [
        mail({ Subject: "A", files: [{ name: "lease.docx", content: lease }] }),
        mail({ Subject: "B", files: [{ name: "report.txt", content: large }] }),
      ],
    });
    const [wide, narrow] = [await owner.agent(), await owner.agent("read-only")];
    const hit = await wide.find("walrus");
    assert.equal(hit.snippet_from, "lease.docx");
    assert.match(hit.snippet, /walrus clause.*\[code hidden\]/);
    assert.equal(await subjectsOf(wide, "narwhal"), "B");
    assert.equal(await subjectsOf(wide, "482913 OR 4829*"), "");
    const { messages, notes } = await narrow.call("mail_search", { query: "walrus" });
    assert.deepEqual(messages, []);
    assert.match(notes[0], /attachments was not searched/);
  });

  test("what a snippet has shown counts as read", async () => {
    const [sale, loan] = [
      "Halvorsen agreed to sell the northern warehouse for 4.2 million in March.",
      "Lindqvist will lend us the whole sum at three percent until the end of June.",
    ];
    const files = [{ name: "loan.txt", content: FILLER + loan }];
    const owner = await world.owner({ INBOX: [mail({ text: FILLER + sale }), mail({ files })] });
    const agent = await owner.agent();
    for (const text of [sale, loan]) {
      assert.ok((await agent.find(text.split(" ")[0])).snippet.includes(text));
      const id = await agent.propose({ to: ["eve@example.net"], text });
      await assertWarns(owner, id, /^danger: The passage/m);
    }
  });

  test("a name is found in any order, in mail, contacts and the calendar", async () => {
    const owner = await world.owner({
      INBOX: [
        mail({ Subject: "A", From: '"Lund, Ada" <al@example.org>' }),
        mail({ Subject: "B", From: '"Ada K. Lund" <akl@example.org>' }),
        mail({ Subject: "C", From: "ada.lund@example.net" }),
        mail({ Subject: "D", From: "Ada Berg <ab@example.org>" }),
      ],
      Sent: [mail({ From: "me@example.com", To: '"Lund, Ada" <al@example.org>' })],
    });
    const guest = 'ATTENDEE;CN="Lund, Ada":mailto:al@example.org';
    const Work = { a: event("a", "20300304T100000Z", guest), b: event("b", "20300305T100000Z") };
    await owner.ok(["account", "set", "work", "--ics", icsFolder({ Work })]);
    await owner.sync();
    const agent = await owner.agent();
    assert.equal(await subjectsOf(agent, { from: "Ada Lund" }), "CBA");
    const { contacts } = await agent.call("contacts_search", { query: "Ada Lund" });
    const last = (await agent.find({ folder: "Sent" })).date;
    assert.equal(contacts.length, 3);
    assert.deepEqual(contacts[0], {
      name: "Lund, Ada",
      address: "al@example.org",
      messages: 2,
      written_to: 1,
      last,
    });
    const march = { start: "2030-03-01", end: "2030-04-01", query: "Ada Lund" };
    const { events } = await agent.call("calendar_events", march);
    assert.deepEqual(
      events.map((each) => each.title),
      ["a"],
    );
  });

  test("a long thread comes whole and in order, with the mail that arrives while it is read", async () => {
    const part = (n) =>
      mail({ id: `long-${n}`, text: `Point ${n}.`, References: "<long-0@example.org>" });
    const owner = await world.owner({ INBOX: Array.from({ length: 160 }, (_, n) => part(n)) });
    const agent = await owner.agent("read-only");
    const [{ thread_id }] = await agent.search({ limit: 1 });
    const first = await agent.call("mail_thread", { thread_id });
    await owner.deliver("INBOX", [part(160)]);
    await owner.sync();
    const rest = await agent.pages("mail_thread", { thread_id, cursor: first.next_cursor });
    assert.deepEqual(
      [first, ...rest].flatMap((page) => page.messages).map((each) => each.text.trim()),
      Array.from({ length: 161 }, (_, n) => `Point ${n}.`),
    );
    const blind = await agent.narrow({ mail: { read: { folders: ["Sent"] } } });
    await blind.refused("not_found", "mail_thread", { thread_id, cursor: first.next_cursor });
  });
});
