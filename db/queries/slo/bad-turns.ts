// What the turns that an indicator calls bad have in common.
import { z } from "zod";
import type { BadTurns } from "../../../lib/alerts/blame";
import type { TurnFilter } from "../../../lib/api/filter";
import type { Indicator } from "../../../lib/slo/slo";
import { OUTCOMES, STAGES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { sql, type Sql } from "../../clickhouse/sql";
import { ALL_DIMENSIONS, matchingTurns } from "../../turns/filter";
import { TURN_ID } from "../../turns/rows";
import { CALL, JACKKNIFE_GROUP } from "../analysis/jackknife-groups";
import { indicatorSql } from "./counts";

/** The newest three, from different calls where there are that many. */
export async function exampleTurns(db: Connections, filter: TurnFilter, ...conditions: Sql[]): Promise<string[]> {
  const rows = await db.rows(
    z.object({ id: z.string(), call: z.string() }),
    sql`SELECT ${TURN_ID} AS id, conversation_id AS call ${matchingTurns(filter, ...conditions)}
        ORDER BY at_ms DESC, id LIMIT 100`,
  );
  const firsts = rows.filter(({ call }, position) => rows.findIndex((row) => row.call === call) === position);
  return [...new Set([...firsts, ...rows])].slice(0, 3).map(({ id }) => id);
}

const numbers = z.array(z.number());
const countsRow = z.object({
  total: z.number(),
  bad: z.number(),
  callGroups: z
    .tuple([numbers, numbers, numbers])
    .transform(([callGroups, totals, bads]) =>
      callGroups.map((callGroup, at) => ({ callGroup, total: totals[at] ?? 0, bad: bads[at] ?? 0 })),
    ),
});

export async function badTurnsOf(db: Connections, indicator: Indicator, filter: TurnFilter): Promise<BadTurns> {
  const { counts, isBad } = indicatorSql(indicator);
  const tally = sql`count() AS total, countIf(${isBad}) AS bad,
    sumMap([toUInt16(${JACKKNIFE_GROUP})], [toUInt64(1)], [toUInt64(${isBad})]) AS callGroups`;
  const all = await db.one(
    countsRow.extend({ stages: z.array(z.enum(STAGES)), outcomes: z.array(z.enum(OUTCOMES)) }),
    sql`SELECT ${tally}, topKIf(1, 20)(ifNull(abandoned_stage, ''), ${isBad} AND abandoned_stage IS NOT NULL) AS stages,
          topKIf(1, 20)(ifNull(outcome, ''), ${isBad} AND outcome IS NOT NULL) AS outcomes
        ${matchingTurns(filter, counts)}`,
  );
  const values = await db.rows(
    countsRow.extend({ name: z.string(), value: z.string(), badCalls: z.number() }),
    sql`SELECT (arrayJoin(${ALL_DIMENSIONS}) AS pair).1 AS name, pair.2 AS value, ${tally},
          uniqIf(${CALL}, ${isBad}) AS badCalls
        ${matchingTurns(filter, counts)} GROUP BY name, value HAVING 2 * bad >= ${all.bad} ORDER BY name, value LIMIT 500`,
  );
  return { ...all, stuckStage: all.stages[0] ?? null, outcome: all.outcomes[0] ?? null, values };
}
