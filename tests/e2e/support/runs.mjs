// `postern run`, from a script and from a terminal.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { POSTERN, start, tempFolder, until } from "./process.mjs";

/** A new folder with those files, by their paths. */
export function folderWith(files, folder = tempFolder()) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The arguments of a run. A `command` that is a string goes to the shell. */
export function runArguments(owner, options, command) {
  const grant = options.includes("--preset") ? [] : ["--preset", "read-only"];
  const words = typeof command === "string" ? ["sh", "-c", command] : command;
  const whose = ["--home", owner.home.path, "--user", owner.name];
  return ["run", ...whose, ...grant, ...options, "--", ...words];
}

export function startRun(owner, options, command, more) {
  return start(POSTERN, runArguments(owner, options, command), more);
}

/** The same on a terminal. `answer` types a line once those words have appeared. */
export function startOnTerminal(owner, options, command) {
  const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const line = [POSTERN, ...runArguments(owner, options, command)].map(quote).join(" ");
  const shell = `stty rows 31 cols 97; exec ${line}`;
  const terminal = start("script", ["-qec", shell, "/dev/null"], { keepInput: true });
  terminal.answer = async (words, typed) => {
    try {
      await until(`it says ${words}`, () => terminal.out.includes(words) || "code" in terminal);
    } catch (error) {
      terminal.child.kill("SIGKILL"); // It would keep the test file from ending.
      throw error;
    }
    terminal.child.stdin.write(typed);
  };
  return terminal;
}
