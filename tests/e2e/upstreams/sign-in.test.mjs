// Signing in to another MCP server. A second Postern plays one, and the conformance suite others.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { checkPage } from "../support/audit_page.mjs";
import { launch, logInOn } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { logIn, request } from "../support/http.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { CONFORMANCE, NODE_22 } from "../support/node22.mjs";
import { POSTERN, ROOT, run, start, tempFolder, until } from "../support/process.mjs";
import { Service, bareOwner } from "../support/service.mjs";
import { sitDown } from "../support/settings.mjs";
import { grantOf } from "../support/upstream.mjs";

describe("signing in to an MCP server", () => {
  let home, far, there;
  before(async () => {
    [home, far] = await Promise.all([Home.make(), Home.make()]);
    await Promise.all([home.serve(), far.serve()]);
    there = await localOwner(far);
  });
  after(() => Promise.all([home.stop(), far.stop()]));

  /** Consents at the link that the command prints, and gives the address at which a browser ends. */
  async function begin(owner, words, name) {
    const command = start(
      POSTERN,
      ["--home", home.path, "upstream", ...words, "--user", owner.name],
      { keepInput: true },
    );
    const link = await until(
      "it prints a link",
      () =>
        /\/authorize\S+(?=\n)/.exec(command.err)?.[0] ??
        ("code" in command && assert.fail(command.err)),
    );
    const form = { name, preset: "read-only", expires: "90d", "accounts.work": "on" };
    const { headers } = await (await logIn(far, there)).post(link, form);
    return { command, back: headers.refresh.replace("0; url=", "") };
  }

  test("it signs in, refreshes across restarts and a new key, and signs in again", async () => {
    const owner = await bareOwner(home);
    const first = await begin(owner, ["add", "far", "--url", `${far.url}/mcp`], "first");
    assert.match((await request(first.back)).text, /You are signed in/);
    assert.equal((await first.command.ended).code, 0, first.command.err);
    const agent = await owner.agent(grantOf("far", ["whoami"], "allow"));
    const name = async () => (await agent.call("far__whoami")).structuredContent?.token_name;
    for (const interrupt of [
      () => home.restart("SIGKILL"),
      () => home.ok(["key", "rotate"]),
      () => home.restart(),
    ]) {
      assert.equal(await name(), "first");
      await interrupt();
    }
    assert.equal(await name(), "first");
    assert.doesNotMatch(await home.sql(".dump"), /ps[ar]_[0-9a-f]{48}/);

    await there.ok(["token", "revoke", "first"]);
    await until("it is refused", async () =>
      /Sign in again/.test((await agent.call("far__whoami")).problem),
    );
    const second = await begin(owner, ["sign-in", "far"], "second");
    second.command.child.stdin.end(`${second.back}\n`); // As from a browser on another machine.
    assert.equal((await second.command.ended).code, 0, second.command.err);
    assert.equal(await name(), "second");
  });

  test("an answer from another issuer stores nothing", async () => {
    const owner = await bareOwner(home);
    const { command, back } = await begin(
      owner,
      ["add", "far", "--url", `${far.url}/mcp`],
      "third",
    );
    await request(back.replace(/iss=.*/, "iss=https://thief.example"));
    assert.match((await command.ended).err, /not from the sign-in service/);
    assert.deepEqual(await home.json("upstream", "list", "--user", owner.name), []);
  });

  test("the dashboard sees it through in a browser", async (t) => {
    const [owner, browser] = [await bareOwner(home), await launch()];
    const desk = await sitDown(t, browser, owner, "desktop");
    t.after(() => browser.close());
    await desk.follow("Settings", "MCP servers", "Add a server");
    await desk.page.getByText("A server on this machine or its network").click();
    await desk.fill({
      Name: "far",
      URL: `${far.url}/mcp`,
      Code: (await home.ok(["user", "allow-local", owner.name])).trim(),
    });
    await desk.press("Add");
    await checkPage(desk.page, "upstream-sign-in");
    await desk.follow("Sign in there");
    await logInOn(desk.page, there);
    for (const name of ["Connect", "Finish"])
      await desk.page.getByRole("button", { name, exact: true }).click();
    await desk.page.getByText("mail_search").first().waitFor();
    desk.page.faults = desk.page.faults.filter((url) => !url.startsWith(far.dashboard));
    await checkPage(desk.page, "upstream");
  });

  test("a server cannot name another's resource, or a sign-in that is no web page", async (t) => {
    const [owner, site] = [await bareOwner(home), await Service.start()];
    t.after(() => site.stop());
    for (const [resource, authorization_endpoint, words] of [
      ["https://bank.example/mcp", `${site.url}/authorize`, /meant for another server/],
      [site.url, "file:///usr/bin/xcalc", /must be https/],
      [site.url, "http://plain.example/authorize", /must be https/],
    ]) {
      const about = {
        resource,
        issuer: site.url,
        authorization_endpoint,
        token_endpoint: `${site.url}/token`,
        code_challenge_methods_supported: ["S256"],
      };
      site.answer = ({ url }, response) =>
        response.writeHead(url === "/mcp" ? 401 : 200).end(JSON.stringify(about));
      await home.fails(
        ["upstream", "add", "odd", "--user", owner.name, "--url", `${site.url}/mcp`],
        words,
      );
    }
  });

  for (const [version, scenarios] of Object.entries({
    "2025-11-25":
      "tools_call auth/metadata-default auth/metadata-var2 auth/token-endpoint-auth-basic",
    "2026-07-28":
      "tools_call http-invalid-tool-headers auth/metadata-var1 auth/scope-from-www-authenticate auth/resource-mismatch auth/iss-supported-missing auth/metadata-issuer-mismatch",
  })) {
    for (const scenario of scenarios.split(" ")) {
      test(`as a client it passes the conformance scenario ${scenario} of ${version}`, async () => {
        const command = `${process.execPath} ${join(ROOT, "tests/e2e/support/conformance_client.mjs")}`;
        const options = [
          "--command",
          command,
          "--scenario",
          scenario,
          "--spec-version",
          version,
          "--timeout",
          "120000",
        ];
        const { code, out, err } = await run(NODE_22, [
          CONFORMANCE,
          "client",
          ...options,
          "-o",
          tempFolder(),
        ]);
        assert.equal(code, 0, out + err);
        assert.match(out + err, /Passed: [1-9]\d*\/\d+, 0 failed/);
      });
    }
  }
});
