// Each group gets an interval of its own for a metric, by call. The two then give the interval of their difference.
import { z } from "zod";
import { sampledShareSchema } from "../changes/change";
import { FEWEST_CALLS, type Mean } from "./by-call";
import { METRIC_NAMES, metricOf, type MetricName } from "./metrics";
import { studentLimit } from "./student";

/** The chance that luck alone makes any row of a comparison differ. The rows share it equally. */
const FALSE_ALARMS = 0.05;
const TAIL = FALSE_ALARMS / METRIC_NAMES.length / 2;

const figure = z.number().nullable();
const intervalSchema = z.object({
  value: figure.describe("Null is not reported."),
  low: figure.describe("Null where there are too few calls for a confidence interval."),
  high: figure,
});
export type Interval = z.infer<typeof intervalSchema>;

const estimateSchema = intervalSchema.extend({
  turns: z.number().describe("Those that report it."),
  calls: z.number(),
  isAtLeast: z.boolean().optional().describe("For cost: part of the usage is unpriced, and adds nothing here."),
});
export type Estimate = z.infer<typeof estimateSchema>;

const groupSchema = z.object({
  from: z.string().nullable(),
  to: z.string().nullable(),
  turns: z.number(),
  calls: z.number(),
  measuredAtClient: z.number().describe("Turns whose latency includes the network and playout."),
  fromFramework: z.number().describe("Turns that were timed by their framework's own spans."),
  asrIncludesSilence: z.boolean(),
});
export type Group = z.infer<typeof groupSchema>;

export const verdictSchema = z.enum([
  "better",
  "worse",
  "no_clear_difference",
  "too_few_calls",
  "not_reported",
  "partly_unpriced",
]);

const rowSchema = z.object({
  metric: z.enum(METRIC_NAMES),
  baseline: estimateSchema,
  candidate: estimateSchema,
  difference: intervalSchema.describe(
    "The candidate minus the baseline. A table's confidence intervals are simultaneous, at 95%.",
  ),
  verdict: verdictSchema,
});
export type Row = z.infer<typeof rowSchema>;

export const comparisonSchema = z.object({
  baseline: groupSchema,
  candidate: groupSchema,
  currency: z.string(),
  sampledShare: sampledShareSchema,
  rows: z.array(rowSchema),
});
export type Comparison = z.infer<typeof comparisonSchema>;

type Bounds = Pick<Interval, "low" | "high">;
const UNBOUNDED: Bounds = { low: null, high: null };

const reachOf = ({ callGroups }: Mean): number => studentLimit(TAIL, callGroups - 1);

export function meanBounds(mean: Mean): Bounds {
  if (mean.callGroups < FEWEST_CALLS) return UNBOUNDED;
  const margin = reachOf(mean) * Math.sqrt(mean.variance);
  return { low: mean.value - margin, high: mean.value + margin };
}

/** Wilson's interval, for as many independent turns as these are worth. */
export function shareBounds(mean: Mean, calls: number): Bounds {
  if (mean.callGroups < FEWEST_CALLS) return UNBOUNDED;
  const { value: share, variance, turns } = mean;
  const spread = share * (1 - share);
  // What never happened says nothing of how it clusters, so each call then counts once.
  const worth = spread === 0 ? calls : Math.min(spread / variance, turns);
  const pull = reachOf(mean) ** 2 / worth;
  const margin = Math.sqrt(pull * spread + pull ** 2 / 4);
  const bound = (sign: number): number => (share + pull / 2 + sign * margin) / (1 + pull);
  return { low: Math.min(Math.max(bound(-1), 0), share), high: Math.max(Math.min(bound(1), 1), share) };
}

/** The ranks whose percentiles bound this one (Woodruff's method), from the share of turns that lie above it. */
export function rankBounds(rank: number, shareAbove: Mean): Bounds {
  if (shareAbove.callGroups < FEWEST_CALLS) return UNBOUNDED;
  const variance = Math.max(shareAbove.variance, (rank * (1 - rank)) / shareAbove.turns);
  const margin = reachOf(shareAbove) * Math.sqrt(variance);
  return { low: rank > margin ? rank - margin : null, high: rank + margin < 1 ? rank + margin : null };
}

/** Each bound of the difference comes from the two bounds that push it that way, so a skew is kept. */
export function differenceOf(baseline: Interval, candidate: Interval): Interval {
  const [from, to] = [baseline.value, candidate.value];
  if (from === null || to === null) return { value: null, ...UNBOUNDED };
  const bound = (sign: number, ofBaseline: number | null, ofCandidate: number | null): number | null =>
    ofBaseline === null || ofCandidate === null
      ? null
      : to - from + sign * Math.hypot(ofBaseline - from, ofCandidate - to);
  return {
    value: to - from,
    low: bound(-1, baseline.high, candidate.low),
    high: bound(1, baseline.low, candidate.high),
  };
}

export function verdictOf({ value, low, high }: Interval, isMoreBetter = false): Row["verdict"] {
  if (value === null) return "not_reported";
  if (low !== null && low > 0) return isMoreBetter ? "better" : "worse";
  if (high !== null && high < 0) return isMoreBetter ? "worse" : "better";
  return low === null || high === null ? "too_few_calls" : "no_clear_difference";
}

export const rowsOf = (baseline: Record<MetricName, Estimate>, candidate: Record<MetricName, Estimate>): Row[] =>
  METRIC_NAMES.map((metric) => {
    const difference = differenceOf(baseline[metric], candidate[metric]);
    const verdict = verdictOf(difference, metricOf(metric).isMoreBetter);
    // What is unpriced can only add to a group's cost, so that group can be shown dearer, and nothing else.
    const isOpen =
      (baseline[metric].isAtLeast && verdict !== "better") || (candidate[metric].isAtLeast && verdict !== "worse");
    if (isOpen && verdict !== "not_reported")
      return {
        metric,
        baseline: baseline[metric],
        candidate: candidate[metric],
        difference: { value: null, ...UNBOUNDED },
        verdict: "partly_unpriced",
      };
    return { metric, baseline: baseline[metric], candidate: candidate[metric], difference, verdict };
  });
