// Sums of usage and of its price over stored turns.
import { z } from "zod";
import type { DearTurn } from "../../../lib/api/cost-routes";
import type { TurnFilter } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import { HOUR_MS } from "../../../lib/base/duration";
import {
  costFiguresFrom,
  costFrom,
  spendingSchema,
  type CostFigures,
  type ModelCost,
  type Spending,
  type Traffic,
} from "../../../lib/cost/cost";
import { priceOf, type Prices } from "../../../lib/cost/prices";
import { MEASURES } from "../../../lib/cost/usage";
import type { Settings } from "../../../lib/settings";
import { PROVIDER_STAGES, type ProviderStage } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { timeColumn } from "../../clickhouse/rows";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { dimensionOf, hasOutcome, matchingTurns } from "../../turns/filter";
import { mapOf, TURN_ID, usageColumn } from "../../turns/rows";
import { bucketStart } from "../../turns/spreads";
import { allPriced, lineCosts, linesPriced, sampleWeight, stageSum } from "./turn-cost";

/** Such an answer may well have been clean, so charging it to those known to be would overstate their cost. */
const IS_UNJUDGED = raw("initiator = 'user' AND isNull(outcome) AND ifNull(answered, true)");
const [COSTS, REQUESTS, PRICED_REQUESTS] = [raw("line_costs"), raw("usage_requests"), raw("priced_requests")];

/** The matching turns, with their lines priced once. */
const pricedTurns = (settings: Settings, filter: TurnFilter, columns: Sql): Sql => sql`(
  SELECT ${columns}, usage_stages, usage_requests,
    ${sampleWeight(settings)} AS weight, ${IS_UNJUDGED} AS is_unjudged,
    ${lineCosts(settings.prices)} AS line_costs, ${linesPriced(settings.prices)} AS lines_priced,
    arrayMap((count, priced) -> count * priced, usage_requests, lines_priced) AS priced_requests
  ${matchingTurns(filter)})`;

function spending(cost: Sql, requests: Sql, pricedRequests: Sql): Sql {
  const sums: Record<keyof Spending, Sql> = {
    spent: sql`sum(${cost})`,
    scaled: sql`sum(${cost} * weight)`,
    onJudged: sql`sumIf(${cost}, NOT is_unjudged)`,
    requests: sql`sum(${requests})`,
    pricedRequests: sql`sum(${pricedRequests})`,
  };
  return mapOf(spendingSchema.keyof().options, (name) => sql`toFloat64(${sums[name]})`);
}

const stageSpending = (stage: ProviderStage): Sql =>
  spending(stageSum(COSTS, stage), stageSum(REQUESTS, stage), stageSum(PRICED_REQUESTS, stage));

const groupRow = z.object({
  grouped: z.string(),
  received: z.number(),
  pricedTurns: z.number(),
  turnsWithoutUsage: z.number(),
  cleanTurns: z.number(),
  callMinutes: z.number(),
  scaledTurns: z.number(),
  stages: z.record(z.enum(PROVIDER_STAGES), spendingSchema),
});

/** The dearest groups first. */
async function costBy(
  db: Connections,
  settings: Settings,
  filter: TurnFilter,
  key: Sql,
  limit: number,
): Promise<[key: string, figures: CostFigures][]> {
  const rows = await db.rows(
    groupRow,
    sql`SELECT toString(group_key) AS grouped, count() AS received,
          countIf(${allPriced(raw("lines_priced"))}) AS pricedTurns,
          countIf(empty(usage_requests)) AS turnsWithoutUsage,
          countIf(${hasOutcome("clean")}) AS cleanTurns,
          sum(call_ms) / 60000 AS callMinutes,
          countIf(weight != 1) AS scaledTurns,
          ${mapOf(PROVIDER_STAGES, stageSpending)} AS stages
        FROM ${pricedTurns(settings, filter, sql`${key} AS group_key, outcome, call_ms`)}
        GROUP BY group_key ORDER BY sum(arraySum(line_costs) * weight) DESC, received DESC, grouped LIMIT ${limit}`,
  );
  return rows.map(({ grouped, received, scaledTurns, stages, ...traffic }) => [
    grouped,
    costFiguresFrom({ turns: received, isScaled: scaledTurns > 0, ...traffic }, stages),
  ]);
}

export const costOf = async (
  db: Connections,
  settings: Settings,
  filter: TurnFilter,
): Promise<CostFigures | undefined> => (await costBy(db, settings, filter, raw("''"), 1))[0]?.[1];

export async function costSeries(
  db: Connections,
  settings: Settings,
  filter: TurnFilter,
  bucketMs: number,
): Promise<(CostFigures & { at: string })[]> {
  const buckets = await costBy(db, settings, filter, bucketStart(bucketMs), 1000);
  return buckets.map(([startMs, figures]) => ({ at: new Date(Number(startMs)).toISOString(), ...figures }));
}

export async function costGroups(
  db: Connections,
  settings: Settings,
  filter: TurnFilter,
  dimension: string,
  limit: number,
): Promise<(CostFigures & { value: string })[]> {
  const groups = await costBy(db, settings, filter, dimensionOf(dimension), limit);
  return groups.map(([value, figures]) => ({ value, ...figures }));
}

const nameColumn = z.string().transform((name) => name || null);
const modelRow = z.object({
  stage: z.enum(PROVIDER_STAGES),
  provider: nameColumn,
  model: nameColumn,
  spending: spendingSchema,
  totals: z.record(z.enum(MEASURES), z.number().nullable()),
  reporting: z.record(z.enum(MEASURES), z.number()),
});
const MOST_MODELS = 200;

/** Unit costs are over all of `traffic`, so that the models add up to the whole. */
export async function modelCosts(
  db: Connections,
  settings: Settings,
  filter: TurnFilter,
  traffic: Traffic,
): Promise<ModelCost[]> {
  const columns = sql`usage_providers, usage_models, ${MEASURES.map(usageColumn)}`;
  const rows = await db.rows(
    modelRow,
    sql`SELECT usage_stages AS stage, usage_providers AS provider, usage_models AS model,
          ${spending(COSTS, REQUESTS, PRICED_REQUESTS)} AS spending,
          ${mapOf(MEASURES, (measure) => sql`sumOrNull(${usageColumn(measure)} * weight)`)} AS totals,
          ${mapOf(MEASURES, (measure) => sql`sumIf(usage_requests, isNotNull(${usageColumn(measure)}))`)} AS reporting
        FROM ${pricedTurns(settings, filter, columns)}
        ARRAY JOIN usage_stages, usage_requests, line_costs, priced_requests, ${columns}
        GROUP BY stage, provider, model ORDER BY sum(usage_requests) DESC, stage, provider, model LIMIT ${MOST_MODELS}`,
  );
  return rows.map(({ spending, totals, reporting, ...names }) => {
    const price = priceOf(settings.prices, names.provider, names.model) ?? null;
    const gpuMs = price?.perGpuHour === undefined ? null : totals.runningMs;
    return {
      ...names,
      price,
      requests: spending.requests,
      pricedRequests: spending.pricedRequests,
      usage: recordOf(MEASURES, (measure) => ({ total: totals[measure], requests: reporting[measure] })),
      gpuHours: gpuMs === null ? null : gpuMs / HOUR_MS / (price?.requestsPerGpu ?? 1),
      cost: costFrom(spending, traffic),
    };
  });
}

const dearRow = z.object({
  id: z.string(),
  at: timeColumn,
  conversationId: z.string(),
  requests: z.number(),
  cost: z.number(),
  stages: z.record(z.enum(PROVIDER_STAGES), z.number()),
  isLowerBound: z.boolean(),
});

export const dearestTurns = (db: Connections, prices: Prices, filter: TurnFilter, limit: number): Promise<DearTurn[]> =>
  db.rows(
    dearRow,
    sql`WITH ${lineCosts(prices)} AS line_costs
        SELECT ${TURN_ID} AS id, at_ms AS at, conversation_id AS conversationId, arraySum(usage_requests) AS requests,
          arraySum(line_costs) AS cost, ${mapOf(PROVIDER_STAGES, (stage) => stageSum(COSTS, stage))} AS stages,
          toBool(NOT ${allPriced(linesPriced(prices))}) AS isLowerBound
        ${matchingTurns(filter, raw("cost > 0"))} ORDER BY cost DESC, at_ms, trace, key LIMIT ${limit}`,
  );
