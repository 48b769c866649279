// The main path in Firefox, by WebDriver BiDi: log in, edit, send, undo, reject, and come back.
import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { mail, readBack } from "../support/mail.mjs";
import { output, until } from "../support/process.mjs";
import { World } from "../support/world.mjs";

test("the queue works in Firefox, at both widths", async (t) => {
  const executablePath = (await output("sh", ["-c", "command -v firefox-esr"])).trim();
  const [world, browser] = await Promise.all([
    World.start('[outbox]\nundo = "8s"'),
    puppeteer.launch({
      product: "firefox",
      protocol: "webDriverBiDi",
      executablePath,
      timeout: 120_000,
    }),
  ]);
  t.after(() => Promise.all([browser.close(), world.stop()]));
  const owner = await world.owner({ INBOX: [mail({ text: "Lunch on Friday?\n".repeat(200) })] });
  const agent = await owner.agent();
  const reply = await agent.propose({ reply_to_id: (await agent.find({})).id, text: "At noon." });
  const other = await agent.propose({ to: ["kim@example.org"], subject: "Lease" });

  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  const shows = (selector) =>
    until(selector, () =>
      page
        .evaluate(
          (wanted) =>
            globalThis.document.readyState === "complete" &&
            !!globalThis.document.querySelector(wanted),
          selector,
        )
        .catch(() => false),
    );
  const type = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.setViewport({ width: 1280, height: 860 });
  await page.goto(world.home.dashboard);
  await page.type("[name=user]", owner.name);
  await page.type("[name=password]", `${owner.password}\n`);
  await shows(`.card[data-id="${reply}"]`);
  await type("e");
  await shows("#text:focus");
  await page.keyboard.type("Gladly. ");
  await page.click(".editor button.primary");
  await shows(".changes");
  await type("a", "Enter");
  await shows(`.card[data-id="${other}"]`);
  await type("u");
  await shows(`.card[data-id="${reply}"][data-state="held"]`);

  await page.setViewport({ width: 500, height: 780 });
  const button = await page.$("form.approve button");
  assert.ok(await button.isIntersectingViewport({ threshold: 1 }));
  await page.evaluate(() =>
    Promise.all(globalThis.document.getAnimations().map((one) => one.finished)).then(() => {}),
  );
  await button.click();
  await shows(`.card[data-id="${other}"]`);
  await page.click("form.reject button");
  await shows('[data-empty="queue"] .undo-bar button');
  await agent.reaches(other, "rejected");
  await agent.reaches(reply, "done");
  assert.match((await readBack(owner.sent()[0])).text, /Gladly\. /);
  await page.goto(`${world.home.dashboard}/actions/${reply}`).catch(() => {}); // It is led on.
  await shows(`.card[data-id="${reply}"][data-state="done"]`);
  assert.deepEqual(faults, []);
});
