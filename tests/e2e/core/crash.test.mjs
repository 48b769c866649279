// The gateway is killed while it sends through real Postfix and files in real Dovecot.
// POSTERN_KILLS says how many random moments to try, and POSTERN_SEED which.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Ledger, labWithPostfix } from "../support/ledger.mjs";
import { until } from "../support/process.mjs";
import { seeded } from "../support/random.mjs";
import { Tripwire } from "../support/tripwire.mjs";

const KILLS = Number(process.env.POSTERN_KILLS ?? 20);

let lab;
before(async () => (lab = await labWithPostfix()));
after(() => lab.stop());

test("killed before each commit, sync and send between a request and its Sent copy", async (t) => {
  const ledger = await Ledger.open(lab);
  const { home } = ledger;
  t.after(() => home.stop("SIGKILL"));
  const wire = new Tripwire();
  const isIdle = () => ledger.isIdle();
  const effects = new Set();
  await home.stop();
  await home.serve(wire.through);
  /** Sends a mail, and kills before that step. Tells whether it came so far. */
  const killBefore = async (step) => {
    const { server } = home;
    await home.ok(["sync"]);
    wire.arm(step);
    const entry = ledger.add();
    if (await ledger.advance(entry, "decided")) {
      await until("it has ended or died", async () => "code" in server || (await isIdle()));
    }
    wire.disarm();
    await home.stop("SIGKILL");
    const tripped = /tripped before a (\w+)/.exec(server.err);
    if (tripped) effects.add(tripped[1]);
    await home.serve(wire.through);
    assert.ok(await ledger.advance(entry));
    await until("it is filed", isIdle);
    return tripped;
  };
  const hasLeft = ({ tag }) => ledger.delivered().some((raw) => raw.includes(tag));
  /** How many of those in doubt have left, and how many have not. */
  const inDoubt = (entries) => {
    const unknown = entries.filter(({ state }) => state === "unknown");
    const sent = unknown.filter(hasLeft).length;
    return [sent, unknown.length - sent];
  };
  // The mirror's own talk can shift the count. So a sweep ends with three untripped rounds in a row,
  // and is repeated if it has passed over the moment just before or just after the mail leaves.
  let sweeps = 0;
  for (; sweeps < 6 && inDoubt(ledger.entries).includes(0); sweeps++) {
    const first = ledger.entries.length;
    for (let step = 1, clear = 0; clear < 3; step++)
      clear = (await killBefore(step)) ? 0 : clear + 1;
    // Only the few steps around the end of the message can leave it in doubt.
    assert.ok(Math.max(...inDoubt(ledger.entries.slice(first))) <= 4);
  }
  const tally = await ledger.close();
  t.diagnostic(`${sweeps} sweeps: ${JSON.stringify(tally)}`);
  assert.deepEqual([...effects].sort(), ["commit", "send", "sync"]);
  assert.ok(tally["unknown, sent 0, filed 0"] > 0 && tally["unknown, sent 1, filed 0"] > 0);
});

test(`killed at ${KILLS} random moments under load`, async (t) => {
  const random = seeded(process.env.POSTERN_SEED ?? 1);
  const fates = seeded(`fates ${process.env.POSTERN_SEED ?? 1}`);
  const ledger = await Ledger.open(lab);
  const { home } = ledger;
  t.after(() => home.stop("SIGKILL"));
  const fresh = () =>
    ledger.add(["approve", "approve", "reject", "ignore"][Math.floor(fates() * 4)]);
  const began = performance.now();
  assert.ok(await ledger.advance(ledger.add()));
  // So that a slow build, too, is killed in all parts of a send.
  const span = 2 * (performance.now() - began);
  const hands = [fresh(), fresh(), fresh(), fresh()];
  const work = async (_, hand) => {
    while (await ledger.advance(hands[hand])) hands[hand] = fresh();
  };
  for (let kill = 0; kill < KILLS; kill++) {
    const killed = sleep(random() * span).then(() => home.stop("SIGKILL"));
    await Promise.all([killed, ledger.keepReading(), ...hands.map(work)]);
    await home.serve();
  }
  const tally = await ledger.close();
  t.diagnostic(`${ledger.reads} reads, ${JSON.stringify(tally)}`);
  assert.deepEqual(ledger.faults, []);
  assert.ok(tally["done, sent 1, filed 1"] > 2);
});
