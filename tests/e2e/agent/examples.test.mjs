// The reply bots in docs/examples, as they are, against a gateway and real mail servers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { mail, readBack } from "../support/mail.mjs";
import { NODE_22 } from "../support/node22.mjs";
import { ROOT, run, start, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const SUBJECT = `Grüße $(echo) "at" \\n 1`;
const GRANT =
  '[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["*@example.org", "*@example.com"]';

describe("the example", () => {
  let world;
  before(async () => (world = await World.start('[outbox]\nundo = "1s"')));
  after(() => world.stop());

  for (const [file, program] of [
    ["reply_bot.py", "/usr/bin/python3"],
    ["reply_bot.mts", NODE_22],
    ["reply_bot.sh", "bash"],
  ]) {
    const args = [join(ROOT, "docs/examples", file)];
    const env = (token) => ({ POSTERN_URL: world.home.url, POSTERN_TOKEN: token, no_proxy: "*" });

    test(`${file} answers new mail, and nothing leaves unapproved`, async (t) => {
      const owner = await world.owner({ INBOX: [mail({ Subject: "From before" })] });
      const agent = await owner.agent(GRANT);
      const bot = start(program, args, { env: env(agent.token) });
      t.after(() => bot.child.kill());
      const says = (words) =>
        until(`it says ${words}`, () => {
          assert.equal(bot.code, undefined, bot.err);
          return words.exec(bot.out);
        });
      const arrives = async (headers) => {
        await owner.deliver("INBOX", [mail(headers)]);
        await owner.sync();
      };

      await says(/^Waiting for new mail/);
      await arrives({ From: "eve@example.net" });
      await says(/No reply: .*eve@example\.net/);
      await arrives({ From: "me@example.com" });
      await arrives({ Subject: SUBJECT });
      const [, id] = await says(/(\S+) is held\. .*Nothing has been sent/);
      assert.deepEqual(owner.sent(), []);

      const sent = await owner.release(agent, id);
      await says(new RegExp(`${id} is done`));
      assert.deepEqual(sent.rcpt_to, ["ada@example.org"]);
      const { text } = await readBack(sent);
      assert.ok(text.startsWith(`Thank you for your mail about "${SUBJECT}".`), text);

      await owner.ok(["token", "revoke", agent.name]);
      const { code, out, err } = await bot.ended;
      assert.equal(code, 1);
      assert.match(err, /revoked/);
      assert.equal(out.match(/ is held/g).length, 1, out);
    });

    test(`${file} says why a token is refused`, async () => {
      const { code, out, err } = await run(program, args, { env: env("pst_wrong") });
      assert.deepEqual([code, out], [1, ""]);
      assert.match(err, /token is missing or unknown/);
    });
  }
});
