// MCP clients that sign in: the official SDK's, and one by hand for what no client would send.
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { Agent } from "./agent.mjs";
import { postForm, request } from "./http.mjs";
import "./mcp.mjs"; // It gives Node 18 what the SDK needs.
import { receiver } from "./notices.mjs";

/** Has only the URL. `consent` is given the link, and must take a browser through it. */
export async function signInBySdk(t, url, consent, { clientMetadataUrl, fetch } = {}) {
  const [callback, kept] = [await receiver(t), {}];
  const redirectUrl = `${callback.url}/callback`;
  const authProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: "SDK client", redirect_uris: [redirectUrl] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => (kept.verifier = verifier),
    redirectToAuthorization: (link) => (kept.link = `${link}`),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider, fetch });
  const [first, info] = [transport(), { name: "postern-tests", version: "1" }];
  await assert.rejects(new Client(info).connect(first), UnauthorizedError);
  await consent(kept.link);
  const arrived = await callback.nth(1);
  assert.equal(arrived.headers.referer, undefined, "the session's key stays in the dashboard");
  await first.finishAuth(new URL(arrived.url, callback.url).searchParams.get("code"));
  const client = new Client(info);
  await client.connect(transport());
  t.after(() => client.close());
  const whoami = async () => (await client.callTool({ name: "whoami" })).structuredContent;
  return { client, kept, whoami };
}

export const register = (home, metadata, options) =>
  request(`${home.url}/oauth/register`, { body: JSON.stringify(metadata), ...options });

export class PlainClient {
  verifier = randomBytes(32).toString("base64url");
  redirect = "https://client.example/back?from=postern";

  static async register(home, more) {
    const client = Object.assign(new PlainClient(), { home });
    const { json } = await register(home, {
      client_name: "Plain",
      redirect_uris: [client.redirect],
      ...more,
    });
    return Object.assign(client, { id: json.client_id, secret: json.client_secret });
  }

  /** The consent page's path. */
  link(more) {
    return `/authorize?${new URLSearchParams({
      response_type: "code",
      client_id: this.id,
      redirect_uri: this.redirect,
      state: "a state & more",
      code_challenge: createHash("sha256").update(this.verifier).digest("base64url"),
      code_challenge_method: "S256",
      resource: `${this.home.url}/mcp`,
      ...more,
    })}`;
  }

  /** Posts the consent form, and gives the query with which the browser would come back. */
  async answer(session, fields, query) {
    const usual = { name: "plain", preset: "replies", expires: "90d", "accounts.work": "on" };
    const { headers, text } = await session.post(this.link(query), { ...usual, ...fields });
    assert.ok(headers.refresh, text);
    return Object.fromEntries(new URL(headers.refresh.replace("0; url=", "")).searchParams);
  }

  post(route, fields, headers) {
    return postForm(`${this.home.url}/oauth/${route}`, { client_id: this.id, ...fields }, headers);
  }

  redeem(code, more, headers) {
    const fields = { code, code_verifier: this.verifier, redirect_uri: this.redirect, ...more };
    return this.post("token", { grant_type: "authorization_code", ...fields }, headers);
  }

  refresh(refresh_token, more) {
    return this.post("token", { grant_type: "refresh_token", refresh_token, ...more });
  }

  /** Gives the token endpoint's answer, with an `agent` that holds its access token. */
  async signIn(session, fields) {
    const { json } = await this.redeem((await this.answer(session, fields)).code);
    return { ...json, agent: new Agent(this.home, json.access_token) };
  }
}
