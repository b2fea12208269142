import { conversationTotals, dimensionNames, listConversations } from "../../../db/queries/lists/conversations";
import type { ListFilter } from "../../../db/queries/lists/search";
import { cursorAt, listTurns, servicesOf, turnTotals } from "../../../db/queries/lists/turns";
import { formatCursor, type Cursor, type TurnOrder } from "../../../lib/api/filter";
import type { LIST_ROUTES, ServiceBudget } from "../../../lib/api/list-routes";
import type { BudgetChoice } from "../../../lib/budget/budget";
import type { ConversationOrder, ListedConversation } from "../../../lib/lists/conversation";
import { conversationColumns, turnColumns } from "../../../lib/lists/csv-columns";
import type { Turn } from "../../../lib/turns/turn";
import { csvOf, type Page } from "../../http/csv";
import { ApiError } from "../../http/errors";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { budgetOfService } from "../budget/budgets";
import { hiddenMatches, listFilterFrom } from "./search";

/** Each page is a query over the whole range, but reading a large one would hold up the receiver. */
const ROWS_PER_EXPORTED_PAGE = 2000;

function checkOrder(cursor: Cursor | undefined, sort: string): void {
  if (cursor && cursor.order !== sort)
    throw new ApiError("invalid_request", `cursor: this one is for sort=${cursor.order}`);
}

export function listHandlers(parts: ApiParts): HandlersOf<typeof LIST_ROUTES> {
  const { db, settings } = parts;

  const budgetsOf = (services: string[], preset: BudgetChoice | undefined): Promise<ServiceBudget[]> =>
    Promise.all(
      [...new Set(services)].map(async (service) => ({
        service,
        budget: await budgetOfService(parts, service, preset),
      })),
    );

  const aboutPage = async (next: Cursor | undefined, services: string[], preset: BudgetChoice | undefined) => ({
    nextCursor: next ? formatCursor(next) : null,
    budgets: await budgetsOf(services, preset),
    ownDimensions: Object.keys(settings.dimensions),
  });

  async function turnPage(filter: ListFilter, sort: TurnOrder, limit: number, after?: Cursor): Promise<Page<Turn>> {
    checkOrder(after, sort);
    const turns = await listTurns(db, filter, sort, limit + 1, after);
    const last = turns.length > limit ? turns[limit - 1] : undefined;
    return { rows: turns.slice(0, limit), next: last && cursorAt(last, sort) };
  }

  async function callPage(
    filter: ListFilter,
    sort: ConversationOrder,
    limit: number,
    after?: Cursor,
  ): Promise<Page<ListedConversation>> {
    checkOrder(after, sort);
    const calls = await listConversations(db, filter, sort, limit + 1, after);
    const last = calls.length > limit ? calls[limit - 1] : undefined;
    return { rows: calls.slice(0, limit).map(({ conversation }) => conversation), next: last?.cursor };
  }

  return {
    async turns({ sort, limit, cursor, budget, ...query }) {
      const { rows, next } = await turnPage(await listFilterFrom(parts, query), sort, limit, cursor);
      const services = rows.map((turn) => turn.dimensions.service ?? "");
      return { turns: rows, ...(await aboutPage(next, services, budget)) };
    },

    async conversations({ sort, limit, cursor, budget, ...query }) {
      const { rows, next } = await callPage(await listFilterFrom(parts, query), sort, limit, cursor);
      const services = rows.flatMap((call) => call.worstTurn?.service ?? []);
      return { conversations: rows, ...(await aboutPage(next, services, budget)) };
    },

    async turnTotals({ budget, ...query }) {
      const filter = await listFilterFrom(parts, query);
      const budgets = await budgetsOf(await servicesOf(db, filter), budget);
      const limitsMs = [...new Set(budgets.map((each) => each.budget.totalMs))];
      return {
        ...(await turnTotals(db, filter, budgets)),
        budgetMs: limitsMs.length === 1 ? (limitsMs[0] ?? null) : null,
        hidden: await hiddenMatches(parts, filter, "turns"),
      };
    },

    async conversationTotals(query) {
      const filter = await listFilterFrom(parts, query);
      const totals = await conversationTotals(db, filter);
      return { ...totals, hidden: await hiddenMatches(parts, filter, "calls") };
    },

    async turnsCsv({ sort, timeZone, ...query }) {
      const filter = await listFilterFrom(parts, query);
      const columns = turnColumns({ dimensions: await dimensionNames(db, filter, "turns"), timeZone });
      const content = csvOf(columns, (cursor) => turnPage(filter, sort, ROWS_PER_EXPORTED_PAGE, cursor));
      return { fileName: "turns.csv", content };
    },

    async conversationsCsv({ sort, timeZone, ...query }) {
      const filter = await listFilterFrom(parts, query);
      const columns = conversationColumns({ dimensions: await dimensionNames(db, filter, "calls"), timeZone });
      const content = csvOf(columns, (cursor) => callPage(filter, sort, ROWS_PER_EXPORTED_PAGE, cursor));
      return { fileName: "conversations.csv", content };
    },
  };
}
