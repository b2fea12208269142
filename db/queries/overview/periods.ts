import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { TIER_LIMITS_MS, type PerService } from "../../../lib/budget/budget";
import { CALL_QUIET_MS, periodCountsSchema } from "../../../lib/overview/periods";
import type { Connections } from "../../clickhouse/connections";
import { sql, type Sql } from "../../clickhouse/sql";
import { figuresOf, figuresOverTime, OF_TURNS, selectFigures, planRead, type Figures } from "../../rollups/figures";
import { coverageColumn, selectCoverage } from "../../turns/coverage";
import { matchingTurns, takesTestCalls, turnCondition } from "../../turns/filter";
import { ofOwnService, SERVICE } from "../../turns/per-service";
import { spreadColumn } from "../../turns/spreads";

/** How far back a turn that is still going on can have begun. */
const LONGEST_TURN_MS = 600_000;
const MOST_SERVICES = 1000;

export const countsRow = periodCountsSchema
  .omit({ failed: true })
  .extend({ coverage: coverageColumn, latencyMs: spreadColumn, queueMs: spreadColumn, withError: z.number() });

const overBudget = (figures: Figures, totalsMs: PerService): Sql =>
  figures.withLatency((ms) => sql`${ms} > ${ofOwnService(totalsMs)}`);

export const countColumns = (totalsMs: PerService, figures = OF_TURNS): Sql => sql`
  ${figures.count("turns")} AS turns,
  ${figures.count("userTurns")} AS userTurns,
  ${selectCoverage(figures)} AS coverage,
  ${figures.count("fromFramework")} AS fromFramework,
  ${figures.count("fromAddOn")} AS fromAddOn,
  ${figures.spread("latency")} AS latencyMs,
  ${overBudget(figures, totalsMs)} AS overBudget,
  ${figures.count("judged")} AS judged,
  ${figures.count("outcome_clean")} AS clean,
  ${figures.count("outcome_unanswered")} AS unanswered,
  ${figures.count("failed")} AS withError,
  ${figures.count("answers")} AS answers,
  ${figures.count("answersBargedInto")} AS answersBargedInto,
  ${figures.spread("queue")} AS queueMs`;

/** An alias cannot be called `failed`, since a column is. */
export const withFailed = <Row extends { withError: number }>({
  withError,
  ...row
}: Row): Omit<Row, "withError"> & { failed: number } => ({ ...row, failed: withError });

const periodRow = countsRow
  .extend({
    scaledTurns: z.number(),
    services: z.array(z.string()),
    firstMs: z.number().nullable(),
  })
  .transform(withFailed);

/** `weights` says how many turns each one that was received stands for. */
export const countPeriod = (
  db: Connections,
  filter: TurnFilter,
  totalsMs: PerService,
  weights: PerService,
): Promise<z.infer<typeof periodRow>> =>
  figuresOf(
    db,
    filter,
    periodRow,
    (figures) => sql`${countColumns(totalsMs, figures)}, ${figures.scaledTurns(weights)} AS scaledTurns,
      arraySlice(${figures.services()}, 1, ${MOST_SERVICES}) AS services, ${figures.firstMs()} AS firstMs`,
  );

/** Whether turns with these dimensions were already being recorded at that moment. */
export async function wasRecording(db: Connections, { dimensions }: TurnFilter, atMs: number): Promise<boolean> {
  const query = sql`SELECT 1 AS found ${matchingTurns({ dimensions, toMs: atMs + 1 })} LIMIT 1`;
  return (await db.rows(z.unknown(), query)).length > 0;
}

/** The calls with a matching turn that were last heard of shortly before a moment, and had not been seen to end. */
export async function callsInProgress(
  db: Connections,
  filter: TurnFilter,
  atMs: number,
  weights: PerService,
): Promise<number> {
  // The turn that ends a call need not match, so the filter picks calls here, not turns.
  const { calls } = await db.one(
    z.object({ calls: z.number() }),
    sql`SELECT sum(weight) AS calls FROM (
          SELECT max(${ofOwnService(weights)}) AS weight
          ${matchingTurns({ fromMs: atMs - LONGEST_TURN_MS, toMs: atMs, withTestCalls: takesTestCalls(filter) })}
          GROUP BY conversation_id
          HAVING max(${turnCondition({ ...filter, fromMs: undefined, toMs: undefined })})
            AND max(at_ms + ends_ms) > ${atMs - CALL_QUIET_MS}
            AND NOT argMax(ends_call AND at_ms + ends_ms <= ${atMs}, (at_ms, turn_index)))`,
  );
  return Math.round(calls);
}

const trafficRow = countsRow.extend({ startMs: z.number(), scaledTurns: z.number() }).transform(withFailed);

/** Only the buckets that have turns. */
export const trafficSeries = (
  db: Connections,
  filter: TurnFilter,
  bucketMs: number,
  totalsMs: PerService,
  weights: PerService,
): Promise<z.infer<typeof trafficRow>[]> =>
  figuresOverTime(
    db,
    filter,
    bucketMs,
    trafficRow,
    (figures) => sql`${countColumns(totalsMs, figures)}, ${figures.scaledTurns(weights)} AS scaledTurns`,
  );

const standingRow = countsRow
  .pick({ turns: true, coverage: true, latencyMs: true, overBudget: true, unanswered: true })
  .extend({ service: z.string(), under: z.array(z.number()) });

/** Each service against its budget. `under` counts the turns below each of `TIER_LIMITS_MS`. */
export async function serviceStandings(
  db: Connections,
  filter: TurnFilter,
  totalsMs: PerService,
): Promise<z.infer<typeof standingRow>[]> {
  const query = selectFigures(await planRead(db, filter), {
    groupBy: SERVICE,
    columns: (
      figures,
    ) => sql`grouped AS service, ${figures.count("turns")} AS turns, ${figures.spread("latency")} AS latencyMs,
      ${selectCoverage(figures)} AS coverage,
      ${overBudget(figures, totalsMs)} AS overBudget, ${figures.count("outcome_unanswered")} AS unanswered,
      [${TIER_LIMITS_MS.map((limitMs) => figures.withLatency((ms) => sql`${ms} < ${limitMs}`))}] AS under`,
  });
  return db.rows(standingRow, sql`${query} ORDER BY turns DESC, service LIMIT ${MOST_SERVICES}`);
}
