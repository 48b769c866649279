// @ts-check
// Subscribes this browser to Web Push, on the page of notices.

export {};

const WORKER = "/worker.js";

/** @param {ArrayBuffer | null} bytes */
const base64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes ?? new ArrayBuffer(0))))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/**
 * @param {PushSubscription} subscription
 * @param {string} keys Separated by spaces.
 */
const isAmong = (subscription, keys = "") =>
  keys.split(" ").includes(base64url(subscription.getKey("p256dh")));

/** The page's policy takes a script's address only from here, and this gives only the worker's. */
const addresses = /** @type {{trustedTypes?: any}} */ (globalThis).trustedTypes?.createPolicy(
  "worker",
  { createScriptURL: () => WORKER },
);

/** @param {DOMStringMap} known */
async function subscribe({ keyOfServer, goneKeys }) {
  await navigator.serviceWorker.register(addresses?.createScriptURL(WORKER) ?? WORKER);
  const { pushManager } = await navigator.serviceWorker.ready;
  // Another user of this browser may have the subscription too, so one that works is kept.
  const old = await pushManager.getSubscription();
  if (
    old &&
    (isAmong(old, goneKeys) || base64url(old.options.applicationServerKey) !== keyOfServer)
  )
    await old.unsubscribe();
  return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: keyOfServer });
}

/**
 * @param {HTMLFormElement} form
 * @param {DOMStringMap} known
 * @returns {Promise<string>} Why it did not work, or nothing.
 */
async function turnOn(form, known) {
  if ((await Notification.requestPermission()) !== "granted") {
    return "The browser does not allow notifications from this site. Allow them in its settings, and try again.";
  }
  try {
    const subscription = await subscribe(known);
    form.endpoint.value = subscription.endpoint;
    form.p256dh.value = base64url(subscription.getKey("p256dh"));
    form.auth.value = base64url(subscription.getKey("auth"));
    form.submit();
    return "";
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    return `The browser could not subscribe (${cause}). Try again outside a private window, or add ntfy as a channel.`;
  }
}

/** @param {HTMLElement} place */
async function offerPush(place) {
  const [form, mistake] = [place.querySelector("form"), place.querySelector(".mistake")];
  if (!form || !mistake) return;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.inert) return;
    form.inert = true;
    mistake.textContent = await turnOn(form, place.dataset);
    mistake.toggleAttribute("hidden", !mistake.textContent);
    form.inert = false;
  });
  const registration = await navigator.serviceWorker.getRegistration();
  const current = await registration?.pushManager.getSubscription().catch(() => null);
  const isOn =
    current && isAmong(current, place.dataset.liveKeys) && Notification.permission === "granted";
  for (const line of place.querySelectorAll("[data-when]")) {
    line.toggleAttribute("hidden", line.getAttribute("data-when") !== (isOn ? "on" : "off"));
  }
}

const device = document.querySelector(".device");
const isAble = navigator.serviceWorker && "PushManager" in window && "Notification" in window;
if (device instanceof HTMLElement && isAble) offerPush(device);
