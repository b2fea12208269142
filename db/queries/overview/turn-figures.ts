// The SQL side of lib/overview and lib/budget: the same counts, over stored turns.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { SeriesPoint } from "../../../lib/api/routes";
import { recordOf } from "../../../lib/base/collections";
import { breakdownFrom, type Breakdown } from "../../../lib/budget/breakdown";
import { allowanceMs, type Budget } from "../../../lib/budget/budget";
import { summaryFrom, type Summary } from "../../../lib/overview/summary";
import { OUTCOMES, OVERLAP_KINDS, PROVIDER_STAGES, STAGES, type Stage } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { figuresOf, figuresOverTime, selectFigures, planRead, valuesWhere, type Figures } from "../../rollups/figures";
import { allowancesColumn, cutLatency, type Allowances } from "../../rollups/measures";
import { coverageColumn, selectCoverage } from "../../turns/coverage";
import { mapOf, shareColumn } from "../../turns/rows";
import { spreadColumn } from "../../turns/spreads";

export const summaryRow = z.object({
  total: z.number(),
  coverage: coverageColumn,
  latencyMs: spreadColumn,
  stagesMs: z.record(z.enum(STAGES), spreadColumn),
  outcomes: z.record(z.enum(OUTCOMES), z.number()),
  answers: z.number(),
  answersBargedInto: z.number(),
  kinds: z.record(z.enum(OVERLAP_KINDS), z.number().nullable()),
});

export const summaryColumns = (figures: Figures): Sql => sql`
  ${figures.count("turns")} AS total,
  ${selectCoverage(figures)} AS coverage,
  ${figures.spread("latency")} AS latencyMs,
  ${mapOf(STAGES, (stage) => figures.spread(stage))} AS stagesMs,
  ${mapOf(OUTCOMES, (outcome) => figures.count(`outcome_${outcome}`))} AS outcomes,
  ${figures.count("answers")} AS answers,
  ${figures.count("answersBargedInto")} AS answersBargedInto,
  ${mapOf(OVERLAP_KINDS, (kind) => sql`if(${figures.count(`observing_${kind}`)} > 0, ${figures.count(`overlaps_${kind}`)}, NULL)`)} AS kinds`;

export const toSummary = (row: z.infer<typeof summaryRow>): Summary => summaryFrom({ ...row, turns: row.total });

export const summaryOf = async (db: Connections, filter: TurnFilter): Promise<Summary> =>
  toSummary(await figuresOf(db, filter, summaryRow, summaryColumns));

const breakdownRow = summaryRow.extend({
  userTurns: z.number(),
  overBudget: z.number(),
  measuredAtClient: z.number(),
  fromFramework: z.number(),
  withSilence: z.number(),
  slowestTurns: z.number(),
  ownMs: z.record(z.enum(PROVIDER_STAGES), spreadColumn),
  slowestTotalMs: z.record(z.enum(STAGES), z.number().nullable()),
  otherBudgets: z.number(),
  ifOnBudgetMs: z.record(z.enum(STAGES), z.number().nullable()),
});

const isSlowest = (latencyMs: Sql): Sql => sql`${latencyMs} >= p99`;

const slowestTotal = (figures: Figures, stage: Stage): Sql =>
  figures.of({
    ofTurns: sql`sumOrNullIf(${shareColumn(stage)}, ${isSlowest(raw("latency_ms"))})`,
    ofRollups: sql`sumOrNullArray(${valuesWhere(raw(`total_${stage}`), isSlowest)})`,
    joinedBy: "sum",
  });

/** A rollup whose turns have expired may have been made under another budget, and then cannot tell. */
const underOtherBudgets = (figures: Figures, allowances: Allowances): Sql =>
  figures.of({
    ofTurns: raw("toUInt64(0)"),
    ofRollups: sql`countIf(notEmpty(by_latency) AND allowances_ms != ${allowancesColumn(allowances)})`,
    joinedBy: "sum",
  });

const breakdownColumns = (figures: Figures, budget: Budget, allowances: Allowances): Sql => sql`
  ${summaryColumns(figures)},
  ${figures.count("userTurns")} AS userTurns,
  ${figures.withLatency((ms) => sql`${ms} > ${budget.totalMs}`)} AS overBudget,
  ${figures.count("measuredAtClient")} AS measuredAtClient,
  ${figures.count("fromFramework")} AS fromFramework,
  ${figures.count("asrIncludesSilence")} AS withSilence,
  ${figures.withLatency(isSlowest)} AS slowestTurns,
  ${mapOf(PROVIDER_STAGES, (stage) => figures.spread(`own_${stage}`))} AS ownMs,
  ${mapOf(STAGES, (stage) => slowestTotal(figures, stage))} AS slowestTotalMs,
  ${underOtherBudgets(figures, allowances)} AS otherBudgets,
  ${mapOf(STAGES, (stage) => figures.p99Of(cutLatency(stage, allowances), raw(`by_cut_${stage}`)))} AS ifOnBudgetMs`;

/** One query for both, so that they describe the same turns while new ones keep coming. */
export async function breakdownOf(
  db: Connections,
  filter: TurnFilter,
  budget: Budget,
): Promise<{ summary: Summary; breakdown: Breakdown }> {
  const allowances = recordOf(STAGES, (stage) => ({ own: new Map(), otherwise: allowanceMs(budget, stage) }));
  const source = await planRead(db, filter, { allowances });
  const p99 = selectFigures(source, { columns: (figures) => figures.p99Of(raw("latency_ms"), raw("by_latency")) });
  const figures = selectFigures(source, { columns: (of) => breakdownColumns(of, budget, allowances) });
  const row = await db.one(breakdownRow, sql`WITH (${p99}) AS p99 ${figures}`);
  const { userTurns, overBudget, measuredAtClient, fromFramework, slowestTurns, ownMs, slowestTotalMs } = row;
  const counts = { userTurns, overBudget, measuredAtClient, fromFramework, slowestTurns, ownMs, slowestTotalMs };
  const canTell = row.latencyMs.count > 0 && row.otherBudgets === 0;
  const p99IfOnBudgetMs = recordOf(STAGES, (stage) => (canTell ? row.ifOnBudgetMs[stage] : null));
  const summary = toSummary(row);
  return {
    summary,
    breakdown: breakdownFrom(summary, { ...counts, asrIncludesSilence: row.withSilence > 0, p99IfOnBudgetMs }, budget),
  };
}

/** Only the buckets that have turns. */
export async function latencySeries(db: Connections, filter: TurnFilter, bucketMs: number): Promise<SeriesPoint[]> {
  const row = z.object({ startMs: z.number(), latencyMs: spreadColumn });
  const rows = await figuresOverTime(
    db,
    filter,
    bucketMs,
    row,
    (figures) => sql`${figures.spread("latency")} AS latencyMs`,
  );
  return rows.map(({ startMs, latencyMs }) => ({ at: new Date(startMs).toISOString(), latencyMs }));
}
