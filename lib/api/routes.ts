// Each route's request and reply, once. The handlers, the dashboard's types and the OpenAPI file all come from here.
import { z } from "zod";
import { breakdownSchema } from "../figures/breakdown";
import { budgetSchema, PRESET_NAMES } from "../figures/budget";
import { spreadSchema, summarySchema } from "../figures/summary";
import { problemSchema } from "../problems";
import { turnSchema } from "../turn";
import { waterfallSchema } from "../turns/waterfall";
import { cursorParameter, filterQuery, TURN_ORDERS } from "./filter";

const budgetParameter = z.enum(PRESET_NAMES).optional().describe("A preset to use instead of the service's budget.");
const seriesPointSchema = z.object({ at: z.string().describe("The bucket's start."), latencyMs: spreadSchema });
export type SeriesPoint = z.infer<typeof seriesPointSchema>;

export const ROUTES = {
  turns: {
    method: "GET",
    path: "/api/v1/turns",
    summary: "Turns, a page at a time.",
    input: filterQuery.safeExtend({
      sort: z
        .enum(TURN_ORDERS)
        .default("oldest")
        .describe("slowest goes by latency; turns with no answer follow, by how long the user waited."),
      limit: z.coerce.number().int().min(1).max(1000).default(100),
      cursor: cursorParameter.optional(),
    }),
    reply: z.object({ turns: z.array(turnSchema), nextCursor: z.string().nullable() }),
  },
  turn: {
    method: "GET",
    path: "/api/v1/turns/:id",
    summary: "One turn with its waterfall.",
    input: z.object({ id: z.string(), budget: budgetParameter }),
    reply: z.object({
      turn: turnSchema,
      waterfall: waterfallSchema,
      budget: budgetSchema,
      previousId: z.string().nullable(),
      nextId: z.string().nullable(),
    }),
  },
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
  warnings: {
    method: "GET",
    path: "/api/v1/warnings",
    summary: "The commonest warnings among the matching turns.",
    input: filterQuery,
    reply: z.object({ warnings: z.array(z.object({ text: z.string(), turns: z.number() })) }),
  },
  status: {
    method: "GET",
    path: "/api/v1/status",
    summary: "What this server holds, and what it has refused in the last 24 hours.",
    input: z.object({}),
    reply: z.object({
      lastTurnAt: z.string().nullable(),
      simulated: z.boolean().describe("Some of the turns are simulated."),
      takesSimulated: z.boolean().describe("False once the server holds real data."),
      services: z.array(z.string()),
      spansWithoutTurns: z
        .array(z.object({ name: z.string(), count: z.number() }))
        .describe("Filled while there is no turn."),
      problems: z.array(problemSchema),
    }),
  },
  rebuild: {
    method: "POST",
    path: "/api/v1/rebuild",
    summary: "Derives the turns of one page of traces again. Repeat with nextCursor until it is null.",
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
} as const;

export type RouteName = keyof typeof ROUTES;
export type InputOf<Name extends RouteName> = z.output<(typeof ROUTES)[Name]["input"]>;
export type ReplyOf<Name extends RouteName> = z.output<(typeof ROUTES)[Name]["reply"]>;

export const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
