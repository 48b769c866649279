// A server on loopback that takes notices: as ntfy, a webhook or a push service.
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { until } from "./process.mjs";

/** Answers with its `status`, or never if that is 0. `tls` holds a `key` and a `cert`. */
export async function receiver(t, tls) {
  const inbox = { got: [], status: 200, connections: 0 };
  const take = async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const [{ method, url, headers }, bytes] = [request, Buffer.concat(chunks)];
    inbox.got.push({ method, url, headers, bytes, body: `${bytes}`, status: inbox.status });
    if (inbox.status) response.writeHead(inbox.status, { Location: "/moved" }).end("<b>theirs</b>");
  };
  const server = tls ? createTlsServer(tls, take) : createServer(take);
  server.on("connection", () => ++inbox.connections);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  inbox.url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  inbox.nth = (n) => until(`notice ${n} has come`, () => inbox.got[n - 1]);
  return inbox;
}

/** Has the owner's notices sent without delay. */
export const hurry = (owner) => owner.ok(["notice", "times", "--gather", "1s", "--every", "1s"]);
