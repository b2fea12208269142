import { callsInProgress, countPeriod, trafficSeries, wasRecording } from "../../../db/queries/overview/periods";
import { extentOf } from "../../../db/turns/extent";
import type { TurnFilter } from "../../../lib/api/filter";
import type { ReplyOf } from "../../../lib/api/routes";
import { spreadOf } from "../../../lib/base/percentile";
import { suggestedPresetFor } from "../../../lib/budget/breakdown";
import type { BudgetChoice } from "../../../lib/budget/budget";
import { countCoverage } from "../../../lib/overview/coverage";
import { bucketRate, ratePerSecond } from "../../../lib/overview/periods";
import { serviceSettings, weightsOf } from "../../../lib/settings";
import { bucketsOf } from "../../http/buckets";
import type { ApiParts } from "../../http/parts";
import { loadBudgets } from "../budget/budgets";

const NO_TRAFFIC = {
  ...{ turns: 0, scaledTurns: 0, userTurns: 0, fromFramework: 0, fromAddOn: 0, overBudget: 0 },
  ...{ judged: 0, clean: 0, unanswered: 0, failed: 0, answers: 0, answersBargedInto: 0 },
  ...{ coverage: countCoverage([]), latencyMs: spreadOf([]), queueMs: spreadOf([]) },
};

const iso = (ms: number): string => new Date(ms).toISOString();
const endOf = ({ toMs = Infinity }: TurnFilter): number => Math.min(toMs, Date.now());

/** The time before the first turn ever was not a time without traffic, so no rate is spread over it. */
async function startOf({ db }: ApiParts, filter: TurnFilter, firstMs: number | null): Promise<number> {
  const { fromMs } = filter;
  if (fromMs !== undefined && (await wasRecording(db, filter, fromMs))) return fromMs;
  return firstMs ?? fromMs ?? endOf(filter);
}

export async function overviewOf(
  parts: ApiParts,
  filter: TurnFilter,
  preset?: BudgetChoice,
): Promise<ReplyOf<"overview">> {
  const { db, settings } = parts;
  const [budgets, weights, toMs] = [await loadBudgets(parts, preset), weightsOf(settings), endOf(filter)];
  const [{ scaledTurns, services, firstMs, ...counts }, calls] = await Promise.all([
    countPeriod(db, filter, budgets.totalsMs, weights),
    callsInProgress(db, filter, toMs, weights),
  ]);
  const fromMs = await startOf(parts, filter, firstMs);
  const budget = budgets.sharedBy(services);
  return {
    period: {
      ...counts,
      from: iso(fromMs),
      to: iso(toMs),
      turnsPerSecond: ratePerSecond(scaledTurns, toMs - fromMs),
      callsInProgress: calls,
    },
    services: services.map((service) => ({
      service,
      budgetMs: budgets.of(service).totalMs,
      sampleRate: serviceSettings(settings, service).sampleRate ?? 1,
    })),
    suggestedPreset: budget && suggestedPresetFor(counts.latencyMs, budget),
  };
}

export async function periodBefore(
  parts: ApiParts,
  filter: TurnFilter,
  preset?: BudgetChoice,
): Promise<ReplyOf<"periodBefore">> {
  const toMs = filter.fromMs;
  if (toMs === undefined || toMs >= endOf(filter)) return { period: null, missing: "no_start" };
  const fromMs = toMs - (endOf(filter) - toMs);
  const { period } = await overviewOf(parts, { ...filter, fromMs, toMs }, preset);
  if (period.turns === 0) return { period: null, missing: "no_turns" };
  return Date.parse(period.from) > fromMs ? { period: null, missing: "partial" } : { period, missing: null };
}

export async function trafficOf(
  parts: ApiParts,
  filter: TurnFilter,
  preset?: BudgetChoice,
): Promise<ReplyOf<"traffic">> {
  const { db, settings } = parts;
  const [{ bucketMs, starts }, { firstMs }] = await Promise.all([bucketsOf(db, filter), extentOf(db, filter)]);
  const [rows, fromMs] = await Promise.all([
    trafficSeries(db, filter, bucketMs, (await loadBudgets(parts, preset)).totalsMs, weightsOf(settings)),
    startOf(parts, filter, firstMs),
  ]);
  const byStart = new Map(rows.map(({ startMs, ...row }) => [startMs, row]));
  const points = starts.map((startMs) => {
    const { scaledTurns, ...counts } = byStart.get(startMs) ?? NO_TRAFFIC;
    const turnsPerSecond = bucketRate(scaledTurns, startMs, bucketMs, fromMs, endOf(filter));
    return { at: iso(startMs), ...counts, turnsPerSecond };
  });
  return { bucketMs, points };
}
