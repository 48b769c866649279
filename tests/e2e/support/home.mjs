// A home, driven through the real program.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { POSTERN, output, printed, run, start, tempFolder } from "./process.mjs";

export const FREE_PORTS = ["--listen", "127.0.0.1:0", "--dashboard", "localhost:0"];

export class Home {
  path = join(tempFolder(), "home");

  static async make(settings = "", path) {
    const home = new Home();
    home.path = path ?? home.path;
    await home.ok(["init"]);
    home.configure(settings);
    return home;
  }

  configure(settings) {
    writeFileSync(join(this.path, "settings.toml"), settings);
  }

  /** Gives `code`, `out` and `err`. */
  run(args, input, through = []) {
    const [program, ...rest] = [...through, POSTERN, "--home", this.path, ...args];
    return run(program, rest, { input });
  }

  ok(args, input) {
    return output(POSTERN, ["--home", this.path, ...args], { input });
  }

  async json(...args) {
    return JSON.parse(await this.ok([...args, "--json"]));
  }

  /** The command must fail with that exit code, print no result, and say that. */
  async fails(args, words, { code = 1, input } = {}) {
    const result = await this.run(args, input);
    assert.deepEqual([result.code, result.out], [code, ""], result.err);
    assert.match(result.err, words);
    return result.err;
  }

  /** `through` is a command that ends by running its further arguments, such as `env A=1`. */
  async serve(through = [], listeners = FREE_PORTS) {
    const [program, ...args] = [...through, POSTERN, "--home", this.path, "serve", ...listeners];
    const server = start(program, args);
    this.server = server;
    const addresses = /Agents: +(\S+)\/mcp\nDashboard: +(\S+)\/\n/;
    [, this.url, this.dashboard] = await printed(server, addresses);
  }

  async stop(signal = "SIGTERM") {
    const server = this.server;
    if (!server) return;
    this.server = undefined;
    server.child.kill(signal);
    const { code, err } = await server.ended;
    assert.equal(code, signal === "SIGKILL" ? signal : 0, err);
  }

  async restart(signal) {
    await this.stop(signal);
    await this.serve();
  }

  /** Runs SQL on the state, as someone who can write to the home could. */
  sql(statement) {
    return output("sqlite3", ["-cmd", ".timeout 5000", join(this.path, "state.db"), statement]);
  }
}
