// A lab and a served home for one test file, and owners who each have a mailbox of their own.
import assert from "node:assert/strict";
import { Agent } from "./agent.mjs";
import { Home } from "./home.mjs";
import { Lab } from "./lab.mjs";

let owners = 0;

export class Owner {
  password = "a long dashboard password";
  #tokens = 0;

  /** `folders` maps a folder's name to its messages. `options` go to `account add`. */
  static async make(lab, home, folders = {}, { address, options = [] } = {}) {
    const owner = Object.assign(new Owner(), { lab, home, name: `user${++owners}` });
    owner.address = address ?? `${owner.name}@example.com`;
    await home.ok(["user", "add", owner.name, "--password-stdin"], owner.password);
    await owner.addAccount("work", owner.address, folders, options);
    return owner;
  }

  async addAccount(name, address, folders, options = []) {
    for (const [folder, messages] of Object.entries(folders)) {
      await this.deliver(folder, messages, address);
    }
    await this.connect(name, address, options);
    await this.sync();
  }

  async connect(name, address, options = []) {
    const { lab } = this;
    const servers = ["--imap", lab.imap, "--smtp", lab.smtp_starttls, "--ca-file", lab.ca_file];
    await this.ok(
      ["account", "add", name, "--address", address, ...servers, ...options],
      lab.password,
    );
  }

  ok(args, input) {
    return this.home.ok([...args, "--user", this.name], input);
  }

  sync() {
    return this.ok(["sync"]);
  }

  /** In text, me@example.com stands for the mailbox's own address. */
  deliver(folder, messages, address = this.address) {
    const own = (m) => (typeof m === "string" ? m.replaceAll("me@example.com", address) : m);
    return this.lab.deliver(address, folder, messages.map(own));
  }

  grantOptions(grant) {
    return /[[=]/.test(grant) ? ["--grant", this.lab.file(grant, ".toml")] : ["--preset", grant];
  }

  /** An agent with a new token, from a preset's name or a grant's text. */
  async agent(grant = "assistant") {
    const name = `agent${++this.#tokens}`;
    const token = await this.ok(["token", "create", name, ...this.grantOptions(grant)]);
    return new Agent(this.home, token.trim(), name);
  }

  card(id) {
    return this.home.json("actions", "show", id);
  }

  async tryToApprove(id, digest, ...options) {
    digest ??= (await this.card(id)).digest;
    return this.home.run(["actions", "approve", id, "--digest", digest, ...options], this.password);
  }

  async approve(id, ...options) {
    const { code, err } = await this.tryToApprove(id, undefined, ...options);
    assert.equal(code, 0, err);
  }

  /** Approves, waits until it is done, and gives the mail that the SMTP server took last. */
  async release(agent, id) {
    await this.approve(id);
    await agent.reaches(id, "done");
    return this.sent().at(-1);
  }

  sent() {
    return this.lab.sent(this.address);
  }

  folder(name) {
    return this.lab.folder(this.address, name);
  }

  fault(mode) {
    return this.lab.run("fault", this.address, mode);
  }

  /** An account sends in order, so once a later mail has left, anything else would have too. */
  async assertSentOnly(count) {
    const agent = await this.agent();
    const later = { to: ["last@example.net"], subject: "Later", account: "work" };
    await this.release(agent, await agent.propose(later));
    const others = this.sent().filter((mail) => mail.rcpt_to[0] !== later.to[0]);
    assert.equal(others.length, count, others.map((mail) => mail.raw).join("\n"));
  }
}

export class World {
  static async start(settings) {
    const [lab, home] = await Promise.all([Lab.start(), Home.make(settings)]);
    await home.serve();
    return Object.assign(new World(), { lab, home });
  }

  owner(folders, options) {
    return Owner.make(this.lab, this.home, folders, options);
  }

  /** An owner in a served home that no other test shares. */
  async ownerAlone(t, folders, settings) {
    const home = await Home.make(settings);
    await home.serve();
    t.after(() => home.stop());
    return Owner.make(this.lab, home, folders);
  }

  async stop() {
    try {
      await this.home.stop();
      await this.home.ok(["audit", "verify"]);
    } finally {
      await this.lab.stop();
    }
  }
}
