// The view's range, filters and selection live in the URL, so that a pasted link shows a colleague the same thing.
import { useSearchParams } from "next/navigation";
import { knowsZone, LIST_CONDITION_NAMES, TURN_CONDITION_NAMES } from "../../lib/api/filter";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/base/duration";
import { countOf, formatMs } from "../../lib/base/wording";
import { PRESET_NAMES, type BudgetChoice } from "../../lib/budget/budget";
import { isBuiltInDimension } from "../../lib/turns/dimension-names";
import { changed, narrowed, type Change, type Conditions } from "./address";
import { startOfLast, useApi, type Parameters } from "./use-api";

export type { Change };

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

const SETTINGS = ["range", "from", "to", "budget", "timeZone"];
/** A page's own state starts with "_", as no dimension's name can. */
const isPageState = (name: string): boolean => name === "id" || name.startsWith("_");

/** Where a figure leads, and what will be listed there. */
export interface Target {
  href: string;
  title: string;
}

export interface View {
  /** Null when the URL gives fixed times. */
  range: RangeName | null;
  budget: BudgetChoice | null;
  /** Undefined for the browser's own. */
  timeZone: string | undefined;
  /** The dimensions and conditions that turns must meet, by their names in the API. */
  conditions: Conditions;
  /** Parameters of the address that are no filter, such as a mistyped one. */
  ignored: string[];
  /** The conditions and the range, for `useApi`. A list adds those that only it can take. */
  filter: Parameters;
  /** The times that the range stands for at this moment. */
  fixedRange: { from: string | null; to: string };
  /** False where a service is held to the default only for want of a budget. Nothing is then shown as over it. */
  hasBudget(service: string | undefined): boolean;
  get(name: string): string | null;
  /** With "replace", Back passes over it. */
  choose(change: Change, mode?: "replace"): void;
  /** A link to a page. It keeps the range, budget, zone and dimensions, but not conditions such as an outcome. */
  link(path: string, change?: Change): string;
  /** A link to turns. It keeps every condition. */
  turnsLink(change?: Change): string;
  /** The turns, or the calls, that a figure counts. */
  turns(change: Change, count: number): Target | null;
  calls(change: Change, count: number): Target | null;
  /** The turns at or above a percentile. */
  turnsFrom(ms: number | null, change?: Change, bound?: "minLatencyMs" | "minWaitMs" | "minQueueMs"): Target | null;
  callLink(conversationId: string): string;
}

export const ALL_TIME: Change = { range: "all", from: null, to: null };

/** The change that takes these conditions away. */
export const without = (conditions: Conditions): Change => Object.fromEntries(conditions.map(([name]) => [name, null]));

/** The view's dimensions, without conditions such as an outcome. */
export const dimensionsIn = ({ conditions }: View): Record<string, string[]> =>
  Object.fromEntries(conditions.filter(([name]) => !TURN_CONDITION_NAMES.includes(name)));

export const counted = (href: string, count: number, noun = "turn"): Target | null =>
  count > 0 ? { href, title: `Open the ${countOf(count, noun)} behind this` } : null;

export function useView(): View {
  const query = useSearchParams();
  const { data: status, dataUpdatedAt: nowMs } = useApi("status");
  const lastTurnMs = Date.parse(status?.lastTurnAt ?? "");
  const [from, to, zone] = [query.get("from") || null, query.get("to") || null, query.get("timeZone")];
  const chosenRange = (Object.keys(RANGES) as RangeName[]).find((name) => name === query.get("range"));
  // Someone who has just imported last week's calls should see them.
  const usualRange = chosenRange ?? (nowMs - lastTurnMs > DAY_MS ? "all" : "24h");
  const range = from || to ? null : usualRange;
  const lastMs = range ? RANGES[range].lastMs : undefined;
  const budget =
    PRESET_NAMES.find((name) => name === query.get("budget")) ??
    (Number(query.get("budget")) >= 1 ? Number(query.get("budget")) : null);

  const isKnown = (name: string): boolean =>
    [...SETTINGS, ...TURN_CONDITION_NAMES, ...(status?.ownDimensions ?? [])].includes(name) || isBuiltInDimension(name);
  const asked = [...query].filter(([name]) => !isPageState(name) && !name.startsWith("utm_"));
  const shared = asked.filter(([name]) => isKnown(name));
  const names = new Set(shared.map(([name]) => name).filter((name) => !SETTINGS.includes(name)));
  const conditions = [...names].map((name): Conditions[number] => [name, query.getAll(name)]);

  const startOf = (name: RangeName): string | null => {
    const length = RANGES[name].lastMs;
    return length === undefined ? null : startOfLast(length, nowMs);
  };
  const fixedRange = {
    from: range ? startOf(range) : from,
    to: to ?? new Date(Math.max(nowMs, lastTurnMs + 1 || 0)).toISOString(),
  };
  /** A selection would slide out of a range that moves, so it stops the range. `_paused` says that clearing it starts it again. */
  const paused = (change: Change): Change => {
    const [isSelecting, isMoving] = [change._from ?? change._to, change.from === null || (range && !change.from)];
    if (!isSelecting || !isMoving) return change;
    return { ...change, from: startOf(usualRange), to: change._to ? fixedRange.to : null, _paused: 1 };
  };
  const link = (path: string, change: Change = {}): string =>
    path +
    changed(
      shared.filter(([name]) => !TURN_CONDITION_NAMES.includes(name)),
      paused(change),
    );
  const listLink = (path: string, change: Change): string | null => {
    const both = narrowed(conditions, change);
    return both && path + changed(shared, both);
  };
  const target = (path: string, noun: string) => (change: Change, count: number) => {
    const href = listLink(path, change);
    return href === null ? null : counted(href, count, noun);
  };

  return {
    ...{ range, budget, conditions, fixedRange, link },
    timeZone: zone && knowsZone(zone) ? zone : undefined,
    ignored: [...new Set(asked.map(([name]) => name).filter((name) => !isKnown(name)))],
    filter: {
      ...Object.fromEntries(conditions.filter(([name]) => !LIST_CONDITION_NAMES.includes(name))),
      ...(range ? { lastMs } : { from, to }),
    },
    hasBudget: (service) => budget !== null || (status?.servicesWithBudget.includes(service ?? "") ?? false),
    get: (name) => query.get(name),
    // Next follows the browser's history, and this way asks the server for nothing.
    choose(change, mode) {
      const address = location.pathname + changed(new URLSearchParams(location.search), paused(change));
      history[mode ? "replaceState" : "pushState"](null, "", address);
    },
    turnsLink: (change = {}) => listLink("/turns/", change) ?? `/turns/${changed(shared, change)}`,
    turns: target("/turns/", "turn"),
    calls: target("/conversations/", "call"),
    turnsFrom(ms, change, bound = "minLatencyMs") {
      const href = ms === null ? null : listLink("/turns/", { ...change, [bound]: ms });
      return href === null ? null : { href, title: `Open the turns at ${formatMs(ms)} or more` };
    },
    callLink: (id) => link("/conversation/", { id }),
  };
}
