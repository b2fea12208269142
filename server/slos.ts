// The one place that knows which SLOs there are: the configuration file's, and those made through the API.
import type { Connections } from "../db/connections";
import { loadPreferences, savePreference } from "../db/preferences";
import type { Settings } from "../lib/settings";
import { sloSchema, type DefinedSlo, type Slo } from "../lib/slo/slo";

const TOPIC = "slo";

/** Read each time, since another process may have stored an edit. The file's SLO hides a stored one of its name. */
export async function loadSlos(db: Connections, settings: Settings): Promise<DefinedSlo[]> {
  const stored = await loadPreferences(db, TOPIC, sloSchema);
  for (const { name } of settings.slos) stored.delete(name);
  return [
    ...settings.slos.map((slo) => ({ ...slo, origin: "file" as const })),
    ...[...stored.values()].map((slo) => ({ ...slo, origin: "stored" as const })),
  ].sort((one, other) => one.name.localeCompare(other.name, "en"));
}

export const storeSlo = (db: Connections, slo: Slo): Promise<void> => savePreference(db, TOPIC, slo.name, slo);

export const removeSlo = (db: Connections, name: string): Promise<void> => savePreference(db, TOPIC, name, null);
