import { keepPreviousData, useQuery, type UseQueryOptions, type UseQueryResult } from "@tanstack/react-query";
import { errorSchema, ROUTES, type ReplyOf, type RouteName } from "../../lib/api/routes";

/** `lastMs` stands for a `from` that moves with the clock. A list repeats its parameter, and one that the path names goes there. */
export type Parameters = Record<string, string | readonly string[] | number | boolean | null | undefined> & {
  lastMs?: number;
};

/** Live figures follow the calls. Analyses are dearer, and should not shift while they are being read. */
export const REFRESH_MS = { live: 1200, steady: 5000, calm: 30_000 };

/** An analysis that takes the server seconds rests for ten times as long, so that an open page does not slow ingestion. */
const REST = { perRun: 10, mostMs: 600_000 };
const lastRunMs = new Map<RouteName, number>();

function refreshMs(name: RouteName, refresh: keyof typeof REFRESH_MS): number {
  const restMs = refresh === "calm" ? Math.min(REST.perRun * (lastRunMs.get(name) ?? 0), REST.mostMs) : 0;
  return Math.max(REFRESH_MS[refresh], restMs);
}

/** Where a range that moves with the clock starts. In steps, so that screens with the same range ask the same thing. */
export function startOfLast(lastMs: number, nowMs: number): string {
  const stepMs = Math.min(Math.ceil(lastMs / 100_000) * 1000, 60_000);
  return new Date(Math.ceil((nowMs - lastMs) / stepMs) * stepMs).toISOString();
}

export function apiUrl(name: RouteName, { lastMs, ...rest }: Parameters): string {
  const segments = ROUTES[name].path.split("/");
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(rest))
    if (!segments.includes(`:${key}`)) for (const item of [value ?? []].flat()) query.append(key, String(item));
  if (lastMs !== undefined) query.set("from", startOfLast(lastMs, Date.now()));
  const filled = segments.map((one) =>
    one.startsWith(":") ? encodeURIComponent(String(rest[one.slice(1)] ?? "")) : one,
  );
  return `${filled.join("/")}?${query.toString()}`;
}

/** The server answered, and said no. */
export class ApiFailure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function fetchApi<Name extends RouteName>(
  name: Name,
  parameters: Parameters,
  { signal, body: sent, isRefresh }: { signal?: AbortSignal; body?: unknown; isRefresh?: boolean } = {},
): Promise<ReplyOf<Name>> {
  const json =
    sent === undefined ? {} : { headers: { "content-type": "application/json" }, body: JSON.stringify(sent) };
  // The server may then give the reply that another screen has just had.
  const headers: HeadersInit = isRefresh ? { "cache-control": "max-stale" } : {};
  const response = await fetch(apiUrl(name, parameters), {
    method: ROUTES[name].method,
    signal,
    headers,
    ...json,
  }).catch(() => {
    throw new Error("Turnscope cannot be reached. Is it still running?");
  });
  const body: unknown = await response.json().catch(() => null);
  if (!response.ok) {
    const { status } = response;
    throw new ApiFailure(status, errorSchema.safeParse(body).data?.error.message ?? `The server replied ${status}.`);
  }
  return ROUTES[name].reply.parse(body) as ReplyOf<Name>;
}

interface Refreshing {
  refresh?: keyof typeof REFRESH_MS;
  enabled?: boolean;
}

export const apiQuery = <Name extends RouteName>(
  name: Name,
  parameters: Parameters = {},
  { refresh = "live", enabled = true }: Refreshing = {},
): UseQueryOptions<ReplyOf<Name>> => ({
  queryKey: [name, parameters],
  async queryFn({ signal, client, queryKey }) {
    const [state, startedAt] = [client.getQueryState(queryKey), performance.now()];
    const reply = await fetchApi(name, parameters, {
      signal,
      isRefresh: state?.data !== undefined && !state.isInvalidated,
    });
    lastRunMs.set(name, performance.now() - startedAt);
    return reply;
  },
  // A range with an end has little more coming.
  refetchInterval: () => refreshMs(name, parameters.to ? "calm" : refresh),
  staleTime: REFRESH_MS.live / 2,
  placeholderData: keepPreviousData,
  retry: false,
  enabled,
});

/** A route's reply, kept fresh. The last one stays on screen while the next loads. */
export const useApi = <Name extends RouteName>(
  name: Name,
  parameters?: Parameters,
  refreshing?: Refreshing,
): UseQueryResult<ReplyOf<Name>> => useQuery(apiQuery(name, parameters, refreshing));
