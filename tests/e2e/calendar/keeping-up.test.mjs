// What happens to an event after its first mail, and proposals that meet each other.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { launch, screenshot, visit } from "../support/browser.mjs";
import {
  SchedulingServer,
  event,
  icsFolder,
  listEvents,
  readFolder,
  unfold,
  vcalendar,
  vevent,
} from "../support/calendar.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const MARCH = { start: "2030-03-01", end: "2030-04-01" };
const MONDAY = { start: "2030-03-04", end: "2030-03-05" };
const BO = "ORGANIZER:mailto:bo@example.org";
const ME = "ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:me@example.com";
const WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3";
const SECOND = "RECURRENCE-ID:20300311T100000Z";
const times = (events) => events.map((each) => each.start.slice(8, 16));
const meeting = (start, ...lines) =>
  vevent("talk", "SUMMARY:Talk", `DTSTART:203003${start}00Z`, "DURATION:PT1H", ...lines);

describe("a calendar that keeps up", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  async function keeper(...stored) {
    const owner = await world.owner();
    const own = (text) => text.replaceAll("me@example.com", owner.address);
    const ics = icsFolder({ Work: Object.fromEntries(stored.map((text, n) => [n, own(text)])) });
    await world.home.ok(["user", "set", owner.name, "--time-zone", "UTC"]);
    await owner.ok(["account", "set", "work", "--ics", ics]);
    await owner.sync();
    const agent = await owner.agent();
    let mails = 0;
    return {
      owner,
      agent,
      stored: () => unfold(Object.values(readFolder(join(ics, "Work"))).join("")),
      /** Gives the mail's id. */
      async receive(method, lines, From = "bo@example.org", type = "text/calendar") {
        const files = [
          { name: "invite.ics", type, content: own(vcalendar(`METHOD:${method}`, lines)) },
        ];
        await owner.deliver("INBOX", [mail({ From, Subject: `news${++mails}`, files })]);
        await owner.sync();
        return (await agent.find(`news${mails}`)).id;
      },
      async change(tool, args) {
        await owner.release(agent, (await agent.call(tool, args)).action_id);
        return listEvents(agent, MARCH);
      },
    };
  }

  test("the organizer's changes and cancellations are taken over, and nobody else's", async () => {
    const { owner, agent, receive, change } = await keeper(
      vcalendar(meeting("04T1000", BO, ME, WEEKLY)),
    );
    const moved = meeting("11T1500", BO, ME, SECOND, "SEQUENCE:1");
    const cancelled = meeting("18T1000", BO, ME, "RECURRENCE-ID:20300318T100000Z", "SEQUENCE:2");
    const accept = (id) => ({ id, response: "accept" });
    await agent.refused(
      "conflict",
      "calendar_respond",
      accept(await receive("REQUEST", moved, "eve@evil.example")),
      /forged/,
    );
    await agent.refused(
      "conflict",
      "calendar_cancel",
      { id: await receive("CANCEL", cancelled, "eve@evil.example") },
      /forged/,
    );
    const usurped = meeting("04T1000", "ORGANIZER:mailto:eve@evil.example", ME, "SEQUENCE:9");
    await agent.refused("conflict", "calendar_cancel", {
      id: await receive("CANCEL", usurped, "eve@evil.example"),
    });

    assert.deepEqual(
      times(await change("calendar_respond", accept(await receive("REQUEST", moved)))),
      ["04T10:00", "11T15:00", "18T10:00"],
    );
    assert.deepEqual(
      times(await change("calendar_cancel", { id: await receive("CANCEL", cancelled) })),
      ["04T10:00", "11T15:00"],
    );
    assert.deepEqual(
      await change("calendar_cancel", {
        id: await receive("CANCEL", meeting("04T1000", BO, ME, "SEQUENCE:3")),
      }),
      [],
    );
    assert.deepEqual(
      owner.sent().map(({ rcpt_to }) => rcpt_to),
      [["bo@example.org"]],
    );
  });

  test("under one SEQUENCE the later DTSTAMP counts", async () => {
    const { receive, change } = await keeper(
      vcalendar(meeting("04T1000", BO, ME, "LOCATION:First")),
    );
    const stamped = (year, place) =>
      meeting("04T1000", BO, ME, `LOCATION:${place}`).map((line) =>
        line.replace("DTSTAMP:2026", `DTSTAMP:${year}`),
      );
    const place = async (lines) =>
      (
        await change("calendar_respond", {
          id: await receive("REQUEST", lines),
          response: "accept",
        })
      )[0].location;
    assert.equal(await place(stamped(2025, "Older")), "First");
    assert.equal(await place(stamped(2029, "Newer")), "Newer");
  });

  test("an invitation to a group, under another media type, is answered with a comment", async (t) => {
    const { owner, agent, receive, stored } = await keeper();
    const lines = meeting(
      "04T1000",
      BO,
      "ATTENDEE:mailto:team@example.com",
      "X-GOOGLE-CONFERENCE:https://meet.example/abc",
    );
    const id = await receive("REQUEST", lines, "bo@example.org", "application/octet-stream");
    assert.match(
      JSON.stringify((await agent.call("mail_read", { id })).invitation),
      /"meeting_link":"https:\/\/meet.example\/abc"/,
    );
    const { action_id } = await agent.call("calendar_respond", {
      id,
      response: "tentative",
      comment: "I may be late.",
    });
    const browser = await launch();
    const page = await visit(t, browser, owner);
    t.after(() => browser.close());
    assert.match(await page.locator(".card").innerText(), /does not name you[^]*I may be late/);
    await screenshot(page, "answer-with-comment");
    const { rcpt_to, raw } = await owner.release(agent, action_id);
    assert.deepEqual([rcpt_to, /I may be late/.test(raw)], [["bo@example.org"], true]);
    assert.match(stored(), new RegExp(`PARTSTAT=TENTATIVE.*${owner.address}`));
  });

  test("a guest's answer is recorded, but only from that guest", async () => {
    const guest = (answer) => [
      "ORGANIZER:mailto:me@example.com",
      `ATTENDEE;PARTSTAT=${answer}:mailto:bo@example.org`,
    ];
    const { owner, agent, receive, change, stored } = await keeper(
      vcalendar(meeting("04T1000", ...guest("NEEDS-ACTION"))),
    );
    const answer = meeting("09T0900", ...guest("DECLINED"));
    await agent.refused(
      "conflict",
      "calendar_update",
      { id: await receive("REPLY", answer, "eve@evil.example") },
      /forged/,
    );
    assert.deepEqual(
      times(await change("calendar_update", { id: await receive("REPLY", answer) })),
      ["04T10:00"],
    );
    assert.match(stored(), /PARTSTAT=DECLINED.*bo@/);
    assert.deepEqual(owner.sent(), []);
  });

  test("a waiting proposal takes its slot, on cards and in free slots", async () => {
    const { owner, agent } = await keeper();
    const slots = async (more) =>
      times((await agent.call("calendar_free_slots", { ...MONDAY, ...more })).slots);
    const propose = async (title) =>
      (
        await agent.call("calendar_create", {
          title,
          start: "2030-03-04T10:00",
          end: "2030-03-04T11:00",
        })
      ).action_id;
    const first = await propose("First");
    assert.deepEqual(await slots(), ["04T09:00", "04T11:00"]);
    assert.deepEqual(await slots({ any_time: true }), ["04T00:00", "04T11:00"]);
    const second = await propose("Second");
    assert.match(JSON.stringify((await owner.card(second)).warnings), /First.*also proposed/);
    for (const action_id of [first, second]) await agent.call("action_withdraw", { action_id });
    assert.deepEqual(await slots(), ["04T09:00"]);
  });

  test("changes to two occurrences both apply, and two to the same one do not", async () => {
    const { owner, agent } = await keeper(vcalendar(meeting("04T1000", WEEKLY)));
    const [first, second, third] = await listEvents(agent, MARCH);
    const ask = async (tool, { id }, fields) =>
      (await agent.call(tool, { id, scope: "this", ...fields })).action_id;
    const apart = [
      await ask("calendar_update", first, { start: "2030-03-04T12:00" }),
      await ask("calendar_update", second, { start: "2030-03-11T14:00" }),
      await ask("calendar_cancel", third),
    ];
    const same = await ask("calendar_update", first, { location: "Attic" });
    for (const id of apart) await owner.release(agent, id);
    await owner.approve(same);
    await agent.reaches(same, "failed");
    assert.deepEqual(times(await listEvents(agent, MARCH)), ["04T12:00", "11T14:00"]);
  });

  test("a query looks a year each way, and an event takes a reminder", async () => {
    const day = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);
    const at = (days) => `${day(days).replaceAll("-", "")}T100000Z`;
    const { agent, change, stored } = await keeper(
      event("dentist-1", at(-200)),
      event("dentist-2", at(200)),
    );
    const { events, span } = await agent.call("calendar_events", { query: "dentist" });
    assert.deepEqual([events.length, span.start < day(-364), span.end > day(364)], [2, true, true]);
    const [made] = await change("calendar_create", {
      title: "Call",
      start: "2030-03-04T10:00",
      end: "2030-03-04T11:00",
      reminder_minutes: 20,
    });
    assert.equal(made.reminder_minutes, 20);
    assert.match(stored(), /ACTION:DISPLAY[^]*TRIGGER.*-PT20M|TRIGGER.*-PT20M[^]*ACTION:DISPLAY/);
  });

  test("a new account syncs at once, a colleague's calendar is not busy, and the default is the server's", async (t) => {
    const owner = await world.owner();
    const server = await SchedulingServer.start(owner.address);
    t.after(() => server.stop());
    server.others = { Family: "/me/", Colleague: "/them/" };
    server.colleagues = event("theirs", "20300304T100000Z");
    await world.home.ok(["user", "set", owner.name, "--time-zone", "UTC"]);
    await owner.connect("second", "second@example.com", ["--caldav", server.url]);
    await until("it has asked for the events", () =>
      server.requests.some((line) => /multiget/.test(line)),
    );
    await owner.sync();
    const agent = await owner.agent();
    assert.deepEqual(times((await agent.call("calendar_free_slots", MONDAY)).slots), ["04T09:00"]);
    assert.equal((await listEvents(agent, { ...MONDAY, calendar: "Colleague" })).length, 1);
    const { action_id } = await agent.call("calendar_create", { title: "Mine", ...MONDAY });
    await owner.release(agent, action_id);
    assert.match(server.writes[0], /^PUT \/home\/work\//);
  });
});
