// What an SLO's page and its editor ask of past turns. db/queries/slo/counts.ts decides which are good.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { Proposal } from "../../../lib/slo/proposal";
import type { Indicator } from "../../../lib/slo/slo";
import type { Turn } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { TURN_COLUMNS, turnRow } from "../../turns/rows";
import { indicatorSql } from "./counts";

export async function firstCountedMs(
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
): Promise<number | null> {
  const query = sql`SELECT at_ms AS firstMs ${matchingTurns(filter, indicatorSql(indicator).counts)} ORDER BY at_ms LIMIT 1`;
  return (await db.rows(z.object({ firstMs: z.number() }), query))[0]?.firstMs ?? null;
}

const ORDERS = {
  newest: raw("at_ms DESC"),
  worst: raw("valueMs DESC NULLS FIRST, wait_ms DESC NULLS LAST, at_ms DESC"),
};

const badTurnRow = z
  .looseObject({ valueMs: z.number().nullable() })
  .transform((row) => ({ ...turnRow.parse(row), valueMs: row.valueMs }));

export function listBadTurns(
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
  { sort, limit }: { sort: keyof typeof ORDERS; limit: number },
): Promise<(Turn & { valueMs: number | null })[]> {
  const { isBad, valueMs } = indicatorSql(indicator);
  return db.rows(
    badTurnRow,
    sql`SELECT ${TURN_COLUMNS}, ${valueMs} AS valueMs ${matchingTurns(filter, isBad)}
        ORDER BY ${ORDERS[sort]}, trace, key LIMIT ${limit}`,
  );
}

/** The time that this share of the timed turns did not exceed. */
export async function timeAtShare(
  db: Connections,
  indicator: Indicator,
  filter: TurnFilter,
  share: number,
): Promise<number | null> {
  const { valueMs } = indicatorSql(indicator);
  const query = sql`SELECT quantileExactWeightedOrNull(${share})(${valueMs}, 1) AS ms ${matchingTurns(filter)}`;
  return (await db.one(z.object({ ms: z.number().nullable() }), query)).ms;
}

/** Each is counted in full, since the threshold also decides whether a turn with no answer counts. */
export async function countsAtThresholds(
  db: Connections,
  indicator: Extract<Indicator, { thresholdMs: number }>,
  filter: TurnFilter,
  thresholdsMs: readonly number[],
): Promise<Proposal[]> {
  const columns = thresholdsMs.map((thresholdMs) => {
    const { counts, isBad } = indicatorSql({ ...indicator, thresholdMs });
    return sql`[${thresholdMs}, countIf(${counts}), countIf(${isBad})]`;
  });
  const { tried } = await db.one(
    z.object({ tried: z.array(z.tuple([z.number(), z.number(), z.number()])) }),
    sql`SELECT [${columns}] AS tried ${matchingTurns(filter)}`,
  );
  return tried.map(([thresholdMs, total, bad]) => ({ thresholdMs, total, bad }));
}
