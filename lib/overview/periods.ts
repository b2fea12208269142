import { z } from "zod";
import { MINUTE_MS } from "../base/duration";
import { formatCount } from "../base/wording";
import { coverageSchema } from "./coverage";
import { spreadSchema } from "./summary";

/** A call that has not been seen to end counts as going on for this long after its last known moment. */
export const CALL_QUIET_MS = MINUTE_MS;

const perSecond = z.number().nullable().describe("Scaled up by each service's sampleRate.");

/** The counts are of the turns that were received, so each figure can be traced to its turns. */
export const periodCountsSchema = z.object({
  turns: z.number(),
  userTurns: z.number(),
  coverage: coverageSchema,
  fromFramework: z.number().describe("Turns that were timed by their framework's own spans, which understate latency."),
  fromAddOn: z.number().describe("Turns that were timed by the Python add-on."),
  latencyMs: spreadSchema,
  overBudget: z.number().describe("Measured turns that were over their own service's budget."),
  judged: z.number(),
  clean: z.number(),
  unanswered: z.number(),
  failed: z.number().describe("Turns in which a request ended with an error."),
  answers: z.number().describe("Answers with audio, from sources that can tell a barge-in."),
  answersBargedInto: z.number(),
  queueMs: spreadSchema.describe("Of the turns that report a queue time."),
});
export type PeriodCounts = z.infer<typeof periodCountsSchema>;

export const periodSchema = periodCountsSchema.extend({
  from: z.string().describe("The range's start, or the first turn's time if no turn is older."),
  to: z.string().describe("The range's end, or now."),
  turnsPerSecond: perSecond,
  callsInProgress: z.number().describe("At `to`, and scaled up by each service's sampleRate."),
});
export type Period = z.infer<typeof periodSchema>;

export const trafficPointSchema = periodCountsSchema.extend({
  at: z.string().describe("The bucket's start."),
  turnsPerSecond: perSecond,
});
export type TrafficPoint = z.infer<typeof trafficPointSchema>;

/** A rate over less than a second says nothing. */
export const ratePerSecond = (count: number, ms: number): number | null => (ms < 1000 ? null : (1000 * count) / ms);

/** Over the part of a bucket that the range covers. A sliver has no rate: its turns may still be on their way. */
export function bucketRate(
  count: number,
  startMs: number,
  bucketMs: number,
  fromMs: number,
  toMs: number,
): number | null {
  const coveredMs = Math.min(startMs + bucketMs, toMs) - Math.max(startMs, fromMs);
  return coveredMs < Math.min(bucketMs, MINUTE_MS) ? null : ratePerSecond(count, coveredMs);
}

const twoDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });

const RATE_UNITS = [
  ["second", 1],
  ["minute", 60],
  ["hour", 3600],
] as const;

/** The shortest unit in which a rate is at least 1, and how a rate per second is written in it. */
export function rateUnitFor(perSecond: number): { unit: string; format: (perSecond: number) => string } {
  const [unit, seconds] = RATE_UNITS.find(([, length]) => perSecond * length >= 1) ?? ["day", 86_400];
  return {
    unit,
    format: (rate) => (rate * seconds < 10 ? twoDigits.format(rate * seconds) : formatCount(rate * seconds)),
  };
}
