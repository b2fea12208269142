import { z } from "zod";
import {
  evaluationSchema,
  incidentRecordSchema,
  type Evaluation,
  type IncidentRecord,
} from "../../lib/alerts/incident";
import type { Connections } from "../clickhouse/connections";
import { allOf, sql, type Sql } from "../clickhouse/sql";
import { loadPreferences, savePreference } from "../settings/preferences";

export const saveIncidents = (db: Connections, records: readonly IncidentRecord[]): Promise<void> =>
  db.insert(
    "incidents",
    ["at_ms", "id", "version", "name", "resolved_ms", "settled", "record"],
    records.map((record) => {
      const { id, slo, openedAt, resolvedAt } = record.incident;
      const resolvedMs = resolvedAt === null ? null : Date.parse(resolvedAt);
      const isSettled = resolvedMs !== null && record.unsent.length === 0;
      return [Date.parse(openedAt), id, record.version, slo, resolvedMs, isSettled, JSON.stringify(record)];
    }),
  );

async function selectIncidents(db: Connections, conditions: Sql[], limit = 100_000): Promise<IncidentRecord[]> {
  const rows = await db.rows(
    z.object({ record: z.string() }),
    sql`SELECT record FROM incidents FINAL WHERE ${allOf(conditions)} ORDER BY at_ms DESC, id LIMIT ${limit}`,
  );
  return rows.map(({ record }) => incidentRecordSchema.parse(JSON.parse(record)));
}

export interface IncidentFilter {
  name?: string;
  fromMs?: number;
  toMs?: number;
  limit?: number;
}

/** Those that were open at some time in the range, newest first. */
export const incidentsIn = (
  db: Connections,
  { name, fromMs, toMs, limit }: IncidentFilter,
): Promise<IncidentRecord[]> =>
  selectIncidents(
    db,
    [
      ...(name === undefined ? [] : [sql`name = ${name}`]),
      ...(fromMs === undefined ? [] : [sql`ifNull(resolved_ms >= ${fromMs}, true)`]),
      ...(toMs === undefined ? [] : [sql`at_ms < ${toMs}`]),
    ],
    limit,
  );

export const openIncidents = (db: Connections): Promise<IncidentRecord[]> =>
  selectIncidents(db, [sql`resolved_ms IS NULL`]);

/** Those that are open, have something left to send, or were resolved since then. Newest first. */
export const currentIncidents = (db: Connections, sinceMs: number): Promise<IncidentRecord[]> =>
  selectIncidents(db, [sql`NOT settled OR resolved_ms >= ${sinceMs}`]);

export const incidentById = async (db: Connections, id: string): Promise<IncidentRecord | undefined> =>
  (await selectIncidents(db, [sql`id = ${id}`]))[0];

/** When each silence ends, by `alertKey`. */
export const loadSilences = (db: Connections): Promise<Map<string, number>> =>
  loadPreferences(db, "silence", z.number());

export const saveSilence = (db: Connections, key: string, untilMs: number | null): Promise<void> =>
  savePreference(db, "silence", key, untilMs);

/** The ids of the incidents that someone has asked to close. Only the evaluator writes incidents. */
export const loadClosures = (db: Connections): Promise<Map<string, boolean>> =>
  loadPreferences(db, "closure", z.boolean());

export const saveClosure = (db: Connections, id: string): Promise<void> => savePreference(db, "closure", id, true);

export const loadEvaluation = async (db: Connections): Promise<Evaluation | undefined> =>
  (await loadPreferences(db, "evaluation", evaluationSchema)).get("last");

export const saveEvaluation = (db: Connections, evaluation: Evaluation): Promise<void> =>
  savePreference(db, "evaluation", "last", evaluation);
