import { z } from "zod";
import { changeSchema, sampledShareSchema } from "../changes/change";
import { summarySchema } from "../overview/summary";
import { providersSchema } from "../providers/providers";
import { filterQuery, oneOrMore, timeZoneParameter } from "./filter";
import type { Route } from "./route";

export const TIME_GROUPS = ["hour", "day"];

export const CHANGE_ROUTES = {
  changes: {
    method: "GET",
    path: "/api/v1/changes",
    summary: "What changed in each service in the range: when, in which stage, by how much, and why.",
    input: filterQuery,
    reply: z.object({
      changes: z.array(changeSchema).describe("Largest first, by total effect on callers' waiting time. At most 100."),
      sampledShare: sampledShareSchema,
    }),
  },
  providers: {
    method: "GET",
    path: "/api/v1/providers",
    summary:
      "Each stage's providers and models: provider latency, errors, retries and fallbacks, over time and compared with their baseline.",
    input: filterQuery,
    reply: providersSchema,
  },
  groups: {
    method: "GET",
    path: "/api/v1/groups",
    summary: "The summary for each value of up to two dimensions, or for each hour or day.",
    input: filterQuery.safeExtend({
      by: oneOrMore(z.string("name a dimension, hour or day").min(1))
        .refine((names) => names.length <= 2 && new Set(names).size === names.length, "give one or two different names")
        .describe("A dimension, `hour` or `day`. Give it twice for two."),
      timeZone: timeZoneParameter.describe("The time zone in which days begin."),
      limit: z.coerce.number().int().min(1).max(10_000).default(1000),
    }),
    reply: z.object({
      by: z.array(z.string()),
      groups: z
        .array(
          summarySchema.extend({
            values: z
              .record(z.string(), z.string())
              .describe("Keyed by name. An hour or a day is given by its start. Empty means no value."),
          }),
        )
        .describe("In order of time, and then the most turns first."),
      isComplete: z.boolean().describe("False if `limit` left some out."),
    }),
  },
} as const satisfies Record<string, Route>;
