import type { Connections } from "../../../db/clickhouse/connections";
import { turnsByLoad, type Served } from "../../../db/queries/queueing/turns";
import { sum } from "../../../lib/base/collections";
import type { PerService } from "../../../lib/budget/budget";
import type { Change } from "../../../lib/changes/change";
import {
  headroomOf,
  levelOf,
  limitOf,
  looserLimit,
  type Capacity,
  type LoadLevel,
} from "../../../lib/queueing/capacity";
import { otherTrouble, turnsOfChange } from "../../../lib/queueing/other-trouble";
import { timeOfTick, type PoolAtTick, type Ticks } from "../../../lib/queueing/ticks";
import { engineStages } from "../../../lib/queueing/verdict";

/** With this many turns at known replica counts, those from before the engine was scraped are not missed. */
const PLENTY_OF_TURNS = 1000;

export interface Loads {
  ticks: Ticks;
  calls: readonly number[];
  pool: readonly PoolAtTick[];
}

interface Traffic {
  served: Served;
  turns: number;
  whole: Loads;
  /** Up to the last turn. */
  lastDay: Loads;
  /** The pool is known to serve the calls. */
  isLinked: boolean;
  totalsMs: PerService;
  budgetMs: number | null;
  changes: readonly Change[];
}

function readyAtTicks({ calls, pool }: Loads): (number | null)[] {
  const ready = new Map(pool.filter((at) => at.ready > 0).map((at) => [at.tick, at.ready]));
  return calls.map((_, tick) => ready.get(tick) ?? null);
}

function peakOf(loads: Loads, isPerReplica: boolean): Capacity["peak"] {
  const ready = readyAtTicks(loads);
  let peak: Capacity["peak"] = null;
  for (const [tick, calls] of loads.calls.entries()) {
    const replicas = isPerReplica ? (ready[tick] ?? null) : null;
    const load = isPerReplica ? calls / (replicas ?? Infinity) : calls;
    if (load > (peak?.load ?? 0))
      peak = { at: new Date(timeOfTick(loads.ticks, tick)).toISOString(), load, calls, replicas };
  }
  return peak;
}

export async function capacityOf(db: Connections, traffic: Traffic): Promise<Capacity> {
  const { served, whole, lastDay, isLinked, totalsMs, budgetMs } = traffic;
  const { ticks, calls, pool } = whole;
  const perReplica = readyAtTicks(whole).map((ready, tick) => (ready === null ? null : (calls[tick] ?? 0) / ready));
  const stages = engineStages(served.stages);
  const isScraped = isLinked && perReplica.filter((load) => load !== null).length >= ticks.count / 2;
  const changesLeftOut = otherTrouble(traffic.changes, ticks, isScraped ? perReplica : calls, stages);
  const leftOut = changesLeftOut.map((change) => turnsOfChange(change, stages));
  const byLoad = (loads: readonly (number | null)[]): Promise<LoadLevel[]> =>
    turnsByLoad(
      db,
      served,
      ticks,
      loads.map((load) => (load === null ? null : levelOf(load))),
      { totalsMs, leftOut },
    );
  const turnsIn = (levels: LoadLevel[]): number => sum(levels.map(({ waitMs }) => waitMs.count));

  const withReplicas = isLinked && pool.length > 0 ? await byLoad(perReplica) : [];
  const isPerReplica = withReplicas.length > 0 && turnsIn(withReplicas) >= Math.min(traffic.turns / 2, PLENTY_OF_TURNS);
  const levels = isPerReplica ? withReplicas : await byLoad(calls);

  const peak = peakOf(lastDay, isPerReplica);
  const limit = limitOf(levels);
  const isMissed = limit.state === "missed_when_idle" || limit.state === "missed_throughout";
  return {
    ...{ ...limit, budgetMs, isPerReplica, peak },
    countedEveryMs: ticks.stepMs,
    turns: turnsIn(levels),
    turnsLeftOut: isPerReplica || leftOut.length > 0 ? Math.max(traffic.turns - turnsIn(levels), 0) : 0,
    changesLeftOut,
    levels: levels.map(({ load, waitMs, queueMs }) => ({ load, waitMs, queueMs })),
    headroom: headroomOf(peak, limit),
    looser: isMissed ? looserLimit(levels, budgetMs ?? 0) : null,
  };
}
