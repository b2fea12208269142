import { z } from "zod";
import { costFiguresSchema, modelCostSchema } from "../cost/cost";
import { unheardSchema } from "../cost/unheard";
import { PROVIDER_STAGES } from "../turns/turn";
import { filterQuery } from "./filter";
import type { Route } from "./route";

const currency = z.string().describe("The price list's currency, as an ISO 4217 code.");

const dearTurnSchema = z.object({
  id: z.string(),
  at: z.string(),
  conversationId: z.string(),
  requests: z.number(),
  cost: z.number(),
  stages: z.record(z.enum(PROVIDER_STAGES), z.number()).describe("What is known of each stage's cost."),
  isLowerBound: z.boolean(),
});
export type DearTurn = z.infer<typeof dearTurnSchema>;

export const billedSchema = z.object({ service: z.string(), calls: z.number(), usd: z.number() });

export const COST_ROUTES = {
  cost: {
    method: "GET",
    path: "/api/v1/cost",
    summary: "What the matching turns used and cost, by stage, and for the 200 busiest models.",
    input: filterQuery,
    reply: costFiguresSchema.extend({
      currency,
      hasPrices: z.boolean(),
      models: z.array(modelCostSchema),
      billed: z
        .array(billedSchema)
        .describe("What hosted platforms charged for the calls that ended. It is no part of `cost`."),
    }),
  },
  costSeries: {
    method: "GET",
    path: "/api/v1/cost/series",
    summary: "Cost over time. A bucket with no turns has null amounts.",
    input: filterQuery,
    reply: z.object({
      currency,
      bucketMs: z.number(),
      points: z.array(costFiguresSchema.extend({ at: z.string().describe("The bucket's start.") })),
    }),
  },
  costGroups: {
    method: "GET",
    path: "/api/v1/cost/groups",
    summary: "Cost for the 20 values of a dimension that cost the most.",
    input: filterQuery.safeExtend({ groupBy: z.string().min(1).default("service").describe("A dimension's name.") }),
    reply: z.object({
      currency,
      groupBy: z.string(),
      hasMore: z.boolean(),
      groups: z.array(costFiguresSchema.extend({ value: z.string().describe("Empty for turns that have none.") })),
    }),
  },
  costTurns: {
    method: "GET",
    path: "/api/v1/cost/turns",
    summary: "The 6 turns with the greatest known cost.",
    input: filterQuery,
    reply: z.object({ currency, turns: z.array(dearTurnSchema) }),
  },
  unheard: {
    method: "GET",
    path: "/api/v1/cost/unheard",
    summary: "Audio, tokens and money spent on speech that nobody heard.",
    input: filterQuery,
    reply: unheardSchema.extend({ currency }),
  },
} as const satisfies Record<string, Route>;
