// The way through the stored spans when their turns are derived again: by day, newest first, so that what people look
// at is corrected first and only one day's rollups are out of date at a time.
import { z } from "zod";
import { groupBy } from "../../lib/base/collections";
import { DAY_MS } from "../../lib/base/duration";
import type { Shard } from "../../lib/spans/shard";
import type { Connections } from "../clickhouse/connections";
import { idBytes, raw, sql, type Sql } from "../clickhouse/sql";

const progressSchema = z.object({ dayMs: z.number().nullable(), afterTrace: z.string().nullable() });
/** With no day, all is done. */
export type Progress = z.infer<typeof progressSchema>;

/** Null before the shard's first page. Once every shard of some split is done, so are those of any other. */
export async function loadProgress(db: Connections, derivation: number, shard: Shard): Promise<Progress | null> {
  const rows = await db.rows(
    progressSchema.extend({ shards: z.number(), position: z.number() }),
    sql`SELECT shard_count AS shards, shard_index AS position, day_ms AS dayMs, after_trace AS afterTrace
        FROM rederivations FINAL WHERE derivation = ${derivation}`,
  );
  const finished = groupBy(
    rows.filter(({ dayMs }) => dayMs === null),
    ({ shards }) => shards,
  );
  if ([...finished].some(([count, done]) => done.length === count)) return { dayMs: null, afterTrace: null };
  const own = rows.find(({ shards, position }) => shards === shard.count && position === shard.index);
  return own ? progressSchema.parse(own) : null;
}

export const saveProgress = (db: Connections, derivation: number, shard: Shard, progress: Progress): Promise<void> =>
  db.insert(
    "rederivations",
    ["derivation", "shard_count", "shard_index", "day_ms", "after_trace"],
    [[derivation, shard.count, shard.index, progress.dayMs, progress.afterTrace]],
  );

const date = (dayMs: number): Sql => sql`toDate(${new Date(dayMs).toISOString().slice(0, 10)})`;

/** The start of the newest day with spans, before this one if one is given. */
export async function findDayBefore(db: Connections, dayMs?: number): Promise<Progress> {
  const isEarlier = dayMs === undefined ? raw("true") : sql`toDate(received) < ${date(dayMs)}`;
  const { spans, lastMs } = await db.one(
    z.object({ spans: z.number(), lastMs: z.number() }),
    sql`SELECT count() AS spans, toUnixTimestamp64Milli(max(received)) AS lastMs FROM spans WHERE ${isEarlier}`,
  );
  return { dayMs: spans === 0 ? null : Math.floor(lastMs / DAY_MS) * DAY_MS, afterTrace: null };
}

export async function listTracesOfDay(
  db: Connections,
  dayMs: number,
  afterTrace: string | null,
  limit: number,
): Promise<string[]> {
  const isLater = afterTrace === null ? raw("true") : sql`trace > ${idBytes(afterTrace)}`;
  const rows = await db.rows(
    z.object({ traceId: z.string() }),
    sql`SELECT lower(hex(trace)) AS traceId FROM (
          SELECT DISTINCT trace FROM spans WHERE toDate(received) = ${date(dayMs)} AND ${isLater} ORDER BY trace LIMIT ${limit})`,
  );
  return rows.map(({ traceId }) => traceId);
}
