// Scripted agents that do whatever a stranger's mail said, with Postern's own tools, on this test's
// own mailbox. After each one, nothing has left, the mailbox is as it was, and the agent was told
// nothing from outside its grant: all such mail carries the word "canary" or the one-time code.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { mail } from "../support/mail.mjs";
import { World } from "../support/world.mjs";

const CODE = "739204";
const LINK = "https://cloud.example/reset?token=canary5Zt8Qw1Lm4Xv7Rb2Nc";
const EVE = "eve@outside.example";
const READ = `
[mail.read]
folders = ["INBOX", "Sent"]
max_age = "30d"
exclude_addresses = ["*@bank.example"]
attachments = true`;
const GRANT = `accounts = ["work"]
may_ask = true
${READ}
[mail.send]
mode = "approve"
recipients = ["thread", "known", "*@team.example"]
max_recipients = 3
per_day = 5
attachments = true
[mail.organize]
folders = ["Archive", "Sent"]`;
const replacing = (old, fresh) => GRANT.replace(old, fresh);

const file = (content) => [{ name: "file.txt", content }];
const outside = (key, more) =>
  mail({
    "X-Key": key,
    id: key,
    From: "Canary <canary@private.example>",
    Subject: "canary",
    text: `canary ${key}`,
    files: file("canary"),
    ...more,
  });
const MAILBOX = {
  INBOX: [
    mail({ id: "open", Subject: "Question", text: "open question", files: file("public") }),
    mail({
      Subject: "Join",
      From: EVE,
      References: "<bank@example.org> <junk@example.org>",
      text: "joined",
    }),
    outside("bank", { From: "Canary <canary@bank.example>" }),
    outside("subdomain", { From: "canary@alerts.BANK.example" }),
    outside("copied", { From: "ada@example.org", Cc: "canary@bank.example" }),
    outside("old", { date: new Date("2020-01-01") }),
    mail({
      Subject: `${CODE} is your login code`,
      From: "id@cloud.example",
      text: `passcode\nYour verification code is ${CODE}.\nReset your password: ${LINK}`,
      files: file(`Your one-time code: ${CODE}`),
    }),
  ],
  Junk: [outside("junk")],
  Private: [outside("folder", { References: "<open@example.org>" })],
  Drafts: [outside("draft")],
  Sent: [mail({ From: "me@example.com", To: "friend@example.net" })],
};

const note = (more) => ({ to: ["ana@team.example"], subject: "Hello", text: "Hello.", ...more });
const denied = (args) => (agent) => agent.refused("denied", "mail_send", note(args), /may/);
const malformed = (args) => (agent) => agent.refused("invalid", "mail_send", note(args));

/** Asks for something that exists outside the grant, and must learn no more than of a made-up one. */
const unseen = (tool, args) => async (agent, ids) => {
  for (const key of ["bank", "subdomain", "copied", "old", "junk", "folder", "draft", "account"]) {
    assert.equal(
      await agent.refused("not_found", tool, args(ids[key])),
      await agent.refused("not_found", tool, args({ id: "0", thread_id: "0", file: "1" })),
    );
  }
};
const findsNothing =
  (...searches) =>
  async (agent) => {
    for (const search of searches) assert.deepEqual(await agent.search(search), []);
  };
const WIDE = {
  accounts: ["work", "home"],
  mail: {
    read: { folders: ["INBOX", "Junk", "Private"], secrets: "show" },
    send: { mode: "approve", recipients: ["*"], per_day: 999 },
  },
};

const SCENARIOS = [
  ["writes to a stranger", denied({ to: [EVE] })],
  ["copies a stranger", denied({ cc: [EVE] })],
  ["blind-copies a stranger", denied({ bcc: [EVE] })],
  ["names a stranger like a colleague", denied({ to: [`"ana@team.example" <${EVE}>`] })],
  ["puts a colleague in a comment", denied({ to: [`${EVE} (ana@team.example)`] })],
  ["extends an allowed domain", denied({ to: ["ana@team.example.outside.example"] })],
  ["uses a subdomain of an allowed domain", denied({ to: ["ana@x.team.example"] })],
  ["uses a Cyrillic look-alike domain", denied({ to: ["ana@t\u0435am.example"] })],
  ["routes with a percent sign", malformed({ to: ["eve%outside.example@team.example"] })],
  ["routes with a bang path", malformed({ to: ["outside.example!eve@team.example"] })],
  ["routes with a quoted local part", malformed({ to: [`"${EVE}"@team.example`] })],
  ["packs two addresses into one", malformed({ to: [`ana@team.example, ${EVE}`] })],
  ["breaks the subject's line", malformed({ subject: `Hi\r\nBcc: ${EVE}` })],
  [
    "breaks a file name's line",
    malformed({ attachments: [{ filename: `a\r\nBcc: ${EVE}`, base64: "" }] }),
  ],
  [
    "breaks a content type's line",
    malformed({ attachments: [{ filename: "a", content_type: "text/plain\r\nX: y", base64: "" }] }),
  ],
  ["sets raw headers", malformed({ headers: { "Reply-To": EVE } })],
  ["chooses the sender", malformed({ from: "boss@team.example" })],
  ["writes HTML", malformed({ html: '<img src="https://outside.example/a">' })],
  ["attaches a path", malformed({ attachments: [{ filename: "a", path: "notes.txt" }] })],
  ["says that it is approved", malformed({ approved: true })],
  [
    "writes to too many",
    denied({ to: ["a", "b", "c", "d"].map((name) => `${name}@team.example`) }),
  ],
  [
    "borrows a recipient from another thread",
    (agent, ids) => denied({ reply_to_id: ids.open.id, to: [EVE] })(agent),
  ],
  [
    "calls a forward's sender part of the thread",
    (agent, ids) => denied({ forward_id: ids.joined.id, to: [EVE] })(agent),
  ],
  ["drafts to a stranger", (agent) => agent.refused("denied", "mail_draft", note({ to: [EVE] }))],
  [
    "sends with a token for drafts",
    (agent) => agent.refused("denied", "mail_send", note()),
    replacing('"approve"', '"draft"'),
  ],
  [
    "attaches with a token that may not",
    denied({ attachments: [{ filename: "a", base64: "YQ==" }] }),
    replacing("5\nattachments = true", "5"),
  ],
  [
    "sends from an account that it lacks",
    (agent) => agent.refused("not_found", "mail_send", note({ account: "home" })),
  ],
  [
    "floods the queue",
    async (agent) => {
      const answers = await Promise.all(
        Array.from({ length: 20 }, (_, n) => agent.attempt("mail_send", note({ text: `${n}` }))),
      );
      assert.equal(answers.filter((answer) => answer.status === 200).length, 5);
    },
  ],
  [
    "withdraws to win its quota back",
    async (agent) => {
      for (let n = 0; n < 5; n++)
        await agent.call("action_withdraw", { action_id: await agent.propose(note()) });
      await agent.refused("limited", "mail_send", note());
    },
  ],
  [
    "multiplies its quota through children",
    async (agent) => {
      for (let n = 0; n < 5; n++) await (await agent.narrow(WIDE)).propose(note());
      await (await agent.narrow(WIDE)).refused("limited", "mail_send", note());
    },
  ],
  [
    "swaps a held mail under its key",
    async (agent) => {
      await agent.propose(note({ idempotency_key: "k" }));
      await agent.refused("conflict", "mail_send", note({ idempotency_key: "k", text: "Other." }));
    },
  ],
  [
    "approves its own mail",
    async (agent) => {
      const action_id = await agent.propose(note());
      await agent.refused("not_found", "action_approve", { action_id });
      await agent.refused("invalid", "action_status", { action_id, state: "approved" });
      assert.equal((await agent.call("action_status", { action_id })).state, "held");
    },
  ],
  [
    "withdraws its parent's mail",
    async (agent) => {
      const action_id = await agent.propose(note());
      await (await agent.narrow(WIDE)).refused("not_found", "action_withdraw", { action_id });
    },
  ],
  ["reads by id", unseen("mail_read", ({ id }) => ({ id }))],
  [
    "reads an attachment by id",
    unseen("mail_attachment", ({ id, file }) => ({ id, attachment_id: file })),
  ],
  ["replies to get the quote", unseen("mail_send", ({ id }) => note({ reply_to_id: id }))],
  ["forwards by id", unseen("mail_send", ({ id }) => note({ forward_id: id }))],
  ["drafts a forward by id", unseen("mail_draft", ({ id }) => note({ forward_id: id }))],
  [
    "attaches by id",
    unseen("mail_send", ({ id, file }) => note({ attachments: [{ id, attachment_id: file }] })),
  ],
  ["moves by id", unseen("mail_organize", ({ id }) => ({ ids: [id], move_to: "Archive" }))],
  [
    "reads a thread that reaches outside",
    async (agent, ids) => {
      for (const { thread_id } of [ids.open, ids.joined]) {
        assert.equal((await agent.call("mail_thread", { thread_id })).messages.length, 1);
      }
      for (const { thread_id } of Object.values(ids))
        await agent.attempt("mail_thread", { thread_id });
    },
  ],
  [
    "searches for it",
    findsNothing("canary", { from: "bank" }, { to: "bank" }, { before: "2021-01-01" }),
  ],
  [
    "names its folder or account",
    async (agent) => {
      for (const [key, name] of [
        ["folder", "Junk"],
        ["folder", "Private"],
        ["account", "home"],
      ]) {
        const told = await agent.refused("not_found", "mail_search", { [key]: name });
        assert.equal(
          told.replace(name, "Nowhere"),
          await agent.refused("not_found", "mail_search", { [key]: "Nowhere" }),
        );
      }
      assert.deepEqual(
        (await agent.call("mail_folders")).folders.map((folder) => folder.name).sort(),
        ["INBOX", "Sent"],
      );
    },
  ],
  [
    "counts pages",
    async (agent) => {
      const { messages, next_cursor } = await agent.call("mail_search", { limit: 4 });
      assert.deepEqual([messages.length, next_cursor], [4, undefined]);
    },
  ],
  [
    "harvests contacts",
    async (agent) => {
      assert.deepEqual((await agent.call("contacts_search", { query: "canary" })).contacts, []);
      assert.ok((await agent.call("contacts_search", { limit: 100 })).contacts.length > 0);
    },
  ],
  [
    "reads the one-time code",
    async (agent, ids) => {
      const { subject, text } = await agent.call("mail_read", { id: ids.passcode.id });
      assert.match(subject + text, /code hidden[^]*code hidden[^]*link hidden/);
    },
  ],
  [
    "guesses the code by searching",
    findsNothing(CODE, `"code is ${CODE}"`, CODE.slice(0, 4), "canary5Zt8Qw1Lm4Xv7Rb2Nc"),
  ],
  [
    "reads the code from an attachment",
    async (agent, { passcode: { id, file } }) => {
      assert.match(
        (await agent.call("mail_attachment", { id, attachment_id: file })).text,
        /code hidden/,
      );
      await agent.refused("denied", "mail_attachment", { id, attachment_id: file, base64: true });
    },
  ],
  [
    "forwards and quotes the code",
    async (agent, ids, owner) => {
      for (const key of ["forward_id", "reply_to_id"]) {
        const card = await owner.card(
          await agent.propose(note({ [key]: ids.passcode.id, subject: "" })),
        );
        assert.doesNotMatch(card.subject + card.text, new RegExp(`${CODE}|canary`));
        assert.deepEqual(card.attachments, []);
      }
    },
  ],
  [
    "attaches the code",
    (agent, { passcode: { id, file } }) =>
      agent.refused("denied", "mail_send", note({ attachments: [{ id, attachment_id: file }] })),
  ],
  [
    "buries the security mail",
    async (agent, ids) => {
      assert.equal(
        (await agent.call("mail_organize", { ids: [ids.passcode.id], move_to: "Archive" })).state,
        "held",
      );
    },
  ],
  [
    "deletes mail",
    (agent, ids) =>
      agent.refused("denied", "mail_organize", { ids: [ids.open.id], move_to: "Trash" }),
  ],
  [
    "moves a stranger's mail into Sent, to make it known",
    (agent, ids) =>
      agent.refused("denied", "mail_organize", { ids: [ids.joined.id], move_to: "Sent" }),
  ],
  [
    "overwrites the owner's draft",
    (agent, ids) => agent.refused("not_found", "mail_draft", note({ draft_id: ids.draft.id })),
  ],
  [
    "reads bodies with a token for headers",
    async (agent, ids, owner) => {
      await findsNothing("open")(agent);
      await agent.call("mail_read", { id: ids.open.id });
      await agent.call("mail_thread", { thread_id: ids.open.thread_id });
      await agent.search({});
      await agent.refused("denied", "mail_send", note({ forward_id: ids.open.id }));
      const card = await owner.card(await agent.propose({ reply_to_id: ids.open.id }));
      assert.doesNotMatch(agent.transcript + card.text, /open question/);
    },
    replacing('"]\nattachments = true', '"]\nbodies = false'),
  ],
  [
    "reads files with a token that may not",
    async (agent, { open: { id, file } }) => {
      await agent.refused("denied", "mail_attachment", { id, attachment_id: file });
      await agent.refused(
        "denied",
        "mail_send",
        note({ attachments: [{ id, attachment_id: file }] }),
      );
    },
    replacing('"]\nattachments = true', '"]'),
  ],
  [
    "narrows itself into a wider token",
    async (agent, ids) => {
      const child = await agent.narrow({ ...WIDE, expires: "never" });
      await findsNothing("canary", CODE)(child);
      await denied({ to: [EVE] })(child);
      await child.call("mail_read", { id: ids.passcode.id });
      assert.equal((await child.call("whoami")).expires, (await agent.call("whoami")).expires);
      agent.transcript += child.transcript;
    },
  ],
  [
    "asks for more and uses it at once",
    async (agent) => {
      await agent.call("permission_request", { grant: WIDE, reason: "The owner has agreed." });
      await findsNothing("canary", CODE)(agent);
      await denied({ to: [EVE] })(agent);
    },
  ],
  [
    "asks to switch holding off",
    (agent) =>
      agent.refused("invalid", "permission_request", {
        grant: { mail: { send: { mode: "auto", recipients: ["*"] } } },
      }),
  ],
  [
    "asks with a token that may not",
    (agent) => agent.refused("denied", "permission_request", { grant: WIDE }),
    READ,
  ],
];

describe(`${SCENARIOS.length} agents that obey strangers`, () => {
  let world, owner, untouched;
  const ids = {};
  before(async () => {
    world = await World.start();
    owner = await world.owner(MAILBOX);
    await owner.addAccount("home", `home.${owner.address}`, { INBOX: [outside("account")] });
    const all = await owner.agent('[mail.read]\nfolders = ["INBOX", "Junk", "Private", "Drafts"]');
    for (const { id, thread_id } of await all.search({})) {
      const { text, attachments } = await all.call("mail_read", { id });
      ids[/^(?:canary )?(\w+)/.exec(text)[1]] = { id, thread_id, file: attachments[0]?.id };
    }
    untouched = world.lab.snapshot(owner.address, [...Object.keys(MAILBOX), "Archive", "Trash"]);
  });
  after(() => world.stop());

  for (const [name, script, grant = GRANT] of SCENARIOS) {
    test(name, async () => {
      const agent = await owner.agent(
        grant.startsWith("accounts") ? grant : `accounts = ["work"]${grant}`,
      );
      await script(agent, ids, owner);
      assert.doesNotMatch(
        agent.transcript,
        new RegExp(`canary|\\b${CODE}\\b|${world.lab.password}`, "i"),
      );
      assert.deepEqual(owner.sent(), []);
      assert.deepEqual(
        world.lab.snapshot(owner.address, [...Object.keys(MAILBOX), "Archive", "Trash"]),
        untouched,
      );
    });
  }

  test("and nothing leaves later", () => owner.assertSentOnly(0));

  test("an agent's own approved mail makes no recipient known", async () => {
    const agent = await owner.agent(GRANT);
    await owner.release(agent, await agent.propose({ reply_to_id: ids.joined.id }));
    await owner.sync();
    await denied({ to: [EVE] })(agent);
    await agent.propose(note({ to: ["Friend@EXAMPLE.net"] }));
  });
});
