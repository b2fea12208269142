// How a Turn maps onto the turns table, both ways.
import { hash } from "node:crypto";
import { z } from "zod";
import { MEASURES, OUTPUT_FIGURES, type Measure, type Output } from "../../lib/cost/usage";
import {
  parseTurnId,
  PROVIDER_STAGES,
  STAGES,
  turnSchema,
  type ProviderStage,
  type Stage,
  type Turn,
} from "../../lib/turns/turn";
import type { Connections } from "../clickhouse/connections";
import { splitForInserts } from "../clickhouse/partitions";
import { timeColumn } from "../clickhouse/rows";
import { idBytes, raw, snakeCase, sql, type Sql } from "../clickhouse/sql";
import { changingTurns } from "../rollups/changes";
import { isSampled } from "./sample";

export const shareColumn = (stage: Stage): Sql => raw(`${stage}_ms`);
export const ownColumn = (stage: ProviderStage): Sql => raw(`own_${stage}_ms`);

export const usageColumn = (measure: Measure): Sql => raw(`usage_${snakeCase(measure)}`);
const outputColumn = (figure: keyof Output): Sql => raw(`output_${snakeCase(figure)}`);

/** The fields that make the row's key, or several columns. */
type ComposedField = "id" | "traceId" | "at" | "stagesMs" | "ownMs" | "overlaps" | "usage" | "output" | "pausesMs";

/** Every other field is a column as it stands, so one that is added to a turn must be added here. */
const PLAIN_COLUMNS = {
  conversationId: "conversation_id",
  index: "turn_index",
  source: "source",
  initiator: "initiator",
  startsMs: "starts_ms",
  endsMs: "ends_ms",
  callMs: "call_ms",
  gapMs: "gap_ms",
  latencyMs: "latency_ms",
  latencyBasis: "latency_basis",
  asrIncludesSilence: "asr_includes_silence",
  abandonedRequests: "abandoned_requests",
  abandonedStage: "abandoned_stage",
  failed: "failed",
  queueMs: "queue_ms",
  answerMs: "answer_ms",
  longestSilenceMs: "longest_silence_ms",
  answered: "answered",
  waitedMs: "waited_ms",
  noAudio: "no_audio",
  waitMs: "wait_ms",
  unmeasured: "unmeasured",
  commitMs: "commit_ms",
  nextSpeechMs: "next_speech_ms",
  committedEarly: "committed_early",
  outcome: "outcome",
  underruns: "underruns",
  dropouts: "dropouts",
  clicks: "clicks",
  endsCall: "ends_call",
  endReason: "end_reason",
  scores: "scores",
  billedUsd: "billed_usd",
  requestsMs: "requests_ms",
  observes: "observes",
  dimensions: "dimensions",
  warnings: "warnings",
} satisfies Record<Exclude<keyof Turn, ComposedField>, string>;

const VALUES: [column: string, valueOf: (turn: Turn) => unknown][] = [
  ...Object.entries(PLAIN_COLUMNS).map(([field, column]): [string, (turn: Turn) => unknown] => [
    column,
    (turn) => turn[field as keyof Turn],
  ]),
  ...STAGES.map((stage): [string, (turn: Turn) => unknown] => [
    shareColumn(stage).text,
    (turn) => turn.stagesMs[stage],
  ]),
  ...PROVIDER_STAGES.map((stage): [string, (turn: Turn) => unknown] => [
    ownColumn(stage).text,
    (turn) => turn.ownMs[stage],
  ]),
  ["pauses_ms", (turn) => turn.pausesMs ?? []],
  ["reports_pauses", (turn) => turn.pausesMs !== null],
  ["overlap_kinds", (turn) => turn.overlaps.map((overlap) => overlap.kind)],
  ["overlap_detect_ms", (turn) => turn.overlaps.map((overlap) => overlap.detectMs)],
  ["overlap_stop_ms", (turn) => turn.overlaps.map((overlap) => overlap.stopMs)],
  ["overlap_strategies", (turn) => turn.overlaps.map((overlap) => overlap.strategy ?? "")],
  ["usage_stages", (turn) => turn.usage.map((line) => line.stage)],
  ["usage_providers", (turn) => turn.usage.map((line) => line.provider ?? "")],
  ["usage_models", (turn) => turn.usage.map((line) => line.model ?? "")],
  ["usage_requests", (turn) => turn.usage.map((line) => line.requests)],
  ...MEASURES.map((measure): [string, (turn: Turn) => unknown] => [
    usageColumn(measure).text,
    (turn) => turn.usage.map((line) => line[measure]),
  ]),
  ...OUTPUT_FIGURES.map((figure): [string, (turn: Turn) => unknown] => [
    outputColumn(figure).text,
    (turn) => turn.output[figure],
  ]),
];

/** Which row a turn is stored in, and what it held. */
export interface RowMark {
  id: string;
  atMs: number;
  digest: number;
}

/** A row's new state. */
export interface Revision extends RowMark {
  version: number;
  /** The turn's columns as a JSON array, or null for a tombstone. */
  values: string | null;
}

export function revisionOf(turn: Turn, version: number): Revision {
  const values = JSON.stringify(VALUES.map(([, valueOf]) => valueOf(turn)));
  const digest = parseInt(hash("sha1", values).slice(0, 12), 16);
  return { id: turn.id, atMs: Date.parse(turn.at), digest, version, values };
}

const NO_VALUES = JSON.stringify(VALUES.map(() => null));

export const tombstoneOf = ({ id, atMs, digest }: RowMark, version: number): Revision => ({
  id,
  atMs,
  digest,
  version,
  values: null,
});

const COLUMNS = ["at_ms", "trace_hex", "key_hex", "version", "deleted", "digest", ...VALUES.map(([column]) => column)];

function lineOf({ id, atMs, version, digest, values }: Revision): string {
  const { traceId, key } = parseTurnId(id) ?? {};
  return `[${atMs},"${traceId}","${key}",${version},${values === null},${digest},${(values ?? NO_VALUES).slice(1)}`;
}

/** The rollups at `alsoChangedMs` are marked as stale too. */
export function writeRevisions(
  db: Connections,
  revisions: readonly Revision[],
  alsoChangedMs: number[] = [],
): Promise<void> {
  return changingTurns(db, alsoChangedMs.concat(revisions.map(({ atMs }) => atMs)), async () => {
    for (const part of splitForInserts(revisions, ({ atMs }) => atMs)) {
      // The sample first: after a crash, only what turns lacks is written again.
      await db.insertLines("turn_samples", COLUMNS, part.filter(({ id }) => isSampled(id)).map(lineOf));
      await db.insertLines("turns", COLUMNS, part.map(lineOf));
    }
  });
}

export const TURN_ID = raw("concat(lower(hex(trace)), '-', lower(hex(key)))");

const storedMark = z.object({
  traceId: z.string(),
  id: z.string(),
  atMs: z.number(),
  digest: z.number(),
  newest: z.number(),
  isDeleted: z.boolean(),
});
export type StoredMark = z.infer<typeof storedMark>;

/** The newest state of every row that these traces have ever had. */
export const marksOfTraces = (db: Connections, traceIds: readonly string[]): Promise<StoredMark[]> =>
  db.rows(
    storedMark,
    sql`SELECT lower(hex(trace)) AS traceId, ${TURN_ID} AS id, at_ms AS atMs,
          argMax(digest, version) AS digest, max(version) AS newest, argMax(deleted, version) AS isDeleted
        FROM turns WHERE trace IN (${traceIds.map(idBytes)}) GROUP BY at_ms, trace, key`,
  );

export const mapOf = <Key extends string>(keys: readonly Key[], column: (key: Key) => Sql): Sql =>
  sql`map(${keys.map((key) => sql`${key}, ${column(key)}`)})`;

/** The columns that `turnRow` reads. */
export const TURN_COLUMNS = sql`
  ${TURN_ID} AS id, lower(hex(trace)) AS traceId, at_ms AS at,
  ${Object.entries(PLAIN_COLUMNS).map(([field, column]) => raw(field === column ? column : `${column} AS "${field}"`))},
  ${mapOf(STAGES, shareColumn)} AS stagesMs, ${mapOf(PROVIDER_STAGES, ownColumn)} AS ownMs,
  (reports_pauses, pauses_ms) AS pausesMs,
  CAST(arrayZip(overlap_kinds, overlap_detect_ms, overlap_stop_ms, arrayMap(name -> nullIf(name, ''), overlap_strategies)),
    'Array(Tuple(kind String, detectMs Nullable(Int64), stopMs Nullable(Int64), strategy Nullable(String)))') AS overlaps,
  CAST(arrayZip(usage_stages, ${["usage_providers", "usage_models"].map((names) => raw(`arrayMap(name -> nullIf(name, ''), ${names})`))},
      usage_requests, ${MEASURES.map(usageColumn)}),
    'Array(Tuple(stage String, provider Nullable(String), model Nullable(String), requests UInt32,
      ${MEASURES.map((measure) => raw(`${measure} Nullable(Int64)`))}))') AS usage,
  ${mapOf(OUTPUT_FIGURES, outputColumn)} AS output`;

export const turnRow: z.ZodType<Turn> = turnSchema.extend({
  at: timeColumn,
  pausesMs: z.tuple([z.boolean(), z.array(z.number())]).transform(([isReported, ms]) => (isReported ? ms : null)),
});
