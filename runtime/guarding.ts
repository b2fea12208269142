// Decides, at start-up, who the listeners will let in.
import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { SignOuts } from "../db/settings/sign-outs";
import { needsSignIn, type AccessSettings } from "../lib/access/settings";
import { hostNameIn } from "../lib/access/sites";
import { InputError } from "../lib/base/errors";
import { Gate } from "../server/access/gate";
import type { Guarding } from "../server/access/guarding";
import { presentToken } from "./client-token";
import type { Running } from "./running";
import type { Listening } from "./serve-options";

/** Guesses are slowed only for each address, and a guesser may have many. */
const LEAST_SAFE_LENGTH = 16;

const isLoopback = (host: string): boolean => /^(localhost|(::ffff:)?127(\.\d+){3}|[0:]+:1)$/i.test(host);

export function guardingFor({ db, settings, problems }: Running, listening: Listening): Guarding {
  const { host, publicUrl, allowedHosts = [], sendsToItself } = listening;
  const short = [
    ...settings.tokens.map(({ name, token }) => ({ what: `token "${name}"`, token })),
    ...settings.platforms.map(({ name, secret }) => ({ what: `secret of "${name}"`, token: secret })),
  ].find(({ token }) => token !== undefined && token.length < LEAST_SAFE_LENGTH);
  if (short && !isLoopback(host))
    throw new InputError(
      `The ${short.what} is short enough to guess. On --host ${host} it needs ${LEAST_SAFE_LENGTH} characters. ` +
        "Make one with: openssl rand -hex 32",
    );
  return {
    gate: new Gate(sendsToItself && needsSignIn(settings) ? withOwnToken(settings) : settings, new SignOuts(db.alerts)),
    site: { publicUrl, hosts: [...allowedHosts, ...[host, hostname()].flatMap((name) => hostNameIn(name) ?? [])] },
    onRefusedExport: (from, { message }) => problems.count("denied", 0, `Refused from ${from}. ${message}`),
  };
}

/** What the user must be told of a server that others can reach. Throws if it would be open without their asking. */
export function cautionFor(
  settings: AccessSettings,
  { host, allowAnonymous, publicUrl, tlsCert }: Listening,
): string | undefined {
  if (isLoopback(host)) return undefined;
  if (needsSignIn(settings)) {
    const isEncrypted = tlsCert || publicUrl?.startsWith("https:");
    return isEncrypted ? undefined : "There is no TLS: tokens cross the network as plain text.";
  }
  if (allowAnonymous) return "There is no sign-in: anyone who can reach this address can read, send and erase data.";
  throw new InputError(
    `On --host ${host}, anyone who can reach this machine could read, send and erase data. ` +
      "List tokens in the --config file (see docs/reference/access.md), or accept that with --allow-anonymous.",
  );
}

/** It lives in this process alone. */
function withOwnToken(settings: AccessSettings): AccessSettings {
  const token = randomBytes(32).toString("hex");
  presentToken(token);
  return { ...settings, tokens: [...settings.tokens, { name: "demo", role: "ingest", token }] };
}
