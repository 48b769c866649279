// The archive and the image, built from the last commit in a fresh Debian 12. Each does the main job
// in a root that has neither the checkout nor the packages of the build.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { before, describe, test } from "node:test";
import { Lab } from "../e2e/support/lab.mjs";
import { commandsIn } from "../e2e/support/manual.mjs";
import { NEEDS_ROOT, ROOT, output, run, tempFolder } from "../e2e/support/process.mjs";
import { PASSWORD, assertJob, assertSandbox, demandingMail, jobFolder } from "./job.mjs";
import { RESTRICTED, Root } from "./root.mjs";

const INSTALL = "docs/install.md";
const skip = NEEDS_ROOT || (process.arch !== "x64" && "needs an amd64 machine");

/** Makes the image, and with it the archive, and gives a folder that has both beside the job. */
async function packaged(arch) {
  const [builder, folder] = [await Root.withClone(12), await jobFolder(arch)];
  const image = (await builder.ok(`/postern-source/deploy/package image ${arch}`)).trim();
  const [oci, archive] = [image, image.replace(/oci\.tar$/, "tar.gz")].map((path) => {
    copyFileSync(builder.file(path), join(folder, basename(path)));
    return join(folder, basename(path));
  });
  return { folder, oci, archive };
}

describe("amd64", { skip }, () => {
  let made;
  before(async () => (made = await packaged("amd64")));

  describe("the archive, on Debian 13", () => {
    // The kept root stays bare, since all that the tests write to is a tmpfs.
    const SCRATCH = "for f in /tmp /home /usr/local; do mount -t tmpfs tmpfs $f; done; cd /mnt";
    const UNPACK = "mkdir /home/p; tar -xf postern-*.tar.gz -C /home/p --strip-components 1";
    const asNobody = (line) =>
      `setpriv --reuid nobody --regid nogroup --clear-groups env HOME=/tmp PATH=/home/p/bin:$PATH ${line}`;
    let host, lab;
    before(async () => {
      host = await Root.of(13, "host", ["bubblewrap", "mount", "tzdata"]);
      host.shown = made.folder;
      lab = await Lab.start(PASSWORD);
      await lab.deliver("me@example.com", "INBOX", [await demandingMail()]);
      copyFileSync(lab.ca_file, join(made.folder, "ca.pem"));
    });
    const servers = () => `--imap ${lab.imap} --smtp ${lab.smtp}`;

    test("it takes nothing but the C library from the host, and has every library's licence", async () => {
      const programs = "/home/p/bin/* /home/p/libexec/postern/*";
      const loaded = await host.ok(`${SCRATCH}; ${UNPACK}; ldd ${programs}`);
      const outside = [...loaded.matchAll(/(\S+) => (?!\/home\/p\/)/g)].map(([, name]) => name);
      assert.deepEqual([...new Set(outside)].sort(), ["libc.so.6", "libm.so.6", "libresolv.so.2"]);

      const top = tempFolder();
      await output("tar", ["-xf", made.archive, "-C", top, "--strip-components=1"]);
      const licences = join(top, "share/doc/postern/licences");
      const lines = readFileSync(join(licences, "README"), "utf8").matchAll(/^(\S+) (\S+) \S+=/gm);
      const licensed = [...lines].filter(([, , name]) => existsSync(join(licences, name)));
      assert.deepEqual(
        licensed.map(([, library]) => library).sort(),
        readdirSync(join(top, "lib/postern")).sort(),
      );
    });

    for (const [system, file] of [
      ["Ubuntu", "/usr/lib/ssl/cert.pem"],
      ["Fedora", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"],
      ["Arch", "/etc/ssl/certs/ca-certificates.crt"],
    ]) {
      test(`from a user's folder it sends, with authorities where ${system} has them`, async () => {
        const sent = lab.sent("me@example.com").length;
        const printed = await host.ok(`${SCRATCH}; ${UNPACK}
          mkdir -p /etc/pki /etc/ssl /usr/lib/ssl
          for f in /etc/pki /etc/ssl /usr/lib/ssl; do mount -t tmpfs tmpfs $f; done
          install -Dm 644 ca.pem ${file}
          ${asNobody(`/mnt/main-job ${servers()}`)}`);
        assertJob(printed);
        assertSandbox(printed);
        assert.match(lab.sent("me@example.com")[sent].raw, /Noon suits me/);
      });
    }

    test("with no authority on the system, it trusts no server", async () => {
      const job = asNobody(`/mnt/main-job ${servers()}`);
      const { code, err } = await host.run(`${SCRATCH}; ${UNPACK}; ${job}`);
      assert.notEqual(code, 0);
      assert.match(err, /certificate/);
    });

    test("installed as the manual says, it works for root too", async () => {
      const lines = commandsIn(INSTALL, /^sudo (tar|\/usr\/local)/);
      assert.equal(lines.length, 2);
      const printed = await host.ok(`${SCRATCH}; sudo() { "$@"; }
        ${lines.join("\n")}
        cp -r mail /tmp; HOME=/tmp /mnt/main-job --maildir /tmp/mail
        grep -rq "Noon suits" /tmp/mail/.Sent`);
      assertJob(printed);
      assertSandbox(printed);
    });

    test("where namespaces are restricted, it installs a profile that AppArmor accepts", async () => {
      const system = await Root.of(13, "apparmor", ["apparmor", "mount"]);
      system.shown = made.folder;
      // The real parser reads the profile, but must load nothing into this machine's kernel.
      const printed = await system.ok(`${SCRATCH}; ${UNPACK}; ${RESTRICTED}
        cp -r /etc/apparmor.d /tmp; mount --bind /tmp/apparmor.d /etc/apparmor.d
        apparmor_parser() { /usr/sbin/apparmor_parser --skip-kernel-load --skip-cache "$@"; }
        export -f apparmor_parser
        bash /home/p/share/postern/apparmor/install
        /usr/sbin/apparmor_parser --names /etc/apparmor.d/postern-sandbox`);
      assert.match(printed, /^Loaded .*\npostern-sandbox\n$/);
    });

    test("doctor tells when the C library lacks its converters", async () => {
      const { out } = await host.run(`${SCRATCH}; ${UNPACK}
        mount -t tmpfs tmpfs /usr/lib/x86_64-linux-gnu/gconv
        ${asNobody("sh -c 'postern init && postern doctor'")}`);
      assert.match(out, /parsers .*garbled[^]*glibc-gconv-extra/);
    });
  });

  describe("the image, under Podman", () => {
    // What lets Podman run inside a root that has no systemd and no network but its own.
    const NESTED = `mount -t tmpfs tmpfs /var/lib; mount -t tmpfs tmpfs /tmp; cd /tmp
      printf '[containers]\\ncgroups = "disabled"\\ndefault_ulimits = []\\n[engine]\\ncgroup_manager = "cgroupfs"\\n' > engine.conf
      export CONTAINERS_CONF=/tmp/engine.conf STORAGE_DRIVER=vfs
      mount -t cgroup2 -o ro none /sys/fs/cgroup; /mnt/busybox ip link set lo up`;
    const compose = readFileSync(join(ROOT, "deploy/compose.yaml"), "utf8");

    /** Starts it by the manual's commands, asks the published ports, and does the job inside. */
    async function composed(file) {
      const packages = ["aardvark-dns", "crun", "mount", "nftables", "podman", "podman-compose"];
      const engine = await Root.of(13, "engine", packages);
      engine.shown = made.folder;
      writeFileSync(join(made.folder, "compose.yaml"), file);
      const lines = commandsIn(INSTALL, /^(docker|cd) /).map((line) =>
        line.replace("docker", "podman"),
      );
      assert.equal(lines.length, 4);
      const inside = "podman exec -e POSTERN_URL=http://127.0.0.1:7420 postern_postern_1";
      const script = `${NESTED}
        mkdir -p build deploy; cp /mnt/*.oci.tar build; cp /mnt/compose.yaml deploy
        ${lines.slice(0, 3).join("\n")}
        timeout 60 sh -c 'until /mnt/busybox wget -qO- http://localhost:7421/; do sleep 1; done'
        ${lines[3]} 2>&1
        /mnt/busybox wget -qO- http://127.0.0.1:7420/v1/tools/mail_search --post-data {} 2>&1 || true
        tar -C /mnt --exclude 'postern-*' -c . | podman exec -i postern_postern_1 sh -c 'cat > /var/lib/postern/job.tar'
        podman cp /mnt/busybox postern_postern_1:/var/lib/postern
        ${inside} sh -ec 'cd /tmp; /var/lib/postern/busybox tar -xf /var/lib/postern/job.tar
          /tmp/main-job --maildir /tmp/mail; ./busybox grep -rq "Noon suits" mail/.Sent; id'`;
      return engine.ok('unshare --net --cgroup bash -ec "$(cat)"', { input: script });
    }

    test("it is an archive in OCI's form and in Docker's", async () => {
      for (const form of ["oci-archive", "docker-archive"]) {
        const about = JSON.parse(await output("skopeo", ["inspect", `${form}:${made.oci}`]));
        assert.deepEqual([about.Os, about.Architecture], ["linux", "amd64"]);
      }
    });

    test("the compose file serves both listeners, and the sandbox refuses to start", async () => {
      const printed = await composed(compose);
      assertJob(printed);
      assert.match(
        printed,
        /<html[^]*give it this one-time secret[^]*401 Unauthorized[^]*uid=7420\(postern\)/i,
      );
      assert.match(printed, /^inside: .*The sandbox could not be made/m);
    });

    test("with the options that it names for Podman, the sandbox works", async () => {
      assertSandbox(await composed(compose.replaceAll(/# (?=- (seccomp|apparmor|unmask))/g, "")));
    });
  });
});

describe("arm64", { skip }, () => {
  // User-mode emulation has neither seccomp nor Landlock, so it takes a whole machine.
  test("the image's files, which hold the archive's, do the job on Debian's kernel", async () => {
    const made = await packaged("arm64");
    const [layout, root] = [tempFolder(), tempFolder()];
    await output("tar", ["-xf", made.oci, "-C", layout]);
    const [{ Layers }] = JSON.parse(readFileSync(join(layout, "manifest.json")));
    for (const layer of Layers) await output("tar", ["-xf", join(layout, layer), "-C", root]);

    const kernel = join(tempFolder(), "root");
    await output(join(ROOT, "deploy/portable/unpack"), [
      "arm64",
      kernel,
      "linux-image-cloud-arm64",
    ]);
    const [vmlinuz] = readdirSync(join(kernel, "boot")).filter((name) => /^vmlinuz/.test(name));
    // The sandbox cannot leave the kernel's first file system, so that is mounted again.
    const init = `#!/bin/sh
      b=/job/busybox
      [ "$1" = moved ] || { $b mount --bind / /run; cd /run; $b mount --move . /; exec $b chroot . /init moved; }
      $b mount -t proc proc /proc; $b mount -t devtmpfs dev /dev; $b ip link set lo up
      echo 127.0.0.1 localhost > /etc/hosts; $b cp -r /job/mail /tmp; $b chown -R postern /tmp/mail
      $b su postern -c 'export PATH=/usr/local/bin:/usr/bin; uname -m; /job/main-job --maildir /tmp/mail'
      $b grep -rl "Noon suits" /tmp/mail/.Sent
      $b poweroff -f`;
    writeFileSync(join(root, "init"), init, { mode: 0o755 });
    const initrd = join(tempFolder(), "initrd");
    const pack = `cd "$0"; cp -r "$1" job; rm job/postern-*; find . | cpio --quiet -oH newc > "$2"`;
    await output("sh", ["-ec", pack, root, made.folder, initrd]);
    const { out, err } = await run("timeout", [
      ...["900", "qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72", "-m", "2G"],
      ...["-smp", "2", "-nographic", "-nic", "none", "-no-reboot", "-initrd", initrd],
      ...["-kernel", join(kernel, "boot", vmlinuz), "-append", "quiet panic=-1"],
    ]);
    assert.match(out + err, /^aarch64/m);
    assertJob(out);
    assertSandbox(out);
    assert.match(out, /^\/tmp\/mail\/\.Sent\//m);
  });
});
