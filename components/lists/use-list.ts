import {
  useInfiniteQuery,
  useQuery,
  type InfiniteData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import type { ReplyOf } from "../../lib/api/routes";
import { fetchApi, REFRESH_MS, useApi, type Parameters } from "../hooks/use-api";
import { useView } from "../hooks/use-view";

const ROWS_PER_PAGE = 50;
const TOTALS = { turns: "turnTotals", conversations: "conversationTotals" } as const;
export type ListName = keyof typeof TOTALS;

export interface List<Name extends ListName> {
  pages: UseInfiniteQueryResult<InfiniteData<ReplyOf<Name>>>;
  totals: UseQueryResult<ReplyOf<(typeof TOTALS)[Name]>>;
}

// Rows must not move under someone who is working through them, not even after a visit to one of them.
const HELD = { staleTime: Infinity, retry: false };

const hasRows = (page: ReplyOf<ListName> | undefined): boolean =>
  page !== undefined && ("turns" in page ? page.turns : page.conversations).length > 0;

/** A list and its totals, as they were when first read. Only an empty one keeps looking. */
export function useList<Name extends ListName>(name: Name, sort: string): List<Name> {
  const view = useView();
  const search = view.get("search");
  // The default range depends on how old the data is.
  const enabled = useApi("status").isFetched;
  const parameters: Parameters = { ...view.filter, search, budget: view.budget };
  const pages = useInfiniteQuery({
    queryKey: ["list", name, parameters, sort],
    queryFn: ({ pageParam, signal }) =>
      fetchApi(name, { ...parameters, sort, limit: ROWS_PER_PAGE, cursor: pageParam }, { signal }),
    initialPageParam: null as string | null,
    getNextPageParam: (page: ReplyOf<ListName>) => page.nextCursor,
    refetchInterval: ({ state }) => !hasRows(state.data?.pages[0]) && REFRESH_MS[search ? "calm" : "live"],
    enabled,
    ...HELD,
  }) as List<Name>["pages"];
  const totals = useQuery({
    queryKey: ["list", TOTALS[name], parameters, sort, hasRows(pages.data?.pages[0])],
    queryFn: ({ signal }) => fetchApi(TOTALS[name], parameters, { signal }),
    enabled: pages.data !== undefined,
    ...HELD,
  });
  return { pages, totals };
}

/** A row that was revised between two pages can be on both. */
export const distinct = <Row extends { id: string }>(rows: Row[]): Row[] => [
  ...new Map(rows.map((row) => [row.id, row])).values(),
];
