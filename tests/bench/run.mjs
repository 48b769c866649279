// Prints the tables of docs/performance.md, and fails if a target is missed.
// POSTERN_PROGRAM names an optimised build. Arguments choose among the files NAME.bench.mjs.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { Lab } from "../e2e/support/lab.mjs";

const all = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".bench.mjs"))
  .map((file) => file.split(".")[0]);
// Each lab waits for the exit.
process.setMaxListeners(2 * all.length);
const chosen = process.argv.slice(2);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
for (const name of chosen.length ? chosen : all) {
  const lab = await Lab.start();
  await (await import(`./${name}.bench.mjs`)).benchmark(lab);
  await lab.stop();
}
