// What a card warns of, as `actions show` gives it.
import assert from "node:assert/strict";

/** Each as "level: text". */
export async function warningsOf(owner, id) {
  return (await owner.card(id)).warnings.map(({ level, text }) => `${level}: ${text}`);
}

export async function assertWarns(owner, id, pattern) {
  assert.match((await warningsOf(owner, id)).join("\n"), pattern);
}

export async function assertQuiet(owner, id, pattern = /^(danger|caution)/m) {
  assert.doesNotMatch((await warningsOf(owner, id)).join("\n"), pattern);
}
