// Turns of one call share a caller, a network and a prompt, so ten of them are not ten pieces of evidence.
// Calls are dealt whole into a fixed number of lots, and uncertainty comes from how much the lots disagree.
// With few calls a lot is one call; with millions, the sums are still few.
import { sum } from "../collections";
import { studentTail } from "./student";

export const LOTS = 256;
/** Fewer calls than this show nothing, however many turns they have. */
export const FEWEST_CALLS = 5;

/** Some turns of a lot, and the sum of a figure over them. */
export interface Lot {
  turns: number;
  total: number;
}

export interface Mean {
  /** 0 with no turns. */
  value: number;
  turns: number;
  /** Those that have turns. */
  lots: number;
  variance: number;
}

/** The variance is the jackknife's, which leaves out a lot at a time: one long, odd call makes it large. */
export function meanByCall(allLots: readonly Lot[]): Mean {
  const lots = allLots.filter((lot) => lot.turns > 0);
  const [turns, total] = [sum(lots.map((lot) => lot.turns)), sum(lots.map((lot) => lot.total))];
  const value = turns > 0 ? total / turns : 0;
  if (lots.length < 2) return { value, turns, lots: lots.length, variance: Infinity };
  const shifts = lots.map((lot) => ((total - lot.total) / (turns - lot.turns) - value) ** 2);
  return { value, turns, lots: lots.length, variance: (sum(shifts) * (lots.length - 1)) / lots.length };
}

/** The chance of `some` lying this far above `others` by luck. */
export function chanceOfExcess(some: Mean, others: Mean): number {
  const lots = Math.min(some.lots, others.lots);
  if (lots < FEWEST_CALLS || some.value <= others.value) return 1;
  // A handful of calls can agree by luck, so they are taken to vary at least as much as the others do.
  const variance = Math.max(some.variance, (others.variance * others.lots) / some.lots) + others.variance;
  return studentTail((some.value - others.value) / Math.sqrt(variance), lots - 1);
}
