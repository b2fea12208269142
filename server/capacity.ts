import type { Connections } from "../db/connections";
import { turnsByLoad, type Served } from "../db/queued-turns";
import { sum } from "../lib/collections";
import type { PerService } from "../lib/figures/budget";
import { levelOf, limitOf, looserLimit, type Capacity, type LoadLevel } from "../lib/queueing/capacity";
import { timeOfTick, type PoolAtTick, type Ticks } from "../lib/queueing/ticks";

const RECENT_MS = 86_400_000;
/** With this many turns at known replica counts, those from before the engine was scraped are not missed. */
const PLENTY_OF_TURNS = 1000;

interface Traffic {
  served: Served;
  ticks: Ticks;
  turns: number;
  calls: readonly number[];
  /** Empty if no pool is known to serve the calls. */
  pool: readonly PoolAtTick[];
  totalsMs: PerService;
  budgetMs: number | null;
}

export async function capacityOf(db: Connections, traffic: Traffic): Promise<Capacity> {
  const { served, ticks, calls, pool, totalsMs, budgetMs } = traffic;
  const ready = new Map(pool.map((at) => [at.tick, at.ready]));
  const perReplica = calls.map((count, tick) => (ready.get(tick) ? count / (ready.get(tick) ?? 1) : null));
  const byLoad = (loads: readonly (number | null)[]): Promise<LoadLevel[]> =>
    turnsByLoad(
      db,
      served,
      ticks,
      loads.map((load) => (load === null ? null : levelOf(load))),
      totalsMs,
    );
  const turnsIn = (levels: LoadLevel[]): number => sum(levels.map(({ waitMs }) => waitMs.count));

  const withReplicas = pool.length > 0 ? await byLoad(perReplica) : [];
  const isPerReplica = withReplicas.length > 0 && turnsIn(withReplicas) >= Math.min(traffic.turns / 2, PLENTY_OF_TURNS);
  const [loads, levels] = isPerReplica ? [perReplica, withReplicas] : [calls, await byLoad(calls)];

  let peak: Capacity["peak"] = null;
  for (let tick = Math.max(ticks.count - 1 - Math.ceil(RECENT_MS / ticks.stepMs), 0); tick < ticks.count; tick++) {
    const load = loads[tick] ?? 0;
    if (load <= (peak?.load ?? 0)) continue;
    const replicas = isPerReplica ? (ready.get(tick) ?? null) : null;
    peak = { at: new Date(timeOfTick(ticks, tick)).toISOString(), load, calls: calls[tick] ?? 0, replicas };
  }
  const limit = limitOf(levels);
  const isMissed = limit.state === "missed_when_idle" || limit.state === "missed_throughout";
  return {
    ...{ ...limit, budgetMs, isPerReplica, peak },
    turns: turnsIn(levels),
    turnsLeftOut: isPerReplica ? Math.max(traffic.turns - turnsIn(levels), 0) : 0,
    levels: levels.map(({ load, waitMs, queueMs }) => ({ load, waitMs, queueMs })),
    headroom: peak && limit.breakingPoint !== null ? 1 - peak.load / limit.breakingPoint : null,
    looser: isMissed ? looserLimit(levels, budgetMs ?? 0) : null,
  };
}
