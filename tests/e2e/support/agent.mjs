// An agent that calls tools over REST, and remembers all that it was told.
import assert from "node:assert/strict";
import { request } from "./http.mjs";
import { until } from "./process.mjs";

export class Agent {
  transcript = "";

  constructor(home, token, name) {
    Object.assign(this, { home, token, name });
  }

  async request(path, { headers, ...options } = {}) {
    headers = { Authorization: `Bearer ${this.token}`, ...headers };
    const answer = await request(this.home.url + path, { headers, ...options });
    this.transcript += `${answer.text}\n`;
    return answer;
  }

  attempt(tool, args = {}) {
    return this.request(`/v1/tools/${tool}`, { body: JSON.stringify(args) });
  }

  async call(tool, args) {
    const { status, json, text } = await this.attempt(tool, args);
    assert.equal(status, 200, `${tool}: ${text}`);
    return json;
  }

  /** The call must be refused with that code. Gives the message. */
  async refused(code, tool, args, words = /./) {
    const { json, text } = await this.attempt(tool, args);
    assert.equal(json.error?.code, code, `${tool}: ${text}`);
    assert.match(json.error.message, words);
    return json.error.message;
  }

  /** Follows `next_cursor` or `next_offset` to the end, and gives every page. */
  async pages(tool, args) {
    const all = [await this.call(tool, args)];
    for (let last; (last = all.at(-1)).next_cursor ?? last.next_offset;) {
      all.push(
        await this.call(tool, { ...args, cursor: last.next_cursor, offset: last.next_offset }),
      );
    }
    return all;
  }

  async search(args) {
    return (await this.call("mail_search", typeof args === "string" ? { query: args } : args))
      .messages;
  }

  /** The one mail with those words. */
  async find(args) {
    const found = await this.search(args);
    assert.equal(found.length, 1, `${JSON.stringify(args)} finds ${found.length} mails`);
    return found[0];
  }

  async narrow(grant) {
    return new Agent(this.home, (await this.call("token_narrow", { grant })).token);
  }

  /** Proposes a mail, which must be held. Gives the action's id. */
  async propose(args) {
    const { action_id, state } = await this.call("mail_send", { text: "Yes, gladly.", ...args });
    assert.equal(state, "held");
    return action_id;
  }

  /** Waits until the action is in that state, and gives its status. */
  reaches(action_id, state) {
    return until(`${action_id} is ${state}`, async () => {
      const status = await this.call("action_status", { action_id });
      if (status.state === state) return status;
      assert.match(status.state, /held|approved|sending|unknown/, JSON.stringify(status));
    });
  }
}
