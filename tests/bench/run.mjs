// Prints the tables of docs/performance.md, and fails if a target is missed.
// POSTERN_PROGRAM names an optimised build. Arguments choose among the benchmarks.
import { cpus } from "node:os";
import { Lab } from "../e2e/support/lab.mjs";
import { benchmarkMail } from "./mail.mjs";

const BENCHMARKS = { mail: benchmarkMail };

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
const lab = await Lab.start();
const chosen = process.argv.slice(2);
for (const name of chosen.length ? chosen : Object.keys(BENCHMARKS)) await BENCHMARKS[name](lab);
await lab.stop();
