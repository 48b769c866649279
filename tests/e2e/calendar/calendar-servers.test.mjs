// CalDAV: Radicale, which sends no invitations, and a double of a server that does.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  Radicale,
  SchedulingServer,
  event,
  listEvents,
  vcalendar,
  vevent,
} from "../support/calendar.mjs";
import { mail, readBack } from "../support/mail.mjs";
import { connect } from "../support/mcp.mjs";
import { World } from "../support/world.mjs";

const MARCH = { start: "2030-03-01", end: "2030-04-01" };
const MEETING = { title: "Talk", start: "2030-03-04T10:00:00Z", end: "2030-03-04T11:00:00Z" };
const titles = async (agent) => (await listEvents(agent, MARCH)).map(({ title }) => title);

/** "Find 30 minutes next week, invite the sender, and reply to her mail." Gives the two actions. */
async function bookAndReply(t, agent) {
  const client = await connect(agent);
  t.after(() => client.close());
  const [asking] = (await client.use("mail_search", { query: "meet" })).messages;
  const week = { start: "2030-03-04", end: "2030-03-11", minutes: 30 };
  const [{ start }] = (await client.use("calendar_free_slots", week)).slots;
  const end = new Date(Date.parse(start) + 30 * 60_000).toISOString();
  const made = [
    await client.use("calendar_create", {
      title: "Talk",
      start,
      end,
      attendees: [asking.from.address],
    }),
    await client.use("mail_send", {
      reply_to_id: asking.id,
      text: `I have invited you for ${start}.`,
    }),
  ];
  assert.deepEqual(
    made.map(({ kind, state }) => `${kind} ${state}`),
    ["calendar held", "mail held"],
  );
  const own = (await client.listTools()).tools.filter(({ name }) => name.startsWith("calendar_"));
  assert.equal(own.length, 6);
  assert.ok(JSON.stringify(own).length < 4300, `${JSON.stringify(own).length} bytes`);
  return made.map(({ action_id }) => action_id);
}

describe("CalDAV", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  async function newOwner() {
    const owner = await world.owner({ INBOX: [mail({ text: "Can we meet next week?" })] });
    await world.home.ok(["user", "set", owner.name, "--time-zone", "UTC"]);
    return owner;
  }

  async function withDouble(t, objects = {}) {
    const owner = await newOwner();
    const server = await SchedulingServer.start(owner.address);
    t.after(() => server.stop());
    for (const [name, text] of Object.entries(objects))
      server.put(name, text.replaceAll("me@example.com", owner.address));
    await owner.ok(["account", "set", "work", "--caldav", server.url]);
    await owner.sync();
    return { owner, server, agent: await owner.agent() };
  }

  test("on Radicale, a meeting and a reply wait for approval, and Postern mails the guest", async (t) => {
    const owner = await newOwner();
    const radicale = await Radicale.start(owner.address, world.lab.password);
    t.after(() => radicale.stop());
    await radicale.makeCalendar("Work");
    await radicale.makeCalendar("Home");
    await radicale.send(
      "PUT",
      "home/a%20b.ics",
      event("Dentist", "20300304T090000Z", "X-KEPT:yes"),
    );
    const set = ["account", "set", "work", "--user", owner.name, "--caldav", radicale.url];
    await world.home.fails([...set, "--login", "nobody@example.com"], /refused the login/);
    await world.home.fails([...set, "--default-calendar", "Wrok"], /Home, Work/);
    await world.home.ok([...set, "--default-calendar", "Work"]);
    await owner.sync();
    const agent = await owner.agent();

    const [invitation, reply] = await bookAndReply(t, agent);
    assert.equal(
      (await world.home.json("actions", "list", "--state", "held", "--user", owner.name)).length,
      2,
    );
    assert.doesNotMatch(await radicale.dump("work"), /VEVENT/);
    assert.deepEqual(owner.sent(), []);
    const sent = await owner.release(agent, invitation);
    assert.match(await radicale.dump("work"), /DTSTART:20300304T100000Z[^]*mailto:ada@example.org/);
    assert.deepEqual(
      [sent.rcpt_to, (await readBack(sent)).subject],
      [["ada@example.org"], "Invitation: Talk"],
    );
    await owner.release(agent, reply);
    assert.equal(owner.sent().length, 2);

    const [dentist, talk] = await listEvents(agent, MARCH);
    assert.deepEqual([dentist.calendar, talk.calendar], ["Home", "Work"]);
    await owner.release(
      agent,
      (await agent.call("calendar_update", { id: dentist.id, title: "Teeth" })).action_id,
    );
    assert.match(await radicale.dump("home"), /SUMMARY:Teeth[^]*X-KEPT:yes/);
    const stale = await agent.call("calendar_cancel", { id: dentist.id });
    await radicale.send("PUT", "home/a%20b.ics", event("Dentist", "20300305T090000Z"));
    await owner.approve(stale.action_id);
    assert.match((await agent.reaches(stale.action_id, "failed")).problem, /has changed/);
    await owner.release(agent, (await agent.call("calendar_cancel", { id: talk.id })).action_id);
    assert.deepEqual(await titles(agent), ["Dentist"]);

    await radicale.stop();
    await world.home.restart();
    assert.equal((await world.home.run(["sync", "--user", owner.name])).code, 1);
    const kept = await agent.call("calendar_events", MARCH);
    assert.deepEqual([kept.events[0].id, kept.partial], [dentist.id, true]);
  });

  test("a server that schedules tells each guest once, and Postern mails nobody", async (t) => {
    const guest = [
      "ORGANIZER:mailto:bo@example.org",
      "ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:me@example.com",
    ];
    const { owner, server, agent } = await withDouble(t, {
      "theirs.ics": event("Theirs", "20300305T090000Z", ...guest),
    });
    const [invitation, reply] = await bookAndReply(t, agent);
    assert.match((await owner.card(invitation)).told_how, /calendar server tells them/);
    assert.deepEqual([server.writes, owner.sent()], [[], []]);
    await owner.release(agent, invitation);
    await owner.release(agent, reply);
    const [talk, theirs] = await listEvents(agent, MARCH);
    const change = async (tool, args) =>
      owner.release(agent, (await agent.call(tool, args)).action_id);
    await change("calendar_update", {
      id: talk.id,
      attendees: ["cy@example.org"],
      remove_attendees: ["ada@example.org"],
    });
    await change("calendar_respond", { id: theirs.id, response: "tentative" });
    await change("calendar_cancel", { id: talk.id });
    assert.deepEqual(server.delivered, [
      "REQUEST ada@example.org",
      "REQUEST cy@example.org",
      "CANCEL ada@example.org",
      "REPLY bo@example.org TENTATIVE",
      "CANCEL cy@example.org",
    ]);

    const content = vcalendar(
      "METHOD:REQUEST",
      vevent("mailed", "DTSTART:20300306T090000Z", ...guest),
    ).replace("me@example.com", owner.address);
    await owner.deliver("INBOX", [
      mail({ Subject: "party", files: [{ name: "i.ics", type: "text/calendar", content }] }),
    ]);
    await owner.sync();
    await change("calendar_respond", { id: (await agent.find("party")).id, response: "accept" });
    assert.equal(server.delivered.at(-1), "REPLY bo@example.org ACCEPTED");
    assert.equal(owner.sent().length, 1);

    const { action_id } = await agent.call("calendar_create", {
      ...MEETING,
      attendees: ["ada@example.org"],
    });
    server.schedules = false;
    await owner.approve(action_id);
    assert.match((await agent.reaches(action_id, "failed")).problem, /twice or never/);
    assert.equal(server.writes.length, 5);
  });

  test("a write whose answer is lost is never repeated", async (t) => {
    const { owner, server, agent } = await withDouble(t);
    const attempt = async (title, state, onWrite) => {
      server.onWrite = onWrite;
      const { action_id } = await agent.call("calendar_create", {
        ...MEETING,
        title,
        attendees: ["ada@example.org"],
      });
      await owner.approve(action_id);
      return state ? agent.reaches(action_id, state) : action_id;
    };
    await attempt("Stored", "done", (store, response) => (store(), response.destroy()));
    await attempt("Lost", "unknown", (store, response) => response.destroy());
    await attempt("Refused", "failed", (store, response) => response.writeHead(403).end());
    let stored;
    const written = new Promise((resolve) => (stored = resolve));
    const crashed = await attempt("Crashed", undefined, (store) => stored(store()));
    await written;
    await world.home.restart("SIGKILL");
    await agent.reaches(crashed, "unknown");
    assert.deepEqual([server.writes.length, server.delivered.length], [4, 2]);
  });

  test("changes come by ETag, by sync token, and after a forgotten token", async (t) => {
    const at = (name) => event(name, "20300304T090000Z");
    const { owner, server, agent } = await withDouble(t, { "a.ics": at("a"), "b.ics": at("b") });
    for (const [tokens, name, report] of [
      [false, "c", false],
      [true, "d", false],
      [true, "e", true],
      ["forgotten", "f", true],
    ]) {
      Object.assign(server, { tokens, requests: [] });
      const [gone] = server.objects.keys();
      server.put(gone);
      server.put(`${name}.ics`, at(name));
      await owner.sync();
      assert.deepEqual(
        await titles(agent),
        [...server.objects.keys()].map((file) => file[0]),
      );
      assert.equal(server.requests.includes("REPORT /home/work/ sync-collection"), report);
      assert.equal(server.requests.includes("PROPFIND /home/work/"), name !== "e");
    }
  });

  test("the password goes to no other origin, and never in the clear off this machine", async (t) => {
    const { owner, server } = await withDouble(t);
    const other = await SchedulingServer.start(owner.address);
    t.after(() => other.stop());
    const set = ["account", "set", "work", "--user", owner.name, "--caldav"];
    server.home = `${other.url}/home/`;
    await world.home.fails([...set, server.url], /will not send the password/);
    assert.deepEqual(other.requests, []);
    // This spelling reaches the test's own server, but is not one that is known to be loopback.
    await world.home.fails([...set, other.url.replace("127.0.0.1", "127.1")], /https:/);
    assert.deepEqual(other.requests, []);
    await world.home.ok([...set, ""]);
    assert.deepEqual(
      (await world.home.json("account", "list", "--user", owner.name))[0].calendars,
      [],
    );
  });
});
