// Calendars at Google and at Microsoft, against their doubles.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { listEvents, vcalendar, vevent } from "../support/calendar.mjs";
import { CloudWorld } from "../support/cloud.mjs";
import { mail } from "../support/mail.mjs";
import { until } from "../support/process.mjs";

const DAY = 86_400_000;
const today = Date.now();
/** That hour in UTC, so many days from now. */
const at = (days, hour) =>
  `${new Date(today + days * DAY).toISOString().slice(0, 10)}T${hour}:00:00`;
const SOON = { start: at(1, "00"), end: at(60, "00") };
const TALK = { title: "Talk", start: at(7, 10), end: at(7, 11), attendees: ["ada@example.org"] };
const titles = async (agent) => (await listEvents(agent, SOON)).map(({ title }) => title);

const invitation = (address, ...lines) =>
  vevent(
    "theirs@example.org",
    ...["SUMMARY:Theirs", `DTSTART:${at(5, 10).replace(/[-:]/g, "")}Z`, "DURATION:PT1H"],
    ...["ORGANIZER:mailto:bo@example.org", `ATTENDEE:mailto:${address}`, ...lines],
  );

const outlookEvent = (subject, days, more) => ({
  subject,
  start: { dateTime: at(days, 10), timeZone: "UTC" },
  end: { dateTime: at(days, 11), timeZone: "UTC" },
  ...more,
});

const PROVIDERS = {
  Google: {
    domain: "gmail.com",
    double: "google-caldav",
    invite: (address) => ({ put: { "theirs@example.org.ics": vcalendar(invitation(address)) } }),
  },
  Microsoft: {
    domain: "outlook.com",
    double: "graph-calendar",
    invite: () => ({
      add: [
        outlookEvent("Theirs", 5, {
          isOrganizer: false,
          organizer: { emailAddress: { address: "bo@example.org" } },
          iCalUId: `04000000${Buffer.from("vCal-Uid\x01\0\0\0theirs@example.org\0").toString("hex")}`,
        }),
      ],
    }),
  },
};

describe("calendars behind a sign-in", () => {
  let world;
  before(async () => (world = await CloudWorld.start('[mirror]\npoll = "1s"')));
  after(() => world.stop());

  async function signedIn({ domain, double }) {
    const owner = await world.person(domain);
    await world.home.ok(["user", "set", owner.name, "--time-zone", "UTC"]);
    await world.signIn(owner);
    const steer = (body) => world.cloud.steer(`${double}/${owner.address}`, body);
    return { owner, steer, agent: await owner.agent() };
  }

  for (const kind of ["repeating", "unavailable"]) {
    test(`Outlook's events are listed although its delta is ${kind}`, async () => {
      const owner = await world.person("outlook.com");
      await world.home.ok(["user", "set", owner.name, "--time-zone", "UTC"]);
      const graph = (changes) => world.cloud.steer(`graph/${owner.address}`, changes);
      await world.cloud.steer(`graph-calendar/${owner.address}`, {
        add: [outlookEvent("Busy", 3)],
      });
      await graph({ faults: [{ kind, match: "calendarView/delta", times: 1e6 }] });
      await world.signIn(owner);
      const agent = await owner.agent();
      assert.deepEqual(await titles(agent), ["Busy"]);
      const hour = { start: at(3, 10), end: at(3, 11), any_time: true };
      assert.deepEqual((await agent.call("calendar_free_slots", hour)).slots, []);
      assert.ok((await graph()).log.filter((line) => /calendarView\/delta/.test(line)).length < 20);
    });
  }

  test("no time is offered as free while the calendar has never been fetched", async () => {
    const owner = await world.person("outlook.com");
    await world.cloud.steer(`graph/${owner.address}`, {
      faults: [{ kind: "unavailable", match: "calendarView|/events", times: 1e6 }],
    });
    await assert.rejects(world.signIn(owner), /503/);
    await (await owner.agent()).refused("upstream", "calendar_free_slots", SOON);
  });

  test("Outlook gives its meeting link, and takes a reminder and a comment", async () => {
    const { owner, steer, agent } = await signedIn(PROVIDERS.Microsoft);
    const [theirs] = PROVIDERS.Microsoft.invite().add;
    await steer({ add: [{ ...theirs, onlineMeeting: { joinUrl: "https://teams.example/l/1" } }] });
    await owner.sync();
    const [{ id, meeting_link }] = await listEvents(agent, SOON);
    assert.equal(meeting_link, "https://teams.example/l/1");
    const change = async (tool, args) =>
      owner.release(agent, (await agent.call(tool, args)).action_id);
    await change("calendar_respond", { id, response: "accept", comment: "Gladly." });
    assert.match(JSON.stringify(await steer()), /REPLY bo@example.org \w+ Gladly\./);
    await change("calendar_create", { ...TALK, reminder_minutes: 45 });
    await owner.sync();
    assert.equal((await listEvents(agent, SOON))[1].reminder_minutes, 45);
  });

  for (const [name, provider] of Object.entries(PROVIDERS)) {
    test(`at ${name}, nobody hears before approval, and the card names all who do`, async () => {
      const { owner, steer, agent } = await signedIn(provider);
      let heard = 0;
      async function change(tool, args, expected) {
        const { action_id } = await agent.call(tool, args);
        const card = await owner.card(action_id);
        assert.match(card.told_how, /calendar server tells them/);
        assert.deepEqual(
          card.told.map(({ address }) => address).sort(),
          [...new Set(expected.map((notice) => notice.split(" ")[1]))].sort(),
        );
        assert.equal((await steer()).mailed.length, heard);
        await owner.release(agent, action_id);
        assert.deepEqual((await steer()).mailed.slice(heard), expected);
        heard += expected.length;
        return card;
      }
      await steer(provider.invite(owner.address));
      await until("a poll finds it", async () => (await titles(agent)).length);
      const series = { ...TALK, recurrence: "FREQ=WEEKLY;COUNT=4" };
      await change("calendar_create", series, ["REQUEST ada@example.org"]);
      const [theirs, first, , third] = await listEvents(agent, SOON);
      await change("calendar_respond", { id: theirs.id, response: "accept" }, [
        "REPLY bo@example.org ACCEPTED",
      ]);
      const swap = { attendees: ["cy@example.org"], remove_attendees: ["ada@example.org"] };
      const { told } = await change("calendar_update", { id: first.id, scope: "all", ...swap }, [
        "REQUEST cy@example.org",
        "CANCEL ada@example.org",
      ]);
      assert.deepEqual(
        told.map(({ remark }) => remark.split("; ")[1]),
        ["already on this event", "origin unknown"],
      );
      await change("calendar_update", { id: third.id, scope: "following", title: "Walk" }, [
        "REQUEST cy@example.org",
        "REQUEST cy@example.org",
      ]);
      assert.deepEqual(await titles(agent), ["Theirs", "Talk", "Talk", "Walk", "Walk"]);
      await change("calendar_cancel", { id: first.id, scope: "all" }, ["CANCEL cy@example.org"]);
      assert.deepEqual(await titles(agent), ["Theirs", "Walk", "Walk"]);
      assert.deepEqual(owner.sent(), []);
    });
  }

  test("a project without the CalDAV API is explained, and the events stay", async () => {
    const { owner, steer, agent } = await signedIn(PROVIDERS.Google);
    await steer(PROVIDERS.Google.invite(owner.address));
    await owner.sync();
    await steer({ enabled: false });
    const { code, out, err } = await world.home.run(["sync", "--user", owner.name]);
    assert.equal(code, 1);
    assert.match(out + err, /CalDAV API is not enabled.*Enable it at https:/);
    const kept = await agent.call("calendar_events", SOON);
    assert.deepEqual([kept.events.length, kept.partial], [1, true]);
  });

  test("at Microsoft, a mailed invitation is answered in the calendar, or not at all", async () => {
    const { owner, steer, agent } = await signedIn(PROVIDERS.Microsoft);
    const content = vcalendar("METHOD:REQUEST", invitation(owner.address, "SEQUENCE:3"));
    const files = [{ name: "i.ics", type: "text/calendar", content }];
    await world.cloud.steer(`graph-mail/${owner.address}`, {
      deliver: [mail({ Subject: "party", files })],
    });
    await owner.sync();
    const answer = { id: (await agent.find("party")).id, response: "tentative" };
    await agent.refused("conflict", "calendar_respond", answer, /not there/);
    await steer(PROVIDERS.Microsoft.invite());
    await owner.sync();
    await owner.release(agent, (await agent.call("calendar_respond", answer)).action_id);
    assert.deepEqual((await steer()).mailed, ["REPLY bo@example.org TENTATIVE"]);
  });

  test("at Microsoft, a series keeps its zone, its exceptions and its online meeting", async () => {
    const { owner, steer, agent } = await signedIn(PROVIDERS.Microsoft);
    const pacific = (dateTime) => ({ dateTime, timeZone: "Pacific Standard Time" });
    const body = { contentType: "html", content: "<a href=x>Join</a>" };
    const run = {
      subject: "Run",
      start: pacific("2030-01-29T18:00:00"),
      end: pacific("2030-01-29T19:00:00"),
      isOnlineMeeting: true,
      body,
      recurrence: {
        pattern: { type: "absoluteMonthly", interval: 1, dayOfMonth: 29 },
        range: { type: "endDate", startDate: "2030-01-29", endDate: "2030-05-29" },
      },
    };
    await steer({ add: [run] });
    await owner.sync();
    const list = () => listEvents(agent, { start: "2030-01-01", end: "2031-01-01" });
    const change = async (tool, args) =>
      owner.release(agent, (await agent.call(tool, args)).action_id);
    const [{ id }, , march, april] = await list();
    await change("calendar_cancel", { id: march.id, scope: "this" });
    await change("calendar_update", { id: april.id, scope: "this", start: "2030-05-02T09:00:00Z" });
    await change("calendar_update", { id, scope: "all", title: "Walk" });
    await change("calendar_create", { title: "Trip", start: "2030-06-03", end: "2030-06-05" });
    assert.deepEqual(
      (await list()).map(({ title, start }) => `${title} ${start.slice(5, 13)}`),
      ["Walk 01-30T02", "Walk 03-01T02", "Walk 05-02T09", "Walk 05-30T01", "Trip 06-03"],
    );
    const [stored] = (await steer()).events;
    assert.deepEqual([stored.body, stored.isOnlineMeeting], [body, true]);
    for (const [fields, words] of [
      [{ scope: "all", description: "Agenda" }, /online meeting/],
      [{ scope: "all", start: "2030-01-30T03:00:00Z" }, /may undo/],
      [{ scope: "this", start: "2030-03-05T03:00:00Z" }, /past another/],
    ]) {
      await agent.refused("invalid", "calendar_update", { id, ...fields }, words);
    }
  });

  test("at Microsoft, nothing is approximated, overwritten or repeated", async () => {
    const { owner, steer, agent } = await signedIn(PROVIDERS.Microsoft);
    const hourly = { ...TALK, recurrence: "FREQ=HOURLY;COUNT=3" };
    await agent.refused("invalid", "calendar_create", hourly, /Outlook has no such pattern/);

    const far = { ...TALK, start: at(900, 10), end: at(900, 11), attendees: [] };
    await owner.release(agent, (await agent.call("calendar_create", far)).action_id);
    const [{ id }] = await listEvents(agent, { start: far.start, end: far.end });
    const stale = (await agent.call("calendar_update", { id, title: "Mine" })).action_id;
    await steer({ subject: "Talk", change: { subject: "Theirs" } });
    await owner.approve(stale);
    assert.match((await agent.reaches(stale, "failed")).problem, /has changed/);

    const faults = [{ kind: "hang-up-after", match: "POST /me/calendars" }];
    await world.cloud.steer(`graph/${owner.address}`, { faults });
    const lost = (await agent.call("calendar_create", TALK)).action_id;
    await owner.approve(lost);
    await agent.reaches(lost, "unknown");
    const { events, mailed } = await steer();
    assert.deepEqual(
      [events.map(({ subject }) => subject), mailed],
      [["Theirs", "Talk"], ["REQUEST ada@example.org"]],
    );
  });
});
