// Other MCP servers: real ones from npm, a scripted one, and one of the older SDK over HTTP.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import "./mcp.mjs"; // It gives Node 18 what the SDK needs.
import { MODULES, NODE_22, installed } from "./node22.mjs";
import { ROOT, tempFolder } from "./process.mjs";

/** Open to all, since root's sandboxes run as another user. */
export function writableFolder() {
  const folder = tempFolder();
  chmodSync(folder, 0o777);
  return folder;
}

export const addUpstream = (owner, name, words, input) =>
  owner.home.ok(["upstream", "add", name, "--user", owner.name, ...words], input);

/** The end of `upstream add` for @modelcontextprotocol/server-NAME. */
export const realServer = (name, ...args) => [
  ...["--read", MODULES, "--", NODE_22],
  ...[installed(`@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
];

export const grantOf = (name, tools, mode = "approve") =>
  `[[upstream]]\nname = "${name}"\ntools = ${JSON.stringify(tools)}\nmode = "${mode}"\n`;

export const tool = (name, more) => ({ name, inputSchema: { type: "object" }, ...more });
export const textOf = ({ content }) => content[0].text;

/** scripted_server.py, with tools of those names. */
export class ScriptedServer {
  folder = writableFolder();

  constructor(...names) {
    const script = join(ROOT, "tests/e2e/support/scripted_server.py");
    this.words = [
      "--read",
      script,
      "--write",
      this.folder,
      "--",
      "/usr/bin/python3",
      script,
      this.folder,
    ];
    this.offer(names.map((name) => tool(name)));
  }

  offer(tools) {
    writeFileSync(join(this.folder, "tools.json"), JSON.stringify(tools));
  }

  /** The lines that it has received as calls. */
  calls() {
    const log = join(this.folder, "calls.log");
    return existsSync(log) ? readFileSync(log, "utf8").trimEnd().split("\n") : [];
  }
}

/** With sessions and streamed answers. Its tool `whoami` gives back the secret that it was sent. */
export async function sdkServer() {
  const site = { sessions: new Map(), calls: 0, seen: [] };
  const open = async () => {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => site.sessions.set(id, transport),
    });
    const server = new Server({ name: "older", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [tool("whoami")] }));
    server.setRequestHandler(CallToolRequestSchema, (_, { requestInfo }) => {
      ++site.calls;
      return { content: [{ type: "text", text: `You sent ${requestInfo.headers.authorization}` }] };
    });
    await server.connect(transport);
    return transport;
  };
  const server = createServer(async (sent, response) => {
    site.seen.push(sent.headers);
    if (site.intercept?.(sent, response)) return;
    const id = sent.headers["mcp-session-id"];
    const transport = id ? site.sessions.get(id) : await open();
    if (transport) await transport.handleRequest(sent, response);
    else response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  site.url = `http://127.0.0.1:${server.address().port}/mcp`;
  site.stop = () => server.close().closeAllConnections();
  return site;
}
