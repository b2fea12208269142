import type { Row } from "../analysis/comparison";
import { metricOf, type MetricName } from "../analysis/metrics";
import { groupBy } from "../base/collections";

export interface Release {
  service: string;
  name: string;
  firstMs: number;
  lastMs: number;
}

export interface ReleasePair {
  candidate: Release;
  baseline: Release;
}

/** Each service's newest version, and the other that ran last. After a rollback, that is not the one taken back. */
export function releasePairs(releases: Iterable<Release>): ReleasePair[] {
  return [...groupBy(releases, ({ service }) => service).values()].flatMap((own) => {
    const [candidate, ...older] = own.sort((a, b) => b.firstMs - a.firstMs);
    const [baseline] = older.sort((a, b) => b.lastMs - a.lastMs);
    return candidate && baseline ? [{ candidate, baseline }] : [];
  });
}

/** What callers notice. A slower stage that they do not is no reason to alert. */
const NOTICED: MetricName[] = ["noAudio", "failed", "latencyP50", "latencyP95", "answerP95", "accuracy"];
const LEAST_SHARE = 0.01;

/**
 * The figures that are worse by a margin even at the kind end of their interval. Without the margin, a comparison that
 * is repeated every minute would in time come out "worse" by luck.
 */
export const clearlyWorse = (rows: readonly Row[], worseBy: number): Row[] =>
  NOTICED.flatMap((name) => rows.filter(({ metric }) => metric === name)).filter(({ metric, baseline, difference }) => {
    const { unit, isMoreBetter } = metricOf(metric);
    const leastLoss = isMoreBetter ? -(difference.high ?? Infinity) : (difference.low ?? -Infinity);
    return leastLoss > (unit === "ms" ? worseBy * (baseline.value ?? Infinity) : LEAST_SHARE);
  });
