// The turns that an engine served: how they queued, and how they fared at each load.
import { z } from "zod";
import type { Question } from "../../../lib/analysis/why-slow";
import type { TurnFilter } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import { PRESET_NAMES, PRESETS, type PerService } from "../../../lib/budget/budget";
import { CALL_QUIET_MS } from "../../../lib/overview/periods";
import type { LoadLevel } from "../../../lib/queueing/capacity";
import type { Serving, UsedModel } from "../../../lib/queueing/pools";
import { timeOfTick, type Ticks } from "../../../lib/queueing/ticks";
import { engineStages, turnsSideSchema, type TurnsSide } from "../../../lib/queueing/verdict";
import { PROVIDER_STAGES, STAGES, type Stage } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { allOf, anyOf, raw, sql, type Sql } from "../../clickhouse/sql";
import {
  dimensionOf,
  HAS_WAIT,
  hasDimension,
  isLost,
  matchingTurns,
  NO_AUDIO,
  turnCondition,
  WAIT,
} from "../../turns/filter";
import { ofOwnService, SERVICE } from "../../turns/per-service";
import { mapOf, shareColumn } from "../../turns/rows";
import { bucketStart, spread, spreadColumn } from "../../turns/spreads";
import { CALL } from "../analysis/jackknife-groups";
import { SPILLING } from "./pools";

/** The matching turns that fit an engine's link. */
export interface Served extends Pick<Serving, "services" | "models" | "stages"> {
  filter: TurnFilter;
}

/** A call that spans a range's edge has a turn this near to it. */
const CALL_MARGIN_MS = 600_000;
const MOST_MODELS = 1000;

const modelOf = (stage: Stage): Sql => dimensionOf(`${stage}Model`);
const isServed = ({ services, models, stages }: Served): Sql =>
  allOf([
    ...(services.length > 0 ? [sql`${SERVICE} IN (${services})`] : []),
    ...(models.length > 0 ? [anyOf(stages.map((one) => hasDimension(`${one}Model`, models)))] : []),
  ]);
const waits = (served: Served, ...more: Sql[]): Sql =>
  matchingTurns(served.filter, HAS_WAIT, isServed(served), ...more);
const nearestTick = ({ fromMs, stepMs }: Ticks): Sql => sql`toInt64(round((at_ms - ${fromMs}) / ${stepMs}))`;

/** A turn with no audio spent all its wait in the stage that never replied. */
const timeIn = (stage: Stage): Sql =>
  sql`if(${NO_AUDIO}, if(ifNull(abandoned_stage, 'other') = ${stage}, ${WAIT}, 0), ifNull(${shareColumn(stage)}, 0))`;
const engineTime = ({ stages }: Pick<Served, "stages">): Sql => sql`arraySum([${engineStages(stages).map(timeIn)}])`;
/**
 * A speculative request can queue before the wait begins, so no more counts than the time in the engine's stages.
 * A turn with no audio has no such times.
 */
export const queuedInWait = (served: Pick<Served, "stages">): Sql =>
  sql`if(queue_ms IS NULL, NULL,
    least(toFloat64(ifNull(queue_ms, 0)), if(${NO_AUDIO}, toFloat64(${WAIT}), toFloat64(${engineTime(served)}))))`;

export const modelsUsed = (db: Connections, { fromMs, toMs, isSampled }: TurnFilter): Promise<UsedModel[]> =>
  db.rows(
    z.object({ stage: z.enum(PROVIDER_STAGES), model: z.string(), reportsQueue: z.coerce.boolean() }),
    sql`SELECT stage, model, max(isQueued) AS reportsQueue FROM (
          SELECT DISTINCT [${PROVIDER_STAGES.map((stage) => sql`toString(${modelOf(stage)})`)}] AS named,
            queue_ms IS NOT NULL AS isQueued
          ${matchingTurns({ fromMs, toMs, isSampled, withTestCalls: true })} LIMIT ${MOST_MODELS}
        ) ARRAY JOIN named AS model, [${PROVIDER_STAGES}] AS stage GROUP BY stage, model`,
  );

const outlineRow = z.object({
  firstMs: z.number().nullable(),
  lastMs: z.number().nullable(),
  services: z.array(z.string()),
  noAudioTurns: z.number(),
  waitMs: spreadColumn,
});

export const outlineOf = (db: Connections, served: Served): Promise<z.infer<typeof outlineRow>> =>
  db.one(
    outlineRow,
    sql`SELECT minOrNull(at_ms) AS firstMs, maxOrNull(at_ms) AS lastMs, groupUniqArray(1000)(${SERVICE}) AS services,
          countIf(${NO_AUDIO}) AS noAudioTurns, ${spread(WAIT)} AS waitMs ${waits(served)}`,
  );

/** The least wait among the slowest `share` of the turns. Those within their own budget rank last, however slow. */
export async function waitOfSlowest(
  db: Connections,
  served: Served,
  share: number,
  totalsMs: PerService,
): Promise<number> {
  const overWait = sql`if(${WAIT} > ${ofOwnService(totalsMs)}, ${WAIT}, 0)`;
  const query = sql`SELECT quantileExactWeighted(${1 - share})(${overWait}, 1) AS ms ${waits(served)}`;
  return (await db.one(z.object({ ms: z.number() }), query)).ms;
}

const slowestRow = z.object({ turns: z.number(), reporting: z.number(), queueShare: z.number().nullable() });

export const queueingOfSlowest = (
  db: Connections,
  served: Served,
  fromMs: number,
): Promise<z.infer<typeof slowestRow>> =>
  db.one(
    slowestRow,
    sql`SELECT count() AS turns, count(queue_ms) AS reporting,
          sum(${queuedInWait(served)}) / nullIf(sumIf(${WAIT}, queue_ms IS NOT NULL), 0) AS queueShare
        ${waits(served, sql`${WAIT} >= ${fromMs}`)}`,
  );

const waitsRow = z.object({ startMs: z.number(), waitMs: spreadColumn, queueMs: spreadColumn });

/** Only the buckets that have turns. */
export const waitSeries = (db: Connections, served: Served, bucketMs: number): Promise<z.infer<typeof waitsRow>[]> =>
  db.rows(
    waitsRow,
    sql`SELECT ${bucketStart(bucketMs)} AS startMs, ${spread(WAIT)} AS waitMs, ${spread(raw("queue_ms"))} AS queueMs
        ${waits(served)} GROUP BY startMs`,
  );

/**
 * The calls at each tick: those whose first and last known moments lie either side of it. They are the calls that
 * the link takes in, whatever the filter and test calls included, since a filter takes no load off an engine.
 */
export async function callsAtTicks(
  db: Connections,
  served: Served,
  ticks: Ticks,
  { weights, nowMs }: { weights: PerService; nowMs: number },
): Promise<number[]> {
  const { fromMs, stepMs, count } = ticks;
  const around = {
    fromMs: fromMs - CALL_MARGIN_MS,
    toMs: timeOfTick(ticks, count) + CALL_MARGIN_MS,
    withTestCalls: true,
  };
  const weight = sql`toFloat64(${ofOwnService(weights)})`;
  // A turn is sent when it ends, so a live call's last known moment lags, and the busiest turns would look idle.
  const wholeCalls = sql`SELECT max(${weight}) AS weight, min(at_ms + starts_ms) AS firstMs, max(at_ms + ends_ms) AS heardMs,
      if(NOT max(ends_call) AND heardMs > ${nowMs - CALL_QUIET_MS}, greatest(heardMs, toInt64(${nowMs + stepMs})), heardMs) AS lastMs
    ${matchingTurns(around)} GROUP BY ${CALL} HAVING max(${isServed(served)}) ${SPILLING}`;
  // Millions of calls are too many to gather. Each turn has its part of its call's length, and few of those hold a tick.
  const holdsTick = sql`positiveModulo(${fromMs} - firstMs, ${stepMs}) < call_ms`;
  const partsOfCalls = sql`SELECT ${weight} AS weight, at_ms + starts_ms AS firstMs, firstMs + call_ms - 1 AS lastMs
    ${matchingTurns(around, holdsTick, isServed(served))}`;
  const changes = await db.rows(
    z.object({ tick: z.number(), change: z.number() }),
    sql`SELECT least(greatest(edge.1, 0), ${count}) AS tick, sum(edge.2) AS change FROM (
          ${served.filter.isSampled ? partsOfCalls : wholeCalls}
        ) ARRAY JOIN [(toInt64(ceil((firstMs - ${fromMs}) / ${stepMs})), weight),
                      (toInt64(floor((lastMs - ${fromMs}) / ${stepMs})) + 1, -weight)] AS edge
        GROUP BY tick`,
  );
  const byTick = new Map(changes.map(({ tick, change }) => [tick, change]));
  let calls = 0;
  return Array.from({ length: count }, (_, tick) => Math.abs(Math.round(100 * (calls += byTick.get(tick) ?? 0)) / 100));
}

/** `loads` has each tick's, or null to leave its turns out. */
export async function turnsByLoad(
  db: Connections,
  served: Served,
  ticks: Ticks,
  loads: readonly (number | null)[],
  { totalsMs, leftOut }: { totalsMs: PerService; leftOut: readonly TurnFilter[] },
): Promise<LoadLevel[]> {
  const distinct = [...new Set(loads)].filter((load) => load !== null).sort((a, b) => a - b);
  const numbers = new Map(distinct.map((load, index) => [load, index + 1]));
  const budgets = [ofOwnService(totalsMs), ...PRESET_NAMES.map((name) => sql`${PRESETS[name].totalMs}`)];
  const over = budgets.map((budget) => {
    const isOver = sql`${WAIT} > ${budget} OR ${isLost(budget)}`;
    return sql`[toInt64(countIf(${isOver})), sumIf(${WAIT}, ${isOver}), sumIf(inEngine, ${isOver})]`;
  });
  // A call that is known only by its audio has no stages, so nothing clears the engine of any of its wait.
  const inEngine = sql`if(${hasDimension("source", ["recording"])}, toInt64(${WAIT}), toInt64(${engineTime(served)}))`;
  const rows = await db.rows(
    z.object({
      place: z.number(),
      waitMs: spreadColumn,
      queueMs: spreadColumn,
      totalWaitMs: z.number(),
      totalEngineMs: z.number(),
      overs: z.array(z.tuple([z.number(), z.number(), z.number()])),
    }),
    sql`WITH ${inEngine} AS inEngine
        SELECT [${loads.map((load) => numbers.get(load ?? NaN) ?? 0)}][${nearestTick(ticks)} + 1] AS place,
          ${spread(WAIT)} AS waitMs, ${spread(raw("queue_ms"))} AS queueMs,
          sum(${WAIT}) AS totalWaitMs, sum(inEngine) AS totalEngineMs, [${over}] AS overs
        ${waits(served, sql`at_ms >= ${ticks.fromMs}`, sql`NOT (${anyOf(leftOut.map(turnCondition))})`)} GROUP BY place ORDER BY place`,
  );
  return rows.flatMap(({ place, overs, ...row }) => {
    const load = distinct[place - 1];
    return load === undefined
      ? []
      : { ...row, load, over: overs.map(([turns, waitMs, engineMs]) => ({ turns, waitMs, engineMs })) };
  });
}

/** The turns to explain, and those to hold them against. */
export interface Contrast {
  isSlow: Sql;
  isUsual: Sql;
}

export const slowestAgainstFaster = (slowFromMs: number, medianMs: number, totalsMs: PerService): Contrast => ({
  isSlow: sql`${WAIT} >= ${slowFromMs} AND ${WAIT} > ${ofOwnService(totalsMs)}`,
  isUsual: sql`${WAIT} <= ${medianMs}`,
});

/** The turns that "Why slow?" selects. Where most turns are over budget, the faster half is the yardstick. */
export function contrastOf(
  { fromMs, toMs, minMs, maxMs }: Pick<Question, "fromMs" | "toMs" | "minMs" | "maxMs">,
  medianMs: number,
  totalsMs: PerService,
): Contrast {
  if ((fromMs ?? toMs ?? minMs ?? maxMs) === undefined) return slowestAgainstFaster(medianMs + 1, medianMs, totalsMs);
  const isSlow = sql`(${turnCondition({ fromMs, toMs, minWaitMs: minMs, maxWaitMs: maxMs })})`;
  return { isSlow, isUsual: sql`NOT ${isSlow}` };
}

export interface SideOfTurns extends TurnsSide {
  turnsAtTick: Map<number, number>;
}

const NO_SIDE: TurnsSide = {
  ...{ turns: 0, waitMs: null, overBudgetMs: null, engineMs: null, engineAllowanceMs: null },
  ...{ queueMs: null, cacheMissShare: null, stagesMs: recordOf(STAGES, () => null) },
};

export async function sidesOf(
  db: Connections,
  served: Served,
  ticks: Ticks,
  { isSlow, isUsual }: Contrast,
  budgets: { totalsMs: PerService; allowancesMs: PerService },
): Promise<Record<"slow" | "usual", SideOfTurns>> {
  const miss = dimensionOf("cacheMiss");
  const rows = await db.rows(
    turnsSideSchema.extend({ side: z.string(), ticksMet: z.array(z.number()), turnsMet: z.array(z.number()) }),
    sql`WITH sumMap([${nearestTick(ticks)}], [toUInt64(1)]) AS met
        SELECT if(${isSlow}, 'slow', 'usual') AS side, count() AS turns, avg(${WAIT}) AS waitMs,
          avg(${WAIT} - ${ofOwnService(budgets.totalsMs)}) AS overBudgetMs, avg(${engineTime(served)}) AS engineMs,
          avg(${ofOwnService(budgets.allowancesMs)}) AS engineAllowanceMs,
          ${mapOf(STAGES, (stage) => sql`if(count(${shareColumn(stage)}) > 0 OR sum(${timeIn(stage)}) > 0, avg(${timeIn(stage)}), NULL)`)} AS stagesMs,
          if(2 * count(queue_ms) >= count(), avg(${queuedInWait(served)}), NULL) AS queueMs,
          if(2 * countIf(${miss} != '') >= count(), avgIf(${miss} = 'true', ${miss} != ''), NULL) AS cacheMissShare,
          met.1 AS ticksMet, met.2 AS turnsMet
        ${waits(served, sql`(${isSlow}) OR (${isUsual})`)} GROUP BY side`,
  );
  return recordOf(["slow", "usual"], (side) => {
    const row = rows.find((one) => one.side === side);
    const turnsAtTick = new Map(row?.ticksMet.map((tick, index) => [tick, row.turnsMet[index] ?? 0]));
    return { ...turnsSideSchema.parse(row ?? NO_SIDE), turnsAtTick };
  });
}
