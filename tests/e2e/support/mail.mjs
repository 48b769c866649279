// Makes the mail that tests receive, and reads the mail that they send.
import { join } from "node:path";
import { ROOT, output } from "./process.mjs";

let made = 0;
const START = Date.now() - 86_400_000;

/** Each is a minute newer than the last. Keys other than the named ones become headers. */
export function mail({ text = "Hello.", html, files = [], date, id, ...headers } = {}) {
  const number = ++made;
  const head = Object.entries({
    From: "Ada Lund <ada@example.org>",
    To: "me@example.com",
    Subject: `Mail ${number}`,
    Date: (date ?? new Date(START + number * 60_000)).toUTCString(),
    "Message-ID": `<${id ?? `mail-${number}`}@example.org>`,
    "MIME-Version": "1.0",
    ...headers,
  }).map(([name, value]) => `${name}: ${value}\n`);
  const words = `Content-Type: text/${html ? "html" : "plain"}; charset=utf-8\n\n${html ?? text}\n`;
  const parts = files.map(
    ({ name, type = "text/plain", content }) =>
      `Content-Type: ${type}\nContent-Disposition: attachment; filename="${name}"\n` +
      "Content-Transfer-Encoding: base64\n\n" +
      Buffer.from(content).toString("base64").replace(/.{76}/g, "$&\n"),
  );
  const body = files.length
    ? `Content-Type: multipart/mixed; boundary=cut\n\n--cut\n${[words, ...parts].join("\n--cut\n")}\n--cut--\n`
    : words;
  return (head.join("") + body).replaceAll("\n", "\r\n");
}

/** A sent mail as Python's `email` reads it. */
export async function readBack(sent) {
  const script = join(ROOT, "tests/e2e/support/read_mail.py");
  return JSON.parse(await output("/usr/bin/python3", [script, sent.path]));
}
