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

document.querySelectorAll(".snippet").forEach(offerCopy);

const mistaken = document.querySelector('[aria-invalid="true"]');
if (mistaken instanceof HTMLElement) mistaken.focus();

// On a phone the side navigation is a row that scrolls.
const current = document.querySelector('.side [aria-current="page"]');
if (current instanceof HTMLElement) current.parentElement?.scrollTo(current.offsetLeft - 120, 0);
