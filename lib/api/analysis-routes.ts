import { z } from "zod";
import { comparisonSchema } from "../analysis/comparison";
import { whySlowSchema } from "../analysis/why-slow";
import { filterQuery, msParameter, timeParameter } from "./filter";
import { budgetParameter, type Route } from "./route";

export const ANALYSIS_ROUTES = {
  whySlow: {
    method: "GET",
    path: "/api/v1/why-slow",
    summary: "Why the selected turns are slower than the other matching ones. By default, those over budget.",
    input: filterQuery
      .safeExtend({
        budget: budgetParameter,
        selectedFrom: timeParameter.optional().describe("ISO 8601, inclusive."),
        selectedTo: timeParameter.optional().describe("ISO 8601, exclusive."),
        selectedMinMs: msParameter.optional().describe("The minimum wait, inclusive."),
        selectedMaxMs: msParameter.optional().describe("Exclusive."),
      })
      .refine(({ selectedMinMs = 0, selectedMaxMs = Infinity }) => selectedMinMs <= selectedMaxMs, {
        path: ["selectedMinMs"],
        error: "must not be above selectedMaxMs",
      }),
    reply: whySlowSchema,
  },
  comparison: {
    method: "GET",
    path: "/api/v1/comparison",
    summary:
      "Compares two values of a dimension, or the range with another period. Confidence intervals are clustered by call.",
    input: filterQuery.safeExtend({
      compareBy: z.string().min(1).optional().describe("A dimension. Without it, two periods are compared."),
      baselineValue: z.string().optional().describe("Empty for the turns that lack the dimension."),
      candidateValue: z.string().optional(),
      baselineFrom: timeParameter
        .optional()
        .describe("By default, the period as long as the range just before it; a range with no start is halved."),
      baselineTo: timeParameter.optional().describe("By default, as far after baselineFrom as the range is long."),
    }),
    reply: comparisonSchema,
  },
  likelyPairs: {
    method: "GET",
    path: "/api/v1/comparison/pairs",
    summary: "Pairs worth comparing: the latest two releases, and the two most common values of some dimensions.",
    input: filterQuery,
    reply: z.object({
      pairs: z.array(
        z.object({
          name: z.string(),
          baseline: z.string(),
          candidate: z.string(),
          services: z
            .array(z.string())
            .nullable()
            .describe("Limit the comparison to these services, because the others ran only one of the two."),
        }),
      ),
    }),
  },
} as const satisfies Record<string, Route>;
