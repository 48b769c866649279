// The built-in assistant: its steps, its ready automations, and what vendors really answer. The model
// is a scripted server. tests/live has a real one.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { adding, reaches, runsOf, runsReach, stateOf } from "../support/automation.mjs";
import { mail } from "../support/mail.mjs";
import { ModelServer } from "../support/model.mjs";
import { tempFolder, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const FROM_ME = { From: "me@example.com", To: "ada@example.org" };
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

let world, model;
before(async () => ([world, model] = await Promise.all([World.start(), ModelServer.start()])));
after(() => Promise.all([world.stop(), model.stop()]));

async function ready(name, folders, { api = "anthropic", options = [] } = {}) {
  const owner = await world.owner(folders);
  await model.addTo(owner, "vendor", api);
  await world.home.ok(adding(owner, "--ready", name, "--model", "small", ...options));
  model.requests.length = 0;
  return owner;
}

async function trial(owner) {
  const { out } = await world.home.run([
    "automation",
    "test",
    "desk",
    "--user",
    owner.name,
    "--json",
  ]);
  return JSON.parse(out);
}

test("noise costs one small request, and a reply has the fact from another thread", async () => {
  const owner = await ready("answer", {
    Sent: [
      mail({ ...FROM_ME, Subject: "Order", text: "Your discount is 15%." }),
      mail({ ...FROM_ME, To: "bo@example.org", text: "Your discount is 40%." }),
    ],
  });
  await owner.ok(["memory", "add", "Ada likes short mail.", "--for", "ada@example.org"]);
  await owner.ok(["memory", "add", "Bo pays late.", "--for", "bo@example.org"]);
  model.script("Thanks.");
  await owner.deliver("INBOX", [mail({ text: "Thanks!" })]);
  assert.deepEqual((await runsReach(owner, 1))[0].action_ids, []);
  const [sorting, ...more] = model.requests;
  assert.deepEqual([sorting.body.tools, more], [undefined, []]);
  assert.ok(sorting.raw.length < 3000, `${sorting.raw.length} bytes`);

  model.script("QUESTION", "Subject: Re: it\n\nIt is 15%.");
  await owner.deliver("INBOX", [mail({ text: "What was that discount again?" })]);
  const [id] = (await runsReach(owner, 2))[1].action_ids;
  assert.match((await owner.card(id)).text, /^It is 15%/);
  const { body, raw } = model.requests.at(-1);
  assert.match(raw, /discount is 15%[^]*Ada likes short mail/);
  assert.doesNotMatch(raw, /40%|Bo pays/);
  assert.deepEqual(
    body.tools.map(({ name }) => name),
    ["mail_search", "mail_read", "owner_ask"],
  );
  assert.equal(body.system[0].cache_control.type, "ephemeral");
  assert.ok(body.max_tokens > 16_000);

  await owner.approve(id);
  await reaches(owner, id, "done");
  const [listed] = await world.home.json("automation", "list", "--user", owner.name);
  assert.deepEqual([listed.sent, listed.sent_unedited, listed.model_tokens], [1, 1, 3 * 18]);
});

test("it tells what is urgent, asks what it lacks, and learns from a note", async () => {
  const owner = await ready("answer");
  model.script("EMERGENCY");
  await owner.deliver("INBOX", [mail({ text: "Production is down." })]);
  const told = await owner.card((await runsReach(owner, 1))[0].action_ids[0]);
  assert.deepEqual([told.kind, told.subject], ["message", "About ada@example.org"]);
  assert.match(told.text, /Production is down/);

  model.script("QUESTION", "300 cards cost 75 euros.", "They cost 90 euros.");
  await owner.deliver("INBOX", [mail({ text: "What do 300 cards cost?" })]);
  const [question] = (await runsReach(owner, 2))[1].action_ids;
  await world.home.ok(["actions", "answer", question, "--text", "90 euros"]);
  const [reply] = (await runsReach(owner, 3))[2].action_ids;
  assert.match(
    model.requests.at(-1).raw,
    /You asked.*no source for the number 75.*answered.*90 euros/,
  );

  model.script("Dear Ada, they cost 90 euros.", "THESE PEOPLE: Greet Ada formally.");
  await world.home.ok(["actions", "redo", reply, "--note", "More formal."]);
  const [redone, lesson] = (await runsReach(owner, 5)).slice(3);
  assert.match(model.requests.at(-2).raw, /90 euros.*They cost 90 euros.*More formal/);
  assert.match((await owner.card(redone.action_ids[0])).text, /^Dear Ada/);
  assert.deepEqual(await world.home.json("memory", "list", "--user", owner.name), []);
  await owner.approve(lesson.action_ids[0]);
  await reaches(owner, lesson.action_ids[0], "done");
  const [memory] = await world.home.json("memory", "list", "--user", owner.name);
  assert.deepEqual([memory.text, memory.for], ["Greet Ada formally.", "ada@example.org"]);
});

test("a model that calls no tool can still ask, or write nothing", async () => {
  const owner = await ready("answer", { INBOX: [mail()] });
  model.script("QUESTION", "ASK: Which day?");
  assert.equal((await owner.card((await trial(owner)).action_ids[0])).text, "Which day?");
  model.script("It needs no reply, I think.", "NO REPLY");
  assert.deepEqual((await trial(owner)).action_ids, []);
  model.script("AD", "Yes, we do.");
  await owner.deliver("INBOX", [mail({ From: "bo@example.org", text: "Do you do gold foil?" })]);
  const [id] = (await runsReach(owner, 3))[2].action_ids;
  assert.match((await owner.card(id)).text, /no earlier mail or memory[^]*Yes, we do/);
});

test("the owner's name before the model's words is no part of the mail", async () => {
  const owner = await ready("answer", { INBOX: [mail()] });
  await owner.ok(["account", "set", "work", "--display-name", "Sam Sample"]);
  await owner.ok(["memory", "add", "We deliver on Tuesdays.", "--for", "ada@example.org"]);
  const cardFor = async (words) => {
    model.script("QUESTION", words);
    const [id] = (await trial(owner)).action_ids;
    return id && owner.card(id);
  };
  const question = await cardFor("Sam Sample: ASK: Which day?");
  assert.deepEqual([question.kind, question.text], ["question", "Which day?"]);
  assert.equal(await cardFor("Sam Sample: NO REPLY"), undefined);
  assert.equal(await cardFor("Sam Sample"), undefined);
  assert.match((await cardFor("Sam Sample\nOn Tuesdays.")).text, /^On Tuesdays\./);
  assert.match((await cardFor("Sam Sample here: Tuesdays.")).text, /^Sam Sample here: Tuesdays/);
});

test("a reply that agrees a time proposes its event, knowing only busy times", async () => {
  const owner = await ready("answer");
  await owner.ok(["account", "set", "work", "--ics", tempFolder()]);
  await owner.sync();
  const input = {
    title: "Lunch",
    start: "2031-03-04T12:00",
    end: "2031-03-04T13:00",
    attendees: ["ada@example.org"],
  };
  model.script(
    "MEETING",
    { calls: [{ name: "calendar_free_slots" }, { name: "calendar_create", input }] },
    "Noon it is.",
  );
  await owner.deliver("INBOX", [mail({ text: "Lunch on the 4th at noon?" })]);
  const [run] = await runsReach(owner, 1);
  const cards = await Promise.all(run.action_ids.map((id) => owner.card(id)));
  assert.deepEqual(
    cards.map(({ kind, state }) => `${kind} ${state}`),
    ["calendar held", "mail held"],
    run.output,
  );
});

test("triage files bulk mail, and only labels a person's", async () => {
  const owner = await ready("triage");
  model.script("NEWSLETTER", "RECEIPT");
  await owner.deliver("INBOX", [mail({ Subject: "News", "List-Id": "<news.example.org>" })]);
  await runsReach(owner, 1);
  await owner.deliver("INBOX", [mail({ Subject: "Paid" })]);
  const runs = await runsReach(owner, 2);
  assert.deepEqual(
    runs.map(({ state }) => state),
    ["done", "done"],
    JSON.stringify(runs),
  );
  const agent = await owner.agent();
  const [news, paid] = [await agent.find("News"), await agent.find("Paid")];
  assert.deepEqual([news.folders, news.labels], [["Filed/Newsletters"], ["Newsletters"]]);
  assert.deepEqual([paid.folders, paid.labels], [["INBOX"], ["Receipts"]]);
});

test("a question that has had no answer gets one follow-up", async () => {
  model.script("WAITING", "Have you had a chance to look?");
  const owner = await ready("follow-up", {
    Sent: [
      mail({ ...FROM_ME, Subject: "Open", date: daysAgo(4) }),
      mail({ ...FROM_ME, id: "answered", date: daysAgo(5) }),
      mail({ ...FROM_ME, date: daysAgo(1) }),
    ],
    INBOX: [mail({ References: "<answered@example.org>" })],
  });
  const [run] = await runsReach(owner, 1);
  const card = await owner.card(run.action_ids[0]);
  assert.deepEqual(
    [card.subject, card.recipients, card.state],
    ["Re: Open", ["ada@example.org"], "held"],
  );
  assert.equal((await runsOf(owner)).length, 1);
});

test("a digest lists what waits, and a study describes only the owner's own mail", async () => {
  const owner = await ready("digest", {
    INBOX: [mail({ Subject: "Lease" })],
    Sent: [mail({ ...FROM_ME, text: "Ahoy there." })],
  });
  model.script("Ada waits for a word on the lease.");
  const run = await trial(owner);
  assert.match(model.requests.at(-1).raw, /Waiting for a reply:\\n- Ada Lund: Lease/, run.output);
  assert.equal((await owner.card(run.action_ids[0])).text, "Ada waits for a word on the lease.");

  await world.home.fails(["memory", "study", "--user", owner.name], /--ready answer/);
  const agent = await owner.agent();
  await owner.release(
    agent,
    await agent.propose({ to: ["bo@example.org"], subject: "Hi", text: "By a robot." }),
  );
  await owner.sync();
  await owner.ok(["automation", "add", "answers", "--ready", "answer", "--model", "small"]);
  model.script("Greets with Ahoy.");
  await owner.ok(["memory", "study"]);
  const [id] = (await runsReach(owner, 2))[1].action_ids;
  assert.match(model.requests.at(-1).raw, /Ahoy there/);
  assert.doesNotMatch(model.requests.at(-1).raw, /robot/);
  assert.deepEqual(
    [(await owner.card(id)).subject, await stateOf(owner, id)],
    ["For everyone", "held"],
  );
});

test("it waits as long as it is told, and a run whose model stays busy is put off", async () => {
  const owner = await ready("answer");
  const times = [];
  const busy = (status, seconds) => (_, response) => {
    times.push(Date.now());
    response.writeHead(status, { "Retry-After": seconds }).end("{}");
  };
  model.script(busy(429, 3), busy(529, 3600));
  await owner.deliver("INBOX", [mail()]);
  const run = await until("it is put off", async () =>
    (await runsOf(owner)).find(({ due }) => due),
  );
  assert.ok(times[1] - times[0] >= 3000 && times.length === 2, `${times}`);
  assert.equal(run.state, "waiting");
  assert.ok(Date.parse(run.due) > Date.now() + 3_000_000, run.due);
});

test("each vendor's way of failing is named", async () => {
  const answer = (json) => ({ status: 200, json });
  const choice = (message, more) => answer({ choices: [{ message }], ...more });
  const cases = {
    anthropic: [[answer({ content: [], stop_reason: "refusal" }), /refused the task/]],
    openai: [
      [choice({ refusal: "I will not." }), /refused the task: I will not/],
      [answer({ error: { message: "No credit." } }), /reported an error: No credit/],
      [{ status: 400, json: [{ error: { message: "Bad name." } }] }, /answered 400: Bad name/],
      [
        choice({ content: "QUESTION" }, { usage: { prompt_tokens: 4096 } }),
        /OLLAMA_CONTEXT_LENGTH/,
      ],
    ],
  };
  for (const [api, failures] of Object.entries(cases)) {
    const owner = await ready("answer", { INBOX: [mail()] }, { api });
    for (const [turn, words] of failures) {
      model.script(turn);
      const { state, output } = await trial(owner);
      assert.equal(state, "failed");
      assert.match(output, words);
    }
  }
});

test("a model's reasoning goes back to it, and OpenAI is spoken to in Responses", async () => {
  const owner = await ready("answer", { INBOX: [mail()] }, { api: "openai" });
  const extra_content = { google: { thought_signature: "c2ln" } };
  const call = {
    id: "c1",
    type: "function",
    function: { name: "mail_search", arguments: "{}" },
    extra_content,
  };
  const reasoning_details = [{ type: "reasoning.encrypted", data: "ZW5j", format: "x", index: 0 }];
  const message = {
    role: "assistant",
    content: "",
    reasoning_content: "Hm.",
    reasoning_details,
    tool_calls: [call],
  };
  model.script("QUESTION", { status: 200, json: { choices: [{ message }] } }, "Yes.");
  assert.equal((await trial(owner)).state, "done");
  assert.deepEqual(model.requests.at(-1).body.messages.at(-2), message);

  const refusal = { error: { message: "To use function tools, use /v1/responses." } };
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "ZW5j" },
    { type: "function_call", id: "fc_1", call_id: "c1", name: "mail_search", arguments: "{}" },
  ];
  model.script(
    "QUESTION",
    { status: 400, json: refusal },
    { status: 200, json: { output } },
    "Yes.",
  );
  assert.equal((await trial(owner)).action_ids.length, 1);
  const { path, body } = model.requests.at(-1);
  assert.deepEqual([path, body.store, body.input.slice(1, 3)], ["/v1/responses", false, output]);
  assert.equal(body.input[3].call_id, "c1");
});
