// What some slow turns waited for. docs/methods/capacity.md gives the rules in words.
import { z } from "zod";
import { sum } from "../base/collections";
import { STAGES, type ProviderStage, type Stage } from "../turns/turn";
import type { Serving } from "./pools";
import type { PoolAtTick } from "./ticks";

const figure = z.number().nullable();

export const turnsSideSchema = z.object({
  turns: z.number(),
  waitMs: figure.describe("The mean. A turn with no audio counts for as long as its caller waited."),
  overBudgetMs: figure,
  engineMs: figure.describe("The part of the wait in the engine's stages."),
  engineAllowanceMs: figure.describe("What the budget allows those stages."),
  stagesMs: z.record(z.enum(STAGES), figure),
  queueMs: figure.describe("The mean of the turns that report it. Null unless half of them do."),
  cacheMissShare: figure.describe("The turns with under half of their prompt cached. Null unless half report it."),
});
export type TurnsSide = z.infer<typeof turnsSideSchema>;

const poolSideSchema = z.object({
  waiting: figure.describe("The mean for each ready replica, as is `running`."),
  running: figure,
  kvCacheUsage: figure,
  prefixCacheHitRate: figure,
  forCache: figure.describe("The share of the waiting requests that were at a replica with a full cache."),
  forSlot: figure.describe("The share at a replica with room in its cache, that ran as many as it ever did."),
});
export type PoolSide = z.infer<typeof poolSideSchema>;

const sideSchema = turnsSideSchema.extend({
  pool: poolSideSchema.nullable().describe("At these turns' moments. Null unless a replica was ready at half of them."),
});
export type Side = z.infer<typeof sideSchema>;

export const verdictSchema = z.object({
  cause: z
    .enum(["out_of_slots", "kv_cache_full", "prefix_cache_misses", "not_the_engine"])
    .nullable()
    .describe("Null where the evidence carries none."),
  isQueueing: z.boolean().describe("A queue holds much of the extra wait, whether or not its cause is known."),
  pools: z.array(z.string()).describe("The pools whose own figures show the cause. Empty if none does."),
  stage: z.enum(STAGES).nullable().describe("The stage that is furthest above the usual turns'."),
  slow: sideSchema,
  usual: sideSchema,
});
export type Verdict = z.infer<typeof verdictSchema>;

export const FEWEST_SLOW_TURNS = 5;
/** The queue is named when it holds this share of the extra wait. */
export const QUEUE_SHARE = 0.4;
/** One request often waits for the step under way to end. This many for each replica, on average, is a queue. */
const QUEUE_DEPTH = 0.5;
/** A queue this long is a cause even if the usual turns meet it too. */
const LONG_QUEUE = 2;
const MOST = 0.6;
const LITTLE = 0.25;

/** The wait for a first sentence is the model's decoding too. */
export const engineStages = (served: readonly ProviderStage[]): Stage[] =>
  served.includes("llm") ? [...served, "chunking"] : [...served];

/** A pool's state, averaged over the moments of some turns. */
export function poolSideOf(turnsAtTick: ReadonlyMap<number, number>, pool: readonly PoolAtTick[]): PoolSide | null {
  const met = pool.flatMap((at) => {
    const turns = turnsAtTick.get(at.tick);
    return turns && at.ready > 0 ? [{ at, turns }] : [];
  });
  if (met.length === 0 || sum(met.map(({ turns }) => turns)) < sum([...turnsAtTick.values()]) / 2) return null;
  type Figure = (at: PoolAtTick) => number | null;
  const ratio = (part: Figure, whole: Figure): number | null => {
    const known = met.filter(({ at }) => part(at) !== null && whole(at) !== null);
    const total = (of: Figure): number => sum(known.map(({ at, turns }) => turns * (of(at) ?? 0)));
    return total(whole) > 0 ? total(part) / total(whole) : null;
  };
  const [ready, waiting, one]: [Figure, Figure, Figure] = [(at) => at.ready, (at) => at.waiting, () => 1];
  return {
    waiting: ratio(waiting, ready),
    running: ratio((at) => at.running, ready),
    kvCacheUsage: ratio((at) => at.kvCacheUsage, one),
    prefixCacheHitRate: ratio(
      (at) => at.prefixCacheHits,
      (at) => at.prefixCacheQueries,
    ),
    forCache: ratio((at) => at.waitingForCache, waiting),
    forSlot: ratio((at) => at.waitingForSlot, waiting),
  };
}

const rise = (slow: number | null | undefined, usual: number | null | undefined): number | null =>
  typeof slow === "number" && typeof usual === "number" ? slow - usual : null;

export function judge(slowSide: Side, usualSide: Side, serving: Serving | null): Verdict {
  // A pool that nothing links to the turns can only back up a queue that they report themselves.
  const isLinked = serving?.link === "configured" || serving?.link === "model_name";
  const isWitness = isLinked || (serving?.link === "assumed" && slowSide.queueMs !== null);
  const [slow, usual] = isWitness
    ? [slowSide, usualSide]
    : [
        { ...slowSide, pool: null },
        { ...usualSide, pool: null },
      ];
  const growth = (one: Stage): number => (slow.stagesMs[one] ?? 0) - (usual.stagesMs[one] ?? 0);
  const extraMs = rise(slow.waitMs, usual.waitMs) ?? 0;
  const none: Verdict = { cause: null, isQueueing: false, pools: [], stage: null, slow, usual };
  if (Math.min(slow.turns, usual.turns) < FEWEST_SLOW_TURNS || extraMs <= 0) return none;

  const stage = STAGES.filter((one) => growth(one) > 0).sort((a, b) => growth(b) - growth(a))[0] ?? null;
  const engineShare = (rise(slow.engineMs, usual.engineMs) ?? 0) / extraMs;
  const queueShare = slow.queueMs === null ? null : (slow.queueMs - (usual.queueMs ?? 0)) / extraMs;
  const depth = slow.pool?.waiting ?? 0;
  const hasDepth = depth >= QUEUE_DEPTH;
  const isQueueing =
    queueShare === null
      ? hasDepth && engineShare >= 0.5 && depth >= Math.min(1.2 * (usual.pool?.waiting ?? 0), LONG_QUEUE)
      : queueShare >= QUEUE_SHARE || (engineShare >= 0.5 && (slow.queueMs ?? 0) >= (slow.waitMs ?? 0) / 2);
  const found = (cause: Verdict["cause"], isPools: boolean): Verdict => ({
    ...{ cause, isQueueing, stage, slow, usual },
    pools: isPools ? (serving?.pools ?? []) : [],
  });

  // A full cache evicts prefixes, and misses fill the slots, so each is asked before what it causes.
  if (isQueueing && hasDepth && (slow.pool?.forCache ?? 0) >= MOST) return found("kv_cache_full", true);
  const hitRateFell = (rise(usual.pool?.prefixCacheHitRate, slow.pool?.prefixCacheHitRate) ?? 0) >= LITTLE;
  const missesRose = rise(slow.cacheMissShare, usual.cacheMissShare);
  const isSlowerToStart = engineShare >= 0.5 && stage === "llm" && engineShare - (queueShare ?? 0) >= 0.15;
  if (isSlowerToStart && (missesRose === null ? hitRateFell : missesRose >= 0.4))
    return found("prefix_cache_misses", hitRateFell);
  if (isQueueing) return found(hasDepth && (slow.pool?.forSlot ?? 0) >= MOST ? "out_of_slots" : null, hasDepth);
  // An engine that is slow for every turn does not set the slowest apart, and is still not cleared.
  const engineOverMs = (slow.engineMs ?? 0) - (slow.engineAllowanceMs ?? 0);
  const isCleared = engineShare < LITTLE && engineOverMs < Math.max(slow.overBudgetMs ?? 0, extraMs) / 2;
  return found(isCleared && stage !== "other" ? "not_the_engine" : null, false);
}
