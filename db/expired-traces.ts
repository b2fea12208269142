import { z } from "zod";
import { DAY_MS } from "../lib/retention";
import type { Connections } from "./connections";
import { idBytes, sql } from "./sql";

/** Notes the traces that have spans in a partition, before it is dropped. */
export const noteExpiredTraces = (db: Connections, partitionId: string, nowMs: number): Promise<void> =>
  db.command(sql`INSERT INTO expired_traces (at_ms, trace)
    SELECT DISTINCT ${nowMs}, trace FROM spans WHERE _partition_id = ${partitionId}`);

/**
 * Those of the traces that must not be built: some of their spans have expired, or their turns would lie before
 * `turnsFromMs`, where a few turns would replace the rollup of a whole hour.
 */
export async function expiredAmong(
  db: Connections,
  traceIds: readonly string[],
  turnsFromMs: number | null,
): Promise<Set<string>> {
  const ofThese = sql`trace IN (${traceIds.map(idBytes)})`;
  const noted = sql`SELECT lower(hex(trace)) AS traceId FROM expired_traces WHERE ${ofThese}`;
  // One span with a wild clock does not make a call old.
  const tooOld = (fromMs: number) => sql`SELECT lower(hex(trace)) AS traceId FROM spans WHERE ${ofThese} GROUP BY trace
    HAVING max(start_us) < ${fromMs * 1000}
      OR countIf(start_us >= ${(fromMs - DAY_MS) * 1000} AND start_us < ${fromMs * 1000}) > 0`;
  const rows = await db.rows(
    z.object({ traceId: z.string() }),
    turnsFromMs === null ? noted : sql`SELECT traceId FROM (${noted} UNION ALL ${tooOld(turnsFromMs)})`,
  );
  return new Set(rows.map(({ traceId }) => traceId));
}
