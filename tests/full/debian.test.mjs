// The README's two commands on the last commit, in a fresh root of each release of Debian.
// POSTERN_STAGES names the stages that tests/run is given there, or is "none".
import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { FREE_PORTS } from "../e2e/support/home.mjs";
import { commandsIn } from "../e2e/support/manual.mjs";
import { NEEDS_ROOT } from "../e2e/support/process.mjs";
import { assertDemo } from "./demo.mjs";
import { RELEASES, RESTRICTED, Root } from "./root.mjs";

const STAGES = process.env.POSTERN_STAGES ?? "";
const [quickstart, tests] = commandsIn("README.md", /^(deploy\/quickstart|tests\/run)/).map(
  (line) => `cd /postern-source; ${line.replace(/ +#.*/, "")}`,
);

for (const version of Object.keys(RELEASES)) {
  describe(`Debian ${version}`, { skip: NEEDS_ROOT }, () => {
    let root;
    before(async () => (root = await Root.withClone(version)));

    test("the quickstart starts the demo", async () => {
      const demo = root.start(`${quickstart} ${FREE_PORTS.join(" ")}`);
      assert.ok((await (await assertDemo(demo)).search({})).length > 5);
      demo.child.kill("SIGKILL");
      await demo.ended;
    });

    test("the package installs, and its parsers and sandbox work", async () => {
      const printed = await root.ok(`cd /postern-source; package=$(deploy/package)
        deploy/install-packages <(echo adduser); dpkg --install $package
        trap 'dpkg --purge postern' EXIT
        export POSTERN_HOME=/run/home; postern init; postern doctor`);
      assert.match(printed, /^ok +parsers[^]*^ok +sandbox/m);
    });

    test("tests/run passes", { skip: STAGES === "none" && "POSTERN_STAGES is none" }, async () => {
      assert.match(await root.ok(`${tests} ${STAGES}`), /== All passed/);
    });
  });
}

describe("other distributions, as Debian 12 can imitate them", { skip: NEEDS_ROOT }, () => {
  let root;
  before(async () => {
    root = await Root.withClone(12);
    await root.ok(`${quickstart} --build-only`);
  });

  // Those two programs are missing from this PATH.
  const NO_APT = `mkdir /run/bin; ln -s /usr/bin/* /run/bin; rm /run/bin/apt-get /run/bin/dpkg-query
    PATH=/run/bin`;

  test("without apt, the quickstart lists what it needs, and goes on", async () => {
    const { code, err } = await root.run(`${NO_APT}; ${quickstart} --build-only`);
    assert.equal(code, 0, err);
    assert.match(err, /^ {2}libgmime-3.0-dev$[^]*Going on[^]*Building/m);
  });

  test("if a library is not there, it names it", async () => {
    const { code, err } = await root.run(`${NO_APT}; cp -r /postern-source/deploy /run
      ln -s /postern-source/{CMakeLists.txt,cmake} /run
      PKG_CONFIG_LIBDIR=/nowhere /run/deploy/quickstart`);
    assert.equal(code, 1);
    assert.match(err, /libcmark\b[^]*The build lacks what is named above/);
  });

  test("the package installs the AppArmor profile only where namespaces are restricted", async () => {
    await root.ok("cd /postern-source; deploy/package; deploy/install-packages <(echo mount)");
    const install = "dpkg --install /postern-source/build/postern_*.deb 2>&1";
    const profile = "/etc/apparmor.d/postern-sandbox";
    // The parser is a stand-in, since nothing may be loaded into this machine's kernel.
    const withParser = (answer, script) =>
      root.ok(`mkdir -p /etc/apparmor.d
        for f in /etc/apparmor.d /usr/local/bin; do mount -t tmpfs tmpfs $f; done
        install -D /dev/null /etc/apparmor.d/abi/4.0
        echo 'echo parser "$@"; ${answer}' | install /dev/stdin /usr/local/bin/apparmor_parser
        ${script}`);

    assert.doesNotMatch(await withParser(true, `${install}; test ! -e ${profile}`), /^parser/m);
    assert.match(await withParser(false, `${RESTRICTED}; ${install}`), /did not load it/);
    const printed = await withParser(
      true,
      `${RESTRICTED}; ${install}
       cmp ${profile} /postern-source/deploy/apparmor/postern-sandbox
       dpkg --purge postern; test ! -e ${profile}`,
    );
    assert.match(printed, /^parser --replace \S+sandbox\nLoaded [^]*^parser --remove /m);
  });
});
