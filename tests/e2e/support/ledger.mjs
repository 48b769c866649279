// An agent and an owner who send mail through a gateway that may fail at any moment. The ledger
// keeps what they asked and what they were told, and in the end holds that against the servers.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Home } from "./home.mjs";
import { fieldsShown, logIn } from "./http.mjs";
import { Lab } from "./lab.mjs";
import { mail } from "./mail.mjs";
import { NEEDS_ROOT, until } from "./process.mjs";
import { Owner } from "./world.mjs";

const SETTINGS = `[outbox]\nundo = "0s"\nfirst_retry = "1s"
[limits]\nheld_actions = 100000\ncalls_per_second = 100000\n`;
const GRANT = '[mail.read]\n[mail.send]\nmode = "approve"\nrecipients = ["*"]\nper_day = 1000000';
const GONE = ["ECONNRESET", "ECONNREFUSED", "EPIPE"];

/** The gateway could not answer. Any other error is the test's failure. */
class Unanswered extends Error {}

/** With Postfix. Without root, the lab's own SMTP server stands in. */
export async function labWithPostfix() {
  const lab = await Lab.start();
  if (NEEDS_ROOT) console.log("Postfix starts only as root, so aiosmtpd takes its place.");
  else await lab.addPostfix();
  return lab;
}

export class Ledger {
  entries = [];
  reads = 0;
  /** The texts of answers with a status of 500 or more. */
  faults = [];

  /** `imap` and `smtp` replace the lab's servers, and `path` the home's folder. */
  static async open(lab, { imap = lab.imap, smtp = lab.postfix ?? lab.smtp, path } = {}) {
    const home = await Home.make(SETTINGS, path);
    await home.serve();
    const servers = Object.assign(Object.create(Lab.prototype), lab, { imap, smtp_starttls: smtp });
    servers.file = (...args) => lab.file(...args);
    const owner = await Owner.make(servers, home, { INBOX: [mail()] });
    const agent = await owner.agent(GRANT);
    const [original] = await agent.search({});
    const session = await logIn(home, owner);
    return Object.assign(new Ledger(), { lab, home, owner, agent, original, session });
  }

  async #answer(asking, status) {
    const answer = await asking.catch((error) => {
      throw GONE.includes(error.code) ? new Unanswered() : error;
    });
    this.agent.transcript = "";
    if (answer.status >= 500) {
      this.faults.push(answer.text);
      throw new Unanswered();
    }
    assert.equal(answer.status, status, answer.text);
    return answer;
  }

  async #call(tool, args) {
    return (await this.#answer(this.agent.attempt(tool, args), 200)).json;
  }

  /** `fate` is "approve", "reject" or "ignore". */
  add(fate = "approve") {
    const entry = { fate, tag: `${this.owner.name}-${this.entries.length}-tag` };
    this.entries.push(entry);
    return entry;
  }

  async propose(entry) {
    const { tag } = entry;
    const args = { reply_to_id: this.original.id, text: tag, idempotency_key: tag };
    const { action_id } = await this.#call("mail_send", args);
    assert.equal(action_id, (entry.id ??= action_id), "a repeated call made another action");
  }

  async #decide(entry) {
    const { state } = await this.#call("action_status", { action_id: entry.id });
    if (state !== "held") assert.ok(entry.tried, `${entry.tag} is ${state} unasked`);
    else {
      const { text } = await this.#answer(this.session.get(`/actions/${entry.id}`), 200);
      const shown = fieldsShown(text);
      entry.tried = true;
      const posted = this.session.post(`/actions/${entry.id}/${entry.fate}`, shown);
      // An earlier reply may reach Sent just now, and its owner must then look again.
      if (/has a new warning/.test((await posted.catch(() => ({}))).text))
        return this.#decide(entry);
      await this.#answer(posted, 303);
    }
    entry.decided = true;
  }

  async #await(entry) {
    await until(`${entry.tag} has ended`, async () => {
      const status = await this.#call("action_status", { action_id: entry.id });
      // A rejection is stored first, and reaches the agent a moment later.
      if (status.state === "held" && entry.fate === "reject") return false;
      assert.notEqual(status.state, "held", `the decision on ${entry.tag} was lost`);
      return !/approved|sending/.test((entry.state = status.state));
    });
  }

  /** Takes the entry on from where it stands, as far as `goal`. False if the gateway failed. */
  async advance(entry, goal = "ended") {
    try {
      // As an agent does that cannot know whether its call arrived.
      if (!entry.decided) await this.propose(entry);
      if (entry.fate === "ignore" || goal === "held") return true;
      if (!entry.decided) await this.#decide(entry);
      if (goal === "ended") await this.#await(entry);
      return true;
    } catch (error) {
      if (error instanceof Unanswered) return false;
      throw error;
    }
  }

  /** Reads, until the gateway fails. */
  async keepReading() {
    try {
      for (; ; this.reads++) {
        await this.#call("mail_read", { id: this.original.id });
        await sleep(2);
      }
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
    }
  }

  /** What the SMTP server has delivered. */
  delivered() {
    const { lab } = this;
    if (!lab.postfix) return this.owner.sent().map(({ raw }) => raw);
    const folder = join(lab.postfix_inbox, "new");
    const files = existsSync(folder) ? readdirSync(folder) : [];
    return files.map((name) => readFileSync(join(folder, name), "utf8"));
  }

  async isIdle() {
    const busy = "SELECT count(*) FROM actions WHERE not_before IS NOT NULL OR state = 'sending'";
    return Number(await this.home.sql(busy)) === 0;
  }

  async #isQuiet() {
    const queued = (name) =>
      readdirSync(join(this.lab.postfix_queue, name), { recursive: true }).some(
        (f) => f.length > 5,
      );
    return (await this.isIdle()) && !(this.lab.postfix && ["incoming", "active"].some(queued));
  }

  /** With the gateway well again: lets all end, and checks it. Gives how many ended in each way. */
  async close() {
    // What was acknowledged must be there before a repeated call could make it anew.
    const stored = new Set((await this.home.json("actions", "list")).map((a) => a.action_id));
    for (const { id, tag } of this.entries) assert.ok(!id || stored.has(id), `${tag} was lost`);
    for (const entry of this.entries) {
      if (!entry.state || /approved|sending/.test(entry.state))
        assert.ok(await this.advance(entry));
    }
    assert.ok(await this.advance(this.add()));
    await until("nothing is under way", () => this.#isQuiet());

    const actions = await this.home.json("actions", "list");
    assert.equal(actions.length, this.entries.length);
    const states = new Map(actions.map((action) => [action.action_id, action.state]));
    const tags = (mails) => mails.map((raw) => /\S+-tag/.exec(raw)?.[0]);
    const sent = tags(this.delivered());
    const filed = tags(this.owner.folder("Sent").map(({ raw }) => raw));
    const tally = {};
    for (const { id, tag, fate } of this.entries) {
      const times = (found) => found.filter((other) => other === tag).length;
      const outcome = `${states.get(id)}, sent ${times(sent)}, filed ${times(filed)}`;
      const allowed = {
        approve: ["done, sent 1, filed 1", "unknown, sent 0, filed 0", "unknown, sent 1, filed 0"],
        reject: ["rejected, sent 0, filed 0"],
        ignore: ["held, sent 0, filed 0"],
      };
      assert.ok(allowed[fate].includes(outcome), `${tag}, to ${fate}, is ${outcome}`);
      tally[outcome] = (tally[outcome] ?? 0) + 1;
    }
    const reads = await this.home.sql("SELECT count(*) FROM audit WHERE event = 'mail_read'");
    assert.ok(Number(reads) >= this.reads, "an answered read is not on record");
    await this.home.stop();
    await this.home.ok(["audit", "verify"]);
    assert.equal(await this.home.sql("PRAGMA integrity_check"), "ok\n");
    return tally;
  }
}
