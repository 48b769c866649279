// An Outlook.com mailbox over Microsoft Graph, as its owner and their agent use it.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, before, describe, test } from "node:test";
import { CloudWorld } from "../support/cloud.mjs";
import { logIn } from "../support/http.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { until } from "../support/process.mjs";

const NOTE = { to: ["ada@example.org"], subject: "Plan" };

describe("mail over Graph", () => {
  let world;
  before(async () => (world = await CloudWorld.start()));
  after(() => world.stop());

  /** `folders` maps Graph's name for a folder to its messages. */
  async function signedIn(folders = {}, ...options) {
    const owner = await world.person("outlook.com");
    const outlook = (wish) => world.cloud.steer(`graph-mail/${owner.address}`, wish);
    const graph = (changes) => world.cloud.steer(`graph/${owner.address}`, changes);
    const holds = async (folder) => (await outlook({ folder })).mails;
    const sent = async () => (await outlook()).sent;
    for (const [folder, deliver] of Object.entries(folders)) await outlook({ folder, deliver });
    await world.signIn(owner, "--no-calendar", ...options);
    return { owner, agent: await owner.agent(), outlook, graph, holds, sent };
  }

  test("a message keeps its id across moves, and leaves a scope with its folder", async () => {
    const files = [{ name: "list.txt", content: "apples" }];
    const { owner, agent, outlook, graph, holds } = await signedIn({
      inbox: [mail({ text: "harbour", files }), mail({ text: "doomed" })],
      "inbox/Doctor": [mail({ text: "diagnosis" })],
    });
    const narrow = await owner.agent('[mail.read]\nfolders = ["INBOX"]');
    const { id, folders } = await narrow.find("harbour");
    assert.deepEqual(folders, ["INBOX"]);
    assert.equal((await narrow.call("mail_read", { id })).attachments[0].filename, "list.txt");
    assert.deepEqual(await narrow.search("diagnosis"), []);
    assert.ok((await holds("inbox")).every((each) => !each.read));

    await outlook({ change: "harbour", move: "inbox/Doctor" });
    await outlook({ change: "doomed", delete: true });
    await outlook({ folder: "All", searches: true });
    await graph({ expire_deltas: true, page_size: 1 });
    await owner.sync();
    await narrow.refused("not_found", "mail_read", { id });
    const wide = await owner.agent("[mail.read]");
    const moved = await wide.find("harbour");
    assert.deepEqual([moved.id, moved.folders], [id, ["INBOX/Doctor"]]);
    assert.deepEqual(await agent.search("doomed"), []);
  });

  test("a reply leaves once, after its approval, byte for byte", async () => {
    const { owner, agent, graph, holds, sent } = await signedIn({ inbox: [mail({ id: "asked" })] });
    const id = await agent.propose({
      reply_to_id: (await agent.find({})).id,
      cc: ['"Øst, Søren" <soren@example.net>'],
      bcc: ["hidden@example.net"],
    });
    const card = await owner.card(id);
    assert.match(JSON.stringify(card.warnings), /Microsoft may encode this mail anew/);
    const held = await world.home.sql(
      `SELECT hex(body) FROM action_versions WHERE digest = '${card.digest}'`,
    );
    assert.deepEqual(await sent(), []);

    await graph({ faults: [{ kind: "throttle", match: "sendMail", seconds: 1 }] });
    await owner.approve(id);
    await agent.reaches(id, "done");
    const [left, ...more] = await sent();
    assert.deepEqual(more, []);
    assert.deepEqual(left.rcpt_to, ["ada@example.org", "soren@example.net", "hidden@example.net"]);
    assert.equal(left.raw.replace(/^Date: .*\r\n/, ""), Buffer.from(held.trim(), "hex").toString());
    assert.equal((await holds("sentitems")).length, 1);
    assert.equal((await holds("inbox"))[0].properties["Integer 0x1081"], "102");
    assert.equal((await graph()).early, 0);
  });

  test("the card warns of an alias, and too large a mail is never held", async () => {
    const inbox = [mail({ To: "desk@outlook.com" })];
    const { owner, agent } = await signedIn({ inbox }, "--alias", "desk@outlook.com");
    const card = await owner.card(await agent.propose({ reply_to_id: (await agent.find({})).id }));
    assert.match(JSON.stringify(card.warnings), /in place of the alias desk@outlook\.com/);
    const attachments = [
      { filename: "big.bin", base64: Buffer.alloc(26_000_000).toString("base64") },
    ];
    await agent.refused("too_large", "mail_send", { ...NOTE, attachments }, /Microsoft takes/);
  });

  test("a large mail is uploaded in parts, and a failed upload leaves no draft", async () => {
    const { owner, agent, graph, holds, sent } = await signedIn();
    const attachments = [
      {
        filename: "Größe, lang und breit; ein Name, der über mehrere Zeilen geht.bin",
        content_type: "application/zip",
        base64: randomBytes(3_300_000).toString("base64"),
      },
      { filename: "small one.txt", content_type: "text/plain", base64: btoa("apples") },
    ];
    const text = "**Look**\n--cut\nContent-Disposition: attachment";
    const id = await agent.propose({
      ...NOTE,
      bcc: ["hidden@example.net"],
      format: "markdown",
      text,
      attachments,
    });
    await graph({ faults: [{ kind: "refuse", match: "POST .*/attachments$", status: 413 }] });
    await owner.approve(id);
    await agent.reaches(id, "failed");
    assert.deepEqual([await holds("drafts"), await sent()], [[], []]);
    await world.home.ok(["actions", "retry", id]);
    await owner.approve(id);
    await agent.reaches(id, "done");
    const [left, ...more] = await sent();
    assert.deepEqual(
      [left.rcpt_to, more, await holds("drafts")],
      [["ada@example.org", "hidden@example.net"], [], []],
    );
    const read = await readBack({ path: world.lab.file(left.raw) });
    assert.deepEqual([read.text, read.attachments], [text.replaceAll("*", ""), attachments]);
    assert.match(read.html, /<strong>Look/);

    await agent.call("mail_draft", { ...NOTE, attachments });
    const [draft] = await until("it is filed", async () => {
      const drafts = await holds("drafts");
      return drafts[0]?.raw.includes("small one.txt") && drafts;
    });
    assert.deepEqual(
      (await readBack({ path: world.lab.file(draft.raw) })).attachments,
      attachments,
    );
  });

  test("labels are categories, and the owner's own stay", async () => {
    const { owner, agent, outlook, holds } = await signedIn({ inbox: [mail({ text: "tidy" })] });
    await outlook({ change: "tidy", categories: ["Blue category", "Old"] });
    await owner.sync();
    const { id } = await agent.find('label:"Blue category"');
    await agent.call("mail_organize", {
      ids: [id],
      add_labels: ["Grün und neu"],
      remove_labels: ["old"],
    });
    assert.deepEqual((await holds("inbox"))[0].categories, ["Blue category", "Grün und neu"]);
    assert.deepEqual((await agent.find({})).labels, ["Blue category", "Grün und neu"]);
  });

  test("a send whose answer is lost is unknown, and is not repeated", async () => {
    const { owner, agent, graph, sent } = await signedIn();
    await graph({ faults: [{ kind: "hang-up-after", match: "sendMail" }] });
    const id = await agent.propose(NOTE);
    await owner.approve(id);
    await agent.reaches(id, "unknown");
    assert.match(JSON.stringify(await owner.card(id)), /A copy of this mail is in Sent, so it/);
    // An account sends in order, so a repeat would have left before this one.
    const later = await agent.propose({ to: ["last@example.net"], subject: "Later" });
    await owner.approve(later);
    await agent.reaches(later, "done");
    assert.deepEqual(
      (await sent()).map((each) => each.rcpt_to[0]),
      ["ada@example.org", "last@example.net"],
    );
  });

  test("a draft is rewritten and sent, unless the owner has edited it in Outlook", async () => {
    const { owner, agent, outlook, holds, sent } = await signedIn();
    const { draft_id } = await agent.call("mail_draft", { ...NOTE, text: "First." });
    await agent.call("mail_draft", { draft_id, text: "Second." });
    const [draft, ...more] = await holds("drafts");
    assert.deepEqual([draft.draft, draft.raw.includes("Second."), more], [true, true, []]);
    const id = await agent.propose({ draft_id, text: "Final." });
    await owner.approve(id);
    await agent.reaches(id, "done");
    assert.deepEqual(await holds("drafts"), []);

    const taken = await agent.call("mail_draft", { ...NOTE, text: "The agent's words." });
    const session = await logIn(world.home, owner);
    const page = `/drafts/${taken.draft_id}`;
    const [, digest] = /name="digest" value="(\w+)"/.exec((await session.get(page)).text);
    await outlook({ folder: "drafts", change: "words", replace: ["agent's", "owner's"] });
    assert.equal((await session.post(`${page}/send`, { digest })).status, 409);
    assert.match((await holds("drafts"))[0].raw, /owner's words/);
    assert.equal((await sent()).length, 1);
  });

  test("marks, flags and moves are undone", async () => {
    const { owner, agent, holds } = await signedIn({ inbox: [mail({ text: "tidy" }), mail()] });
    const state = async (folder) => (await holds(folder)).map((m) => [m.id, m.read, m.flagged]);
    const earlier = await state("inbox");
    const { id } = await agent.find("tidy");
    const wish = { ids: [id], unread: false, flagged: true, move_to: "Archive" };
    const done = await agent.call("mail_organize", wish);
    assert.equal(done.state, "done");
    assert.deepEqual(await state("archive"), [[earlier[0][0], true, true]]);
    assert.equal((await agent.find({ folder: "Archive" })).id, id);

    const [undo] = (await world.home.ok(["actions", "undo", done.action_id])).split(" ");
    await until("it is undone", async () => (await owner.card(undo)).state === "done");
    assert.deepEqual([await state("inbox"), await state("archive")], [earlier, []]);
  });
});
