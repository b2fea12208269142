import { loadEvaluation, loadSilences, openIncidents } from "../../db/alerts/incidents";
import type { Connections } from "../../db/clickhouse/connections";
import { alertKey, type Alert, type Incident, type IncidentRecord } from "../../lib/alerts/incident";
import { subjectsOf, type Subject } from "../../lib/alerts/subject";
import { timeOf } from "../../lib/alerts/wording";
import { groupBy, isPresent } from "../../lib/base/collections";
import { listOf } from "../../lib/base/wording";
import type { Settings } from "../../lib/settings";
import { describeBuilderLag } from "../routes/overview/builder-lag";
import { loadSlos } from "../routes/slo/slos";

const MISSED_INTERVALS = 3;
/** An evaluation that opens an incident also waits for its cause. */
const SLACK_MS = 15_000;

/** The first release silenced a rule on engines as a whole. */
export const silenceKeysOf = (of: Pick<Incident, "slo" | "kind" | "engine">): string[] => [
  ...new Set([alertKey(of), alertKey({ ...of, engine: undefined })]),
];

export function silencedUntil(
  of: Pick<Incident, "slo" | "kind" | "engine">,
  silences: Map<string, number>,
  nowMs: number,
): string | null {
  const untilMs = Math.max(...silenceKeysOf(of).map((key) => silences.get(key) ?? 0));
  return untilMs > nowMs ? timeOf(untilMs) : null;
}

export const withSilence = ({ incident }: IncidentRecord, silences: Map<string, number>, nowMs: number): Incident => ({
  ...incident,
  silencedUntil: incident.resolvedAt === null ? silencedUntil(incident, silences, nowMs) : null,
});

export const enginesInTrouble = (records: readonly IncidentRecord[]): string[] =>
  records.flatMap(({ incident }) => (incident.resolvedAt === null ? (incident.engine ?? []) : []));

function describeMissingChannels({ channels }: Subject, settings: Settings): string | null {
  const missing = channels.filter((name) => !settings.channels.some((channel) => channel.name === name));
  if (missing.length === 0) return null;
  const instead = settings.channels.length > 0 ? "every channel is notified instead" : "nobody is notified";
  return `The configuration file has no channel ${listOf(missing.map((name) => `"${name}"`))}, so ${instead}. Edit the SLO.`;
}

/** A rule on engines is listed for each engine that it is firing for, or else once. */
function mostTelling(ofOneRule: Alert[]): Alert[] {
  const firing = ofOneRule.filter(({ state }) => state === "firing");
  const rankOf = ({ state, problem }: Alert): number =>
    [state === "pending", problem !== null, state === "ok", true].indexOf(true);
  return firing.length > 0 ? firing : ofOneRule.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, 1);
}

/** Every SLO and rule that can alert. An open incident is firing, whatever has become of the evaluator. */
export async function currentAlerts(db: Connections, settings: Settings, nowMs: number): Promise<Alert[]> {
  // Before the incidents, which are written first: a breach then never shows without its incident.
  const evaluation = await loadEvaluation(db);
  const [slos, records, silences, lag] = await Promise.all([
    loadSlos(db, settings),
    openIncidents(db),
    loadSilences(db),
    describeBuilderLag(db, nowMs),
  ]);
  const isStale = evaluation && nowMs - evaluation.atMs > MISSED_INTERVALS * evaluation.intervalMs + SLACK_MS;
  const staleness =
    evaluation?.standings.length && isStale
      ? `Alerts were last evaluated at ${timeOf(evaluation.atMs)}. Check the process that has the alerts role.`
      : null;
  const evaluated = evaluation?.standings.flatMap(({ key }) => key.split("\n").slice(1)) ?? [];
  const engines = [...new Set([...evaluated, ...enginesInTrouble(records)])];

  const alerts = subjectsOf(slos, settings.alerting.rules, engines).map((subject): Alert => {
    const { key, name, kind, engine, definition } = subject;
    const last = evaluation?.standings.find((one) => one.key === key && one.definition === definition);
    const standing = isStale ? undefined : last;
    const record = records.find(({ incident }) => alertKey(incident) === key);
    const incident = record ? withSilence(record, silences, nowMs) : null;
    const unknown = last ? "Its current status is unknown." : "It has not been evaluated yet.";
    const problems = [
      staleness ?? standing?.problem,
      kind.startsWith("engine_") ? null : lag,
      standing?.fault,
      describeMissingChannels(subject, settings),
    ];
    return {
      slo: name,
      state: incident ? "firing" : standing?.state === "firing" ? "pending" : (standing?.state ?? "no_data"),
      severity: incident?.severity ?? null,
      kind,
      summary: standing?.summary ?? unknown,
      figures: standing?.figures ?? [],
      cause: incident?.cause ?? null,
      incident,
      isRecovering: incident !== null && standing?.isRecovering === true,
      canClose: incident !== null && standing?.state === "no_data" && standing.problem === null,
      silencedUntil: silencedUntil({ slo: name, kind, engine }, silences, nowMs),
      evaluatedAt: evaluation && last ? timeOf(evaluation.atMs) : null,
      problem: problems.filter(isPresent).join(" ") || null,
    };
  });
  return [...groupBy(alerts, alertKey).values()].flatMap(mostTelling);
}
