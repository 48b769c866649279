// Replies, forwards, drafts and mailbox changes, as the servers receive them.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { logIn } from "../support/http.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const bare = (people) => people.map(({ name, address }) => ({ name, address }));
const BYTES = Buffer.from(Array.from({ length: 3000 }, (_, n) => (n * 7) % 256));
const FILE = { name: "plan.bin", type: "application/octet-stream", content: BYTES };

describe("writing", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  test("Python reads back exactly what the card showed", async () => {
    const options = ["--display-name", "Søren Øst", "--signature", "Søren\n東京"];
    const owner = await world.owner({ INBOX: [mail({ files: [FILE] })] }, { options });
    const agent = await owner.agent();
    const source = await agent.call("mail_read", { id: (await agent.find({})).id });
    const text = `.\n.leading dot\nFrom here \n${"längé ".repeat(400)}\n\tשלום 🙂`;
    const subject = `=?utf-8?q?not_encoded?= 会議の件 ${"Привет ".repeat(20)}end`;
    const id = await agent.propose({
      to: ['"Lund, Ada" <Ada@Example.ORG>', "山田 太郎 <taro@bücher.example>"],
      cc: ["محمد <m@example.net>"],
      bcc: ["hidden@example.net"],
      subject,
      text,
      attachments: [
        { id: source.id, attachment_id: source.attachments[0].id },
        {
          filename: 'Übersicht "März"; 表.txt',
          content_type: "text/plain",
          base64: btoa("a\nb\r\n"),
        },
      ],
    });
    const card = await owner.card(id);
    assert.deepEqual([card.subject, card.text.trimEnd()], [subject, `${text}\n\n-- \nSøren\n東京`]);
    const sent = await owner.release(agent, id);
    const read = await readBack(sent);
    assert.deepEqual([read.from, read.to, read.cc], [[card.from], card.to, card.cc].map(bare));
    assert.deepEqual([read.subject, read.text], [card.subject, card.text]);
    assert.deepEqual(
      sent.rcpt_to,
      [...card.to, ...card.cc, ...card.bcc].map((person) => person.address),
    );
    assert.deepEqual(sent.rcpt_to, [
      "Ada@example.org",
      "taro@xn--bcher-kva.example",
      "m@example.net",
      "hidden@example.net",
    ]);
    assert.deepEqual(
      read.attachments.map(({ base64, ...file }) => ({ ...file, size: atob(base64).length })),
      card.attachments,
    );
    assert.deepEqual(
      read.attachments.map((file) => file.base64),
      [BYTES.toString("base64"), btoa("a\nb\r\n")],
    );
    assert.ok(!sent.raw.includes("hidden@"));
    assert.match(owner.folder("Sent")[0].raw, /^Bcc: .*hidden@example\.net/m);
  });

  test("a reply goes out from the alias that was written to", async () => {
    const original = mail({
      To: "desk@example.com",
      Cc: "me@example.com, omar@example.net",
      Subject: "RE: Re: Plan",
    });
    const owner = await world.owner(
      { INBOX: [original] },
      { options: ["--alias", "desk@example.com"] },
    );
    const agent = await owner.agent("replies");
    const onlyAlias = mail({ To: "desk@example.com", text: "aliased" });
    const id = await agent.propose({ reply_to_id: (await agent.find({})).id, reply_all: true });
    const sent = await owner.release(agent, id);
    assert.deepEqual(
      [sent.rcpt_to, (await readBack(sent)).subject],
      [["ada@example.org", "omar@example.net"], "Re: Plan"],
    );
    await owner.deliver("INBOX", [onlyAlias]);
    await owner.sync();
    const second = await owner.release(
      agent,
      await agent.propose({ reply_to_id: (await agent.find("aliased")).id }),
    );
    assert.equal(second.mail_from, "desk@example.com");
  });

  test("a forward carries the text, and the files if the grant allows them", async () => {
    const owner = await world.owner({
      INBOX: [mail({ Subject: "Plan", text: "Here it is.", files: [FILE] })],
    });
    const agent = await owner.agent();
    const forward = {
      forward_id: (await agent.find({})).id,
      to: ["omar@example.net"],
      text: "See below.",
    };
    const read = await readBack(await owner.release(agent, await agent.propose(forward)));
    assert.deepEqual([read.subject, read.in_reply_to], ["Fwd: Plan", ""]);
    assert.match(read.text, /^See below\.[^]*From: Ada Lund <ada@example\.org>[^]*Here it is\./);
    assert.deepEqual(
      read.attachments.map((file) => file.base64),
      [BYTES.toString("base64")],
    );
    assert.equal(owner.folder("INBOX")[0].flags, "");

    const narrow = await owner.agent(
      '[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["*"]',
    );
    const { action_id, notes } = await narrow.call("mail_send", forward);
    assert.match(notes.join(), /plan\.bin.*left out/);
    assert.deepEqual((await owner.card(action_id)).attachments, []);
  });

  test("a rewritten draft keeps its thread and files, and purges nothing else", async () => {
    const owners = [mail({ Subject: "The owner's own" }), mail({ Subject: "Marked deleted" })];
    const owner = await world.owner({ INBOX: [mail({ id: "asked" })], Drafts: owners });
    await world.lab.run("imap", owner.address, "SELECT Drafts", "STORE 2 +FLAGS (\\Deleted)");
    const agent = await owner.agent();
    const attachments = ["kept", "kept as well\xff"].map((bytes, number) => ({
      filename: `kept-${number}.txt`,
      base64: btoa(bytes),
    }));
    const first = { reply_to_id: (await agent.find({})).id, text: "First.", attachments };
    const { draft_id } = await agent.call("mail_draft", first);
    assert.equal((await agent.call("mail_draft", first)).draft_id, draft_id);
    assert.equal(
      (await agent.call("mail_draft", { draft_id, text: "Second." })).draft_id,
      draft_id,
    );
    const drafts = owner.folder("Drafts");
    const [ours, ...more] = drafts.filter((draft) => draft.raw.includes("X-Postern-Agent"));
    assert.deepEqual([drafts.length, more, ours.flags], [3, [], "DS"]);
    for (const part of ["In-Reply-To: <asked@example.org>", "Second."])
      assert.ok(ours.raw.includes(part));
    for (const { filename, base64 } of attachments)
      assert.match(
        ours.raw,
        new RegExp(`filename="?${filename}"?\\s+${base64.replaceAll("+", "\\+")}\\s`),
      );

    await (await owner.agent()).refused("not_found", "mail_draft", { draft_id, text: "Mine now." });
    await owner.release(agent, await agent.propose({ draft_id, text: "Final." }));
    assert.equal(owner.folder("Drafts").length, 2);
    await agent.refused("conflict", "mail_draft", { draft_id, text: "Too late." });
  });

  test("a mail that was a draft is the only draft once it moves to Drafts", async () => {
    const owner = await world.owner();
    const agent = await owner.agent();
    const session = await logIn(world.home, owner);
    await agent.call("mail_draft", { to: ["kim@example.net"], text: "Another." });
    for (const change of [{}, { text: "Final." }]) {
      const { draft_id } = await agent.call("mail_draft", {
        to: ["ada@example.org"],
        text: "First.",
      });
      const { action_id: id } = await agent.call("mail_send", { draft_id, ...change });
      const { digest } = await owner.card(id);
      assert.equal((await session.post(`/actions/${id}/to-drafts`, { digest })).status, 303);
      await agent.refused("conflict", "mail_draft", { draft_id, text: "Too late." });
    }
    const texts = owner.folder("Drafts").map(({ raw }) => /Another|First|Final/.exec(raw)[0]);
    assert.deepEqual(texts.sort(), ["Another", "Final", "First"]);
  });

  test("a draft that the owner took over in a mail program is not sent from the dashboard", async () => {
    const owner = await world.owner();
    const agent = await owner.agent();
    const { draft_id } = await agent.call("mail_draft", {
      to: ["ada@example.org"],
      text: "Draft.",
    });
    const session = await logIn(world.home, owner);
    const [, digest] = /name="digest" value="(\w+)"/.exec(
      (await session.get(`/drafts/${draft_id}`)).text,
    );
    await world.lab.run("imap", owner.address, "SELECT Drafts", "MOVE 1 Sent");
    assert.equal((await session.post(`/drafts/${draft_id}/send`, { digest })).status, 409);
    await owner.assertSentOnly(0);
  });

  test("marks, flags and moves are undone to the exact earlier state", async () => {
    const owner = await world.owner({ INBOX: [mail(), mail(), mail({ text: "untouched" })] });
    await world.lab.run(
      "imap",
      owner.address,
      "SELECT INBOX",
      "STORE 1 +FLAGS (\\Seen \\Answered)",
    );
    await owner.sync();
    const before = world.lab.snapshot(owner.address);
    const agent = await owner.agent();
    const ids = (await agent.search({})).slice(1).map((each) => each.id);
    const done = await agent.call("mail_organize", {
      ids,
      unread: false,
      flagged: true,
      move_to: "Archive",
    });
    assert.equal(done.state, "done");
    assert.deepEqual(
      owner
        .folder("Archive")
        .map((copy) => copy.flags)
        .sort(),
      ["FRS", "FS"],
    );
    assert.deepEqual(
      (await agent.search({ folder: "Archive" })).map((each) => each.id),
      ids,
    );

    const [undo] = (await world.home.ok(["actions", "undo", done.action_id])).split(" ");
    await until("it is undone", async () => (await owner.card(undo)).state === "done");
    assert.deepEqual(world.lab.snapshot(owner.address), before);
    await world.home.fails(["actions", "undo", done.action_id], /undone already/);
  });
});
