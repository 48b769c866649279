// Fresh Debian systems, each in a folder, that share this machine's kernel and network.
// If POSTERN_ROOTS names a folder, they and their builds are kept there, and used again.
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT, output, start, tempFolder } from "../e2e/support/process.mjs";

export const RELEASES = { 12: "bookworm", 13: "trixie" };
const KEPT = process.env.POSTERN_ROOTS ?? tempFolder();

// After chroot alone, the kernel would refuse the sandbox its user namespace.
const ENTER = `set -e
mount --bind "$0" "$0"; cd "$0"
mount -t proc proc proc; mount --rbind /dev dev; mount --rbind /sys sys; mount -t tmpfs tmpfs run
[ -z "$1" ] || mount --bind "$1" mnt
mount --move . /; shift; exec chroot . "$@"`;

/** Makes the kernel seem to restrict user namespaces, as Ubuntu's does, for the rest of a script. */
export const RESTRICTED = `mount -t tmpfs tmpfs /proc/sys/kernel
  echo 1 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns`;

// How this machine reaches its registries.
const NETWORK = Object.entries(process.env)
  .filter(([name]) => /_proxy$|^(PIP|NPM_CONFIG)_|^NODE_EXTRA_CA_CERTS$/i.test(name))
  .map((pair) => pair.join("="));
const OWN_AUTHORITIES = "/usr/local/share/ca-certificates";

async function bootstrap(suite, path, packages) {
  const sources = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"];
  const [mirror] = (await output("apt-get", sources)).split("\n");
  assert.ok(mirror, "apt knows no Debian mirror. Run: apt-get update");
  const options = await output("apt-config", ["dump", "Acquire::http", "Acquire::https"]);
  const unfinished = `${path}.new`;
  mkdirSync(KEPT, { recursive: true });
  rmSync(unfinished, { recursive: true, force: true });
  await output("mmdebstrap", [
    "--variant=apt",
    "--skip=chroot/mount",
    "--dpkgopt=force-unsafe-io",
    `--aptopt=${options}${await output("apt-config", ["dump", "Acquire::Check-Valid-Until"])}`,
    ...packages.map((name) => `--include=${name}`),
    ...[suite, unfinished, mirror],
  ]);
  cpSync("/etc/hosts", join(unfinished, "etc/hosts"), { dereference: true });
  renameSync(unfinished, path);
}

export class Root {
  /** The folder `shown` is /mnt there. */
  constructor(path, shown = "") {
    Object.assign(this, { path, shown });
  }

  /** Has apt and those packages, and nothing else. */
  static async of(version, name, packages = []) {
    const path = join(KEPT, `${name}-${version}`);
    if (!existsSync(path)) await bootstrap(RELEASES[version], path, packages);
    return new Root(path);
  }

  /** Has this repository's last commit in /postern-source. */
  static async withClone(version) {
    const root = await Root.of(version, "builder");
    if (existsSync(OWN_AUTHORITIES))
      cpSync(OWN_AUTHORITIES, root.file(OWN_AUTHORITIES), { recursive: true });
    const clone = root.file("postern-source");
    await output("git", ["init", "--quiet", clone]);
    await output("git", ["-C", clone, "fetch", "--quiet", ROOT, "HEAD"]);
    await output("git", ["-C", clone, "checkout", "--quiet", "--force", "FETCH_HEAD"]);
    return root;
  }

  file(path) {
    return join(this.path, path);
  }

  start(script, options) {
    const variables = ["PATH=/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root", "LANG=C.UTF-8"];
    const command = ["env", "-i", ...variables, ...NETWORK, "bash", "-ec", `${script}\nexit`];
    const unshare = ["--mount", "--pid", "--kill-child", "sh", "-c", ENTER];
    return start("unshare", [...unshare, this.path, this.shown, ...command], options);
  }

  run(script, options) {
    return this.start(script, options).ended;
  }

  async ok(script, options) {
    const { code, out, err } = await this.run(script, options);
    assert.equal(code, 0, `${script}\n${out.slice(-8000)}${err.slice(-8000)}`);
    return out;
  }
}
