// @ts-check
// Keeps an open page in step with what happens elsewhere. Nothing that could be approved is ever
// changed under the owner's eyes: such a card loses its buttons, and links to its new version.

const POLL_MS = 1500;

const page = document.body.dataset;

/**
 * Shows a notice that floats above the page and moves nothing.
 * @param {string} words
 * @param {string} label
 * @param {string} path
 */
function announce(words, label, path) {
  const notice = document.querySelector(".news p");
  const text = notice?.querySelector("span");
  const link = notice?.querySelector("a");
  if (!notice || !text || !link || text.textContent === words) return;
  text.textContent = words;
  link.textContent = label;
  link.href = path;
  notice.removeAttribute("hidden");
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * A page of this origin, parsed and inert. Unlike DOMParser, this needs no Trusted Types policy.
 * @param {string} path
 * @returns {Promise<Document | null>}
 */
function getPage(path) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", path);
    request.responseType = "document";
    request.onloadend = () => resolve(request.status === 200 ? request.responseXML : null);
    request.send();
  });
}

/**
 * @param {ParentNode} root
 * @returns {Map<string | undefined, HTMLElement>}
 */
function rowsIn(root) {
  const rows = /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("li[data-id]"));
  return new Map([...rows].map((row) => [row.dataset.id, row]));
}

/**
 * @param {Element | null} row
 * @returns {HTMLElement | null} The heading that it stands under.
 */
function groupOf(row) {
  while (row && !row.matches(".group")) row = row.previousElementSibling;
  return row instanceof HTMLElement ? row : null;
}

/**
 * Adds arrivals at the end and dims what has gone, so that no row changes its place.
 * @param {Element} list
 * @param {Document} fresh
 */
function mergeRows(list, fresh) {
  const [shown, waiting] = [rowsIn(list), rowsIn(fresh)];
  for (const [id, row] of shown) {
    const now = waiting.get(id)?.querySelector("a");
    row.classList.toggle("gone", !now);
    row.querySelector("input")?.toggleAttribute("disabled", !now);
    const link = row.querySelector("a");
    if (now && link && now.textContent !== link.textContent) {
      link.replaceChildren(...document.importNode(now, true).childNodes);
    }
  }
  for (const [id, row] of waiting) {
    if (shown.has(id)) continue;
    const group = groupOf(row);
    if (group?.matches(".trouble")) announce("Something needs attention.", "Show", `${page.base}/`);
    if (group && group.dataset.agent !== groupOf(list.lastElementChild)?.dataset.agent) {
      const heading = document.importNode(group, true);
      // Its box would select rows that stand under another heading too.
      heading.querySelector("label")?.remove();
      list.append(heading);
    }
    row.querySelector("a")?.setAttribute("aria-current", "false");
    list.append(document.importNode(row, true));
  }
}

/** @returns {Promise<boolean>} Whether the gateway answered. */
async function followList() {
  const list = /** @type {HTMLElement | null} */ (document.querySelector('[data-live="true"]'));
  const fresh = await getPage(list?.dataset.url ?? `${page.base}/`);
  if (!fresh) return false;
  const waiting = fresh.body.dataset.waiting ?? "0";
  if (document.querySelector('[data-empty="queue"]') && waiting !== "0") {
    location.replace(`${page.base}/`);
  }
  const items = list?.querySelector(".items");
  if (items) mergeRows(items, fresh);
  if (!items?.querySelector(".group") && Number(waiting) > Number(page.waiting)) {
    announce("Something new waits in the queue.", "Show", `${page.base}/`);
  }
  page.waiting = waiting;
  const counts = fresh.querySelectorAll(".tabs a");
  document.querySelectorAll(".tabs a").forEach((tab, i) => {
    tab.replaceChildren(...document.importNode(counts[i], true).childNodes);
  });
  document.title = document.title.replace(/^(\(\d+\) )?/, waiting === "0" ? "" : `(${waiting}) `);
  return true;
}

/**
 * @param {HTMLElement} card
 * @param {string} words
 */
function outdate(card, words) {
  const line = Object.assign(document.createElement("p"), { className: "outdated", role: "alert" });
  const link = Object.assign(document.createElement("a"), {
    className: "button",
    href: card.dataset.url,
    textContent: "Show it",
  });
  line.append(`${words} `, link);
  const buttons = card.querySelector(".decision");
  if (buttons) buttons.replaceChildren(line);
  else card.prepend(line);
}

async function followCard() {
  const card = document.querySelector(".card");
  if (!(card instanceof HTMLElement) || !card.dataset.url) return;
  const now = (await getPage(card.dataset.url))?.querySelector(".card");
  if (!(now instanceof HTMLElement)) return;
  const [was, is] = [card.dataset, now.dataset];
  const unseen = is.seen?.split(" ").some((key) => key && !was.seen?.includes(key));
  if (is.digest === was.digest && is.progress === was.progress && !unseen) return;
  if (card.querySelector(".editor")) {
    if (is.digest === was.digest && is.state === was.state) return;
    announce(
      "This was changed or decided elsewhere. What you typed is kept.",
      "Show",
      was.url ?? "",
    );
  } else if (!now.querySelector("form.approve")) {
    card.replaceWith(document.importNode(now, true));
  } else if (is.digest !== was.digest) outdate(card, "There is a new version of this.");
  else if (unseen) outdate(card, "This has a new warning.");
  else if (!card.querySelector("form.approve")) outdate(card, "This waits for you again.");
  else if (now.querySelector(".overtaken"))
    outdate(card, now.querySelector(".overtaken")?.firstChild?.textContent ?? "");
}

async function follow() {
  for (;;) {
    await pause(POLL_MS);
    if (document.hidden) continue;
    const answer = await fetch(`${page.base}/stamp`, { redirect: "error" }).catch(() => null);
    if (answer?.status === 401) {
      return announce("Your session has ended.", "Log in", location.pathname + location.search);
    }
    const stamp = answer?.ok ? await answer.text() : page.stamp;
    if (stamp === page.stamp) continue;
    await followCard();
    if (await followList()) page.stamp = stamp;
  }
}

/** Counts the seconds in which a decision can be undone, and takes away an Undo that has lapsed. */
function countDown() {
  /** @type {WeakMap<Element, number>} */
  const since = new WeakMap();
  const tick = () => {
    for (const timer of document.querySelectorAll("[data-seconds], [data-left]")) {
      if (!(timer instanceof HTMLElement)) continue;
      if (!since.has(timer)) since.set(timer, Date.now());
      const passed = Math.floor((Date.now() - (since.get(timer) ?? 0)) / 1000);
      const left = Number(timer.dataset.seconds ?? timer.dataset.left) - passed;
      if (timer.dataset.left && left <= 0) timer.remove();
      if (!timer.dataset.seconds) continue;
      timer.textContent = left > 0 ? `in ${left} second${left === 1 ? "" : "s"}` : "now";
    }
  };
  tick();
  setInterval(tick, 500);
}

if (page.base) {
  countDown();
  follow();
}
