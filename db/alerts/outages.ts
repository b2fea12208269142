import { z } from "zod";
import { OUTAGE_TIMES, type CallsAround } from "../../lib/alerts/outage";
import type { TurnFilter } from "../../lib/api/filter";
import { LATE_SOURCES } from "../../lib/sources";
import { STAGES } from "../../lib/turns/turn";
import type { Connections } from "../clickhouse/connections";
import { raw, sql } from "../clickhouse/sql";
import { CALL } from "../queries/analysis/jackknife-groups";
import { hasOutcome, matchingTurns } from "../turns/filter";
import { SERVICE } from "../turns/per-service";

const IS_ANSWERED = raw("(initiator = 'user' AND ifNull(answered, false))");

/** When each service last answered a caller. Calls that are reported only once they are over are never left hanging. */
export async function lastAnswers(db: Connections, filter: TurnFilter): Promise<Map<string, number>> {
  const rows = await db.rows(
    z.object({ service: z.string(), lastMs: z.number() }),
    sql`SELECT ${SERVICE} AS service, max(at_ms) AS lastMs ${matchingTurns(filter, IS_ANSWERED, sql`source NOT IN (${LATE_SOURCES})`)}
        GROUP BY service ORDER BY count() DESC, service LIMIT 100`,
  );
  return new Map(rows.map(({ service, lastMs }) => [service, lastMs]));
}

export async function callsAround(
  db: Connections,
  { dimensions }: TurnFilter,
  lastAnswerMs: number,
  nowMs: number,
): Promise<CallsAround> {
  const { earlierMs, lastCallsMs, evidenceMs, judgedAfterMs, unheardMs, underWayMs } = OUTAGE_TIMES;
  const range = { dimensions, fromMs: lastAnswerMs - earlierMs, toMs: Math.min(lastAnswerMs + evidenceMs, nowMs) };
  const counted = z.number();
  const calls = await db.one(
    z.object({
      ...{ earlier: counted, earlierHanging: counted, busyMs: counted },
      ...{ last: counted, lastHanging: counted, lastAnswered: counted },
    }),
    sql`SELECT countIf(NOT isLast) AS earlier, countIf(NOT isLast AND isHanging) AS earlierHanging,
          ${lastAnswerMs} - min(firstMs) AS busyMs, countIf(isLast) AS last,
          countIf(isLast AND isHanging) AS lastHanging, countIf(wasAnswered) AS lastAnswered
        FROM (
          SELECT min(at_ms) AS firstMs, max(at_ms) >= ${lastAnswerMs - lastCallsMs} AS isLast,
            max(${IS_ANSWERED} AND at_ms >= ${lastAnswerMs - lastCallsMs}) AS wasAnswered,
            argMax(NOT ends_call OR ends_ms > ${unheardMs}, at_ms)
              OR maxIf(at_ms, ${hasOutcome("unanswered")}) > maxIf(at_ms, ${IS_ANSWERED}) AS isHanging
          ${matchingTurns(range)} GROUP BY ${CALL} HAVING firstMs <= ${Math.max(nowMs - judgedAfterMs, lastAnswerMs)})`,
  );
  const { stages, stuck, ...since } = await db.one(
    z.object({
      ...{ greetings: counted, utterances: counted, withLlmOutput: counted },
      ...{ stuck: counted, stages: z.array(z.enum(STAGES)) },
    }),
    sql`SELECT countIf(initiator = 'agent' AND ifNull(answered, false)) AS greetings,
          countIf(initiator = 'user') AS utterances,
          countIf(initiator = 'user' AND own_llm_ms IS NOT NULL) AS withLlmOutput, count(abandoned_stage) AS stuck,
          topKIf(1, 20)(ifNull(abandoned_stage, ''), abandoned_stage IS NOT NULL) AS stages
        ${matchingTurns({ ...range, fromMs: lastAnswerMs + underWayMs })}`,
  );
  // A request that hangs has no span, so a few turns that name a stage do not speak for many that name none.
  return { ...calls, ...since, stuckStage: stuck >= since.utterances / 2 ? (stages[0] ?? null) : null };
}
