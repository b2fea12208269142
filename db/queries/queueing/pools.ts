// What engine_samples says of some pools. Levels are summed over replicas at a moment, and increases over time too.
import { z } from "zod";
import { ENGINE_KINDS } from "../../../lib/engines/sample";
import { replicaSchema, type Replica, type SeenPool, type Serving } from "../../../lib/queueing/pools";
import { timeOfTick, type PoolAtTick, type Ticks } from "../../../lib/queueing/ticks";
import type { Connections } from "../../clickhouse/connections";
import { allOf, raw, sql, type Sql } from "../../clickhouse/sql";
import { turnCondition } from "../../turns/filter";
import { bucketStart } from "../../turns/spreads";

interface Range {
  fromMs?: number;
  toMs?: number;
}

/** Samples come a little late or early, so one stands until the next, or for this many intervals. */
const HELD_INTERVALS = 2;
const GONE_INTERVALS = 3;
/** Twice the longest interval that an engine can be given. */
export const LONGEST_HOLD_MS = 600_000;
const MOST_POOLS = 200;
const MOST_REPLICAS = 500;

/** For a subquery with millions of groups, which would otherwise run out of memory over a long range. */
export const SPILLING = raw("SETTINGS max_bytes_before_external_group_by = 250000000");

const figure = z.number().nullable();
const samples = ({ fromMs, toMs }: Range, ...more: Sql[]): Sql =>
  sql`FROM engine_samples FINAL WHERE ${allOf([turnCondition({ fromMs, toMs }), ...more])}`;
/** With those from just before the range that still stand in it, since a short range may fall between two. */
const standing = ({ fromMs, toMs }: Range, ...more: Sql[]): Sql =>
  fromMs === undefined
    ? samples({ toMs }, ...more)
    : samples(
        { fromMs: fromMs - LONGEST_HOLD_MS, toMs },
        sql`at_ms + ${HELD_INTERVALS} * interval_ms > ${fromMs}`,
        ...more,
      );

type Queues = Pick<Serving, "pools" | "queues">;
/** A sample that is down names no model. */
const isOf = ({ pools, queues }: Queues): Sql =>
  allOf([sql`pool IN (${pools})`, ...(queues.length > 0 ? [sql`model IN (${["", ...queues]})`] : [])]);
/** A sample that reports only one of the two counts for neither. */
const ratioOfSums = (part: string, whole: string): Sql =>
  raw(`sumIf(${part}, ${whole} IS NOT NULL) / nullIf(sumIf(${whole}, ${part} IS NOT NULL), 0)`);
const MODELS = raw("arraySort(groupUniqArrayIf(50)(toString(model), model != ''))");

export const poolsSeen = (db: Connections, range: Range): Promise<SeenPool[]> =>
  db.rows(
    z.object({
      name: z.string(),
      kind: z.enum(ENGINE_KINDS).nullable(),
      models: z.array(z.string()),
      intervalMs: z.number(),
      mostWaiting: figure,
      firstMs: z.number(),
      lastMs: z.number(),
      simulated: z.coerce.boolean(),
    }),
    sql`SELECT name, lastKind AS kind, models, intervalMs, mostWaiting, firstMs, lastMs, isSimulated AS simulated FROM (
          SELECT pool AS name, argMax(kind, at_ms) AS lastKind, ${MODELS} AS models, max(simulated) AS isSimulated,
            quantileExactWeighted(0.5)(interval_ms, 1) AS intervalMs, max(waiting) AS mostWaiting, min(at_ms) AS firstMs, max(at_ms) AS lastMs
          ${standing(range)} GROUP BY pool) ORDER BY name LIMIT ${MOST_POOLS}`,
  );

const tickRow = z.object({
  tick: z.number(),
  ready: z.number(),
  down: z.number(),
  waiting: figure,
  running: figure,
  kvCacheUsage: figure,
  waitingForCache: z.number(),
  waitingForSlot: z.number(),
  prefixCacheQueries: figure,
  prefixCacheHits: figure,
});

/** Only the ticks at which some replica was being sampled. */
export function poolAtTicks(db: Connections, serving: Queues, ticks: Ticks): Promise<PoolAtTick[]> {
  const { fromMs, stepMs, count } = ticks;
  const range = { fromMs: fromMs - LONGEST_HOLD_MS, toMs: timeOfTick(ticks, count) };
  const theirs = samples(range, isOf(serving));
  const tickFrom = (ms: Sql): Sql => sql`least(greatest(toInt64(ceil((${ms} - ${fromMs}) / ${stepMs})), 0), ${count})`;
  return db.rows(
    tickRow,
    // A tuple keeps a sample's nulls, which argMax would otherwise skip.
    sql`SELECT tick, countIf(isUp) AS ready, countIf(NOT isUp) AS down, sumIf(queued, isUp) AS waiting,
          sumIf(inBatch, isUp) AS running, maxIf(cache, isUp) AS kvCacheUsage,
          sumIf(forCache, isUp) AS waitingForCache, sumIf(forSlot, isUp) AS waitingForSlot,
          sumIf(queries, isUp) AS prefixCacheQueries, sumIf(hits, isUp) AS prefixCacheHits
        FROM (
          SELECT tick, argMax(held.1, heldAt) AS isUp, sum(held.2) AS queued, sum(held.3) AS inBatch, max(held.4) AS cache,
            sum(held.5) AS queries, sum(held.6) AS hits,
            sum(if(isFull, ifNull(held.2, 0), 0)) AS forCache,
            sum(if(NOT isFull AND ifNull(held.3 > 0 AND held.3 >= 0.95 * mostRunning, false), ifNull(held.2, 0), 0)) AS forSlot
          FROM (
            SELECT arrayJoin(range(${tickFrom(raw("at_ms"))}, ${tickFrom(sql`at_ms + ${HELD_INTERVALS} * interval_ms`)})) AS tick,
              pool, replica, model, max(at_ms) AS heldAt,
              argMax((down_reason IS NULL, waiting, running, kv_cache_usage,
                1000 * prefix_cache_queries / interval_ms, 1000 * prefix_cache_hits / interval_ms), at_ms) AS held,
              ifNull(held.4 >= 0.9 OR (held.4 > 0.5 AND held.3 > 0 AND held.4 * (held.3 + 1) / held.3 > 1), false) AS isFull
            ${theirs} GROUP BY tick, pool, replica, model ${SPILLING}
          ) AS moments
          LEFT JOIN (SELECT pool, replica, model, max(running) AS mostRunning ${theirs} GROUP BY pool, replica, model) AS ceilings
            USING (pool, replica, model)
          GROUP BY tick, pool, replica
        ) GROUP BY tick ORDER BY tick`,
  );
}

const increasesRow = z.object({
  startMs: z.number(),
  engineQueueMs: figure,
  firstTokenMs: figure,
  prefixCacheHitRate: figure,
  preempted: figure,
  gpuUtilization: figure,
  gpuMemoryUsage: figure,
});

/** What happened in each bucket, and how busy the GPUs were. Only the buckets that have samples. */
export function poolSeries(
  db: Connections,
  serving: Queues,
  range: Range,
  bucketMs: number,
): Promise<z.infer<typeof increasesRow>[]> {
  if (serving.pools.length === 0) return Promise.resolve([]);
  return db.rows(
    increasesRow,
    sql`SELECT ${bucketStart(bucketMs)} AS startMs, ${ratioOfSums("queue_total_ms", "queued_requests")} AS engineQueueMs,
          ${ratioOfSums("first_token_total_ms", "first_tokens")} AS firstTokenMs,
          ${ratioOfSums("prefix_cache_hits", "prefix_cache_queries")} AS prefixCacheHitRate, sum(preemptions) AS preempted,
          avg(gpu_utilization) AS gpuUtilization, ${ratioOfSums("gpu_memory_used_bytes", "gpu_memory_total_bytes")} AS gpuMemoryUsage
        ${samples(range, isOf(serving))} GROUP BY startMs`,
  );
}

const replicaRow = replicaSchema.omit({ at: true, state: true, kind: true, waiting: true, running: true }).extend({
  atMs: z.number(),
  intervalMs: z.number(),
  itsKind: replicaSchema.shape.kind,
  queued: figure,
  inBatch: figure,
});

/** Each replica at its sample nearest to `momentMs`, of those in the range. Those that are gone come last. */
export async function replicasAt(db: Connections, range: Range, momentMs: number): Promise<Replica[]> {
  const rows = await db.rows(
    replicaRow,
    sql`SELECT pool, replica, at_ms AS atMs, max(interval_ms) AS intervalMs, any(kind) AS itsKind, ${MODELS} AS models,
          any(down_reason) AS downReason, sum(waiting) AS queued, sum(running) AS inBatch, max(kv_cache_usage) AS kvCacheUsage,
          avg(gpu_utilization) AS gpuUtilization, ${ratioOfSums("gpu_memory_used_bytes", "gpu_memory_total_bytes")} AS gpuMemoryUsage,
          ${ratioOfSums("queue_total_ms", "queued_requests")} AS queueMs,
          ${ratioOfSums("prefix_cache_hits", "prefix_cache_queries")} AS prefixCacheHitRate,
          arrayFilter((name, total) -> ifNull(total = 0, false), ['queueMs', 'prefixCacheHitRate'],
            [sum(queued_requests), sum(prefix_cache_queries)]) AS emptyMeans
        ${standing(
          range,
          sql`(pool, replica, at_ms) IN (
            SELECT pool, replica, argMin(at_ms, abs(at_ms - ${momentMs})) AS nearest ${standing(range)}
            GROUP BY pool, replica ORDER BY abs(nearest - ${momentMs}) LIMIT ${MOST_REPLICAS})`,
        )}
        GROUP BY pool, replica, at_ms ORDER BY pool, replica`,
  );
  return rows
    .map(({ atMs, intervalMs, itsKind: kind, queued: waiting, inBatch: running, ...row }): Replica => {
      // Storing a sample takes a moment, which matters only with very short intervals.
      const isGone = Math.abs(momentMs - atMs) > Math.max(GONE_INTERVALS * intervalMs, 5000);
      const state = isGone ? "gone" : row.downReason === null ? "ready" : "down";
      return { ...row, kind, waiting, running, state, at: new Date(atMs).toISOString() };
    })
    .sort((a, b) => Number(a.state === "gone") - Number(b.state === "gone"));
}
