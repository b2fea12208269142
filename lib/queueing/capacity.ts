import { z } from "zod";
import { sum } from "../base/collections";
import { TURNS_FOR_P99, type Spread } from "../base/percentile";
import { PRESET_NAMES, PRESETS, type PresetName } from "../budget/budget";
import { changeSchema } from "../changes/change";
import { spreadSchema } from "../overview/summary";
import { crossingOf, drawnCrossingOf } from "./breaking-point";

/** The turns at one load. `over` has an entry for their own budget, and then one for each preset. */
export interface LoadLevel {
  load: number;
  waitMs: Spread;
  queueMs: Spread;
  totalWaitMs: number;
  /** The part of that spent in the engine's stages. */
  totalEngineMs: number;
  over: { turns: number; waitMs: number; engineMs: number }[];
}

const load = z.number().nullable();

const limitSchema = z.object({
  state: z.enum([
    "found",
    "roughly",
    "not_reached",
    "missed_when_idle",
    "missed_throughout",
    "not_the_engine",
    "too_few_turns",
  ]),
  breakingPoint: load.describe("The load at which the P99 passes the budget. Null unless `found`."),
  low: load.describe(
    "With `high`, an 80% confidence interval for it, widened to hold where the drawn P99 crosses. Null where the data sets no bound.",
  ),
  high: load,
  lightMissShare: load.describe("The share of turns over budget below half the breaking point. Null unless `found`."),
  safeLoad: load.describe("What replicas are counted by: the breaking point, or else a load that was seen to hold."),
});
export type Limit = z.infer<typeof limitSchema>;

export const capacitySchema = limitSchema.extend({
  budgetMs: z
    .number()
    .nullable()
    .describe("Null where services' budgets differ, and each turn is compared with its own."),
  isPerReplica: z.boolean().describe("A load is concurrent calls per ready replica, or else concurrent calls in all."),
  countedEveryMs: z.number().describe("A turn gets the load at the nearest of moments that are this far apart."),
  turns: z.number(),
  turnsLeftOut: z.number().describe("Turns at moments when no replica was known to be ready, or in `changesLeftOut`."),
  changesLeftOut: z.array(changeSchema).describe("Trouble that load did not cause."),
  levels: z.array(z.object({ load: z.number(), waitMs: spreadSchema, queueMs: spreadSchema })),
  peak: z
    .object({ at: z.string(), load: z.number(), calls: z.number(), replicas: z.number().nullable() })
    .nullable()
    .describe("The highest load in the 24 hours up to the range's last turn."),
  headroom: load.describe("The share of the breaking point that the peak left free. Negative if it was past it."),
  looser: limitSchema
    .extend({ preset: z.enum(PRESET_NAMES) })
    .nullable()
    .describe("For a budget that is missed when idle: the same for the tightest preset that is not."),
});
export type Capacity = z.infer<typeof capacitySchema>;

/** Up to this load, a miss is not for want of replicas. */
const IDLE_LOAD = 3;
const FEWEST_OVER = 5;
/** The first turn or two of a steady run do not make it a run at light load. */
const FEWEST_AT_A_LOAD = 5;
/** A breaking point needs this many turns within a quarter of it. */
const NEARBY_TURNS = 30;
/**
 * The drawn P99 of a few turns crosses late, and the fit tends to be early. So the fit is pulled towards it by up to
 * `pull`, until it is `near`. If it is still over `most` away, the data cannot say.
 */
const FROM_DRAWN = { pull: 0.03, near: 0.05, most: 0.12 };
const NO_LIMIT = { breakingPoint: null, low: null, high: null, safeLoad: null, lightMissShare: null };

const tenths = (value: number): number => Math.round(10 * value) / 10;
const keptNear = (value: number, other: number, share: number): number =>
  Math.min(Math.max(value, other * (1 - share)), other * (1 + share));
const turnsIn = (levels: readonly LoadLevel[]): number => sum(levels.map(({ waitMs }) => waitMs.count));

/** Loads are grouped by this, so that there are never many. */
export const levelOf = (load: number): number =>
  load < 5 ? Math.max(Math.round(2 * load) / 2, 0.5) : load < 50 ? Math.round(load) : roundToStep(load);

function roundToStep(load: number): number {
  const step = 2 * 10 ** Math.floor(Math.log10(load / 50));
  return Math.round(load / step) * step;
}

/** Whether the turns over budget under load lost their time in the engine. A slow tool at rush hour does not count. */
function isEnginesDoing(levels: readonly LoadLevel[], budget: number, point: number): boolean {
  const light = levels.filter(({ load }, index) => load < point || index === 0);
  const over = levels.flatMap((level) => (level.load >= point ? (level.over[budget] ?? []) : []));
  const [lightTurns, overTurns] = [turnsIn(light), sum(over.map(({ turns }) => turns))];
  const waitRise =
    sum(over.map((one) => one.waitMs)) / overTurns - sum(light.map((one) => one.totalWaitMs)) / lightTurns;
  const engineRise =
    sum(over.map((one) => one.engineMs)) / overTurns - sum(light.map((one) => one.totalEngineMs)) / lightTurns;
  return engineRise >= waitRise / 2;
}

/** `levels` are in order of load. `budget` is a place in their `over`. */
export function limitOf(levels: readonly LoadLevel[], budget = 0): Limit {
  const counts = levels.map(({ load, waitMs, over }) => ({
    load,
    turns: waitMs.count,
    overBudget: over[budget]?.turns ?? 0,
  }));
  const reaching = (turns: number): LoadLevel | undefined =>
    levels.find((_, index) => turnsIn(levels.slice(0, index + 1)) >= turns);
  const [lightest, heaviest] = [reaching(FEWEST_AT_A_LOAD), levels.at(-1)];
  const [turns, overTurns] = [turnsIn(levels), sum(counts.map(({ overBudget }) => overBudget))];
  if (!lightest || !heaviest || turns < TURNS_FOR_P99) return { ...NO_LIMIT, state: "too_few_turns" };
  if (overTurns < FEWEST_OVER && overTurns > turns / 100) return { ...NO_LIMIT, state: "too_few_turns" };

  const { low, middle, high } = crossingOf(counts);
  if (middle > heaviest.load || overTurns < FEWEST_OVER) {
    // A load that only a few turns met was not seen to hold.
    const wellTried = levels.findLast((_, index) => turnsIn(levels.slice(index)) >= TURNS_FOR_P99) ?? lightest;
    return { ...NO_LIMIT, state: "not_reached", safeLoad: wellTried.load };
  }
  if (middle <= lightest.load) {
    const { queueMs, waitMs } = reaching(NEARBY_TURNS) ?? lightest;
    const isUnqueued = queueMs.p95 !== null && queueMs.p95 < (waitMs.p50 ?? 0) / 10;
    return { ...NO_LIMIT, state: lightest.load <= IDLE_LOAD || isUnqueued ? "missed_when_idle" : "missed_throughout" };
  }
  if (!isEnginesDoing(levels, budget, middle)) return { ...NO_LIMIT, state: "not_the_engine" };
  const drawn = drawnCrossingOf(counts) ?? middle;
  const point = keptNear(keptNear(middle, drawn, FROM_DRAWN.near), middle, FROM_DRAWN.pull);
  const least = Math.min(low, drawn);
  const bounds = {
    low: least > lightest.load ? tenths(least) : null,
    high: tenths(Math.min(Math.max(high, drawn), heaviest.load)),
  };
  const nearby = turnsIn(levels.filter(({ load }) => Math.abs(load - middle) <= middle / 4));
  if (nearby < NEARBY_TURNS || low < middle / 2 || Math.abs(point / drawn - 1) > FROM_DRAWN.most)
    return { ...bounds, state: "roughly", breakingPoint: null, safeLoad: bounds.low, lightMissShare: null };
  const light = counts.filter(({ load }) => load < middle / 2);
  const lightMissShare =
    light.length > 0 ? sum(light.map((one) => one.overBudget)) / sum(light.map((one) => one.turns)) : null;
  return { ...bounds, state: "found", breakingPoint: tenths(point), safeLoad: tenths(point), lightMissShare };
}

export function looserLimit(levels: readonly LoadLevel[], budgetMs: number): (Limit & { preset: PresetName }) | null {
  for (const [index, preset] of PRESET_NAMES.entries()) {
    if (PRESETS[preset].totalMs <= budgetMs) continue;
    const limit = limitOf(levels, index + 1);
    if (limit.safeLoad !== null) return { ...limit, preset };
  }
  return null;
}

export const headroomOf = (peak: Capacity["peak"], { breakingPoint }: Limit): number | null =>
  peak && breakingPoint !== null ? 1 - peak.load / breakingPoint : null;

/** The capacity to plan by: that of the looser budget, where the turns' own is missed whatever the load. */
export function plannable(capacity: Capacity): Capacity {
  if (!capacity.looser) return capacity;
  const { preset, ...limit } = capacity.looser;
  return {
    ...capacity,
    ...limit,
    budgetMs: PRESETS[preset].totalMs,
    headroom: headroomOf(capacity.peak, limit),
    looser: null,
  };
}

/** Null unless the data says what one replica holds. */
export const replicasFor = (
  calls: number,
  { safeLoad, isPerReplica }: Pick<Capacity, "safeLoad" | "isPerReplica">,
): number | null => (isPerReplica && safeLoad !== null ? Math.ceil(calls / safeLoad) : null);
