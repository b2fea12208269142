import { conversationTotals, dimensionNames, listConversations } from "../../../db/queries/lists/conversations";
import type { ListFilter } from "../../../db/queries/lists/search";
import { countListed, cursorAt, listTurns, servicesOf, turnTotals } from "../../../db/queries/lists/turns";
import { formatCursor, type Cursor, type TurnOrder } from "../../../lib/api/filter";
import type { LIST_ROUTES, ServiceBudget } from "../../../lib/api/list-routes";
import { formatCount } from "../../../lib/base/wording";
import type { BudgetChoice } from "../../../lib/budget/budget";
import type { ConversationOrder, ListedConversation } from "../../../lib/lists/conversation";
import { conversationColumns, turnColumns, type Cell, type Column } from "../../../lib/lists/export-columns";
import type { Turn } from "../../../lib/turns/turn";
import { csvOf } from "../../http/csv";
import { ApiError } from "../../http/errors";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { MOST_SHEET_ROWS, xlsxOf } from "../../http/xlsx";
import { loadBudgets } from "../budget/budgets";
import { hiddenMatches, listFilterFrom } from "./list-filter";

/** Each page is a query over the whole range, but reading a large one would hold up the receiver. */
const ROWS_PER_EXPORTED_PAGE = 2000;

interface Page<Row> {
  rows: Row[];
  next: Cursor | undefined;
}

type Sheet = [headings: string[], batches: AsyncIterable<Cell[][]>];

/** Every page, read only as fast as it is taken. A page that fails breaks the download off, so that it cannot pass for whole. */
function sheetOf<Row>(columns: Column<Row>[], pageAfter: (cursor?: Cursor) => Promise<Page<Row>>): Sheet {
  async function* batches(): AsyncIterable<Cell[][]> {
    let cursor: Cursor | undefined;
    do {
      const { rows, next } = await pageAfter(cursor);
      yield rows.map((row) => columns.map(([, cellOf]) => cellOf(row)));
      cursor = next;
    } while (cursor);
  }
  return [columns.map(([name]) => name), batches()];
}

function checkOrder(cursor: Cursor | undefined, sort: string): void {
  if (cursor && cursor.order !== sort)
    throw new ApiError("invalid_request", `cursor: this one is for sort=${cursor.order}`);
}

export function listHandlers(parts: ApiParts): HandlersOf<typeof LIST_ROUTES> {
  const { db, settings } = parts;

  async function budgetsOf(services: string[], preset: BudgetChoice | undefined): Promise<ServiceBudget[]> {
    const budgets = await loadBudgets(parts, preset);
    return [...new Set(services)].map((service) => ({ service, budget: budgets.of(service) }));
  }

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

  async function turnSheet(filter: ListFilter, sort: TurnOrder, timeZone: string): Promise<Sheet> {
    const columns = turnColumns({ dimensions: await dimensionNames(db, filter, "turns"), timeZone });
    return sheetOf(columns, (cursor) => turnPage(filter, sort, ROWS_PER_EXPORTED_PAGE, cursor));
  }

  async function callSheet(filter: ListFilter, sort: ConversationOrder, timeZone: string): Promise<Sheet> {
    const columns = conversationColumns({ dimensions: await dimensionNames(db, filter, "calls"), timeZone });
    return sheetOf(columns, (cursor) => callPage(filter, sort, ROWS_PER_EXPORTED_PAGE, cursor));
  }

  async function fittingASheet(filter: ListFilter, unit: "turns" | "calls"): Promise<ListFilter> {
    const { found } = await countListed(db, filter, {}, unit);
    if (found <= MOST_SHEET_ROWS) return filter;
    const sizes = `${formatCount(found)} ${unit} match, and a sheet holds ${formatCount(MOST_SHEET_ROWS)}`;
    throw new ApiError("invalid_request", `${sizes}. Narrow the range, or export CSV.`);
  }

  return {
    async turns({ sort, limit, cursor, ...query }) {
      const { rows, next } = await turnPage(await listFilterFrom(parts, query), sort, limit, cursor);
      const services = rows.map((turn) => turn.dimensions.service ?? "");
      return { turns: rows, ...(await aboutPage(next, services, query.budget)) };
    },

    async conversations({ sort, limit, cursor, ...query }) {
      const { rows, next } = await callPage(await listFilterFrom(parts, query), sort, limit, cursor);
      const services = rows.flatMap((call) => call.worstTurn?.service ?? []);
      return { conversations: rows, ...(await aboutPage(next, services, query.budget)) };
    },

    async turnTotals(query) {
      const [filter, budgets] = await Promise.all([listFilterFrom(parts, query), loadBudgets(parts, query.budget)]);
      const services = await servicesOf(db, filter);
      const limitsMs = [...new Set(services.map((service) => budgets.of(service).totalMs))];
      return {
        ...(await turnTotals(db, filter, budgets.totalsMs)),
        services,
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
      return { fileName: "turns.csv", content: csvOf(...(await turnSheet(filter, sort, timeZone))) };
    },

    async turnsXlsx({ sort, timeZone, ...query }) {
      const filter = await fittingASheet(await listFilterFrom(parts, query), "turns");
      return { fileName: "turns.xlsx", content: xlsxOf(...(await turnSheet(filter, sort, timeZone))) };
    },

    async conversationsCsv({ sort, timeZone, ...query }) {
      const filter = await listFilterFrom(parts, query);
      return { fileName: "conversations.csv", content: csvOf(...(await callSheet(filter, sort, timeZone))) };
    },

    async conversationsXlsx({ sort, timeZone, ...query }) {
      const filter = await fittingASheet(await listFilterFrom(parts, query), "calls");
      return { fileName: "conversations.xlsx", content: xlsxOf(...(await callSheet(filter, sort, timeZone))) };
    },
  };
}
