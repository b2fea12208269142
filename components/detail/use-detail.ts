import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { NO_SUCH, type TurnInCall } from "../../lib/api/detail-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { DAY_MS } from "../../lib/base/duration";
import type { Budget } from "../../lib/budget/budget";
import type { Turn } from "../../lib/turns/turn";
import { fetchApi, REFRESH_MS, useApi, type Parameters } from "../hooks/use-api";
import { useView, type View } from "../hooks/use-view";

/** For this long after a turn, more of its spans, or the next turn, may come. */
const UNSETTLED_MS = 120_000;
const SETTLED_REFRESH_MS = { turn: 5000, conversation: 15_000 };

/** The data is null while there is no such thing. That is no error, since its spans may be on their way. */
function useDetail<Name extends keyof typeof NO_SUCH>(
  name: Name,
  parameters: Parameters,
  latestIn: (reply: ReplyOf<Name>) => Turn | undefined,
): UseQueryResult<ReplyOf<Name> | null> {
  return useQuery<ReplyOf<Name> | null>({
    queryKey: ["detail", name, parameters],
    queryFn: ({ signal }) =>
      fetchApi(name, parameters, { signal }).catch((error: unknown) => {
        if (error instanceof Error && error.message === NO_SUCH[name]) return null;
        throw error;
      }),
    refetchInterval({ state: { data } }) {
      const latest = data && latestIn(data);
      return latest && Date.now() - Date.parse(latest.at) > UNSETTLED_MS ? SETTLED_REFRESH_MS[name] : REFRESH_MS.live;
    },
    placeholderData: keepPreviousData,
    retry: false,
  });
}

export function useTurn(id: string): UseQueryResult<ReplyOf<"turn"> | null> {
  return useDetail("turn", { id, budget: useView().budget }, ({ turn }) => turn);
}

export function useConversation(conversationId: string): UseQueryResult<ReplyOf<"conversation"> | null> {
  return useDetail("conversation", { conversationId, budget: useView().budget }, ({ turns }) => turns.at(-1)?.turn);
}

/** The turns that say what is usual: the service's, in the day before this one. */
export const usualFilter = ({ at, dimensions }: Turn): Record<"service" | "from" | "to", string> => ({
  service: dimensions.service ?? "",
  from: new Date(Date.parse(at) - DAY_MS).toISOString(),
  to: at,
});

export const useUsual = (turn: Turn): UseQueryResult<ReplyOf<"summary">> =>
  useApi("summary", usualFilter(turn), { refresh: "calm", enabled: turn.latencyMs !== null });

/** Null where the turn's service has none set. */
export const budgetIn = (view: View, { turn, budget }: TurnInCall): Budget | null =>
  view.hasBudget(turn.dimensions.service) ? budget : null;
