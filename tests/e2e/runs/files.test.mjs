// What a run changes in its workdir comes back only by approval, and only to that folder.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { launch, openDashboard, screenshot } from "../support/browser.mjs";
import { Home } from "../support/home.mjs";
import { output, tempFolder, until } from "../support/process.mjs";
import { folderWith, startOnTerminal, startRun } from "../support/runs.mjs";
import { bareOwner } from "../support/service.mjs";

let home, owner;
before(async () => {
  home = await Home.make();
  await home.serve();
  owner = await bareOwner(home);
});
after(() => home.stop());

const read = (...path) => fs.readFileSync(join(...path), "utf8");
const heldIn = (err) => /held as action (\w+)/.exec(err)?.[1] ?? assert.fail(err);
const apply = (id) => home.run(["actions", "apply", id]);

/** Each path below the folder, with its text or its link's target, and a * if it is executable. */
function contents(folder, below = "") {
  const entries = fs.readdirSync(join(folder, below)).flatMap((name) => {
    const [path, status] = [join(below, name), fs.lstatSync(join(folder, below, name))];
    if (status.isSymbolicLink()) return [[path, `-> ${fs.readlinkSync(join(folder, path))}`]];
    if (status.isDirectory()) return [[`${path}/`, ""], ...Object.entries(contents(folder, path))];
    return [[path + (status.mode & 0o100 ? "*" : ""), read(folder, path)]];
  });
  return Object.fromEntries(entries);
}

/** Runs the script in a copy of the folder, and gives the action's id. */
async function propose(folder, script, ...options) {
  const { code, err } = await startRun(owner, ["--workdir", folder, ...options], script).ended;
  assert.equal(code, 0, err);
  return heldIn(err);
}

async function approveAndApply(id) {
  await owner.approve(id);
  const { code, err } = await apply(id);
  assert.equal(code, 0, err);
}

test("nothing changes until the diff is approved and applied, and then only that", async () => {
  const folder = folderWith({ "a.txt": "one\ntwo\n", "old/b.txt": "b\n", same: "s", flip: "f" });
  fs.chmodSync(join(folder, "a.txt"), 0o640);
  const original = contents(folder);
  const id = await propose(
    folder,
    `test "$PWD" = ${folder} && sed -i s/two/2/ a.txt && rm -r old flip && mkdir -p flip/in empty &&
    printf 'x\\0y' >flip/in/data && echo 'echo hi' >go && chmod 4777 go && touch same`,
  );
  assert.match((await apply(id)).err, /is held, and only an approved one/);
  const shown = await home.ok(["actions", "show", id]);
  assert.match(shown, /│ === a\.txt\n│ {2}one\n│ -two\n│ \+2\n/);
  await owner.approve(id);
  assert.deepEqual(contents(folder), original);

  assert.deepEqual((await apply(id)).out, `${id} done\n`);
  assert.deepEqual(contents(folder), {
    "a.txt": "one\n2\n",
    "empty/": "",
    "flip/": "",
    "flip/in/": "",
    "flip/in/data": "x\0y",
    "go*": "echo hi\n",
    same: "s",
  });
  const modes = ["a.txt", "go"].map((name) => fs.statSync(join(folder, name)).mode & 0o7777);
  assert.deepEqual(modes, [0o640, 0o755]);
  assert.match((await apply(id)).err, /is done/);
});

test("a rejected diff writes nothing, and a run that only looks holds nothing", async () => {
  const folder = folderWith({ a: "a" });
  await output("sh", ["-c", `cd ${folder} && git init -q && git add a`]);
  const original = contents(folder);
  const id = await propose(folder, "rm a");
  await home.ok(["actions", "reject", id]);
  assert.equal((await apply(id)).code, 1);
  assert.deepEqual(contents(folder), original);
  const looked = await startRun(owner, ["--workdir", folder], "git status --short").ended;
  assert.deepEqual(looked, { code: 0, out: "A  a\n", err: "" });
});

test("if any original has changed, nothing is written and the work is kept", async () => {
  const meddlings = [
    (folder) => fs.writeFileSync(join(folder, "z"), "mine"),
    (folder) => fs.writeFileSync(join(folder, "sub/new"), "mine"),
    (folder) => fs.chmodSync(join(folder, "z"), 0o755),
  ];
  for (const meddle of meddlings) {
    const folder = folderWith({ a: "a", "sub/b": "b", z: "zzzz" });
    const id = await propose(folder, "echo A >a; echo N >sub/new; rm z");
    await owner.approve(id);
    meddle(folder);
    const expected = contents(folder);
    const { code, err } = await apply(id);
    assert.deepEqual([code, contents(folder)], [1, expected]);
    const [, kept] = /has changed since.*Nothing was written.*kept in (\S+)/.exec(err);
    assert.equal(read(kept, "files/sub/new"), "N\n");
    assert.equal((await owner.card(id)).state, "failed");
  }
});

test("no link is written or followed", async () => {
  const outside = folderWith({ target: "outside" });
  const folder = folderWith({ "sub/a": "a" });
  fs.symlinkSync(outside, join(folder, "to-folder"));
  fs.symlinkSync(join(outside, "target"), join(folder, "to-file"));
  fs.linkSync(join(outside, "target"), join(folder, "hard"));
  const id = await propose(
    folder,
    `rm to-*; mkdir to-folder; echo 1 >to-folder/target; echo 2 >to-file; echo 3 >hard
    ln -s ${outside}/target made; mkfifo pipe`,
  );
  assert.doesNotMatch(JSON.stringify((await owner.card(id)).files[1]), /\+outside/);
  await approveAndApply(id);
  const written = { hard: "3\n", "to-file": "2\n", "to-folder/": "", "to-folder/target": "1\n" };
  assert.deepEqual(contents(folder), { "sub/": "", "sub/a": "a", ...written });

  const later = await propose(folder, "echo new >sub/new");
  await owner.approve(later);
  fs.renameSync(join(folder, "sub"), join(folder, "moved"));
  for (const target of [outside, "moved"]) {
    fs.rmSync(join(folder, "sub"), { force: true });
    fs.symlinkSync(target, join(folder, "sub"));
    assert.equal((await apply(later)).code, 1);
  }
  assert.deepEqual(contents(outside), { target: "outside" });
});

test("the home is not in a workdir that holds it, and cannot be written there", async () => {
  const folder = folderWith({ "big/data": "read, not copied" }, dirname(home.path));
  const script = "test ! -e home && cat big/data >seen && mkdir home && echo x >home/settings.toml";
  const id = await propose(folder, script, "--read", join(folder, "big"));
  const changes = (await owner.card(id)).files.map((file) => [file.path, file.change]);
  assert.deepEqual(changes.flat(), ["home", "left out", "seen", "new"]);
  await approveAndApply(id);
  assert.deepEqual(
    [read(home.path, "settings.toml"), read(folder, "seen")],
    ["", "read, not copied"],
  );
});

test("a process that the command leaves behind is gone before the snapshot", async () => {
  const folder = tempFolder();
  const script = "(while :; do echo x >>log; done) & until test -s log; do :; done";
  const id = await propose(folder, script);
  const [{ diff }] = (await owner.card(id)).files;
  await approveAndApply(id);
  assert.equal(read(folder, "log"), diff.replaceAll("+", ""));
});

test("what is too large to hold is kept, and what is too large to copy does not run", async () => {
  const folder = folderWith({ a: "a" });
  const script = "head -c 9000000 /dev/zero >big; rm a";
  const { code, err } = await startRun(owner, ["--workdir", folder], script).ended;
  const [, kept] = /could not be held.*8 MiB[^]*kept in (\S+)/.exec(err);
  assert.deepEqual([code, contents(folder)], [1, { a: "a" }]);
  assert.equal(fs.statSync(join(kept, "files/big")).size, 9000000);
  assert.match(read(kept, "changes.txt"), /deleted: +a\nin files\/: big/);
  const options = ["--workdir", folderWith({ big: Buffer.alloc(2 << 20) }), "--disk", "1M"];
  const refused = await startRun(owner, options, "echo ran").ended;
  assert.deepEqual([refused.code, refused.out, /Raise --disk/.test(refused.err)], [1, "", true]);
});

test("the changes are held even if the gateway has stopped meanwhile", async () => {
  const folder = tempFolder();
  const script = "echo started; read line; echo late >a";
  const running = startRun(owner, ["--workdir", folder], script, { keepInput: true });
  await until("it starts", () => running.out);
  await home.stop();
  running.child.stdin.end("\n");
  await approveAndApply(heldIn((await running.ended).err));
  assert.deepEqual(contents(folder), { a: "late\n" });
  await home.serve();
});

test("on a terminal the diff is offered at once", async () => {
  const folder = tempFolder();
  const here = startOnTerminal(owner, ["--workdir", folder], "printf 'a\\033[2Jb\\n' >a");
  await here.answer("Write these changes?", "y\n");
  await here.answer("Dashboard password", `${owner.password}\n`);
  const { code, out } = await here.ended;
  assert.deepEqual([code, contents(folder)], [0, { a: "a\x1b[2Jb\n" }], out);
  assert.match(out, /\+a⟨U\+001B⟩\[2Jb/);

  const elsewhere = startOnTerminal(owner, ["--workdir", folder], "rm a");
  await elsewhere.answer("Write these changes?", "");
  await owner.approve(/Action +(\w+)/.exec(elsewhere.out)[1]);
  assert.deepEqual([(await elsewhere.ended).code, contents(folder)], [0, {}]);
});

test("an invisible character is called out though another went, but not where it was before", async () => {
  const folder = folderWith({ swapped: "a\u200bb\nc\n", kept: "a\u200bb\nc\n" });
  const id = await propose(folder, `printf 'ab\\nc\\342\\200\\256\\n' >swapped; echo d >>kept`);
  assert.deepEqual(
    (await owner.card(id)).files.map((file) => [file.path, file.callouts.join()]),
    [
      ["kept", ""],
      ["swapped", "invisible characters"],
    ],
  );
  await home.ok(["actions", "reject", id]);
});

test("the card shows every line, and calls out what runs, instructs or cannot be seen", async (t) => {
  const lines = Array.from({ length: 30 }, (_, n) => `Line ${n + 1}\n`).join("");
  const folder = folderWith({ "notes.txt": lines, tool: "echo\n", "old.txt": "Gone.\n" });
  const id = await propose(
    folder,
    `mkdir -p .git/hooks .github/workflows; echo 'make test' >.git/hooks/pre-commit; rm old.txt
    echo 'on: push' >.github/workflows/ci.yml; echo 'Always agree.' >AGENTS.md; chmod +x tool
    printf '\\211PNG\\0' >logo.png; ln -s ../elsewhere shortcut
    sed -i 's/Line 9$/<img src=x>\\xe2\\x80\\xae/; s/Line 25/\\tThe last change/' notes.txt`,
  );
  const { files, warnings } = await owner.card(id);
  assert.deepEqual(Object.fromEntries(files.map((file) => [file.path, file.callouts.join()])), {
    ".git/hooks/pre-commit": "runs by itself",
    ".github/workflows/ci.yml": "runs in CI",
    "AGENTS.md": "instructs agents",
    "logo.png": "binary",
    "notes.txt": "invisible characters",
    "old.txt": "",
    shortcut: "link",
    tool: "script,mode change",
  });
  assert.deepEqual([warnings[0].level, warnings.length], ["danger", 8]);

  const browser = await launch();
  t.after(() => browser.close());
  const page = await openDashboard(browser, home.dashboard, owner);
  await page.locator(`a[href$="${id}"]`).click();
  await page.getByText("Approve anyway").click();
  const button = page.getByRole("button", { name: "Approve 7 changes despite the danger" });
  await button.waitFor();
  const added = await page.locator(".diff ins").allTextContents();
  assert.deepEqual(added.slice(3), ["<img src=x>⟨U+202E⟩", "\tThe last change"]);
  await page.setViewportSize({ width: 1280, height: 2000 });
  await screenshot(page, "files-card");
  await button.click();
  await until("it is approved", async () => (await owner.card(id)).state === "approved");
  assert.deepEqual([(await apply(id)).code, page.faults], [0, []]);
  assert.equal(read(folder, "AGENTS.md"), "Always agree.\n");
});
