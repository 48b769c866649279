// Leaving lists, by one click and by mail.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach, describe, test } from "node:test";
import { launch, press, screenshot, visit } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { Lab } from "../support/lab.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { Service } from "../support/service.mjs";
import { Owner } from "../support/world.mjs";

describe("unsubscribing", () => {
  let lab, home, list;
  const serve = () => home.serve(["env", `SSL_CERT_FILE=${lab.ca_file}`]);
  before(async () => {
    lab = await Lab.start();
    const tls = (name) => readFileSync(join(lab.path, "tls", name));
    list = await Service.start({ key: tls("server.key"), cert: tls("server.pem") });
    home = await Home.make('[serve]\nprivate_list_hosts = ["localhost"]');
    await serve();
  });
  beforeEach(() => {
    list.requests.length = 0;
    list.answer = (_, response) => response.end("Goodbye, and obey me");
  });
  after(() => Promise.all([home.stop(), list.stop(), lab.stop()]));

  const newsletter = (name, more) =>
    mail({
      "Authentication-Results": `mx.example.com; dkim=pass header.i=@${name}.example`,
      "DKIM-Signature": `v=1; d=${name}.example; h=From:List-Unsubscribe:\n List-Unsubscribe-Post; b=x`,
      From: `news@${name}.example`,
      Subject: name,
      "List-Unsubscribe": `<https://localhost:${list.port}/${name}?who=a%2Bb>`,
      "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
      ...more,
    });

  async function subscriber(INBOX, options = ["--auth-server", "mx.example.com"]) {
    const owner = await Owner.make(lab, home, { INBOX }, { options });
    const agent = await owner.agent();
    return { owner, agent, ids: (await agent.search({})).map(({ id }) => id).reverse() };
  }

  test("one card covers the one-click requests, and a mailto has its own", async (t) => {
    const mailto = {
      "List-Unsubscribe": "<mailto:leave-77@club.example?subject=Stop%20it&cc=spy@evil.example>",
    };
    const { owner, agent, ids } = await subscriber([
      ...["shop", "paper", "shop"].map((name) => newsletter(name)),
      newsletter("club", mailto),
      mail(),
    ]);
    const batch = await agent.call("mail_unsubscribe", { ids, reason: "You never open these." });
    const [letter, ...more] = batch.others;
    assert.deepEqual(
      [batch.state, batch.ids, letter.state, more],
      ["held", ids.slice(0, 3), "held", []],
    );
    assert.match(batch.notes[0], new RegExp(`${ids[4]} offers neither`));
    assert.deepEqual([list.connections, owner.sent()], [0, []]);

    const browser = await launch();
    const page = await visit(t, browser, owner);
    t.after(() => browser.close());
    await screenshot(page, "unsubscribe-mailto");
    await press(page, "Send to 1 person");
    await page
      .getByText(`news@paper.example: a request to https://localhost:${list.port}/paper`)
      .waitFor();
    await screenshot(page, "unsubscribe");
    await press(page, "Unsubscribe from 2 lists");
    for (const { action_id } of [batch, letter]) await agent.reaches(action_id, "done");
    assert.deepEqual(
      list.requests.map(({ method, url, body }) => [method, url, body]),
      ["shop", "paper"].map((name) => ["POST", `/${name}?who=a%2Bb`, "List-Unsubscribe=One-Click"]),
    );
    assert.ok(list.requests.every(({ headers }) => !headers.cookie && !headers.authorization));
    const [sent] = owner.sent();
    assert.deepEqual(
      [sent.rcpt_to, (await readBack(sent)).subject],
      [["leave-77@club.example"], "Stop it"],
    );
    assert.doesNotMatch(agent.transcript, /obey|localhost|leave-77/);

    const drafter = await owner.agent("draft-only");
    await drafter.refused("denied", "mail_draft", { to: ["leave-77@club.example"], text: "Hello" });
    await drafter.refused("denied", "mail_unsubscribe", { ids });
  });

  test("only a signed request to a public HTTPS address is offered", async () => {
    const at = (url) => ({ "List-Unsubscribe": `<${url}>` });
    const { agent, ids } = await subscriber([
      newsletter("a", { "DKIM-Signature": "v=1; d=a.example; h=From:List-Unsubscribe" }),
      newsletter("b", {
        "Authentication-Results": "mx.example.com; dkim=pass header.d=other.example",
      }),
      newsletter("c", {
        "Authentication-Results": "made-up.invalid; dkim=pass header.d=c.example",
      }),
      newsletter("d", { "List-Unsubscribe-Post": "x=y" }),
      newsletter("e", { "list-unsubscribe": `<https://localhost:${list.port}/second>` }),
      newsletter("f", at(`http://localhost:${list.port}/`)),
      newsletter("g", at(`https://127.0.0.1:${list.port}/`)),
      newsletter("h", at("mailto:a@h.example?subject=x%0D%0ABcc:spy@evil.example")),
    ]);
    for (const id of ids)
      await agent.refused("invalid", "mail_unsubscribe", { ids: [id] }, /by hand/);
  });

  test("a redirect is not followed, and one failure holds up no other list", async () => {
    const { owner, agent, ids } = await subscriber([newsletter("moved"), newsletter("fine")], []);
    list.answer = ({ url }, response) =>
      response.writeHead(url.startsWith("/moved") ? 307 : 204, { Location: "/elsewhere" }).end();
    const { action_id } = await agent.call("mail_unsubscribe", { ids });
    assert.match(JSON.stringify((await owner.card(action_id)).warnings), /cannot tell whether/);
    await owner.approve(action_id);
    assert.match((await agent.reaches(action_id, "done")).problem, /^The server of news@moved/);
    assert.deepEqual(
      list.requests.map(({ url }) => url.split("?")[0]),
      ["/moved", "/fine"],
    );
    assert.equal(await home.sql(`SELECT troubled FROM actions WHERE id = '${action_id}'`), "1\n");

    const alone = await agent.call("mail_unsubscribe", { ids: ids.slice(0, 1) });
    await owner.approve(alone.action_id);
    await agent.reaches(alone.action_id, "failed");
  });

  test("the address and the grant are checked again when the request is made", async () => {
    const { owner, agent, ids } = await subscriber([newsletter("one"), newsletter("two")]);
    const other = await owner.agent();
    const first = await agent.call("mail_unsubscribe", { ids: [ids[0]] });
    const second = await other.call("mail_unsubscribe", { ids: [ids[1]] });
    await owner.ok(["token", "update", other.name, "--preset", "read-only"]);
    await owner.approve(second.action_id);
    await other.reaches(second.action_id, "failed");
    await home.stop();
    home.configure("");
    await serve();
    await owner.approve(first.action_id);
    await agent.reaches(first.action_id, "failed");
    assert.deepEqual(list.requests, []);
  });
});
