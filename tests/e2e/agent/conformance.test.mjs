// The official MCP conformance suite, in both eras. Each of its server scenarios stands in APPLIES
// or in DOES_NOT_APPLY.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Home } from "../support/home.mjs";
import { localOwner } from "../support/local_owner.mjs";
import { CONFORMANCE, NODE_22 } from "../support/node22.mjs";
import { output, run, tempFolder } from "../support/process.mjs";

const [LEGACY, MODERN] = ["2025-11-25", "2026-07-28"];

const APPLIES = {
  "server-initialize": [LEGACY],
  ping: [LEGACY],
  "tools-list": [LEGACY, MODERN],
  "tools-call-simple-text": [LEGACY, MODERN],
  "tools-call-error": [LEGACY, MODERN],
  "dns-rebinding-protection": [LEGACY, MODERN],
  "server-sse-multiple-streams": [MODERN], // In the older era it needs a session.
  "server-stateless": [MODERN],
  caching: [MODERN],
  "http-header-validation": [MODERN],
};

// Two fixtures need only a tool that answers in text, and one that fails. Real tools play them:
// mail_read fails for want of its `id`.
const STAND_INS = { test_simple_text: "whoami", test_error_handling: "mail_read" };

const each = (prefix, endings) => endings.split(/\s+/).map((ending) => prefix + ending);

const DOES_NOT_APPLY = {
  "Postern has no resources": [
    ...each("resources-", "list read-text read-binary templates-read subscribe unsubscribe"),
    "sep-2164-resource-not-found",
  ],
  "Postern has no prompts, and so nothing to complete": [
    ...each("prompts-", "list get-simple get-with-args get-embedded-resource get-with-image"),
    "completion-complete",
  ],
  "Postern declares no logging": ["logging-set-level", "tools-call-with-logging"],
  "sessions and event streams are optional, and Postern has neither": [
    "server-session-lifecycle",
    "server-sse-polling",
  ],
  "it needs a fixture tool that gives other content than text, or reports progress": each(
    "tools-call-",
    "image audio embedded-resource mixed-content with-progress",
  ),
  "it needs a fixture tool with $defs or x-mcp-header, and Postern's schemas are flat": [
    "json-schema-2020-12",
    "http-custom-header-server-validation",
  ],
  "it needs a fixture that asks the client, and Postern asks only the owner": [
    ...each("tools-call-", "sampling elicitation"),
    ...each("elicitation-", "sep1034-defaults sep1330-enums"),
    ...each(
      "input-required-result-",
      `basic-elicitation basic-sampling basic-list-roots request-state multiple-input-requests
       multi-round missing-input-response non-tool-request result-type unsupported-methods
       tampered-state capability-check ignore-extra-params validate-input`,
    ),
  ],
  "it is of an extension that Postern does not declare": [
    ...each("sep-2640-skills-", "directory enumeration manifest"),
    ...each(
      "tasks-",
      `lifecycle capability-negotiation wire-fields request-state-removal mrtr-input
       request-headers dispatch-and-envelope status-notifications required-task-error
       mrtr-composition`,
    ),
  ],
};

// The checks that cannot pass within a scenario that applies, each with the only excuse allowed.
const NO_FIXTURE = /^Not testable: server does not list the diagnostic tool/;
const NO_METHOD = /error -32601: There is no method '(prompts|resources)\//;
const EXCUSED = {
  "server-stateless": {
    "sep-2575-server-rejects-undeclared-capability": NO_FIXTURE,
    "sep-2575-missing-capability-http-400": NO_FIXTURE,
    "sep-2575-http-server-no-independent-requests-on-stream": NO_FIXTURE,
    "sep-2575-server-no-log-without-loglevel": NO_FIXTURE,
  },
  caching: {
    "sep-2549-prompts-list-caching-hints": NO_METHOD,
    "sep-2549-resources-list-caching-hints": NO_METHOD,
    "sep-2549-resources-templates-list-caching-hints": NO_METHOD,
  },
};

/**
 * The suite cannot send a token. This adds it and names the stand-ins, keeping each body's length.
 * It works on bytes, since an HTTP proxy would tidy the odd headers that the suite sends.
 */
async function startProxy({ home, token }) {
  const rewrite = (bytes) => {
    let text = bytes.toString("latin1");
    text = text.replace(/^[A-Z]+ \S+ HTTP\/1\.1\r\n/, `$&Authorization: Bearer ${token}\r\n`);
    for (const [fixture, tool] of Object.entries(STAND_INS)) {
      text = text.replaceAll(`"${fixture}"`, `"${tool}"`.padEnd(fixture.length + 2));
      text = text.replaceAll(`: ${fixture}\r\n`, `: ${tool}\r\n`);
    }
    return Buffer.from(text, "latin1");
  };
  const proxy = createServer((suite) => {
    const gateway = connect(new URL(home.url).port, "127.0.0.1");
    suite.on("data", (bytes) => gateway.write(rewrite(bytes))).on("close", () => gateway.destroy());
    suite.on("error", () => gateway.destroy());
    gateway.on("error", () => suite.destroy()).pipe(suite);
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  return proxy;
}

/** Runs all scenarios of the revision, which is quicker than one by one. Gives their checks. */
async function runSuite(proxy, revision) {
  const folder = tempFolder();
  const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
  const options = ["--url", url, "--suite", "all", "--spec-version", revision, "-o", folder];
  const { out, err } = await run(NODE_22, [CONFORMANCE, "server", ...options]);
  assert.match(out, /Total: \d+ passed/, err);
  return new Map(
    readdirSync(folder).map((name) => [
      /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(name)[1],
      JSON.parse(readFileSync(join(folder, name, "checks.json"), "utf8")),
    ]),
  );
}

describe("the MCP conformance suite", () => {
  let home, proxy;
  const results = {};
  before(async () => {
    home = await Home.make();
    await home.serve();
    proxy = await startProxy((await localOwner(home)).agent);
    for (const revision of [LEGACY, MODERN]) results[revision] = await runSuite(proxy, revision);
  });
  after(async () => {
    proxy?.close();
    await home.stop();
  });

  test("has no scenario but those listed here", async () => {
    const listing = await output(NODE_22, [CONFORMANCE, "list", "--server"]);
    assert.deepEqual(
      [...listing.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name).sort(),
      [...Object.keys(APPLIES), ...Object.values(DOES_NOT_APPLY).flat()].sort(),
    );
  });

  test("finds every message well formed, even where the scenario does not apply", () => {
    for (const revision of [LEGACY, MODERN]) {
      const checks = [...results[revision].values()].flat().filter(({ id }) => /^wire-/.test(id));
      assert.ok(checks.length > 20);
      assert.deepEqual(
        checks.filter(({ status }) => status !== "SUCCESS"),
        [],
      );
    }
  });

  for (const [scenario, revisions] of Object.entries(APPLIES)) {
    for (const revision of revisions) {
      test(`passes ${scenario} in ${revision}`, () => {
        const checks = results[revision].get(scenario);
        const excused = EXCUSED[scenario] ?? {};
        const failed = checks.filter(({ status }) => /FAILURE|WARNING/.test(status));
        for (const { id, errorMessage = "", description } of failed) {
          assert.ok(excused[id]?.test(errorMessage), `${id}: ${description}\n${errorMessage}`);
        }
        assert.deepEqual(failed.map(({ id }) => id).sort(), Object.keys(excused).sort());
        assert.ok(checks.some(({ id, status }) => status === "SUCCESS" && !/^wire-/.test(id)));
      });
    }
  }
});
