import type { Connections } from "../../../db/clickhouse/connections";
import { estimatesOf } from "../../../db/queries/analysis/comparison";
import { likelyPairs } from "../../../db/queries/analysis/likely-pairs";
import { sampledIfMany, weightOf } from "../../../db/queries/changes/sampling";
import { extentOf } from "../../../db/turns/extent";
import { rowsOf } from "../../../lib/analysis/comparison";
import type { ANALYSIS_ROUTES } from "../../../lib/api/analysis-routes";
import { filterFrom, type TurnFilter } from "../../../lib/api/filter";
import { ApiError } from "../../http/errors";
import { msOf } from "../../http/parameters";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { budgetOfTurns } from "../budget/budgets";
import { whySlow } from "./why-slow";

/** A side with more is read from the stored sample. */
const MOST_COMPARED = 500_000;

type Sides = [baseline: TurnFilter, candidate: TurnFilter];

const timeOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : new Date(ms).toISOString());

function valueSides(filter: TurnFilter, name: string, baseline?: string, candidate?: string): Sides {
  if (baseline === undefined || candidate === undefined)
    throw new ApiError("invalid_request", "compareBy needs a baselineValue and a candidateValue.");
  const others = filter.dimensions?.filter(([other]) => other !== name) ?? [];
  const having = (value: string): TurnFilter => ({ ...filter, dimensions: [...others, [name, [value]]] });
  return [having(baseline), having(candidate)];
}

async function periodSides(db: Connections, filter: TurnFilter, fromMs?: number, toMs?: number): Promise<Sides> {
  let candidate = { fromMs: filter.fromMs ?? 0, toMs: filter.toMs ?? Date.now() };
  if (filter.fromMs === undefined) {
    const { firstMs, lastMs } = await extentOf(db, filter);
    const endMs = lastMs === null ? candidate.toMs : lastMs + 1;
    candidate = { fromMs: Math.floor(((firstMs ?? endMs) + endMs) / 2), toMs: endMs };
  }
  const lengthMs = candidate.toMs - candidate.fromMs;
  const endMs = toMs ?? (fromMs === undefined ? candidate.fromMs : fromMs + lengthMs);
  const baseline = { fromMs: fromMs ?? endMs - lengthMs, toMs: endMs };
  if (baseline.fromMs > baseline.toMs) throw new ApiError("invalid_request", "The baseline must start before it ends.");
  return [
    { ...filter, ...baseline },
    { ...filter, ...candidate },
  ];
}

export const analysisHandlers = (parts: ApiParts): HandlersOf<typeof ANALYSIS_ROUTES> => ({
  async whySlow({ budget: preset, selectedFrom, selectedTo, selectedMinMs, selectedMaxMs, ...query }) {
    const filter = filterFrom(query);
    const { budget, budgetsDiffer, totalsMs } = await budgetOfTurns(parts, filter, preset);
    const bounds = { fromMs: msOf(selectedFrom), toMs: msOf(selectedTo), minMs: selectedMinMs, maxMs: selectedMaxMs };
    return { ...(await whySlow(parts.db, filter, { ...bounds, budget, totalsMs })), budgetsDiffer };
  },

  async comparison({ compareBy, baselineValue, candidateValue, baselineFrom, baselineTo, ...query }) {
    const { db, settings } = parts;
    const filter = filterFrom(query);
    const sides =
      compareBy === undefined
        ? await periodSides(db, filter, msOf(baselineFrom), msOf(baselineTo))
        : valueSides(filter, compareBy, baselineValue, candidateValue);
    const read = await Promise.all([
      sampledIfMany(db, sides[0], MOST_COMPARED),
      sampledIfMany(db, sides[1], MOST_COMPARED),
    ]);
    const [baseline, candidate] = await Promise.all([
      estimatesOf(db, read[0], settings.prices),
      estimatesOf(db, read[1], settings.prices),
    ]);
    return {
      baseline: { from: timeOrNull(sides[0].fromMs), to: timeOrNull(sides[0].toMs), ...baseline.group },
      candidate: { from: timeOrNull(sides[1].fromMs), to: timeOrNull(sides[1].toMs), ...candidate.group },
      currency: settings.prices.currency,
      sampledShare: 1 / Math.max(...read.map(weightOf)),
      rows: rowsOf(baseline.estimates, candidate.estimates),
    };
  },

  likelyPairs: async (query) => ({
    pairs: await likelyPairs(parts.db, await sampledIfMany(parts.db, filterFrom(query))),
  }),
});
