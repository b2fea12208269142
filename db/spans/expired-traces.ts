import { z } from "zod";
import type { Connections } from "../clickhouse/connections";
import { identifier } from "../clickhouse/layout";
import { idBytes, sql } from "../clickhouse/sql";

/** Notes the traces that have rows in a partition, before it is dropped. */
export const noteExpiredTraces = (db: Connections, table: string, partitionId: string, nowMs: number): Promise<void> =>
  db.command(sql`INSERT INTO expired_traces (at_ms, trace)
    SELECT DISTINCT ${nowMs}, trace FROM ${identifier(table)} WHERE _partition_id = ${partitionId}`);

export async function expiredAmong(db: Connections, traceIds: readonly string[]): Promise<Set<string>> {
  if (traceIds.length === 0) return new Set();
  const rows = await db.rows(
    z.object({ traceId: z.string() }),
    sql`SELECT lower(hex(trace)) AS traceId FROM expired_traces WHERE trace IN (${traceIds.map(idBytes)})`,
  );
  return new Set(rows.map(({ traceId }) => traceId));
}
