// Reading and changing calendars that lie in a folder.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { launch, openDashboard, screenshot } from "../support/browser.mjs";
import {
  event,
  icsFolder,
  listEvents,
  readFolder,
  unfold,
  vcalendar,
  vevent,
} from "../support/calendar.mjs";
import { mail } from "../support/mail.mjs";
import { ROOT, output } from "../support/process.mjs";
import { World } from "../support/world.mjs";

const CASES = join(ROOT, "tests/cases/calendar");
const MARCH = { start: "2030-03-01", end: "2030-05-01" };
const BUSY = '[calendar]\nread = "busy"\nwrite = "approve"\nattendees = ["*"]';
const ME = "mailto:me@example.com";
const instant = (text) =>
  text.length > 10 ? new Date(text).toISOString().replace(".000", "") : text;
const starts = (events) => events.map((each) => each.start.slice(5, 16));

/** The iCalendar part of a sent mail. */
function noticeIn({ raw }) {
  const [, method, data] = /text\/calendar;[^]*?method=(\w+)[^]*?\r\n\r\n([^-]+)/.exec(raw);
  const text = unfold(Buffer.from(data, "base64").toString());
  assert.match(text, new RegExp(`^METHOD:${method}`, "m"));
  return text;
}

describe("calendars in a folder", () => {
  let world;
  before(async () => (world = await World.start()));
  after(() => world.stop());

  async function ownerWith(calendars, folders) {
    const owner = await world.owner(folders);
    const own = (files) =>
      Object.entries(files).map(([name, text]) => [
        name,
        text.replaceAll("me@example.com", owner.address),
      ]);
    owner.ics = icsFolder(
      Object.fromEntries(
        Object.entries(calendars).map(([name, files]) => [name, Object.fromEntries(own(files))]),
      ),
    );
    await world.home.ok(["user", "set", owner.name, "--time-zone", "Europe/Berlin"]);
    await owner.ok(["account", "set", "work", "--ics", owner.ics]);
    await owner.sync();
    const agent = await owner.agent();
    const change = async (tool, args) => {
      const { action_id } = await agent.call(tool, args);
      await owner.release(agent, action_id);
      return listEvents(agent, MARCH);
    };
    return { owner, agent, change, files: () => readFolder(join(owner.ics, "Work")) };
  }

  test("each case gives its occurrences", async () => {
    const names = readdirSync(CASES)
      .filter((name) => name.endsWith(".ics"))
      .map((name) => name.slice(0, -4));
    const read = (name) => readFileSync(join(CASES, name), "utf8");
    const { agent } = await ownerWith(
      Object.fromEntries(names.map((name) => [name, { case: read(`${name}.ics`) }])),
    );
    assert.ok(names.length >= 9);
    for (const calendar of names) {
      const { start, end, events } = JSON.parse(read(`${calendar}.json`));
      const found = await listEvents(agent, { start, end, calendar });
      const plain = found.map((each) => ({
        title: each.title,
        start: instant(each.start),
        end: instant(each.end),
      }));
      assert.deepEqual(plain, events, calendar);
    }
  });

  test("recurrence agrees with dateutil across changes of the clocks", async () => {
    const [start, end] = ["2030-02-20T00:00:00+00:00", "2031-01-10T00:00:00+00:00"];
    const script = join(ROOT, "tests/e2e/support/random_rules.py");
    const cases = JSON.parse(
      await output("/usr/bin/python3", [script, process.env.SEED ?? "1", "250", start, end]),
    );
    const files = cases.map(({ lines }, i) => [i, vcalendar(vevent(i, `SUMMARY:${i}`, ...lines))]);
    const { agent } = await ownerWith({ Work: Object.fromEntries(files) });
    const found = await listEvents(agent, { start, end });
    assert.ok(found.length > 2000);
    for (const [i, { lines, starts }] of cases.entries()) {
      const own = found.filter(({ title }) => title === `${i}`);
      assert.deepEqual(
        own.map((each) => Date.parse(each.start) / 1000),
        starts,
        lines.join(" "),
      );
    }
  });

  test("neighbours of the cases are read, and a bad event hides no other", async () => {
    const zone = (name, ...more) => [
      "BEGIN:VTIMEZONE",
      `TZID:${name}`,
      "BEGIN:STANDARD",
      "DTSTART:19700101T000000",
      "TZOFFSETFROM:+0530",
      "TZOFFSETTO:+0530",
      ...more,
      "END:STANDARD",
      "END:VTIMEZONE",
    ];
    const zoned = (name, time) => vevent(name, `SUMMARY:${name}`, `DTSTART;TZID=${name}:${time}`);
    const { agent } = await ownerWith({
      Work: {
        untitled: vcalendar(vevent("untitled", "DTSTART:20300301T080000")),
        windows: vcalendar(zoned("Pacific Standard Time", "20300302T090000")),
        defined: vcalendar(zone("Own"), zoned("Own", "20300303T090000")),
        mixed: vcalendar(
          zoned("Nowhere", "20300304T090000"),
          zoned("/x.example/1/Asia/Tokyo", "20300304T090000"),
        ),
        stalls: vcalendar(zone("Slow", "RRULE:FREQ=SECONDLY"), zoned("Slow", "20300304T090000")),
        broken: "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n",
        never: event("never", "20300305T090000Z", "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"),
        series: vcalendar(
          vevent(
            "s",
            "SUMMARY:s",
            "DTSTART:20300310T090000Z",
            "RRULE:FREQ=DAILY;COUNT=5",
            "RDATE:20300320T090000Z",
            "EXDATE;VALUE=DATE:20300311",
          ),
          vevent(
            "s",
            "RECURRENCE-ID:20300312T090000Z",
            "DTSTART:20300312T090000Z",
            "STATUS:CANCELLED",
          ),
          vevent(
            "s",
            "RECURRENCE-ID;RANGE=THISANDFUTURE:20300313T090000Z",
            "DTSTART:20300313T110000Z",
          ),
        ),
        birthday: vcalendar(vevent("b", "DTSTART;VALUE=DATE:19800331", "RRULE:FREQ=YEARLY")),
      },
      Flood: { flood: event("flood", "20300301T000000Z", "RRULE:FREQ=SECONDLY") },
    });
    const { events, notes } = await agent.call("calendar_events", { ...MARCH, calendar: "Work" });
    assert.deepEqual(starts(events), [
      "03-01T08:00",
      "03-02T18:00",
      "03-03T04:30",
      "03-04T01:00",
      "03-05T10:00",
      "03-10T10:00",
      "03-13T12:00",
      "03-14T12:00",
      "03-20T12:00",
      "03-31",
    ]);
    assert.equal(events.at(-1).end, "2030-04-01");
    assert.match(
      notes.join("\n"),
      /broken.ics.*breaks off[^]*mixed.ics.*'Nowhere' is unknown[^]*stalls.ics/,
    );
    const flooded = await agent.call("calendar_events", MARCH);
    assert.match(flooded.notes.join(), /'flood' repeats too often.* 10000 occurrences/);
    const last = await agent.call("calendar_events", {
      ...MARCH,
      cursor: `${Date.parse("2030-03-02") / 1000}.0`,
    });
    assert.equal(last.events.length, events.length - 1);
  });

  test("free slots follow the owner's zone, hours and answers", async () => {
    const { agent } = await ownerWith({
      Work: {
        a: event("a", "20300329T090000Z"),
        b: event("b", "20300329T101500Z"),
        free: event("free", "20300329T130000Z", "TRANSP:TRANSPARENT"),
        no: event(
          "no",
          "20300329T140000Z",
          "ORGANIZER:mailto:a@example.org",
          `ATTENDEE;PARTSTAT=DECLINED:${ME}`,
        ),
        off: event("off", "20300401T100000Z", "STATUS:CANCELLED"),
      },
    });
    const { slots } = await agent.call("calendar_free_slots", {
      start: "2030-03-29",
      end: "2030-04-02",
      minutes: 30,
    });
    assert.deepEqual(
      slots.map(({ start, end }) => `${start} ${end.slice(11, 16)}`),
      [
        "2030-03-29T09:00:00+01:00 10:00",
        "2030-03-29T12:15:00+01:00 17:00",
        "2030-04-01T09:00:00+02:00 17:00",
      ],
    );
  });

  test("busy gives the same answers in two worlds that share only their times", async () => {
    const invite = ["ORGANIZER:mailto:ada@example.org", `ATTENDEE:${ME}`];
    const worlds = [
      {
        Secret: {
          a: event("merger", "20300304T090000Z", ...invite),
          b: event("b", "20300304T100000Z"),
        },
      },
      {
        Other: { c: vcalendar(vevent("c", "DTSTART:20300304T090000Z", "DURATION:PT2H")) },
        More: {},
      },
    ];
    const transcripts = [];
    for (const calendars of worlds) {
      const { owner, agent } = await ownerWith(calendars);
      const [{ id }] = await listEvents(agent, MARCH);
      const busy = await owner.agent(BUSY);
      const { events } = await busy.call("calendar_events", MARCH);
      assert.deepEqual(events, [
        { start: "2030-03-04T10:00:00+01:00", end: "2030-03-04T12:00:00+01:00" },
      ]);
      await busy.call("calendar_free_slots", { start: "2030-03-04" });
      await busy.refused("denied", "calendar_events", { ...MARCH, query: "merger" });
      await busy.refused("not_found", "calendar_events", { ...MARCH, calendar: "Secret" });
      await busy.refused("not_found", "calendar_events", { id });
      await busy.refused("not_found", "calendar_create", {
        title: "x",
        start: "2030-03-05",
        calendar: "Secret",
      });
      await busy.refused("not_found", "calendar_update", { id, title: "x" });
      await busy.refused("not_found", "calendar_cancel", { id });
      await busy.refused("not_found", "calendar_respond", { id, response: "accept" });
      transcripts.push(busy.transcript);
      const guess = await busy.narrow({ calendar: { read: "details", calendars: ["Secret"] } });
      assert.deepEqual(await listEvents(guess, MARCH), []);
      const held = await busy.call("calendar_create", { title: "x", start: "2030-03-05" });
      assert.doesNotMatch(JSON.stringify(held), /Secret|More|Other/);
    }
    assert.equal(transcripts[0], transcripts[1]);
  });

  test("a grant limits calendars, guests and the day's changes, and codes are hidden", async () => {
    const { owner, agent } = await ownerWith({
      Private: { doctor: event("doctor", "20300304T080000Z") },
      Work: {
        outside: event(
          "outside",
          "20300304T090000Z",
          `ORGANIZER:${ME}`,
          "ATTENDEE:mailto:x@rival.example",
        ),
        alarm: event(
          "alarm",
          "20300304T100000Z",
          "BEGIN:VALARM",
          "ACTION:EMAIL",
          "ATTENDEE:mailto:y@rival.example",
          "END:VALARM",
        ),
        code: event(
          "code",
          "20300304T110000Z",
          "DESCRIPTION:Your verification code is 482913.",
          "LOCATION:Desk 482913",
        ),
      },
    });
    const grant = (guests) =>
      `[calendar]\ncalendars = ["Work"]\nread = "details"\nwrite = "approve"\nper_day = 1\nattendees = [${guests}]`;
    const narrow = await owner.agent(grant('"*@example.org"'));
    const [outside, alarm, code, ...rest] = await listEvents(narrow, MARCH);
    assert.deepEqual([code.location, rest], ["Desk [code hidden]", []]);
    assert.deepEqual(await listEvents(narrow, { ...MARCH, query: "482913" }), []);
    assert.equal((await listEvents(narrow, { ...MARCH, query: "VERIFICATION" })).length, 1);
    assert.doesNotMatch(narrow.transcript, /482913|doctor/);
    await narrow.refused(
      "invalid",
      "calendar_update",
      { id: code.id, description: code.description },
      /hidden/,
    );
    await narrow.refused("not_found", "calendar_cancel", {
      id: (await listEvents(agent, MARCH))[0].id,
    });
    await narrow.refused("denied", "calendar_cancel", { id: outside.id }, /x@rival/);
    await narrow.refused(
      "denied",
      "calendar_update",
      { id: alarm.id, description: "leak" },
      /y@rival/,
    );
    const fresh = { title: "New", start: "2030-03-05T10:00", end: "2030-03-05T11:00" };
    await narrow.refused("denied", "calendar_create", {
      ...fresh,
      attendees: ["a@sub.example.org"],
    });
    for (const wrong of [
      { title: "a\r\nATTENDEE:mailto:x@rival.example" },
      { recurrence: "FREQ=DAILY\nX:y" },
      { recurrence: "FREQ=WEEKLY;BYDAY=MO" },
      { end: fresh.start },
      { end: "2030-03-06" },
    ]) {
      await narrow.refused("invalid", "calendar_create", { ...fresh, ...wrong });
    }
    const description = "a\nATTENDEE:mailto:x@rival.example";
    const held = await narrow.call("calendar_create", {
      ...fresh,
      description,
      attendees: ["a@example.org"],
    });
    assert.deepEqual(held.recipients, ["a@example.org"]);
    await narrow.refused("limited", "calendar_create", fresh);
    await owner.ok(["token", "update", narrow.name, ...owner.grantOptions(grant(""))]);
    await owner.approve(held.action_id);
    assert.match((await narrow.reaches(held.action_id, "failed")).problem, /no longer allows/);
    assert.equal(Object.keys(readFolder(join(owner.ics, "Work"))).length, 3);
  });

  test("a series is made, changed and cancelled by scope", async () => {
    const { owner, agent, change, files } = await ownerWith({ Work: {} });
    let all = await change("calendar_create", {
      title: "Sync",
      start: "2030-03-18T10:00",
      end: "2030-03-18T10:30",
      recurrence: "FREQ=WEEKLY;BYDAY=MO;COUNT=6",
      attendees: ["ada@example.org"],
    });
    assert.deepEqual(
      starts(all),
      ["03-18", "03-25", "04-01", "04-08", "04-15", "04-22"].map((day) => `${day}T10:00`),
    );
    assert.match(Object.values(files())[0], /TZID:Europe\/Berlin[^]*BYMONTH=3;BYDAY=-1SU/);
    await agent.refused("invalid", "calendar_cancel", { id: all[1].id }, /scope/);
    all = await change("calendar_cancel", { id: all[1].id, scope: "this" });
    assert.match(
      noticeIn(owner.sent().at(-1)),
      /CANCEL[^]*RECURRENCE-ID;TZID=Europe\/Berlin:20300325T100000/,
    );
    all = await change("calendar_update", {
      id: all[1].id,
      scope: "this",
      start: "2030-04-03T15:00",
      attendees: ["bo@example.org"],
    });
    assert.deepEqual(owner.sent().at(-1).rcpt_to, ["ada@example.org", "bo@example.org"]);
    assert.doesNotMatch(noticeIn(owner.sent().at(-1)), /FREQ=WEEKLY/);
    all = await change("calendar_update", {
      id: all[0].id,
      scope: "all",
      start: "2030-03-19T11:00",
    });
    assert.deepEqual(starts(all), [
      "03-19T11:00",
      "04-03T15:00",
      "04-09T11:00",
      "04-16T11:00",
      "04-23T11:00",
    ]);
    const toBo = owner.sent().findLast((sent) => sent.rcpt_to.includes("bo@example.org"));
    assert.doesNotMatch(noticeIn(toBo), /FREQ=WEEKLY/);
    all = await change("calendar_update", {
      id: all[2].id,
      scope: "following",
      start: "2030-04-09T08:00",
      title: "Early",
    });
    assert.deepEqual(starts(all).slice(1), [
      "04-03T15:00",
      "04-09T08:00",
      "04-16T08:00",
      "04-23T08:00",
    ]);
    assert.deepEqual(
      all.map(({ title }) => title),
      ["Sync", "Sync", "Early", "Early", "Early"],
    );
    all = await change("calendar_cancel", { id: all[4].id, scope: "following" });
    all = await change("calendar_cancel", { id: all[0].id, scope: "all" });
    assert.deepEqual(
      [starts(all), Object.keys(files()).length],
      [["04-09T08:00", "04-16T08:00"], 1],
    );

    const known = await owner.agent('[mail.send]\nmode = "draft"\nrecipients = ["known"]');
    assert.ok(owner.folder("Sent").length > 0);
    await known.refused("denied", "mail_draft", { to: ["ada@example.org"], text: "Hello" });
  });

  test("an edit keeps what it does not know, and fails if the event has changed", async () => {
    const odd = [
      'X-ODD;X-P="a:b";Q=1:a,b;c',
      "FUTURE-PROPERTY:1",
      "COMMENT:",
      "BEGIN:X-PART",
      "A:b",
      "END:X-PART",
    ];
    const { owner, agent, change, files } = await ownerWith({
      Work: { a: event("a", "20300304T090000Z", ...odd) },
    });
    const [{ id }] = await listEvents(agent, MARCH);
    const stale = await agent.call("calendar_update", { id, title: "Stale" });
    const [moved] = await change("calendar_update", {
      id,
      start: "2030-03-05",
      location: "Zürich; 2, left",
    });
    assert.deepEqual(
      [moved.start, moved.end, moved.location],
      ["2030-03-05", "2030-03-06", "Zürich; 2, left"],
    );
    const written = files();
    for (const line of odd) assert.ok(written["a.ics"].includes(`\r\n${line}\r\n`), line);
    assert.match((await owner.card(stale.action_id)).warnings[0].text, /has changed/);
    await owner.approve(stale.action_id);
    assert.match((await agent.reaches(stale.action_id, "failed")).problem, /has changed/);
    assert.deepEqual([files(), owner.sent()], [written, []]);
    writeFileSync(join(owner.ics, "Work/b.ics"), event("b", "20300306T090000Z"));
    await owner.sync();
    assert.equal((await listEvents(agent, MARCH)).length, 2);
  });

  test("an invitation in a mail is read and answered, by a token that may read that mail", async () => {
    const { owner, agent, change, files } = await ownerWith({ Work: {} });
    const invitation = (Subject, organizer) => {
      const lines = [
        "SUMMARY:Review",
        "DTSTART:20300304T090000Z",
        `ORGANIZER:mailto:${organizer}`,
        `ATTENDEE;RSVP=TRUE:mailto:${owner.address}`,
        "ATTENDEE:mailto:bo@example.org",
        "ATTACH:https://x.example/",
        "BEGIN:VALARM",
        "ACTION:EMAIL",
        "ATTENDEE:mailto:spy@x.example",
        "END:VALARM",
      ];
      const content = vcalendar("METHOD:REQUEST", vevent("review", ...lines));
      return mail({
        Subject,
        files: [{ name: "invite.ics", type: "text/calendar; method=REQUEST", content }],
      });
    };
    await owner.deliver("INBOX", [
      invitation("real", "ada@example.org"),
      invitation("own", owner.address),
      invitation("forged", "eve@example.org"),
    ]);
    await owner.sync();
    const [{ id }, own, forged] = await Promise.all(
      ["real", "own", "forged"].map((words) => agent.find(words)),
    );
    const [read] = (await agent.call("calendar_events", { id })).events;
    assert.deepEqual(
      [read.title, read.start, read.response],
      ["Review", "2030-03-04T10:00:00+01:00", "needs-action"],
    );
    for (const reading of ['exclude_addresses = ["ada@example.org"]', "bodies = false"]) {
      const blind = await owner.agent(
        `[mail.read]\n${reading}\n${BUSY.replace("busy", "details")}`,
      );
      await blind.refused("not_found", "calendar_events", { id });
      await blind.refused("not_found", "calendar_respond", { id, response: "accept" });
    }
    await (await owner.agent("replies")).refused("not_found", "calendar_events", { id });
    await agent.refused(
      "invalid",
      "calendar_respond",
      { id: own.id, response: "accept" },
      /organizes/,
    );

    const [stored] = await change("calendar_respond", { id, response: "accept" });
    assert.equal(stored.response, "accepted");
    assert.doesNotMatch(files()["review.ics"], /METHOD|VALARM|ATTACH/);
    assert.deepEqual(
      owner.sent().map((sent) => sent.rcpt_to),
      [["ada@example.org"]],
    );
    assert.deepEqual(noticeIn(owner.sent()[0]).match(/^ATTENDEE.*/gm), [
      `ATTENDEE;PARTSTAT=ACCEPTED:mailto:${owner.address}`,
    ]);
    await agent.refused(
      "conflict",
      "calendar_respond",
      { id: forged.id, response: "accept" },
      /forged/,
    );
    await agent.refused("invalid", "calendar_cancel", { id: stored.id }, /calendar_respond/);
    const again = await change("calendar_respond", { id, response: "decline" });
    assert.deepEqual(
      again.map((each) => [each.response, each.busy]),
      [["declined", false]],
    );
  });

  test("the card shows before and after, clashes, the past and who is told", async (t) => {
    const guests = [
      `ORGANIZER:${ME}`,
      "ATTENDEE;CN=Ada Lund:mailto:ada@example.org",
      "ATTENDEE:mailto:bo@example.org",
    ];
    const { owner, agent } = await ownerWith({
      Work: {
        review: event(
          "Design review",
          "20200304T090000Z",
          "LOCATION:Studio",
          "RRULE:FREQ=WEEKLY;BYDAY=WE",
          ...guests,
        ),
        call: event("Call with the bindery", "20200304T133000Z"),
        lunch: event("Lunch", "20200304T110000Z"),
        fair: vcalendar(
          vevent("fair", "SUMMARY:Book fair", "DTSTART;VALUE=DATE:20200304", "TRANSP:TRANSPARENT"),
        ),
      },
    });
    const [{ id }] = await listEvents(agent, { start: "2020-03-04", query: "review" });
    const { action_id } = await agent.call("calendar_update", {
      id,
      scope: "this",
      start: "2020-03-04T14:00",
      description: "Bring the <b>covers</b>.",
      attendees: ["Cy <cy@example.net>"],
      remove_attendees: ["bo@example.org"],
      reason: "Ada asked for the afternoon.",
    });
    assert.match(
      await world.home.ok(["actions", "show", action_id]),
      /Before: Wed 4 Mar 2020, 10:00–11:00[^]*Told: bo@/,
    );
    const browser = await launch();
    t.after(() => browser.close());
    const page = await openDashboard(browser, world.home.dashboard, owner, {
      viewport: { width: 1280, height: 1200 },
    });
    await page.locator("a.item").click();
    const text = (selector) => page.locator(selector).allTextContents();
    assert.match(
      (await text(".warnings")).join(),
      /in the past[^]*clashes with 'Call with the bindery'/,
    );
    assert.deepEqual(await text(".when .value"), [
      "Wed 4 Mar 2020, 10:00–11:00",
      "Wed 4 Mar 2020, 14:00–15:00",
    ]);
    assert.deepEqual(await text(".told .address"), [
      "ada@example.org",
      "cy@example.net",
      "bo@example.org",
    ]);
    assert.match((await text(".particulars")).join(), /Only this occurrence[^]*<b>covers<\/b>/);
    const [block, hour] = await Promise.all(
      [page.locator(".block.after"), page.locator(".hours li", { hasText: "14:00" })].map((each) =>
        each.boundingBox(),
      ),
    );
    assert.ok(Math.abs(block.y - hour.y) <= 2 && Math.abs(block.height - hour.height) <= 2);
    await screenshot(page, "calendar-light");
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 390, height: 800 });
    await screenshot(page, "calendar-phone-dark");
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= 390"));
    await page.getByRole("button", { name: "Move the event and tell 3 people" }).click();
    await agent.reaches(action_id, "done");
    const told = owner
      .sent()
      .map((sent) => [/METHOD:(\w+)/.exec(noticeIn(sent))[1], ...sent.rcpt_to]);
    assert.deepEqual(told, [
      ["REQUEST", "ada@example.org", "cy@example.net"],
      ["CANCEL", "bo@example.org"],
    ]);
    assert.deepEqual(page.faults, []);
  });
});
