import { z } from "zod";
import { groupBy } from "../base/collections";
import { countOf } from "../base/wording";

export const PROBLEM_REASONS = [
  "invalid_span",
  "trimmed_span",
  "bad_request",
  "real_in_demo",
  "denied",
  "too_large",
  "overloaded",
  "storage_failed",
  "unreadable_trace",
  "wrong_clock",
  "platform_failed",
  "invalid_metrics",
  "metrics_not_stored",
] as const;
export type ProblemReason = (typeof PROBLEM_REASONS)[number];

export const problemSchema = z.object({
  reason: z.enum(PROBLEM_REASONS),
  times: z.number(),
  spans: z.number().describe("0 where the request could not be read far enough to count them."),
  example: z.string(),
});
export type Problem = z.infer<typeof problemSchema>;

export function describeProblem({ reason, times, spans }: Problem): string {
  const requests = countOf(times, "request");
  const descriptions: Record<ProblemReason, string> = {
    invalid_span: `${countOf(spans, "span")} rejected as invalid`,
    trimmed_span: `${countOf(spans, "span")} stored without an attribute that exceeded a limit`,
    bad_request: `${requests} rejected as unreadable`,
    real_in_demo: `${countOf(spans, "span")} of real calls refused`,
    denied: `${requests} denied access and lost`,
    too_large: `${requests} rejected as too large`,
    overloaded: `${requests} refused for the sender to retry, because of overload`,
    storage_failed: `${countOf(spans, "span")} refused for the sender to retry, because storage failed`,
    unreadable_trace: `${countOf(times, "trace update")} stored but not processed into turns`,
    wrong_clock: "A sender's clock is wrong, so its turns show at the wrong time",
    platform_failed: `${countOf(times, "failure")} to get a hosted platform's report or recording`,
    invalid_metrics: `${requests} with engine metrics rejected in whole or part`,
    metrics_not_stored: `${countOf(times, "write")} of engine metrics delayed, because storage failed or fell behind`,
  };
  return descriptions[reason];
}

/** One entry for each reason, with the last example. */
export const tally = (problems: readonly Problem[]): Problem[] =>
  [...groupBy(problems, ({ reason }) => reason).values()].map((alike) =>
    alike.reduce((total, next) => ({ ...next, times: total.times + next.times, spans: total.spans + next.spans })),
  );
