// What is counted and timed, once: for a query over turns, and for the rollups that stand in for them.
import { recordOf } from "../../lib/base/collections";
import type { PerService } from "../../lib/budget/budget";
import { OUTCOMES, OVERLAP_KINDS, PROVIDER_STAGES, STAGES, type Stage } from "../../lib/turns/turn";
import { raw, sql, type Sql } from "../clickhouse/sql";
import { hasDimension, IS_ANSWER, IS_FROM_ADD_ON, IS_FROM_FRAMEWORK, observes } from "../turns/filter";
import { ofOwnService } from "../turns/per-service";
import { ownColumn, shareColumn } from "../turns/rows";

function prefixed<Prefix extends string, Key extends string>(
  prefix: Prefix,
  keys: readonly Key[],
  valueOf: (key: Key) => Sql,
): Record<`${Prefix}${Key}`, Sql> {
  return Object.fromEntries(keys.map((key) => [prefix + key, valueOf(key)])) as Record<`${Prefix}${Key}`, Sql>;
}

/** Raise it with any new measure, and stored rollups are made again. */
export const MEASURES_VERSION = 3;

/** The dimensions that a slice of a service's rollup is for, each with its column. */
export const SLICED_BY = new Map(["environment", "region", "version"].map((name) => [name, raw(`${name}_name`)]));

/** Stored rollups hold these by name. */
export const COUNTS = {
  turns: raw("count()"),
  userTurns: raw("countIf(initiator = 'user')"),
  noAudio: raw("countIf(no_audio)"),
  unmeasured: raw("count(unmeasured)"),
  judged: raw("count(outcome)"),
  failed: raw("countIf(failed)"),
  simulated: sql`countIf(${hasDimension("simulated", ["true"])})`,
  answers: sql`countIf(${IS_ANSWER})`,
  answersBargedInto: sql`countIf(${IS_ANSWER} AND has(overlap_kinds, 'barge_in'))`,
  measuredAtClient: raw("countIf(latency_basis != 'server')"),
  fromFramework: sql`countIf(${IS_FROM_FRAMEWORK})`,
  fromAddOn: sql`countIf(${IS_FROM_ADD_ON})`,
  asrIncludesSilence: raw("countIf(asr_includes_silence)"),
  ...prefixed("outcome_", OUTCOMES, (outcome) => sql`countIf(outcome = ${outcome})`),
  ...prefixed("observing_", OVERLAP_KINDS, (kind) => sql`countIf(${observes(kind)})`),
  ...prefixed("overlaps_", OVERLAP_KINDS, (kind) => sql`sumIf(countEqual(overlap_kinds, ${kind}), ${observes(kind)})`),
};
export type Count = keyof typeof COUNTS;

/** Each has a column `by_NAME` in the rollups. */
export const DURATIONS = {
  latency: raw("latency_ms"),
  queue: raw("queue_ms"),
  ...recordOf(STAGES, shareColumn),
  ...prefixed("own_", PROVIDER_STAGES, ownColumn),
};
export type Duration = keyof typeof DURATIONS;

export type Allowances = Record<Stage, PerService>;

export const allowancesColumn = (allowances: Allowances): Sql =>
  sql`[${STAGES.map((stage) => sql`toInt64(${ofOwnService(allowances[stage])})`)}]`;

/** A turn's latency, had this stage kept to its allowance. */
export const cutLatency = (stage: Stage, allowances: Allowances): Sql =>
  sql`latency_ms - greatest(ifNull(${shareColumn(stage)}, 0) - toInt64(${ofOwnService(allowances[stage])}), 0)`;

export const TURNS_BY_WARNING = raw(
  "sumMap(mapFromArrays(CAST(warnings, 'Array(String)'), arrayMap(text -> toUInt64(1), warnings)))",
);
export const TURNS_BY_UNMEASURED = raw(
  "sumMapIf(map(CAST(ifNull(unmeasured, ''), 'String'), toUInt64(1)), unmeasured IS NOT NULL)",
);
export const FIRST_MS_BY_VERSION = raw("minMap(map(CAST(dimensions['version'], 'String'), at_ms))");

export const rollupTable = (isSliced: boolean): Sql => raw(isSliced ? "rollup_slices" : "rollups");
