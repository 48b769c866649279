// Generated Maildirs, and a served home that mirrors one.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Home } from "../e2e/support/home.mjs";
import { ROOT, output, tempFolder } from "../e2e/support/process.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { NO_LIMITS } from "./measure.mjs";

/** Gives its `path` and the date of its `newest` mail. Its files are in the kernel's cache. */
export async function generated(count) {
  const path = join(process.env.POSTERN_MAILDIRS ?? tempFolder(), String(count));
  if (!existsSync(path)) {
    const unfinished = `${path}.part`;
    rmSync(unfinished, { recursive: true, force: true });
    await output(join(ROOT, "tests/lab/lab"), ["maildir", unfinished, String(count)]);
    renameSync(unfinished, path);
  }
  let newest = 0;
  for (const folder of ["cur", ".Archive/cur"]) {
    for (const name of readdirSync(join(path, folder))) {
      readFileSync(join(path, folder, name));
      newest = Math.max(newest, 1000 * parseInt(name));
    }
  }
  return { path, newest };
}

export function emptyMaildir() {
  const path = tempFolder();
  for (const part of ["cur", "new", "tmp"]) mkdirSync(join(path, part));
  return path;
}

/** The only user of a served home, who has no account yet. */
export async function newOwner(lab) {
  const home = await Home.make(NO_LIMITS);
  const owner = Object.assign(new Owner(), { lab, home, name: "ada" });
  await home.ok(["user", "add", owner.name, "--time-zone", "UTC"], owner.password);
  await home.serve();
  return owner;
}

export function addMaildir(owner, path) {
  return owner.ok(["account", "add", "work", "--address", "me@example.com", "--maildir", path]);
}

export async function assertMirrors({ home }, count) {
  assert.equal((await home.json("account", "list"))[0].messages, count);
}
