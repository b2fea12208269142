// Every test here asks how often turns pass a threshold. That needs no shape of distribution, sees a change in the
// tail as well as one in the middle, and gives one huge wait no more weight than any other slow one.
import { countBefore } from "../base/collections";
import { quantile, sortedValues, type Signal } from "./signal";
import type { Rows, RowTest, TurnTable } from "./turn-table";

export interface Threshold {
  limit: number;
  /** 1 where turns above the limit are the hits, and -1 where the others are. */
  sign: number;
}

export interface Counts {
  turns: number;
  hits: number;
}

export const passing =
  ({ values }: Pick<Signal, "values">, { limit, sign }: Threshold): RowTest =>
  (row) =>
    (values[row] ?? 0) > limit === sign > 0;

/** The binomial log-likelihood ratio of some counts against the hits expected of them. */
export function surprise(turns: number, hits: number, expected: number): number {
  const term = (seen: number, due: number): number => (seen > 1e-9 ? seen * Math.log(seen / Math.max(due, 1e-9)) : 0);
  return term(hits, expected) + term(turns - hits, turns - expected);
}

/** Half of the G statistic. It is 0 unless `some` have the higher share of hits. */
export function logLikelihoodRatio(some: Counts, others: Counts): number {
  if (!(some.hits * others.turns > others.hits * some.turns)) return 0;
  const share = (some.hits + others.hits) / (some.turns + others.turns);
  return (
    surprise(some.turns, some.hits, share * some.turns) + surprise(others.turns, others.hits, share * others.turns)
  );
}

export function countHits(rows: Rows, isHit: RowTest): Counts {
  let hits = 0;
  for (const row of rows) if (isHit(row)) hits++;
  return { turns: rows.length, hits };
}

export const shareOf = ({ turns, hits }: Counts): number => hits / turns;

export function countByCall(table: TurnTable, rows: Rows, isHit: RowTest): Map<number, Counts> {
  const calls = new Map<number, Counts>();
  for (const row of rows) {
    const call = table.calls[row] ?? 0;
    const counts = calls.get(call) ?? { turns: 0, hits: 0 };
    if (counts.turns++ === 0) calls.set(call, counts);
    if (isHit(row)) counts.hits++;
  }
  return calls;
}

export interface Clustering {
  /** How many times the binomial's variance the calls show. */
  dispersion: number;
  /** The intraclass correlation: 1 where a call's turns are hit all or none. */
  correlation: number;
}

export function clusteringOf(table: TurnTable, rows: Rows, isHit: RowTest): Clustering {
  const share = shareOf(countHits(rows, isHit));
  let [squares, pairs] = [0, 0];
  for (const { turns, hits } of countByCall(table, rows, isHit).values()) {
    squares += (hits - share * turns) ** 2;
    pairs += turns * (turns - 1);
  }
  const dispersion = Math.max(squares / (rows.length * share * (1 - share)) || 1, 1);
  return { dispersion, correlation: Math.min(((dispersion - 1) * rows.length) / pairs || 0, 1) };
}

/** What a turn is worth as evidence, by Kish's design effect. */
export const weightInCall = (turns: number, correlation: number): number => 1 / (1 + (turns - 1) * correlation);

/** As many independent turns as these are worth. */
export function effectiveCounts(table: TurnTable, rows: Rows, isHit: RowTest, correlation: number): Counts {
  const total = { turns: 0, hits: 0 };
  for (const { turns, hits } of countByCall(table, rows, isHit).values()) {
    total.turns += turns * weightInCall(turns, correlation);
    total.hits += hits * weightInCall(turns, correlation);
  }
  return total;
}

const EVENTS_FOR_CORRELATION = 25;
const LEAST_CORRELATION = 0.03;

/** How turns of one call go together in ordinary traffic. A threshold that hardly any turn passes is drawn in. */
export function usualCorrelation(signal: Signal, usual: Rows, { limit }: Threshold): number {
  const sorted = sortedValues(signal.values, usual, Infinity);
  const edge = Math.min(EVENTS_FOR_CORRELATION / sorted.length, 0.5);
  const drawnIn = Math.min(Math.max(limit, quantile(sorted, edge)), quantile(sorted, 1 - edge));
  const { correlation } = clusteringOf(signal.table, usual, passing(signal, { limit: drawnIn, sign: 1 }));
  return Math.max(correlation, LEAST_CORRELATION);
}

const SHARES = [0.005, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995];

function countAbove(sorted: Float64Array, limit: number): number {
  return sorted.length - countBefore(sorted, (value) => Number(value > limit), 1);
}

/** The threshold that best tells some turns from the usual ones. */
export function bestThreshold({ values }: Signal, during: Rows, usual: Rows, sign: number): Threshold {
  const sides = [sortedValues(values, during), sortedValues(values, usual)] as const;
  const countsAt = (sorted: Float64Array, limit: number): Counts => {
    const above = countAbove(sorted, limit);
    return { turns: sorted.length, hits: sign > 0 ? above : sorted.length - above };
  };
  const quantiles = [...new Set(sides.flatMap((sorted) => SHARES.map((share) => quantile(sorted, share))))];
  const sorted = quantiles.sort((a, b) => a - b);
  // Between two of them, so that a clean gap is cut in its middle. Such a cut wins a tie.
  const middles = sorted.slice(1).map((limit, place) => (limit + (sorted[place] ?? limit)) / 2);
  let best = { limit: sorted[0] ?? 0, ratio: -1 };
  for (const limit of [...middles, ...sorted]) {
    const ratio = logLikelihoodRatio(countsAt(sides[0], limit), countsAt(sides[1], limit));
    if (ratio > best.ratio) best = { limit, ratio };
  }
  return { limit: best.limit, sign };
}
