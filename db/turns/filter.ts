import type { TurnFilter } from "../../lib/api/filter";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import { LAST_TURN_INDEX_GROUP, TURN_INDEX_GROUPS } from "../../lib/turns/dimension-names";
import { ADD_ON, FRAMEWORKS } from "../../lib/turns/instrumentation";
import type { Outcome, OverlapKind } from "../../lib/turns/turn";
import { allOf, anyOf, raw, sql, type Sql } from "../clickhouse/sql";
import { CUTTING_WAIT } from "./pauses";
import { SERVICE } from "./per-service";

/** Dimensions that come from a column, and so are not in a turn's own list. */
const COMPUTED = new Map([
  ["source", raw("toString(source)")],
  [
    "turnIndex",
    sql`multiIf(${TURN_INDEX_GROUPS.map(([last, name]) => sql`turn_index <= ${last}, ${name}`)}, ${LAST_TURN_INDEX_GROUP})`,
  ],
]);

/** A dimension's value, which is '' for a turn that has none. */
export const dimensionOf = (name: string): Sql =>
  name === "service" ? SERVICE : (COMPUTED.get(name) ?? sql`dimensions[${name}]`);

const MOST_SEARCHED_VALUES = 10;

/** `dimension_set` lists a hash of each name and value. Few turns differ in it, so searching it is cheap. */
export function hasDimension(name: string, values: readonly string[]): Sql {
  const isInSet = name !== "service" && !COMPUTED.has(name) && !values.includes("");
  if (!isInSet || values.length > MOST_SEARCHED_VALUES) return sql`${dimensionOf(name)} IN (${values})`;
  return anyOf(
    values.map((value) => sql`position(dimension_set, concat(',', hex(cityHash64(${name}, ${value})), ',')) > 0`),
  );
}

/** An array of (name, value). */
export const COMPUTED_DIMENSIONS = sql`[${[...COMPUTED].map(([name, value]) => sql`(${name}, ${value})`)}]`;

export const hasOutcome = (outcome: Outcome): Sql => sql`ifNull(outcome, '') = ${outcome}`;

/** Whether a turn's source can see such an overlap. */
export const observes = (kind: OverlapKind): Sql => sql`position(observed_set, ${`,${kind},`}) > 0`;

/** An answer whose source can see a barge-in. */
export const IS_ANSWER = sql`ifNull(answered, false) AND ${observes("barge_in")}`;

export const NO_AUDIO = raw("no_audio");
export const IS_UNMEASURED = raw("(unmeasured IS NOT NULL)");
/** An outage must not improve the figures, so a turn with no audio counts for as long as its caller waited. */
export const HAS_WAIT = raw("wait_ms IS NOT NULL");
/** How long the caller waited, for the turns that `HAS_WAIT` picks. */
export const WAIT = raw("ifNull(wait_ms, 0)");

/** No audio came within a threshold, or ever would have. As `isLost` in lib/turns/no-audio.ts. */
export const isLost = (thresholdMs: Sql | number): Sql =>
  sql`(no_audio AND (failed OR ifNull(wait_ms > ${thresholdMs}, true)))`;

export const IS_FROM_ADD_ON = hasDimension("instrumentation", [ADD_ON]);
export const IS_FROM_FRAMEWORK = sql`(source IN (${FRAMEWORKS}) AND NOT (${IS_FROM_ADD_ON}) AND ifNull(latency_basis, '') != 'recording')`;

/** Empty if the filter takes in every service. */
export const servicesIn = ({ dimensions }: TurnFilter): string[] =>
  dimensions?.find(([name]) => name === "service")?.[1] ?? [];

export const IS_TEST_CALL = hasDimension(TEST_CALL_DIMENSION, ["true"]);

/** Test calls count only for a filter that names their dimension, or one call. No rollup holds them. */
export const takesTestCalls = ({ withTestCalls = false, conversationId, dimensions = [] }: TurnFilter): boolean =>
  withTestCalls || conversationId !== undefined || dimensions.some(([name]) => name === TEST_CALL_DIMENSION);

/** All the turns of a filter's services, at any time. */
export const ofSameServices = ({ dimensions }: TurnFilter): TurnFilter => ({
  dimensions: dimensions?.filter(([name]) => name === "service" || name === TEST_CALL_DIMENSION),
});

/** The column that each bound is on. A minimum is inclusive, and a maximum exclusive. */
const BOUNDS = [
  ["minLatencyMs", "latency_ms >="],
  ["maxLatencyMs", "latency_ms <"],
  ["minWaitMs", "wait_ms >="],
  ["maxWaitMs", "wait_ms <"],
  ["minQueueMs", "queue_ms >="],
  ["minGapMs", "gap_ms >="],
  ["maxGapMs", "gap_ms <"],
  ["minCommitMs", "commit_ms >="],
  ["maxCommitMs", "commit_ms <"],
  ["maxNextSpeechMs", "next_speech_ms <"],
  ["minPauseMs", `${CUTTING_WAIT} >=`],
] as const;

/** True for the turns that match, and never null. */
export function turnCondition(filter: TurnFilter): Sql {
  const { fromMs, toMs, conversationId, outcomes, overlaps, initiator, bargeInStrategy } = filter;
  const conditions: Sql[] = [];
  if (fromMs !== undefined) conditions.push(sql`at_ms >= ${fromMs}`);
  if (toMs !== undefined) conditions.push(sql`at_ms < ${toMs}`);
  if (conversationId !== undefined) conditions.push(sql`conversation_id = ${conversationId}`);
  if (initiator !== undefined) conditions.push(sql`initiator = ${initiator}`);
  if (outcomes !== undefined) conditions.push(sql`ifNull(outcome, '') IN (${outcomes})`);
  if (overlaps !== undefined) conditions.push(sql`hasAny(overlap_kinds, [${overlaps}])`);
  for (const [name, comparison] of BOUNDS) {
    const ms = filter[name];
    if (ms !== undefined) conditions.push(sql`ifNull(${raw(comparison)} ${ms}, false)`);
  }
  if (filter.noAudio !== undefined) conditions.push(sql`${NO_AUDIO} = ${Number(filter.noAudio)}`);
  if (filter.unmeasured !== undefined) conditions.push(sql`${IS_UNMEASURED} = ${Number(filter.unmeasured)}`);
  if (filter.failed !== undefined) conditions.push(sql`failed = ${Number(filter.failed)}`);
  if (filter.committedEarly !== undefined)
    conditions.push(sql`ifNull(committed_early = ${Number(filter.committedEarly)}, false)`);
  if (bargeInStrategy !== undefined)
    conditions.push(
      sql`arrayExists((kind, name) -> kind = 'barge_in' AND name = ${bargeInStrategy}, overlap_kinds, overlap_strategies)`,
    );
  for (const [name, values] of filter.dimensions ?? []) conditions.push(hasDimension(name, values));
  return allOf(conditions);
}

/** The current turns that match, as a FROM and WHERE clause. PREWHERE would bring back replaced versions. */
export function matchingTurns(filter: TurnFilter, ...more: Sql[]): Sql {
  const conditions = [raw("NOT deleted"), turnCondition(filter), ...more];
  if (!takesTestCalls(filter)) conditions.push(sql`NOT (${IS_TEST_CALL})`);
  return sql`FROM ${raw(filter.isSampled ? "turn_samples" : "turns")} FINAL WHERE ${allOf(conditions)}`;
}
