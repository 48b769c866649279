// Self-signed certificates.
import { join } from "node:path";
import { output, tempFolder } from "./process.mjs";

/** The paths of one for those names, such as "DNS:localhost,IP:127.0.0.1", and of its key. */
export async function makeCertificate(names) {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(tempFolder(), name));
  const shape = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=t";
  const rest = ["-addext", `subjectAltName=${names}`, "-out", cert, "-keyout", key];
  await output("openssl", [...shape.split(" "), ...rest]);
  return { cert, key };
}
