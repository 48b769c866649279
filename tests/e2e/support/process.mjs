// Programs, temporary folders and waiting.
import { spawn } from "node:child_process";
import { chmodSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const POSTERN = process.env.POSTERN_PROGRAM ?? join(ROOT, "build-test/postern");

/** A file of the same build, by its path from the program's folder. */
export const besidePostern = (path) => join(dirname(realpathSync(POSTERN)), path);

const folders = [];
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  for (const path of folders) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
});

export function tempFolder() {
  const path = mkdtempSync(join(tmpdir(), "postern-test-"));
  chmodSync(path, 0o755); // Dovecot reads below it as another user.
  folders.push(path);
  return path;
}

/** Starts a program. `out` and `err` grow as it runs, and `ended` gives them with its `code`. */
export function start(program, args, { input = "", env = {}, keepInput = false } = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  const running = { child, out: "", err: "" };
  children.add(child);
  child.stdout.setEncoding("utf8").on("data", (text) => (running.out += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (running.err += text));
  child.stdin.on("error", () => {}); // It may end without reading.
  if (!keepInput) child.stdin.end(input);
  running.ended = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      children.delete(child);
      running.code = code ?? signal;
      if (/Sanitizer|runtime error:/.test(running.err)) reject(new Error(running.err));
      resolve({ code: running.code, out: running.out, err: running.err });
    });
  });
  return running;
}

/** The match, as soon as a started program has printed it. */
export function printed(running, pattern) {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`it never printed ${pattern}:\n${running.err}`));
    setTimeout(fail, 60_000).unref();
    running.ended.then(fail, reject);
    running.child.stdout.on("data", () => {
      const match = pattern.exec(running.out);
      if (match) resolve(match);
    });
  });
}

export const run = (program, args, options) => start(program, args, options).ended;

/** What a program that must succeed printed. */
export async function output(program, args, options) {
  const { code, out, err } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} ended with ${code}:\n${err}`);
  return out;
}

/** Asks until the answer is truthy. The limit only ends a test that has failed. */
export async function until(what, ask, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(40)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`gave up waiting until ${what}`);
}

/** For `skip`: what only root can set up. */
export const NEEDS_ROOT = process.getuid() !== 0 && "needs root";

export const isSanitized = () => /__[at]san_init/.test(readFileSync(POSTERN, "latin1"));

/** The options of a test that fails by waiting for ever. */
export const MAY_HANG = { timeout: 60_000 };
