// What leaves, and how often, as the SMTP server sees it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createConnection, createServer } from "node:net";
import { pipeline } from "node:stream";
import { after, before, describe, test } from "node:test";
import { logIn } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const NOTE = { to: ["ada@example.org"], subject: "A note" };

describe("the outbox", () => {
  let world;
  before(async () => (world = await World.start('outbox.first_retry = "1s"')));
  after(() => world.stop());

  const holding = async (owner, args = NOTE, grant = undefined) => {
    owner ??= await world.owner();
    const agent = await owner.agent(grant);
    return { owner, agent, id: await agent.propose(args) };
  };
  const refusesApproval = async (owner, id, words, digest) => {
    const { code, err } = await owner.tryToApprove(id, digest);
    assert.equal(code, 1);
    assert.match(err, words);
  };
  const troubled = (agent, action_id) =>
    until(
      "a try has failed",
      async () => (await agent.call("action_status", { action_id })).problem,
    );

  test("a held mail stays", async () => {
    const { owner, agent, id } = await holding();
    await owner.assertSentOnly(0);
    assert.equal((await agent.call("action_status", { action_id: id })).state, "held");
  });

  test("a rejected mail stays, and the agent reads the note", async () => {
    const { owner, agent, id } = await holding();
    await world.home.ok(["actions", "reject", id, "--note", "Not now"]);
    assert.equal((await agent.reaches(id, "rejected")).note, "Not now");
    await refusesApproval(owner, id, /rejected/);
    await owner.assertSentOnly(0);
  });

  test("a withdrawn mail stays", async () => {
    const { owner, agent, id } = await holding();
    assert.equal((await agent.call("action_withdraw", { action_id: id })).state, "withdrawn");
    await refusesApproval(owner, id, /withdrawn/);
    await owner.assertSentOnly(0);
  });

  test("an expired mail stays", async (t) => {
    const { owner, agent, id } = await holding(await world.ownerAlone(t, {}, 'outbox.hold = "1s"'));
    await agent.reaches(id, "expired");
    owner.home.configure("");
    await owner.home.restart();
    await refusesApproval(owner, id, /expired/);
    await owner.assertSentOnly(0);
  });

  test("another mail's digest, or a wrong password, approves nothing", async () => {
    const { owner, agent, id } = await holding();
    const earlier = await agent.propose({ ...NOTE, text: "Other words." });
    await refusesApproval(owner, id, /digest/, (await owner.card(earlier)).digest);
    await refusesApproval(owner, id, /digest/, "");
    const approve = ["actions", "approve", id, "--digest", (await owner.card(id)).digest];
    await world.home.fails(approve, /Wrong user name or password/, { input: "guess\n" });
    await world.home.fails(approve, /Wrong user name or password/, { input: agent.token });
    await owner.assertSentOnly(0);
  });

  test("bytes that changed after the approval do not leave", async (t) => {
    const { owner, agent, id } = await holding(await world.ownerAlone(t));
    await owner.home.stop();
    await owner.approve(id);
    await owner.home.sql("UPDATE action_versions SET payload = replace(payload, 'ada@', 'eve@')");
    await owner.home.serve();
    assert.match((await agent.reaches(id, "failed")).problem, /not what was approved/);
    await owner.assertSentOnly(0);
  });

  test("racing approvals send once", async () => {
    const { owner, agent, id } = await holding();
    const { digest } = await owner.card(id);
    const session = await logIn(world.home, owner);
    const byCommand = owner.tryToApprove(id, digest);
    const clicks = Array.from({ length: 8 }, () =>
      session.post(`/actions/${id}/approve`, { digest }),
    );
    const won = (await Promise.all(clicks)).filter((answer) => answer.status === 303).length;
    assert.equal(won + ((await byCommand).code === 0 ? 1 : 0), 1);
    await agent.reaches(id, "done");
    assert.equal(owner.folder("Sent").length, 1);
    await owner.assertSentOnly(1);
  });

  test("a held mail survives kill -9", async (t) => {
    const { owner, agent, id } = await holding(await world.ownerAlone(t));
    const card = await owner.card(id);
    await owner.home.restart("SIGKILL");
    assert.deepEqual(await owner.card(id), card);
    await owner.release(agent, id);
    await owner.assertSentOnly(1);
    await owner.home.ok(["audit", "verify"]);
  });

  test("a send cut off by kill -9 is unknown, and is never repeated", async (t) => {
    const { owner, agent, id } = await holding(await world.ownerAlone(t));
    await owner.fault("hang-after-data");
    await owner.approve(id);
    await until("the server has it", () => owner.sent().length === 1);
    await owner.fault("none");
    await owner.home.restart("SIGKILL");
    await agent.reaches(id, "unknown");
    const retry = await agent.call("mail_send", { text: "Yes, gladly.", ...NOTE });
    assert.deepEqual([retry.action_id, retry.state], [id, "unknown"]);
    await owner.home.ok(["actions", "settle", id, "--not-sent"]);
    await agent.reaches(id, "failed");
    await owner.assertSentOnly(1);
  });

  for (const fault of ["tempfail", "refuse-login"]) {
    test(`after ${fault} it tries again, and sends once`, async () => {
      const { owner, agent, id } = await holding();
      await owner.fault(fault);
      await owner.approve(id);
      assert.match(await troubled(agent, id), /451|535|password/);
      await owner.fault("none");
      await agent.reaches(id, "done");
      await owner.assertSentOnly(1);
    });
  }

  test("one refused recipient stops the whole mail, and both sides learn which", async () => {
    const { owner, agent, id } = await holding(null, { ...NOTE, cc: ["rejected@example.net"] });
    await owner.fault("reject");
    await owner.approve(id);
    assert.match((await agent.reaches(id, "failed")).problem, /rejected@example\.net.*550/);
    assert.match(await world.home.ok(["actions", "show", id]), /Problem .*rejected@example\.net/);
    assert.equal(owner.folder("Sent").length, 0);
    await owner.assertSentOnly(0);
  });

  test("Sent has one copy where the server files its own", async () => {
    const { owner, agent, id } = await holding();
    await owner.fault("file-in-sent");
    await owner.release(agent, id);
    assert.equal(owner.folder("Sent").length, 1);
  });

  test("a repeated request makes nothing twice", async () => {
    const keyed = { ...NOTE, text: "Once.", idempotency_key: "k" };
    const { owner, agent, id } = await holding(null, keyed);
    await agent.refused("conflict", "mail_send", { ...keyed, text: "Twice." });
    await owner.release(agent, id);
    const again = await agent.call("mail_send", keyed);
    assert.deepEqual([again.action_id, again.state], [id, "done"]);
    const atOnce = await Promise.all(Array.from({ length: 6 }, () => agent.propose(NOTE)));
    assert.equal(new Set(atOnce).size, 1);
    assert.equal((await agent.call("action_list")).actions.length, 2);
    await owner.assertSentOnly(1);
  });

  test("a stalled server delays no other user's mail", async (t) => {
    const stalled = await holding(await world.ownerAlone(t));
    const { home } = stalled.owner;
    const other = await holding(await stalled.owner.constructor.make(world.lab, home));
    await stalled.owner.fault("hang-after-data");
    await stalled.owner.approve(stalled.id);
    await until("it hangs", () => stalled.owner.sent().length === 1);
    await other.owner.release(other.agent, other.id);
    assert.equal((await stalled.owner.card(stalled.id)).state, "sending");
    await home.stop("SIGKILL");
  });

  test("revoking stops a token, its children, and what they had waiting or approved", async () => {
    const { owner, agent, id } = await holding();
    const child = await agent.narrow({ mail: { send: { mode: "approve", recipients: ["*"] } } });
    const retrying = await child.propose(NOTE);
    await owner.fault("tempfail");
    await owner.approve(retrying);
    await troubled(child, retrying);
    await owner.ok(["token", "revoke", agent.name]);
    await owner.fault("none");
    for (const each of [agent, child]) await each.refused("unauthorized", "whoami", {}, /revoked/);
    await refusesApproval(owner, id, /withdrawn/);
    await until("it has ended", async () =>
      /withdrawn|failed/.test((await owner.card(retrying)).state),
    );
    await owner.assertSentOnly(0);
  });

  test("policy is asked again just before the send", async () => {
    const { owner, agent, id } = await holding();
    await owner.ok(["token", "update", agent.name, "--preset", "replies"]);
    await owner.approve(id);
    assert.match((await agent.reaches(id, "failed")).problem, /no longer allows/);
    await owner.assertSentOnly(0);
  });

  test("a token that reads headers alone cannot hide a code, nor tell where one is", async () => {
    const owner = await world.owner({
      INBOX: [
        mail({ Subject: "Welcome", text: "Your verification code is 739204." }),
        mail({ Subject: "Lunch" }),
      ],
    });
    const agent = await owner.agent(
      '[mail.read]\nbodies = false\n[mail.organize]\nfolders = ["Archive"]',
    );
    for (const words of ["Welcome", "Lunch"]) {
      const ids = [(await agent.find(words)).id];
      const state = async (wish) => (await agent.call("mail_organize", { ids, ...wish })).state;
      assert.equal(await state({ unread: false }), "held");
      assert.equal(await state({ move_to: "Archive" }), "held");
      assert.equal(await state({ flagged: true }), "done");
    }
  });

  test("an expired token makes no calls, and its mail can still be approved", async () => {
    const grant = 'expires = "3s"\n[mail.send]\nmode = "approve"\nrecipients = ["*"]';
    const { owner, agent, id } = await holding(null, NOTE, grant);
    await until("it has expired", async () => (await agent.attempt("whoami")).status === 401);
    await owner.approve(id);
    await until("it has left", () => owner.sent().length === 1);
  });

  test("a pause stops calls and sends until the resume", async () => {
    const { owner, agent, id } = await holding();
    await owner.ok(["pause"]);
    await agent.refused("denied", "whoami", {}, /paused/);
    await owner.approve(id);
    await (await world.owner()).assertSentOnly(0);
    assert.deepEqual([(await owner.card(id)).state, owner.sent()], ["approved", []]);
    await owner.ok(["resume"]);
    await agent.reaches(id, "done");
  });

  test("a pause stops a send that is already talking to its server", async (t) => {
    const owner = await world.ownerAlone(t, {}, '[outbox]\nfirst_retry = "1s"');
    const agent = await owner.agent();
    // A relay before the SMTP server, which pauses the owner before it lets a connection through.
    let pausing = false;
    const relay = createServer(async (client) => {
      if (pausing) await owner.ok(["pause"]);
      const server = createConnection(new URL(world.lab.smtp).port, "127.0.0.1");
      pipeline(client, server, client, () => {});
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    t.after(() => relay.close());
    await owner.ok([
      "account",
      "set",
      "work",
      "--smtp",
      `smtps://localhost:${relay.address().port}`,
    ]);
    const id = await agent.propose({ to: ["ada@example.org"] });
    pausing = true;
    await owner.approve(id);
    const card = await until("it is tried", async () => {
      const now = await owner.card(id);
      return (now.problem || now.state === "done") && now;
    });
    assert.deepEqual([card.state, owner.sent()], ["approved", []]);
    assert.match(card.problem, /paused/);
  });

  test("quotas and rates are a family's, and survive a restart", async (t) => {
    const owner = await world.ownerAlone(t, { INBOX: [mail()] });
    const send = { mode: "approve", recipients: ["*"] };
    const grant = '[mail.send]\nmode = "approve"\nrecipients = ["*"]\nper_day = 2';
    const { agent } = await holding(owner, NOTE, grant);
    const child = await agent.narrow({ mail: { send: { ...send, per_day: 99 } } });
    await child.call("mail_draft", { ...NOTE, text: "Second." });
    owner.home.configure("[limits]\ncalls_per_second = 1\ncall_burst = 60");
    await owner.home.restart("SIGKILL");
    for (const each of [agent, child]) {
      await each.refused("limited", "mail_send", { ...NOTE, text: "Third." }, /per_day/);
    }

    const spend = async (each) => {
      let calls = 0;
      while ((await each.attempt("whoami")).status === 200) calls++;
      return calls;
    };
    await spend(child);
    const began = Date.now();
    await owner.home.restart("SIGKILL");
    const calls = await spend(agent);
    assert.ok(calls <= 2 + (Date.now() - began) / 1000, `${calls} calls after the restart`);
  });
});
