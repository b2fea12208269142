import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { groupBy, recordOf } from "../../../lib/base/collections";
import { spreadOf, type Spread } from "../../../lib/base/percentile";
import { REACTION_TARGETS_MS, REACTIONS, type Reaction, type Reactions } from "../../../lib/turn-taking/barge-ins";
import { OVERLAP_KINDS, type OverlapKind } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns, observes } from "../../turns/filter";
import { mapOf } from "../../turns/rows";
import { bucketStart, spread, spreadColumn } from "../../turns/spreads";

const MOST_STRATEGIES = 20;

const perKind = z.record(z.enum(OVERLAP_KINDS), z.number());
const overlapCountsRow = z.object({ startMs: z.number(), turns: z.number(), answers: perKind, affected: perKind });
export type OverlapCounts = z.infer<typeof overlapCountsRow>;

const couldHave = (kind: OverlapKind): Sql => sql`ifNull(answered, false) AND ${observes(kind)}`;

/** Only the buckets that have turns. */
export const overlapSeries = (db: Connections, filter: TurnFilter, bucketMs: number): Promise<OverlapCounts[]> =>
  db.rows(
    overlapCountsRow,
    sql`SELECT ${bucketStart(bucketMs)} AS startMs, count() AS turns,
          ${mapOf(OVERLAP_KINDS, (kind) => sql`countIf(${couldHave(kind)})`)} AS answers,
          ${mapOf(OVERLAP_KINDS, (kind) => sql`countIf(${couldHave(kind)} AND has(overlap_kinds, ${kind}))`)} AS affected
        ${matchingTurns(filter)} GROUP BY startMs ORDER BY startMs`,
  );

/** A row for each true barge-in. */
const bargeIns = (filter: TurnFilter): Sql => sql`
  FROM (SELECT at_ms, overlap_kinds, overlap_detect_ms, overlap_stop_ms, overlap_strategies
    ${matchingTurns(filter, couldHave("barge_in"), raw("has(overlap_kinds, 'barge_in')"))})
  ARRAY JOIN overlap_kinds AS kind, overlap_detect_ms AS detectedMs, overlap_stop_ms AS stoppedMs,
    overlap_strategies AS strategyName
  WHERE kind = 'barge_in'`;

const TIMES: Record<Reaction, Sql> = {
  detect: raw("detectedMs"),
  // An agent that pauses first and decides later was silent already. greatest() would turn a null into 0.
  silence: raw("if(stoppedMs < detectedMs, 0, stoppedMs - detectedMs)"),
  total: raw("stoppedMs"),
};

const REACTION_COLUMNS = sql`count() AS bargeIns,
  ${mapOf(REACTIONS, (name) => spread(TIMES[name]))} AS spreads,
  ${mapOf(REACTIONS, (name) => sql`countIf(ifNull(${TIMES[name]} <= ${REACTION_TARGETS_MS[name]}, false))`)} AS onTarget`;

const reactionsRow = z.object({
  bargeIns: z.number(),
  spreads: z.record(z.enum(REACTIONS), spreadColumn),
  onTarget: z.record(z.enum(REACTIONS), z.number()),
});

const toReactions = ({ bargeIns, spreads, onTarget }: z.infer<typeof reactionsRow>): Reactions => ({
  bargeIns,
  times: recordOf(REACTIONS, (name) => ({ ms: spreads[name], onTarget: onTarget[name] })),
});

export interface AllReactions {
  reactions: Reactions;
  strategies: (Reactions & { strategy: string | null })[];
  /** Only the buckets that have barge-ins. */
  stopsMs: Map<number, Spread>;
}

/** In all, by strategy and by bucket, from one pass over the turns. */
export async function reactionsOf(db: Connections, filter: TurnFilter, bucketMs: number): Promise<AllReactions> {
  const rows = await db.rows(
    reactionsRow.extend({ by: z.enum(["all", "strategy", "bucket"]), strategy: z.string(), startMs: z.number() }),
    sql`SELECT toString(strategyName) AS strategy, ${bucketStart(bucketMs)} AS startMs, ${REACTION_COLUMNS},
          multiIf(NOT grouping(strategy), 'strategy', NOT grouping(startMs), 'bucket', 'all') AS by
        ${bargeIns(filter)} GROUP BY GROUPING SETS ((), (strategy), (startMs)) ORDER BY bargeIns DESC, strategy`,
  );
  const groups = groupBy(rows, ({ by }) => by);
  const none = {
    bargeIns: 0,
    spreads: recordOf(REACTIONS, () => spreadOf([])),
    onTarget: recordOf(REACTIONS, () => 0),
  };
  return {
    reactions: toReactions(groups.get("all")?.[0] ?? none),
    strategies: (groups.get("strategy") ?? [])
      .slice(0, MOST_STRATEGIES)
      .map((row) => ({ strategy: row.strategy || null, ...toReactions(row) })),
    stopsMs: new Map(groups.get("bucket")?.map(({ startMs, spreads }) => [startMs, spreads.total])),
  };
}
