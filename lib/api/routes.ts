// The core routes, and the table of them all.
import { z } from "zod";
import { breakdownSchema } from "../budget/breakdown";
import { spreadSchema, summarySchema } from "../overview/summary";
import { problemSchema } from "../spans/problems";
import { ACCESS_ROUTES } from "./access-routes";
import { ALERT_ROUTES } from "./alert-routes";
import { ANALYSIS_ROUTES } from "./analysis-routes";
import { CHANGE_ROUTES } from "./change-routes";
import { CHANNEL_ROUTES } from "./channel-routes";
import { COST_ROUTES } from "./cost-routes";
import { DATA_ROUTES } from "./data-routes";
import { DETAIL_ROUTES } from "./detail-routes";
import { ENGINE_ROUTES } from "./engine-routes";
import { filterQuery } from "./filter";
import { LIST_ROUTES } from "./list-routes";
import { OVERVIEW_ROUTES } from "./overview-routes";
import { QUEUEING_ROUTES } from "./queueing-routes";
import { REPORT_ROUTES } from "./report-routes";
import { budgetParameter, type Route } from "./route";
import { SLO_ROUTES } from "./slo-routes";
import { SOURCE_ROUTES } from "./source-routes";
import { TURN_TAKING_ROUTES } from "./turn-taking-routes";

const seriesPointSchema = z.object({ at: z.string().describe("The bucket's start."), latencyMs: spreadSchema });
export type SeriesPoint = z.infer<typeof seriesPointSchema>;

export const CORE_ROUTES = {
  summary: {
    method: "GET",
    path: "/api/v1/summary",
    summary: "Percentiles, turn-taking and overlaps of the matching turns.",
    input: filterQuery,
    reply: summarySchema,
  },
  breakdown: {
    method: "GET",
    path: "/api/v1/breakdown",
    summary: "The summary, with each stage against its budget.",
    input: filterQuery.safeExtend({ budget: budgetParameter }),
    reply: z.object({
      summary: summarySchema,
      breakdown: breakdownSchema,
      budgetsDiffer: z.boolean().describe("The matching services have different budgets, so the default one is used."),
    }),
  },
  series: {
    method: "GET",
    path: "/api/v1/series",
    summary: "Latency percentiles over time. A bucket with no turns has a count of 0.",
    input: filterQuery,
    reply: z.object({ bucketMs: z.number(), points: z.array(seriesPointSchema) }),
  },
  dimensions: {
    method: "GET",
    path: "/api/v1/dimensions",
    summary: "The dimensions of the matching turns, each with its 50 most common values.",
    input: filterQuery,
    reply: z.object({
      dimensions: z.array(
        z.object({
          name: z.string(),
          distinctValues: z.number(),
          values: z.array(z.object({ value: z.string(), turns: z.number() })),
        }),
      ),
    }),
  },
  releases: {
    method: "GET",
    path: "/api/v1/releases",
    summary: "The versions that were first seen in the range. Of the other filters, only service counts.",
    input: filterQuery,
    reply: z.object({ releases: z.array(z.object({ service: z.string(), version: z.string(), at: z.string() })) }),
  },
  warnings: {
    method: "GET",
    path: "/api/v1/warnings",
    summary: "The most common warnings among the matching turns, and the most common reasons why some are unmeasured.",
    input: filterQuery,
    reply: z.object({
      warnings: z.array(z.object({ text: z.string(), turns: z.number() })),
      unmeasured: z.array(z.object({ text: z.string(), turns: z.number() })),
    }),
  },
  status: {
    method: "GET",
    path: "/api/v1/status",
    summary: "What this server stores, and what it has rejected in the last 24 hours.",
    input: z.object({}),
    reply: z.object({
      lastTurnAt: z.string().nullable().describe("Of any call, test calls included."),
      onlyTestCalls: z.boolean().describe("Every turn is of a test call, so figures are empty without testCall=true."),
      simulated: z.boolean().describe("Some of the turns are simulated."),
      takesSimulated: z.boolean().describe("False once the server holds real data."),
      services: z.array(z.string()),
      servicesWithBudget: z.array(z.string()).describe("Those that the configuration or an edit gives a budget."),
      spansWithoutTurns: z
        .array(z.object({ name: z.string(), count: z.number() }))
        .describe("Only filled in while there are no turns."),
      problems: z.array(problemSchema),
      builderLag: z
        .string()
        .nullable()
        .describe("Set while stored spans have waited 40 s or more to be built into turns."),
      ownDimensions: z.array(z.string()).describe("Those from the configuration, now or earlier."),
    }),
  },
  rebuild: {
    method: "POST",
    path: "/api/v1/rebuild",
    summary: "Rebuilds the turns of one page of traces. Repeat with nextCursor until it is null.",
    input: z.object({
      cursor: z
        .string()
        .regex(/^[0-9a-f]{32}$/, "pass the nextCursor of the page before")
        .optional(),
    }),
    reply: z.object({
      traces: z.number(),
      turns: z.number(),
      rowsWritten: z.number(),
      nextCursor: z.string().nullable(),
    }),
  },
} as const satisfies Record<string, Route>;

export const ROUTES = {
  ...CORE_ROUTES,
  ...OVERVIEW_ROUTES,
  ...ANALYSIS_ROUTES,
  ...CHANGE_ROUTES,
  ...LIST_ROUTES,
  ...DETAIL_ROUTES,
  ...TURN_TAKING_ROUTES,
  ...COST_ROUTES,
  ...SOURCE_ROUTES,
  ...ENGINE_ROUTES,
  ...QUEUEING_ROUTES,
  ...SLO_ROUTES,
  ...REPORT_ROUTES,
  ...ALERT_ROUTES,
  ...CHANNEL_ROUTES,
  ...ACCESS_ROUTES,
  ...DATA_ROUTES,
};

export type RouteName = keyof typeof ROUTES;
export type ReplyOf<Name extends RouteName> = z.output<(typeof ROUTES)[Name]["reply"]>;

export const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
