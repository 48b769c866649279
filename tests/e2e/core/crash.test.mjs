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
  // The mirror's own talk can shift the count, so the end is three untripped rounds in a row.
  let step = 0;
  for (let clear = 0; clear < 3;) {
    const { server } = home;
    await home.ok(["sync"]);
    wire.arm(++step);
    const entry = ledger.add();
    if (await ledger.advance(entry, "decided")) {
      await until("it has ended or died", async () => "code" in server || (await isIdle()));
    }
    wire.disarm();
    await home.stop("SIGKILL");
    const tripped = /tripped before a (\w+)/.exec(server.err);
    clear = tripped ? 0 : clear + 1;
    if (tripped) effects.add(tripped[1]);
    await home.serve(wire.through);
    assert.ok(await ledger.advance(entry));
    await until("it is filed", isIdle);
  }
  const tally = await ledger.close();
  t.diagnostic(`${step} steps: ${JSON.stringify(tally)}`);
  assert.deepEqual([...effects].sort(), ["commit", "send", "sync"]);
  // Only the few steps around the end of the message can leave it in doubt.
  assert.ok(tally["unknown, sent 0, filed 0"] <= 4 && tally["unknown, sent 1, filed 0"] <= 4);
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
