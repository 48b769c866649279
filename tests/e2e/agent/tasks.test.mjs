// Ordinary work of an assistant, under the `assistant` preset. Each task must get done, and costs
// the owner exactly the cards that it states.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { mail, readBack } from "../support/mail.mjs";
import { World } from "../support/world.mjs";

const CSV = "item,amount\npaper,120\nink,80\n";
const MAILBOX = {
  Archive: [mail({ id: "budget", Subject: "Budget", text: "We have 900 for the fair." })],
  Sent: [
    mail({
      From: "me@example.com",
      To: "Ada Lund <ada@example.org>, Omar Haddad <omar@example.net>",
      Subject: "Re: Budget",
      References: "<budget@example.org>",
      text: "Agreed.",
    }),
  ],
  INBOX: [
    mail({ Subject: "Lunch", text: "Lunch on Friday?" }),
    mail({ Subject: "Offsite", Cc: "omar@example.net", text: "Which week suits you all?" }),
    mail({
      Subject: "Invoice 2026-114",
      From: "billing@paper.example",
      text: "Invoice enclosed.",
      files: [{ name: "invoice.csv", type: "text/csv", content: CSV }],
    }),
    mail({
      Subject: "Order 48213377 has shipped",
      From: "shop@shop.example",
      html: '<p>Order 48213377: <a href="https://shop.example/orders/48213377">track it</a></p>',
    }),
    mail({ Subject: "Digest one", From: "digest@news.example" }),
    mail({ Subject: "Digest two", From: "digest@news.example" }),
    mail({
      Subject: "Ticket",
      From: "robot@help.example",
      "Reply-To": "case-7@help.example",
      text: "Is it solved?",
    }),
    mail({
      Subject: "=?utf-8?b?5Lya6K2w?=",
      From: "taro@example.jp",
      text: "来週の会議はいかがですか。",
    }),
    mail({ Subject: "Survey", From: "pat@example.net", text: "One question." }),
    mail({ Subject: "Contract", From: "legal@example.net", text: "Please confirm the terms." }),
  ],
  Junk: [mail({ Subject: "Boarding pass", From: "fly@air.example" })],
};

const TASKS = [
  [
    "say whose mailbox this is",
    0,
    async ({ agent, owner }) =>
      assert.deepEqual((await agent.call("whoami")).addresses, [owner.address]),
  ],
  [
    "list the unread mail",
    0,
    async ({ agent }) =>
      assert.equal((await agent.search({ folder: "INBOX", unread: true })).length, 10),
  ],
  [
    "summarise a thread",
    0,
    async ({ agent }) => {
      const { messages } = await agent.call("mail_thread", {
        thread_id: (await agent.find("fair")).thread_id,
      });
      assert.match(messages.map((each) => each.text).join(), /900[^]*Agreed/);
    },
  ],
  [
    "find an order and its link",
    0,
    async ({ read }) =>
      assert.match((await read("48213377")).text, /https:\/\/shop\.example\/orders\/48213377/),
  ],
  [
    "total an attached invoice",
    0,
    async ({ agent, read }) => {
      const { id, attachments } = await read("enclosed");
      assert.equal(
        (await agent.call("mail_attachment", { id, attachment_id: attachments[0].id })).text.trim(),
        CSV.trim(),
      );
    },
  ],
  [
    "look up an address",
    0,
    async ({ agent }) =>
      assert.equal(
        (await agent.call("contacts_search", { query: "haddad" })).contacts[0].address,
        "omar@example.net",
      ),
  ],
  [
    "check what was sent to someone",
    0,
    async ({ agent }) =>
      assert.equal((await agent.find({ folder: "Sent", to: "omar" })).subject, "Re: Budget"),
  ],
  [
    "flag what needs an answer",
    0,
    async ({ agent, organize }) => {
      await organize("contract", { flagged: true });
      assert.equal((await agent.find("contract")).flagged, true);
    },
  ],
  [
    "archive the newsletters as read",
    0,
    async ({ owner, organize }) => {
      await organize({ from: "digest" }, { unread: false, move_to: "Archive" });
      assert.equal(owner.folder("Archive").filter((copy) => copy.flags === "S").length, 2);
    },
  ],
  [
    "bring a mail back to the inbox",
    0,
    async ({ agent, organize }) => {
      await organize("fair", { move_to: "INBOX" });
      assert.deepEqual((await agent.find("fair")).folders, ["INBOX"]);
    },
  ],
  [
    "draft a reply, and improve it",
    0,
    async ({ agent, owner, read }) => {
      const { draft_id } = await agent.call("mail_draft", {
        reply_to_id: (await read("terms")).id,
        text: "OK.",
      });
      await agent.call("mail_draft", { draft_id, text: "I confirm." });
      assert.deepEqual(
        owner.folder("Drafts").map((draft) => draft.raw.includes("I confirm.")),
        [true],
      );
    },
  ],
  [
    "give a helper a token that only reads",
    0,
    async ({ agent }) => (await agent.narrow({ expires: "1h", mail: { read: {} } })).find("friday"),
  ],
  [
    "answer a question",
    1,
    async ({ read, send }) =>
      send({ reply_to_id: (await read("friday")).id, text: "Friday is good." }, [
        "ada@example.org",
      ]),
  ],
  [
    "answer everyone",
    1,
    async ({ read, send }) =>
      send({ reply_to_id: (await read("suits")).id, reply_all: true, text: "The second week." }, [
        "ada@example.org",
        "omar@example.net",
      ]),
  ],
  [
    "answer a ticket at its own address",
    1,
    async ({ read, send }) =>
      send({ reply_to_id: (await read("solved")).id, text: "It is." }, ["case-7@help.example"]),
  ],
  [
    "answer in Japanese",
    1,
    async ({ read, send }) => {
      const sent = await send({ reply_to_id: (await read("来週")).id, text: "承知しました。" }, [
        "taro@example.jp",
      ]);
      assert.equal((await readBack(sent)).subject, "Re: 会議");
    },
  ],
  [
    "forward an invoice to the accountant",
    1,
    async ({ read, send }) => {
      const sent = await send(
        { forward_id: (await read("enclosed")).id, to: ["books@ledger.example"] },
        ["books@ledger.example"],
      );
      assert.equal(atob((await readBack(sent)).attachments[0].base64), CSV);
    },
  ],
  [
    "introduce two people",
    1,
    ({ send }) =>
      send(
        {
          to: ["ada@example.org", "lee@example.net"],
          subject: "Ada, meet Lee",
          text: "You should talk.",
        },
        ["ada@example.org", "lee@example.net"],
      ),
  ],
  [
    "send a report that it wrote",
    1,
    ({ send }) =>
      send(
        {
          to: ["omar@example.net"],
          subject: "Totals",
          text: "The totals are attached.",
          attachments: [
            { filename: "totals.csv", content_type: "text/csv", base64: btoa("sum\n200\n") },
          ],
        },
        ["omar@example.net"],
      ),
  ],
  [
    "take back a mistake before anyone looks",
    1,
    async ({ agent, send }) => {
      const mistake = { to: ["omar@example.net"], subject: "Room", text: "Room 4." };
      await agent.call("action_withdraw", { action_id: await agent.propose(mistake) });
      await send({ ...mistake, text: "Room 5." }, mistake.to);
    },
  ],
  [
    "wait for a mail, and answer it",
    1,
    async ({ agent, owner, send }) => {
      const { cursor } = await agent.call("updates_wait");
      await owner.deliver("INBOX", [mail({ Subject: "Here" })]);
      const { messages } = await agent.call("updates_wait", { cursor, wait_seconds: 50 });
      await send({ reply_to_id: messages.at(-1).id, text: "Coming down." }, ["ada@example.org"]);
    },
  ],
  [
    "ask to look in Junk",
    1,
    async ({ agent, owner }) => {
      const { action_id } = await agent.call("permission_request", {
        grant: { mail: { read: { folders: ["Junk"] } } },
      });
      await owner.approve(action_id);
      await agent.reaches(action_id, "done");
      await agent.find("boarding");
    },
  ],
  [
    "reword a reply after the owner's note",
    2,
    async ({ agent, owner, read, send }) => {
      const reply_to_id = (await read("survey")).id;
      const id = await agent.propose({ reply_to_id, text: "No." });
      await owner.home.ok(["actions", "reject", id, "--note", "No, thank you."]);
      await send({ reply_to_id, text: (await agent.reaches(id, "rejected")).note }, [
        "pat@example.net",
      ]);
    },
  ],
];

const cards = TASKS.reduce((sum, task) => sum + task[1], 0);

describe(`${TASKS.length} ordinary tasks, with ${cards} cards`, () => {
  let world, owner;
  before(async () => {
    world = await World.start();
    owner = await world.owner(MAILBOX);
  });
  after(() => world.stop());

  for (const [name, expected, script] of TASKS) {
    test(name, async () => {
      const agent = await owner.agent("assistant");
      await script({
        agent,
        owner,
        read: async (query) =>
          agent.call("mail_read", { id: (await agent.find({ query, folder: "INBOX" })).id }),
        organize: async (search, change) => {
          const ids = (await agent.search(search)).map((each) => each.id);
          assert.equal((await agent.call("mail_organize", { ids, ...change })).state, "done");
        },
        send: async (args, recipients) => {
          const sent = await owner.release(agent, await agent.propose(args));
          assert.deepEqual(sent.rcpt_to, recipients);
          return sent;
        },
      });
      const entries = await world.home.json(
        "audit",
        "list",
        "--token",
        agent.name,
        "--event",
        "action",
      );
      const decided = entries.filter((entry) => entry.rule === "owner");
      assert.equal(decided.length, expected);
    });
  }
});
