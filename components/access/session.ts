import { QueryCache, QueryClient, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Caller } from "../../lib/access/roles";
import type { ReplyOf } from "../../lib/api/routes";
import { MINUTE_MS } from "../../lib/base/duration";
import { ApiFailure, fetchApi } from "../hooks/use-api";

const SESSION_KEY = ["session"];

/** A client that asks who is signed in again as soon as the server stops knowing them. */
export function createQueryClient(): QueryClient {
  const onError = (error: Error, { queryKey }: { queryKey: readonly unknown[] }): void => {
    if (error instanceof ApiFailure && error.status === 401 && queryKey[0] !== SESSION_KEY[0])
      void client.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
  };
  const client = new QueryClient({
    queryCache: new QueryCache({ onError }),
    defaultOptions: { queries: { networkMode: "always" }, mutations: { networkMode: "always" } },
  });
  return client;
}

export const useSession = (): UseQueryResult<ReplyOf<"session">> =>
  useQuery({
    queryKey: SESSION_KEY,
    queryFn: ({ signal }) => fetchApi("session", {}, { signal }),
    staleTime: MINUTE_MS,
    retry: false,
    retryOnMount: false,
  });

export const useCaller = (): Caller | undefined => useSession().data?.caller ?? undefined;

/** Nothing that was loaded for one person stays for the next. */
export function changeSession(client: QueryClient, session: ReplyOf<"session">): void {
  client.setQueryData(SESSION_KEY, session);
  client.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_KEY[0] });
}

/** Whoever may not change anything is shown no control for it. */
export const useIsAdmin = (): boolean => (useCaller()?.role ?? "admin") === "admin";
