import {
  useInfiniteQuery,
  useQuery,
  type InfiniteData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import type { ReplyOf } from "../../lib/api/routes";
import { fetchApi, REFRESH_MS, startOfLast, type Parameters } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { timeOf } from "../ui/time";

const ROWS_PER_PAGE = 50;
const TOTALS = { turns: "turnTotals", conversations: "conversationTotals" } as const;
export type ListName = keyof typeof TOTALS;

/** `asked` has the times at which the first page was read. Later pages, the totals and an export keep to them. */
type Page<Name extends ListName> = ReplyOf<Name> & { asked: Parameters };

export interface List<Name extends ListName> {
  pages: UseInfiniteQueryResult<InfiniteData<Page<Name>>>;
  totals: UseQueryResult<ReplyOf<(typeof TOTALS)[Name]>>;
}

// Rows must not move under someone who is working through them, not even after a visit to one of them.
const HELD = { staleTime: Infinity, retry: false };

const hasRows = (page: ReplyOf<ListName> | undefined): boolean =>
  page !== undefined && ("turns" in page ? page.turns : page.conversations).length > 0;

async function withFixedTimes({ lastMs, ...parameters }: Parameters, signal: AbortSignal): Promise<Parameters> {
  const from = lastMs === undefined ? parameters.from : startOfLast(lastMs, Date.now());
  if (parameters.to) return parameters;
  // By the newest turn, since this browser's clock may be behind the agent's.
  const { lastTurnAt } = await fetchApi("status", {}, { signal });
  const toMs = Math.max(Date.parse(lastTurnAt ?? "") + 1 || 0, Date.parse(String(from)) || 0);
  return { ...parameters, from, to: timeOf(toMs) };
}

/** A list and its totals, as they were when first read. Only an empty one keeps looking. */
export function useList<Name extends ListName>(name: Name, sort: string): List<Name> {
  const view = useView();
  const parameters: Parameters = { ...view.filter, ...Object.fromEntries(view.conditions), budget: view.budget };
  const pages = useInfiniteQuery({
    queryKey: ["list", name, parameters, sort],
    async queryFn({ pageParam, signal }): Promise<Page<ListName>> {
      const asked = pageParam?.asked ?? (await withFixedTimes(parameters, signal));
      const paging = { sort, limit: ROWS_PER_PAGE, cursor: pageParam?.cursor };
      return { ...(await fetchApi<ListName>(name, { ...asked, ...paging }, { signal })), asked };
    },
    initialPageParam: null as { cursor: string; asked: Parameters } | null,
    getNextPageParam: ({ nextCursor, asked }) => (nextCursor === null ? null : { cursor: nextCursor, asked }),
    refetchInterval: ({ state }) =>
      !hasRows(state.data?.pages[0]) && REFRESH_MS[view.get("search") ? "steady" : "live"],
    ...HELD,
  }) as List<Name>["pages"];
  const asked = pages.data?.pages[0]?.asked;
  const totals = useQuery({
    queryKey: ["list", TOTALS[name], parameters, hasRows(pages.data?.pages[0]) && asked],
    queryFn: ({ signal }) => fetchApi(TOTALS[name], asked ?? {}, { signal }),
    enabled: asked !== undefined,
    ...HELD,
  });
  return { pages, totals };
}

/** A row that was revised between two pages can be on both. */
export const distinct = <Row extends { id: string }>(rows: Row[]): Row[] => [
  ...new Map(rows.map((row) => [row.id, row])).values(),
];
