// @ts-check
// Keeps what the owner has typed or selected while they move between pages, or log in again. It is
// kept in sessionStorage, which belongs to this tab and ends with it.

const SELECTION = "postern.selection";

/**
 * @param {string} key
 * @returns {any}
 */
function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null; // The browser refuses storage.
  }
}

/**
 * @param {string} key
 * @param {unknown} value Null forgets it.
 */
function keep(key, value) {
  try {
    if (value === null) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The browser refuses storage.
  }
}

/** @param {HTMLElement} card */
function keepTyping(card) {
  const key = `postern.typed.${card.dataset.id}`;
  if (new URLSearchParams(location.search).get("did") === "edit") keep(key, null);
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (
    card.querySelectorAll(".editor :is(textarea, .entry > input:not([type=file], [type=hidden]))")
  );
  /** @type {Record<string, string> | null} */
  const typed = recall(key);
  if (fields.length === 0) {
    if (!typed) return;
    const line = Object.assign(document.createElement("p"), { className: "overtaken" });
    const href = `${card.dataset.url}/edit`;
    const link = Object.assign(document.createElement("a"), { href, textContent: "Show them" });
    line.append("You have changes that were not saved. ", link);
    return card.querySelector(".card-head")?.after(line);
  }
  for (const field of fields) field.value = typed?.[field.name] ?? field.value;
  card.addEventListener("input", () => {
    keep(key, Object.fromEntries([...fields].map((field) => [field.name, field.value])));
  });
  card.querySelector(".cancel")?.addEventListener("click", () => keep(key, null));
  card.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) fields[0].form?.requestSubmit();
  });
  const start = card.querySelector('[aria-invalid="true"]') ?? card.querySelector("#text, #title");
  if (start instanceof HTMLElement) start.focus();
}

/** @param {HTMLElement} card */
function keepNote(card) {
  const key = `postern.note.${card.dataset.id}`;
  const note = card.querySelector("#note");
  if (!(note instanceof HTMLInputElement)) return;
  note.value = recall(key) ?? "";
  note.addEventListener("input", () => keep(key, note.value || null));
}

/**
 * A box is one action, or all that one agent has waiting, of which a page may list only some.
 * @param {HTMLFormElement} form
 */
function keepSelection(form) {
  /** @type {Map<string, {name: string, count: number, agent: string}>} */
  const chosen = new Map(recall(SELECTION) ?? []);
  const boxes = () =>
    /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll('input[form="picked"]'));
  /** @param {HTMLInputElement} box */
  const agentOf = (box) => {
    let row = /** @type {Element | null} */ (box.closest("li"));
    while (row && !row.matches(".group")) row = row.previousElementSibling;
    return row instanceof HTMLElement ? (row.dataset.agent ?? "") : "";
  };
  /** @param {(one: {name: string, agent: string}) => boolean} test */
  const drop = (test) => [...chosen].forEach(([value, one]) => test(one) && chosen.delete(value));
  const show = () => {
    const whole = [...chosen.values()]
      .filter((one) => one.name === "group")
      .map((one) => one.agent);
    for (const box of boxes()) box.checked = chosen.has(box.value) || whole.includes(agentOf(box));
    const count = [...chosen.values()].reduce((sum, one) => sum + one.count, 0);
    const button = form.querySelector("button");
    if (button) button.textContent = `Reject ${count.toLocaleString("en")}`;
    form.classList.toggle("has-some", count > 0);
    keep(SELECTION, [...chosen]);
  };
  document.addEventListener("change", ({ target: box }) => {
    if (!(box instanceof HTMLInputElement) || box.form !== form || box.type !== "checkbox") return;
    const agent = agentOf(box);
    drop((one) => one.agent === agent && (one.name === "group" || box.name === "group"));
    for (const each of box.name === "group" ? [box] : boxes()) {
      if (agentOf(each) !== agent || each.name !== box.name) continue;
      if (!each.checked) chosen.delete(each.value);
      else
        chosen.set(each.value, { name: each.name, count: Number(each.dataset.count ?? 1), agent });
    }
    show();
  });
  form.addEventListener("formdata", ({ formData }) => {
    formData.delete("pick");
    formData.delete("group");
    for (const [value, { name }] of chosen) formData.append(name, value);
    keep(SELECTION, null);
  });
  // What is decided by itself is no longer selected.
  document.querySelector(".decision")?.addEventListener("submit", () => {
    chosen.delete(/** @type {HTMLElement} */ (document.querySelector(".card")).dataset.id ?? "");
    keep(SELECTION, [...chosen]);
  });
  show();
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

const openCard = document.querySelector(".card");
if (openCard instanceof HTMLElement) {
  keepTyping(openCard);
  keepNote(openCard);
  offerUploads();
}
const picked = document.querySelector("#picked");
if (picked instanceof HTMLFormElement) keepSelection(picked);
