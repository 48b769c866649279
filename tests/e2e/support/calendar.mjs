// Events, and the places in which tests keep them: a folder, Radicale, and a scheduling server.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { request } from "./http.mjs";
import { start, tempFolder, until } from "./process.mjs";

export function vevent(uid, ...lines) {
  return ["BEGIN:VEVENT", `UID:${uid}`, "DTSTAMP:20260101T000000Z", ...lines, "END:VEVENT"];
}

export function vcalendar(...lines) {
  const all = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:tests", ...lines.flat(), "END:VCALENDAR"];
  return `${all.join("\r\n")}\r\n`;
}

/** An hour from `start`, which is like 20300304T100000Z. */
export function event(uid, start, ...lines) {
  return vcalendar(vevent(uid, `SUMMARY:${uid}`, `DTSTART:${start}`, "DURATION:PT1H", ...lines));
}

export const unfold = (text) => text.replace(/\r?\n[ \t]/g, "");

/** All pages of calendar_events. */
export async function listEvents(agent, args) {
  const all = [];
  for (let cursor; ;) {
    const page = await agent.call("calendar_events", { ...args, cursor });
    all.push(...page.events);
    if (!(cursor = page.next_cursor)) return all;
  }
}

/** `calendars` maps a calendar's name to its files' names and bytes. */
export function icsFolder(calendars) {
  const path = tempFolder();
  for (const [calendar, files] of Object.entries(calendars)) {
    mkdirSync(join(path, calendar));
    for (const [name, bytes] of Object.entries(files)) {
      writeFileSync(join(path, calendar, `${name}.ics`), bytes);
    }
  }
  return path;
}

export function readFolder(path) {
  const read = (name) => [name, readFileSync(join(path, name), "utf8")];
  return Object.fromEntries(readdirSync(path).map(read));
}

function listen(server) {
  return new Promise((resolve) =>
    server.listen(0, "127.0.0.1", () => resolve(`http://127.0.0.1:${server.address().port}`)),
  );
}

export class Radicale {
  static async start(user, password) {
    const folder = tempFolder();
    const probe = createServer();
    const url = await listen(probe);
    await new Promise((resolve) => probe.close(resolve));
    writeFileSync(join(folder, "users"), `${user}:${password}\n`);
    const server = start("radicale", [
      ...["--config", "", "--server-hosts", new URL(url).host, "--auth-type", "htpasswd"],
      ...["--auth-htpasswd-filename", join(folder, "users"), "--auth-htpasswd-encryption", "plain"],
      ...["--auth-delay", "0", "--storage-filesystem-folder", join(folder, "data")],
    ]);
    await until("Radicale listens", () => {
      if (server.code !== undefined) throw new Error(server.err);
      return request(url).catch(() => false);
    });
    const headers = {
      Authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`,
    };
    return Object.assign(new Radicale(), { folder, url, user, headers, server });
  }

  async send(method, path, body) {
    const { headers } = this;
    const length = body && { "Content-Length": Buffer.byteLength(body) };
    const answer = await request(`${this.url}/${this.user}/${path}`, {
      method,
      headers: { ...headers, ...length },
      body,
    });
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status}`);
    return answer.text;
  }

  makeCalendar(name) {
    const set = `<d:set><d:prop><d:displayname>${name}</d:displayname></d:prop></d:set>`;
    const spaces = 'xmlns:d="DAV:" xmlns="urn:ietf:params:xml:ns:caldav"';
    return this.send(
      "MKCALENDAR",
      `${name.toLowerCase()}/`,
      `<mkcalendar ${spaces}>${set}</mkcalendar>`,
    );
  }

  /** All events of a calendar, as one text. */
  async dump(name) {
    return unfold(await this.send("GET", `${name}/`));
  }

  stop() {
    this.server.child.kill();
    return this.server.ended;
  }
}

const people = (text, name) =>
  [...unfold(text ?? "").matchAll(new RegExp(`^${name}(.*):mailto:(\\S+)`, "gim"))].map(
    ([, parameters, address]) => ({ address, status: /PARTSTAT=([\w-]+)/.exec(parameters)?.[1] }),
  );

/** A double of a server that schedules by itself (RFC 6638). It has one calendar, and no sync
 * tokens unless `tokens` is set. `delivered` holds what it would have mailed. */
export class SchedulingServer {
  objects = new Map();
  delivered = [];
  requests = [];
  schedules = true;
  tokens = false;
  home = "/home/";
  /** More calendars, each with its owner. Work is the default. They are empty but for Colleague. */
  others = {};
  colleagues;
  /** Takes over one write: (store, response) => void. */
  onWrite;
  #log = [];

  static async start(owner) {
    const double = Object.assign(new SchedulingServer(), { owner });
    double.server = createServer((incoming, response) => {
      const chunks = [];
      incoming.on("data", (chunk) => chunks.push(chunk));
      incoming.on("end", () => double.#answer(incoming, `${Buffer.concat(chunks)}`, response));
    });
    double.url = await listen(double.server);
    return double;
  }

  stop() {
    this.server.closeAllConnections();
    this.server.close();
  }

  /** Without scheduling. No text deletes. */
  put(name, text) {
    this.#log.push(name);
    if (text) this.objects.set(name, { text, etag: `"${this.#log.length}"` });
    else this.objects.delete(name);
  }

  get writes() {
    return this.requests.filter((line) => /^(PUT|DELETE)/.test(line));
  }

  #schedule(before, after) {
    const organizer = people(after ?? before, "ORGANIZER")[0]?.address;
    const [old, now] = [before, after].map((text) => people(text, "ATTENDEE"));
    if (!organizer || !this.schedules) return;
    if (organizer !== this.owner) {
      const own = (list) => list.find(({ address }) => address === this.owner)?.status;
      if (own(old) !== own(now))
        this.delivered.push(`REPLY ${organizer} ${own(now) ?? "DECLINED"}`);
      return;
    }
    for (const address of new Set([...now, ...old].map((guest) => guest.address))) {
      const kept = now.some((guest) => guest.address === address);
      if (address !== this.owner) this.delivered.push(`${kept ? "REQUEST" : "CANCEL"} ${address}`);
    }
  }

  #write({ method, headers }, name, body, response) {
    const old = this.objects.get(name);
    const allowed = old ? (headers["if-match"] ?? old.etag) : undefined;
    if (allowed !== old?.etag || (old && headers["if-none-match"]))
      return response.writeHead(412).end();
    const store = () => {
      this.#schedule(old?.text, method === "PUT" ? body : undefined);
      this.put(name, body);
    };
    const special = this.onWrite;
    this.onWrite = undefined;
    if (special) return special(store, response);
    store();
    response.writeHead(204).end();
  }

  #answer(incoming, body, response) {
    const { method, url, headers } = incoming;
    this.requests.push(`${method} ${url} ${/sync-collection|multiget/.exec(body) ?? ""}`.trim());
    const name = decodeURIComponent(url.replace("/home/work/", ""));
    const resource = (href, properties) =>
      `<response><href>${href}</href><propstat><prop>${properties}</prop>` +
      "<status>HTTP/1.1 200 OK</status></propstat></response>";
    const member = (each, more = "") =>
      this.objects.has(each)
        ? resource(
            `/home/work/${encodeURIComponent(each)}`,
            `<getetag>${this.objects.get(each).etag}</getetag>${more}`,
          )
        : `<response><href>/home/work/${each}</href><status>HTTP/1.1 404 Not Found</status></response>`;
    const many = (...parts) =>
      response
        .writeHead(207)
        .end(
          `<multistatus xmlns="DAV:" xmlns:x="urn:ietf:params:xml:ns:caldav">${parts.join("")}</multistatus>`,
        );
    if (!headers.authorization) return response.writeHead(401).end();
    if (method === "OPTIONS") {
      const features = `1, calendar-access${this.schedules ? ", calendar-auto-schedule" : ""}`;
      return response.writeHead(200, { DAV: features }).end();
    }
    if (method === "PUT" || method === "DELETE") return this.#write(incoming, name, body, response);
    if (method === "GET" && this.objects.has(name)) {
      return response
        .writeHead(200, { ETag: this.objects.get(name).etag })
        .end(this.objects.get(name).text);
    }
    if (url === "/.well-known/caldav") return response.writeHead(301, { Location: "/dav/" }).end();
    if (url === "/dav/")
      return many(
        resource(url, "<current-user-principal><href>/me/</href></current-user-principal>"),
      );
    if (url === "/me/") {
      const own = `<x:calendar-user-address-set><href>mailto:${this.owner}</href></x:calendar-user-address-set>`;
      return many(
        resource(url, `<x:calendar-home-set><href>${this.home}</href></x:calendar-home-set>${own}`),
      );
    }
    if (url === "/home/") {
      const token = this.tokens ? `<sync-token>${this.#log.length}</sync-token>` : "";
      const kind = "<resourcetype><collection/><x:calendar/></resourcetype>";
      return many(
        resource(url, ""),
        resource("/home/work/", `${kind}<displayname>Work</displayname>${token}`),
        resource(
          "/home/inbox/",
          "<x:schedule-default-calendar-URL><href>/home/work/</href></x:schedule-default-calendar-URL>",
        ),
        ...Object.entries(this.others).map(([other, owner]) =>
          resource(
            `/home/${other}/`,
            `${kind}<displayname>${other}</displayname><owner><href>${owner}</href></owner>`,
          ),
        ),
      );
    }
    if (url === "/home/Colleague/") {
      const data = `<getetag>"1"</getetag><x:calendar-data>${this.colleagues}</x:calendar-data>`;
      return many(resource(url, ""), resource(`${url}theirs.ics`, data));
    }
    if (url.slice(6, -1) in this.others) return many(resource(url, ""));
    if (url !== "/home/work/") return response.writeHead(404).end();
    if (method === "PROPFIND")
      return many(resource(url, ""), ...[...this.objects.keys()].map((each) => member(each)));
    const since = /sync-token>(\d+)</.exec(body)?.[1];
    if (since && this.tokens === "forgotten") return response.writeHead(403).end();
    if (since) {
      // One change at a time, with 507 for "more" (RFC 6578 section 3.6).
      const more = `<response><href>${url}</href><status>HTTP/1.1 507 More</status></response>`;
      const next = Number(since) + 1;
      return many(
        member(this.#log[since]),
        next < this.#log.length ? more : "",
        `<sync-token>${next}</sync-token>`,
      );
    }
    const asked = [...body.matchAll(/href>\/home\/work\/([^<]+)</g)].map(([, each]) =>
      decodeURIComponent(each),
    );
    many(
      ...asked.map((each) =>
        member(
          each,
          `<x:calendar-data><![CDATA[${this.objects.get(each)?.text}]]></x:calendar-data>`,
        ),
      ),
    );
  }
}
