import { z } from "zod";
import { recordOf } from "../../lib/base/collections";
import { ENGINE_KINDS, INCREASES, LEVELS, type StoredSample } from "../../lib/engines/sample";
import { engineStatuses, LISTED_FOR_MS, type EngineStatus } from "../../lib/engines/status";
import type { Settings } from "../../lib/settings";
import type { Connections } from "../clickhouse/connections";
import { raw, snakeCase, sql } from "../clickhouse/sql";
import { turnCondition } from "../turns/filter";

const FIELDS = [
  "atMs",
  "intervalMs",
  "pool",
  "replica",
  "model",
  "kind",
  "downReason",
  ...LEVELS,
  ...INCREASES,
] as const;

export const insertEngineSamples = (db: Connections, samples: readonly StoredSample[]): Promise<void> =>
  db.insert(
    "engine_samples",
    [...FIELDS.map(snakeCase), "simulated", "version", "gone"],
    samples.map((sample) => [
      ...FIELDS.map((field) => sample[field]),
      sample.simulated ? 1 : 0,
      sample.version ?? 0,
      sample.gone ? 1 : 0,
    ]),
  );

const sampleRow = z.object({
  atMs: z.number(),
  intervalMs: z.number(),
  pool: z.string(),
  replica: z.string(),
  model: z.string(),
  kind: z.enum(ENGINE_KINDS).nullable(),
  downReason: z.string().nullable(),
  ...recordOf([...LEVELS, ...INCREASES], () => z.number().nullable()),
  gone: z.coerce.boolean(),
  isPushed: z.coerce.boolean(),
});

/** Every configured engine, and every other that has pushed lately, with its newest figures before `toMs`. */
export async function newestEngines(
  db: Connections,
  settings: Settings,
  nowMs: number,
  toMs?: number,
): Promise<EngineStatus[]> {
  const isRecent = turnCondition({ fromMs: Math.floor(nowMs - LISTED_FOR_MS), toMs });
  // Not FINAL, which would hide that a replica has left.
  const newest = await db.rows(
    sampleRow,
    sql`SELECT ${FIELDS.map((field) => raw(`${snakeCase(field)} AS ${field}`))}, gone,
          pool IN (SELECT DISTINCT pool FROM engine_pushes WHERE ${isRecent}) AS isPushed
        FROM engine_samples
        WHERE ${isRecent} AND (pool, at_ms, replica) IN (
          SELECT pool, max(at_ms), replica FROM engine_samples WHERE ${isRecent} GROUP BY pool, replica)
        ORDER BY pool, replica, model, version DESC
        LIMIT 1 BY pool, replica, model`,
  );
  return engineStatuses(settings.engines, newest, nowMs);
}
