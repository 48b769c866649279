// @ts-check
// Leads any link to its page in the session that this browser has. A session is a cookie and the
// prefix of its paths. The prefix is kept in localStorage, which unlike a cookie no other port of
// the host can read.

export {};

const STORED = "postern.session";
const PATIENCE_MS = 5000;

const page = document.body.dataset;

/**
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

const remembered = () => withStorage((storage) => storage.getItem(STORED));

/** @returns {Promise<string | null>} The remembered prefix, if its session answers. */
async function liveSession() {
  const base = remembered();
  if (!base || !/^\/s\/\w+$/.test(base)) return null;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const answer = await fetch(`${base}/stamp`, { redirect: "error", signal }).catch(() => null);
  // Another tab may have logged in meanwhile.
  if (answer?.status === 401 && remembered() === base) {
    withStorage((storage) => storage.removeItem(STORED));
  }
  return answer?.ok ? base : null;
}

/**
 * @param {string} next The page to go on to, below the prefix.
 * @returns {Promise<boolean>} Whether the browser is on its way there.
 */
async function resume(next) {
  const base = await liveSession();
  if (!base) return false;
  const target = location.origin + base + next;
  // A browser that sends the cookie with a fetch, and not with the page, must not go round for ever.
  const cameBack = target === location.href && target === document.referrer;
  if (page.memory === "resume" && !cameBack) {
    location.replace(target);
    return true;
  }
  const offer = document.querySelector(".resume");
  offer?.querySelector("a")?.setAttribute("href", target);
  offer?.removeAttribute("hidden");
  return false;
}

/** @param {string} next */
async function resumeOrAsk(next) {
  addEventListener("storage", ({ key }) => key === STORED && resume(next));
  const form = document.querySelector("main");
  if (!form || !remembered()) return;
  form.hidden = page.memory === "resume";
  if (await resume(next).catch(() => false)) return;
  form.hidden = false;
  const first = form.querySelector("[autofocus]");
  if (first instanceof HTMLElement) first.focus();
}

const { base } = page;
const next = document.querySelector('.login [name="next"]');
if (base) withStorage((storage) => storage.setItem(STORED, base));
else if (next instanceof HTMLInputElement) resumeOrAsk(next.value);
