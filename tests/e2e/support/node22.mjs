// The tools in tests/conformance. Their Node is called by its path, since PATH may have an older one.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./process.mjs";

export const MODULES = join(ROOT, "tests/conformance/node_modules");
export const installed = (path) => join(MODULES, path);
export const NODE_22 = join(MODULES, `node-linux-${process.arch}/bin/node`);
export const CONFORMANCE = join(MODULES, "@modelcontextprotocol/conformance/dist/index.js");

assert.ok(existsSync(NODE_22), "Run: npm ci --prefix tests/conformance --ignore-scripts");
