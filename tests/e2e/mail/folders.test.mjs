// What lies below Junk, Trash and Drafts, or doubles for one of them, is as closed as they are.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { CloudWorld } from "../support/cloud.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { mail } from "../support/mail.mjs";
import { output, tempFolder } from "../support/process.mjs";

describe("folders that inherit a role", () => {
  let world;
  before(async () => (world = await CloudWorld.start()));
  after(() => world.stop());

  const CLOSED = ["Papierkorb", "Papierkorb/Alt", "Entwürfe/Alt", "Corbeille", "Spamverdacht/a/b"];
  const OPEN = ["Projekte", "Projekte/Papierkorb"];
  const mailIn = (names) => Object.fromEntries(names.map((name) => [name, [mail()]]));
  const seenBy = async (agent) => (await agent.search({})).flatMap((one) => one.folders).sort();

  async function assertClosed(agentWith) {
    assert.deepEqual(await seenBy(await agentWith("[mail.read]")), OPEN);
    const roles = await agentWith('[mail.read]\nfolders = ["Trash", "Drafts", "Junk"]');
    assert.deepEqual(
      (await seenBy(roles)).filter((name) => name.includes("/")),
      [],
    );
    const named = await agentWith('[mail.read]\nfolders = ["Papierkorb/Alt"]');
    assert.deepEqual(await seenBy(named), ["Papierkorb/Alt"]);
  }

  test("over IMAP", async () => {
    const owner = await world.owner(mailIn([...CLOSED, ...OPEN]));
    await assertClosed((grant) => owner.agent(grant));
  });

  test("no grant moves mail below Sent or Drafts", async () => {
    const below = ["Sent/2020", "Drafts/Old"];
    const owner = await world.owner({
      INBOX: [mail()],
      "Sent/2020": [mail()],
      "Drafts/Old": [mail()],
    });
    const grant = `[mail.read]\n[mail.organize]\nfolders = ${JSON.stringify(below)}`;
    const agent = await owner.agent(grant);
    const ids = [(await agent.find({ folder: "INBOX" })).id];
    for (const move_to of below) await agent.refused("denied", "mail_organize", { ids, move_to });
  });

  test("at Gmail", async () => {
    const owner = await world.person("gmail.com");
    const inUtf7 = [...CLOSED, ...OPEN].map((name) => name.replace("ü", "&APw-"));
    const deliver = inUtf7.map((label) => ({ raw: mail(), labels: [label] }));
    await world.cloud.steer(`gmail/${owner.address}`, { deliver });
    await world.signIn(owner, "--no-calendar");
    await assertClosed((grant) => owner.agent(grant));
  });

  test("over Graph, whatever the well-known folders are called", async () => {
    const owner = await world.person("outlook.com");
    const outlook = (wish) => world.cloud.steer(`graph-mail/${owner.address}`, wish);
    for (const folder of [...CLOSED, ...OPEN, "deleteditems/Old"]) {
      await outlook({ folder, deliver: [mail()] });
    }
    await outlook({ folder: "deleteditems", rename: "Weg" });
    await world.signIn(owner, "--no-calendar");
    await assertClosed((grant) => owner.agent(grant));
  });

  test("in a Maildir, also by the owner's choice, and in a mirror that knew no better", async () => {
    const { home } = world;
    const owner = await localOwner(home);
    const root = tempFolder();
    const exchange = ["Kalender", "Kontakte", "Aufgaben", "Notizen", "Journal"];
    for (const name of [...CLOSED, ...OPEN, ...exchange, "Werbung", "Werbung/Alt"]) {
      for (const part of ["cur", "new"]) mkdirSync(join(root, name, part), { recursive: true });
      writeFileSync(join(root, name, "cur", "1.test:2,"), mail());
    }
    const account = ["--address", "me@example.org", "--maildir", root, "--folder", "Junk=Werbung"];
    await owner.ok(["account", "add", "old", ...account]);
    await owner.ok(["sync"]);
    let tokens = 0;
    const agentWith = async (grant) => {
      const file = join(tempFolder(), "grant.toml");
      writeFileSync(file, grant);
      const token = await owner.ok(["token", "create", `t${++tokens}`, "--grant", file]);
      return new Agent(home, token.trim());
    };
    await assertClosed(agentWith);

    const id = (await home.sql("SELECT id FROM accounts WHERE name = 'old'")).trim();
    const forget = "UPDATE folders SET role = substr(role, 1, instr(role, '/') - 1)";
    await output("sqlite3", ["-cmd", ".timeout 5000", join(home.path, `mirrors/${id}.db`), forget]);
    await owner.ok(["sync"]);
    await assertClosed(agentWith);
  });
});
