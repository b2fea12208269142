import { z } from "zod";
import { budgetSettingSchema, PRESET_NAMES, serviceBudgetSchema } from "../budget/budget";
import { heatmapSchema } from "../overview/heatmap";
import { nowSchema } from "../overview/now";
import { periodCountsSchema, periodSchema, trafficPointSchema } from "../overview/periods";
import { STAGES } from "../turns/turn";
import { filterQuery } from "./filter";
import { budgetParameter, type Route } from "./route";

const budgetedQuery = filterQuery.safeExtend({ budget: budgetParameter });
const serviceQuery = z.object({
  service: z.string("name one service").max(1000).describe("Required: the service.name whose budget it is."),
});

const standingSchema = serviceBudgetSchema.extend({
  ...periodCountsSchema.pick({ turns: true, coverage: true, latencyMs: true, overBudget: true, unanswered: true })
    .shape,
  heldToMs: z.number().describe("The total that overBudget is counted against: the preset's, if one was asked for."),
});
export type Standing = z.infer<typeof standingSchema>;

export const OVERVIEW_ROUTES = {
  overview: {
    method: "GET",
    path: "/api/v1/overview",
    summary: "Traffic, latency, turn-taking, queueing and errors. Each turn is held to its own service's budget.",
    input: budgetedQuery,
    reply: z.object({
      period: periodSchema,
      services: z.array(z.object({ service: z.string(), budgetMs: z.number(), sampleRate: z.number() })),
      suggestedPreset: z.enum(PRESET_NAMES).nullable().describe("A looser preset, when most turns are over budget."),
    }),
  },
  periodBefore: {
    method: "GET",
    path: "/api/v1/overview/before",
    summary: "The overview's figures for the equally long period that ends where the range starts.",
    input: budgetedQuery,
    reply: z.object({
      period: periodSchema.nullable(),
      missing: z
        .enum(["no_start", "no_turns", "partial"])
        .nullable()
        .describe("Why there is none: the range has no start, the period has no turns, or the data begins inside it."),
    }),
  },
  now: {
    method: "GET",
    path: "/api/v1/overview/now",
    summary: "What is wrong in the last five minutes, by service. Of the filters, only dimensions count.",
    input: budgetedQuery,
    reply: nowSchema,
  },
  traffic: {
    method: "GET",
    path: "/api/v1/overview/traffic",
    summary: "The overview's figures over time.",
    input: budgetedQuery,
    reply: z.object({ bucketMs: z.number(), points: z.array(trafficPointSchema) }),
  },
  stageSeries: {
    method: "GET",
    path: "/api/v1/series/stages",
    summary: "Each stage's mean share of the latency over time. In a bucket, they add up to the mean latency.",
    input: filterQuery,
    reply: z.object({
      bucketMs: z.number(),
      points: z.array(
        z.object({
          at: z.string().describe("The bucket's start."),
          measured: z.number(),
          meanMs: z.record(z.enum(STAGES), z.number().nullable()).describe("Null where no turn reports the stage."),
        }),
      ),
    }),
  },
  heatmap: {
    method: "GET",
    path: "/api/v1/heatmap",
    summary: "How many turns fell in each band of latency, over time.",
    input: filterQuery,
    reply: heatmapSchema,
  },
  budgets: {
    method: "GET",
    path: "/api/v1/budgets",
    summary: "Each service's budget, and how the matching turns stand against it.",
    input: budgetedQuery,
    reply: z.object({
      services: z.array(standingSchema).describe("Busiest first, then those that have a budget but no matching turn."),
      tiers: z.array(
        z.object({ underMs: z.number(), turns: z.number().describe("Measured turns that were quicker than this.") }),
      ),
    }),
  },
  editBudget: {
    method: "PUT",
    path: "/api/v1/budgets",
    summary: "Stores a service's budget, which then wins over the configuration file's.",
    input: serviceQuery,
    body: z.strictObject({ budget: budgetSettingSchema }),
    reply: serviceBudgetSchema,
  },
  resetBudget: {
    method: "DELETE",
    path: "/api/v1/budgets",
    summary: "Removes a service's stored budget, so that the configuration file's or the default one holds again.",
    input: serviceQuery,
    reply: serviceBudgetSchema,
  },
} as const satisfies Record<string, Route>;
