import { z } from "zod";
import { LONGEST_GAP_MS } from "../../lib/engines/increases";
import { partContentSchema, replicaKey, type PushPart } from "../../lib/engines/push-parts";
import { NEIGHBOURS } from "../../lib/engines/pushed";
import type { Connections } from "../clickhouse/connections";
import { sql, type Sql } from "../clickhouse/sql";

export const insertPushParts = (db: Connections, parts: readonly PushPart[]): Promise<void> =>
  db.insert(
    "engine_pushes",
    ["pool", "replica", "at_ms", "content"],
    parts.map(({ pool, replica, atMs, ...content }) => [pool, replica, atMs, JSON.stringify(content)]),
  );

export function timesOf(parts: readonly PushPart[]): { fromMs: number; toMs: number } {
  const times = parts.map(({ atMs }) => atMs).sort((a, b) => a - b);
  return { fromMs: times[0] ?? 0, toMs: times.at(-1) ?? 0 };
}

function near(parts: readonly PushPart[]): Sql {
  const { fromMs, toMs } = timesOf(parts);
  const replicas = new Map(parts.map((part) => [replicaKey(part), sql`(${part.pool}, ${part.replica})`]));
  return sql`(pool, replica) IN [${[...replicas.values()]}]
    AND at_ms BETWEEN ${fromMs - LONGEST_GAP_MS} AND ${toMs + LONGEST_GAP_MS}`;
}

/** The keys of these parts' replicas that have pushed an engine's metrics at about that time. */
export async function knownReplicas(db: Connections, parts: readonly PushPart[]): Promise<string[]> {
  if (parts.length === 0) return [];
  const rows = await db.rows(
    z.object({ pool: z.string(), replica: z.string() }),
    sql`SELECT DISTINCT pool, replica FROM engine_pushes WHERE ${near(parts)}`,
  );
  return rows.map(replicaKey);
}

/**
 * All that is stored for these parts' replicas, over their times and the neighbouring moments. `version` is the
 * database's time before the read, so that of two receivers that derive one sample, the better informed one wins.
 */
export async function partsAround(
  db: Connections,
  parts: readonly PushPart[],
): Promise<{ stored: PushPart[]; version: number }> {
  const { version } = await db.one(
    z.object({ version: z.number() }),
    sql`SELECT toUnixTimestamp64Micro(now64(6)) AS version`,
  );
  const { fromMs } = timesOf(parts);
  const rows = await db.rows(
    z.object({ pool: z.string(), replica: z.string(), atMs: z.number(), content: z.string() }),
    sql`SELECT DISTINCT pool, replica, at_ms AS atMs, content FROM engine_pushes
        WHERE ${near(parts)} AND (at_ms >= ${fromMs} OR (pool, at_ms, replica) IN (
          SELECT DISTINCT pool, at_ms, replica FROM engine_pushes WHERE ${near(parts)} AND at_ms < ${fromMs}
          ORDER BY at_ms DESC LIMIT ${NEIGHBOURS} BY pool, replica))
        ORDER BY content`,
  );
  const stored = rows.map(({ content, ...place }) => ({ ...place, ...partContentSchema.parse(JSON.parse(content)) }));
  return { stored, version };
}
