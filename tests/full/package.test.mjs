// From a clone of the last commit: the quickstart, `cmake --install`, and under real systemd the Debian
// package and deploy/install. The clone is gone before what it built is tried.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { after, before, describe, test } from "node:test";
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
import { assertDemo } from "./demo.mjs";
import { Machine } from "./machine.mjs";

const [prefix, shared] = [tempFolder(), tempFolder()];
const installed = join(prefix, "bin/postern");
const clone = join(tempFolder(), "postern");
const PASSWORD = "a long dashboard password";
const MAILDIR = "/var/lib/postern/mail";
const FILL_MAILDIR = `runuser -u postern -- sh -c 'mkdir -p ${MAILDIR}/cur ${MAILDIR}/new ${MAILDIR}/tmp && cp /mnt/mail.eml ${MAILDIR}/new/1'`;
const asUser = (name, script) =>
  `runuser -u ${name} -- env HOME=/home/${name} sh -c 'cd && ${script}'`;
const withoutComment = (line) => line.replace(/ +#.*/, "");
const asAda = (script) => asUser("ada", script);

let deb;
before(async () => {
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
  await output("mv", [clone, join(shared, "clone")]);
  writeFileSync(join(shared, "mail.eml"), mail({ Subject: "Lunch" }));
  writeFileSync(
    join(shared, "reply"),
    `call() { curl -sS -H "Authorization: Bearer $POSTERN_TOKEN" -d "$2" "$POSTERN_URL/v1/tools/$1"; }
     id=\${POSTERN_MESSAGE_ID:-$(call mail_search {} | jq -r '.messages[0].id')}
     call mail_send '{"reply_to_id": "'$id'", "text": "Noon suits me."}'`,
  );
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
  const INSTALL = "docs/install.md";
  const admin = (command, input) => machine.ok(`cd /; ${command}`, input);
  const postern = (args, input) => admin(`sudo -u postern postern ${args}`, input);

  const machine = new Machine();
  before(async () => {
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
    await machine.ok(FILL_MAILDIR);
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

describe("deploy/install, under systemd", { skip: NEEDS_ROOT }, () => {
  const SETTINGS = "/etc/postern/settings.toml";
  const [script] = commandsIn("README.md", /^deploy\/install/);
  const [connect] = commandsIn("README.md", /^postern connect/);
  const postern = (args, input) => machine.ok(`cd /; sudo -u postern postern ${args}`, input);
  const tokens = async () => JSON.parse(await postern("token list --json")).map(({ name }) => name);
  const assertUntouched = () => machine.ok("! id postern && test ! -e /usr/bin/postern");

  /** As ada, who gives sudo her password. The clone has its build, so that is not made again. */
  const install = (line = script) =>
    machine.run(asAda(`echo hers | sudo -Svp "" && cd ${clone} && ${line}`));
  async function installs(line) {
    const { code, out, err } = await install(line);
    assert.equal(code, 0, out + err);
    assert.match((await machine.run(asAda("sudo -n true"))).err, /password is required/);
    return out;
  }

  const machine = new Machine();
  before(async () => {
    await machine.boot(shared, ROOT);
    await machine.ok(`set -e
      useradd --create-home --groups sudo,adm ada; echo ada:hers | chpasswd
      useradd --create-home bob
      echo "Defaults timestamp_type=global" > /etc/sudoers.d/no-terminal
      mkdir -p ${clone}; cp -a /mnt/clone/. ${clone}; chown -R ada: ${clone}`);
  });
  after(() => machine.stop());

  test("without systemd or root, it says so and changes nothing", async () => {
    const program = `${clone}/deploy/install`;
    for (const [line, words] of [
      [`unshare --mount sh -c 'mount -t tmpfs tmpfs /run && ${program}'`, /needs systemd/],
      [asUser("bob", program), /needs root or sudo/],
      [`${program} --help`, /usage/],
    ]) {
      const { code, err } = await machine.run(line);
      assert.notEqual(code, 0);
      assert.match(err, words);
      await assertUntouched();
    }
  });

  test("it starts the service, and only its caller gets the secret of the first login", async () => {
    const [, url, secret] = /Dashboard: (\S+)\n +One-time secret: (\S+)/.exec(await installs());
    assert.equal(url, "http://localhost:7421/");
    assert.equal(await machine.ok("systemctl is-enabled postern"), "enabled\n");
    const log = await machine.ok("journalctl --sync && journalctl --no-pager");
    assert.ok(log.includes("This home has no user yet") && !log.includes(secret));
    // On standard input, since the journal records the command line of runuser.
    const search = "grep -rlsF -D skip -f - /var/lib/postern /var/log /run /tmp /etc /home";
    assert.equal((await machine.run(search, secret)).out, "/var/lib/postern/first-login\n");
    assert.equal((await machine.run(asAda(search), secret)).out, "");

    const form = new URLSearchParams({ secret, user: "ada", password: PASSWORD, again: PASSWORD });
    const post = `curl -s -o /dev/null -w "%{http_code}" -H "Origin: ${url.slice(0, -1)}" -d @- ${url}login/first`;
    assert.equal(await machine.ok(post, form.toString()), "303");
  });

  test("an ordinary user connects Claude Code, whose shell cannot read the home", async () => {
    await machine.ok(FILL_MAILDIR);
    await postern(`account add work --address me@example.com --maildir ${MAILDIR}`);
    await postern("sync");
    assert.deepEqual(
      commandsIn("docs/getting-started.md", /^postern .* --user /).map(withoutComment),
      [withoutComment(connect)],
    );
    const [, url, token] = /postern (\S+)\/mcp .* Bearer (\w+)/.exec(
      await machine.ok(asAda(withoutComment(connect)), PASSWORD),
    );
    const reply = asAda(`POSTERN_URL=${url} POSTERN_TOKEN=${token} sh /mnt/reply`);
    assert.equal(JSON.parse(await machine.ok(reply)).state, "held");
    assert.match((await machine.run(asAda("cat /var/lib/postern/key"))).err, /Permission denied/);
  });

  test("the service's own user connects it too, and root or a home's owner does not", async () => {
    assert.match(await postern("connect codex"), /Bearer pst_/);
    for (const line of [
      "HOME=/root postern connect cursor --user ada",
      "postern --home /var/lib/postern connect cursor",
      asUser("bob", "postern init && postern connect cursor"),
    ]) {
      assert.match((await machine.run(line, PASSWORD)).err, /two safe ways/, line);
    }
    assert.deepEqual(await tokens(), ["claude-code", "codex"]);
  });

  test("if the port is in use, it says so", async () => {
    await machine.ok("systemctl stop postern");
    const demo = machine.start(asUser("bob", `${clone}/build/postern demo`));
    await assertDemo(demo);
    const { code, out, err } = await install();
    await machine.ok("pkill -INT -u bob -x postern");
    await demo.ended;
    await machine.ok("systemctl restart postern");
    assert.deepEqual([code, out], [1, ""]);
    assert.match(err, /the port is in use[^]*did not start[^]*stop the demo/);
  });

  test("run again, it restarts the service, and keeps the data and the settings", async () => {
    const pid = () => machine.ok("systemctl show -P MainPID postern");
    const before = await pid();
    await machine.ok(`echo 'dashboard = "localhost:7431"' >> ${SETTINGS}`);
    const out = await installs(`sudo ${script}`);
    assert.match(out, /are kept\.\s+Dashboard: http:\/\/localhost:7431\//);
    assert.doesNotMatch(out, /secret/);
    assert.ok(![before, "0\n"].includes(await pid()));
    assert.deepEqual(await tokens(), ["claude-code", "codex"]);
    await machine.ok("test ! -e /var/lib/postern/first-login");
  });

  test("a certificate that the client could not read is reported before a token is made", async () => {
    await machine.ok(`set -e; cd /var/lib/postern
      runuser -u postern -- openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t \\
        -addext subjectAltName=IP:127.0.0.1 -out tls.pem -keyout tls.key
      printf 'tls_certificate = "tls.pem"\\ntls_key = "tls.key"\\n' >> ${SETTINGS}
      systemctl restart postern`);
    const { err } = await machine.run(asAda("postern connect cursor"), PASSWORD);
    assert.match(err, /certificate .*tls\.pem: Permission denied/);
    assert.deepEqual(await tokens(), ["claude-code", "codex"]);
  });

  test("the manual's steps move someone's own home into the service", async () => {
    const moved = "/var/lib/postern/moved";
    await machine.ok(asUser("bob", "postern user add bob"), PASSWORD);
    await machine.ok(asUser("bob", "postern backup FILE"), PASSWORD);
    const [give] = /sudo install [^`]*/.exec(readFileSync(join(ROOT, "docs/install.md"), "utf8"));
    await machine.ok(`cd /home/bob && ${give}`);
    for (const line of commandsIn("docs/operating.md", /^sudo .*(systemctl| mv | restore )/)) {
      await machine.ok(`cd /; ${line.replace(/\/var\/backups\S+/, moved)}`, PASSWORD);
    }
    await machine.ok(asUser("bob", "rm -r .local/share/postern"));
    assert.match(
      await machine.ok(asUser("bob", "postern connect codex --url https://a.example"), PASSWORD),
      /pst_/,
    );
  });
});
