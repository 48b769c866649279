// A week out of 10,000 events, 1,000 of them recurring.
import assert from "node:assert/strict";
import { icsFolder, vcalendar, vevent } from "../e2e/support/calendar.mjs";
import { Home } from "../e2e/support/home.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { Client } from "./client.mjs";
import { NO_LIMITS, atMost, figure, medians, milliseconds, peakMemory, table } from "./measure.mjs";

const DAY = 86_400_000;
const RULES = ["WEEKLY", "WEEKLY;INTERVAL=2", "MONTHLY", "WEEKLY;COUNT=40", "YEARLY"];
const date = (days) => new Date(Date.now() + days * DAY).toISOString().slice(0, 10);

// They start within the last three years and the next one.
function sample(n) {
  const start = `${date(((n * 7919) % 1460) - 1095).replaceAll("-", "")}T${10 + (n % 7)}0000`;
  const lines = [
    `SUMMARY:Meeting ${n}`,
    `DTSTART;TZID=Europe/Berlin:${start}`,
    "DURATION:PT30M",
    `LOCATION:Room ${n % 40}`,
    `ATTENDEE;CN=Guest ${n % 97}:mailto:guest${n % 97}@example.org`,
    ...(n % 10 ? [] : [`RRULE:FREQ=${RULES[(n / 10) % RULES.length]}`]),
  ];
  return [n, vcalendar(vevent(n, ...lines))];
}

export async function benchmark(lab) {
  const home = await Home.make(NO_LIMITS);
  await home.serve();
  const owner = await Owner.make(lab, home);
  const Work = Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => sample(n)));
  const folder = icsFolder({ Work });
  await home.ok(["user", "set", owner.name, "--time-zone", "Europe/Berlin"]);
  const sync = await milliseconds(async () => {
    await owner.ok(["account", "set", "work", "--ics", folder]);
    await owner.sync();
  });
  const client = await Client.open(await owner.agent());
  const week = (number) => ({ start: date(7 * number), end: date(7 * number + 7) });
  const near = (run) => week(Math.abs(run) % 20);
  const whole = async (span) => {
    let count = 0;
    for (let cursor; ;) {
      const page = await client.call("calendar_events", { ...span, cursor });
      count += page.events.length;
      if (!(cursor = page.next_cursor)) return count;
    }
  };
  const count = await whole(week(0));
  assert.ok(count > 300);
  const [least, page, all, slots] = await medians([
    () => client.send("whoami"),
    (run) => client.send("calendar_events", near(run)),
    (run) => whole(near(run)),
    (run) => client.send("calendar_free_slots", near(run)),
  ]);
  const [far] = await medians(
    [(run) => client.send("calendar_events", week(100 + 20 * run))],
    5,
    0,
  );
  table(
    ["Calendar of 10,000 events, 1,000 recurring", "Measured", "Target"],
    [
      ["A week, first page", `${figure(page)} ms`, atMost(15, "`whoami`", page, least)],
      [`A week, all pages (${count} occurrences)`, `${figure(all)} ms`, ""],
      ["Free slots in a week", `${figure(slots)} ms`, atMost(15, "`whoami`", slots, least)],
      ["A week years away, asked for the first time", `${figure(far)} ms`, ""],
      ["First sync from a folder", `${figure(sync / 1000)} s`, ""],
      ["Peak memory", `${figure(peakMemory(home.server.child.pid))} MiB`, ""],
    ],
  );
  client.close();
  await home.stop();
}
