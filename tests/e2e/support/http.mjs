// Plain HTTP, with whatever headers a test wants. fetch() would not send its own Host.
import { request as sendPlainly } from "node:http";
import { request as sendSecurely } from "node:https";
import { createServer } from "node:net";

export function request(url, { method, headers = {}, body, ...connection } = {}) {
  method ??= body === undefined ? "GET" : "POST";
  return new Promise((resolve, reject) => {
    const send = `${url}`.startsWith("https:") ? sendSecurely : sendPlainly;
    const sent = send(url, { method, headers, agent: false, ...connection }, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
      response.on("end", () => {
        const text = Buffer.concat(chunks).toString();
        const isJson = response.headers["content-type"] === "application/json";
        const { statusCode: status, headers } = response;
        resolve({ status, headers, text, json: isJson ? JSON.parse(text) : undefined });
      });
    });
    sent.on("error", reject).end(body);
  });
}

export function postForm(url, fields, headers = {}, connection = {}) {
  const type = { "Content-Type": "application/x-www-form-urlencoded" };
  return request(url, {
    headers: { ...type, ...headers },
    body: `${new URLSearchParams(fields)}`,
    ...connection,
  });
}

/** The hidden fields by which a card's page says what it showed. */
export function fieldsShown(page) {
  const value = (name) => new RegExp(`name="${name}" value="([^"]*)"`).exec(page)?.[1] ?? "";
  return { digest: value("digest"), seen: value("seen") };
}

/** A dashboard session without a browser. */
export async function logIn(home, { name, password }) {
  const answer = await postForm(`${home.dashboard}/login`, { user: name, password });
  if (answer.status !== 303) throw new Error(`the login was answered with ${answer.status}`);
  const cookie = { Cookie: answer.headers["set-cookie"][0].split(";")[0] };
  const base = answer.headers.location.slice(0, -1);
  const get = (path) => request(home.dashboard + base + path, { headers: cookie });
  const [, csrf] = /name="csrf" value="(\w+)"/.exec((await get("/")).text);
  const post = (path, fields, headers) =>
    postForm(home.dashboard + base + path, { csrf, ...fields }, { ...cookie, ...headers });
  const shown = async (path) => fieldsShown((await get(path)).text);
  return { base, cookie, csrf, get, post, shown };
}

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
