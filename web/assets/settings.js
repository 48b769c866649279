// Comforts for the pages of Agents, Activity and Settings. Each page works without them.

/** @param {Element} snippet */
function offerCopy(snippet) {
  const button = snippet.querySelector("button");
  const text = snippet.querySelector("pre");
  if (!button || !text || !navigator.clipboard) return;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent ?? "");
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 2000);
    } catch {
      getSelection()?.selectAllChildren(text);
    }
  });
}

/**
 * Asks how far a first sync or a sign-in has come. The answer is two numbers and words, or empty
 * at its end.
 * @param {Element} place
 */
async function follow(place) {
  const bar = place.querySelector("progress");
  const words = place.querySelector("small");
  while (words) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const answer = await fetch(place.getAttribute("data-progress") ?? "").catch(() => null);
    if (!answer) continue;
    if (!answer.ok) return;
    const [done, total, text] = (await answer.text()).split("\n");
    if (!text) return location.reload();
    if (bar) Object.assign(bar, { max: Number(total) || 1, value: Number(done) });
    words.textContent = text;
  }
}

/** @param {HTMLSelectElement} menu Each choice is added to a list with commas. */
function offerPicking(menu) {
  const list = document.getElementById(menu.dataset.addsTo ?? "");
  if (!(list instanceof HTMLInputElement)) return;
  menu.hidden = false;
  menu.addEventListener("change", () => {
    const items = [...list.value.split(","), menu.value].map((item) => item.trim());
    list.value = [...new Set(items.filter(Boolean))].join(", ");
    menu.value = "";
  });
}

/** @param {HTMLAnchorElement} tab It shows its part of the form, and the rest keeps its values. */
function switchInPlace(tab) {
  const way = document.querySelector('input[name="way"]');
  if (!(way instanceof HTMLInputElement)) return;
  tab.addEventListener("click", (event) => {
    event.preventDefault();
    way.value = tab.dataset.way ?? "";
    if (way.form) Object.assign(way.form, { action: tab.dataset.action }).submit();
  });
}

/** @param {HTMLSelectElement} zones */
function suggestZone(zones) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zones.value === own) return;
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    textContent: `Use ${own}, as this browser does`,
  });
  button.addEventListener("click", () => {
    if (![...zones.options].some(({ value }) => value === own)) zones.add(new Option(own, own));
    zones.value = own;
    button.remove();
  });
  zones.after(button);
}

for (const menu of document.querySelectorAll("select")) {
  if (menu.dataset.addsTo) offerPicking(menu);
  if (menu.name === "time_zone") suggestZone(menu);
}
for (const link of document.querySelectorAll("a")) if (link.dataset.way) switchInPlace(link);
document.querySelectorAll(".snippet").forEach(offerCopy);
document.querySelectorAll("[data-progress]").forEach(follow);

const mistaken = document.querySelector('[aria-invalid="true"]');
if (mistaken instanceof HTMLElement) mistaken.focus();
