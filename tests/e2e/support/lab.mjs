// The mail lab: what the servers hold and have seen, read from outside the gateway.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, output, tempFolder } from "./process.mjs";

const PROGRAM = join(ROOT, "tests/lab/lab");
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

export class Lab {
  #files = 0;

  static async start(password) {
    const lab = new Lab();
    lab.scratch = tempFolder();
    lab.path = join(lab.scratch, "lab");
    if (password) {
      mkdirSync(join(lab.path, "etc"), { recursive: true });
      writeFileSync(join(lab.path, "etc/password"), password);
    }
    await output(PROGRAM, ["up", lab.path, "--owner", String(process.pid)]);
    // After a failure too, and before the folder goes, which holds the servers' process ids.
    process.prependListener("exit", () => {
      if (existsSync(join(lab.path, "lab.json"))) spawnSync(PROGRAM, ["down", lab.path]);
    });
    return Object.assign(lab, readJson(join(lab.path, "lab.json")));
  }

  /** Needs root. Adds `postfix`, `postfix_inbox` and `postfix_queue`. */
  async addPostfix() {
    await output(PROGRAM, ["postfix", this.path]);
    Object.assign(this, readJson(join(this.path, "lab.json")));
  }

  stop() {
    return output(PROGRAM, ["down", this.path]);
  }

  run(command, user, ...args) {
    return output(PROGRAM, [command, this.path, "--user", user, ...args]);
  }

  file(content, suffix = "") {
    const path = join(this.scratch, `file-${++this.#files}${suffix}`);
    writeFileSync(path, content);
    return path;
  }

  deliver(user, folder, messages) {
    return this.run("deliver", user, "--folder", folder, ...messages.map((m) => this.file(m)));
  }

  /** What the SMTP server took from the user, oldest first. */
  sent(user) {
    return readdirSync(this.sent_dir)
      .filter((name) => name.endsWith(".eml"))
      .sort()
      .map((name) => join(this.sent_dir, name))
      .map((path) => ({ path, ...readJson(path.replace(/eml$/, "json")) }))
      .filter((mail) => mail.user === user)
      .map((mail) => ({ ...mail, raw: readFileSync(mail.path, "utf8") }));
  }

  /** The files of a folder in Dovecot's Maildir, with flags such as "RS". */
  folder(user, name) {
    const base = join(this.path, "mail", user, "Maildir", name === "INBOX" ? "" : `.${name}`);
    try {
      return ["cur", "new"]
        .map((part) => join(base, part))
        .filter(existsSync)
        .flatMap((part) => readdirSync(part).map((file) => join(part, file)))
        .map((path) => ({ flags: path.split(":2,")[1] ?? "", raw: readFileSync(path, "utf8") }));
    } catch (error) {
      if (error.code === "ENOENT") return this.folder(user, name); // Dovecot has just renamed one.
      throw error;
    }
  }

  /** Each message's folder, flags and id, for comparing a mailbox with itself. */
  snapshot(user, folders = ["INBOX", "Sent", "Archive", "Junk", "Trash", "Drafts"]) {
    const line = (name, { flags, raw }) =>
      `${name} ${flags} ${/^Message-ID: *(.*)/im.exec(raw)[1]}`;
    return folders.flatMap((name) => this.folder(user, name).map((m) => line(name, m))).sort();
  }
}
