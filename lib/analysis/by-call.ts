// Turns of one call share a caller, a network and a prompt, so ten of them are not ten pieces of evidence.
// Calls are dealt whole into a fixed number of jackknife groups, and uncertainty comes from how much the jackknife groups disagree.
// With few calls a group is one call; with millions, the sums are still few.
import { sum } from "../base/collections";
import type { Column, Rows, TurnTable } from "../changes/turn-table";
import { studentTail } from "./student";

export const JACKKNIFE_GROUPS = 256;
/** Fewer calls than this show nothing, however many turns they have. */
export const FEWEST_CALLS = 5;

/** Some turns of a group, and the sum of a figure over them. */
export interface CallGroup {
  turns: number;
  total: number;
}

export interface Mean {
  /** 0 with no turns. */
  value: number;
  turns: number;
  /** Those that have turns. */
  callGroups: number;
  variance: number;
}

/** The variance is the jackknife's, which leaves out a group at a time: one long, odd call makes it large. */
export function meanByCall(allGroups: readonly CallGroup[]): Mean {
  const callGroups = allGroups.filter((callGroup) => callGroup.turns > 0);
  const [turns, total] = [
    sum(callGroups.map((callGroup) => callGroup.turns)),
    sum(callGroups.map((callGroup) => callGroup.total)),
  ];
  const value = turns > 0 ? total / turns : 0;
  if (callGroups.length < 2) return { value, turns, callGroups: callGroups.length, variance: Infinity };
  const shifts = callGroups.map((callGroup) => ((total - callGroup.total) / (turns - callGroup.turns) - value) ** 2);
  return {
    value,
    turns,
    callGroups: callGroups.length,
    variance: (sum(shifts) * (callGroups.length - 1)) / callGroups.length,
  };
}

/** Of the rows that report it. */
export function meanOfRows({ callHashes }: Pick<TurnTable, "callHashes">, column: Column, rows: Rows): Mean {
  const groups = Array.from({ length: JACKKNIFE_GROUPS }, () => ({ turns: 0, total: 0 }));
  for (const row of rows) {
    const [group, value] = [groups[(callHashes[row] ?? 0) % JACKKNIFE_GROUPS], column[row]];
    if (!group || typeof value !== "number") continue;
    group.turns++;
    group.total += value;
  }
  return meanByCall(groups);
}

/** The chance of `some` lying this far above `others` by luck. */
export function chanceOfExcess(some: Mean, others: Mean): number {
  const callGroups = Math.min(some.callGroups, others.callGroups);
  if (callGroups < FEWEST_CALLS || some.value <= others.value) return 1;
  // A handful of calls can agree by luck, so they are taken to vary at least as much as the others do.
  const variance = Math.max(some.variance, (others.variance * others.callGroups) / some.callGroups) + others.variance;
  return studentTail((some.value - others.value) / Math.sqrt(variance), callGroups - 1);
}
