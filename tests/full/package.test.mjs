// From a clone of the last commit: the quickstart, `cmake --install`, and the Debian package under
// real systemd. The clone is gone before what it built is tried.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Agent } from "../e2e/support/agent.mjs";
import { FREE_PORTS } from "../e2e/support/home.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { commandsIn } from "../e2e/support/manual.mjs";
import {
  NEEDS_ROOT,
  ROOT,
  output,
  run,
  start,
  tempFolder,
  until,
} from "../e2e/support/process.mjs";
import { Machine } from "./machine.mjs";

const [prefix, shared] = [tempFolder(), tempFolder()];
const installed = join(prefix, "bin/postern");

/** The demo must come up with its scripted agent's work done. */
async function assertDemo(running) {
  await until("the demo is ready", () => "code" in running || running.err.includes("Ctrl-C"), 3600);
  assert.match(running.err, /(held .*\s+){3}denied /);
  const [, url, token] = /postern (\S+)\/mcp --header "Authorization: Bearer (\w+)"/.exec(
    running.out,
  );
  return new Agent({ url }, token);
}

let deb;
before(async () => {
  const clone = join(tempFolder(), "postern");
  await output("git", ["clone", "--quiet", `file://${ROOT}`, clone]);
  assert.equal(commandsIn("README.md", /^deploy\/quickstart/).length, 1);
  const demo = start(join(clone, "deploy/quickstart"), FREE_PORTS);
  await assertDemo(demo);
  demo.child.kill("SIGINT");
  assert.equal((await demo.ended).code, 0);
  await output("cmake", ["--install", join(clone, "build"), "--prefix", prefix]);
  const built = (await output(join(clone, "deploy/package"), [])).trim();
  deb = basename(built);
  copyFileSync(built, join(shared, deb));
  rmSync(clone, { recursive: true });
});

describe("installed by CMake", () => {
  test("it runs the demo", async () => {
    const demo = start(installed, ["demo", ...FREE_PORTS]);
    assert.ok((await (await assertDemo(demo)).search({})).length > 5);
    demo.child.kill("SIGINT");
    assert.equal((await demo.ended).code, 0);
  });

  test("it reads, holds and sends through real servers, and runs sandboxes", async () => {
    const files = ["cli/readme", "agent/tasks", "runs/shared-service"].map((name) =>
      join(ROOT, `tests/e2e/${name}.test.mjs`),
    );
    const env = { POSTERN_PROGRAM: installed, NODE_TEST_CONTEXT: undefined };
    const { code, out } = await run(process.execPath, ["--test", ...files], { env });
    assert.equal(code, 0, out);
    assert.match(out, /^# pass [1-9]\d/m);
  });

  test("it has a version, and a manual page that formats without a warning", async () => {
    const version = /VERSION ([\d.]+) LANG/.exec(readFileSync(join(ROOT, "CMakeLists.txt")))[1];
    assert.equal(await output(installed, ["--version"]), `postern ${version}\n`);
    const env = { MANPATH: join(prefix, "share/man"), MANWIDTH: "100", LANG: "C.UTF-8" };
    const { out, err } = await run("man", ["--warnings", "postern"], { env });
    assert.equal(err, "");
    assert.match(out, /postern actions approve ID --digest DIGEST/);
  });

  test("bash, zsh and fish complete commands and options", async () => {
    const share = join(prefix, "share");
    const zsh = `zmodload zsh/zpty; zpty inner zsh -f
      zpty -w inner "fpath=(${share}/zsh/vendor-completions \\$fpath); autoload compinit; compinit -uD"
      zpty -w inner "postern() { echo GOT \\$@ END\\$#; }"
      zpty -w inner "$1"$'\\t'
      zpty -r inner seen '*END[0-9]*'; print -r -- \${\${seen% END*}##* }`;
    const shells = {
      bash: `. ${share}/bash-completion/completions/postern; COMP_WORDS=($1)
        COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _postern; echo "\${COMPREPLY[@]}"`,
      zsh,
      fish: `source ${share}/fish/vendor_completions.d/postern.fish; complete -C $argv[2] | cut -f1`,
    };
    for (const [shell, script] of Object.entries(shells)) {
      for (const [typed, word] of [
        ["postern doc", "doctor"],
        ["postern --home x key r", "rotate"],
        ["postern token create a --pre", "--preset"],
      ]) {
        const env = { PATH: `${prefix}/bin:${process.env.PATH}`, HOME: tempFolder() };
        assert.equal(
          await output("timeout", ["60", shell, "-c", script, shell, typed], { env }),
          `${word}\n`,
          shell,
        );
      }
    }
  });
});

describe("the Debian package, under systemd", { skip: NEEDS_ROOT }, () => {
  const PASSWORD = "a long dashboard password";
  const MAILDIR = "/var/lib/postern/mail";
  const INSTALL = "docs/install.md";
  const asAda = (script) => `runuser -u ada -- env HOME=/home/ada sh -c 'cd && ${script}'`;
  const admin = (command, input) => machine.ok(`cd /; ${shown(command)}`, input);
  // sudo is not on every machine, and root needs none.
  const shown = (line) =>
    line.replace(/^sudo -u postern/, "runuser -u postern --").replace(/^sudo /, "");
  const postern = (args, input) => admin(`sudo -u postern postern ${args}`, input);

  const machine = new Machine();
  before(async () => {
    writeFileSync(join(shared, "mail.eml"), mail({ Subject: "Lunch" }));
    writeFileSync(
      join(shared, "reply"),
      `call() { curl -sS -H "Authorization: Bearer $POSTERN_TOKEN" -d "$2" "$POSTERN_URL/v1/tools/$1"; }
       id=\${POSTERN_MESSAGE_ID:-$(call mail_search {} | jq -r '.messages[0].id')}
       call mail_send '{"reply_to_id": "'$id'", "text": "Noon suits me."}'`,
    );
    await machine.boot(shared, ROOT);
    await machine.ok(`dpkg --install /mnt/${deb} && useradd --create-home ada`);
  });
  after(() => machine.stop());

  test("it depends on its libraries, starts nothing by itself, and its unit is sound", async () => {
    assert.match(
      await machine.ok(`dpkg-deb --field /mnt/${deb} Depends`),
      /bubblewrap.*libgmime.*libsqlite3/,
    );
    assert.equal((await machine.run("systemctl is-active postern")).out, "inactive\n");
    assert.equal(await machine.ok("systemd-analyze verify postern.service 2>&1"), "");
    await machine.ok("systemd-analyze security --threshold=35 postern.service");
  });

  test("an ordinary user runs the demo", async () => {
    const demo = machine.start(asAda("postern demo"));
    await assertDemo(demo);
    await machine.ok("pkill -INT -x postern");
    assert.equal((await demo.ended).code, 0);
  });

  test("the manual's commands start the service, whose home an ordinary user cannot read", async () => {
    for (const line of commandsIn(INSTALL, /^sudo (systemctl enable|-u postern postern user)/))
      await admin(line, PASSWORD);
    await machine.ok(
      `runuser -u postern -- sh -c 'mkdir -p ${MAILDIR}/cur ${MAILDIR}/new ${MAILDIR}/tmp && cp /mnt/mail.eml ${MAILDIR}/new/1'`,
    );
    await postern(`account add work --address me@example.com --maildir ${MAILDIR}`);
    await postern("sync");
    assert.match(await postern("doctor"), /ok +parsers[^]*ok +sandbox/);
    assert.equal(
      await machine.ok("ps -o user= -p $(systemctl show -P MainPID postern)"),
      "postern\n",
    );
    assert.match((await machine.run(asAda("cat /var/lib/postern/key"))).err, /Permission denied/);
    assert.notEqual(
      (await machine.run(asAda("postern --home /var/lib/postern token list"))).code,
      0,
    );
  });

  test("that user runs an agent against the service, and approves its reply", async () => {
    const running = asAda("postern run --preset replies --read /mnt -- sh /mnt/reply");
    assert.notEqual((await machine.run(running, "wrong")).code, 0);
    const { action_id } = JSON.parse(await machine.ok(running, PASSWORD));
    const { digest } = JSON.parse(
      await machine.ok(asAda(`postern actions show ${action_id} --json`), PASSWORD),
    );
    await machine.ok(asAda(`postern actions approve ${action_id} --digest ${digest}`), PASSWORD);
    await until(
      "it is filed",
      async () => (await machine.run(`grep -rq "Noon suits" ${MAILDIR}/.Sent`)).code === 0,
    );
  });

  test("an automation runs inside the hardened unit", async () => {
    await postern("automation add desk --preset replies --read /mnt -- sh /mnt/reply");
    await machine.ok(
      `runuser -u postern -- tee ${MAILDIR}/tmp/2 && mv ${MAILDIR}/tmp/2 ${MAILDIR}/new/`,
      mail(),
    );
    const ended = await until("the run has ended", async () => {
      const [latest] = JSON.parse(await postern("automation runs --json"));
      return /done|failed|skipped/.test(latest?.state) && latest;
    });
    assert.match(ended.output, /"state":"held"/, ended.why);
  });

  test("the manual's commands back the service up, rotate its key, and restore it", async () => {
    for (const line of commandsIn("docs/operating.md", /^sudo /)) await admin(line, PASSWORD);
    assert.deepEqual(
      JSON.parse(await postern("user list --json")).map((user) => user.paused),
      [true],
    );
    assert.equal(await machine.ok("systemctl is-active postern"), "active\n");
  });

  test("an upgrade restarts it, and a purge keeps the home", async () => {
    const pid = () => machine.ok("systemctl show -P MainPID postern");
    const before = await pid();
    await machine.ok(`dpkg --install /mnt/${deb}`);
    assert.ok(![before, "0\n"].includes(await pid()));
    assert.match(await machine.ok("dpkg --purge postern"), /is kept/);
    await machine.ok("test -e /var/lib/postern/key && ! pgrep -x postern");
  });
});
