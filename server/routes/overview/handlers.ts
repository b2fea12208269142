import { heatmapPoints } from "../../../db/queries/overview/heatmap";
import { serviceStandings } from "../../../db/queries/overview/periods";
import { stageMeans } from "../../../db/queries/overview/stage-means";
import { filterFrom } from "../../../lib/api/filter";
import type { OVERVIEW_ROUTES } from "../../../lib/api/overview-routes";
import { recordOf, sum } from "../../../lib/base/collections";
import { spreadOf } from "../../../lib/base/percentile";
import { withEmptyBuckets } from "../../../lib/base/series";
import { TIER_LIMITS_MS } from "../../../lib/budget/budget";
import { countCoverage } from "../../../lib/overview/coverage";
import { BAND_STARTS_MS } from "../../../lib/overview/heatmap";
import { STAGES } from "../../../lib/turns/turn";
import { bucketsOf } from "../../http/buckets";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { editBudget, loadBudgets } from "../budget/budgets";
import { nowCaches, whatIsWrongNow } from "./now";
import { overviewOf, periodBefore, trafficOf } from "./periods";

const NO_TURNS = { turns: 0, coverage: countCoverage([]), latencyMs: spreadOf([]), overBudget: 0, unanswered: 0 };

export const overviewHandlers = (
  parts: ApiParts,
  { db } = parts,
  caches = nowCaches(),
): HandlersOf<typeof OVERVIEW_ROUTES> => ({
  overview: ({ budget, ...query }) => overviewOf(parts, filterFrom(query), budget),

  periodBefore: ({ budget, ...query }) => periodBefore(parts, filterFrom(query), budget),

  now: ({ budget, ...query }) => whatIsWrongNow(parts, filterFrom(query), budget, caches),

  traffic: ({ budget, ...query }) => trafficOf(parts, filterFrom(query), budget),

  async stageSeries(query) {
    const filter = filterFrom(query);
    const { bucketMs, starts } = await bucketsOf(db, filter);
    const empty = { measured: 0, meanMs: recordOf(STAGES, (): number | null => null) };
    return { bucketMs, points: withEmptyBuckets(await stageMeans(db, filter, bucketMs), starts, empty) };
  },

  async heatmap(query) {
    const filter = filterFrom(query);
    const { bucketMs, starts } = await bucketsOf(db, filter);
    const empty = { turns: BAND_STARTS_MS.map(() => 0), unanswered: 0 };
    const points = withEmptyBuckets(await heatmapPoints(db, filter, bucketMs), starts, empty);
    return { bucketMs, bandStartsMs: BAND_STARTS_MS, points };
  },

  async budgets({ budget: preset, ...query }) {
    const filter = filterFrom(query);
    const budgets = await loadBudgets(parts, preset);
    const rows = await serviceStandings(db, filter, budgets.totalsMs);
    const byService = new Map(rows.map((row) => [row.service, row]));
    // A budget must stay within reach when its service has no turns.
    const asked = filter.dimensions?.find(([name]) => name === "service")?.[1] ?? budgets.services;
    return {
      services: [...new Set([...byService.keys(), ...asked])].map((service) => {
        const { turns, coverage, latencyMs, overBudget, unanswered } = byService.get(service) ?? NO_TURNS;
        const heldToMs = budgets.of(service).totalMs;
        return { ...budgets.settingOf(service), heldToMs, turns, coverage, latencyMs, overBudget, unanswered };
      }),
      tiers: TIER_LIMITS_MS.map((underMs, tier) => ({
        underMs,
        turns: sum(rows.map(({ under }) => under[tier] ?? 0)),
      })),
    };
  },

  editBudget: ({ service }, { budget }) => editBudget(parts, service, budget),

  resetBudget: ({ service }) => editBudget(parts, service, null),
});
