// What history suggests for an SLO that is being written.
import { z } from "zod";
import { burnRateOf } from "../alerts/burn-windows";
import type { Counts } from "../alerts/tally";
import { countsSchema } from "./standing";

export const proposalSchema = countsSchema.extend({ thresholdMs: z.number() });
export type Proposal = z.infer<typeof proposalSchema>;

const STEPS = [10, 12, 15, 18, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90];
const ROUND_MS = [1, 10, 100, 1000].flatMap((scale) => STEPS.map((step) => step * scale));
/** A lower objective would hardly ever alert. */
const ROUND_OBJECTIVES = [0.999, 0.995, 0.99, 0.98, 0.95, 0.9, 0.85, 0.8];

/** One that history only just met would be missed half of the time. */
const MOST_SPENT = 0.5;

/** The round thresholds from a time up to about ten times as long. */
export const candidatesFrom = (leastMs: number): number[] =>
  ROUND_MS.filter((ms) => ms >= leastMs).slice(0, STEPS.length);

/** The first that would have left half of the budget, or else the first that would have been met at all. */
function firstWithRoom<Option>(options: readonly Option[], spentBy: (option: Option) => number | null): Option | null {
  const within = (most: number): Option | undefined => options.find((option) => (spentBy(option) ?? Infinity) <= most);
  return within(MOST_SPENT) ?? within(1) ?? null;
}

/** The candidates come tightest first. One that is met only because callers gave up before it is not proposed. */
export const proposeThreshold = (candidates: readonly Proposal[], objective: number): Proposal | null => {
  const total = candidates[0]?.total ?? 0;
  return firstWithRoom(candidates, (counts) =>
    burnRateOf({ total, bad: counts.bad + total - counts.total }, objective),
  );
};

/** Twenty good turns are no evidence for 99.9%, so an objective must allow at least one of them to be bad. */
export const proposeObjective = (counts: Counts): number | null =>
  firstWithRoom(
    ROUND_OBJECTIVES.filter((objective) => (burnRateOf({ ...counts, bad: 1 }, objective) ?? Infinity) <= 1),
    (objective) => burnRateOf(counts, objective),
  );
