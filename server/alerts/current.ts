import type { Connections } from "../../db/connections";
import { loadEvaluation, loadSilences, openIncidents } from "../../db/incidents";
import { alertKey, type Alert, type Incident, type IncidentRecord } from "../../lib/alerts/incident";
import { subjectsOf } from "../../lib/alerts/subject";
import { timeOf } from "../../lib/alerts/wording";
import type { Settings } from "../../lib/settings";
import { loadSlos } from "../slos";

const MISSED_INTERVALS = 3;
/** An evaluation that opens an incident also waits for its cause. */
const SLACK_MS = 15_000;

function silencedUntil(key: string, silences: Map<string, number>, nowMs: number): string | null {
  const untilMs = silences.get(key) ?? 0;
  return untilMs > nowMs ? timeOf(untilMs) : null;
}

export const withSilence = ({ incident }: IncidentRecord, silences: Map<string, number>, nowMs: number): Incident => ({
  ...incident,
  silencedUntil: incident.resolvedAt === null ? silencedUntil(alertKey(incident), silences, nowMs) : null,
});

/** Every SLO and rule that can alert. An open incident is firing, whatever has become of the evaluator. */
export async function currentAlerts(db: Connections, settings: Settings, nowMs: number): Promise<Alert[]> {
  // Before the incidents, which are written first: a breach then never shows without its incident.
  const evaluation = await loadEvaluation(db);
  const [slos, records, silences] = await Promise.all([loadSlos(db, settings), openIncidents(db), loadSilences(db)]);
  const isStale = evaluation && nowMs - evaluation.atMs > MISSED_INTERVALS * evaluation.intervalMs + SLACK_MS;
  const staleness =
    evaluation?.standings.length && isStale
      ? `Alerts were last evaluated at ${timeOf(evaluation.atMs)}. Check the process that has the alerts role.`
      : null;

  return subjectsOf(slos, settings.alerting.rules).map(({ key, name, kind, definition }): Alert => {
    const last = evaluation?.standings.find((one) => one.key === key && one.definition === definition);
    const standing = isStale ? undefined : last;
    const record = records.find(({ incident }) => alertKey(incident) === key);
    const incident = record ? withSilence(record, silences, nowMs) : null;
    const unknown = last ? "How it stands now is not known." : "It has not been evaluated yet.";
    return {
      slo: name,
      state: incident ? "firing" : standing?.state === "firing" ? "pending" : (standing?.state ?? "no_data"),
      severity: incident?.severity ?? null,
      kind,
      summary: standing?.summary ?? unknown,
      figures: standing?.figures ?? [],
      cause: incident?.cause ?? null,
      incident,
      canClose: incident !== null && standing?.state === "no_data" && standing.problem === null,
      silencedUntil: silencedUntil(key, silences, nowMs),
      evaluatedAt: evaluation && last ? timeOf(evaluation.atMs) : null,
      problem: staleness ?? standing?.problem ?? null,
    };
  });
}
