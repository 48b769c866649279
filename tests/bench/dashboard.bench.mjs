// The dashboard's lists when they are long.
import assert from "node:assert/strict";
import { Home } from "../e2e/support/home.mjs";
import { logIn, request } from "../e2e/support/http.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { until } from "../e2e/support/process.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { NO_LIMITS, atMost, figure, medians, table, target } from "./measure.mjs";

// Copies the first action, as rejected ones of the last months.
const history = (count) => `
  CREATE TEMP TABLE one AS SELECT * FROM actions WHERE number = 1;
  CREATE TEMP TABLE many AS SELECT one.*, value FROM one, generate_series(1, ${count});
  UPDATE many SET number = 10000 + value, id = 'old' || value, state = 'rejected',
    updated = updated - 60 * value;
  ALTER TABLE many DROP COLUMN value;
  INSERT INTO actions SELECT * FROM many;
  INSERT INTO action_versions SELECT many.number, v.version, digest, title, recipients, payload, body
    FROM many, action_versions v WHERE v.action = 1;`;

/** A served home with so many actions that are held and that have ended, and its session. */
async function site(lab, held, ended) {
  const home = await Home.make(NO_LIMITS);
  await home.serve();
  const owner = await Owner.make(lab, home, { INBOX: [mail({ text: "Is Friday good?" })] });
  const agent = await owner.agent(
    '[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["*"]\nper_day = 5000',
  );
  const reply_to_id = (await agent.find({})).id;
  for (let n = 0; n < held; n++) await agent.propose({ reply_to_id, text: `Reply ${n}.` });
  const drawn = "SELECT count(*) FROM assessments WHERE line <> ''";
  await until("all have their warnings", async () => Number(await home.sql(drawn)) === held, 300);
  await home.stop();
  await home.sql(history(ended));
  await home.serve();
  return { home, session: await logIn(home, owner) };
}

export async function benchmark(lab) {
  // Just enough to fill a page.
  const small = await site(lab, 50, 50);

  const rows = [];
  for (const [what, path, held, ended, most] of [
    ["the queue, 5,000 actions", "/", 5000, 50, 10],
    ["the history, 100,000 actions", "/history", 50, 100_000, 3],
  ]) {
    const { home, session } = await site(lab, held, ended);
    const { status, text } = await session.get(path);
    assert.equal(status, 200);
    let bytes = Buffer.byteLength(text);
    // The app's icon and manifest are fetched only when it is installed.
    for (const asset of new Set(text.match(/\/assets\/[\w.]+\.(css|js|svg)/g))) {
      bytes += Buffer.byteLength((await request(home.dashboard + asset)).text);
    }
    const works = [session, small.session].map((each) => () => each.get(path));
    const [time, short] = await medians(works, 100, 10);
    rows.push([
      what,
      `${figure(time)} ms`,
      `${figure(bytes / 1000)} KB`,
      `${atMost(most, "that of 50 actions", time, short)}; ${target("under 100 KB", bytes < 100_000)}`,
    ]);
    await home.stop();
  }
  table(["a page with its first card", "time", "weight, with its assets", "target"], rows);
  await small.home.stop();
}
