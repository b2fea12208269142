import { z } from "zod";
import type { Cursor, TurnFilter, TurnOrder } from "../lib/api/filter";
import { parseTurnId, type Turn } from "../lib/turn";
import type { Connections } from "./connections";
import { idBytes, raw, sql, type Sql } from "./sql";
import { matchingTurns } from "./turn-filter";
import { TURN_COLUMNS, turnRow } from "./turn-rows";

/** Added to the wait of a turn with no answer, so that those rank among themselves, after the answered ones. */
const BELOW_ANSWERED = -1e14;

const ORDERS: Record<TurnOrder, { by: Sql; descending: boolean }> = {
  oldest: { by: raw("at_ms"), descending: false },
  newest: { by: raw("at_ms"), descending: true },
  slowest: { by: sql`coalesce(latency_ms, waited_ms + ${BELOW_ANSWERED}, ${2 * BELOW_ANSWERED})`, descending: true },
};

/** A turn's place in an order. This must agree with `ORDERS`. */
export const cursorAt = (turn: Turn, order: TurnOrder): Cursor => ({
  order,
  value:
    order === "slowest" ? (turn.latencyMs ?? (turn.waitedMs ?? BELOW_ANSWERED) + BELOW_ANSWERED) : Date.parse(turn.at),
  id: turn.id,
});

export function listTurns(
  db: Connections,
  filter: TurnFilter,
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
  return db.rows(
    turnRow,
    sql`SELECT ${TURN_COLUMNS} ${matchingTurns(filter, ...page)}
        ORDER BY ${by} ${direction}, trace ${direction}, key ${direction} LIMIT ${limit}`,
  );
}

export async function servicesOf(db: Connections, filter: TurnFilter): Promise<string[]> {
  const query = sql`SELECT DISTINCT dimensions['service'] AS service ${matchingTurns(filter)} ORDER BY service LIMIT 1000`;
  return (await db.rows(z.object({ service: z.string() }), query)).map((row) => row.service);
}

const extentRow = z.object({ firstMs: z.number().nullable(), lastMs: z.number().nullable(), simulated: z.number() });

/** When the matching turns begin and end, and how many of them are simulated. */
export const extentOf = (db: Connections, filter: TurnFilter): Promise<z.infer<typeof extentRow>> =>
  db.one(
    extentRow,
    sql`SELECT minOrNull(at_ms) AS firstMs, maxOrNull(at_ms) AS lastMs, countIf(dimensions['simulated'] = 'true') AS simulated
        ${matchingTurns(filter)}`,
  );

/** Turns that are still going on, which began after `settledBeforeMs` and have no answer yet, are left out. */
export const commonWarnings = (
  db: Connections,
  filter: TurnFilter,
  settledBeforeMs: number,
): Promise<{ text: string; turns: number }[]> =>
  db.rows(
    z.object({ text: z.string(), turns: z.number() }),
    sql`SELECT arrayJoin(warnings) AS text, count() AS turns
        ${matchingTurns(filter, sql`answered IS NOT NULL OR at_ms < ${settledBeforeMs}`)}
        GROUP BY text ORDER BY turns DESC, text LIMIT 20`,
  );
