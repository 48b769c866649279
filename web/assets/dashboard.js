// @ts-check
// Keys and other conveniences. Every page works without this module, and it never approves.

const RESUBMIT_MS = 5000;

/**
 * @param {string} key
 * @returns {Element | null | undefined} What the key clicks. Never a button that approves.
 */
function targetOf(key) {
  const items = [...document.querySelectorAll("a.item")];
  const current = items.findIndex((item) => item.getAttribute("aria-current") === "true");
  if (key === "j") return items[current + 1] ?? document.querySelector('.list [rel="next"]');
  if (key === "k") return items[current - 1] ?? document.querySelector('.list [rel="prev"]');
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
    // A key that is held down must not go on to decide the next card.
    if (event.repeat && event.key === "Enter" && !typing) return event.preventDefault();
    if (typing || !/^[a-z/]$/.test(event.key)) return;
    const field = document.querySelector(`[data-focus="${event.key}"]`);
    const target = targetOf(event.key);
    if (field instanceof HTMLElement) field.focus();
    else if (target instanceof HTMLElement) target.click();
    else return;
    event.preventDefault();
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
  for (const step of document.querySelectorAll(".despite")) step.removeAttribute("open");
  const card = document.querySelector(".card");
  if (card instanceof HTMLElement) card.focus({ preventScroll: true });
}

/** The buttons are always on screen, so they say when what would leave is not. */
function pointBelow() {
  const look = () => {
    const hint = document.querySelector(".more-below");
    const end = document.querySelector(".proposal > :is(.mail, .event, .http, .request, .diff)");
    const buttons = document.querySelector(".decision:has(.approve)");
    if (!(hint instanceof HTMLElement) || !end || !buttons) return;
    hint.hidden = end.getBoundingClientRect().bottom < buttons.getBoundingClientRect().top + 40;
    hint.onclick = () => end.scrollIntoView({ block: "end" });
  };
  look();
  addEventListener("scroll", look, { capture: true, passive: true });
  addEventListener("resize", look);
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

if (document.body.dataset.base) {
  addShortcuts();
  revealCurrentItem();
  if (!document.querySelector(".editor")) focusCard();
  pointBelow();
  ignoreSecondSubmit();
}
