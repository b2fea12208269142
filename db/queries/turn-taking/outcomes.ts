import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { bandsBetween, gapScale, judgementOf, type Gaps, type Judgement } from "../../../lib/turn-taking/outcomes";
import { OUTCOMES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { hasOutcome, matchingTurns } from "../../turns/filter";
import { mapOf } from "../../turns/rows";
import { bucketStart, spread, spreadColumn } from "../../turns/spreads";

export const OUTCOME_COUNTS = mapOf(OUTCOMES, (outcome) => sql`countIf(${hasOutcome(outcome)})`);
export const judgementColumn = z.record(z.enum(OUTCOMES), z.number()).transform(judgementOf);

/** A value's position in `bandsBetween(edgesMs)`. The value must not be null. */
export const bandOf = (value: Sql, edgesMs: readonly number[]): Sql =>
  sql`arrayCount(edge -> edge <= assumeNotNull(${value}), [${edgesMs}])`;

/** Only the buckets that have turns. */
export const outcomeSeries = (
  db: Connections,
  filter: TurnFilter,
  bucketMs: number,
): Promise<{ startMs: number; turns: number; userTurns: number; judgement: Judgement }[]> =>
  db.rows(
    z.object({ startMs: z.number(), turns: z.number(), userTurns: z.number(), judgement: judgementColumn }),
    sql`SELECT ${bucketStart(bucketMs)} AS startMs, count() AS turns, countIf(initiator = 'user') AS userTurns,
          ${OUTCOME_COUNTS} AS judgement
        ${matchingTurns(filter)} GROUP BY startMs ORDER BY startMs`,
  );

/** People are compared by what they hear, so the client's figure comes first. A negative gap has no latency. */
const HEARD_GAP = raw("coalesce(latency_ms, gap_ms)");

export async function gapsOf(db: Connections, filter: TurnFilter): Promise<Gaps> {
  const measured = matchingTurns(filter, sql`${HEARD_GAP} IS NOT NULL`);
  const { gapMs } = await db.one(
    z.object({ gapMs: spreadColumn }),
    sql`SELECT ${spread(HEARD_GAP)} AS gapMs ${measured}`,
  );
  const { binMs, edgesMs } = gapScale(gapMs.p95);
  const rows = await db.rows(
    z.object({ band: z.number(), turns: z.number() }),
    sql`SELECT ${bandOf(raw("gap"), edgesMs)} AS band, sum(alike) AS turns
        FROM (SELECT ${HEARD_GAP} AS gap, count() AS alike ${measured} GROUP BY gap) GROUP BY band`,
  );
  const turnsIn = new Map(rows.map(({ band, turns }) => [band, turns]));
  return { gapMs, binMs, bins: bandsBetween(edgesMs).map((bin, band) => ({ ...bin, turns: turnsIn.get(band) ?? 0 })) };
}
