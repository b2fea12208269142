// What looks like a change and is none: the same hours of every day, and more callers of a kind that is always slower.
import { DAY_MS, HOUR_MS } from "../base/duration";
import type { Scene } from "./blame";
import { countHits, passing, shareOf, type Counts } from "./exceedance";
import { isSetUp } from "./suspects";
import { rowsBetween, thinByCall, thinEvenly, timeAt, type Rows } from "./turn-table";

const DAYS = [-7, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7];
const LONGEST_MS = 20 * HOUR_MS;
const FEWEST_TURNS = 20;
const MOST_TURNS = 8000;

/** Whether most other days rise by at least half as much in the same hours, and at least `fewestDays` do. */
export function recursDaily({ signal, threshold, during, usual }: Scene, history: Rows, fewestDays: number): boolean {
  const { table } = signal;
  const [fromMs, toMs] = [timeAt(table, during[0]), timeAt(table, during.at(-1)) + 1];
  if (toMs - fromMs > LONGEST_MS) return false;
  const hitShare = (rows: Rows): number => shareOf(countHits(thinEvenly(rows, 1000), passing(signal, threshold)));
  const rise = hitShare(during) - hitShare(usual);
  const rises = DAYS.flatMap((day) => {
    const between = (startMs: number, endMs: number): Rows =>
      rowsBetween(table, history, startMs + day * DAY_MS, endMs + day * DAY_MS);
    const [same, otherHours] = [
      between(fromMs, toMs),
      day < 0 ? between(toMs, fromMs + DAY_MS) : between(toMs - DAY_MS, fromMs),
    ];
    return Math.min(same.length, otherHours.length) < FEWEST_TURNS ? [] : hitShare(same) - hitShare(otherHours);
  });
  const alike = rises.filter((one) => one >= rise / 2).length;
  return alike >= fewestDays && alike > rises.length / 2;
}

/** Whether over half of the rise goes once each caller is held against the usual of their own kind (standardisation). */
export function isMixOfCallers({ signal, threshold, ...scene }: Scene): boolean {
  const { table } = signal;
  const isHit = passing(signal, threshold);
  const [during, usual] = [thinEvenly(scene.during, MOST_TURNS), thinByCall(table, scene.usual, MOST_TURNS)];
  const usualShare = shareOf(countHits(usual, isHit));
  const rise = shareOf(countHits(during, isHit)) - usualShare;
  return table.dimensions.some(({ name, codes }) => {
    if (isSetUp(name)) return false;
    const kinds = new Map<number, Counts & { firstPlace: number; calls: Set<number> }>();
    for (const [place, row] of usual.entries()) {
      const code = codes[table.sets[row] ?? 0] ?? 0;
      const kind = kinds.get(code) ?? { turns: 0, hits: 0, firstPlace: place, calls: new Set() };
      if (kind.turns++ === 0) kinds.set(code, kind);
      if (isHit(row)) kind.hits++;
      if (kind.calls.size < 3) kind.calls.add(table.calls[row] ?? 0);
    }
    let expected = 0;
    for (const row of during) {
      const kind = kinds.get(codes[table.sets[row] ?? 0] ?? 0);
      // A kind that came only lately has no usual yet.
      expected += kind && kind.calls.size >= 3 && kind.firstPlace < 0.6 * usual.length ? shareOf(kind) : usualShare;
    }
    return expected / during.length - usualShare > rise / 2;
  });
}
