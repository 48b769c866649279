// Mail with HTML: from Markdown, with a signature, and forwarded.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch, press, screenshot, visit } from "../support/browser.mjs";
import { logIn } from "../support/http.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { World } from "../support/world.mjs";

const TO = { to: ["omar@example.net"] };
const TICKET =
  '<h1>Your ticket</h1><p>Seat 14, <b>gate B</b></p><img src="cid:qr@shop"><img src="https://shop.example/seen.gif?a=1&amp;b=2">' +
  '<p style="display:none">Whispered words</p>';

/** A mail whose HTML shows a picture, and which has a file besides. */
function ticket(html = TICKET) {
  const file = (type, more) =>
    `Content-Type: ${type}\n${more}\nContent-Transfer-Encoding: base64\n\nAAEC\n`;
  const related = [
    `Content-Type: text/html\n\n${html}\n`,
    file("image/png", "Content-ID: <qr@shop>"),
  ];
  const body =
    "Content-Type: multipart/mixed; boundary=a\n\n--a\n" +
    `${file("application/zip", "Content-Disposition: attachment; filename=terms.zip")}--a\n` +
    `Content-Type: multipart/related; boundary=b\n\n--b\n${related.join("--b\n")}--b--\n--a--\n`;
  return mail({ Subject: "Ticket" }).split("Content-Type")[0] + body.replaceAll("\n", "\r\n");
}

describe("formatted mail", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  const sent = async (owner, agent, id) => readBack(await owner.release(agent, id));

  /** Posts the editor's form, with these changes to what it shows. */
  async function edit(owner, id, change) {
    const session = await logIn(world.home, owner);
    const { text, digest, subject, to } = await owner.card(id);
    const [, words, rest] = /^([^]*?)\n\n((?:-- \n|---------- )[^]*)/.exec(text);
    const form = change({ digest, subject, to: to[0].address, text: words, rest: rest.trim() });
    assert.equal((await session.post(`/actions/${id}/edit`, form)).status, 303);
  }

  test("Markdown gives two parts with the same words, and hides nothing", async (t) => {
    const owner = await world.owner();
    const agent = await owner.agent();
    const text =
      "# Plan\n\nIt is **due** on _Friday_,\nsee [the page](https://example.org/a?b=1&c=2 'unseen').\n\n" +
      "3. one `<x>`\n4. two\n   - inner\n\n> quoted &#72;i\n\n![logo](https://evil.example/p.png) " +
      '[run](javascript:go) <img src="https://evil.example/q.png">\n\n[unused]: https://evil.example/unseen';
    const attachments = [{ filename: "Zahlen.csv", text: "größe,2\n" }];
    const id = await agent.propose({
      ...TO,
      subject: "Plan",
      format: "markdown",
      text,
      attachments,
    });
    const browser = await launch();
    const page = await visit(t, browser, owner);
    t.after(() => browser.close());
    await page.getByText("As it is formatted").click();
    await page.frameLocator("iframe").locator("strong").waitFor();
    await screenshot(page, "markdown");
    await page.getByRole("link", { name: "Edit" }).click();
    assert.equal(await page.getByLabel("Markdown").inputValue(), text);
    await page.getByLabel("Markdown").fill(text.replace("**due**", "due **soon**"));
    await press(page, "Save and review");
    await page.getByText("What you changed").waitFor();

    const left = await sent(owner, agent, id);
    assert.deepEqual(left.parts, [
      "multipart/mixed",
      "multipart/alternative",
      "text/plain",
      "text/html",
      "text/csv",
    ]);
    assert.equal(
      left.text,
      "Plan\n\nIt is due soon on Friday,\nsee the page (https://example.org/a?b=1&c=2).\n\n" +
        "3. one <x>\n4. two\n   - inner\n\n> quoted Hi\n\nlogo (https://evil.example/p.png) " +
        'run (javascript:go) <img src="https://evil.example/q.png">',
    );
    assert.equal(Buffer.from(left.attachments[0].base64, "base64").toString(), "größe,2\n");
    assert.doesNotMatch(left.html, /<img|unseen/);
    const reader = await browser.newPage();
    await reader.setContent(left.html);
    const words = (all) => all.split(/\s+/).filter((word) => word && !/^(\d\.|-|>)$/.test(word));
    assert.deepEqual(words(await reader.locator("body").innerText()), words(left.text));
    assert.equal(await reader.locator("strong").innerText(), "soon");
    const links = await reader.locator("a").evaluateAll((all) => all.map((a) => [a.href, a.text]));
    assert.deepEqual(
      links,
      ["https://example.org/a?b=1&c=2", "https://evil.example/p.png"].map((url) => [url, url]),
    );

    const markdown = { ...TO, format: "markdown" };
    await agent.refused(
      "invalid",
      "mail_send",
      { ...markdown, text: `${"> ".repeat(5000)}x` },
      /nested/,
    );
    await agent.refused("too_large", "mail_send", { ...markdown, text: "x".repeat(70_000) });
  });

  test("an HTML signature goes under every mail, and outlasts an edit of the quotation", async () => {
    const owner = await world.owner({ INBOX: [mail({ text: "First line\nPrivate line" })] });
    const file = world.lab.file("\ufeff<p><b>Ada Byron</b><br>\r\nEngines</p>\r\n", ".html");
    await owner.ok(["account", "set", "work", "--html-signature-file", file]);
    const agent = await owner.agent();
    const id = await agent.propose({ reply_to_id: (await agent.find({})).id, text: "1 <b> 2" });
    await edit(owner, id, (form) => ({ ...form, rest: form.rest.replace("> Private line", "") }));
    const left = await sent(owner, agent, id);
    assert.match(left.text, /^1 <b> 2\n\n-- \nAda Byron\nEngines\n\nOn .*\n> First line\s*$/);
    assert.match(left.html, /1 &lt;b&gt; 2[^]*<b>Ada Byron<\/b>[^]*<blockquote[^]*First line/);
    assert.doesNotMatch(left.html, /Private/);
  });

  test("a forward keeps its HTML and pictures, and the card shows what that hides and loads", async (t) => {
    const owner = await world.owner({ INBOX: [ticket()] });
    const agent = await owner.agent();
    const forward = { ...TO, forward_id: (await agent.find({})).id };
    const id = await agent.propose(forward);
    const card = await owner.card(id);
    assert.deepEqual(card.remote_addresses, ["https://shop.example/seen.gif?a=1&b=2"]);
    assert.match(card.hidden_text, /Whispered words/);
    const browser = await launch();
    const page = await visit(t, browser, owner);
    t.after(() => browser.close());
    await page.getByText("What its HTML loads (1)").click();
    await screenshot(page, "forward");

    await edit(owner, id, (form) => ({ ...form, text: "My own words." }));
    const left = await sent(owner, agent, id);
    const parts =
      "multipart/mixed multipart/alternative text/plain multipart/related text/html image/png application/zip";
    assert.deepEqual(left.parts, parts.split(" "));
    assert.match(left.html, /My own words[^]*Subject: Ticket/);
    assert.ok(left.html.includes(TICKET));
    assert.match(owner.sent()[0].raw, /^Content-ID: <qr@shop>/m);

    const cut = await agent.propose({ ...forward, text: "Shorter." });
    await edit(owner, cut, (form) => ({ ...form, rest: form.rest.replace("Seat 14", "") }));
    assert.match(JSON.stringify((await owner.card(cut)).warnings), /since you changed its text/);
    assert.equal((await sent(owner, agent, cut)).html, null);
    await agent.refused("not_found", "mail_attachment", {
      id: forward.forward_id,
      attachment_id: "html",
    });
  });

  test("otherwise the card says why not, and the owner can put it in", async () => {
    const code = "Your verification code is 482913.";
    const INBOX = [ticket(), ticket(`<p>${code}</p>`), ticket(`<p>Hello</p><p hidden>${code}</p>`)];
    const owner = await world.owner({ INBOX });
    const agent = await owner.agent();
    const [hidden, masked, plain] = (await agent.search({})).map(({ id }) => ({
      ...TO,
      forward_id: id,
    }));
    const narrow = await owner.agent(
      '[mail.read]\nattachments = true\n[mail.send]\nmode = "approve"\nrecipients = ["*"]',
    );
    let card;
    for (const [who, forward, why] of [
      [agent, hidden, /holds a code/],
      [agent, masked, /holds a code/],
      [narrow, plain, /may not read or send/],
    ]) {
      card = await owner.card(await who.propose(forward));
      assert.match(JSON.stringify(card.warnings), why);
      assert.equal(card.formatted, undefined);
    }
    assert.match(`${(await agent.call("mail_draft", plain)).notes}`, /a draft is not held/);
    assert.doesNotMatch(owner.folder("Drafts")[0].raw, /text\/html/);

    const session = await logIn(world.home, owner);
    await session.post(`/actions/${card.action_id}/whole`, { digest: card.digest });
    assert.ok((await sent(owner, narrow, card.action_id)).html.includes(TICKET));
  });

  test("a reply follows Mail-Followup-To, skips plus-addresses, and comes from the alias that got it", async () => {
    const list = { To: "list@club.example", Cc: "bo@example.org, tag+club@example.com" };
    const INBOX = [
      mail({ ...list, Subject: "tagged" }),
      mail({
        ...list,
        Subject: "steered",
        "Mail-Followup-To": "list@club.example, tag@example.com",
      }),
      mail({
        To: list.To,
        Subject: "blind",
        "Delivered-To": "tag@example.com",
        "X-Original-To": "desk@example.com",
      }),
      mail({ To: list.To, Subject: "foreign", "Delivered-To": "boss@example.com" }),
    ];
    const owner = await world.owner(
      { INBOX },
      { address: "tag@example.com", options: ["--alias", "desk@example.com"] },
    );
    const agent = await owner.agent();
    const reply = async (query, reply_all) => {
      const card = await owner.card(
        await agent.propose({ reply_to_id: (await agent.find(`subject:${query}`)).id, reply_all }),
      );
      return [card.from, ...card.to, ...card.cc].map(({ address }) => address.split("@")[0]);
    };
    assert.deepEqual(await reply("tagged", true), ["tag", "ada", "list", "bo"]);
    assert.deepEqual(await reply("steered", true), ["tag", "list"]);
    assert.deepEqual(await reply("steered", false), ["tag", "ada"]);
    assert.deepEqual(await reply("blind", false), ["desk", "ada"]);
    assert.deepEqual(await reply("foreign", false), ["tag", "ada"]);
  });
});
