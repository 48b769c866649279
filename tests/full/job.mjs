// The input of the script main-job, and the judgement of what it prints.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pdf, word, wordRun } from "../e2e/support/documents.mjs";
import { mail } from "../e2e/support/mail.mjs";
import { ROOT, output, tempFolder } from "../e2e/support/process.mjs";

export const PASSWORD = "a-long-password-for-both";
const GRANT = `[mail.read]
attachments = true
pictures = true
[mail.send]
mode = "approve"
recipients = ["thread"]
[calendar]
read = "details"`;
const INVITATION = `BEGIN:VCALENDAR
VERSION:2.0
METHOD:REQUEST
BEGIN:VEVENT
UID:lunch@example.org
ORGANIZER:mailto:ada@example.org
ATTENDEE:mailto:me@example.com
DTSTART;TZID=Asia/Tokyo:20400702T190000
DURATION:PT1H
END:VEVENT
END:VCALENDAR
`;

/** Needs each of the parsers, a converter of the C library's, and the system's time zones. */
export async function demandingMail() {
  const pictures = join(ROOT, "tests/e2e/support/pictures.py");
  const photo = await output("/usr/bin/python3", [pictures, "make", "JPEG", "64", "32"]);
  return mail({
    Subject: "=?koi8-r?q?=EF=C2=C5=C4?=",
    files: [
      { name: "menu.pdf", type: "application/pdf", content: pdf("Leek soup") },
      {
        name: "menu.docx",
        type: "application/msword",
        content: word(`<w:p>${wordRun("Plum pie")}</w:p>`),
      },
      { name: "menu.jpg", type: "image/jpeg", content: Buffer.from(photo, "base64") },
      { name: "lunch.ics", type: "text/calendar", content: INVITATION },
    ],
  });
}

/** A folder with main-job, all that it reads, and a Maildir named mail. */
export async function jobFolder(arch) {
  const [folder, tools] = [tempFolder(), join(tempFolder(), "root")];
  await output(join(ROOT, "deploy/portable/unpack"), [arch, tools, "busybox-static"]);
  copyFileSync(join(tools, "bin/busybox"), join(folder, "busybox"));
  copyFileSync(join(ROOT, "tests/full/main-job"), join(folder, "main-job"));
  writeFileSync(join(folder, "password"), PASSWORD);
  writeFileSync(join(folder, "grant.toml"), GRANT);
  for (const part of ["cur", "new", "tmp"])
    mkdirSync(join(folder, "mail", part), { recursive: true });
  writeFileSync(join(folder, "mail/new/1"), await demandingMail());
  return folder;
}

export function assertJob(printed) {
  for (const pattern of [
    /^mail: .*"subject":"Обед"/m,
    /^mail: .*"2040-07-02T12:00:00\+02:00"/m,
    /^file: .*Leek soup/m,
    /^file: .*Plum pie/m,
    /^file: .*"\/9j\//m, // A JPEG, in base64.
    /^reply: .*"state":"held"/m,
    /^outcome: .*"state":"done"/m,
    /^ok +parsers/m,
  ]) {
    assert.match(printed, pattern);
  }
}

export const assertSandbox = (printed) => assert.match(printed, /^inside: postern \d/m);
