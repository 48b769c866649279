// @ts-check
// Asks a passkey before a form that needs one is sent, and adds its answer to the form. The server
// judges that answer; nothing here is a guard.

export {};

const ES256 = -7;
const EDDSA = -8;
const RS256 = -257;
const PATIENCE_MS = 120_000;

const page = document.body.dataset;
let asking = false;

/** A reason to show as it is. */
class Problem extends Error {}

/** @param {string} text */
const decode = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
/** @param {ArrayBuffer | null} bytes */
const encode = (bytes) => (bytes ? btoa(String.fromCharCode(...new Uint8Array(bytes))) : "");

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const valueOf = (form, name) => `${new FormData(form).get(name) ?? ""}`;

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<{challenge: string, known?: string[], user: string, name: string}>}
 */
async function fetchOffer(form) {
  if (!globalThis.PublicKeyCredential || /^[\d.]+$|:/.test(location.hostname)) {
    throw new Problem("Passkeys need the dashboard opened as localhost, or by a name over HTTPS.");
  }
  const body = new URLSearchParams({
    csrf: valueOf(form, "csrf"),
    digest: valueOf(form, "digest"),
  });
  // A wrong password must show before the device has stored a key.
  if (form.matches(".new-passkey") && form.querySelector('[name="current"]')) {
    body.set("current", valueOf(form, "current"));
  }
  const path = page.base ? `${page.base}/settings/security/challenge` : "/login/challenge";
  const response = await fetch(path, { method: "POST", body }).catch(() => null);
  if (response?.ok) return response.json();
  if (response?.status === 409) throw new Problem(await response.text());
  if (response?.status === 401) throw new Problem("Your session has ended. Log in again.");
  throw new Problem("Postern did not answer. Load the page again.");
}

/**
 * @param {string[]} ids
 * @returns {PublicKeyCredentialDescriptor[]}
 */
const descriptors = (ids = []) => ids.map((id) => ({ type: "public-key", id: decode(id) }));

/** @param {HTMLFormElement} form */
async function askPasskey(form) {
  const { challenge, known } = await fetchOffer(form);
  if (known?.length === 0) {
    throw new Problem(`You have no passkey for ${location.hostname}. Use the address that has it.`);
  }
  const { rawId, response } = /** @type {PublicKeyCredential} */ (
    await navigator.credentials.get({
      publicKey: {
        challenge: decode(challenge),
        allowCredentials: descriptors(known),
        userVerification: "required",
        timeout: PATIENCE_MS,
      },
    })
  );
  const signed = /** @type {AuthenticatorAssertionResponse} */ (response);
  return JSON.stringify({
    id: encode(rawId),
    client: encode(signed.clientDataJSON),
    data: encode(signed.authenticatorData),
    signature: encode(signed.signature),
    user: encode(signed.userHandle),
  });
}

/** @param {HTMLFormElement} form */
async function makePasskey(form) {
  const { challenge, known, user, name } = await fetchOffer(form);
  const { rawId, response } = /** @type {PublicKeyCredential} */ (
    await navigator.credentials.create({
      publicKey: {
        challenge: decode(challenge),
        rp: { name: "Postern" },
        user: { id: decode(user), name, displayName: name },
        pubKeyCredParams: [ES256, EDDSA, RS256].map((alg) => ({ type: "public-key", alg })),
        excludeCredentials: descriptors(known),
        authenticatorSelection: { residentKey: "required", userVerification: "required" },
        timeout: PATIENCE_MS,
      },
    })
  );
  const made = /** @type {AuthenticatorAttestationResponse} */ (response);
  return JSON.stringify({
    id: encode(rawId),
    client: encode(made.clientDataJSON),
    data: encode(made.getAuthenticatorData()),
    key: encode(made.getPublicKey()),
  });
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof Problem) return error.message;
  if (error instanceof DOMException && error.name === "InvalidStateError") {
    return "This device has one of your passkeys already. Add one on another.";
  }
  return "The passkey did not confirm, so nothing was done. Try again.";
}

/**
 * @param {HTMLFormElement} form
 * @param {Record<string, string>} fields
 */
function submitWith(form, fields) {
  for (const old of form.querySelectorAll(".passkey-field")) old.remove();
  for (const [name, value] of Object.entries(fields)) {
    const input = document.createElement("input");
    form.append(Object.assign(input, { type: "hidden", className: "passkey-field", name, value }));
  }
  form.submit();
}

/** @param {SubmitEvent} event */
async function addProof(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement)) return;
  const button = event.submitter instanceof HTMLButtonElement ? event.submitter : null;
  const usual = form.matches(".approve") && page.approval === "passkey" ? "passkey" : "none";
  const confirms = (button?.dataset.proof ?? usual) === "passkey";
  const creates = form.matches(".new-passkey");
  if (!confirms && !creates) return;
  event.preventDefault();
  if (asking) return;
  asking = true;
  document.querySelector(".passkey-problem")?.remove();
  try {
    // form.submit() leaves out the button that was pressed.
    const fields = button?.name ? { [button.name]: button.value } : {};
    if (confirms) fields.passkey = await askPasskey(form);
    if (creates) fields.credential = await makePasskey(form);
    submitWith(form, fields);
  } catch (error) {
    asking = false;
    const line = document.createElement("p");
    line.className = "passkey-problem";
    line.setAttribute("role", "alert");
    line.textContent = explain(error);
    form.append(line);
  }
}

// Ahead of the other listeners, so that they see a form that is not leaving yet.
document.addEventListener("submit", addProof, { capture: true });
addEventListener("pageshow", () => (asking = false));

if (globalThis.PublicKeyCredential) {
  document.querySelector(".passkey-login")?.removeAttribute("hidden");
}
const zone = document.querySelector('.login [name="zone"]');
if (zone instanceof HTMLInputElement) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
