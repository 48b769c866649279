// @ts-check
// Conveniences only: every page works without this module. It never approves.

const POLL_MS = 1500;
const FIRST_LOOK_MS = 500;
const RESUBMIT_MS = 5000;

const page = document.body.dataset;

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
 * Adds arrivals at the end and dims what has gone, so that no row moves.
 * @param {Element} list
 * @param {Document} fresh
 */
function mergeQueue(list, fresh) {
  const [shown, waiting] = [rowsIn(list), rowsIn(fresh)];
  for (const [id, row] of shown) {
    row.classList.toggle("gone", !waiting.has(id));
    const box = row.querySelector("input");
    if (box) box.disabled = !waiting.has(id);
  }
  if (document.querySelector("a.older")) return announce("The queue has changed.");
  for (const [id, row] of waiting) {
    if (shown.has(id)) continue;
    const group = groupOf(row);
    if (group && group.dataset.agent !== groupOf(list.lastElementChild)?.dataset.agent) {
      list.append(document.importNode(group, true));
    }
    row.querySelector("a")?.setAttribute("aria-current", "false");
    list.append(document.importNode(row, true));
  }
}

/** @param {string} base */
async function watchLists(base) {
  for (;;) {
    await pause(POLL_MS);
    if (document.hidden) continue;
    const { status, text } = await get(`${base}/stamp`);
    if (status === 401)
      return announce("Your session has ended.", {
        label: "Log in",
        path: location.pathname + location.search,
      });
    if (status !== 200 || text === page.stamp) continue;
    if (document.querySelector('[data-empty="queue"]')) return location.replace(`${base}/`);
    const fresh = await getPage(`${base}/?all=1`);
    if (!fresh) continue;
    const before = Number(page.waiting);
    page.stamp = fresh.body.dataset.stamp;
    page.waiting = fresh.body.dataset.waiting;
    const count = document.querySelector(".tabs a:first-child .count");
    if (count) count.textContent = page.waiting ?? "";
    document.title = document.title.replace(
      /^(\(\d+\) )?/,
      page.waiting === "0" ? "" : `(${page.waiting}) `,
    );
    const list = document.querySelector('[data-live="true"] .items');
    if (list) mergeQueue(list, fresh);
    else if (Number(page.waiting) > before) announce("Something new waits in the queue.");
    else if (location.pathname.includes("/drafts")) announce("The drafts may have changed.");
  }
}

/** Follows an action that is under way until it has an outcome. */
async function watchCard() {
  const card = document.querySelector(".card");
  if (!(card instanceof HTMLElement)) return;
  const underWay = (/** @type {string | undefined} */ state) =>
    state === "approved" || state === "sending";
  const { state, url } = card.dataset;
  if (!url || !underWay(state)) return;
  const timer = card.querySelector("[data-seconds]");
  if (timer instanceof HTMLElement) {
    for (let left = Number(timer.dataset.seconds); left > 0; left--) {
      timer.textContent = `in ${left} second${left === 1 ? "" : "s"}`;
      await pause(1000);
    }
  }
  for (let wait = FIRST_LOOK_MS; ; wait = Math.min(wait * 2, 20 * POLL_MS)) {
    const now = (await getPage(url))?.querySelector(".card");
    if (now instanceof HTMLElement && !underWay(now.dataset.state)) {
      // A card that can be approved again must not appear under the pointer.
      if (now.querySelector("form.approve"))
        return announce("This waits for you again.", { label: "Show", path: url });
      return card.replaceWith(document.importNode(now, true));
    }
    await pause(wait);
  }
}

/**
 * @param {string} key
 * @returns {Element | null | undefined} What the key clicks. Never a button that approves.
 */
function targetOf(key) {
  const items = [...document.querySelectorAll("a.item")];
  const current = items.findIndex((item) => item.getAttribute("aria-current") === "true");
  if (key === "j") return items[current + 1] ?? document.querySelector("a.older");
  if (key === "k") return items[current - 1];
  if (key === "x") return items[current]?.parentElement?.querySelector("input");
  return document.querySelector(`[data-key="${key}"]`);
}

function addShortcuts() {
  document.querySelector(".keys")?.removeAttribute("hidden");
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const typing =
      event.target instanceof Element &&
      event.target.closest("input:not([type=checkbox]), textarea, select");
    if (event.key === "Escape") return focusCard();
    if (typing || !/^[a-z]$/.test(event.key)) return;
    const field = document.querySelector(`[data-focus="${event.key}"]`);
    const target = targetOf(event.key);
    if (field instanceof HTMLElement) field.focus();
    else if (target instanceof HTMLElement) target.click();
    else return;
    event.preventDefault();
  });
}

/** A click on a group's heading selects all of the group, or none. */
function selectByGroup() {
  const list = document.querySelector('[data-live="true"] .items');
  for (const heading of list?.querySelectorAll(".group") ?? []) {
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      className: "plain",
      textContent: "Select all",
    });
    button.addEventListener("click", () => {
      const boxes = [...(list?.querySelectorAll("input") ?? [])].filter(
        (box) => groupOf(box.parentElement) === heading,
      );
      const checked = boxes.some((box) => !box.checked);
      for (const box of boxes) box.checked = checked;
    });
    heading.append(button);
  }
}

/** @param {File} file */
async function encoded(file) {
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsDataURL(file);
  });
  return {
    filename: file.name,
    content_type: file.type,
    base64: String(reader.result).split(";base64,")[1] ?? "",
  };
}

/** Puts the files that the owner chooses into the edit form. */
function offerUploads() {
  const chooser = document.querySelector("#attach");
  if (!(chooser instanceof HTMLInputElement) || !chooser.form) return;
  const { form } = chooser;
  chooser.parentElement?.removeAttribute("hidden");
  chooser.addEventListener("change", async () => {
    const save = form.querySelector("button");
    save?.setAttribute("disabled", "");
    form.upload.value = JSON.stringify(await Promise.all([...(chooser.files ?? [])].map(encoded)));
    save?.removeAttribute("disabled");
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
  window.addEventListener("submit", (event) => {
    if (event.defaultPrevented) return;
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
  addShortcuts();
  selectByGroup();
  offerUploads();
  revealCurrentItem();
  focusCard();
  ignoreSecondSubmit();
  watchLists(base);
  watchCard();
}
