// The audit trail's pages when it is long.
import assert from "node:assert/strict";
import { Home } from "../e2e/support/home.mjs";
import { logIn } from "../e2e/support/http.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { atMost, figure, medians, table } from "./measure.mjs";

// A month of calls: of twenty, one is held, one approved and one denied. They are not chained.
const entries = (user, token) => `
  INSERT INTO audit SELECT 1000 + value, unixepoch() - 25 * (100000 - value), '${user}', '${token}',
    CASE value % 20 WHEN 0 THEN 'action.held' WHEN 1 THEN 'action.approved' ELSE 'mail_read' END,
    CASE value % 20 WHEN 0 THEN 'hold' WHEN 2 THEN 'deny' ELSE 'allow' END,
    CASE value % 20 WHEN 1 THEN 'owner' ELSE 'mail.read' END,
    lower(hex(randomblob(10))), 'person' || value || '@example.org', '', x''
  FROM generate_series(1, 100000);
  UPDATE tokens SET created = 0`;

export async function benchmark(lab) {
  const home = await Home.make();
  const owner = await Owner.make(lab, home);
  const agent = await owner.agent();
  await home.sql(entries(owner.name, agent.name));
  await home.serve();

  const session = await logIn(home, owner);
  const scan = () => home.sql("SELECT count(*) FROM audit WHERE addresses LIKE '%person7@%'");
  const rows = [];
  for (const [what, path, most] of [
    ["the newest, with the chart", "/trail", 1],
    ["the oldest", "/trail?before=1100", 1],
    ["a token's page", "/agents/token?id=1", 1],
    ["a search through all", "/trail?q=person7@", 10],
  ]) {
    const { status, text } = await session.get(path);
    assert.equal(status, 200);
    assert.match(text, /person\d+@/);
    const [time, plain] = await medians([() => session.get(path), scan], 30, 3);
    rows.push([what, `${figure(time)} ms`, atMost(most, "a scan by `sqlite3`", time, plain)]);
  }
  table(["100,000 audit entries", "time", "target"], rows);
  await home.stop();
}
