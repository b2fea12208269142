// One service's part of a report, from what the other routes say of it.
import type { Connections } from "../../../db/clickhouse/connections";
import { estimateBargeInRate } from "../../../db/queries/analysis/barge-in-rate";
import { sampledIfMany } from "../../../db/queries/changes/sampling";
import { cursorAt, listTurns, turnTotals } from "../../../db/queries/lists/turns";
import { breakdownOf, summaryOf } from "../../../db/queries/overview/turn-figures";
import { extentOf } from "../../../db/turns/extent";
import { timeOf } from "../../../lib/alerts/wording";
import { differenceOf, verdictOf, type Row } from "../../../lib/analysis/comparison";
import { comparisonCaveats } from "../../../lib/analysis/comparison-wording";
import { filterFrom, type Cursor, type TurnFilter } from "../../../lib/api/filter";
import { HOUR_MS } from "../../../lib/base/duration";
import { caveats } from "../../../lib/base/wording";
import { findBestFix } from "../../../lib/reports/best-fix";
import { compareFigures } from "../../../lib/reports/figures";
import { writeHeadline } from "../../../lib/reports/headline";
import type { ServiceReport } from "../../../lib/reports/report";
import type { ApiParts } from "../../http/parts";
import { analysisHandlers } from "../analysis/handlers";
import type { Budgets } from "../budget/budgets";
import { listed, readHistory } from "../changes/history";

const WORST_CALLS = 5;
const MOST_CHANGES = 3;
const TURNS_PER_PAGE = 200;
/** A quiet night at its start does not make the period before partial. */
const LEAST_MISSING_SHARE = 0.1;

/** Longer than a platform's reports take to come. So many calls against none is luck once in a thousand times. */
const LEAST_SILENCE = { ms: HOUR_MS, callsBefore: 10 };

export interface ServiceScope {
  /** The API's filters, for one service. */
  query: { service: string; from: string; to: string };
  baselineFromMs: number;
  budgets: Budgets;
  hasBudget: boolean;
}

/** The list of calls ranks each by all its turns, so a wait from another period or service could lead it. */
async function findWorstCalls(db: Connections, filter: TurnFilter): Promise<ServiceReport["worstCalls"]> {
  const calls: ServiceReport["worstCalls"] = [];
  let cursor: Cursor | undefined;
  do {
    const turns = await listTurns(db, { ...filter, minWaitMs: filter.minWaitMs ?? 0 }, "wait", TURNS_PER_PAGE, cursor);
    for (const { conversationId, at, waitMs, noAudio } of turns)
      if (waitMs !== null && !calls.some((call) => call.conversationId === conversationId))
        calls.push({ conversationId, at, waitMs, noAudio });
    const last = turns[TURNS_PER_PAGE - 1];
    cursor = last && cursorAt(last, "wait");
  } while (cursor && calls.length < WORST_CALLS);
  return calls.slice(0, WORST_CALLS);
}

async function compareBargeIns(db: Connections, before: TurnFilter, filter: TurnFilter): Promise<Row["verdict"]> {
  const baseline = await estimateBargeInRate(db, await sampledIfMany(db, before));
  return verdictOf(differenceOf(baseline, await estimateBargeInRate(db, await sampledIfMany(db, filter))));
}

/** Held against the same part of the period before, so that closed hours are no news. */
async function findSilence(
  db: Connections,
  { query, baselineFromMs, budgets }: ServiceScope,
): Promise<ServiceReport["silence"]> {
  const [filter, shiftMs] = [filterFrom(query), Date.parse(query.from) - baselineFromMs];
  const endMs = Math.min(Date.parse(query.to), Date.now());
  const { lastMs } = await extentOf(db, filter);
  if (lastMs === null || endMs - lastMs < LEAST_SILENCE.ms) return null;
  const before = { ...filter, fromMs: lastMs + 1 - shiftMs, toMs: Math.min(endMs - shiftMs, Date.parse(query.from)) };
  const { calls } = await turnTotals(db, before, budgets.totalsMs);
  return calls < LEAST_SILENCE.callsBefore ? null : { lengthMs: endMs - lastMs, callsBefore: calls };
}

/** One query at a time, so that a report leaves connections for dashboards. */
export async function reportOnService(parts: ApiParts, scope: ServiceScope): Promise<Omit<ServiceReport, "slos">> {
  const { query, baselineFromMs, budgets, hasBudget } = scope;
  const { db } = parts;
  const [filter, budget, fromMs] = [filterFrom(query), budgets.of(query.service), Date.parse(query.from)];
  const before = { ...filter, fromMs: baselineFromMs, toMs: fromMs };
  const { summary, breakdown } = await breakdownOf(db, filter, budget);
  const summaryBefore = await summaryOf(db, before);
  const [turns, turnsBefore] = [summary.turns, summaryBefore.turns];

  const baseline = { baselineFrom: timeOf(baselineFromMs), baselineTo: query.from };
  const comparison =
    turns > 0 && turnsBefore > 0
      ? await analysisHandlers(parts).comparison({ ...query, ...baseline }, undefined)
      : null;
  const verdicts = comparison
    ? [...comparison.rows, { metric: "bargeInRate", verdict: await compareBargeIns(db, before, filter) }]
    : [];
  const figures = compareFigures(summary, summaryBefore, verdicts);
  // Turns after the period would count in a change that lasts.
  const history = turns > 0 ? await readHistory(db, filter, { isPresent: true }) : null;
  const changes = history ? await listed(db, history, history.inRange) : [];
  const facts = {
    turns,
    turnsBefore,
    figures,
    silence: await findSilence(db, scope),
    changes: changes.slice(0, MOST_CHANGES),
  };

  // Rollups outlive turns, and only the summaries read them.
  const stored = await turnTotals(db, filter, budgets.totalsMs);
  const hasExpired =
    stored.turns < turns || (comparison?.sampledShare === 1 && comparison.baseline.turns < turnsBefore);
  const { firstMs } = await extentOf(db, { ...before, fromMs: undefined });
  const isPartial = firstMs !== null && firstMs - baselineFromMs > LEAST_MISSING_SHARE * (fromMs - baselineFromMs);
  return {
    service: query.service,
    headline: writeHeadline(facts, comparison),
    ...facts,
    calls: stored.turns < turns ? null : stored.calls,
    changesLeftOut: Math.max(changes.length - MOST_CHANGES, 0),
    budgetMs: hasBudget ? budget.totalMs : null,
    bestFix: findBestFix(summary.latencyMs.p99, breakdown, hasBudget),
    coverage: summary.coverage,
    worstCalls: await findWorstCalls(db, filter),
    notes: [
      ...(comparison && isPartial ? ["The data begins partway through the period before."] : []),
      ...(hasExpired
        ? ["Some turns have expired. Verdicts, changes and worst calls rest on those that are left."]
        : []),
      ...(comparison ? comparisonCaveats(comparison) : []),
      ...caveats(summary, breakdown),
    ],
  };
}
