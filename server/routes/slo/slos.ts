// The one place that knows which SLOs there are: the configuration file's, and those made through the API.
import { createHash } from "node:crypto";
import type { Connections } from "../../../db/clickhouse/connections";
import { loadPreferences, savePreference } from "../../../db/settings/preferences";
import type { Settings } from "../../../lib/settings";
import { sloSchema, type DefinedSlo, type Slo } from "../../../lib/slo/slo";

const TOPIC = "slo";

const defined = (slo: Slo, origin: DefinedSlo["origin"]): DefinedSlo => ({
  ...slo,
  origin,
  revision: createHash("sha256")
    .update(JSON.stringify(sloSchema.parse(slo)))
    .digest("hex")
    .slice(0, 16),
});

/** Read each time, since another process may have stored an edit. The file's SLO hides a stored one of its name. */
export async function loadSlos(db: Connections, settings: Settings): Promise<DefinedSlo[]> {
  const stored = await loadPreferences(db, TOPIC, sloSchema);
  for (const { name } of settings.slos) stored.delete(name);
  return [
    ...settings.slos.map((slo) => defined(slo, "file")),
    ...[...stored.values()].map((slo) => defined(slo, "stored")),
  ].sort((one, other) => one.name.localeCompare(other.name, "en"));
}

export async function storeSlo(db: Connections, slo: Slo): Promise<DefinedSlo> {
  await savePreference(db, TOPIC, slo.name, slo);
  return defined(slo, "stored");
}

export const removeSlo = (db: Connections, name: string): Promise<void> => savePreference(db, TOPIC, name, null);
