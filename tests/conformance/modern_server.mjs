// A server of the official SDK that speaks only revision 2026-07-28: on stdio, or with the argument
// `http` on a free port of loopback, which it prints.
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { createServer } from "node:http";
import { z } from "zod";

function greeter() {
  const server = new McpServer({ name: "greeter", version: "1" });
  const inputSchema = z.object({ name: z.string().meta({ "x-mcp-header": "Name" }) });
  server.registerTool("greet.person", { inputSchema }, ({ name }) => ({
    content: [{ type: "text", text: `Hello, ${name}` }],
  }));
  return server;
}

if (process.argv[2] === "http") {
  const handler = createMcpHandler(greeter, { legacy: "reject" });
  const server = createServer(async (sent, response) => {
    const { method, headers } = sent;
    const body = Buffer.concat(await Array.fromAsync(sent));
    const answer = await handler.fetch(
      new Request("http://localhost/mcp", { method, headers, body }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  }).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
} else {
  serveStdio(greeter, { legacy: "reject" });
}
