// How long a sandboxed run takes to start and to end.
import { Home } from "../e2e/support/home.mjs";
import { POSTERN, output } from "../e2e/support/process.mjs";
import { folderWith, runArguments } from "../e2e/support/runs.mjs";
import { Owner } from "../e2e/support/world.mjs";
import { atMost, figure, medians, table } from "./measure.mjs";

export async function benchmark(lab) {
  const home = await Home.make();
  await home.serve();
  const owner = await Owner.make(lab, home);
  const files = Array.from({ length: 1000 }, (_, n) => [`${n % 20}/${n}`, "x".repeat(10_000)]);
  const workdir = folderWith(Object.fromEntries(files));
  const run = (options) => () => output(POSTERN, runArguments(owner, options, ["true"]));
  const [bare, plain] = await medians([() => output(POSTERN, ["--version"]), run([])], 100, 10);
  const [copied] = await medians([run(["--workdir", workdir])], 10, 2);
  table(
    ["From start to exit", "Median, ms", "Target"],
    [
      ["`postern --version`", figure(bare), ""],
      ["`postern run -- true`", figure(plain), atMost(6, "that", plain, bare)],
      ["the same with a workdir of 1,000 files, 10 MB", figure(copied), ""],
    ],
  );
  await home.stop();
}
