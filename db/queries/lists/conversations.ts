import { z } from "zod";
import type { Cursor } from "../../../lib/api/filter";
import { groupBy } from "../../../lib/base/collections";
import {
  listedConversationSchema,
  type ConversationOrder,
  type ListedConversation,
} from "../../../lib/lists/conversation";
import { BAD_OUTCOMES, STAGES, turnSchema } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { SERVICE } from "../../turns/per-service";
import { mapOf, shareColumn, TURN_ID } from "../../turns/rows";
import { OUTCOME_COUNTS } from "../turn-taking/outcomes";
import { listedTurns, type ListFilter } from "./search";

const START = raw("min(at_ms + starts_ms)");
const LENGTH = sql`max(at_ms + ends_ms) - ${START}`;
const BAD_TURNS = sql`countIf(ifNull(outcome, '') IN (${BAD_OUTCOMES}))`;
/** Breaks ties. Unlike the id, which can be any text, it fits in a cursor. */
const TIE = raw("lower(hex(sipHash128(conversation_id)))");

/** The greatest comes first. */
const RANKS: Record<ConversationOrder, Sql> = {
  worst: sql`ifNull(max(wait_ms), -1)`,
  newest: START,
  oldest: sql`-${START}`,
  longest: LENGTH,
  turns: raw("count()"),
  trouble: BAD_TURNS,
};

/** All the turns of the calls that have a matching one. */
const turnsOfListedCalls = (filter: ListFilter): Sql =>
  matchingTurns({ withTestCalls: true }, sql`conversation_id IN (SELECT conversation_id ${listedTurns(filter)})`);

const ofWorstTurn = (value: Sql): Sql => sql`argMax(${value}, (ifNull(wait_ms, -1), -at_ms, trace, key))`;

const conversationRow = listedConversationSchema.pick({ id: true, lengthMs: true, outcomes: true }).extend({
  rankValue: z.number(),
  tie: z.string(),
  startMs: z.number(),
  turnCount: z.number(),
  ended: z.boolean(),
  endReason: z.string().nullable(),
  waitMs: z.number().nullable(),
  worst: z.tuple([z.string(), z.number().nullable(), turnSchema.shape.stagesMs, z.string(), z.boolean()]),
  pairs: z.array(z.tuple([z.string(), z.string()])),
});

function conversationFrom(row: z.infer<typeof conversationRow>): ListedConversation {
  const { id, lengthMs, outcomes, ended, endReason, waitMs } = row;
  const [turnId, latencyMs, stagesMs, service, asrIncludesSilence] = row.worst;
  const byName = [...groupBy(row.pairs, ([name]) => name)];
  return {
    id,
    startedAt: new Date(row.startMs).toISOString(),
    turns: row.turnCount,
    ...{ lengthMs, outcomes, ended, endReason },
    worstTurn: waitMs === null ? null : { id: turnId, waitMs, latencyMs, stagesMs, service, asrIncludesSilence },
    dimensions: Object.fromEntries(byName.map(([name, pairs]) => [name, pairs.map(([, value]) => value)])),
  };
}

export async function listConversations(
  db: Connections,
  filter: ListFilter,
  order: ConversationOrder,
  limit: number,
  after?: Cursor,
): Promise<{ conversation: ListedConversation; cursor: Cursor }[]> {
  const rank = sql`toInt64(${RANKS[order]})`;
  const inOrder = sql`ORDER BY ${rank} DESC, ${TIE} DESC`;
  // Ranking takes one number for each call. The rest is gathered only for those on the page.
  const onPage = sql`SELECT conversation_id ${turnsOfListedCalls(filter)} GROUP BY conversation_id
    HAVING ${after ? sql`(${rank}, ${TIE}) < (${after.value}, ${after.id})` : raw("true")} ${inOrder} LIMIT ${limit}`;
  const rows = await db.rows(
    conversationRow,
    sql`SELECT conversation_id AS id, ${rank} AS rankValue, ${TIE} AS tie, ${START} AS startMs, ${LENGTH} AS lengthMs,
          count() AS turnCount,
          ${OUTCOME_COUNTS} AS outcomes,
          toBool(max(ends_call)) AS ended, argMax(end_reason, at_ms) AS endReason, max(wait_ms) AS waitMs,
          ${ofWorstTurn(sql`tuple(${TURN_ID}, latency_ms, ${mapOf(STAGES, shareColumn)}, ${SERVICE}, asr_includes_silence)`)} AS worst,
          arraySort(groupUniqArrayArray(CAST(dimensions, 'Array(Tuple(String, String))'))) AS pairs
        ${matchingTurns({ withTestCalls: true }, sql`conversation_id IN (${onPage})`)} GROUP BY conversation_id ${inOrder}`,
  );
  return rows.map((row) => ({
    conversation: conversationFrom(row),
    cursor: { order, value: row.rankValue, id: row.tie },
  }));
}

const totalsRow = z.object({ calls: z.number(), withBadOutcome: z.number(), longestWaitMs: z.number().nullable() });

export const conversationTotals = (db: Connections, filter: ListFilter): Promise<z.infer<typeof totalsRow>> =>
  db.one(
    totalsRow,
    sql`SELECT count() AS calls, countIf(badTurns > 0) AS withBadOutcome, max(waitMs) AS longestWaitMs
        FROM (SELECT ${BAD_TURNS} AS badTurns, max(wait_ms) AS waitMs ${turnsOfListedCalls(filter)} GROUP BY conversation_id)`,
  );

/** The names of the dimensions that the listed turns have, or that any turn of the listed calls has. */
export async function dimensionNames(db: Connections, filter: ListFilter, of: "turns" | "calls"): Promise<string[]> {
  const turns = of === "turns" ? listedTurns(filter) : turnsOfListedCalls(filter);
  const query = sql`SELECT arrayJoin(mapKeys(dimensions)) AS name ${turns} GROUP BY name ORDER BY count() DESC, name LIMIT 200`;
  return (await db.rows(z.object({ name: z.string() }), query)).map((row) => row.name).sort();
}
