// The view's range, filters and selection live in the URL, so that a pasted link shows a colleague the same thing.
import { useSearchParams } from "next/navigation";
import { TURN_CONDITION_NAMES } from "../../lib/api/filter";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/base/duration";
import { PRESET_NAMES, type BudgetChoice } from "../../lib/budget/budget";
import { isBuiltInDimension } from "../../lib/turns/dimension-names";
import { isTimeZone } from "../ui/time";
import { useApi, type Parameters } from "./use-api";

export const RANGES = {
  "15m": { label: "Last 15 minutes", lastMs: 15 * MINUTE_MS },
  "1h": { label: "Last hour", lastMs: HOUR_MS },
  "6h": { label: "Last 6 hours", lastMs: 6 * HOUR_MS },
  "24h": { label: "Last 24 hours", lastMs: DAY_MS },
  "7d": { label: "Last 7 days", lastMs: 7 * DAY_MS },
  "30d": { label: "Last 30 days", lastMs: 30 * DAY_MS },
  all: { label: "All time", lastMs: undefined },
};
export type RangeName = keyof typeof RANGES;

/** Null takes a parameter away. */
export type Change = Record<string, string | number | boolean | readonly string[] | null | undefined>;

const SETTINGS = ["range", "from", "to", "budget", "timeZone"];
/** A page's own state starts with "_", as no dimension's name can. */
const isPageState = (name: string): boolean => name === "id" || name.startsWith("_");

export interface View {
  /** Null when the URL gives fixed times. */
  range: RangeName | null;
  budget: BudgetChoice | null;
  /** Undefined for the browser's own. */
  timeZone: string | undefined;
  /** The dimensions and conditions that turns must meet, by their names in the API. */
  conditions: [name: string, values: string[]][];
  /** Parameters of the address that are no filter, such as a mistyped one. */
  ignored: string[];
  /** The conditions and the range, for `useApi`. A list adds its search. */
  filter: Parameters;
  get(name: string): string | null;
  choose(change: Change): void;
  /** A link to a page. It keeps the range, budget, zone and dimensions, but not conditions such as an outcome. */
  link(path: string, change?: Change): string;
  /** A link to the turns behind a figure. It keeps every condition. */
  turnsLink(change?: Change): string;
  callLink(conversationId: string): string;
}

export const ALL_TIME: Change = { range: "all", from: null, to: null };

/** The change that takes these conditions away. */
export const without = (conditions: View["conditions"]): Change =>
  Object.fromEntries(conditions.map(([name]) => [name, null]));

/** The view's dimensions, without conditions such as an outcome. */
export const dimensionsIn = ({ conditions }: View): Record<string, string[]> =>
  Object.fromEntries(conditions.filter(([name]) => !TURN_CONDITION_NAMES.includes(name)));

function changed(query: Iterable<[string, string]>, change: Change): string {
  const next = new URLSearchParams([...query]);
  for (const [name, value] of Object.entries(change)) {
    if (value === undefined) continue;
    next.delete(name);
    for (const item of value === null ? [] : [value].flat()) next.append(name, String(item));
  }
  return next.size > 0 ? `?${next.toString()}` : "";
}

export function useView(): View {
  const query = useSearchParams();
  const { data: status, dataUpdatedAt } = useApi("status");
  // Someone who has just imported last week's calls should see them.
  const isAllOld = status?.lastTurnAt ? dataUpdatedAt - Date.parse(status.lastTurnAt) > DAY_MS : false;
  const [from, to, zone] = [query.get("from") || null, query.get("to") || null, query.get("timeZone")];
  const chosenRange = (Object.keys(RANGES) as RangeName[]).find((name) => name === query.get("range"));
  const range = from || to ? null : (chosenRange ?? (isAllOld ? "all" : "24h"));
  const isKnown = (name: string): boolean =>
    [...SETTINGS, ...TURN_CONDITION_NAMES, ...(status?.ownDimensions ?? [])].includes(name) || isBuiltInDimension(name);
  const asked = [...query].filter(([name]) => !isPageState(name) && !name.startsWith("utm_"));
  const shared = asked.filter(([name]) => isKnown(name));
  const names = new Set(shared.map(([name]) => name).filter((name) => !SETTINGS.includes(name)));
  const conditions = [...names].map((name): [string, string[]] => [name, query.getAll(name)]);
  const link = (path: string, change: Change = {}): string =>
    path +
    changed(
      shared.filter(([name]) => !TURN_CONDITION_NAMES.includes(name)),
      change,
    );
  return {
    range,
    budget:
      PRESET_NAMES.find((name) => name === query.get("budget")) ??
      (Number(query.get("budget")) >= 1 ? Number(query.get("budget")) : null),
    timeZone: zone && isTimeZone(zone) ? zone : undefined,
    conditions,
    ignored: [...new Set(asked.map(([name]) => name).filter((name) => !isKnown(name)))],
    filter: {
      ...Object.fromEntries(conditions.filter(([name]) => name !== "search")),
      ...(range ? { lastMs: RANGES[range].lastMs } : { from, to }),
    },
    get: (name) => query.get(name),
    // Next follows the browser's history, and this way asks the server for nothing.
    choose: (change) =>
      history.pushState(null, "", location.pathname + changed(new URLSearchParams(location.search), change)),
    link,
    turnsLink: (change = {}) => `/turns/${changed(shared, change)}`,
    callLink: (id) => link("/conversation/", { id }),
  };
}
