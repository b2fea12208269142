import { incidentsIn, saveIncidents } from "../../db/alerts/incidents";
import { sloBuckets } from "../../db/queries/slo/counts";
import { lookBackMs } from "../../lib/alerts/burn-windows";
import type { IncidentRecord } from "../../lib/alerts/incident";
import { replay } from "../../lib/alerts/replay";
import { dimensionsOf, sloSubject } from "../../lib/alerts/subject";
import { timeOf } from "../../lib/alerts/wording";
import { MINUTE_MS } from "../../lib/base/duration";
import type { Slo } from "../../lib/slo/slo";
import { loadSlos } from "../routes/slo/slos";
import { explaining } from "./explain";
import { newIncident } from "./incident-log";
import { burnReading } from "./slo-watch";
import type { Sources } from "./watch";

interface Range {
  fromMs: number;
  toMs: number;
}

/**
 * Stores the incidents that the SLOs' burn rates would have had in the range, with their causes, and tells nobody.
 * It leaves out one that overlaps a stored incident, and one still open at the end, which is the evaluator's to open.
 */
export async function backfillIncidents(sources: Sources, range: Range): Promise<void> {
  const slos = (await loadSlos(sources.db, sources.settings)).filter(({ goal }) => !goal);
  const records = await Promise.all(slos.map((slo) => pastIncidents(sources, slo, range)));
  await saveIncidents(sources.db, records.flat());
}

async function pastIncidents(sources: Sources, slo: Slo, range: Range): Promise<IncidentRecord[]> {
  const { db, settings } = sources;
  const turns = { dimensions: dimensionsOf(slo.filter), fromMs: range.fromMs - lookBackMs(slo), toMs: range.toMs };
  const minutes = await sloBuckets(db, slo.indicator, turns, MINUTE_MS);
  const records: IncidentRecord[] = [];
  for (const { severity, openedMs, escalatedMs, resolvedMs, burn } of replay(slo, minutes, range, settings.alerting)) {
    if (resolvedMs === null) continue;
    if ((await incidentsIn(db, { name: slo.name, fromMs: openedMs, toMs: resolvedMs, limit: 1 })).length > 0) continue;
    const reading = burnReading(sources, slo, { condition: severity, burn }, escalatedMs ?? openedMs);
    // With hindsight the whole incident can be searched, where its first minutes have too few calls to blame anything.
    const whole = { nowMs: resolvedMs, windowMs: resolvedMs - openedMs + burn.shortMs, isPast: true };
    const hindsight = explaining(sources, { indicator: slo.indicator, dimensions: turns.dimensions, ...whole });
    const [finding, exampleTurnIds = []] = await Promise.all([hindsight.cause?.(), reading.examples?.()]);
    const record = newIncident(sloSubject(slo), severity, reading, openedMs);
    const times = { escalatedAt: escalatedMs === null ? null : timeOf(escalatedMs), resolvedAt: timeOf(resolvedMs) };
    records.push({
      ...record,
      incident: {
        ...record.incident,
        ...times,
        resolution: "recovered",
        cause: finding?.cause ?? null,
        exampleTurnIds,
      },
    });
  }
  return records;
}
