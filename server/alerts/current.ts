import type { Connections } from "../../db/connections";
import type { Alert, Incident, IncidentRecord } from "../../lib/alerts/incident";
import type { Settings } from "../../lib/settings";
import { loadSlos } from "../slos";

export function withSilence({ incident }: IncidentRecord, silences: Map<string, number>, nowMs: number): Incident {
  const untilMs = silences.get(incident.id) ?? 0;
  const isSilenced = untilMs > nowMs && incident.resolvedAt === null;
  return { ...incident, silencedUntil: isSilenced ? new Date(untilMs).toISOString() : null };
}

export async function currentAlerts(db: Connections, settings: Settings, _nowMs: number): Promise<Alert[]> {
  const slos = await loadSlos(db, settings);
  const unknown = { severity: null, figures: [], cause: null, incident: null, evaluatedAt: null, problem: null };
  return slos
    .filter(({ goal }) => !goal)
    .map(({ name }) => ({ slo: name, kind: "slo", state: "no_data", summary: "Not evaluated yet.", ...unknown }));
}
