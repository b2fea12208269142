// The view's range and filters live in the URL, so that a pasted link shows a colleague the same thing.
import { createSerializer, parseAsString, parseAsStringLiteral, useQueryStates, type inferParserType } from "nuqs";
import { PRESET_NAMES } from "../lib/figures/budget";
import { OUTCOMES } from "../lib/turn";
import { useApi, type Parameters } from "./use-api";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

export const RANGES = {
  "15m": { label: "Last 15 minutes", lastMs: 15 * MINUTE },
  "1h": { label: "Last hour", lastMs: HOUR },
  "6h": { label: "Last 6 hours", lastMs: 6 * HOUR },
  "24h": { label: "Last 24 hours", lastMs: DAY },
  "7d": { label: "Last 7 days", lastMs: 7 * DAY },
  "30d": { label: "Last 30 days", lastMs: 30 * DAY },
  all: { label: "All time", lastMs: undefined },
};
export type RangeName = keyof typeof RANGES;

const PARSERS = {
  range: parseAsStringLiteral(Object.keys(RANGES) as RangeName[]),
  from: parseAsString,
  to: parseAsString,
  service: parseAsString,
  budget: parseAsStringLiteral(PRESET_NAMES),
  outcome: parseAsStringLiteral(OUTCOMES),
  conversationId: parseAsString,
  id: parseAsString,
};
type Choices = inferParserType<typeof PARSERS>;

const serialize = createSerializer(PARSERS);

export interface View {
  chosen: Choices;
  /** Null when the URL gives fixed times. */
  range: RangeName | null;
  filter: Parameters;
  choose(change: Partial<Choices>): void;
  /** A link to a page that keeps the range, service and budget. */
  link(path: string, change?: Partial<Choices>): string;
  /** A link to all of a call's turns, whenever they were. */
  callLink(conversationId: string): string;
}

export function useView(): View {
  const [chosen, setChosen] = useQueryStates(PARSERS, { history: "push" });
  const { data: status, dataUpdatedAt } = useApi("status");
  // Someone who has just imported last week's calls should see them.
  const isAllOld = status?.lastTurnAt ? dataUpdatedAt - Date.parse(status.lastTurnAt) > DAY : false;
  const { from, to, service, budget } = chosen;
  const range = from || to ? null : (chosen.range ?? (isAllOld ? "all" : "24h"));
  return {
    chosen,
    range,
    filter: { ...(range ? { lastMs: RANGES[range].lastMs } : { from, to }), service },
    choose: (change) => void setChosen(change),
    link: (path, change) => serialize(path, { range: chosen.range, from, to, service, budget, ...change }),
    callLink: (conversationId) => serialize("/turns/", { range: "all", budget, conversationId }),
  };
}
