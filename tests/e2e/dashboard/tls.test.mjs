// The dashboard over HTTPS: behind nginx, and with a certificate of its own. All on loopback.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { request as send } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { launch, openDashboard } from "../support/browser.mjs";
import { makeCertificate } from "../support/certificate.mjs";
import { FREE_PORTS, Home } from "../support/home.mjs";
import { freePort, postForm, request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { plugIn } from "../support/passkey.mjs";
import { POSTERN, ROOT, output, run, start, tempFolder, until } from "../support/process.mjs";

// Chromium resolves every name under localhost to loopback.
const PUBLIC_NAME = "postern.localhost";
const tlsSettings = ({ cert, key }) => `[serve]\ntls_certificate = "${cert}"\ntls_key = "${key}"\n`;

/** Sends the bytes, and gives all that comes back. */
function exchange(port, bytes) {
  return new Promise((resolve) => {
    let answer = "";
    connect(port, "127.0.0.1")
      .on("data", (chunk) => (answer += chunk))
      .on("error", () => {})
      .on("close", () => resolve(answer))
      .end(bytes);
  });
}

async function startNginx(t, port, servers) {
  const prefix = tempFolder();
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(prefix, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       access_log off; ${paths.map((name) => `${name}_temp_path ${name};`).join(" ")}
       ${servers}
     }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = start("nginx", ["-p", prefix, "-c", "nginx.conf", "-e", "stderr"], { env });
  t.after(() => nginx.child.kill() && nginx.ended);
  await until("nginx listens", () => {
    assert.equal(nginx.code, undefined, nginx.err);
    return exchange(port, "GET / HTTP/1.0\r\n\r\n");
  });
}

describe("HTTPS", () => {
  let browser, local, elsewhere;
  before(async () => {
    [browser, local, elsewhere] = await Promise.all([
      launch(),
      makeCertificate("DNS:localhost,IP:127.0.0.1"),
      makeCertificate(`DNS:${PUBLIC_NAME}`),
    ]);
  });
  after(() => browser.close());

  async function served(t, settings) {
    const home = await Home.make(settings);
    await home.serve();
    t.after(() => home.stop());
    return home;
  }

  /** Adds a passkey at the URL, logs in with it, and approves with it. */
  async function decideAt(t, url, home, owner, id) {
    const page = await openDashboard(browser, url, owner, { ignoreHTTPSErrors: true });
    t.after(() => page.context().close());
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    await plugIn(page);
    assert.deepEqual(
      (await page.context().cookies()).map(({ secure }) => secure),
      [true, true],
    );
    await page.goto(`${page.url()}settings/security/passkeys`);
    await page.getByLabel("Your current password").fill(owner.password);
    await press("Add the passkey");
    await page.getByRole("cell", { name: new URL(url).hostname }).waitFor();
    await page.getByRole("link", { name: "Turn on" }).click();
    await press("Turn on");
    await page.getByText("each approval needs your passkey").waitFor();
    await press("Log out");
    await press("Use a passkey");
    await page.locator("form.approve button").click();
    await until(
      "it is done",
      async () => (await home.json("actions", "show", id)).state === "done",
    );
    assert.deepEqual(page.faults, []);
  }

  for (const [how, header] of [
    ["keeps", "proxy_set_header Host $http_host;"],
    ["replaces", ""],
  ]) {
    test(`behind nginx that ${how} the Host header`, async (t) => {
      const port = await freePort();
      const url = `https://${PUBLIC_NAME}:${port}`;
      const home = await served(t, `[serve]\npublic_url = "${url}/"\n[outbox]\nundo = "1s"`);
      const inner = new URL(home.dashboard).port;
      await startNginx(
        t,
        port,
        `server {
           listen 127.0.0.1:${port} ssl;
           ssl_certificate ${elsewhere.cert}; ssl_certificate_key ${elsewhere.key};
           location / { proxy_pass http://127.0.0.1:${inner}; ${header} }
         }`,
      );
      assert.ok(home.server.out.includes(`Public:    ${url}/`));
      const owner = await localOwner(home);
      await decideAt(t, url, home, owner, await owner.hold());

      const form = { user: owner.name, password: owner.password };
      for (const host of [`${PUBLIC_NAME}:${port}`, `${PUBLIC_NAME}:1`]) {
        const headers = { Host: host, Origin: `http://${host}` };
        assert.equal((await postForm(`${home.dashboard}/login`, form, headers)).status, 403);
      }
      const direct = await postForm(`${home.dashboard}/login`, form, { Origin: home.dashboard });
      assert.doesNotMatch(direct.headers["set-cookie"][0], /Secure/);
    });
  }

  test("behind the sample nginx.conf, for the owner and for an agent", async (t) => {
    const port = await freePort();
    const sample = readFileSync(join(ROOT, "deploy/nginx.conf"), "utf8")
      .replaceAll("postern.example.org", PUBLIC_NAME)
      .replaceAll(`${PUBLIC_NAME}"`, `${PUBLIC_NAME}:${port}"`);
    const home = await served(t, sample.match(/(?<=^# {3}).*/gm).join("\n"));
    const { cert, key } = await makeCertificate(`DNS:${PUBLIC_NAME},DNS:agents.${PUBLIC_NAME}`);
    const servers = sample
      .replaceAll("listen 443", `listen 127.0.0.1:${port}`)
      .replace(":7420", `:${new URL(home.url).port}`)
      .replace(":7421", `:${new URL(home.dashboard).port}`)
      .replace("/var/log/nginx/error.log", "stderr")
      .replace(/\S+fullchain.pem/g, cert)
      .replace(/\S+\/key.pem/g, key);
    await startNginx(t, port, servers);
    const owner = await localOwner(home);
    const base64 = Buffer.alloc(3 << 20, "large").toString("base64");
    const attachments = [{ filename: "a.txt", content_type: "text/plain", base64 }];
    const input = JSON.stringify({
      to: ["ada@example.org"],
      subject: "Big",
      text: "Here.",
      attachments,
    });
    const host = `agents.${PUBLIC_NAME}:${port}`;
    const curl = [
      "-sS",
      "--cacert",
      cert,
      "--noproxy",
      "*",
      "--resolve",
      `${host}:127.0.0.1`,
      "--oauth2-bearer",
      owner.agent.token,
    ];
    const answer = await output("curl", [...curl, "-d@-", `https://${host}/v1/tools/mail_send`], {
      input,
    });
    await decideAt(t, `https://${PUBLIC_NAME}:${port}`, home, owner, JSON.parse(answer).action_id);
  });

  test("with its own certificate, for the browser and for postern mcp", async (t) => {
    const home = await served(t, `${tlsSettings(local)}[outbox]\nundo = "1s"`);
    assert.match(`${home.url} ${home.dashboard}`, /^https:\S+ https:/);
    const owner = await localOwner(home);
    const env = { POSTERN_URL: home.url, POSTERN_TOKEN: owner.agent.token };
    const base64 = Buffer.alloc(300_000, "x").toString("base64");
    const attachments = [{ filename: "a.bin", content_type: "application/octet-stream", base64 }];
    const args = { to: ["ada@example.org"], subject: "Large", text: "Here.", attachments };
    const params = { name: "mail_send", arguments: args };
    const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`;
    assert.match((await run(POSTERN, ["mcp"], { env, input })).err, /POSTERN_CA_FILE/);
    env.POSTERN_CA_FILE = local.cert;
    const answer = await output(POSTERN, ["mcp"], { env, input });
    const id = JSON.parse(answer).result?.structuredContent?.action_id;
    assert.ok(id, answer);

    const { port } = new URL(home.dashboard);
    assert.match((await request(`http://localhost:${port}/`)).text, /https:\/\//);
    for (const junk of ["\x16\x03\x01\x00\x05hello", "\x16\x03", "\x00".repeat(70_000)]) {
      assert.doesNotMatch(await exchange(port, junk), /HTTP/);
    }
    const status = (maxVersion) =>
      new Promise((resolve) => {
        const options = { ca: readFileSync(local.cert), maxVersion, agent: false };
        send(home.dashboard, options, (response) => resolve(response.resume().statusCode))
          .on("error", resolve)
          .end();
      });
    assert.deepEqual([await status("TLSv1.2"), await status("TLSv1.3")], [200, 200]);
    await decideAt(t, home.dashboard, home, owner, id);
  });

  test("agents on loopback stay plain if the certificate does not name it", async (t) => {
    const home = await served(t, tlsSettings(elsewhere));
    assert.match(`${home.url} ${home.dashboard}`, /^http:\S+ https:/);
  });

  test("serve explains a bad certificate, key or public address", async () => {
    const home = await Home.make();
    for (const [settings, words] of [
      [tlsSettings({ ...local, key: elsewhere.key }), /does not belong to the certificate/],
      [tlsSettings({ ...local, cert: local.key }), /must hold certificates in PEM/],
      [tlsSettings({ ...local, key: local.cert }), /must hold a private key/],
      [tlsSettings({ ...local, cert: "missing.pem" }), /home\/missing.pem: No such file/],
      [`[serve]\ntls_key = "${local.key}"`, /both serve.tls_certificate and serve.tls_key/],
      ['[serve]\npublic_url = "https://example.org/postern"', /serve.public_url.*no path/],
    ]) {
      home.configure(settings);
      await home.fails(["serve", ...FREE_PORTS], words);
    }
  });
});
