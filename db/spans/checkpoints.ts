// A checkpoint says that a shard's spans up to then have their turns. That stays true when the number of shards
// changes, so a new shard can start from where every shard of some earlier split had got to.
import { z } from "zod";
import { greatest, least } from "../../lib/base/collections";
import { ALL_TRACES, shardName, type Shard } from "../../lib/spans/shard";
import type { Connections } from "../clickhouse/connections";
import { moment, sql } from "../clickhouse/sql";

const nameOf = (shard: Shard): string => (shard.count === 1 ? "turns" : `turns ${shardName(shard)}`);

async function checkpoints(db: Connections): Promise<Map<string, number>> {
  const rows = await db.rows(
    z.object({ builder: z.string(), received_ms: z.number() }),
    sql`SELECT builder, received_ms FROM checkpoints FINAL`,
  );
  return new Map(rows.map((row) => [row.builder, row.received_ms]));
}

function reachedByAll(saved: Map<string, number>): number {
  const counts = new Set([...saved.keys()].map((name) => Number(/^turns \d+\/(\d+)$/.exec(name)?.[1] ?? 1)));
  const slowestOf = (count: number): number | null =>
    least(Array.from({ length: count }, (_, index) => saved.get(nameOf({ index, count })) ?? 0));
  return greatest([...counts].map(slowestOf)) ?? 0;
}

/** When the newest batch that a shard has built into turns was received; 0 before the first. */
export async function loadCheckpoint(db: Connections, shard = ALL_TRACES): Promise<number> {
  const saved = await checkpoints(db);
  return Math.max(saved.get(nameOf(shard)) ?? 0, reachedByAll(saved));
}

/** The same for the slowest builder. */
export const builtThrough = async (db: Connections): Promise<number> => reachedByAll(await checkpoints(db));

export const saveCheckpoint = (db: Connections, receivedMs: number, shard = ALL_TRACES): Promise<void> =>
  db.insert("checkpoints", ["builder", "received_ms"], [[nameOf(shard), receivedMs]]);

/** For a process that does not build every trace: the time before which all spans have their turns, or 0. */
export async function builtUntil(db: Connections): Promise<number> {
  const nowMs = Date.now();
  const throughMs = await builtThrough(db);
  const unbuilt = await db.rows(z.unknown(), sql`SELECT 1 FROM spans WHERE received > ${moment(throughMs)} LIMIT 1`);
  return unbuilt.length === 0 ? nowMs : throughMs;
}

/** How many of the spans that were received before a time some builder has not reached. 0 if none has ever run. */
export async function unbuiltSpans(db: Connections, beforeMs: number): Promise<number> {
  const fromMs = await builtThrough(db);
  if (fromMs === 0) return 0;
  const { spans } = await db.one(
    z.object({ spans: z.number() }),
    sql`SELECT count() AS spans FROM spans WHERE received > ${moment(fromMs)}
          AND received < ${moment(beforeMs)}`,
  );
  return spans;
}

/** When the oldest span came that some builder has not reached. */
export async function oldestUnbuiltMs(db: Connections): Promise<number | null> {
  const { oldestMs } = await db.one(
    z.object({ oldestMs: z.number().nullable() }),
    sql`SELECT toUnixTimestamp64Milli(minOrNull(received)) AS oldestMs FROM spans
        WHERE received > ${moment(await builtThrough(db))}`,
  );
  return oldestMs;
}
