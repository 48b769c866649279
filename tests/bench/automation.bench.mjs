// How long new mail takes to start its run.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Home } from "../e2e/support/home.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { until } from "../e2e/support/process.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { PlainImap } from "./imap.mjs";
import { NO_LIMITS, atMost, figure, median, table } from "./measure.mjs";

const MAILS = 20;

/** When Dovecot stored the newest mail, by the name of its file: seconds, then microseconds. */
function lastStored(lab, address) {
  const base = join(lab.path, "mail", address, "Maildir");
  const names = ["cur", "new"].flatMap((part) => readdirSync(join(base, part)));
  const times = names.map((name) => /^(\d+)\.M(\d+)P/.exec(name)).filter(Boolean);
  return Math.max(...times.map(([, seconds, micro]) => seconds * 1000 + micro / 1000));
}

export async function benchmark(lab) {
  const home = await Home.make(NO_LIMITS);
  const owner = await Owner.make(lab, home);
  await lab.run("fill", owner.address, "2000");
  await owner.sync();
  await home.serve();
  const options = ["--preset", "replies", "--per-sender", String(MAILS)];
  await home.ok(["automation", "add", "clock", ...options, "--", "date", "+%s%3N"]);
  const plain = await PlainImap.open(lab, owner.address);
  await plain.idle();
  const [times, announced] = [[], []];
  while (times.length < MAILS) {
    const told = plain.nextMail().then(Date.now);
    await owner.deliver("INBOX", [mail()]);
    const run = await until("the run is done", async () => {
      const runs = await home.json("automation", "runs");
      return runs.length > times.length && runs[0].state === "done" && runs[0];
    });
    const stored = lastStored(lab, owner.address);
    times.push(Number(run.output) - stored);
    announced.push((await told) - stored);
  }
  plain.close();
  await home.stop();
  const [slowest, latest] = [Math.max(...times), Math.max(...announced)];
  table(
    ["Automation", "Median, ms", "Slowest, ms", "Target"],
    [
      [
        "from Dovecot storing a mail to its announcing it",
        figure(median(announced)),
        figure(latest),
        "",
      ],
      [
        "from Dovecot storing a mail to its command running",
        figure(median(times)),
        figure(slowest),
        atMost(2, "that", slowest, latest),
      ],
    ],
  );
}
