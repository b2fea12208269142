import { isPresent } from "./collections";

export type Spread = { count: number } & Record<"p50" | "p95" | "p99" | "max", number | null>;

/** A P99 that rests on fewer turns than this is simply the slowest one. */
export const TURNS_FOR_P99 = 100;

/** The smallest value that at least `percent` of the sorted values do not exceed. */
export const nearestRank = (sorted: readonly number[], percent: number): number | null =>
  sorted[Math.max(Math.ceil((sorted.length * percent) / 100), 1) - 1] ?? null;

/** Nulls are left out: what was not reported is not a zero. */
export function spreadOf(values: readonly (number | null)[]): Spread {
  const sorted = values.filter(isPresent).sort((a, b) => a - b);
  const at = (percent: number): number | null => nearestRank(sorted, percent);
  return { count: sorted.length, p50: at(50), p95: at(95), p99: at(99), max: at(100) };
}
