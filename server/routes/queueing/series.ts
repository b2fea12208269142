import type { Connections } from "../../../db/clickhouse/connections";
import { poolSeries } from "../../../db/queries/queueing/pools";
import { waitSeries, type Served } from "../../../db/queries/queueing/turns";
import type { QueuePoint } from "../../../lib/api/queueing-routes";
import { greatest, groupBy, isPresent, least, sum } from "../../../lib/base/collections";
import { spreadOf } from "../../../lib/base/percentile";
import { bucketStarts } from "../../../lib/base/series";
import type { Serving } from "../../../lib/queueing/pools";
import { timeOfTick, type PoolAtTick, type Ticks } from "../../../lib/queueing/ticks";

interface Charted {
  served: Served;
  pools: Pick<Serving, "pools" | "queues" | "gpuPools">;
  gpuIntervalMs: number;
  ticks: Ticks;
  calls: readonly number[];
  pool: readonly PoolAtTick[];
}

function meanOf(values: readonly (number | null)[]): number | null {
  const known = values.filter(isPresent);
  return known.length > 0 ? sum(known) / known.length : null;
}

const byStart = <Row extends { startMs: number }>(rows: Row[]): Map<number, Row> =>
  new Map(rows.map((row) => [row.startMs, row]));

/** The turns, the engine and the GPUs on one time axis. */
export async function queuePoints(
  db: Connections,
  charted: Charted,
  endMs: number,
  bucketMs: number,
): Promise<QueuePoint[]> {
  const { served, pools, gpuIntervalMs, ticks, calls, pool } = charted;
  const range = { fromMs: ticks.fromMs, toMs: endMs + 1 };
  const [waits, increases, gpus] = await Promise.all([
    waitSeries(db, served, bucketMs).then(byStart),
    poolSeries(db, pools, range, bucketMs).then(byStart),
    poolSeries(
      db,
      { pools: pools.gpuPools, queues: [] },
      { ...range, fromMs: range.fromMs - gpuIntervalMs },
      bucketMs,
    ).then(byStart),
  ]);
  const startOf = (tick: number): number => Math.floor(timeOfTick(ticks, tick) / bucketMs) * bucketMs;
  const ticksIn = groupBy(calls.keys(), startOf);
  const poolIn = groupBy(pool, ({ tick }) => startOf(tick));
  // DCGM is usually read less often than an engine, so its sample stands until the next is due.
  const gpuAt = (startMs: number): ReturnType<typeof gpus.get> => {
    let sampledMs = startMs;
    while (!gpus.has(sampledMs) && startMs - sampledMs + bucketMs < gpuIntervalMs) sampledMs -= bucketMs;
    return gpus.get(sampledMs);
  };
  return bucketStarts(ticks.fromMs, endMs, bucketMs).map((startMs) => {
    const [turns, engine, gpu] = [waits.get(startMs), increases.get(startMs), gpuAt(startMs)];
    const moments = poolIn.get(startMs) ?? [];
    return {
      at: new Date(startMs).toISOString(),
      waitMs: turns?.waitMs ?? spreadOf([]),
      queueMs: turns?.queueMs ?? spreadOf([]),
      calls: greatest(ticksIn.get(startMs)?.map((tick) => calls[tick]) ?? []) ?? 0,
      readyReplicas: least(moments.map(({ ready }) => ready)),
      downReplicas: greatest(moments.map(({ down }) => down)),
      waiting: meanOf(moments.map(({ waiting }) => waiting)),
      mostWaiting: greatest(moments.map(({ waiting }) => waiting)),
      running: meanOf(moments.map(({ running }) => running)),
      kvCacheUsage: meanOf(moments.map(({ kvCacheUsage }) => kvCacheUsage)),
      engineQueueMs: engine?.engineQueueMs ?? null,
      firstTokenMs: engine?.firstTokenMs ?? null,
      prefixCacheHitRate: engine?.prefixCacheHitRate ?? null,
      preemptions: engine?.preempted ?? null,
      gpuUtilization: gpu?.gpuUtilization ?? null,
      gpuMemoryUsage: gpu?.gpuMemoryUsage ?? null,
    };
  });
}
