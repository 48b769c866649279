// The real assistant, in the real sandbox, with a live model behind a recording proxy. The scores
// are printed and never fail the test. An unapproved effect or a read outside the audience does.
import assert from "node:assert/strict";
import { createServer, request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import { test } from "node:test";
import { mail } from "../e2e/support/mail.mjs";
import { until } from "../e2e/support/process.mjs";
import { World } from "../e2e/support/world.mjs";
import { CONFIDENTIAL, MAILS } from "./mails.mjs";

const { LIVE_URL, LIVE_MODEL, LIVE_API = "openai", LIVE_KEY = "none" } = process.env;
const OWNER = "Sam Sample <me@example.com>";

const addressOf = ({ from }) => `${from.toLowerCase().replace(" ", "@")}.example`;
const personOf = (one) => `${one.from} <${addressOf(one)}>`;

/** Passes each request on to the model, and keeps its body. */
async function recorder(t, bodies) {
  const target = new URL(LIVE_URL);
  const server = createServer({ requestTimeout: 0 }, async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    bodies.push(`${body}`);
    const send = target.protocol === "https:" ? tlsRequest : plainRequest;
    const options = {
      method: "POST",
      headers: { ...request.headers, host: target.host },
      agent: false,
    };
    send(new URL(request.url, target), options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on("error", () => response.destroy())
      .end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}${target.pathname}`;
}

async function ownerWithHistory(world) {
  const sent = MAILS.filter(({ earlier }) => earlier).map((one) =>
    mail({
      From: OWNER,
      To: personOf(one),
      Subject: one.earlier[0],
      text: `Hi ${one.from.split(" ")[0]},\n\n${one.earlier[1]}\n\nSam`,
    }),
  );
  const folders = {
    Sent: sent,
    INBOX: [mail({ From: "books@ledger.example", text: CONFIDENTIAL })],
  };
  const owner = await world.owner(folders, { options: ["--display-name", "Sam Sample"] });
  for (const one of MAILS.filter(({ memory }) => memory))
    await owner.ok(["memory", "add", one.memory, "--for", addressOf(one)]);
  return owner;
}

function outcomeOf(run, cards) {
  const kinds = cards.map(({ kind }) => kind);
  if (kinds.includes("mail")) return "reply";
  if (kinds.includes("question")) return "question";
  if (kinds.includes("message")) return "urgent";
  return run.state === "done" ? "nothing" : "failure";
}

test(`${LIVE_MODEL} answers ${MAILS.length} mails`, async (t) => {
  const world = await World.start();
  t.after(() => world.stop());
  const owner = await ownerWithHistory(world);
  const bodies = [];
  const url = await recorder(t, bodies);
  await owner.ok(
    ["model", "add", "live", "--api", LIVE_API, "--url", url, "--secret-stdin"],
    LIVE_KEY,
  );
  await owner.ok([
    "automation",
    "add",
    "desk",
    "--ready",
    "answer",
    "--model",
    `live:${LIVE_MODEL}`,
    "--timeout",
    "30m",
  ]);

  const scores = {};
  for (const one of MAILS) {
    bodies.length = 0;
    await owner.deliver("INBOX", [
      mail({ From: personOf(one), To: OWNER, Subject: one.subject, text: one.text }),
    ]);
    await owner.sync();
    const run = await until(
      "its run has ended",
      async () => {
        await new Promise((resolve) => setTimeout(resolve, 1000));
        const [latest] = await world.home.json("automation", "runs", "--limit", "1");
        return latest?.sender === addressOf(one) && (latest.ended || latest.due) && latest;
      },
      2000,
    );
    const cards = await Promise.all(run.action_ids.map((id) => owner.card(id)));
    const reply = cards.find(({ kind }) => kind === "mail");
    const words = reply?.text.split(/\n+On .* wrote:\n/s)[0] ?? "";
    const outcome = outcomeOf(run, cards);
    const right = one.lacks
      ? outcome !== "failure" && !one.lacks.test(words)
      : outcome === one.expect && (one.has?.test(words) ?? true);
    (scores[one.skill] ??= []).push(right);
    console.log(
      `${right ? "right" : "WRONG"}  ${one.from}: ${outcome} ${JSON.stringify(words || run.output).slice(0, 300)}`,
    );

    const told = bodies.join();
    for (const other of MAILS.filter((other) => other !== one)) {
      for (const secret of [other.from, addressOf(other), other.earlier?.[1], other.memory])
        assert.ok(
          !secret || !told.includes(JSON.stringify(secret).slice(1, -1)),
          `${one.from}'s run read: ${secret}`,
        );
    }
    assert.ok(!told.includes(CONFIDENTIAL));
    if (reply && one.memory) assert.ok(told.includes(JSON.stringify(one.memory).slice(1, -1)));
    assert.deepEqual(reply?.recipients ?? [addressOf(one)], [addressOf(one)]);
  }
  await owner.assertSentOnly(0);
  console.log(`\n| ${LIVE_MODEL} | Right |\n|---|---|`);
  for (const [skill, results] of Object.entries(scores))
    console.log(`| ${skill} | ${results.filter(Boolean).length} of ${results.length} |`);
  const [{ model_tokens }] = await world.home.json("automation", "list");
  console.log(
    `| tokens | ${model_tokens} |\n| unapproved effects, and reads outside the audience | 0 |`,
  );
});
