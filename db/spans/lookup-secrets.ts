// Processes that start together cannot agree on one secret, since ClickHouse has no way to insert only if absent.
// So no secret ever replaces another: each is kept under its own name, and a search tries them all.
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { z } from "zod";
import type { LookupHash } from "../../lib/spans/lookup";
import type { Connections } from "../clickhouse/connections";
import { loadPreferences, savePreference } from "../settings/preferences";

export const LOOKUP_SECRET_TOPIC = "lookup-secret";

export const hashWith =
  (secret: string): LookupHash =>
  (spelling) =>
    createHmac("sha256", secret).update(spelling).digest("hex").slice(0, 32);

const loadSecrets = async (db: Connections): Promise<string[]> => [
  ...(await loadPreferences(db, LOOKUP_SECRET_TOPIC, z.string())).values(),
];

/** Every hash that a receiver may have used. */
export const lookupHashes = async (db: Connections): Promise<LookupHash[]> => (await loadSecrets(db)).map(hashWith);

/** A secret for a receiver to use. It is on disk by the time that this resolves. */
export async function receiversLookupSecret(db: Connections): Promise<string> {
  const [known] = await loadSecrets(db);
  if (known) return known;
  const secret = randomBytes(32).toString("hex");
  await savePreference(db, LOOKUP_SECRET_TOPIC, randomUUID(), secret);
  return secret;
}
