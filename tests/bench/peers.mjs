// The other mail MCP servers: how each is started, and its nearest call for each operation.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ROOT, tempFolder } from "../e2e/support/process.mjs";

const account = "default";

export const PEERS = {
  "@codefuturist/email-mcp": {
    env: ({ user, password, imap, smtp }) => ({
      MCP_EMAIL_ADDRESS: user,
      MCP_EMAIL_PASSWORD: password,
      MCP_EMAIL_IMAP_HOST: imap.hostname,
      MCP_EMAIL_IMAP_PORT: imap.port,
      MCP_EMAIL_SMTP_HOST: smtp.hostname,
      MCP_EMAIL_SMTP_PORT: smtp.port,
    }),
    calls: ({ uid, messageId }) => ({
      rare: ["search_emails", { account, query: "zeppelin" }],
      common: ["search_emails", { account, query: "invoice" }],
      newest: ["list_emails", { account, pageSize: 20 }],
      read: ["get_email", { account, emailId: String(uid) }],
      thread: ["get_thread", { account, message_id: messageId }],
    }),
  },
  "mcp-mail-server": {
    env: ({ user, password, imap, smtp }) => ({
      EMAIL_USER: user,
      EMAIL_PASS: password,
      IMAP_HOST: imap.hostname,
      IMAP_PORT: imap.port,
      IMAP_SECURE: "true",
      SMTP_HOST: smtp.hostname,
      SMTP_PORT: smtp.port,
      SMTP_SECURE: "true",
    }),
    calls: ({ uid }) => ({
      rare: ["search_by_body", { text: "zeppelin", inboxOnly: true }],
      common: ["search_by_body", { text: "invoice", inboxOnly: true }],
      newest: ["get_recent_messages", { limit: 20 }],
      read: ["get_message", { uid }],
    }),
  },
};

/** Starts a peer with an empty home and nothing but the lab's settings. */
export async function startPeer(name, lab, user) {
  const folder = join(ROOT, "tests/bench/node_modules", name);
  const { bin, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const home = tempFolder();
  const servers = {
    user,
    password: lab.password,
    imap: new URL(lab.imap),
    smtp: new URL(lab.smtp),
  };
  const client = new Client({ name: "postern-tests", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [join(folder, Object.values(bin)[0])],
      env: { HOME: home, NODE_EXTRA_CA_CERTS: lab.ca_file, ...PEERS[name].env(servers) },
      cwd: home,
      stderr: "ignore",
      maxBufferSize: 256 << 20,
    }),
  );
  return { client, version };
}
