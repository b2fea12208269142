// Where an SLO stands: attainment, the budget that is left, and when it would run out.
import { z } from "zod";
import { burnRateOf, type Objective } from "../alerts/burn-windows";
import { minuteOf, type Counts } from "../alerts/tally";
import { sum } from "../base/collections";
import { durationMs } from "../base/duration";
import { withoutFloatError } from "../base/rounding";
import { coverageSchema, isIncomplete, type Coverage } from "../overview/coverage";

export const countsSchema = z.object({
  total: z.number().describe("Turns that are eligible for the indicator."),
  bad: z.number(),
});

export const sloPointSchema = countsSchema.extend({ at: z.string().describe("The bucket's start.") });
export type SloPoint = z.infer<typeof sloPointSchema>;

export const standingSchema = countsSchema.extend({
  from: z.string().describe("The window's start."),
  to: z.string(),
  firstTurnAt: z.string().nullable(),
  coverage: coverageSchema.describe("Of the turns in the window that pass its filter."),
  isPartial: z.boolean().describe("The counted turns begin well after the window does."),
  attainment: z.number().nullable().describe("Good turns over counted turns. Null with none, as are the next three."),
  isMet: z.boolean().nullable().describe("Never true while over 2% of the utterances are unmeasured, but null."),
  allowedBad: z.number().nullable().describe("The budget: how many of the counted turns the objective lets be bad."),
  budgetLeft: z.number().nullable().describe("1 is untouched, and below 0 is overspent."),
  recent: countsSchema.extend({ spanMs: z.number() }).describe("The latest turns, which the next two rest on."),
  burnRate: z.number().nullable().describe("Their bad share over the allowed share. Null with no recent turn."),
  runsOutAt: z
    .string()
    .nullable()
    .describe("When the objective would be missed if they went on so. Null if never, if it already is, or unknown."),
});
export type Standing = z.infer<typeof standingSchema>;

export interface Evidence {
  nowMs: number;
  firstMs: number | null;
  bucketMs: number;
  /** Oldest first. */
  points: readonly SloPoint[];
  recent: Standing["recent"];
  coverage: Coverage;
}

/** A quiet night at the window's start does not make its data partial. */
const LEAST_MISSING_SHARE = 0.02;

const allowedOf = (total: number, objective: number): number => withoutFloatError(total * (1 - objective));

const totalOf = (parts: readonly Counts[]): Counts => ({
  total: sum(parts.map(({ total }) => total)),
  bad: sum(parts.map(({ bad }) => bad)),
});

/**
 * The window rolls: while new turns come at the recent pace, the old ones leave it, and give back what they spent.
 * The spare budget is a straight line between the moments at which buckets leave, so its zero is found exactly.
 */
function runsOutMs({ nowMs, firstMs, bucketMs, points, recent }: Evidence, slo: Objective): number | null {
  const windowMs = durationMs(slo.window);
  const spareOf = ({ total, bad }: Counts): number => allowedOf(total, slo.objective) - bad;
  // Data that began a minute ago has not taken an hour to come.
  const recentFromMs = Math.max(minuteOf(nowMs - recent.spanMs), firstMs ?? nowMs);
  const pace = spareOf(recent) / Math.max(nowMs - recentFromMs, 1);
  const leaving = points.flatMap((point) => {
    const startMs = Date.parse(point.at);
    return [
      { untilMs: Math.max(startMs + windowMs, nowMs), spare: 0 },
      { untilMs: Math.min(startMs + bucketMs, nowMs) + windowMs, spare: spareOf(point) },
    ];
  });
  let [atMs, spare] = [nowMs, spareOf(totalOf(points))];
  for (const step of leaving) {
    const next = spare + pace * (step.untilMs - atMs) - step.spare;
    if (next < -1e-6) return atMs + ((step.untilMs - atMs) * Math.max(spare, 0)) / (spare - next);
    [atMs, spare] = [step.untilMs, next];
  }
  return null;
}

export function standingOf(evidence: Evidence, slo: Objective): Standing {
  const { nowMs, firstMs, points, recent, coverage } = evidence;
  const windowMs = durationMs(slo.window);
  const { total, bad } = totalOf(points);
  const spent = burnRateOf({ total, bad }, slo.objective);
  const isMet = spent === null || (spent <= 1 && isIncomplete(coverage)) ? null : spent <= 1;
  const time = (ms: number | null): string | null => (ms === null ? null : new Date(ms).toISOString());
  return {
    ...{ total, bad, isMet, recent, coverage },
    from: new Date(nowMs - windowMs).toISOString(),
    to: new Date(nowMs).toISOString(),
    firstTurnAt: time(firstMs),
    isPartial: firstMs !== null && nowMs - firstMs < windowMs * (1 - LEAST_MISSING_SHARE),
    attainment: total > 0 ? (total - bad) / total : null,
    allowedBad: total > 0 ? allowedOf(total, slo.objective) : null,
    budgetLeft: spent === null ? null : 1 - spent,
    burnRate: burnRateOf(recent, slo.objective),
    runsOutAt: time(isMet && recent.total > 0 ? runsOutMs(evidence, slo) : null),
  };
}

/** The share of the whole window's budget that is left after each bucket. The last is the standing's own. */
export function budgetOverTime(points: readonly SloPoint[], objective: number): (SloPoint & { left: number })[] {
  const allowed = allowedOf(totalOf(points).total, objective);
  let spent = 0;
  return points.map((point) => ({ ...point, left: 1 - (spent += point.bad) / allowed }));
}
