// Whether callers would notice a change.
import { meanOf, quantile, sortedValues, type Signal } from "./signal";
import { thinEvenly, type Rows } from "./turn-table";

/** The least relative size. What comes by degrees may be the day's rhythm, the more so if it also goes by degrees. */
export const LEAST_SIZE = {
  step: 0.12,
  unclear: 0.17,
  ramp: 0.2,
  wave: 0.3,
  /** A value's own turns may move by much, and all of the service's by little. */
  ofItsOwn: 0.25,
  whenBlamed: 0.05,
};

const MOST_TURNS = 3000;
const TURNS_FOR_P99 = 400;
/** A P99 must move this many times as far as a P50 or a P95 to count the same. */
const P99_DISCOUNT = 4;
/** Nobody hears less. */
const LEAST_MS = 40;
/** Failures count once they double, and rise by this share of turns. */
const LEAST_FAILING = 0.02;

/**
 * The share by which a stage moved the wait's P50, P95 or P99. Each turn is held against itself with the usual time
 * of the same rank in that stage, so that what the other stages did meanwhile does not count.
 */
export function relativeSize({ table, values, stage }: Signal, during: Rows, usual: Rows, sign: number): number {
  if (stage === null) {
    const [now, before] = [meanOf(values, during), meanOf(values, usual)];
    return now >= Math.max(2 * before, before + LEAST_FAILING) ? 1 : 0;
  }
  const ranked = thinEvenly(during, MOST_TURNS).toSorted((a, b) => (values[a] ?? 0) - (values[b] ?? 0));
  const usualTimes = sortedValues(values, usual);
  const waits = sortedValues(table.waitMs, ranked);
  const waitsOtherwise = new Float64Array(
    ranked.map(
      (row, rank) => (table.waitMs[row] ?? 0) - (values[row] ?? 0) + quantile(usualTimes, (rank + 0.5) / ranked.length),
    ),
  ).sort();
  const moved = (share: number): number => {
    const [now, otherwise] = [quantile(waits, share), quantile(waitsOtherwise, share)];
    const ms = sign * (now - otherwise);
    return ms < LEAST_MS ? 0 : ms / Math.max(Math.min(now, otherwise), LEAST_MS);
  };
  const hasP99 = Math.min(during.length, usual.length) >= TURNS_FOR_P99;
  return Math.max(moved(0.5), moved(0.95), hasP99 ? moved(0.99) / P99_DISCOUNT : 0);
}

const WORST_CALLS = 2;

/** One or two odd calls that happen to meet can move a percentile by themselves. */
export function withoutWorstCalls({ table, values }: Signal, during: Rows, usual: Rows): Rows {
  const usualMs = meanOf(values, thinEvenly(usual, MOST_TURNS));
  const excess = new Map<number | undefined, number>();
  for (const row of during)
    excess.set(table.calls[row], (excess.get(table.calls[row]) ?? 0) + (values[row] ?? 0) - usualMs);
  const worst = [...excess]
    .sort((a, b) => b[1] - a[1])
    .slice(0, WORST_CALLS)
    .map(([call]) => call);
  return during.filter((row) => !worst.includes(table.calls[row]));
}
