import { newestEngines } from "../../../db/engines/samples";
import { sampledIfMany, weightOf } from "../../../db/queries/changes/sampling";
import { poolAtTicks, poolsSeen, replicasAt } from "../../../db/queries/queueing/pools";
import {
  callsAtTicks,
  outlineOf,
  queueingOfSlowest,
  slowestAgainstFaster,
  waitOfSlowest,
} from "../../../db/queries/queueing/turns";
import { servicesIn } from "../../../db/turns/filter";
import type { TurnFilter } from "../../../lib/api/filter";
import type { ReplyOf } from "../../../lib/api/routes";
import { greatest, least } from "../../../lib/base/collections";
import { DAY_MS } from "../../../lib/base/duration";
import { bucketWidthMs } from "../../../lib/base/series";
import type { BudgetChoice } from "../../../lib/budget/budget";
import { replicasFor } from "../../../lib/queueing/capacity";
import { mayServe, type Serving } from "../../../lib/queueing/pools";
import { ticksOver, type Ticks } from "../../../lib/queueing/ticks";
import { weightsOf } from "../../../lib/settings";
import type { ApiParts } from "../../http/parts";
import { loadBudgets } from "../budget/budgets";
import { readHistory } from "../changes/history";
import { capacityOf, type Loads } from "./capacity";
import { narrowed, servedBy, servingsIn, verdictOf } from "./cause";
import { queuePoints } from "./series";

/** The slowest 1% are judged, but this many turns if that is more, and never over a quarter. */
const JUDGED_TURNS = 50;
/** The axis has about this many buckets, and each should hold a sample. */
const BUCKETS = 60;

/** With more turns, the stored sample is read. */
const MOST_READ = 1_000_000;
/** Trouble that would move a breaking point shows in this many. */
const MOST_SEARCHED = 10_000;

interface Choices {
  budget?: BudgetChoice;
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
  const [stored, seen, read] = await Promise.all([
    loadBudgets(parts, choices.budget),
    poolsSeen(db, filter),
    sampledIfMany(db, filter, MOST_READ),
  ]);
  const totalsMs = choices.budgetMs === undefined ? stored.totalsMs : { own: new Map(), otherwise: choices.budgetMs };
  const servings = await servingsIn(parts, read, seen);
  const choice = chosen(servings, filter, choices.engine);
  const serving = choice && narrowed(choice, filter);
  const served = servedBy(serving, read);
  const { firstMs, lastMs, services, waitMs, noAudioTurns } = await outlineOf(db, served);

  // With no engine that queues, the GPUs are still worth showing.
  const pools: Pick<Serving, "pools" | "queues" | "gpuPools"> = serving ?? {
    pools: [],
    queues: [],
    gpuPools: seen.filter(({ kind }) => kind === "dcgm").map(({ name }) => name),
  };
  const shown = seen.filter(({ name }) => pools.pools.includes(name) || pools.gpuPools.includes(name));
  const clipped = (ms: number): number => Math.max(ms, filter.fromMs ?? ms);
  const fromMs = firstMs ?? least(shown.map((one) => clipped(one.firstMs)));
  // Turns may stop because their engine did, so a range's charts run on for as long as it was read.
  const runsOn = lastMs === null || filter.fromMs !== undefined || filter.toMs !== undefined;
  const endMs = greatest([lastMs, ...(runsOn ? shown.map((one) => clipped(one.lastMs)) : [])]) ?? nowMs;
  const ticks = ticksOver(fromMs ?? endMs, endMs, read.isSampled);
  const intervalOf = (names: string[]): number | null =>
    greatest(shown.filter(({ name }) => names.includes(name)).map((one) => one.intervalMs));
  const gpuIntervalMs = intervalOf(pools.gpuPools) ?? 0;
  const intervalMs = intervalOf(pools.pools) ?? gpuIntervalMs;
  const bucketMs = bucketWidthMs(Math.max(endMs - ticks.fromMs, BUCKETS * intervalMs));

  const slowShare = Math.min(Math.max(JUDGED_TURNS / Math.max(waitMs.count, 1), 0.01), 0.25);
  const loadsAt = async (moments: Ticks): Promise<Loads> => {
    const [pool, calls] = await Promise.all([
      serving ? poolAtTicks(db, serving, moments) : [],
      callsAtTicks(db, served, moments, { weights: weightsOf(settings), nowMs }),
    ]);
    return { ticks: moments, pool, calls };
  };
  // Turns are judged on ticks of their own where those are finer, and a long range's are too far apart to catch a peak.
  const turnTicks = ticksOver(ticks.fromMs, lastMs ?? endMs, read.isSampled);
  const isLong = lastMs !== null && lastMs - ticks.fromMs > DAY_MS;
  const ofServices: TurnFilter["dimensions"] = services.length > 0 ? [["service", services]] : [];
  const rangeEndMs = Math.min(filter.toMs ?? Infinity, nowMs);
  const [drawn, finer, lastDay, slowFromMs, slowest, replicas, engines, { inRange }] = await Promise.all([
    loadsAt(ticks),
    turnTicks.stepMs < ticks.stepMs ? loadsAt(turnTicks) : null,
    isLong ? loadsAt(ticksOver(lastMs - DAY_MS, lastMs, read.isSampled)) : null,
    waitOfSlowest(db, served, slowShare, totalsMs),
    queueingOfSlowest(db, served, waitMs.p99 ?? 0),
    seen.length > 0 ? replicasAt(db, filter, rangeEndMs) : [],
    settings.engines.length > 0 ? newestEngines(db, settings, rangeEndMs, filter.toMs) : [],
    readHistory(
      db,
      { ...filter, dimensions: [...(filter.dimensions ?? []), ...ofServices] },
      { mostTurns: MOST_SEARCHED },
    ),
  ]);
  const whole = finer ?? drawn;
  const contrast = slowestAgainstFaster(slowFromMs, waitMs.p50 ?? 0, totalsMs);
  const budgetMs = choices.budgetMs ?? stored.sharedBy(services)?.totalMs ?? null;
  const traffic = { served, whole, lastDay: lastDay ?? whole, isLinked: serving?.link !== "unknown" };
  const [verdict, capacity, points] = await Promise.all([
    verdictOf(parts, { serving, served, ...whole, contrast, budgets: { ...stored, totalsMs } }),
    capacityOf(db, {
      ...traffic,
      turns: waitMs.count,
      totalsMs,
      budgetMs,
      changes: inRange.map(({ change }) => change),
    }),
    fromMs === null ? [] : queuePoints(db, { served, pools, gpuIntervalMs, ...drawn }, endMs, bucketMs),
  ]);
  const emptyPools = engines.filter(({ scaledToZero }) => scaledToZero).map(({ name }) => name);
  const accountedFor = [...emptyPools, ...replicas.filter(({ state }) => state !== "gone").map((one) => one.pool)];
  return scaledUp(weightOf(read), {
    ...{ serving, servings, services, verdict, capacity, bucketMs, points, replicas, noAudioTurns, emptyPools },
    simulated: seen.some(({ simulated }) => simulated),
    slowest: { ...slowest, fromMs: waitMs.p99 },
    replicasNeeded: choices.calls === undefined ? null : replicasFor(choices.calls, capacity),
    silentPools: settings.engines.map(({ name }) => name).filter((name) => !accountedFor.includes(name)),
  });
}

/** From the counts of a sample to those of all turns. */
function scaledUp(weight: number, reply: Omit<ReplyOf<"queueing">, "sampledShare">): ReplyOf<"queueing"> {
  const { verdict, slowest, capacity, points } = reply;
  for (const counted of [verdict.slow, verdict.usual, slowest, capacity]) counted.turns *= weight;
  for (const { waitMs, queueMs } of [...points, ...capacity.levels])
    for (const spread of [waitMs, queueMs]) spread.count *= weight;
  slowest.reporting *= weight;
  capacity.turnsLeftOut *= weight;
  return { ...reply, noAudioTurns: weight * reply.noAudioTurns, sampledShare: 1 / weight };
}
