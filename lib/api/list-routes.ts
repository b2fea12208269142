import { z } from "zod";
import { budgetSchema } from "../budget/budget";
import { CONVERSATION_ORDERS, listedConversationSchema } from "../lists/conversation";
import { parseTurnId, turnSchema } from "../turns/turn";
import { cursorParameter, filterQuery, knowsZone, TURN_ORDERS } from "./filter";
import { budgetParameter, download, type Route } from "./route";

export const LONGEST_SEARCH = 300;
const CSV = "text/csv; charset=utf-8";

const listQuery = filterQuery.safeExtend({
  search: z
    .string()
    .trim()
    .max(LONGEST_SEARCH)
    .optional()
    .describe("All or part of a call's, trace's or turn's id, or of a tag or own dimension; or a whole lookup key."),
});

const turnOrder = z
  .enum(TURN_ORDERS)
  .default("oldest")
  .describe(
    "slowest goes by latency; turns with no answer follow, by how long the user waited. wait ranks unanswered turns " +
      "among the rest. answer, silence, queue and a stage's name go by that duration, the longest first.",
  );

const conversationOrder = z
  .enum(CONVERSATION_ORDERS)
  .default("worst")
  .describe("worst goes by the longest wait, longest by length, and trouble by the number of bad outcomes.");

const turnCursor = cursorParameter((id) => parseTurnId(id) !== null);
const conversationCursor = cursorParameter((id) => /^[0-9a-f]{32}$/.test(id));

const timeZone = z
  .string()
  .refine(knowsZone, "use a zone such as Europe/London")
  .default("UTC")
  .describe("The zone of the local time column.");

const paging = { limit: z.coerce.number().int().min(1).max(1000).default(100), budget: budgetParameter };

const serviceBudget = z.object({ service: z.string(), budget: budgetSchema });
export type ServiceBudget = z.infer<typeof serviceBudget>;

const page = {
  nextCursor: z.string().nullable(),
  budgets: z.array(serviceBudget).describe("The budget of each service on this page."),
  ownDimensions: z.array(z.string()).describe("The names of the dimensions in the configuration."),
};

const hiddenMatches = z
  .object({
    byRange: z.number().describe("How many more there are at other times."),
    byFilters: z.number().describe("How many more there are, at any time, without the other filters."),
  })
  .nullable()
  .describe("What `search` or `conversationId` finds but is not listed. Null without either.");
export type HiddenMatches = z.infer<typeof hiddenMatches>;

export const LIST_ROUTES = {
  turns: {
    method: "GET",
    path: "/api/v1/turns",
    summary: "Turns, a page at a time.",
    input: listQuery.safeExtend({ sort: turnOrder, cursor: turnCursor.optional(), ...paging }),
    reply: z.object({ turns: z.array(turnSchema), ...page }),
  },
  turnTotals: {
    method: "GET",
    path: "/api/v1/turn-totals",
    summary: "What a list of turns comes to.",
    input: listQuery.safeExtend({ budget: budgetParameter }),
    reply: z.object({
      turns: z.number(),
      calls: z.number(),
      measured: z.number().describe("Turns with a latency."),
      overBudget: z.number().describe("Those of them that are over their own service's budget."),
      budgetMs: z.number().nullable().describe("That budget, if the services share one."),
      unanswered: z.number(),
      hidden: hiddenMatches,
    }),
  },
  turnsCsv: {
    method: "GET",
    path: "/api/v1/turns.csv",
    summary: "Every matching turn, as CSV.",
    input: listQuery.safeExtend({ sort: turnOrder, timeZone }),
    reply: download,
    mediaType: CSV,
  },
  conversations: {
    method: "GET",
    path: "/api/v1/conversations",
    summary: "The calls that have a matching turn, a page at a time. Their figures are of all their turns.",
    input: listQuery.safeExtend({ sort: conversationOrder, cursor: conversationCursor.optional(), ...paging }),
    reply: z.object({ conversations: z.array(listedConversationSchema), ...page }),
  },
  conversationTotals: {
    method: "GET",
    path: "/api/v1/conversation-totals",
    summary: "What a list of calls comes to.",
    input: listQuery,
    reply: z.object({
      calls: z.number(),
      withBadOutcome: z.number().describe("Calls with a judged turn that was not clean."),
      longestWaitMs: z.number().nullable(),
      hidden: hiddenMatches,
    }),
  },
  conversationsCsv: {
    method: "GET",
    path: "/api/v1/conversations.csv",
    summary: "Every call that has a matching turn, as CSV.",
    input: listQuery.safeExtend({ sort: conversationOrder, timeZone }),
    reply: download,
    mediaType: CSV,
  },
} as const satisfies Record<string, Route>;
