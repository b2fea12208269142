// Which turns an indicator counts, and which of those are bad. No condition here is ever null.
import { z } from "zod";
import type { Bucket, Counts } from "../../../lib/alerts/tally";
import type { TurnFilter } from "../../../lib/api/filter";
import type { Indicator } from "../../../lib/slo/slo";
import { PROVIDER_STAGES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { isLost, matchingTurns } from "../../turns/filter";
import { shareColumn } from "../../turns/rows";
import { bucketStart } from "../../turns/spreads";

export interface IndicatorSql {
  counts: Sql;
  /** Implies `counts`. */
  isBad: Sql;
  /** The time that is held to the threshold. It is null for a turn without one, and for an indicator without one. */
  valueMs: Sql;
}

const NO_VALUE = raw("CAST(NULL, 'Nullable(Int64)')");

/** `isBadUntimed` picks the turns that are bad though they have no time. */
const timed = (valueMs: Sql, thresholdMs: number, isBadUntimed: Sql): IndicatorSql => ({
  counts: sql`(${valueMs} IS NOT NULL OR ${isBadUntimed})`,
  isBad: sql`ifNull(${valueMs} > ${thresholdMs}, ${isBadUntimed})`,
  valueMs,
});

export function indicatorSql(indicator: Indicator): IndicatorSql {
  switch (indicator.type) {
    case "latency":
      return timed(raw("latency_ms"), indicator.thresholdMs, isLost(indicator.thresholdMs));
    case "answer": {
      const { thresholdMs } = indicator;
      const onlyFiller = sql`(latency_ms IS NOT NULL
        AND (failed OR ifNull(latency_ms, 0) + ifNull(longest_silence_ms, 0) > ${thresholdMs}))`;
      return timed(raw("answer_ms"), thresholdMs, sql`(${isLost(thresholdMs)} OR ${onlyFiller})`);
    }
    case "stage": {
      const { stage, thresholdMs } = indicator;
      // A request that hangs for good is never exported, so any engine may be the one.
      const ifUnknown = PROVIDER_STAGES.some((engine) => engine === stage) ? stage : "";
      const isStuckHere = sql`ifNull(abandoned_stage, ${ifUnknown}) = ${stage}`;
      return timed(shareColumn(stage), thresholdMs, sql`(${isLost(thresholdMs)} AND ${isStuckHere})`);
    }
    case "queue":
      // Where no turn reports a queue, the unanswered ones would be all that count: 100% bad, for ever.
      return timed(raw("queue_ms"), indicator.thresholdMs, raw("false"));
    case "barge_in_stop": {
      const slowest = raw(`arrayReduce('maxOrNull',
        arrayFilter((stop, kind) -> kind = 'barge_in', overlap_stop_ms, overlap_kinds))`);
      const neverStopped = raw("has(overlap_kinds, 'missed')");
      const { counts, isBad } = timed(slowest, indicator.thresholdMs, neverStopped);
      return { counts, isBad: sql`(${isBad} OR ${neverStopped})`, valueMs: slowest };
    }
    case "accuracy":
      return {
        counts: raw("(outcome IS NOT NULL)"),
        isBad: raw("(ifNull(outcome, 'clean') != 'clean')"),
        valueMs: NO_VALUE,
      };
    case "errors":
      // Pipecat marks no failure of a recogniser or a voice, so silence has to count too.
      return {
        counts: raw("true"),
        isBad: raw("(failed OR ifNull(outcome, '') = 'unanswered' OR (no_audio AND wait_ms IS NULL))"),
        valueMs: NO_VALUE,
      };
  }
}

/** 1 for a bad turn, 0 for a good one, and null for one that does not count. */
export function isBadColumn(indicator: Indicator): Sql {
  const { counts, isBad } = indicatorSql(indicator);
  return sql`if(${counts}, toUInt8(${isBad}), NULL)`;
}

const countsRow = z.object({ total: z.number(), bad: z.number() });

function countColumns(indicator: Indicator): Sql {
  const { counts, isBad } = indicatorSql(indicator);
  return sql`countIf(${counts}) AS total, countIf(${isBad}) AS bad`;
}

export const sloCounts = (db: Connections, indicator: Indicator, filter: TurnFilter): Promise<Counts> =>
  db.one(countsRow, sql`SELECT ${countColumns(indicator)} ${matchingTurns(filter)}`);

/** Oldest first, and only the buckets in which a turn counts. */
export const sloBuckets = (
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
  bucketMs: number,
): Promise<Bucket[]> =>
  db.rows(
    countsRow.extend({ startMs: z.number() }),
    sql`SELECT ${bucketStart(bucketMs)} AS startMs, ${countColumns(indicator)} ${matchingTurns(filter)}
        GROUP BY startMs HAVING total > 0 ORDER BY startMs`,
  );

/** Sorts after any real time. */
const NEVER_MS = 2 ** 50;

/** The nearest-rank percentile of the turns that count. It is Infinity where that falls on a turn with no answer. */
export async function sloPercentileMs(
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
  rank: number,
): Promise<number | null> {
  const { counts, valueMs } = indicatorSql(indicator);
  const { ms } = await db.one(
    z.object({ ms: z.number().nullable() }),
    sql`SELECT quantileExactWeightedOrNull(${rank})(ifNull(${valueMs}, toInt64(${NEVER_MS})), 1) AS ms
        ${matchingTurns(filter, counts)}`,
  );
  return ms === NEVER_MS ? Infinity : ms;
}

/** The time of the oldest among the newest `turns` turns that count. */
export async function startOfNewest(
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
  turns: number,
): Promise<number | null> {
  const { ms } = await db.one(
    z.object({ ms: z.number().nullable() }),
    sql`SELECT minOrNull(at_ms) AS ms FROM (
          SELECT at_ms ${matchingTurns(filter, indicatorSql(indicator).counts)} ORDER BY at_ms DESC LIMIT ${turns})`,
  );
  return ms;
}
