import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { DAY_MS } from "../../../lib/base/duration";
import { PLATFORM_TYPES } from "../../../lib/platforms";
import {
  TIER_EDGES_MS,
  tierCallSchema,
  TIERS,
  tierSchema,
  type Tier,
  type TierBasis,
  type TierCall,
  type TierName,
} from "../../../lib/turn-taking/tiers";
import { OUTCOMES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { timeColumn } from "../../clickhouse/rows";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { hasOutcome, IS_ANSWER, matchingTurns } from "../../turns/filter";
import { mapOf } from "../../turns/rows";
import { spread, spreadColumn } from "../../turns/spreads";
import { bandOf, judgementColumn, OUTCOME_COUNTS } from "./outcomes";

/** How far outside the range the rest of a call is looked for. With no limit, every query would read all turns. */
const LONGEST_CALL_MS = DAY_MS;
/** The latency of an unanswered turn, so that an outage cannot move a call into a faster tier. */
const NEVER_MS = Number.MAX_SAFE_INTEGER;
/** The lower median is the nearest rank, and needs less memory for each call than the weighted function. */
const RANKS: Record<TierBasis, Sql> = { median: raw("quantileExactLow(0.5)"), slowest: raw("max") };
const MOST_NAMES = 20;

/** A report whose times are rough gives no outcomes, but does show a caller who waited in vain. */
const IS_UNANSWERED = sql`(${hasOutcome("unanswered")} OR (no_audio AND source IN (${PLATFORM_TYPES})))`;

const START = raw("at_ms + starts_ms");
/** Each of a call's traces can have an ending. One list takes far less memory than an argMax for each field. */
const ENDINGS = sql`groupArrayIf((${START}, initiator = 'agent' OR ifNull(answered, false) OR waited_ms IS NOT NULL OR ${IS_UNANSWERED},
  ${IS_UNANSWERED}, CAST(ifNull(end_reason, ''), 'String'), CAST(scores, 'Map(String, Float64)')), ends_call)`;

/** A row for each call that has a matching turn, made from all its turns, so that no filter cuts a call short. */
function callsOf(filter: TurnFilter, basis: TierBasis): Sql {
  const around = {
    withTestCalls: true,
    fromMs: filter.fromMs === undefined ? undefined : filter.fromMs - LONGEST_CALL_MS,
    toMs: filter.toMs === undefined ? undefined : filter.toMs + LONGEST_CALL_MS,
  };
  return sql`(
    SELECT conversation_id AS conversationId, min(${START}) AS firstMs, count() AS turnCount,
      ${RANKS[basis]}(if(${IS_UNANSWERED}, toInt64(${NEVER_MS}), latency_ms)) AS rankedMs,
      multiIf(rankedMs IS NULL, 'unmeasured', assumeNotNull(rankedMs) = ${NEVER_MS}, 'unanswered',
        [${TIERS}][${bandOf(raw("rankedMs"), TIER_EDGES_MS)} + 1]) AS tier,
      ${OUTCOME_COUNTS} AS outcomeCounts,
      countIf(${IS_ANSWER}) AS answerCount,
      countIf(${IS_ANSWER} AND has(overlap_kinds, 'barge_in')) AS bargedCount,
      arrayFirst(one -> one.1 = lastMs, ${ENDINGS}) AS ending, max(${START}) AS lastMs, ending.1 != 0 AS isOver,
      if(isOver, max(at_ms + ends_ms) - firstMs, NULL) AS callMs,
      ending.2 AS isEndingKnown, ending.3 AS isHangUp, ending.4 AS reason, ending.5 AS callScores
    ${matchingTurns(around, sql`conversation_id IN (SELECT conversation_id ${matchingTurns(filter)})`)}
    GROUP BY conversation_id)`;
}

export const isOfCallInTier = (filter: TurnFilter, basis: TierBasis, tier: TierName): Sql =>
  sql`conversation_id IN (SELECT conversationId FROM ${callsOf(filter, basis)} WHERE tier = ${tier})`;

const namedTotals = z.tuple([z.array(z.string()), z.array(z.number())]);

const tierRow = tierSchema.omit({ endReasons: true, scores: true }).extend({
  turnTaking: judgementColumn,
  lengthMs: spreadColumn,
  reasonCounts: namedTotals,
  scoreCounts: namedTotals,
  scoreSums: namedTotals,
});

const commonest = ([names, counts]: z.infer<typeof namedTotals>): { name: string; calls: number }[] =>
  names
    .map((name, position) => ({ name, calls: counts[position] ?? 0 }))
    .sort((a, b) => b.calls - a.calls)
    .slice(0, MOST_NAMES);

export async function tiersOf(db: Connections, filter: TurnFilter, basis: TierBasis): Promise<Tier[]> {
  const rows = await db.rows(
    tierRow,
    sql`SELECT tier, count() AS calls,
          ${mapOf(OUTCOMES, (outcome) => sql`sum(outcomeCounts[${outcome}])`)} AS turnTaking,
          sum(answerCount) AS answers, sum(bargedCount) AS answersBargedInto,
          ${spread(raw("callMs"))} AS lengthMs,
          countIf(isEndingKnown) AS endingsKnown, countIf(isHangUp) AS hangUps,
          sumMapIf([reason], [toUInt64(1)], reason != '') AS reasonCounts,
          sumMap(mapKeys(callScores), arrayMap(name -> toUInt64(1), mapKeys(callScores))) AS scoreCounts,
          sumMap(mapKeys(callScores), mapValues(callScores)) AS scoreSums
        FROM ${callsOf(filter, basis)} GROUP BY tier ORDER BY indexOf([${TIERS}], tier)`,
  );
  return rows.map(({ reasonCounts, scoreCounts, scoreSums: [summed, sums], ...tier }) => ({
    ...tier,
    endReasons: commonest(reasonCounts).map(({ name, calls }) => ({ reason: name, calls })),
    // sumMap leaves out a name whose total is 0.
    scores: commonest(scoreCounts).map((score) => ({
      ...score,
      mean: (sums[summed.indexOf(score.name)] ?? 0) / score.calls,
    })),
  }));
}

export const callsInTier = (
  db: Connections,
  filter: TurnFilter,
  { basis, tier, limit }: { basis: TierBasis; tier: TierName; limit: number },
): Promise<TierCall[]> =>
  db.rows(
    tierCallSchema
      .omit({ scores: true })
      .extend({ at: timeColumn, callScores: tierCallSchema.shape.scores })
      .transform(({ callScores, ...call }) => ({ ...call, scores: callScores })),
    sql`SELECT conversationId, firstMs AS at, turnCount AS turns, outcomeCounts['unanswered'] AS unanswered,
          nullIf(rankedMs, ${NEVER_MS}) AS latencyMs, callMs AS lengthMs, toBool(isHangUp) AS hungUp,
          nullIf(reason, '') AS endReason, callScores
        FROM ${callsOf(filter, basis)} WHERE tier = ${tier}
        ORDER BY isHangUp DESC, firstMs DESC, conversationId LIMIT ${limit}`,
  );
