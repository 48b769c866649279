// Passkeys: Chromium's virtual authenticator, and one in software for answers that no browser gives.
import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";

/** Plugs an authenticator into the page. Gives what can be done to it. */
export async function plugIn(page, transport = "internal") {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("WebAuthn.enable");
  const { authenticatorId } = await devtools.send("WebAuthn.addVirtualAuthenticator", {
    options: {
      protocol: "ctap2",
      transport,
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
    },
  });
  return {
    keys: async () =>
      (await devtools.send("WebAuthn.getCredentials", { authenticatorId })).credentials,
    verifies: (isUserVerified) =>
      devtools.send("WebAuthn.setUserVerified", { authenticatorId, isUserVerified }),
  };
}

const KEYS = {
  ES256: ["ec", { namedCurve: "P-256" }],
  RS256: ["rsa", { modulusLength: 2048 }],
  EdDSA: ["ed25519"],
  ES384: ["ec", { namedCurve: "P-384" }],
};
export const [PRESENT, VERIFIED] = [0x01, 0x04];
const HAS_CREDENTIAL = 0x40;

const sha256 = (bytes) => createHash("sha256").update(bytes).digest();
const field = (parts) =>
  JSON.stringify(
    Object.fromEntries(Object.entries(parts).map(([name, b]) => [name, b.toString("base64")])),
  );

export class SoftPasskey {
  id = randomBytes(16);
  counter = 0;

  constructor(origin, algorithm = "ES256") {
    Object.assign(this, { origin, algorithm }, generateKeyPairSync(...KEYS[algorithm]));
  }

  #parts(offer, usual, odd) {
    const { origin = this.origin, flags = usual.flags, type = usual.type, crossOrigin } = odd;
    const challenge = Buffer.from(offer.challenge, "base64").toString("base64url");
    const data = Buffer.alloc(37);
    sha256(odd.host ?? new URL(this.origin).hostname).copy(data);
    data.writeUInt8(flags, 32);
    data.writeUInt32BE(odd.counter ?? ++this.counter, 33);
    return { client: Buffer.from(JSON.stringify({ type, challenge, origin, crossOrigin })), data };
  }

  /** The form's field `credential`. `odd` overrides what a true authenticator would say. */
  create(offer, odd = {}) {
    const usual = { type: "webauthn.create", flags: PRESENT | VERIFIED | HAS_CREDENTIAL };
    const { client, data } = this.#parts(offer, usual, odd);
    const credential = [Buffer.alloc(16), Buffer.from([0, this.id.length]), this.id];
    const key = this.publicKey.export({ type: "spki", format: "der" });
    return field({ id: this.id, client, data: Buffer.concat([data, ...credential]), key });
  }

  /** The form's field `passkey`. */
  get(offer, odd = {}) {
    const usual = { type: "webauthn.get", flags: PRESENT | VERIFIED };
    const { client, data: head } = this.#parts(offer, usual, odd);
    const data = Buffer.concat([head, odd.extensions ?? Buffer.alloc(0)]);
    const hash = this.algorithm === "EdDSA" ? null : "sha256";
    const signed = Buffer.concat([data, sha256(client)]);
    const signature = sign(hash, signed, odd.privateKey ?? this.privateKey);
    return field({ id: this.id, client, data, signature, user: odd.user ?? Buffer.alloc(0) });
  }
}
