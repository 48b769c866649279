// mu and notmuch on a Maildir, with their indexes and settings in a folder of their own.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, output, tempFolder } from "../e2e/support/process.mjs";
import { milliseconds } from "./measure.mjs";

export class Indexers {
  constructor(maildir) {
    const home = tempFolder();
    const config = join(home, "notmuch-config");
    writeFileSync(config, `[database]\npath=${home}\nmail_root=${maildir}\n[new]\ntags=unread\n`);
    const env = { HOME: home, XDG_CACHE_HOME: home, NOTMUCH_CONFIG: config, TZ: "UTC" };
    this.maildir = maildir;
    this.run = (program, ...args) => output(program, args, { env });
  }

  /** The names of mu, notmuch and its library. All results come in this order. */
  async titles() {
    const version = async (name) => /\d[\d.]+/.exec(await this.run(name, "--version"))[0];
    return [`mu ${await version("mu")}`, `notmuch ${await version("notmuch")}`, "its library"];
  }

  /** The milliseconds that mu or notmuch needs to index so many messages. */
  async index(peer, count) {
    if (peer === "notmuch") {
      const time = await milliseconds(() => this.run("notmuch", "new", "--quiet"));
      assert.equal(Number(await this.run("notmuch", "count")), count);
      return time;
    }
    await this.run("mu", "init", `--maildir=${this.maildir}`);
    const time = await milliseconds(() => this.run("mu", "index", "--quiet"));
    assert.match(await this.run("mu", "info"), new RegExp(`messages in store\\W+${count}\\b`));
    return time;
  }

  /** Gives `peers`, each with its `time` and `hits`, and the `dates` of the library's hits. */
  async search(forMu, forNotmuch) {
    const script = join(ROOT, "tests/bench/indexers.py");
    return JSON.parse(await this.run("/usr/bin/python3", script, forMu, forNotmuch));
  }
}
