// Speech that was made and paid for, but never played.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { UNHEARD_CAUSES, unheardSchema, wasteSchema, type Unheard } from "../../../lib/cost/unheard";
import type { Settings } from "../../../lib/settings";
import type { Connections } from "../../clickhouse/connections";
import { timeColumn } from "../../clickhouse/rows";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { TURN_ID } from "../../turns/rows";
import { lineCosts, linesPriced, sampleWeight, stageSum } from "./turn-cost";

const PROMPT = ["inputTokens", "cachedTokens", "audioInputTokens"] as const;
const LONGEST_LISTED = 5;

/** The kit says what was heard only of an answer that was cut, so one that says nothing played to its end. */
const UNHEARD_SHARE = raw(`multiIf(
  ifNull(output_heard_ms = 0, false), 1,
  isNotNull(output_unheard_ms), least(output_unheard_ms, ifNull(output_generated_ms, 0)) / nullIf(output_generated_ms, 0),
  isNotNull(output_generated_ms) AND isNull(output_heard_ms) AND NOT has(overlap_kinds, 'barge_in'), 0,
  NULL)`);

const CAUSE = raw(`multiIf(ifNull(output_heard_ms = 0, false), 'never_played',
  hasAny(overlap_kinds, ['barge_in', 'false_barge_in']), 'barge_in', 'other')`);

/** Null if no line of the stage reports it. */
const reported = (column: string, stage: string): Sql =>
  sql`arrayReduce('sumOrNull', arrayFilter((amount, stage) -> stage = ${stage}, ${raw(column)}, usage_stages))`;

const ofAnswer = (lines: Sql): Sql => sql`arrayFilter((line, stage) -> stage != 'asr', ${lines}, usage_stages)`;

/** One row for each answer. Its figures are null if it does not tell how much was heard. */
const answers = (settings: Settings, filter: TurnFilter): Sql => {
  const { prices } = settings;
  const isAnswer = raw(
    "ifNull(answered, false) OR (isNotNull(output_heard_ms) AND hasAny(usage_stages, ['llm', 'tts']))",
  );
  return sql`(
    WITH ${ofAnswer(lineCosts(prices))} AS costs, ${ofAnswer(linesPriced(prices))} AS priced,
      ${stageSum(lineCosts(prices, PROMPT), "llm")} AS prompt_cost,
      share * ${reported("usage_characters", "tts")} AS characters_by_share
    SELECT ${UNHEARD_SHARE} AS share, ${CAUSE} AS why, ${sampleWeight(settings)} AS weight,
      if(isNull(share), NULL, output_generated_ms) AS made_ms,
      if(share = 0, 0, if(isNull(share), NULL, output_unheard_ms)) AS lost_ms,
      if(isNull(share), NULL, toFloat64(output_unheard_tokens)) AS counted_tokens,
      if(isNull(share), NULL, toFloat64(output_unheard_characters)) AS counted_characters,
      coalesce(counted_tokens, share * ${reported("usage_output_tokens", "llm")}) AS lost_tokens,
      greatest(coalesce(counted_characters, characters_by_share), coalesce(characters_by_share, counted_characters)) AS lost_characters,
      if(has(priced, 1) OR arraySum(costs) > 0, share * (arraySum(costs) - if(share < 1, prompt_cost, 0)), NULL) AS lost_cost,
      ifNull(share > 0, false) AS is_wasted, empty(priced) OR has(priced, 0) AS is_partly_priced
    ${matchingTurns(filter, isAnswer)})`;
};

/** The zeros of answers that were played in full must not stand in for waste that was not reported. */
const wastedSum = (column: Sql, which: Sql): Sql =>
  sql`if(countIf(is_wasted AND ${which}) > 0, sumOrNullIf(${column} * weight, is_wasted AND ${which}),
    sumOrNullIf(${column} * weight, ${which}))`;

const waste = (which: Sql): Sql => sql`CAST((
    countIf(is_wasted AND ${which}),
    ${["lost_ms", "lost_tokens", "lost_characters", "lost_cost"].map((column) => wastedSum(raw(column), which))},
    countIf(is_wasted AND is_partly_priced AND ${which}) > 0),
  'Tuple(answers UInt64, audioMs Nullable(Float64), tokens Nullable(Float64), characters Nullable(Float64),
    cost Nullable(Float64), isLowerBound Bool)')`;

const totalsRow = unheardSchema.omit({ causes: true, longest: true }).extend({ byCause: z.array(wasteSchema) });
const longestRow = unheardSchema.shape.longest.element.extend({ at: timeColumn });

export async function unheardOf(db: Connections, settings: Settings, filter: TurnFilter): Promise<Unheard> {
  const { byCause, ...totals } = await db.one(
    totalsRow,
    sql`SELECT count() AS answers, count(share) AS reportingAnswers, sumOrNull(made_ms * weight) AS generatedMs,
          sumOrNull(counted_tokens * weight) AS countedTokens, sumOrNull(counted_characters * weight) AS countedCharacters,
          toBool(countIf(weight != 1) > 0) AS isScaled, ${waste(raw("true"))} AS waste,
          [${UNHEARD_CAUSES.map((cause) => waste(sql`is_wasted AND why = ${cause}`))}] AS byCause
        FROM ${answers(settings, filter)}`,
  );
  const longest = await db.rows(
    longestRow,
    sql`SELECT ${TURN_ID} AS id, at_ms AS at, output_unheard_ms AS unheardMs
        ${matchingTurns(filter, raw("ifNull(output_unheard_ms > 0, false)"))}
        ORDER BY output_unheard_ms DESC, at_ms, trace, key LIMIT ${LONGEST_LISTED}`,
  );
  const causes = UNHEARD_CAUSES.flatMap((cause, position) => {
    const part = byCause[position];
    return part && part.answers > 0 ? { cause, ...part } : [];
  });
  return { ...totals, causes, longest };
}
