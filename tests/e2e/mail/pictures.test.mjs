// Photos and scanned pages: what a token with `pictures` sees, and what no token does.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { filesOf, mailWith, pdf, word, wordRun } from "../support/documents.mjs";
import { connect } from "../support/mcp.mjs";
import { ROOT, output } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const UPRIGHT = "red green blue black";
const CODE = "Your verification code is 482913.";
const FILES = "[mail.read]\nattachments = true\n";
const PICTURES = `${FILES}pictures = true\n`;

const pillow = (args, input) =>
  output("/usr/bin/python3", [join(ROOT, "tests/e2e/support/pictures.py"), ...args.map(String)], {
    input,
  });
const make = async (...args) => Buffer.from(await pillow(["make", ...args]), "base64");
const look = async (base64) => JSON.parse(await pillow(["look"], base64));

describe("pictures", () => {
  let world, owner, agent, photo;
  let delivered = 0;
  before(async () => {
    world = await World.start();
    owner = await world.owner();
    agent = await owner.agent();
    photo = await make("JPEG", 64, 32);
  });
  after(() => world.stop());

  async function deliver(contents, fields, folder = "INBOX") {
    const word = `batch${String.fromCharCode(97 + delivered++)}x`;
    await owner.deliver(folder, [
      mailWith(contents, { ...fields, Subject: `${fields?.Subject ?? ""} ${word}` }),
    ]);
    await owner.sync();
    return filesOf(agent, word);
  }

  async function seen(file, by = agent) {
    const { image, notes } = await by.call("mail_attachment", file);
    assert.ok(image, String(notes));
    const found = await look(image.base64);
    assert.deepEqual(found.size, [image.width, image.height]);
    return found;
  }

  async function withheld(file, why, by = agent) {
    const result = await by.call("mail_attachment", file);
    assert.ok(!result.image, "a picture was shown");
    assert.match(result.notes.join(" "), why);
    return result;
  }

  test("each MCP client gets an image block, small and without metadata", async (t) => {
    const large = await make("JPEG", 4000, 3000, 6);
    assert.ok(large.includes("Telltale"));
    const [file] = await deliver([large]);
    const { image } = await agent.call("mail_attachment", file);
    assert.deepEqual(await look(image.base64), {
      size: [1176, 1568],
      quarters: "blue red black green",
    });
    assert.doesNotMatch(Buffer.from(image.base64, "base64").toString("latin1"), /Telltale|Exif/);
    for (const era of ["legacy", "modern"]) {
      for (const transport of ["http", "stdio"]) {
        const client = await connect(agent, { era, transport });
        t.after(() => client.close());
        const { content, structuredContent } = await client.callTool({
          name: "mail_attachment",
          arguments: file,
        });
        assert.deepEqual(content.slice(1), [
          { type: "image", data: image.base64, mimeType: "image/jpeg" },
        ]);
        assert.deepEqual(structuredContent.image, {
          content_type: "image/jpeg",
          width: 1176,
          height: 1568,
        });
        assert.deepEqual(JSON.parse(content[0].text), structuredContent);
      }
    }
  });

  test("each format and orientation looks as Pillow shows it", async () => {
    const kinds = [
      ...[1, 2, 3, 4, 5, 6, 7, 8].map((orientation) => ["JPEG", 64, 32, orientation]),
      ["JPEG", 64, 32, 1, "CMYK"],
      ["PNG", 64, 32, 8],
      ["GIF", 64, 32],
      ["WEBP", 64, 32, 6],
    ];
    const pictures = await Promise.all(kinds.map((kind) => make(...kind)));
    for (const [i, file] of (await deliver(pictures)).entries())
      assert.deepEqual(
        await seen(file),
        await look(pictures[i].toString("base64")),
        String(kinds[i]),
      );
    const [clear, wide] = await deliver([
      await make("PNG", 8, 8, 1, "RGBA"),
      await make("PNG", 3136, 64),
    ]);
    assert.equal((await seen(clear)).quarters, "white white white white");
    assert.deepEqual(await seen(wide), { size: [1568, 32], quarters: UPRIGHT });
  });

  test("a picture that cannot be shown says why", async () => {
    const bomb = Buffer.from(photo);
    bomb.writeUInt32BE(0xea60ea60, bomb.indexOf(Buffer.from([0xff, 0xc0])) + 5);
    const cases = [
      [bomb, /60000 by 60000 pixels.*smaller/],
      [photo.subarray(0, 30), /damaged/],
      [(await make("PNG", 64, 32)).subarray(0, 120), /damaged/],
      ["\0\0\0\x18ftypheic", /not HEIC.*Ask the sender/],
    ];
    for (const [i, file] of (await deliver(cases.map(([bytes]) => bytes))).entries())
      await withheld(file, cases[i][1]);
  });

  test("a scan comes page by page, and a page with text as text", async () => {
    const [scan, mixed, other] = await deliver([
      await make("PDF", 200, 100),
      pdf("Dear Ada"),
      photo,
    ]);
    const first = await agent.call("mail_attachment", scan);
    assert.deepEqual([first.page, first.pages], [1, 2]);
    assert.deepEqual(await seen(scan), { size: [1568, 784], quarters: UPRIGHT });
    assert.equal((await seen({ ...scan, page: 2 })).quarters, "black blue green red");
    await withheld({ ...scan, page: 3 }, /no page 3\. The PDF has 2 pages/);
    await withheld(scan, /holds no text.*mail\.read\.pictures/, await owner.agent(FILES));

    assert.equal((await withheld(mixed, /Of its 2 pages.*scans: 2\./)).text, "Dear Ada");
    await withheld({ ...mixed, page: 1 }, /Page 1 has text/);
    assert.equal((await seen({ ...mixed, page: 2 })).quarters, "black black black black");
    await agent.refused("invalid", "mail_attachment", { ...other, page: 2 }, /no PDF/);
  });

  test("none without the grant's key, which narrowing can drop and never add", async () => {
    const [file] = await deliver([photo]);
    const read = (pictures) => ({ mail: { read: { attachments: true, pictures } } });
    const lesser = await owner.agent(`may_ask = true\n${FILES}`);
    for (const by of [lesser, await lesser.narrow(read(true)), await agent.narrow(read(false))])
      await withheld(file, /mail\.read\.pictures/, by);
    await seen(file, await agent.narrow(read(true)));
    assert.doesNotMatch(JSON.stringify(await lesser.call("whoami")), /photos/);
    assert.match(JSON.stringify(await agent.call("whoami")), /photos and scanned pages/);

    const { action_id } = await lesser.call("permission_request", { grant: read(true) });
    assert.match((await owner.card(action_id)).lines.join(), /^May see attached photos/);
    await owner.release(lesser, action_id);
    await seen(file, lesser);
    await assert.rejects(
      owner.agent("[mail.read]\n\npictures = true"),
      /line 3: .*Set attachments to true/,
    );
  });

  for (const [name, fields, why, folder] of [
    ["automatic mail", { "Auto-Submitted": "auto-generated" }, /automatic mail/],
    ["mail with a code", { text: CODE }, /holds a one-time code/],
    [
      "security mail",
      { Subject: "Security alert", text: "Your password was changed." },
      /access to an account/,
    ],
    ["a whole forward", { From: "me@example.com", id: "whole.1" }, /this forward/, "Sent"],
  ]) {
    test(`none from ${name}`, async () => {
      const [file] = await deliver([photo], fields, folder);
      await withheld(file, why);
      await withheld(file, why, await owner.agent(`${PICTURES}secrets = "show"`));
    });
  }

  test("none from a PDF with a code on another page", async () => {
    const [file] = await deliver([pdf(CODE)]);
    const { text } = await withheld({ ...file, page: 2 }, /holds a one-time code/);
    assert.match(text, /^Your verification code is \D+$/);
  });

  test("none from a mail with a code in another file", async () => {
    const [file] = await deliver([photo, word(`<w:p>${wordRun(CODE)}</w:p>`)]);
    await withheld(file, /holds a one-time code/);
    await withheld((await deliver([photo, ...Array(21).fill("x")]))[0], /too many other files/);
  });

  test("none from a draft to which the agent has attached it", async () => {
    const [file] = await deliver([photo], { Precedence: "bulk" });
    await agent.call("mail_draft", {
      to: ["ada@example.org"],
      subject: "Laundry",
      text: "Here.",
      attachments: [file],
    });
    await owner.sync();
    const reader = await owner.agent(`${PICTURES}folders = ["Drafts"]`);
    await withheld((await filesOf(reader, "laundry"))[0], /an agent wrote this mail/, reader);
  });

  test("a picture that was shown counts as read", async () => {
    const [file] = await deliver([photo]);
    const copies = async () =>
      Number(
        await world.home.sql(
          `SELECT count(*) FROM reads WHERE mail_id = '${file.id}' AND part LIKE 'copy:%'`,
        ),
      );
    await withheld(file, /pictures/, await owner.agent(FILES));
    assert.equal(await copies(), 0);
    await seen(file);
    assert.equal(await copies(), 1);
  });

  test("a token of the same preset from an earlier version does not gain them", async () => {
    const [file] = await deliver([photo]);
    const old = await owner.agent("assistant");
    await world.home.stop();
    await world.home.sql(
      `UPDATE tokens SET grant_json = json_remove(grant_json, '$.mail.read.pictures') WHERE name = '${old.name}'`,
    );
    await world.home.serve();
    await withheld(file, /mail\.read\.pictures/, old);
  });
});
