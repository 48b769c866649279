// The official MCP clients: SDK 1 speaks the older revisions, and SDK 2 the one of 2026-07-28.
import * as modern from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernStdio } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { webcrypto } from "node:crypto";
import { POSTERN } from "./process.mjs";

globalThis.crypto ??= webcrypto; // Node 18 has it only as a module.

const INFO = { name: "postern-tests", version: "1" };

export async function connect({ home, token }, { era = "legacy", transport = "http" } = {}) {
  const isModern = era === "modern";
  const client = isModern
    ? new modern.Client(INFO, { versionNegotiation: { mode: "auto" } })
    : new Client(INFO);
  if (transport === "stdio") {
    const env = { POSTERN_URL: home.url, POSTERN_TOKEN: token };
    const Stdio = isModern ? ModernStdio : StdioClientTransport;
    await client.connect(new Stdio({ command: POSTERN, args: ["mcp"], env }));
  } else {
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    const Http = isModern ? modern.StreamableHTTPClientTransport : StreamableHTTPClientTransport;
    await client.connect(new Http(new URL(`${home.url}/mcp`), { requestInit }));
  }
  client.use = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(JSON.stringify(result.structuredContent));
    return result.structuredContent;
  };
  return client;
}
