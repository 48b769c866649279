// Times, memory and disk, and the targets that they are held against.
import { readFileSync, readdirSync } from "node:fs";
import { output } from "../e2e/support/process.mjs";

export const NO_LIMITS =
  "[limits]\ncalls_per_second = 1000000\ncall_burst = 1000000\nheld_actions = 100000\n" +
  "anonymous_per_second = 1000000";

export const MESSAGES = Number(process.env.POSTERN_MESSAGES ?? 20_000);

export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function milliseconds(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median time of each piece of work. They take turns, so a busy moment slows all alike. */
export async function medians(works, runs = 300, warmUp = 50) {
  const times = works.map(() => []);
  for (let run = -warmUp; run < runs; run++) {
    for (const [index, work] of works.entries()) {
      const time = await milliseconds(() => work(run));
      if (run >= 0) times[index].push(time);
    }
  }
  return times.map(median);
}

/** What `read` gives, or `otherwise` if the process or thread that it asks about has just ended. */
function unlessEnded(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (error.code !== "ENOENT" && error.code !== "ESRCH") throw error;
    return otherwise;
  }
}

export const procFile = (pid, name) =>
  unlessEnded(() => readFileSync(`/proc/${pid}/${name}`, "utf8"), "");

export function family(pid) {
  const tasks = unlessEnded(() => readdirSync(`/proc/${pid}/task`), []);
  const children = tasks.flatMap((task) =>
    procFile(pid, `task/${task}/children`).split(" ").filter(Boolean),
  );
  return [pid, ...children.flatMap(family)];
}

/** The peak resident size of one process, in MiB. */
export const ownPeak = (pid) => (/VmHWM:\s*(\d+)/.exec(procFile(pid, "status"))?.[1] ?? 0) / 1024;

/** The sum of the peaks of those processes and their living children. */
export function peakMemory(...pids) {
  return pids.flatMap(family).reduce((sum, pid) => sum + ownPeak(pid), 0);
}

/** Workers end when idle, so they are watched. The result stops that, and gives their highest sum. */
export function watchWorkers(pid) {
  let highest = 0;
  const timer = setInterval(() => {
    try {
      highest = Math.max(highest, peakMemory(pid) - ownPeak(pid));
    } catch (error) {
      if (error.code !== "ENOENT" && error.code !== "ESRCH") throw error; // One has just ended.
    }
  }, 50);
  return () => {
    clearInterval(timer);
    return highest;
  };
}

export async function mebibytes(path) {
  return parseInt(await output("du", ["--apparent-size", "-sk", path])) / 1024;
}

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString("en");

export function table(heading, rows) {
  const lines = [heading, heading.map(() => "---"), ...rows];
  console.log(`${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}\n`);
}

/** Gives the target's words. A miss shows there and in the exit code. */
export function target(words, met) {
  if (!met) process.exitCode = 1;
  return met ? words : `${words}: MISSED`;
}

/** A target that means the same on any machine: a multiple of what the same run has measured. */
export function atMost(times, what, value, baseline) {
  const words = `at most ${times} times ${what} (is ${figure(value / baseline)})`;
  return target(words, value <= times * baseline);
}
