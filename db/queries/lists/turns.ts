import { z } from "zod";
import type { Cursor, TurnFilter, TurnOrder } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import type { PerService } from "../../../lib/budget/budget";
import { isDurationOrder, sortedDuration } from "../../../lib/lists/turn-order";
import { parseTurnId, STAGES, type Turn } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { allOf, idBytes, raw, sql, type Sql } from "../../clickhouse/sql";
import { hasOutcome, turnCondition } from "../../turns/filter";
import { SERVICE } from "../../turns/per-service";
import { shareColumn, TURN_COLUMNS, turnRow } from "../../turns/rows";
import { isOverBudget } from "./conditions";
import { listedTurns, type ListFilter } from "./search";

/** Added to the wait of a turn with no answer, so that those rank among themselves, after the answered ones. */
const BELOW_ANSWERED = -1e14;

/** Ranks a duration that is not known below every known one. */
const UNKNOWN = -1;

interface Ordering {
  by: Sql;
  descending: boolean;
}

const longestFirst = (duration: Sql): Ordering => ({ by: sql`ifNull(${duration}, ${UNKNOWN})`, descending: true });

const ORDERS: Record<TurnOrder, Ordering> = {
  oldest: { by: raw("at_ms"), descending: false },
  newest: { by: raw("at_ms"), descending: true },
  slowest: { by: sql`coalesce(latency_ms, wait_ms + ${BELOW_ANSWERED}, ${2 * BELOW_ANSWERED})`, descending: true },
  wait: longestFirst(raw("wait_ms")),
  answer: longestFirst(raw("answer_ms")),
  silence: longestFirst(raw("longest_silence_ms")),
  queue: longestFirst(raw("queue_ms")),
  ...recordOf(STAGES, (stage) => longestFirst(shareColumn(stage))),
};

/** A turn's place in an order. This must agree with `ORDERS`. */
export function cursorAt(turn: Turn, order: TurnOrder): Cursor {
  const at = (value: number): Cursor => ({ order, value, id: turn.id });
  if (isDurationOrder(order)) return at(sortedDuration(turn, order) ?? UNKNOWN);
  if (order === "slowest") return at(turn.latencyMs ?? (turn.waitMs ?? BELOW_ANSWERED) + BELOW_ANSWERED);
  return at(Date.parse(turn.at));
}

export function listTurns(
  db: Connections,
  filter: ListFilter,
  order: TurnOrder,
  limit: number,
  after?: Cursor,
): Promise<Turn[]> {
  const { by, descending } = ORDERS[order];
  const [direction, beyond] = descending ? [raw("DESC"), raw("<")] : [raw("ASC"), raw(">")];
  const last = after && parseTurnId(after.id);
  const page = last
    ? [sql`(${by}, trace, key) ${beyond} (${after.value}, ${idBytes(last.traceId)}, ${idBytes(last.key)})`]
    : [];
  const inOrder = sql`ORDER BY ${by} ${direction}, trace ${direction}, key ${direction} LIMIT ${limit}`;
  // An order other than the table's looks at every turn, so the page is picked first from few columns.
  const onPage = sql`(at_ms, trace, key) IN (SELECT at_ms, trace, key ${listedTurns(filter, ...page)} ${inOrder})`;
  const isByTime = order === "oldest" || order === "newest";
  return db.rows(
    turnRow,
    sql`SELECT ${TURN_COLUMNS} ${listedTurns(filter, ...(isByTime ? page : [onPage]))} ${inOrder}`,
  );
}

const totalsRow = z.object({
  turns: z.number(),
  calls: z.number(),
  measured: z.number(),
  overBudget: z.number(),
  unanswered: z.number(),
});

export function turnTotals(
  db: Connections,
  filter: ListFilter,
  totalsMs: PerService,
): Promise<z.infer<typeof totalsRow>> {
  return db.one(
    totalsRow,
    sql`SELECT count() AS turns, uniqExact(conversation_id) AS calls, count(latency_ms) AS measured,
          countIf(${isOverBudget("latency", totalsMs)}) AS overBudget, countIf(${hasOutcome("unanswered")}) AS unanswered
        ${listedTurns(filter)}`,
  );
}

const countsRow = z.object({ found: z.number(), atAnyTime: z.number(), listed: z.number() });

/** How much is found, and how much of that passes a filter without its range, and with it. */
export function countListed(
  db: Connections,
  found: ListFilter,
  { further = [], ...filter }: ListFilter,
  unit: "turns" | "calls",
): Promise<z.infer<typeof countsRow>> {
  const count = (passing: TurnFilter, more = further): Sql => {
    const passes = allOf([turnCondition(passing), ...more]);
    return unit === "turns" ? sql`countIf(${passes})` : sql`uniqExactIf(conversation_id, ${passes})`;
  };
  return db.one(
    countsRow,
    sql`SELECT ${count({}, [])} AS found, ${count({ ...filter, fromMs: undefined, toMs: undefined })} AS atAnyTime,
          ${count(filter)} AS listed ${listedTurns(found)}`,
  );
}

export async function servicesOf(db: Connections, filter: ListFilter): Promise<string[]> {
  const query = sql`SELECT DISTINCT ${SERVICE} AS service ${listedTurns(filter)} ORDER BY service LIMIT 1000`;
  return (await db.rows(z.object({ service: z.string() }), query)).map((row) => row.service);
}
