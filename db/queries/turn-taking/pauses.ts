import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { SHORTER_WAITS_MS, type Pauses } from "../../../lib/turn-taking/endpointing";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { CUTTING_WAIT, WAS_CUT_OFF } from "../../turns/pauses";

const counts = z.tuple([z.number(), z.number()]).transform(([turns, calls]) => ({ turns, calls }));
const countsIf = (condition: Sql): Sql => sql`[countIf(${condition}), uniqExactIf(conversation_id, ${condition})]`;

const totalOver = (column: string, waitMs: number): Sql => sql`sum(greatest(ifNull(${raw(column)}, 0) - ${waitMs}, 0))`;

const pausesRow = z.object({
  reported: counts,
  cutOff: counts,
  timed: z.number(),
  medianMs: z.number().nullable(),
  cutOffAt: z.array(counts),
  leastMs: z.array(z.number()),
  mostMs: z.array(z.number()),
});

/** Replays the turns that report pauses with each shorter endpointing wait. */
export async function replayShorterWaits(db: Connections, filter: TurnFilter): Promise<Pauses> {
  const { reported, cutOff, timed, medianMs, cutOffAt, leastMs, mostMs } = await db.one(
    pausesRow,
    sql`WITH assumeNotNull(${raw(CUTTING_WAIT)}) AS cutting_ms
        SELECT [count(), uniqExact(conversation_id)] AS reported, ${countsIf(raw(WAS_CUT_OFF))} AS cutOff,
          count(commit_ms) AS timed, quantileExactLowOrNull(0.5)(coalesce(commit_ms, gap_ms, latency_ms)) AS medianMs,
          [${SHORTER_WAITS_MS.map((ms) => countsIf(sql`cutting_ms >= ${ms}`))}] AS cutOffAt,
          [${SHORTER_WAITS_MS.map((ms) => totalOver("endpointing_ms", ms))}] AS leastMs,
          [${SHORTER_WAITS_MS.map((ms) => totalOver("commit_ms", ms))}] AS mostMs
        ${matchingTurns(filter, raw("reports_pauses"))}`,
  );
  const shorter = SHORTER_WAITS_MS.map((waitMs, position) => ({
    waitMs,
    cutOff: cutOffAt[position] ?? cutOff,
    savedMs: timed === 0 ? null : { least: (leastMs[position] ?? 0) / timed, most: (mostMs[position] ?? 0) / timed },
  }));
  return { reported, cutOff, shorter: shorter.filter(({ waitMs }) => waitMs < (medianMs ?? 0)) };
}
