// The commands of the first page of the manual, as they stand there. tests/full/package.test.mjs runs
// those that build, install and use the service, which are the README's too.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { Agent } from "../support/agent.mjs";
import { CloudWorld } from "../support/cloud.mjs";
import { freePort } from "../support/http.mjs";
import { mail } from "../support/mail.mjs";
import { commandsIn } from "../support/manual.mjs";
import { POSTERN, ROOT, run, start, tempFolder, until } from "../support/process.mjs";

let world;
before(async () => (world = await CloudWorld.start()));
after(() => world.stop());

test("the commands for a home of one's own lead to a held reply", async (t) => {
  const { lab, cloud } = world;
  await lab.deliver("ada@fastmail.com", "INBOX", [mail({ To: "ada@fastmail.com" })]);
  const folder = tempFolder();
  const home = join(folder, ".local/share/postern");
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const ports = `[serve]\nlisten = "127.0.0.1:${await freePort()}"\ndashboard = "localhost:0"\n`;
  writeFileSync(join(home, "settings.toml"), ports + cloud.settings);
  // It stands in for Claude Code, and needs --read where that would lie in /usr.
  const bin = tempFolder();
  writeFileSync(join(bin, "claude"), '#!/bin/sh\necho "Sandboxed at $POSTERN_URL"', {
    mode: 0o755,
  });
  const env = {
    HOME: folder,
    XDG_DATA_HOME: "",
    PATH: `${bin}:${dirname(POSTERN)}:${process.env.PATH}`,
  };

  let [printed, server] = [""];
  for (const line of commandsIn("docs/getting-started.md", /^postern (?!.* --user )/)) {
    const shell = ["-c", `cd ${folder} && exec ${line.replace(" -- ", ` --read ${bin} -- `)}`];
    if (line.startsWith("postern serve")) {
      server = start("sh", shell, { env });
      t.after(() => server.child.kill() && server.ended);
      await until("it serves", () => server.out.includes("Dashboard:"));
    } else {
      // The lab's password serves for every question.
      const { code, out, err } = await run("sh", shell, { env, input: lab.password });
      assert.equal(code, 0, `${line}\n${err}`);
      printed += out;
    }
  }
  assert.match(printed, /Sandboxed at http/);
  const url = /Agents: +(\S+)\/mcp/.exec(server.out)[1];
  const agent = new Agent({ url }, /pst_\w+/.exec(printed)[0]);
  const found = await until("mail has come", async () => (await agent.search({}))[0]);
  await agent.propose({ reply_to_id: found.id });
});

test("every link between the manual's pages leads to a file and a heading", () => {
  const docs = readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`);
  const anchors = (path) =>
    readFileSync(path, "utf8")
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  for (const page of ["README.md", ...docs].filter((name) => name.endsWith(".md"))) {
    const from = join(ROOT, page);
    for (const [link, file, anchor] of readFileSync(from, "utf8").matchAll(
      /\]\(([^:#)]*)(?:#([^)]*))?\)/g,
    )) {
      const to = file ? join(dirname(from), file) : from;
      assert.ok(existsSync(to) && (!anchor || anchors(to).includes(anchor)), `${page}: ${link}`);
    }
  }
});

test("the list of dependencies names every library that the build needs", () => {
  const listed = readFileSync(join(ROOT, "docs/dependencies.md"), "utf8");
  for (const name of readFileSync(join(ROOT, "deploy/packages.txt"), "utf8").match(
    /^[^\s|]+-dev/gm,
  )) {
    assert.ok(listed.includes(`\`${name}\``), name);
  }
});
