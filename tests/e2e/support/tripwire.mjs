// Kills a gateway at a chosen step: see tests/crash/tripwire.cpp.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { besidePostern, tempFolder } from "./process.mjs";

export class Tripwire {
  #file = join(tempFolder(), "step");

  /** For `Home.serve`. */
  through = [
    "env",
    `LD_PRELOAD=${besidePostern("libtripwire.so")}`,
    "ASAN_OPTIONS=verify_asan_link_order=0",
    `TRIPWIRE=${this.#file}`,
  ];

  arm(step) {
    writeFileSync(this.#file, `${step}`);
  }

  disarm() {
    rmSync(this.#file, { force: true });
  }
}
