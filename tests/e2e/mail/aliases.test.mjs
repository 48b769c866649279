// A reply goes out from the address that was written to.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch, openDashboard } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const [DESK, SHOP] = ["desk@example.com", "shop@example.com"];
const options = ["--alias", DESK, "--alias", SHOP];

describe("aliases", () => {
  let world;
  before(async () => (world = await World.start('[outbox]\nundo = "1s"')));
  after(() => world.stop());

  async function assertFrom(sent, address, why) {
    const [from] = (await readBack(sent)).from;
    assert.deepEqual([sent.mail_from, from.address], [address, address], why);
  }

  test("To counts before Cc, and Reply-To not at all", async () => {
    const cases = {
      direct: [{ To: "Shop <SHOP@example.com>", Cc: `me@example.com, ${DESK}` }, SHOP],
      copied: [{ To: "omar@example.net", Cc: DESK }, DESK],
      own: [{ From: DESK, To: "omar@example.net", Cc: "me@example.com" }, DESK],
      list: [{ To: "list@example.net", "Reply-To": `${DESK}, ada@example.org` }],
    };
    const INBOX = Object.entries(cases).map(([Subject, [head]]) => mail({ Subject, ...head }));
    const owner = await world.owner({ INBOX }, { options });
    const agent = await owner.agent();
    const mails = await agent.search({});
    for (const [subject, [, address = owner.address]] of Object.entries(cases)) {
      const id = await agent.propose({ reply_to_id: mails.find((m) => m.subject === subject).id });
      assert.match(JSON.stringify((await owner.card(id)).from), new RegExp(address), subject);
      await assertFrom(await owner.release(agent, id), address, subject);
    }
  });

  test("a rewritten draft and the owner's edit keep it, and the card shows it", async (t) => {
    const owner = await world.owner({ INBOX: [mail({ To: DESK })] }, { options });
    const agent = await owner.agent();
    const reply = { reply_to_id: (await agent.find({})).id, text: "First." };
    const { draft_id } = await agent.call("mail_draft", reply);
    await agent.call("mail_draft", { draft_id, text: "Second." });
    assert.match(owner.folder("Drafts")[0].raw, /^From: .*desk@example\.com/m);
    const session = await logIn(world.home, owner);
    const { text } = await session.get(`/drafts/${draft_id}`);
    const [, digest] = /name="digest" value="(\w+)"/.exec(text);
    await session.post(`/drafts/${draft_id}/send`, {
      ...(await session.shown(`/drafts/${draft_id}`)),
      digest,
    });
    await assertFrom(await until("it leaves", () => owner.sent()[0]), DESK);

    const id = await agent.propose(reply);
    const browser = await launch();
    t.after(() => browser.close());
    const page = await openDashboard(browser, world.home.dashboard, owner);
    await page.locator(`a.item[href*="${id}"]`).click();
    await page.getByRole("link", { name: "Edit" }).click();
    await page.getByLabel("Text", { exact: true }).fill("Edited.");
    await page.getByRole("button", { name: "Save and review" }).click();
    await page.locator(".changes").waitFor();
    assert.match(await page.locator("main").innerText(), /From\s+desk@example\.com/);
    const sent = await owner.release(agent, id);
    assert.match(sent.raw, /Edited\./);
    await assertFrom(sent, DESK);
  });
});
