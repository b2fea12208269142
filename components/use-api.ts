import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { errorSchema, ROUTES, type ReplyOf, type RouteName } from "../lib/api/routes";

/** `lastMs` stands for a `from` that moves with the clock. */
export type Parameters = Record<string, string | null | undefined | number> & { lastMs?: number };

const REFRESH_MS = 2000;

export async function fetchApi<Name extends RouteName>(
  name: Name,
  { lastMs, id, ...rest }: Parameters,
  signal?: AbortSignal,
): Promise<ReplyOf<Name>> {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(rest))
    if (value !== null && value !== undefined) query.set(key, String(value));
  if (lastMs !== undefined) query.set("from", new Date(Date.now() - lastMs).toISOString());
  const path = ROUTES[name].path.replace(":id", encodeURIComponent(id ?? ""));
  const response = await fetch(`${path}?${query.toString()}`, { signal }).catch(() => {
    throw new Error("Turnscope cannot be reached. Is it still running?");
  });
  const body: unknown = await response.json().catch(() => null);
  if (!response.ok)
    throw new Error(errorSchema.safeParse(body).data?.error.message ?? `The server replied ${response.status}.`);
  return ROUTES[name].reply.parse(body) as ReplyOf<Name>;
}

/** A route's reply, kept fresh. The last one stays on screen while the next loads. */
export const useApi = <Name extends RouteName>(
  name: Name,
  parameters: Parameters = {},
): UseQueryResult<ReplyOf<Name>> =>
  useQuery({
    queryKey: [name, parameters],
    queryFn: ({ signal }) => fetchApi(name, parameters, signal),
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
    retry: false,
  });
