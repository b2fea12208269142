// The SQL side of lib/figures: the same counts, over stored turns.
import { z } from "zod";
import type { TurnFilter } from "../lib/api/filter";
import type { SeriesPoint } from "../lib/api/routes";
import { recordOf } from "../lib/collections";
import { breakdownFrom, type Breakdown } from "../lib/figures/breakdown";
import { allowanceMs, type Budget } from "../lib/figures/budget";
import { summaryFrom, type Spread, type Summary } from "../lib/figures/summary";
import { OUTCOMES, OVERLAP_KINDS, PROVIDER_STAGES, STAGES } from "../lib/turn";
import type { Connections } from "./connections";
import { raw, sql, type Sql } from "./sql";
import { matchingTurns } from "./turn-filter";
import { mapOf, ownColumn, shareColumn } from "./turn-rows";

const LATENCY = raw("latency_ms");
export const IS_ANSWER = raw("ifNull(answered, false) AND has(observes, 'barge_in')");

// Only the weighted function gives the nearest rank: quantileExact is one too high when n × p is whole,
// and the others sample or drop the worst values.
export const spread = (value: Sql): Sql =>
  sql`arrayConcat([toInt64(count(${value}))], quantilesExactWeighted(0.5, 0.95, 0.99, 1)(${value}, 1))`;

export const spreadColumn = z.array(z.number()).transform(([count = 0, ...ranks]): Spread => {
  const [p50 = null, p95 = null, p99 = null, max = null] = count > 0 ? ranks : [];
  return { count, p50, p95, p99, max };
});

const summaryRow = z.object({
  total: z.number(),
  latencyMs: spreadColumn,
  stagesMs: z.record(z.enum(STAGES), spreadColumn),
  outcomes: z.record(z.enum(OUTCOMES), z.number()),
  answers: z.number(),
  answersBargedInto: z.number(),
  kinds: z.record(z.enum(OVERLAP_KINDS), z.number().nullable()),
});

const SUMMARY_COLUMNS = sql`
  count() AS total,
  ${spread(LATENCY)} AS latencyMs,
  ${mapOf(STAGES, (stage) => spread(shareColumn(stage)))} AS stagesMs,
  ${mapOf(OUTCOMES, (outcome) => sql`countIf(ifNull(outcome, '') = ${outcome})`)} AS outcomes,
  countIf(${IS_ANSWER}) AS answers,
  countIf(${IS_ANSWER} AND has(overlap_kinds, 'barge_in')) AS answersBargedInto,
  ${mapOf(OVERLAP_KINDS, (kind) => sql`sumOrNullIf(countEqual(overlap_kinds, ${kind}), has(observes, ${kind}))`)} AS kinds`;

const toSummary = (row: z.infer<typeof summaryRow>): Summary => summaryFrom({ ...row, turns: row.total });

export const summaryOf = async (db: Connections, filter: TurnFilter): Promise<Summary> =>
  toSummary(await db.one(summaryRow, sql`SELECT ${SUMMARY_COLUMNS} ${matchingTurns(filter)}`));

const breakdownRow = summaryRow.extend({
  userTurns: z.number(),
  overBudget: z.number(),
  measuredAtClient: z.number(),
  withSilence: z.number(),
  slowestTurns: z.number(),
  ownMs: z.record(z.enum(PROVIDER_STAGES), spreadColumn),
  slowestTotalMs: z.record(z.enum(STAGES), z.number().nullable()),
  ifOnBudgetMs: z.record(z.enum(STAGES), spreadColumn),
});

/** One query for both, so that they describe the same turns while new ones keep coming. */
export async function breakdownOf(
  db: Connections,
  filter: TurnFilter,
  budget: Budget,
): Promise<{ summary: Summary; breakdown: Breakdown }> {
  const cutToBudget = (stage: (typeof STAGES)[number]): Sql =>
    sql`latency_ms - greatest(ifNull(${shareColumn(stage)}, 0) - ${allowanceMs(budget, stage)}, 0)`;
  const row = await db.one(
    breakdownRow,
    sql`WITH (SELECT quantileExactWeighted(0.99)(latency_ms, 1) ${matchingTurns(filter)}) AS p99,
          ifNull(latency_ms >= p99, false) AS isSlowest
        SELECT ${SUMMARY_COLUMNS},
          countIf(initiator = 'user') AS userTurns,
          countIf(ifNull(latency_ms, 0) > ${budget.totalMs}) AS overBudget,
          countIf(ifNull(latency_basis, '') = 'client') AS measuredAtClient,
          countIf(asr_includes_silence) AS withSilence,
          countIf(isSlowest) AS slowestTurns,
          ${mapOf(PROVIDER_STAGES, (stage) => spread(ownColumn(stage)))} AS ownMs,
          ${mapOf(STAGES, (stage) => sql`sumOrNullIf(${shareColumn(stage)}, isSlowest)`)} AS slowestTotalMs,
          ${mapOf(STAGES, (stage) => spread(cutToBudget(stage)))} AS ifOnBudgetMs
        ${matchingTurns(filter)}`,
  );
  const { userTurns, overBudget, measuredAtClient, slowestTurns, ownMs, slowestTotalMs } = row;
  const counts = { userTurns, overBudget, measuredAtClient, slowestTurns, ownMs, slowestTotalMs };
  const p99IfOnBudgetMs = recordOf(STAGES, (stage) => row.ifOnBudgetMs[stage].p99);
  const summary = toSummary(row);
  return {
    summary,
    breakdown: breakdownFrom(summary, { ...counts, asrIncludesSilence: row.withSilence > 0, p99IfOnBudgetMs }, budget),
  };
}

export const bucketStart = (bucketMs: number): Sql => sql`at_ms - positiveModulo(at_ms, ${bucketMs})`;

/** Only the buckets that have turns. */
export async function latencySeries(db: Connections, filter: TurnFilter, bucketMs: number): Promise<SeriesPoint[]> {
  const rows = await db.rows(
    z.object({ startMs: z.number(), latencyMs: spreadColumn }),
    sql`SELECT ${bucketStart(bucketMs)} AS startMs, ${spread(LATENCY)} AS latencyMs
        ${matchingTurns(filter)} GROUP BY startMs ORDER BY startMs`,
  );
  return rows.map(({ startMs, latencyMs }) => ({ at: new Date(startMs).toISOString(), latencyMs }));
}
