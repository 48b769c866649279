// @ts-check
// The service worker. It shows a notice and opens its link. It handles no request and stores
// nothing, so it never has a mail or a session.

/**
 * The little of a worker's types that is used here. The rest would clash with those of a page.
 * @typedef {{waitUntil(work: Promise<unknown>): void}} Lasting
 * @typedef {object} WorkerEvents
 * @property {Lasting} install
 * @property {Lasting & {data: {json(): any} | null}} push
 * @property {Lasting & {notification: Notification}} notificationclick
 * @typedef {object} WorkerScope
 * @property {ServiceWorkerRegistration} registration
 * @property {{openWindow(url: string): Promise<unknown>}} clients
 * @property {() => Promise<void>} skipWaiting
 * @property {<Name extends keyof WorkerEvents>(name: Name,
 *   listener: (event: WorkerEvents[Name]) => void) => void} addEventListener
 */
const worker = /** @type {WorkerScope} */ (/** @type {unknown} */ (self));

/**
 * Every push must show something, or the browser ends the subscription.
 * @param {WorkerEvents["push"]["data"]} data
 * @returns {{body: string, link: string}} The link is always of this origin.
 */
function noticeIn(data) {
  try {
    const { body, navigate } = data?.json().notification ?? {};
    return { body, link: location.origin + new URL(navigate).pathname.replace(/^\/*/, "/") };
  } catch {
    return { body: "Something waits for you.", link: `${location.origin}/` };
  }
}

worker.addEventListener("install", (event) => event.waitUntil(worker.skipWaiting()));

worker.addEventListener("push", (event) => {
  const { body, link } = noticeIn(event.data);
  const options = { body, data: link, icon: "/assets/app-icon.png" };
  event.waitUntil(worker.registration.showNotification("Postern", options));
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(worker.clients.openWindow(event.notification.data ?? "/"));
});
