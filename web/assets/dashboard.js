// @ts-check
// Conveniences only: every page works without this module. It never submits a form.

const SESSION_KEY = "postern.session";
const POLL_MS = 4000;
const FIRST_LOOK_MS = 500;
const RESUBMIT_MS = 5000;

const page = document.body.dataset;

/**
 * The session's path prefix is kept in localStorage, which unlike a cookie no other port can read.
 * @param {(storage: Storage) => string | null | void} use
 * @returns {string | null | void}
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // The browser refuses storage, so the owner logs in each time.
  }
}

function forgetSession() {
  withStorage((storage) => storage.removeItem(SESSION_KEY));
}

/**
 * @param {string} path
 * @returns {Promise<{status: number, text: string}>} Status 0 if there was no answer.
 */
async function get(path) {
  try {
    const response = await fetch(path, { redirect: "error" });
    return { status: response.status, text: await response.text() };
  } catch {
    return { status: 0, text: "" };
  }
}

/** Goes to the remembered session only once it has answered, so there can be no loop. */
async function resumeSession() {
  const base = withStorage((storage) => storage.getItem(SESSION_KEY));
  if (!base) return;
  if (!/^(\/[\w-]+)+$/.test(base)) return forgetSession();
  const { status } = await get(`${base}/stamp`);
  if (status === 200) location.replace(`${base}/`);
  else if (status >= 400 && status < 500) forgetSession();
}

/**
 * Shows a notice that floats above the page and moves nothing.
 * @param {string} words
 * @param {{label: string, path: string}} [onward]
 */
function announce(words, onward) {
  const notice = document.querySelector(".news p");
  const text = notice?.querySelector("span");
  const link = notice?.querySelector("a");
  if (!notice || !text || !link || text.textContent === words) return;
  text.textContent = words;
  if (onward) {
    link.textContent = onward.label;
    link.href = onward.path;
  }
  notice.removeAttribute("hidden");
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @param {string} base */
async function watchLists(base) {
  for (;;) {
    await pause(POLL_MS);
    if (document.hidden) continue;
    const { status, text } = await get(`${base}/stamp`);
    if (status === 401) return announce("Your session has ended.", { label: "Log in", path: "/" });
    if (status !== 200 || text === page.stamp) continue;
    if (document.querySelector('[data-empty="queue"]')) return location.replace(`${base}/`);
    announce("New items or changes.");
  }
}

/** Follows an action that is under way until its state changes. */
async function watchCard() {
  const card = document.querySelector(".card");
  if (!(card instanceof HTMLElement)) return;
  const { state, url } = card.dataset;
  if (!url || (state !== "approved" && state !== "sending")) return;
  for (let wait = FIRST_LOOK_MS; ; wait = Math.min(wait * 2, 8 * POLL_MS)) {
    await pause(wait);
    const { status, text } = await get(url);
    if (status >= 400 && status < 500) return;
    const now = /<article class="card" data-state="(\w+)"/.exec(text)?.[1];
    if (!now || now === "approved" || now === "sending") continue;
    if (page.waiting === "0") return location.reload();
    return announce("This action has an outcome now.", { label: "Show", path: url });
  }
}

/**
 * @param {string} key
 * @returns {Element | null | undefined} The link that the key follows.
 */
function linkFor(key) {
  if (key === "n") return document.querySelector('a[data-key="n"]');
  const items = [...document.querySelectorAll("a.item")];
  const current = items.findIndex((item) => item.getAttribute("aria-current") === "true");
  if (key === "j") return items[current + 1] ?? document.querySelector("a.older");
  return key === "k" ? items[current - 1] : null;
}

function addShortcuts() {
  document.querySelector(".keys")?.removeAttribute("hidden");
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target instanceof Element && event.target.closest("input, textarea, select")) return;
    const link = linkFor(event.key);
    if (link instanceof HTMLAnchorElement) link.click();
  });
}

/** Scrolls the list, and not the page, to the open item. */
function revealCurrentItem() {
  const list = document.querySelector(".list");
  const item = list?.querySelector('[aria-current="true"]');
  if (!list || !item) return;
  const below = item.getBoundingClientRect().bottom - list.getBoundingClientRect().bottom;
  if (below > -item.clientHeight) list.scrollTop += below + list.clientHeight / 2;
}

/** Lets the arrow keys scroll the card, and Tab lead to its buttons. */
function focusCard() {
  const card = document.querySelector(".card");
  if (card instanceof HTMLElement) card.focus({ preventScroll: true });
}

/** The server acts once in any case. This spares a double click the page that says so. */
function ignoreSecondSubmit() {
  let last = -Infinity;
  document.addEventListener("submit", (event) => {
    if (event.timeStamp - last < RESUBMIT_MS) event.preventDefault();
    else last = event.timeStamp;
  });
  // The next card may have loaded between the two clicks, with its own button under the pointer.
  document.addEventListener("click", (event) => {
    const onButton = event.target instanceof Element && event.target.closest("button");
    if (onButton && event.detail > 1) event.preventDefault();
  });
}

const base = page.base;
if (base) {
  withStorage((storage) => storage.setItem(SESSION_KEY, base));
  addShortcuts();
  revealCurrentItem();
  focusCard();
  ignoreSecondSubmit();
  watchLists(base);
  watchCard();
} else if (page.memory === "forget") {
  forgetSession();
} else if (page.memory === "resume") {
  resumeSession();
}
