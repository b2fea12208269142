import { poolAtTicks, poolsSeen, replicasAt } from "../db/pool-figures";
import { callsAtTicks, outlineOf, queueingOfSlowest, slowestAgainstFaster, waitOfSlowest } from "../db/queued-turns";
import type { TurnFilter } from "../lib/api/filter";
import type { ReplyOf } from "../lib/api/routes";
import { greatest, least } from "../lib/collections";
import type { PresetName } from "../lib/figures/budget";
import { bucketWidthMs } from "../lib/figures/series";
import { replicasFor } from "../lib/queueing/capacity";
import { mayServe, type Serving } from "../lib/queueing/pools";
import { ticksOver } from "../lib/queueing/ticks";
import { weightsOf } from "../lib/settings";
import { loadBudgets } from "./budgets";
import { capacityOf } from "./capacity";
import type { ApiParts } from "./parts";
import { servedBy, servicesIn, servingsIn, verdictOf } from "./queue-cause";
import { queuePoints } from "./queue-series";

/** The slowest 1% are judged, but this many turns if that is more, and never over a quarter. */
const JUDGED_TURNS = 50;
/** The axis has about this many buckets, and each should hold a sample. */
const BUCKETS = 60;

interface Choices {
  budget?: PresetName;
  budgetMs?: number;
  engine?: string;
  calls?: number;
}

function chosen(servings: Serving[], filter: TurnFilter, engine: string | undefined): Serving | null {
  if (engine !== undefined) return servings.find(({ pools }) => pools.includes(engine)) ?? null;
  const possible = servings.filter((one) => mayServe(one, servicesIn(filter)));
  return possible.find(({ link }) => link !== "unknown") ?? possible[0] ?? null;
}

export async function queueingOf(parts: ApiParts, filter: TurnFilter, choices: Choices): Promise<ReplyOf<"queueing">> {
  const [{ db, settings }, nowMs] = [parts, Date.now()];
  const [stored, seen] = await Promise.all([loadBudgets(parts, choices.budget), poolsSeen(db, filter)]);
  const totalsMs = choices.budgetMs === undefined ? stored.totalsMs : { own: new Map(), otherwise: choices.budgetMs };
  const servings = await servingsIn(parts, filter, seen);
  const serving = chosen(servings, filter, choices.engine);
  const served = servedBy(serving, filter);
  const { firstMs, lastMs, services, waitMs } = await outlineOf(db, served);

  // With no engine that queues, the GPUs are still worth showing.
  const pools: Pick<Serving, "pools" | "gpuPools"> = serving ?? {
    pools: [],
    gpuPools: seen.filter(({ kind }) => kind === "dcgm").map(({ name }) => name),
  };
  const shown = seen.filter(({ name }) => pools.pools.includes(name) || pools.gpuPools.includes(name));
  const fromMs = firstMs ?? least(shown.map((one) => one.firstMs));
  const endMs = lastMs ?? greatest(shown.map((one) => one.lastMs)) ?? nowMs;
  const ticks = ticksOver(fromMs ?? endMs, endMs);
  const intervalMs = least(shown.map((one) => one.intervalMs)) ?? 0;
  const gpuIntervalMs =
    greatest(shown.filter(({ name }) => pools.gpuPools.includes(name)).map((one) => one.intervalMs)) ?? 0;
  const bucketMs = bucketWidthMs(Math.max(endMs - ticks.fromMs, BUCKETS * intervalMs));

  const slowShare = Math.min(Math.max(JUDGED_TURNS / Math.max(waitMs.count, 1), 0.01), 0.25);
  const [pool, calls, slowFromMs, slowest, replicas] = await Promise.all([
    serving ? poolAtTicks(db, serving.pools, ticks) : [],
    callsAtTicks(db, served, ticks, { weights: weightsOf(settings), nowMs }),
    waitOfSlowest(db, served, slowShare),
    queueingOfSlowest(db, served, waitMs.p99 ?? 0),
    seen.length > 0 ? replicasAt(db, filter, Math.min(filter.toMs ?? Infinity, nowMs)) : [],
  ]);
  const contrast = slowestAgainstFaster(slowFromMs, waitMs.p50 ?? 0, totalsMs);
  const budgetMs = choices.budgetMs ?? stored.sharedBy(services)?.totalMs ?? null;
  const itsPool = serving?.link === "unknown" ? [] : pool;
  const [verdict, capacity, points] = await Promise.all([
    verdictOf(parts, { serving, served, ticks, pool, contrast, budgets: { ...stored, totalsMs } }),
    capacityOf(db, { served, ticks, calls, pool: itsPool, turns: waitMs.count, totalsMs, budgetMs }),
    fromMs === null ? [] : queuePoints(db, { served, pools, gpuIntervalMs, ticks, calls, pool }, endMs, bucketMs),
  ]);
  return {
    ...{ serving, servings, verdict, capacity, bucketMs, points, replicas },
    slowest: { ...slowest, fromMs: waitMs.p99 },
    replicasNeeded: choices.calls === undefined ? null : replicasFor(choices.calls, capacity),
    silentPools: settings.engines.map(({ name }) => name).filter((name) => !seen.some((one) => one.name === name)),
  };
}
