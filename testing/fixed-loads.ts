// The breaking point the slow way: hold a load, sort the waits, read off the P99. It shares no code with the view.
import type { Turn } from "../lib/turns/turn";

export interface FixedLoad {
  calls: number;
  turns: number;
  p99Ms: number;
}

/** Callers all ring in the first seconds, and all hang up at the end. */
const EDGE_MS = 5000;

export function measureFixedLoad(calls: number, turns: Turn[]): FixedLoad {
  const times = turns.map(({ at }) => Date.parse(at));
  const [from, to] = [Math.min(...times) + EDGE_MS, Math.max(...times) - EDGE_MS];
  const waits = turns
    .filter(({ initiator, at }) => initiator === "user" && Date.parse(at) >= from && Date.parse(at) <= to)
    .flatMap(({ latencyMs, waitedMs }) => latencyMs ?? (waitedMs !== null && waitedMs > 1000 ? waitedMs : []))
    .sort((a, b) => a - b);
  return { calls, turns: waits.length, p99Ms: waits[Math.ceil(0.99 * waits.length) - 1] ?? NaN };
}

/** On the straight line between the last load within the budget and the next. NaN if there are no such two. */
export function breakingPointOf(loads: FixedLoad[], budgetMs: number): number {
  const held = loads.findLastIndex(({ p99Ms }) => p99Ms <= budgetMs);
  const [below, above] = [loads[held], loads[held + 1]];
  if (!below || !above) return NaN;
  return below.calls + ((above.calls - below.calls) * (budgetMs - below.p99Ms)) / (above.p99Ms - below.p99Ms);
}
