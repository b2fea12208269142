import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createSecureContext } from "node:tls";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import type { Logger } from "pino";
import { InputError, messageOf } from "../lib/base/errors";
import { fileError } from "../lib/base/file-error";

export interface TlsFiles {
  tlsCert?: string;
  tlsKey?: string;
}

export interface Tls {
  cert: Buffer;
  key: Buffer;
}

/** OpenSSL's own errors name neither the file nor the mistake, so each part is checked by itself first. */
export async function loadTls({ tlsCert, tlsKey }: TlsFiles, log: Logger): Promise<Tls | undefined> {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new InputError("TLS needs both --tls-cert and --tls-key.");
  const cert = await readPem(tlsCert, "--tls-cert", "CERTIFICATE");
  const key = await readPem(tlsKey, "--tls-key", "PRIVATE KEY");
  if (key.includes("ENCRYPTED"))
    throw new InputError(`${tlsKey}: this key has a passphrase. Remove it with: openssl pkey -in OLD -out NEW`);

  const certificate = explained(`${tlsCert}: the certificate is damaged`, () => new X509Certificate(cert));
  if (!certificate.checkPrivateKey(explained(`${tlsKey}: the key is damaged`, () => createPrivateKey(key))))
    throw new InputError(
      `${tlsKey} is not the key of the first certificate in ${tlsCert}. In a chain, the server's own comes first.`,
    );
  explained(`${tlsCert}: TLS cannot use this certificate`, () => createSecureContext({ cert, key }));
  // No reason to stay down: a load balancer in front may not check the date.
  if (Date.parse(certificate.validTo) < Date.now())
    log.warn(`${tlsCert} expired on ${certificate.validTo}, so browsers and exporters will refuse it.`);
  return { cert, key };
}

async function readPem(file: string, flag: string, label: string): Promise<Buffer> {
  const pem = legacyHookDecode(await readFile(file).catch((error: unknown) => Promise.reject(fileError(file, error))));
  if (pem.includes(`${label}-----`)) return Buffer.from(pem);
  throw new InputError(`${file}: ${flag} takes a PEM file, and this one has no "BEGIN ${label}" line.`);
}

function explained<Result>(mistake: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    throw new InputError(`${mistake} (${messageOf(error)}).`);
  }
}
