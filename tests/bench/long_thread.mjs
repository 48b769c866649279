// Reading all the pages of a thread, and of one ten times as long.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mail } from "../e2e/support/mail.mjs";
import { Client } from "./client.mjs";
import { addMaildir, emptyMaildir, newOwner } from "./maildir.mjs";
import { figure, medians, table, target } from "./measure.mjs";

const words = (n) =>
  `On point ${n}, I would move the review by ${n % 9} days.\nDoes that suit you?`;

function writeThread(maildir, name, length) {
  for (let n = 0; n < length; n++) {
    const parent = `<${name}-${n - 1}@example.org>`;
    const reply = n > 0 && {
      Subject: `Re: ${name}`,
      "In-Reply-To": parent,
      References: `<${name}-0@example.org> ${parent}`,
      text: `${words(n)}\n\nAda Lund wrote:\n${words(n - 1).replace(/^/gm, "> ")}`,
    };
    const date = new Date(Date.now() - (length - n) * 60_000);
    const message = mail({ id: `${name}-${n}`, Subject: name, text: words(n), date, ...reply });
    writeFileSync(join(maildir, "cur", `${name}-${n}:2,S`), message);
  }
}

export async function longThread(lab, length) {
  const threads = Object.entries({ short: Math.ceil(length / 10), long: length });
  const maildir = emptyMaildir();
  for (const [name, size] of threads) writeThread(maildir, name, size);
  const owner = await newOwner(lab);
  await addMaildir(owner, maildir);
  await owner.sync();
  const client = await Client.open(await owner.agent("read-only"));
  const works = [];
  for (const [query, size] of threads) {
    const [{ thread_id }] = (await client.call("mail_search", { query })).messages;
    works.push(async () => {
      let [count, cursor] = [0];
      do {
        const page = await client.call("mail_thread", { thread_id, cursor });
        count += page.messages.length;
        cursor = page.next_cursor;
      } while (cursor);
      assert.equal(count, size);
    });
  }
  const [short, long] = await medians(works, 5, 1);
  table(
    ["a whole thread", ...threads.map(([, size]) => `${figure(size)} messages`), "ratio", "target"],
    [
      [
        "all its pages",
        ...[short, long].map((time) => `${figure(time)} ms`),
        figure(long / short),
        target("linear: at most 13", long <= 13 * short),
      ],
    ],
  );
  client.close();
  await owner.home.stop();
}
