// `account add` with only an address. Every name server and web server here is the test's own.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startNameServer } from "../support/dns.mjs";
import { Home } from "../support/home.mjs";
import { logIn } from "../support/http.mjs";
import { Lab } from "../support/lab.mjs";

const records = [];
const files = new Map();
const fetched = [];
const PASSWORD = "a long dashboard password";
let lab, dns, web, home;

const port = (url) => Number(url.split(":").at(-1));
const server = (tag, type, url, security, login = "%EMAILADDRESS%") =>
  `<${tag} type="${type}"><hostname>${new URL(url).hostname}</hostname><port>${port(url)}</port>
   <socketType>${security}</socketType><username>${login}</username></${tag}>`;
const config = (...servers) =>
  `<?xml version="1.0"?><clientConfig version="1.1"><emailProvider>${servers.join("")}</emailProvider></clientConfig>`;
const add = (address, ...more) => [
  "account",
  "add",
  address.split(/[@.]/)[1],
  "--address",
  address,
  ...more,
];
const stored = async (name) => (await home.json("account", "list")).find((a) => a.name === name);

before(async () => {
  [lab, dns] = await Promise.all([Lab.start(), startNameServer(records)]);
  const [cert, key] = ["pem", "key"].map((end) =>
    readFileSync(join(lab.path, `tls/server.${end}`)),
  );
  web = createServer({ cert, key }, (request, response) => {
    fetched.push(request.url);
    const file = files.get(request.url);
    if (file?.to) return response.writeHead(302, { location: file.to }).end();
    response.writeHead(file ? 200 : 404).end(file);
  });
  await new Promise((resolve) => web.listen(0, "127.0.0.1", resolve));
  const base = `https://localhost:${web.address().port}`;
  process.env.SSL_CERT_FILE = lab.ca_file;
  home = await Home.make(`[discovery]
nameserver = "${dns.address}"
autoconfig = ["${base}/own/{domain}", "${base}/list/{domain}"]
[providers.fastmail]
imap = "${lab.imap_starttls}"
smtp = "${lab.smtp}"
caldav = ""`);
  await home.ok(["user", "add", "ada", "--password-stdin"], PASSWORD);
});
after(async () => {
  await home.stop();
  dns.stop();
  web.close();
  await lab.stop();
});

test("each known provider's servers are shown, with where to get a password, and nobody is asked", async () => {
  for (const [address, ...words] of [
    ["a@gmail.com", /imaps:\/\/imap\.gmail\.com/, /apppasswords/, /--client-id/],
    [
      "a@iCloud.com",
      /smtp:\/\/smtp\.mail\.me\.com:587/,
      /caldav\.icloud\.com/,
      /account\.apple\.com/,
    ],
    ["a@yahoo.com", /imap\.mail\.yahoo\.com/, /login\.yahoo\.com/],
    ["a@proton.me", /imap:\/\/127\.0\.0\.1:1143/, /Bridge shows/],
  ]) {
    // With no password to send, it reaches none of them.
    const said = await home.fails(add(address), /No password came/);
    for (const pattern of words) assert.match(said, pattern);
  }
  await home.fails(add("a@hotmail.com"), /graph\.microsoft\.com[^]*no password.*--client-id/, {
    code: 2,
  });
  assert.deepEqual([dns.asked, fetched], [[], []]);
});

test("a known provider's account is added with its address and password alone", async () => {
  await home.ok(add("me@fastmail.com"), lab.password);
  const { provider, imap, sent_copy } = await stored("fastmail");
  assert.deepEqual([provider, imap, sent_copy], ["fastmail", lab.imap_starttls, "postern"]);
});

test("MX records show who hosts a domain, and a look-alike host does not count", async () => {
  records.push(
    ["firm.example", "MX", 20, "aspmx.l.google.com"],
    ["firm.example", "MX", 0, "firm-example.mail.protection.outlook.com"],
    ["alike.example", "MX", 0, "mx.notgoogle.com"],
  );
  await home.fails(add("a@firm.example"), /MX records of firm.example.*Microsoft 365/, { code: 2 });
  await home.fails(add("a@alike.example"), /No settings were found for alike.example.*--imap/);
});

test("autoconfig gives servers with TLS, and a piped password waits for --yes", async () => {
  files.set("/own/auto.example", { to: "/moved" });
  files.set(
    "/moved",
    config(
      server("incomingServer", "pop3", lab.smtp, "SSL"),
      server("incomingServer", "imap", lab.imap_starttls, "STARTTLS"),
      server("incomingServer", "imap", lab.imap, "SSL", "%EMAILLOCALPART%@login.example"),
      server("outgoingServer", "smtp", lab.smtp_plain, "plain"),
      server("outgoingServer", "smtp", lab.smtp_starttls, "STARTTLS"),
    ),
  );
  const input = lab.password;
  const said = await home.fails(add("me@auto.example"), /No password was sent.*--yes/, {
    code: 2,
    input,
  });
  assert.ok(said.includes(lab.imap) && said.includes("login   me@login.example"), said);
  assert.equal(await stored("auto"), undefined);
  await home.ok(add("me@auto.example", "--yes"), input);
  const { imap, smtp } = await stored("auto");
  assert.deepEqual([imap, smtp], [lab.imap, lab.smtp_starttls]);
  assert.ok(fetched.every((url) => !url.includes("me@")));
});

test("SRV records are the last resort, after files that are broken or offer no TLS", async () => {
  files.set("/own/srv.example", "<clientConfig><emailProvider>");
  files.set(
    "/list/srv.example",
    config(
      server("incomingServer", "imap", lab.imap_plain, "plain"),
      server("outgoingServer", "smtp", lab.smtp, "SSL"),
    ),
  );
  records.push(
    ["_imaps._tcp.srv.example", "SRV", 10, 0, 1, "localhost"],
    ["_imaps._tcp.srv.example", "SRV", 0, 0, port(lab.imap), "localhost"],
    ["_submissions._tcp.srv.example", "SRV", 0, 0, 0, "."],
    ["_submission._tcp.srv.example", "SRV", 0, 0, port(lab.smtp_starttls), "localhost"],
  );
  const { code, err } = await home.run(add("me@srv.example", "--yes"), lab.password);
  assert.equal(code, 0, err);
  assert.match(err, /By the SRV records of srv.example/);
  const { imap, smtp } = await stored("srv");
  assert.deepEqual([imap, smtp], [lab.imap, lab.smtp_starttls]);
});

test("options that do not go together are refused", async () => {
  await home.fails(add("a@b.example", "--provider", "gmial"), /Did you mean 'gmail'/);
  await home.fails(add("a@yahoo.com", "--via", "graph"), /only imap for Yahoo/);
  await home.fails(add("a@yahoo.com", "--client-id", "x"), /no OAuth sign-in/, { code: 2 });
  await home.fails(add("a@yahoo.com", "--device-code"), /need --client-id/, { code: 2 });
  await home.fails(add("a@gmail.com", "--client-id", "x", "--device-code"), /no device code/, {
    input: "secret",
  });
  await home.fails(add("a@live.com", "--client-id", "two words"), /no client id/);
});

test("the dashboard asks no server at a private address for settings", async () => {
  await home.serve();
  const session = await logIn(home, { name: "ada", password: PASSWORD });
  fetched.length = 0;
  const page = await session.post("/settings/accounts/find", { address: "new@auto.example" });
  assert.match(page.text, /No settings were found/);
  assert.deepEqual(fetched, []);
});

test("a host that was named in the dashboard is judged again at each connection", async (t) => {
  const own = await Home.make('[serve]\nprivate_hosts = ["localhost"]');
  t.after(() => own.stop());
  await own.ok(["user", "add", "ada", "--password-stdin"], PASSWORD);
  await own.serve();
  const session = await logIn(own, { name: "ada", password: PASSWORD });
  const { imap, smtp, password } = lab;
  const form = { name: "work", address: "me@example.com", imap, smtp, password };
  assert.equal((await session.post("/settings/accounts/new", form)).status, 303);
  await own.stop();
  own.configure("");
  assert.match((await own.run(["sync"])).err, /private network/);
  await own.ok(["account", "set", "work", "--imap", imap]);
  await own.ok(["sync"]);
});
