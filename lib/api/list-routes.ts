import { z } from "zod";
import { budgetSchema } from "../budget/budget";
import { CONVERSATION_ORDERS, listedConversationSchema } from "../lists/conversation";
import { parseTurnId, turnSchema } from "../turns/turn";
import { cursorParameter, filterQuery, LIST_CONDITIONS, timeZoneParameter, TURN_ORDERS } from "./filter";
import { budgetParameter, download, type Route } from "./route";

const CSV = "text/csv; charset=utf-8";
const XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

export const listQuery = filterQuery.safeExtend({ ...LIST_CONDITIONS, budget: budgetParameter });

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

const timeZone = timeZoneParameter.describe("The zone of the local time column.");
const turnsFile = {
  method: "GET",
  input: listQuery.safeExtend({ sort: turnOrder, timeZone }),
  reply: download,
} as const;
const callsFile = { ...turnsFile, input: listQuery.safeExtend({ sort: conversationOrder, timeZone }) };

const paging = { limit: z.coerce.number().int().min(1).max(1000).default(100) };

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
    input: listQuery,
    reply: z.object({
      turns: z.number(),
      calls: z.number(),
      services: z.array(z.string()),
      measured: z.number().describe("Turns with a latency."),
      overBudget: z.number().describe("Those of them that are over their own service's budget."),
      budgetMs: z.number().nullable().describe("That budget, if the services share one."),
      unanswered: z.number(),
      hidden: hiddenMatches,
    }),
  },
  turnsCsv: { ...turnsFile, path: "/api/v1/turns.csv", summary: "Every matching turn, as CSV.", mediaType: CSV },
  turnsXlsx: {
    ...turnsFile,
    path: "/api/v1/turns.xlsx",
    summary: "The same as a spreadsheet, in which ids and other text stay text.",
    mediaType: XLSX,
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
      withBadOutcome: z.number().describe("Calls with a turn whose outcome is other than clean."),
      longestWaitMs: z.number().nullable(),
      hidden: hiddenMatches,
    }),
  },
  conversationsCsv: {
    ...callsFile,
    path: "/api/v1/conversations.csv",
    summary: "Every call that has a matching turn, as CSV.",
    mediaType: CSV,
  },
  conversationsXlsx: {
    ...callsFile,
    path: "/api/v1/conversations.xlsx",
    summary: "The same as a spreadsheet, in which ids and other text stay text.",
    mediaType: XLSX,
  },
} as const satisfies Record<string, Route>;
